"""The expert's runs in the simulator, slips and retries included. Each is kept as it is made."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from tqdm import tqdm

from ros_blocks.io.files import naming, write_whole
from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.nsif.episodes import expert, play
from ros_blocks.research.nsif.tasks import SEEN, Scenario, draw_scenario
from ros_blocks.research.nsif.view import VIEW_SIZE
from ros_blocks.sim.tasks import Expectation
from ros_blocks.world.errors import InputError


@dataclass(frozen=True, eq=False)
class Demonstration:
    goals: Sequence[Expectation]
    views: np.ndarray
    subtasks: list[int]
    primitives: list[int]


def demonstrations(planner: Planner, folder: Path, count: int, seed: int) -> list[Demonstration]:
    """Of `count` tries, those in which the expert succeeded."""
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    kept = []
    for number in tqdm(range(count), "demonstrations", leave=False, disable=None):
        scenario = draw_scenario(SEEN, random.Random(f"demonstration {seed} {number}"))
        path = folder / f"{seed}-{number}.safetensors"
        if not path.exists():
            write_whole(path, safetensors.numpy.save(_record(planner, scenario)))
        try:
            record = safetensors.numpy.load_file(path)
        except safetensors.SafetensorError as error:
            raise InputError(f"{path} is damaged; delete it to make it again") from error
        if len(record["views"]):
            kept.append(Demonstration(scenario.goals, record["views"], *record["steps"].T.tolist()))
    return kept


def _record(planner: Planner, scenario: Scenario) -> dict[str, np.ndarray]:
    labels = {cube.id: cube.label for cube in scenario.cubes}
    text = ", then ".join(
        f"put {labels[goal.moved]} {goal.side or 'on'} {labels[goal.anchors[0]]}"
        for goal in scenario.goals
    )
    episode = play(planner, scenario, text, expert)
    moments = (
        episode.moments if not episode.cause and len(episode.put) == len(scenario.goals) else []
    )
    views = np.array([moment.seen.view for moment in moments], np.uint8)
    steps = np.array([(moment.subtask, moment.choice.primitive) for moment in moments], np.int64)
    return {"views": views.reshape(-1, VIEW_SIZE, VIEW_SIZE, 3), "steps": steps.reshape(-1, 2)}
