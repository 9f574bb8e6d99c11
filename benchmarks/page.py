"""How much an open page slows perception and planning: python -m benchmarks.page [ROUNDS]

Three set-ups take turns under one stack: no view node; a tab that takes all that is sent but draws
nothing, as one on a tablet or a GPU costs the robot's processor; and Chromium drawing in software.
"""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from statistics import median
from typing import Any

import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.bench import ORDERS, Bench
from benchmarks.browser import browser, served
from ros_blocks.cli.output import print_rows
from ros_blocks.nodes.environment import keep_to_this_machine, tuning
from ros_blocks.nodes.processes import running_stack
from ros_blocks.sim.recording import SIZE

_NAMESPACE = f"/benchmark_{os.getpid()}"


@contextmanager
def elsewhere(bench: Bench) -> Iterator[None]:
    received = defaultdict[Any, int](int)

    def drain(link: Any) -> None:
        with suppress(ConnectionClosed):
            for _ in link:
                received[link] += 1

    with served("--namespace", _NAMESPACE) as (address, _), ExitStack() as links:
        for path in ("talk", "scene"):
            own = {"subprotocols": [f"viser-v{viser.__version__}"], "max_size": None}
            link = links.enter_context(connect(f"ws{address[4:]}{path}", proxy=None, **own))
            threading.Thread(target=drain, args=(link,), daemon=True).start()
        bench.idle(5)
        yield
        assert len(received) == 2 and min(received.values()) > len(ORDERS), "it was not live"


@contextmanager
def here(bench: Bench) -> Iterator[None]:
    with served("--namespace", _NAMESPACE) as (address, _), browser() as tabs:
        tab = tabs.new_page()
        tab.goto(address)
        bench.idle(15)
        yield
        assert tab.locator(".reply.accepted").count() >= len(ORDERS), "it was not live"


def main() -> None:
    keep_to_this_machine()
    os.environ.update(tuning(os.environ))
    from ros_blocks.nodes.base import ros_running

    scenes, poses = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    nodes, settings = ("perception", "planner"), {"block_size": SIZE, "search_period": 0}
    with (
        ros_running([]),
        running_stack(nodes, _NAMESPACE, settings, output=subprocess.DEVNULL) as stack,
    ):
        bench = Bench(_NAMESPACE)
        bench.await_a_pose(stack)
        pages = {"none": nullcontext, "drawn elsewhere": partial(elsewhere, bench)}
        pages["drawn here, in software"] = partial(here, bench)
        for _ in range(int(sys.argv[1]) if sys.argv[1:] else 4):
            for name, page in pages.items():
                with page():
                    bench.idle(1)
                    bench.clear()
                    for number in range(len(ORDERS)):
                        bench.second(number)
                scenes[name] += bench.scene_delays
                poses[name] += bench.pose_delays
    rows = [{"page": name} for name in pages]
    for what, delays in ("cloud_to_scene", scenes), ("order_to_pose", poses):
        for row, times in zip(rows, delays.values(), strict=True):
            row[f"{what}_ms"] = round(1000 * median(times), 1)
            row[f"{what}_slower_%"] = round(100 * (median(times) / median(delays["none"]) - 1))
    print_rows(rows, as_json=False)


if __name__ == "__main__":
    main()
