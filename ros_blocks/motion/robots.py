"""The Robot that the settings give: by a description, or else by a few sizes."""

from __future__ import annotations

from ros_blocks.io.settings import Settings
from ros_blocks.world.robot import Robot

# As a share of the fingers' travel.
_MET = 0.06


def robot_of(settings: Settings) -> Robot:
    """Raises InputError for a description that cannot be used."""
    if not settings.robot_description:
        return settings.robot
    # Imported late, since MuJoCo and trimesh take a second.
    from ros_blocks.motion.arm.arm import described_arm

    return described_arm(settings).fitted(settings.robot)


def chain_of(settings: Settings) -> list[str]:
    """The names of the joints that are commanded. Empty where poses are."""
    if not settings.arm_action:
        return []
    from ros_blocks.motion.arm.arm import described_arm

    return [joint.name for joint in described_arm(settings).kinematics.chain]


def gripper_of(settings: Settings) -> tuple[str, float, float]:
    """The driven joint's name, if it is known, and its open and closed positions."""
    if settings.arm_action:
        from ros_blocks.motion.arm.arm import described_arm

        gripper = described_arm(settings).gripper
        return gripper.joint.name, gripper.open, gripper.closed
    opened, closed = settings.gripper_positions or (settings.gripper_opening, 0.0)
    return settings.gripper_joint, opened, closed


def have_met(position: float | None, opened: float, closed: float) -> bool:
    """Whether fingers at that position hold nothing."""
    return position is not None and (position - closed) / (opened - closed) < _MET
