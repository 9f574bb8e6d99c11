"""Has the arm set a cube down at a few places while the camera watches, and hovers to check."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import Waypoint, tool_pose
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import QUARTER_TURN, Pose, Vector, cube_yaw, vector
from ros_blocks.world.scene import Block, Scene

# As shares of the workspace's half extent, from its centre.
_PLACES = ((0.6, 0.6), (-0.6, 0.6), (-0.6, 0), (-0.6, -0.6), (0.6, -0.6), (0.6, 0))
# In metres. With no workspace, the places stay within this of where the cube starts.
_SPREAD, _RISE, _HOVER = 0.15, 0.1, 0.02
_LOOKS = 5
Pair = tuple[Vector, Vector]
"""The cube's centre, in the base frame and in the camera's."""


class Rig(Protocol):
    """An arm and a camera. Each call returns when it is done, and raises InputError if it fails."""

    def tool(self) -> Pose: ...

    def go(self, route: Sequence[Waypoint], then_rest: bool = True) -> None: ...

    def look(self) -> Scene:
        """A still Scene, from a cloud taken after this call."""


def cube_in_hand(rig: Rig, settings: Settings) -> Vector:
    return vector(rig.tool().apply(settings.tool_offset))


def cube_in_view(rig: Rig) -> Vector:
    """The centre of the one cube on the table, in the Scene's frame, over a few clouds."""
    centres = []
    for _ in range(_LOOKS):
        scene = rig.look()
        seen = [block for block in scene.blocks if not block.inferred]
        if len(seen) != 1:
            raise InputError(
                f"the camera sees {len(seen)} cubes, and must see just one; clear the table, "
                "and check that the arm at rest does not hide it"
            )
        centres.append(scene.table.apply(seen[0].position))
    return vector(np.median(centres, axis=0))


def set_down_pairs(rig: Rig, settings: Settings, start: Vector, yaw: float) -> Iterator[Pair]:
    """`start` is the cube's centre as it stands on the table, and `yaw` its turn."""

    def route(place: Vector, turn: float, *closed: bool) -> list[Waypoint]:
        """Down to the place with the gripper one way, and up again with it the other."""
        above, at = (
            tool_pose((*place[:2], place[2] + rise), turn, settings.tool_offset)
            for rise in (_RISE, 0)
        )
        return [
            Waypoint("approach", above, closed[0]),
            *(Waypoint("grasp", at, state) for state in closed[1:]),
            Waypoint("retreat", above, closed[-1]),
        ]

    # Closing the fingers both ways round centres the cube under the tool.
    across = yaw - math.copysign(QUARTER_TURN, yaw)
    rig.go(route(start, yaw, False, True, False) + route(start, across, False, True, False))
    # This also shows that the table is clear, before anything is set down on it.
    yield start, cube_in_view(rig)
    here = start
    for place in _places(settings, start):
        rig.go(route(here, yaw, False, True) + route(place, 0, True, False))
        here, yaw = place, 0
        yield place, cube_in_view(rig)


def _places(settings: Settings, start: Vector) -> list[Vector]:
    bounds = np.reshape(settings.workspace[:4], (-1, 2))
    centre, half = (
        (bounds.mean(1), np.ptp(bounds, axis=1) / 2) if len(bounds) else (start[:2], _SPREAD)
    )
    places = [vector((*(centre + np.multiply(share, half)), start[2])) for share in _PLACES]
    robot = settings.robot
    return [
        place
        for place in places
        if robot.reaches(np.add(place, [(0, 0, _RISE + robot.tool_offset[2]), (0, 0, 0)]))
        and not robot.zone_entered([place], robot.gripper_opening)
    ]


def hover_over(rig: Rig, settings: Settings, scene: Scene, block: Block) -> None:
    """Leaves the open fingers just above the block, square to it, for a person to judge."""
    seen = scene.in_table(Pose())
    over = seen.block(block.id) or block
    x, y, _ = over.position
    highest = max(thing.top for thing in seen.blocks)
    # The fingers reach below the point between them by up to half a block.
    heights = highest + _RISE, over.top + over.size / 2 + _HOVER
    beside = [b.top for b in seen.blocks if math.dist(b.position[:2], (x, y)) < 2.5 * over.size]
    if max(beside) > over.top + _HOVER:
        raise InputError(f"something tall stands beside {block.name}; name another cube")
    poses = [tool_pose((x, y, z), cube_yaw(over.yaw), settings.tool_offset) for z in heights]
    rig.go([Waypoint("hover", pose, False) for pose in poses], then_rest=False)
