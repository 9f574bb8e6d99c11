"""A route of tool poses as legs in joint space, from wherever the arm is.

Only the poses at which the tool works are kept to. The arm finds its own way between them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ros_blocks.motion.arm.handling import Arm, Handling
from ros_blocks.motion.arm.paths import Path
from ros_blocks.motion.arm.timing import Leg
from ros_blocks.motion.waypoints import Route, Waypoint, yaw_of
from ros_blocks.world.pose import Pose, rounded
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.shapes import Shape

_AT_WORK = "grasp", "lower", "release", "hover"
# In metres: a tool this near a pose is there already.
_THERE = 0.004


@dataclass(frozen=True)
class Step:
    """Follow the leg, and then set the gripper."""

    name: str
    leg: Leg
    carries: bool
    gripper_closed: bool


class Errands:
    """`scene` has only real things in it. Any method may raise Refusal."""

    def __init__(self, arm: Arm, scene: Scene, robot: Robot, shape: Shape, carries: bool) -> None:
        self._arm, self._scene, self._robot, self._shape = arm, scene, robot, shape
        self._things: list[Block | Obstacle] = [*scene.blocks, *scene.obstacles]
        self._carries, self._here = carries, np.array(robot.joints)
        self._steps = [Step("rise", [self._here] * 2, carries, carries)]

    def steps(self, route: Route, then_rest: bool) -> list[Step]:
        at_work = (point for point in route if point.name in _AT_WORK)
        stations = [list(some) for _, some in groupby(at_work, _station_of)]
        handling = self._at_the_tool()
        if stations and self._is_at(stations[0][-1], handling):
            self._work(stations.pop(0), [self._here], handling)
        handling.set(self._carries)
        self._go("rise", handling.way_out(self._here))
        for station in stations:
            handling, line = self._arrive(station[-1])
            self._work(station, line[::-1], handling)
            if station[-1] is not route[-1] or then_rest:
                self._go("lift" if self._carries else "retreat", line)
        if then_rest:
            handling = Handling(self._arm, handling.block, self._things, self._scene, self._robot)
            handling.set(self._carries)
            self._cross("rest", self._arm.rest, handling)
        return self._steps

    def _block_at(self, centre: Pose) -> Block:
        centre = self._scene.table.inverse() @ centre
        return Block(0, "the block", 0, centre.position, yaw_of(centre)).shaped(self._shape)

    def _handling(self, block: Block, is_there: bool) -> Handling:
        """A block that is known only from memory may be the one in the gripper."""
        self._things = [
            one
            for one in self._things
            if not isinstance(one, Block)
            or math.dist(one.position, block.position) > min(self._shape.extent) / 2
            or not (is_there or one.inferred)
        ]
        return Handling(self._arm, block, self._things, self._scene, self._robot)

    def _at_the_tool(self) -> Handling:
        hold = self._arm.gripper.hold(*self._shape.extent[1:], self._robot.clearance)
        centre = self._arm.kinematics.forward(self._here) @ self._arm.gripper.frame
        return self._handling(
            self._block_at(centre @ Pose(hold.held if self._carries else hold.centre)),
            self._carries,
        )

    def _is_at(self, point: Waypoint, handling: Handling) -> bool:
        block = self._block_at(point.pose @ Pose(self._robot.tool_offset))
        is_turned = abs(math.remainder(block.yaw - handling.block.yaw, math.tau)) > 0.05
        return math.dist(block.position, handling.block.position) < _THERE and not is_turned

    def _arrive(self, point: Waypoint) -> tuple[Handling, Path]:
        """Goes to the top of the line that leads down to it."""
        block = self._block_at(point.pose @ Pose(self._robot.tool_offset))
        handling = self._handling(block, not self._carries)
        if (
            line := next(handling.lines(block, block.yaw, self._here, self._carries), None)
        ) is None:
            raise handling.refusal
        handling.set(self._carries, None if self._carries else block)
        self._cross("carry" if self._carries else "approach", line[-1], handling)
        return handling, line

    def _work(self, station: Sequence[Waypoint], down: Path, handling: Handling) -> None:
        for point in station:
            self._go(point.name, down if point is station[0] else down[-1:], point.gripper_closed)
        if not self._carries and station[-1].name != "hover":
            self._things.append(handling.block)

    def _cross(self, name: str, end: np.ndarray, handling: Handling) -> None:
        if not (legs := handling.legs(self._here, end)):
            raise handling.refusal
        for leg in legs:
            self._go(name, leg)

    def _go(self, name: str, leg: Leg, closed: bool | None = None) -> None:
        closed = self._carries if closed is None else closed
        self._steps.append(Step(name, leg if leg[1:] else [leg[0]] * 2, self._carries, closed))
        self._here, self._carries = leg[-1], closed


def _station_of(point: Waypoint) -> object:
    """Poses that differ only in height are one place of work."""
    return rounded((*point.pose.position[:2], *point.pose.orientation))
