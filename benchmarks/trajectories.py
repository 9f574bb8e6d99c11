"""Goal to joint trajectories, for five described arms on random crowded tables with a post.

    python -m benchmarks.trajectories [SEED]

A second collision library replays every Plan. Nothing is simulated, and no camera is used.
"""

from __future__ import annotations

import math
import random
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from ros_blocks import Condition, Goal, Scene, achieve
from ros_blocks.cli.output import print_rows
from ros_blocks.motion.robots import robot_of
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.places import On
from ros_blocks.world.scene import Obstacle

sys.path.append(str(Path(__file__).parents[1] / "test"))
from arms import ARMS, Referee, settings_for, table_for

TRIALS, CUBES = 60, 10


def random_table(name: str, rng: random.Random) -> Scene:
    """Gaps run from touching upwards. The post is in the far half, clear of the resting arm."""
    scene = table_for(name, *(("red", 0, 0) for _ in range(CUBES)))
    (depth, width), size, placed = scene.extent(), scene.blocks[0].size, []
    place = rng.uniform(0.1, 0.4) * depth, rng.uniform(-0.3, 0.3) * width
    post = Obstacle((*place, 2.5 * size), (size, size, 5 * size))
    for block in scene.blocks:
        while True:
            x, y = (rng.uniform(-0.5, 0.5) * (side - 1.5 * size) for side in (depth, width))
            block = replace(block, position=(x, y, size / 2), yaw=rng.uniform(-0.78, 0.78))
            if Footprints.of([post, *placed]).gaps([(x, y)], size, block.yaw).min() > 0:
                break
        placed.append(block)
    return replace(scene, blocks=tuple(placed), obstacles=(post,))


def measured(name: str, folder: Path, rng: random.Random) -> dict[str, object]:
    settings, outcomes, times = settings_for(name, folder), Counter[str](), []
    referee = Referee(settings)
    robot_of(settings)
    for _ in range(TRIALS):
        scene, started = random_table(name, rng), time.perf_counter()
        plan = achieve(scene, Goal((Condition(1, On((2,)), commanded=True),)), settings)
        if not plan.ok:
            cause = plan.failure.cause.value if plan.failure else ""
            outcomes["no_room" if cause.startswith("no_room") else cause] += 1
            continue
        times.append(1000 * (time.perf_counter() - started))
        try:
            error = math.dist(referee.replay(scene, plan)[0].position, plan.moves[0].to)
        except AssertionError:
            error = math.inf
        outcomes["planned" if error < 1e-3 else "faulty"] += 1
    counts = {one: outcomes.pop(one, 0) for one in ("planned", "faulty", "no_room", "out_of_reach")}
    median, p95 = np.percentile(times, [50, 95]).round().tolist()
    return {"arm": name, **counts, "other": outcomes.total(), "median_ms": median, "p95_ms": p95}


def main() -> None:
    rng = random.Random(int(sys.argv[1]) if sys.argv[1:] else 1)
    with tempfile.TemporaryDirectory() as folder:
        print_rows([measured(name, Path(folder), rng) for name in ARMS], False)


if __name__ == "__main__":
    main()
