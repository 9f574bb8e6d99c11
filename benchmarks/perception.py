"""Cloud to Scene for each frame of a bag, beside the Open3D recipe; then how the cost scales."""

from __future__ import annotations

import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.open3d_recipe import find_piles
from ros_blocks import Cloud, InputError, Settings, read_cloud
from ros_blocks.cli.output import print_rows
from ros_blocks.evaluation.real_frames import labelled_frames
from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.recording import View, events_of
from ros_blocks.io.bags.writer import points_message, write_mcap
from ros_blocks.perception.stream import perceive_bag
from ros_blocks.sim.recording import SIZE, demo_cloud
from ros_blocks.sim.warm_up import warm_up

_FRAMES, _BASELINE_FRAMES = 31, 6


def milliseconds(results: Iterable[object]) -> list[float]:
    times, started = [], time.perf_counter()
    for _ in results:
        times.append(1000 * (time.perf_counter() - started))
        started = time.perf_counter()
    return times


def stream_of(cloud: Cloud, count: int) -> Iterator[tuple[float, str, Any]]:
    """Fresh noise along each ray, 1 mm at 1 m, so that no frame repeats."""
    rng = np.random.default_rng(0)
    for number in range(count):
        noise = 1 + 1e-3 * rng.standard_normal((*cloud.points.shape[:-1], 1), np.float32)
        frame = replace(cloud, points=cloud.points * noise, stamp=1 + number / 30)
        yield frame.stamp, "/points", points_message(frame)


def compare(name: str, cloud: Cloud, sizes: tuple[float, ...], count: int) -> dict[str, Any]:
    """Both sides read the bag and decode its messages.

    `searched_ms` is the cost while things move, when every frame is searched.
    """
    settings = Settings(block_size=sizes)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "stream.mcap"
        write_mcap(path, stream_of(cloud, count))
        with Bag(path) as bag:
            first, *ours = milliseconds(perceive_bag(bag, settings))
            _, *searched = milliseconds(perceive_bag(bag, replace(settings, search_period=0)))
            views = (event for event in events_of(bag, settings) if isinstance(event, View))
            limited = zip(range(_BASELINE_FRAMES), views, strict=False)
            _, *theirs = milliseconds(find_piles(view.cloud) for _, view in limited)
    return {
        "frame": name,
        "points": len(cloud),
        "first_ms": round(first),
        "ms": round(statistics.mean(ours), 1),
        "searched_ms": round(statistics.mean(searched), 1),
        "open3d_ms": round(statistics.mean(theirs)),
        "times_faster": round(statistics.mean(theirs) / statistics.mean(ours), 1),
    }


def main() -> None:
    warm_up(print)
    rows = [
        compare(f"simulated {w}×{h}", demo_cloud(width=w, height=h), (SIZE,), count)
        for w, h, count in ((640, 480, _FRAMES), (1280, 960, _FRAMES), (2024, 1518, 13))
    ]
    if folder := os.environ.get("ROS_BLOCKS_DATA"):
        rows += [
            compare(frame.name, read_cloud(frame.path), tuple(frame.sizes.values()), _FRAMES)
            for frame in labelled_frames(Path(folder))
        ]
    else:
        print("Set ROS_BLOCKS_DATA to time real frames too.")
    print_rows(rows, as_json=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Peak memory, with the baseline and the simulator: {peak:.0f} MB")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
