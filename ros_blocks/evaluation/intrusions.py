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

from ros_blocks.io.settings import Settings
from ros_blocks.pipeline.planner import Planner
from ros_blocks.sim.closed_loop import ClosedLoop
from ros_blocks.sim.hardware import Wire
from ros_blocks.sim.robots import cubes_for, robot_for
from ros_blocks.sim.tables import SIZE
from ros_blocks.sim.tasks import is_free
from ros_blocks.sim.world import World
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

    def __init__(self, robot: World, kind: str, cubes: list[Block], rng: random.Random):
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
        self._robot.intrude(Obstacle((x, y, moved.size + 0.005 + _HAND[2] / 2), _HAND))
        return self._rng.uniform(*_STAYS)


def _bottle_between(a: Block, b: Block) -> Obstacle:
    """A small arm, with its small cubes, gets a small one."""
    (x, y, _), size = np.add(a.position, b.position) / 2, np.multiply(_BOTTLE, a.size / SIZE)
    return Obstacle((x, y, size[2] / 2), vector(size))


def _table(rng: random.Random, settings: Settings) -> list[Block]:
    """The first two are far apart, with room for a bottle between them, and for the fingers."""
    while True:
        first, second, *others = cubes = list(cubes_for(settings, 6, rng.randrange(10**6)))
        bottle = _bottle_between(first, second)
        room = Footprints.of(cubes).gaps([bottle.position], bottle.size[:2], 0).min()
        nearest = min(math.dist(first.position, cube.position) for cube in others)
        apart = math.dist(first.position, second.position)
        if apart > 6.25 * first.size and room > 0.01 and nearest > 1.6 * first.size:
            return cubes


def run_trial(planner: Planner, wire: Wire, kind: str, rng: random.Random) -> Trial:
    cubes = _table(rng, planner.settings)
    robot, camera = robot_for(planner.settings, cubes)
    intrusion = _Intrusion(robot, kind, cubes, rng)
    with closing(ClosedLoop(robot, planner, camera, wire=wire)) as loop:
        loop.on_tick = intrusion
        plan = loop.follow(f"Put the {cubes[0].label} block on the {cubes[1].label} block.")
    moved, *others = (math.dist(robot.position_of(c.id), c.position) for c in intrusion.cubes)
    on_top = np.add(robot.position_of(2), (0, 0, cubes[0].size))
    built = math.dist(robot.position_of(1), on_top) < 0.004
    is_astray = not built and moved > _UNDISTURBED and not robot.holds(1)
    touched = intrusion.touched or is_astray or max(others) > _UNDISTURBED
    return Trial(kind, touched, built, plan.ok, plan.message)


def trials(planner: Planner, wire: Wire, seed: int, limit: int | None = None) -> Iterator[Trial]:
    for number in range(limit or 100):
        yield run_trial(
            planner, wire, KINDS[number % len(KINDS)], random.Random(f"{seed} {number}")
        )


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
