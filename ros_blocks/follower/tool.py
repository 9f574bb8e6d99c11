"""The tool's poses for a move: z down, with the fingers closing along y."""

from __future__ import annotations

import math
from dataclasses import dataclass

from scipy.spatial.transform import Rotation

from ros_blocks.world.plan import Move, Plan
from ros_blocks.world.pose import Pose, Vector, cube_yaw
from ros_blocks.world.scene import Block, Scene

# The gap between a carried block's underside and the tallest block, in metres.
_HEADROOM = 0.04


@dataclass(frozen=True)
class Waypoint:
    """Go to the pose in a straight line, then set the gripper."""

    name: str
    pose: Pose
    gripper_closed: bool


@dataclass(frozen=True)
class Order:
    """One move, as a controller gets it."""

    id: str
    frame_id: str
    block: Block
    pick: Pose
    target: Pose
    waypoints: tuple[Waypoint, ...]


def tool_poses(
    move: Move, table: Pose, tool_offset: Vector, rise: tuple[float, float] = (0, 0)
) -> tuple[Pose, Pose]:
    """Where to pick and where to place, in the frame that `table` is given in."""
    # A cube looks the same after a quarter turn, so the wrist never turns by more than half of one.
    grasp = cube_yaw(move.start_yaw)
    release = grasp + cube_yaw(move.yaw - move.start_yaw)
    back = Pose((-tool_offset[0], -tool_offset[1], -tool_offset[2]))

    def pose(centre: Vector, yaw: float, height: float) -> Pose:
        downwards = Rotation.from_euler("ZX", [yaw, math.pi])
        return table @ Pose.from_rotation((*centre[:2], centre[2] + height), downwards) @ back

    return pose(move.start, grasp, rise[0]), pose(move.to, release, rise[1])


def poses_of(plan: Plan, tool_offset: Vector) -> list[tuple[Pose, Pose]]:
    return [tool_poses(move, plan.table, tool_offset) for move in plan.moves]


def waypoints_of(move: Move, scene: Scene, tool_offset: Vector) -> tuple[Waypoint, ...]:
    """Straight up and down at both ends, and across above every block.

    Obstacles are not avoided.
    """
    size = next(block.size for block in scene.blocks if block.id == move.block)
    height = (
        max(move.to[2] + size / 2, *(block.top for block in scene.blocks)) + _HEADROOM + size / 2
    )
    pick, place = tool_poses(move, scene.table, tool_offset)
    rise = height - move.start[2], height - move.to[2]
    over_pick, over_place = tool_poses(move, scene.table, tool_offset, rise)
    return (
        Waypoint("approach", over_pick, False),
        Waypoint("grasp", pick, True),
        Waypoint("lift", over_pick, True),
        Waypoint("carry", over_place, True),
        Waypoint("lower", place, True),
        Waypoint("release", place, False),
        Waypoint("retreat", over_place, False),
    )
