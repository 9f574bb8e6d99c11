"""Closed-loop trials of the simulated robot, scored from the simulator's true state."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ros_blocks.execution.calibration import set_down_pairs
from ros_blocks.execution.mount import fit_pose
from ros_blocks.io.settings import Settings
from ros_blocks.pipeline.planner import Planner
from ros_blocks.sim.camera import SimulatedCamera
from ros_blocks.sim.closed_loop import ClosedLoop, SimulatedRig
from ros_blocks.sim.fault_injection import DROP, SHIFT, InjectedFault
from ros_blocks.sim.robot import SimulatedRobot
from ros_blocks.sim.tables import CAMERA, SIZE
from ros_blocks.sim.tasks import SINGLES, STRUCTURES, Task, draw_task, miss_of
from ros_blocks.world.scene import Block

_UNDISTURBED = 0.005
_GROUPS = {
    "single instructions": (100, SINGLES),
    "structures": (20, STRUCTURES),
    "recoveries": (20, (DROP, SHIFT)),
}


@dataclass(frozen=True)
class Trial:
    group: str
    number: int
    task: Task
    claimed: bool
    """The follower reported success."""
    miss: str
    """What is wrong with the table at the end, or nothing."""
    cause: str
    error: float


def trials(planner: Planner, seed: int, limit: int | None = None) -> Iterator[Trial]:
    for group, (count, kinds) in _GROUPS.items():
        for number in range(min(count, limit or count)):
            rng = random.Random(f"{seed} {group} {number}")
            yield run_trial(planner, group, number, kinds[number % len(kinds)], rng)


def run_trial(planner: Planner, group: str, number: int, kind: str, rng: random.Random) -> Trial:
    goes_wrong = kind in (DROP, SHIFT)
    task = replace(draw_task("small tower" if goes_wrong else kind, rng), kind=kind)
    robot = SimulatedRobot(task.cubes)
    fault = InjectedFault(robot, kind, rng.choice(task.goals), rng) if goes_wrong else None
    with closing(ClosedLoop(robot, planner, CAMERA)) as loop:
        loop.on_tick = fault or loop.on_tick
        plan = loop.follow(task.instruction)
        # What is about to topple gets a second to do so.
        for _ in range(50):
            loop.tick()
    table = {cube.id: cube for cube in robot.cubes()}
    misses = [miss_of(goal, table) for goal in task.goals]
    # A falling cube may well push another, and a shifted one has moved by design.
    misses += [] if fault else _disturbed(task, table)
    miss = next(filter(None, misses), "")
    cause = miss if plan.ok else f"{plan.status.value}: {plan.message}"
    if fault and not fault.happened:
        cause = cause or "the fault did not happen"
    error = max(math.dist(g.wanted(table).position, table[g.moved].position) for g in task.goals)
    return Trial(group, number, task, plan.ok, miss, cause, error)


def _disturbed(task: Task, table: dict[int, Block]) -> list[str]:
    moved = {goal.moved for goal in task.goals}
    shifts = {cube: math.dist(cube.position, table[cube.id].position) for cube in task.cubes}
    return [
        f"{cube.label} was pushed {1000 * shift:.0f} mm"
        for cube, shift in shifts.items()
        if cube.id not in moved and shift > _UNDISTURBED
    ]


def summary_rows(done: Sequence[Trial]) -> list[dict[str, Any]]:
    rows = []
    for group, members in itertools.groupby(done, lambda trial: trial.group):
        some = list(members)
        errors = [1000 * trial.error for trial in some if not trial.cause] or [math.nan]
        rows.append(
            {
                "group": group,
                "trials": len(some),
                "succeeded": sum(not trial.cause for trial in some),
                "false_successes": sum(trial.claimed and bool(trial.miss) for trial in some),
                "median_mm": float(np.median(errors)),
                "worst_mm": max(errors),
            }
        )
    return rows


def failure_rows(done: Sequence[Trial]) -> list[dict[str, Any]]:
    return [
        {"failed": f"{one.group} {one.number}", "kind": one.task.kind, "cause": one.cause}
        for one in done
        if one.cause
    ]


def calibration_error(settings: Settings, rng: random.Random) -> float:
    """For a camera at a random pose: the worst error over the workspace, up to 20 cm high."""
    camera = SimulatedCamera.looking(
        rng.uniform(50, 75), rng.uniform(150, 210), rng.uniform(0.7, 0.9), at=(0.41, 0, 0)
    )
    start, yaw = (rng.uniform(0.35, 0.45), rng.uniform(-0.1, 0.1), SIZE / 2), rng.uniform(-0.5, 0.5)
    # A person jogs the tool to the cube only roughly.
    cube = Block(1, "red", SIZE, (start[0] + 0.004, start[1] - 0.003, start[2]), yaw + 0.08)
    with closing(SimulatedRig(SimulatedRobot([cube], camera), settings, None)) as rig:
        pose, _ = fit_pose(*zip(*set_down_pairs(rig, settings, start, yaw), strict=True))
    corners = np.array(list(itertools.product(*np.reshape(settings.workspace, (2, 2)), (0, 0.2))))
    return float(np.linalg.norm((pose @ camera.inverse()).apply(corners) - corners, axis=1).max())
