"""The Robot that the settings give: by a description, or else by a few sizes."""

from __future__ import annotations

from ros_blocks.io.settings import Settings
from ros_blocks.world.robot import Robot


def robot_of(settings: Settings) -> Robot:
    """Raises InputError for a description that cannot be used."""
    if not settings.robot_description:
        return settings.robot
    # Imported late, since MuJoCo and trimesh take a second.
    from ros_blocks.motion.arm.arm import described_arm

    return described_arm(settings).fitted(settings.robot)
