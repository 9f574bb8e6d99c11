"""Cloud to Scene for each frame of a bag, beside the Open3D recipe; then how the cost scales."""

from __future__ import annotations

import ctypes
import math
import os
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
from ros_blocks import Block, Cloud, InputError, Perception, Settings, read_cloud
from ros_blocks.cli.output import print_rows
from ros_blocks.evaluation.real_frames import labelled_frames
from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.recording import View, events_of
from ros_blocks.io.bags.writer import points_message, write_mcap
from ros_blocks.perception.stream import perceive_bag
from ros_blocks.sim.camera import SimulatedCamera, Solid, bench
from ros_blocks.sim.recording import SIZE, demo_cloud
from ros_blocks.sim.warm_up import warm_up
from ros_blocks.world.colours import COLOURS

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
        "when_searched": round(statistics.mean(theirs) / statistics.mean(searched), 1),
    }


def grid_of(count: int, width: int) -> Cloud:
    """The table grows with the cubes, and the camera stands back to see it all."""
    side, colours = math.ceil(math.sqrt(count)), list(COLOURS)
    places = ((np.array(divmod(k, side)) - (side - 1) / 2) * 1.8 * SIZE for k in range(count))
    cubes = [
        Solid.of(Block(k, colours[k % len(colours)], SIZE, (x, y, SIZE / 2), 0.1 * k))
        for k, (x, y) in enumerate(places)
    ]
    span = max(1.8 * SIZE * (side + 3), 0.6)
    camera = SimulatedCamera(
        SimulatedCamera.looking(80, 0, 1.4 * span), width=width, height=width * 3 // 4
    )
    return camera.capture([*cubes, *bench(span, span)])


def scaling(count: int, width: int) -> dict[str, Any]:
    """Memory is the rise of the process's peak, over a first frame and the searches."""
    cloud, perception = (
        grid_of(count, width),
        Perception(Settings(block_size=SIZE, search_period=0)),
    )
    # Hands freed memory back, and forgets the peak so far.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, found = _peak_megabytes(), len(perception.perceive(cloud).blocks)
    searches = milliseconds(perception.perceive(replace(cloud, stamp=k)) for k in (1, 2, 3))
    memory = _peak_megabytes() - before
    first, estimated = milliseconds(
        Perception(Settings(block_size=sizes)).perceive(cloud) for sizes in ((SIZE,), ())
    )
    return {
        "cubes": count,
        "points": len(cloud),
        "found": found,
        "searched_ms": round(statistics.median(searches)),
        "first_ms": round(first),
        "first_with_no_size_ms": round(estimated),
        "MB": round(memory),
    }


def _peak_megabytes() -> float:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index("VmHWM:") + 1]) / 1024


def main() -> None:
    warm_up(print)
    sizes = (12, 640), (12, 1280), (12, 2024), (47, 1280), (120, 1280), (470, 2024)
    print_rows([scaling(*size) for size in sizes], as_json=False)
    rows = [compare("simulated", demo_cloud(width=640, height=480), (SIZE,), _FRAMES)]
    if folder := os.environ.get("ROS_BLOCKS_DATA"):
        rows += [
            compare(frame.name, read_cloud(frame.path), tuple(frame.sizes.values()), _FRAMES)
            for frame in labelled_frames(Path(folder))
        ]
    else:
        print("Set ROS_BLOCKS_DATA to time real frames too.")
    print_rows(rows, as_json=False)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
