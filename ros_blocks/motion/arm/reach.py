"""What part of the table an arm can work on, in words."""

from __future__ import annotations

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.motion.arm.arm import described_arm
from ros_blocks.world.robot import USUAL_BLOCK

# In metres: the steps in which it is tried, and how far where no workspace is given.
_STEP, _FAR = 0.02, 1.5


def arm_in_words(settings: Settings) -> str:
    """It takes the table to be level with the base. Raises InputError for a bad description."""
    arm, size = described_arm(settings), max(settings.known_sizes, default=USUAL_BLOCK)
    bounds = np.reshape(settings.workspace[:4] or (-_FAR, _FAR) * 2, (2, 2))
    x, y = (grid.ravel() for grid in np.meshgrid(*(np.arange(a, b, _STEP) for a, b in bounds)))
    reached = arm.can_work_at(np.column_stack([x, y, np.full(len(x), size / 2)]))
    gripper = f"{arm.gripper.joint.name} opens the fingers to {1000 * arm.gripper.opening:.0f} mm"
    text = f"it has {len(arm.rest)} joints, and {gripper}."
    if not reached.any():
        return f"{text} Pointing down, it reaches none of the table; check workspace."
    distances = np.hypot(x, y)[reached]
    text += (
        f" Pointing down, it reaches {distances.min():.2f} to {distances.max():.2f} m from its base"
    )
    return (
        text + f", which is {reached.mean():.0%} of the workspace" * bool(settings.workspace) + "."
    )
