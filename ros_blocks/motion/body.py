"""Where an arm may be that is known only by its tool's pose and its gripper's sizes."""

from __future__ import annotations

import math

from ros_blocks.io.settings import Settings
from ros_blocks.world.body import Box
from ros_blocks.world.pose import Pose

MARGIN = 0.015
"""In metres, round the robot's body, for noise and for an error of calibration."""
# In metres: a block where none has a size, the width that the links may take, and all above.
_USUAL_BLOCK, _LINKS, _HIGH = 0.04, 0.24, 2.0


def body_of(settings: Settings, tool: Pose) -> list[Box]:
    """The fingers and what they hold; the hand; and above the hand, a lane to the base."""
    robot, size = settings.robot, max(settings.known_sizes, default=_USUAL_BLOCK)
    centre, (_, thickness, length) = tool @ Pose(settings.tool_offset), robot.finger
    fingers = max(size, robot.finger[0]), robot.gripper_opening + 2 * thickness

    def from_level(depth: float, extent: tuple[float, ...]) -> Box:
        """The tool's z points down."""
        grown = (side + 2 * MARGIN for side in extent)
        return Box(centre @ Pose((0, 0, depth + MARGIN - _HIGH / 2)), (*grown, _HIGH))

    x, y, z = centre.position
    half_turn = math.atan2(y, x) / 2
    lane = Pose(
        (x / 2, y / 2, z + length + _HIGH / 2), (0, 0, math.sin(half_turn), math.cos(half_turn))
    )
    return [
        from_level(size / 2, fingers),
        from_level(-length, robot.hand_size or fingers),
        Box(lane, (math.hypot(x, y) + _LINKS / 2, _LINKS, _HIGH)),
    ]
