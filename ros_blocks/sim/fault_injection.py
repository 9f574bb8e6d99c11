"""Things that go wrong in the simulator while the arm is at work."""

from __future__ import annotations

import math
import random
from dataclasses import replace

import numpy as np

from ros_blocks.sim.robot import SimulatedRobot
from ros_blocks.sim.tasks import Expectation, is_free
from ros_blocks.world.pose import vector

DROP, SLIP, SHIFT = "dropped", "slipped", "shifted"


class InjectedFault:
    """Call it on every tick. It happens once, while the goal's cube is in the gripper.

    The cube slips out just off the ground, or is dropped on its way, or its anchor is shifted.
    """

    def __init__(
        self, robot: SimulatedRobot, kind: str, goal: Expectation, rng: random.Random
    ) -> None:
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
            else:
                robot.slack_until = robot.time + 0.3

    def _is_time(self) -> bool:
        now = self._robot.position_of(self._goal.moved)
        if now[2] < self._start[2] + 0.015:
            return False
        end = self._robot.position_of(self._goal.anchors[0])
        gone, whole = (math.dist(self._start[:2], place[:2]) for place in (now, end))
        return self._kind == SLIP or gone > self._share * whole

    def _shift(self) -> None:
        """By 1 to 8 cm, with all that the anchor stands on, and with a small turn."""
        x, y, _ = self._robot.position_of(self._goal.anchors[0])
        resting = [cube for cube in self._robot.cubes() if cube.id != self._goal.moved]
        pile = [cube for cube in resting if math.dist(cube.position[:2], (x, y)) < cube.size / 2]
        for _ in range(1000):
            angle, length = self._rng.uniform(0, 2 * math.pi), self._rng.uniform(0.01, 0.08)
            shift, turn = (length * math.cos(angle), length * math.sin(angle), 0), angle / 10 - 0.3
            moved = [
                replace(cube, position=vector(np.add(cube.position, shift)), yaw=cube.yaw + turn)
                for cube in pile
            ]
            if is_free(moved[0], [cube for cube in resting if cube not in pile]):
                for cube in moved:
                    self._robot.meddle(cube)
                return
        self.happened = False
