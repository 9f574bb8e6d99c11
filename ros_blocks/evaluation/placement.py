"""Scores the planner on the Blocks corpus, by the measures of Bisk et al. (2018)."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from ros_blocks.evaluation import disturbances
from ros_blocks.io.settings import Settings
from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.paper.model import PaperPlacer
from ros_blocks.training.examples import Example
from ros_blocks.world.plan import Move
from ros_blocks.world.pose import cube_yaw

_ROTATED = math.radians(5)
_PUBLISHED = {
    ("paper_flat", "v1"): "97.5  0.7 / 0.14  0.80 / 0.14",
    ("paper", "v2"): "91.3  1.2 / 0.85  1.15 / 0.88",
    ("paper_both", "v1"): "98.1  0.8 / 0.15  0.84 / 0.15",
    ("paper_both", "v2"): "93.1  1.2 / 0.88  1.35 / 0.91",
    ("placement", "v1"): "",
    ("placement", "v2"): "",
}
"""The rows of the table, each with the paper's source %, gold source and end to end on test."""
_TRAINED_ON = {"paper_flat": "v1", "paper": "v2"}


def score_models(
    settings: Settings, examples: Mapping[str, Sequence[Example]]
) -> list[dict[str, Any]]:
    """A row for each model and each version of the corpus that it was trained on."""
    rows = []
    for model, version in _PUBLISHED:
        kind = "default" if model == "placement" else "paper"
        planner = Planner(settings.changed({"placement": kind, "flat": version == "v1"}))
        if model != planner.settings.placement_file:
            planner.model = PaperPlacer(model, settings)
        rows.append({"model": model, "data": version} | score_placement(planner, examples[version]))
    return rows


def beside_published(score: Mapping[str, Any], split: str) -> dict[str, Any]:
    figures = "source", "gold_source_mean", "gold_source_median", "mean", "median"
    return {
        "model": score["model"],
        "trained_on": _TRAINED_ON.get(score["model"], "both"),
        "data": f"{score['data']} {split}",
        **{name: score[name] for name in figures},
        "published_on_test": _PUBLISHED[score["model"], score["data"]],
    }


def score_placement(planner: Planner, examples: Sequence[Example]) -> dict[str, Any]:
    """Distances are in block lengths. The last two figures are without `force`."""
    forced, gold, acted = [], [], []
    for example in _progress(examples):
        scene, text = example.scene, example.instruction
        (move,) = planner.plan(scene, text, force=True).moves
        forced.append((example, move))
        place = move.to
        if move.block != example.block.id:
            parts = planner.guessed(scene, text)
            place = planner.model.place(parts, scene, planner.settings.flat, example.block).position
        gold.append(_error(example, place))
        if moves := planner.plan(scene, text).moves:
            acted.append(all(_is_right(example, made) for made in moves))
    turns = np.array([abs(cube_yaw(move.yaw - example.yaw)) for example, move in forced])
    rotated = turns[[abs(example.yaw) > _ROTATED for example, _ in forced]]
    return _end_to_end(forced) | {
        "gold_source_mean": float(np.mean(gold)),
        "gold_source_median": float(np.median(gold)),
        "yaw": float(turns.mean()),
        "rotated_within_5_degrees": float(np.mean(rotated <= _ROTATED)) if len(rotated) else None,
        "acts_on": len(acted) / len(forced),
        "right_when_acting": float(np.mean(acted)) if acted else None,
    }


def score_disturbed(settings: Settings, examples: Sequence[Example]) -> list[dict[str, Any]]:
    planner = Planner(settings)
    rows = []
    for name, disturb in {
        "unchanged": lambda example, _: example,
        "renamed": disturbances.renamed,
        "jittered": disturbances.jittered,
        "blocks added": disturbances.crowded,
    }.items():
        rng = random.Random(1)
        forced = [
            (example, planner.plan(example.scene, example.instruction, force=True).moves[0])
            for example in _progress([disturb(example, rng) for example in examples])
        ]
        rows.append({"model": settings.placement_file, "v2": name} | _end_to_end(forced))
    return rows


def _end_to_end(answers: Sequence[tuple[Example, Move]]) -> dict[str, Any]:
    errors = [_error(example, move.to) for example, move in answers]
    return {
        "source": float(np.mean([move.block == example.block.id for example, move in answers])),
        "mean": float(np.mean(errors)),
        "median": float(np.median(errors)),
    }


def _is_right(example: Example, move: Move) -> bool:
    return move.block == example.block.id and _error(example, move.to) <= 1


def _error(example: Example, place: Sequence[float]) -> float:
    return math.dist(place, example.to) / example.block.size


def _progress(examples: Sequence[Example]) -> tqdm:
    rng = random.Random(0)
    shuffled = [disturbances.shuffled(example, rng) for example in examples]
    return tqdm(shuffled, leave=False, disable=None)
