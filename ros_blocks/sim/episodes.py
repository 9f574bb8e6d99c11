"""Runs the learned follower in the simulator, with an expert or a policy, and keeps a record."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

from ros_blocks.follower.learned import LearnedFollower
from ros_blocks.planner import Planner
from ros_blocks.policy.choices import Choice, Chooser, Errand, Observation, Primitive
from ros_blocks.sim.errands import Trip
from ros_blocks.sim.lockstep import Loop
from ros_blocks.sim.tables import CAMERA
from ros_blocks.sim.tasks import miss_of
from ros_blocks.world.plan import Plan
from ros_blocks.world.scene import Scene

Player = Callable[[Errand, Callable[[], int]], Chooser]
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
    errand: Errand | None = None
    moments: list[Moment] = field(default_factory=list)
    picked: set[int] = field(default_factory=set)
    put: set[int] = field(default_factory=set)
    """The steps whose goals truly hold at the end."""
    cause: str = ""
    """Why the follower did not report success."""


def expert(errand: Errand, true_subtask: Callable[[], int]) -> Chooser:
    last = None

    def choose(_seen: Observation) -> Choice:
        nonlocal last
        subtask = true_subtask()
        if subtask == len(errand.arguments):
            return Choice(Primitive.STOP, "")
        slipped = last is Primitive.PICK and subtask % 2 == 0
        last = Primitive.RELEASE if slipped else Primitive(subtask % 2)
        return Choice(last, "" if slipped else errand.arguments[subtask])

    return choose


def play(planner: Planner, trip: Trip, instruction: str, player: Player) -> Episode:
    robot, on_tick = trip.staged()
    settings = replace(planner.settings, block_size=(trip.cubes[0].size,))

    def true_subtask() -> int:
        holds = follower.due < len(trip.goals) and robot.holds(trip.goals[follower.due].moved)
        episode.picked |= {follower.due} if holds else set()
        return 2 * follower.due + holds

    def recorded(errand: Errand) -> Chooser:
        episode.errand, choose = errand, player(errand, true_subtask)

        def note(seen: Observation) -> Choice:
            episode.moments.append(Moment(seen, true_subtask(), choose(seen)))
            return episode.moments[-1].choice

        return note

    with closing(Loop(robot, planner, CAMERA, settings)) as loop:
        loop.follower = follower = LearnedFollower(planner, loop, recorded, loop.last_cloud)
        loop.on_tick, loop.watches_motion = on_tick, False
        scene = loop.look()
        episode = Episode(scene, planner.plan(scene, instruction))
        outcome = loop.follow(instruction, scene)
    table = {cube.id: cube for cube in robot.cubes()}
    episode.put = {step for step, goal in enumerate(trip.goals) if not miss_of(goal, table)}
    episode.cause = "" if outcome.ok else outcome.message
    return episode
