"""NS-IF's experiment on our simulated table. These are not ALFRED's success rates."""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ros_blocks.language.words import split_words
from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.nsif.agent import Agent
from ros_blocks.research.nsif.choices import Choice, Chooser, Observation, Task
from ros_blocks.research.nsif.episodes import Episode, Player, play
from ros_blocks.research.nsif.tasks import SEEN, UNSEEN, Scenario, draw_scenario, wording_of

TASKS, _PARAPHRASES = 50, 3
_DOMAINS = {"seen": SEEN, "unseen": UNSEEN}


@dataclass(frozen=True)
class Outcome:
    """Of one task and one follower, with an episode for each wording."""

    tables: str
    follower: str
    moves: int
    episodes: Sequence[Episode]
    seconds: Sequence[float]
    """That each decision took."""
    progress_errors: Sequence[float]
    """Of the head for the share of subtasks done, at each decision."""

    def successes(self) -> list[bool]:
        return [not one.cause and len(one.put) == self.moves for one in self.episodes]


def outcomes(planner: Planner, seed: int, tasks: int) -> Iterator[Outcome]:
    agent, baseline = Agent(planner), Agent(planner, "policy_baseline")
    players: dict[str, Player] = {
        "true subtask": agent,
        "learned updater": lambda task, _: agent(task),
        "no symbolic inputs": lambda task, _: baseline(task),
    }
    for tables, domain in _DOMAINS.items():
        for number in range(tasks):
            rng = random.Random(f"{seed} {tables} {number}")
            scenario, known = draw_scenario(domain, rng), list[Episode]()
            labels = {cube.id: cube.label for cube in scenario.cubes}
            texts = [wording_of(scenario.goals, labels, domain, rng) for _ in range(_PARAPHRASES)]
            for name, player in players.items():
                seconds: list[float] = []
                errors: list[float] = []
                timed = _measured(player, seconds, errors)
                episodes = [_episode(planner, scenario, text, timed, known) for text in texts]
                yield Outcome(tables, name, len(scenario.goals), episodes, seconds, errors)


def _episode(
    planner: Planner, scenario: Scenario, text: str, player: Player, known: list[Episode]
) -> Episode:
    """The simulator is deterministic, so a run that would repeat a known one is not made again."""
    plan = planner.plan(known[0].scene, text) if known else None
    for episode in known:
        assert plan is not None
        if _places(plan.moves) == _places(episode.plan.moves) and _repeats(episode, text, player):
            return episode
    known.append(play(planner, scenario, text, player))
    return known[-1]


def _places(moves: Iterable[Any]) -> list[tuple[Any, ...]]:
    return [(move.block, move.to, move.yaw) for move in moves]


def _repeats(episode: Episode, text: str, player: Player) -> bool:
    if episode.task is None:
        return True
    moment = episode.moments[0]
    choose = player(replace(episode.task, words=split_words(text)), lambda: moment.subtask)
    for moment in episode.moments:
        choice = choose(moment.seen)
        if (choice.primitive, choice.label) != (moment.choice.primitive, moment.choice.label):
            return False
    return True


def _measured(player: Player, seconds: list[float], errors: list[float]) -> Player:
    def begin(task: Task, true_subtask: Callable[[], int]) -> Chooser:
        choose = player(task, true_subtask)

        def timed(seen: Observation) -> Choice:
            started, choice = time.perf_counter(), choose(seen)
            seconds.append(time.perf_counter() - started)
            errors.append(abs(choice.done_share - true_subtask() / len(task.arguments)))
            return choice

        return timed

    return begin


def rows_of(done: Sequence[Outcome]) -> list[dict[str, Any]]:
    """Percentages. A subtask that a failed run never reached counts as failed."""
    rows = []
    for tables, follower in dict.fromkeys((one.tables, one.follower) for one in done):
        some = [one for one in done if (one.tables, one.follower) == (tables, follower)]
        episodes = [episode for one in some for episode in one.episodes]
        subtasks = sum(one.moves for one in some) * _PARAPHRASES
        wins = [one.successes() for one in some]
        counts = Counter("all" if all(won) else "some" if any(won) else "none" for won in wins)
        seconds = [taken for one in some for taken in one.seconds] or [np.nan]
        rows.append(
            {"tables": tables, "follower": follower, "tasks": len(some)}
            | {
                "picks": round(100 * sum(len(one.picked) for one in episodes) / subtasks, 1),
                "puts": round(100 * sum(len(one.put) for one in episodes) / subtasks, 1),
                "whole_tasks": round(100 * float(np.mean(wins)), 1),
            }
            | {f"{share}_wordings": counts[share] for share in ("all", "some", "none")}
            | {
                "progress_error": float(
                    np.mean([e for one in some for e in one.progress_errors] or [np.nan])
                )
            }
            | {"decision_p95_ms": round(1000 * float(np.percentile(seconds, 95)), 1)}
        )
    return rows
