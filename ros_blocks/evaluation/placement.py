"""Scores the planner on the Blocks corpus, by the measures of Bisk et al. (2018)."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import tqdm

from ros_blocks.planner import Planner
from ros_blocks.training.examples import Example
from ros_blocks.world.pose import cube_yaw

_ROTATED = math.radians(5)


def shuffled(example: Example, rng: random.Random) -> Example:
    """With new ids in a new order, since the corpus's own order can give the answer away."""
    blocks = example.scene.blocks
    ids = rng.sample(range(1, len(blocks) + 1), len(blocks))
    renumbered = [replace(block, id=number) for block, number in zip(blocks, ids, strict=True)]
    moved = renumbered[blocks.index(example.block)]
    rng.shuffle(renumbered)
    return replace(example, scene=replace(example.scene, blocks=tuple(renumbered)), block=moved)


def score_placement(planner: Planner, examples: Sequence[Example]) -> dict[str, Any]:
    """Distances are in block lengths. The last two figures are without `force`."""
    rng = random.Random(0)
    right, errors, turns, rotated, acted = [], [], [], [], []
    for example in tqdm(
        [shuffled(example, rng) for example in examples], leave=False, disable=None
    ):
        (move,) = planner.plan(example.scene, example.instruction, force=True).moves
        right.append(move.block == example.block.id)
        errors.append(math.dist(move.to, example.to) / example.block.size)
        turns.append(abs(cube_yaw(move.yaw - example.yaw)))
        rotated += [turns[-1] <= _ROTATED] * (abs(example.yaw) > _ROTATED)
        for made in planner.plan(example.scene, example.instruction).moves:
            acted.append(
                made.block == example.block.id
                and math.dist(made.to, example.to) <= example.block.size
            )
    return {
        "instructions": len(examples),
        "source": float(np.mean(right)),
        "mean": float(np.mean(errors)),
        "median": float(np.median(errors)),
        "yaw": float(np.mean(turns)),
        "rotated_within_5_degrees": float(np.mean(rotated)) if rotated else None,
        "acts_on": len(acted) / len(examples),
        "right_when_acting": float(np.mean(acted)) if acted else None,
    }
