"""Scores perception on the Blocks corpus's structures, seen by the ray-cast camera."""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.perception.pipeline import Perception
from ros_blocks.sim.camera import SimulatedCamera, Solid, bench
from ros_blocks.training.blocks_data import read_examples
from ros_blocks.world.colours import COLOURS
from ros_blocks.world.pose import cube_yaw, vector
from ros_blocks.world.scene import Block

SIZE = 0.04
VIEWS = {"90°": (90, 0), "55°": (55, 25), "30°": (30, -40)}
"""Degrees above the table, and round it."""
# A cube is visible if its pixels add up to this share of one face seen square on.
VISIBLE = 0.25


@dataclass
class ViewScore:
    frames: int = 0
    visible: int = 0
    phantoms: int = 0
    colours_right: int = 0
    position_errors: list[float] = field(default_factory=list)
    yaw_errors: list[float] = field(default_factory=list)

    @classmethod
    def pooled(cls, scores: Sequence[ViewScore]) -> ViewScore:
        return cls(
            *(reduce(operator.add, (getattr(s, part.name) for s in scores)) for part in fields(cls))
        )

    def summary(self) -> dict[str, Any]:
        found = len(self.position_errors)
        return {
            "frames": self.frames,
            "visible_cubes": self.visible,
            "found": found / max(self.visible, 1),
            "phantoms": self.phantoms,
            "colour_right": self.colours_right / max(found, 1),
            "position_p95_mm": 1000 * float(np.percentile(self.position_errors or [0], 95)),
            "yaw_p95_degrees": math.degrees(np.percentile(self.yaw_errors or [0], 95)),
        }


def structures(folder: Path, split: str = "dev") -> list[tuple[Block, ...]]:
    """Every distinct state of the v2 data, scaled to 40 mm cubes, in colours that repeat."""
    rng = random.Random(0)
    states = dict.fromkeys(example.scene.blocks for example in read_examples(folder, "v2", split))
    return [
        tuple(
            replace(
                b,
                label=rng.choice(list(COLOURS)),
                size=SIZE,
                position=vector(np.multiply(b.position, SIZE / b.size)),
            )
            for b in blocks
        )
        for blocks in states
    ]


def score_view(blocks: Sequence[Block], view: str, score: ViewScore) -> list[Block]:
    """Adds one frame to `score`. Returns the visible cubes that were missed."""
    camera = SimulatedCamera(SimulatedCamera.looking(*VIEWS[view], distance=0.9, at=(0, 0, 0.08)))
    solids = [*map(Solid.of, blocks), *bench(0.75, 0.75)]
    depth, colours, shown = camera.render(solids)
    cloud = camera.measure(depth, colours, seed=score.frames)
    scene = Perception(Settings(block_size=(SIZE,))).perceive(cloud)
    to_truth = camera.pose @ scene.table
    turn = float(to_truth.rotation.as_rotvec()[2])
    seen = [
        replace(b, position=vector(to_truth.apply(b.position)), yaw=b.yaw + turn)
        for b in scene.blocks
    ]
    missed = []
    score.frames += 1
    for index, block in enumerate(blocks):
        match = min(seen, key=lambda other: math.dist(other.position, block.position), default=None)
        if match is not None and math.dist(match.position, block.position) < SIZE / 2:
            seen.remove(match)
        else:
            match = None
        if ((depth[shown == index] / camera.focal_length) ** 2).sum() < VISIBLE * SIZE**2:
            continue
        score.visible += 1
        if match is None:
            missed.append(block)
            continue
        score.colours_right += match.label == block.label
        score.position_errors.append(math.dist(match.position, block.position))
        score.yaw_errors.append(abs(cube_yaw(match.yaw - block.yaw)))
    score.phantoms += sum(not block.inferred for block in seen)
    return missed
