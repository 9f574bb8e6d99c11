"""Closed-loop trials of a maker's arm on crowded tables, with the camera calibrated 3 mm off."""

from __future__ import annotations

import itertools
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.pipeline.planner import Planner
from ros_blocks.sim.closed_loop import ClosedLoop
from ros_blocks.sim.hardware import Wire
from ros_blocks.sim.robots import robot_for
from ros_blocks.sim.tables import crowded_cubes
from ros_blocks.sim.world import World
from ros_blocks.world.failure import Cause
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.scene import Block

_GROUPS = {"single orders": (100, ("on", "left")), "structures": (20, ("tower", "row"))}
_ORDERS = {
    "on": "Put the {1} block on the {0} block.",
    "left": "Put the {1} block to the left of the {0} block.",
    "tower": "Build a tower of {0}, {1} and {2}.",
    "row": "Make a row of {0}, {1} and {2}.",
}
_CUBES = 7
# In metres: the error of calibration, how far a cube may be from its place, and be pushed.
_ASKEW, _WITHIN, _UNDISTURBED = 0.003, 0.008, 0.003
_NO_FINGER_ROOM = Cause.NO_ROOM_TO_PICK, Cause.NO_ROOM_TO_PLACE
OUTCOMES = "done", "no room", "refused", "failed", "false success"


@dataclass(frozen=True)
class Trial:
    group: str
    number: int
    outcome: str
    touched: bool
    """The arm met the table or a cube that was not being moved, or such a cube was pushed."""
    message: str


def trials(planner: Planner, wire: Wire, seed: int, limit: int | None = None) -> Iterator[Trial]:
    """A refusal for want of finger room is followed by another trial of that kind."""
    for group, (count, kinds) in _GROUPS.items():
        counted, numbers = 0, itertools.count()
        while counted < min(count, limit or count):
            number, kind = next(numbers), kinds[counted % len(kinds)]
            rng = random.Random(f"{seed} {group} {number}")
            trial = Trial(group, number, *run_trial(planner, wire, kind, rng))
            counted += trial.outcome != "no room"
            yield trial


def _table(kind: str, rng: random.Random, settings: Settings) -> list[Block]:
    """One on which the order has a place: left of the first cube is free, and in the workspace."""
    while True:
        anchor, moved, *others = cubes = crowded_cubes(rng, _CUBES, settings)
        size, (x, y, _) = anchor.size, anchor.position
        room = Footprints.of(others).gaps([(x, y - 1.25 * size)], (1.5 * size, 1.5 * size), 0).min()
        is_far_enough_in = y - 2.2 * size > settings.workspace[2]
        is_there = math.dist(moved.position[:2], (x, y - size)) < size
        if kind != "left" or (room > 0 and is_far_enough_in and not is_there):
            return cubes


def run_trial(planner: Planner, wire: Wire, kind: str, rng: random.Random) -> tuple[str, bool, str]:
    cubes = _table(kind, rng, planner.settings)
    robot, camera = robot_for(planner.settings, cubes)
    way = np.array([rng.gauss(0, 1) for _ in range(3)])
    named, touched = cubes[: _ORDERS[kind].count("{")], set[int]()
    mount = Pose(vector(_ASKEW * way / np.linalg.norm(way))) @ camera
    with closing(ClosedLoop(robot, planner, mount, wire=wire)) as loop:
        loop.on_tick = lambda: touched.update(robot.touched())
        scene = loop.look()
        plan = loop.follow(_ORDERS[kind].format(*(cube.label for cube in named)), scene)
        # What is about to topple gets a second to do so.
        for _ in range(50):
            loop.tick()
    pushed = {c.id for c in cubes if math.dist(c.position, robot.position_of(c.id)) > _UNDISTURBED}
    # The first cube stays, unless a structure has to be built elsewhere.
    sent = {b.label for b in scene.blocks if any(b.id == one.block for one in loop.commands)}
    unintended = (touched | pushed) - {cube.id for cube in named[named[0].label not in sent :]}
    if plan.ok:
        outcome = "done" if _stands(kind, named, robot) else "false success"
    elif loop.commands:
        outcome = "failed"
    else:
        is_cramped = plan.failure and plan.failure.cause in _NO_FINGER_ROOM
        outcome = "no room" if is_cramped else "refused"
    return outcome, bool(unintended), plan.message


def _stands(kind: str, cubes: Sequence[Block], robot: World) -> bool:
    size, places = cubes[0].size, [np.array(robot.position_of(cube.id)) for cube in cubes]
    steps = [b - a for a, b in itertools.pairwise(places)]
    if kind in ("on", "tower"):
        return all(math.dist(step, (0, 0, size)) < _WITHIN for step in steps)
    # The speaker faces the robot, so left is the base's -y. Turned cubes stand further apart.
    way = -1 if kind == "left" else 1
    return all(
        abs(z) < _WITHIN and size * 0.9 < way * y < 2 * size and abs(x) < size / 2 + _WITHIN
        for x, y, z in steps
    )


def summary_rows(done: Sequence[Trial]) -> list[dict[str, Any]]:
    rows = []
    for group in _GROUPS:
        some = [trial for trial in done if trial.group == group]
        counts = Counter(trial.outcome for trial in some)
        outcomes = {outcome: counts[outcome] for outcome in OUTCOMES}
        rows.append({"group": group, **outcomes, "contacts": sum(trial.touched for trial in some)})
    return rows
