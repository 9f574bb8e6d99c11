"""Runs the learned follower in the simulator, with an expert or a policy, and keeps a record."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.nsif.choices import Choice, Chooser, Observation, Primitive, Task
from ros_blocks.research.nsif.sequencer import LearnedSequencer
from ros_blocks.research.nsif.tasks import Scenario
from ros_blocks.sim.closed_loop import ClosedLoop
from ros_blocks.sim.tables import CAMERA
from ros_blocks.sim.tasks import miss_of
from ros_blocks.world.plan import Plan
from ros_blocks.world.scene import Scene

Player = Callable[[Task, Callable[[], int]], Chooser]
"""A policy that is also offered the true subtask."""


@dataclass(frozen=True)
class Moment:
    seen: Observation
    subtask: int
    choice: Choice


@dataclass
class Episode:
    scene: Scene
    plan: Plan
    """The answer to the instruction, before anything moved."""
    task: Task | None = None
    moments: list[Moment] = field(default_factory=list)
    picked: set[int] = field(default_factory=set)
    put: set[int] = field(default_factory=set)
    """The steps whose goals truly hold at the end."""
    cause: str = ""
    """Why the follower did not report success."""


def expert(task: Task, true_subtask: Callable[[], int]) -> Chooser:
    last = None

    def choose(_seen: Observation) -> Choice:
        nonlocal last
        subtask = true_subtask()
        if subtask == len(task.arguments):
            return Choice(Primitive.STOP, "")
        slipped = last is Primitive.PICK and subtask % 2 == 0
        last = Primitive.RELEASE if slipped else Primitive(subtask % 2)
        return Choice(last, "" if slipped else task.arguments[subtask])

    return choose


def play(planner: Planner, scenario: Scenario, instruction: str, player: Player) -> Episode:
    robot, on_tick = scenario.staged()
    settings = replace(planner.settings, block_size=(scenario.cubes[0].size,))

    def true_subtask() -> int:
        holds = sequencer.due < len(scenario.goals) and robot.holds(
            scenario.goals[sequencer.due].moved
        )
        episode.picked |= {sequencer.due} if holds else set()
        return 2 * sequencer.due + holds

    def recorded(task: Task) -> Chooser:
        episode.task, choose = task, player(task, true_subtask)

        def note(seen: Observation) -> Choice:
            episode.moments.append(Moment(seen, true_subtask(), choose(seen)))
            return episode.moments[-1].choice

        return note

    sequencer = LearnedSequencer(recorded, lambda: loop.last_cloud())
    loop: ClosedLoop = ClosedLoop(robot, planner, CAMERA, settings, sequencer)
    with closing(loop):
        loop.on_tick, loop.watches_motion = on_tick, False
        scene = loop.look()
        episode = Episode(scene, planner.plan(scene, instruction))
        outcome = loop.follow(instruction, scene)
    table = {cube.id: cube for cube in robot.cubes()}
    episode.put = {step for step, goal in enumerate(scenario.goals) if not miss_of(goal, table)}
    episode.cause = "" if outcome.ok else outcome.message
    return episode
