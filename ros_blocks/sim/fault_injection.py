"""Things that go wrong in the simulator while the arm is at work."""

from __future__ import annotations

import math
import random
from dataclasses import replace

import numpy as np

from ros_blocks.sim.tasks import Expectation, is_free
from ros_blocks.sim.world import World
from ros_blocks.world.pose import Vector, vector
from ros_blocks.world.scene import Block

DROP, SLIP, SHIFT, KNOCK = "dropped", "slipped", "shifted", "knocked"


class InjectedFault:
    """Call it on every tick. It happens once, while the goal's cube is in the gripper.

    The cube slips out just off the ground, or is dropped on its way, or its anchor is shifted;
    or the anchor is knocked away, with all that is on it or under it.
    """

    def __init__(
        self,
        robot: World,
        kind: str,
        goal: Expectation,
        rng: random.Random,
        destination: Vector | None = None,
    ) -> None:
        """`destination` is the cube's, if that is not its anchor."""
        self._destination = destination
        self._robot, self._kind, self._goal, self._rng = robot, kind, goal, rng
        self._start = robot.position_of(goal.moved)
        self._share = rng.uniform(0.1, 0.7)
        self.happened = False

    def __call__(self) -> None:
        robot = self._robot
        if not self.happened and self._is_time():
            self.happened = True
            if self._kind == SHIFT:
                self._shift()
            elif self._kind == KNOCK:
                self._knock()
            else:
                robot.slack_until = robot.time + 0.3

    def _is_time(self) -> bool:
        now = self._robot.position_of(self._goal.moved)
        if now[2] < self._start[2] + 0.015:
            return False
        end = self._destination or self._robot.position_of(self._goal.anchors[0])
        gone, whole = (math.dist(self._start[:2], place[:2]) for place in (now, end))
        return self._kind == SLIP or gone > self._share * whole

    def _shift(self) -> None:
        """By 1 to 8 cm, with all that the anchor stands on, and with a small turn."""
        pile, others = self._pile(0.5)
        for _ in range(1000):
            angle, length = self._rng.uniform(0, 2 * math.pi), self._rng.uniform(0.01, 0.08)
            shift, turn = (length * math.cos(angle), length * math.sin(angle), 0), angle / 10 - 0.3
            moved = [
                replace(cube, position=vector(np.add(cube.position, shift)), yaw=cube.yaw + turn)
                for cube in pile
            ]
            if is_free(moved[0], others):
                for cube in moved:
                    self._robot.meddle(cube)
                return
        self.happened = False

    def _knock(self) -> None:
        """Each cube lands flat, up to 15 cm away."""
        pile, others = self._pile(0.8)
        for cube in pile:
            for _ in range(1000):
                x, y = (at + self._rng.uniform(-0.15, 0.15) for at in cube.position[:2])
                fallen = replace(cube, position=(x, y, cube.size / 2), yaw=self._rng.uniform(-1, 1))
                if is_free(fallen, others):
                    self._robot.meddle(fallen)
                    others.append(fallen)
                    break

    def _pile(self, reach: float) -> tuple[list[Block], list[Block]]:
        """The cubes within so many edges of the anchor, seen from above; and the others at rest."""
        x, y, _ = self._robot.position_of(self._goal.anchors[0])
        resting = [cube for cube in self._robot.cubes() if cube.id != self._goal.moved]
        pile = [c for c in resting if math.dist(c.position[:2], (x, y)) < reach * c.size]
        return pile, [cube for cube in resting if cube not in pile]


class FaultPartWay:
    """One InjectedFault, once so many cubes have been picked up. Its anchor is an earlier one."""

    def __init__(self, robot: World, kind: str, after: int, rng: random.Random) -> None:
        self._robot, self._kind, self._after, self._rng = robot, kind, after, rng
        self._fault: InjectedFault | None = None
        self.picked: list[int] = []

    @property
    def happened(self) -> bool:
        return self._fault is not None and self._fault.happened

    def __call__(self, destination: Vector) -> None:
        """`destination` is that of the move under way."""
        held = self._robot.held()
        if held and self.picked[-1:] != [held]:
            earlier = [one for one in self.picked if one != held]
            self.picked.append(held)
            if self._kind and len(earlier) >= self._after and not self.happened:
                goal = Expectation(held, (self._rng.choice(earlier),))
                self._fault = InjectedFault(self._robot, self._kind, goal, self._rng, destination)
        if self._fault and held:
            self._fault()
