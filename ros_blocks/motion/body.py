"""Where the robot's own body is, so that the camera's view of it can be left out."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.world.body import Box
from ros_blocks.world.pose import Pose, Vector, vector
from ros_blocks.world.robot import USUAL_BLOCK
from ros_blocks.world.shapes import Shape

# In metres: round the body, for noise and an error of calibration; the width that unknown links
# may take; and all that is above.
_MARGIN, _LINKS, _HIGH = 0.015, 0.24, 2.0


def body_of(settings: Settings, state: Pose | np.ndarray) -> list[Box]:
    """From a described arm's joints, or else from the tool's pose."""
    cube = Shape.cube(max(settings.known_sizes, default=USUAL_BLOCK))
    extent = vector(np.max([shape.extent for shape in (cube, *settings.known_shapes)], 0))
    if isinstance(state, Pose):
        return _by_the_tool(settings, state, extent)
    from ros_blocks.motion.arm.arm import described_arm

    return described_arm(settings).body(state, extent, _MARGIN)


def _by_the_tool(settings: Settings, tool: Pose, held: Vector) -> list[Box]:
    """The fingers and what they hold; the hand; and above the hand, a lane to the base."""
    robot = settings.robot
    centre, (_, thickness, length) = tool @ Pose(settings.tool_offset), robot.finger
    fingers = max(held[0], robot.finger[0]), robot.gripper_opening + 2 * thickness

    def from_level(depth: float, extent: tuple[float, ...]) -> Box:
        """The tool's z points down."""
        grown = (side + 2 * _MARGIN for side in extent)
        return Box(centre @ Pose((0, 0, depth + _MARGIN - _HIGH / 2)), (*grown, _HIGH))

    x, y, z = centre.position
    half_turn = math.atan2(y, x) / 2
    lane = Pose(
        (x / 2, y / 2, z + length + _HIGH / 2), (0, 0, math.sin(half_turn), math.cos(half_turn))
    )
    return [
        from_level(held[2] / 2, fingers),
        from_level(-length, robot.hand_size or fingers),
        Box(lane, (math.hypot(x, y) + _LINKS / 2, _LINKS, _HIGH)),
    ]
