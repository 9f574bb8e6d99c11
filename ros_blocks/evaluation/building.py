"""Closed-loop trials in which the simulated robot builds a Goal, from the camera alone."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from ros_blocks.io.requests import GoalText
from ros_blocks.motion.waypoints import pose_at
from ros_blocks.pipeline.planner import Planner
from ros_blocks.sim.builds import BUILDS, draw_build
from ros_blocks.sim.closed_loop import ClosedLoop
from ros_blocks.sim.fault_injection import DROP, KNOCK, SHIFT, SLIP, FaultPartWay
from ros_blocks.sim.robot import SimulatedRobot
from ros_blocks.sim.tables import CAMERA

TRIALS = 20
_FAULTS = DROP, KNOCK, SHIFT, SLIP
_UNDISTURBED = 0.005


@dataclass(frozen=True)
class Trial:
    kind: str
    number: int
    fault: str
    claimed: bool
    """The follower reported success."""
    built: bool
    cause: str
    """Why it failed, or nothing."""


def trials(planner: Planner, seed: int, count: int = TRIALS) -> Iterator[Trial]:
    for kind, disturbed, number in itertools.product(BUILDS, (False, True), range(count)):
        yield run_trial(planner, kind, number, _FAULTS[number % len(_FAULTS)] * disturbed, seed)


def run_trial(planner: Planner, kind: str, number: int, fault: str, seed: int) -> Trial:
    rng = random.Random(f"{seed} {kind} {number} {fault}")
    build = draw_build(kind, rng)
    robot = SimulatedRobot(build.cubes)
    mishap = FaultPartWay(robot, fault, rng.randint(1, 2), rng)
    settings = planner.settings.changed({"block_shapes": build.block_shapes})
    order = build.goal if isinstance(build.goal, str) else GoalText.of(build.goal)
    with closing(ClosedLoop(robot, planner, CAMERA, settings)) as loop:
        loop.watches_motion, scene = False, loop.look()
        loop.on_tick = lambda: mishap(pose_at(loop.commands[-1].whole, "release").position)
        plan = loop.follow(order, scene)
        loop.on_tick = lambda: None
        # What is about to topple gets a second to do so.
        for _ in range(50):
            loop.tick()
    ends = robot.cubes()
    built = build.is_done(ends)
    causes = [f"{plan.status.value}: {plan.message}"] * (not plan.ok) + ["it does not stand"] * (
        not built
    )
    causes += ["the fault did not happen"] * (bool(fault) and not mishap.happened)
    # A falling cube may well push another.
    causes += [
        f"{start.label} was pushed"
        for start, end in zip(build.cubes, ends, strict=True)
        if not fault
        and start.id not in mishap.picked
        and math.dist(start.position, end.position) > _UNDISTURBED
    ]
    return Trial(kind, number, fault, plan.ok, built, next(iter(causes), ""))


def summary_rows(done: Sequence[Trial]) -> list[dict[str, Any]]:
    rows = []
    for kind, members in itertools.groupby(done, lambda trial: trial.kind):
        some = list(members)
        rows.append(
            {
                "goal": kind,
                "trials_of_each": len(some) // 2,
                "built": sum(not one.cause and not one.fault for one in some),
                "built_when_disturbed": sum(not one.cause and bool(one.fault) for one in some),
                "false_successes": sum(one.claimed and not one.built for one in some),
            }
        )
    return rows


def failure_rows(done: Sequence[Trial]) -> list[dict[str, Any]]:
    failed = (one for one in done if one.cause)
    return [{"failed": f"{t.kind} {t.number}", "fault": t.fault, "cause": t.cause} for t in failed]
