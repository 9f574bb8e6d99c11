"""Scores perception on random benches, with real sensors' faults and clutter among the blocks."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ros_blocks.io.settings import Settings
from ros_blocks.perception.pipeline import Perception
from ros_blocks.sim.benches import random_bench
from ros_blocks.world.shapes import Shape

CUBES = Settings(block_size=(0.04,))
MIXED = CUBES.changed({"block_shapes": ["box:0.1x0.04x0.025", "cylinder:0.04x0.07"]})
SETS = {"cubes": CUBES, "cubes, bars and cylinders": MIXED}
BENCHES = 40


def score_benches(settings: Settings, is_stereo: bool, seeds: Iterable[int]) -> dict[str, Any]:
    """A block counts as found with its own shape, and within a quarter of its width."""
    shapes, counts = [*map(Shape.cube, settings.block_size), *settings.known_shapes], Counter[str]()
    for seed in seeds:
        bench = random_bench(random.Random(seed), shapes, is_stereo)
        scene = Perception(settings).perceive(bench.capture(seed))
        counts["blocks"] += len(bench.blocks)
        for seen in scene.blocks:
            place = (bench.camera.pose @ scene.table).apply(seen.position)
            true = min(bench.blocks, key=lambda block: math.dist(block.position, place))
            if true.form == seen.form and math.dist(true.position, place) < true.width / 4:
                counts["found"] += 1
                counts["colour_right"] += true.label == seen.label
            else:
                counts["phantoms"] += 1
    return {name: counts[name] for name in ("blocks", "found", "phantoms", "colour_right")}
