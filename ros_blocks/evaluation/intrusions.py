"""Trials in which something comes in the simulated arm's way, while it stacks a cube."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ros_blocks.pipeline.planner import Planner
from ros_blocks.sim.closed_loop import ClosedLoop
from ros_blocks.sim.robot import SimulatedRobot
from ros_blocks.sim.tables import CAMERA, SIZE, random_cubes
from ros_blocks.sim.tasks import is_free
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.pose import vector
from ros_blocks.world.scene import Block, Obstacle

KINDS = "hand at the pick", "hand at the place", "bottle", "nudge"
_HAND, _BOTTLE, _NUDGE = (0.09, 0.16, 0.025), (0.06, 0.06, 0.22), 0.025
# In seconds: how long a hand stays. In metres: how far a cube may be pushed unnoticed.
_STAYS, _UNDISTURBED = (1.0, 4.0), 0.005


@dataclass(frozen=True)
class Trial:
    kind: str
    touched: bool
    """The arm met the intruder, or pushed a cube."""
    built: bool
    claimed: bool
    message: str


class _Intrusion:
    """Call it on every tick. It comes about a second before the arm would get there."""

    def __init__(self, robot: SimulatedRobot, kind: str, cubes: list[Block], rng: random.Random):
        self._robot, self._kind, self.cubes, self._rng = robot, kind, cubes, rng
        self._until: float | None = None
        self._home, self.touched = robot.tool().position, False

    def __call__(self) -> None:
        robot = self._robot
        self.touched |= robot.touches_intruder()
        if self._until is None and self._is_time():
            self._until = robot.time + self._come()
        elif self._until is not None and robot.time > self._until:
            robot.intrude(None)

    def _is_time(self) -> bool:
        if self._kind in ("hand at the pick", "nudge"):
            return math.dist(self._robot.tool().position, self._home) > 0.02
        return self._robot.holds(self.cubes[0].id)

    def _come(self) -> float:
        """Gives the seconds for which it stays."""
        moved, anchor, *_ = self.cubes
        if self._kind == "bottle":
            self._robot.intrude(_bottle_between(moved, anchor))
            return math.inf
        if self._kind == "nudge":
            angles = (self._rng.uniform(0, math.tau) for _ in range(1000))
            ways = ((_NUDGE * math.cos(angle), _NUDGE * math.sin(angle), 0) for angle in angles)
            nudged = (replace(moved, position=vector(np.add(moved.position, way))) for way in ways)
            self.cubes[0] = next((c for c in nudged if is_free(c, self.cubes[1:])), moved)
            self._robot.meddle(self.cubes[0])
            return math.inf
        x, y, _ = (moved if self._kind == "hand at the pick" else anchor).position
        self._robot.intrude(Obstacle((x, y, SIZE + 0.005 + _HAND[2] / 2), _HAND))
        return self._rng.uniform(*_STAYS)


def _bottle_between(a: Block, b: Block) -> Obstacle:
    x, y, _ = np.add(a.position, b.position) / 2
    return Obstacle((x, y, _BOTTLE[2] / 2), _BOTTLE)


def _table(rng: random.Random) -> list[Block]:
    """The first two are far apart, with room for a bottle between them."""
    while True:
        cubes = random_cubes(rng, 6)
        room = Footprints.of(cubes).gaps([_bottle_between(*cubes[:2]).position], _BOTTLE[:2], 0)
        if math.dist(cubes[0].position, cubes[1].position) > 0.25 and room.min() > 0.01:
            return cubes


def run_trial(planner: Planner, kind: str, rng: random.Random) -> Trial:
    cubes = _table(rng)
    robot = SimulatedRobot(cubes)
    intrusion = _Intrusion(robot, kind, cubes, rng)
    with closing(ClosedLoop(robot, planner, CAMERA)) as loop:
        loop.on_tick = intrusion
        plan = loop.follow(f"Put the {cubes[0].label} block on the {cubes[1].label} block.")
    moved, *others = (math.dist(robot.position_of(c.id), c.position) for c in intrusion.cubes)
    built = math.dist(robot.position_of(1), np.add(robot.position_of(2), (0, 0, SIZE))) < 0.004
    is_astray = not built and moved > _UNDISTURBED and not robot.holds(1)
    touched = intrusion.touched or is_astray or max(others) > _UNDISTURBED
    return Trial(kind, touched, built, plan.ok, plan.message)


def trials(planner: Planner, seed: int, limit: int | None = None) -> Iterator[Trial]:
    for number in range(limit or 100):
        yield run_trial(planner, KINDS[number % len(KINDS)], random.Random(f"{seed} {number}"))


def summary_rows(done: list[Trial]) -> list[dict[str, Any]]:
    counts = {kind: Counter[str]() for kind in KINDS}
    for trial in done:
        falsely = trial.claimed and not trial.built
        built = trial.built and trial.claimed
        counts[trial.kind].update(
            trials=1, contacts=trial.touched, built=built, false_successes=falsely
        )
    return [
        {"intrusion": kind, **{k: int(n) for k, n in count.items()}}
        for kind, count in counts.items()
        if count
    ]
