"""The tool's poses for a move: z down, with the fingers closing along y."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ros_blocks.world.plan import GraspPlan, Move, Plan
from ros_blocks.world.pose import Pose, Vector, least_turn

PICK = 3
"""So many of a move's waypoints end with the lift."""
# In metres, for a forced move, which no check has given a height.
_USUAL_RISE = 0.1


@dataclass(frozen=True)
class Waypoint:
    """Go to the pose in a straight line, then set the gripper."""

    name: str
    pose: Pose
    gripper_closed: bool

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, **self.pose.to_json(), "gripper_closed": self.gripper_closed}


Route = tuple[Waypoint, ...]


def pose_at(route: Route, name: str) -> Pose:
    """The pick pose is at "grasp", and the target at "release", or the end if there is none."""
    return next((waypoint for waypoint in route if waypoint.name == name), route[-1]).pose


def tool_pose(point: Vector, yaw: float, tool_offset: Vector) -> Pose:
    """Of the commanded frame, with the point between the fingers at `point`."""
    downwards = Pose(point, (math.cos(yaw / 2), math.sin(yaw / 2), 0.0, 0.0))
    x, y, z = tool_offset
    return downwards @ Pose((-x, -y, -z))


def yaw_of(tool: Pose) -> float:
    x, y, _ = tool.apply((1, 0, 0)) - tool.position
    return math.atan2(y, x)


def at_height(pose: Pose, height: float) -> Pose:
    return Pose((*pose.position[:2], height), pose.orientation)


def routes_of(plan: Plan, tool_offset: Vector) -> list[Route]:
    return [route_of(move, plan.table, tool_offset) for move in plan.moves]


def route_of(move: Move, table: Pose, tool_offset: Vector) -> Route:
    """Straight up and down at both ends, in the frame that `table` is given in."""
    first, height = (
        least_turn(move.start_yaw, move.period),
        max(move.start[2], move.to[2]) + _USUAL_RISE,
    )
    how = move.handling or GraspPlan(first, first + move.whole_turn, height, height)
    # Just short of a half turn, so that the shortest way round is the way that was chosen.
    release = how.grasp + max(-3.1415, min(3.1415, how.release - how.grasp))

    def pose(end: Vector, yaw: float, height: float) -> Pose:
        return table @ tool_pose((end[0], end[1], height), yaw, tool_offset)

    place = pose(move.to, release, move.to[2])
    route = (
        Waypoint("approach", pose(move.start, how.grasp, how.travel), False),
        Waypoint("grasp", pose(move.start, how.grasp, move.start[2]), True),
        Waypoint("lift", pose(move.start, how.grasp, how.carry), True),
        Waypoint("carry", pose(move.to, release, how.carry), True),
        Waypoint("lower", place, True),
        Waypoint("release", place, False),
        Waypoint("retreat", pose(move.to, release, how.travel), False),
    )
    return route[:PICK] if move.only_picks else route
