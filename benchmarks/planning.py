"""Instruction to Plan on one thread; and the paper's convolutions, dense and on live cells."""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ros_blocks import Block, Planner, Scene, Settings
from ros_blocks.cli.output import print_rows
from ros_blocks.inference.questions import ask
from ros_blocks.inference.torch_runtime import load_weights
from ros_blocks.inference.weights import SHIPPED
from ros_blocks.research.paper.grid import numbered
from ros_blocks.research.paper.network import PaperModel
from ros_blocks.training.blocks_data import LOGOS, read_examples
from ros_blocks.training.examples import Example

_ORDERS = (
    "Put the {} block on the {} block.",
    "Move {} so that it sits directly to the left of {}, with their sides touching.",
    "Pick up the {} cube and set it down two spaces behind the {} cube, in the same column.",
)


def milliseconds(calls: Sequence[Callable[[], object]]) -> list[float]:
    calls[0]()
    times = []
    for call in calls:
        started = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - started))
    return times


def orders_among(count: int) -> list[tuple[Scene, str]]:
    rng = random.Random(0)
    places = [(0.1 * j - 0.7, 0.1 * k - 0.7, 0.02) for j in range(15) for k in range(15)]
    places.sort(key=lambda place: max(map(abs, place)))
    labels = [*LOGOS, *["white"] * (count - len(LOGOS))]
    blocks = tuple(Block(k + 1, label, 0.04, places[k]) for k, label in enumerate(labels))
    return [(Scene(blocks), rng.choice(_ORDERS).format(*rng.sample(LOGOS, 2))) for _ in range(200)]


def latency(planner: Planner, name: str, orders: list[tuple[Scene, str]]) -> dict[str, Any]:
    times = milliseconds([partial(planner.plan, *order) for order in orders])
    median, p95 = np.percentile(times, [50, 95]).round(1).tolist()
    return {"model": planner.settings.placement, "orders": name, "median_ms": median, "p95_ms": p95}


def dense_and_live(planner: Planner, examples: list[Example]) -> list[dict[str, Any]]:
    network = load_weights(SHIPPED / "paper.safetensors", PaperModel, "cpu").network
    inputs = []
    for example in examples:
        parts = planner.guessed(example.scene, example.instruction)
        question, rows = numbered(ask(parts, example.scene, False))
        with torch.no_grad():
            reading = network.read([question.words], [len(rows)])
        worlds = network.worlds([question.blocks])
        inputs.append((worlds, reading.arguments.softmax(1), reading.operations.softmax(1)))

    def step(sample: tuple[torch.Tensor, ...], dense: bool, training: bool) -> None:
        with torch.set_grad_enabled(training):
            poses = network(*sample, dense=dense)
            if training:
                poses.sum().backward()

    results = []
    for name, training in ("inference", False), ("with gradients", True):
        # In turns, so that a change in the machine's speed falls on both alike.
        calls = [partial(step, one, form, training) for one in inputs for form in (True, False)]
        dense, live = np.reshape(milliseconds(calls), (-1, 2)).mean(0).tolist()
        figures = {"dense_ms": dense, "live_ms": live, "times_faster": dense / live}
        results.append({"paper's model": name} | {k: round(v, 1) for k, v in figures.items()})
    return results


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    folder = os.environ.get("ROS_BLOCKS_DATA")
    dev = read_examples(Path(folder), "v2", "dev") if folder else []
    orders = {f"{count} blocks": orders_among(count) for count in (20, 200)}
    if dev:
        orders["v2 dev"] = [(example.scene, example.instruction) for example in dev[::3]]
    default, paper = (Planner(Settings(device="cpu", placement=p)) for p in ("default", "paper"))
    rows = [latency(planner, *pair) for planner in (default, paper) for pair in orders.items()]
    print_rows(rows, as_json=False)
    if dev:
        print_rows(dense_and_live(paper, dev[::40]), as_json=False)
    else:
        print("Set ROS_BLOCKS_DATA to time dev scenes, and the paper's dense form.")


if __name__ == "__main__":
    main()
