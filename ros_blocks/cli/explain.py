"""`ros-blocks explain`."""

from __future__ import annotations

import os
import random
from argparse import Namespace
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from ros_blocks.cli.inputs import data_folder, scenes_of
from ros_blocks.cli.output import note, print_plan, print_rows
from ros_blocks.cli.parser import settings_of
from ros_blocks.motion.waypoints import routes_of
from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.explanation.arrows import Arrows, arrows_of
from ros_blocks.research.explanation.phrases import usage_of
from ros_blocks.training.blocks_data import read_examples
from ros_blocks.training.generated import politely, random_order, sentence_of
from ros_blocks.viz.operations import draw_arrows
from ros_blocks.viz.picture import check_picture_path, draw, save_picture, sheet_of
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import Scene

_SENTENCES = 1500
_WORTH_SHOWING = 0.02


def run(options: Namespace) -> int:
    if bool(options.input) != bool(options.text) or (options.input and options.blend):
        raise InputError("explain takes INPUT and TEXT, or --blend A B, or neither")
    check_picture_path(options.picture)
    planner = Planner(settings_of(options))
    explain = _instruction if options.input else _blend if options.blend else _operations
    image, status = explain(planner, options)
    save_picture(options.picture, [image])
    note(f"saved {options.picture}")
    return status


def _operations(planner: Planner, options: Namespace) -> tuple[np.ndarray, int]:
    sentences = _sentences(planner, options)
    linked = ((planner.guessed(scene, text), scene) for scene, text in _progress(sentences))
    usages = usage_of(planner.model, linked, planner.settings.flat)
    rows, panels = [], []
    for number in _progress(sorted(range(len(usages)), key=lambda k: -usages[k].share)):
        usage, arrows = usages[number], arrows_of(planner.model, {number: 1})
        rows.append(
            {"operation": number, "share": usage.share}
            | _offset(arrows)
            | {"phrases": list(usage.phrases)}
        )
        caption = [f"operation {number}: {usage.share:.1%}", *usage.phrases]
        panels.append(draw_arrows(arrows, caption))
    print_rows(rows, options.json)
    return sheet_of(panels, 8), 0


def _blend(planner: Planner, options: Namespace) -> tuple[np.ndarray, int]:
    first, second = options.blend
    if first == second or not all(0 <= k < planner.model.operation_count for k in options.blend):
        last = planner.model.operation_count - 1
        raise InputError(f"--blend takes two different operations, from 0 to {last}")
    rows, panels = [], []
    for share in (0.0, 0.25, 0.5, 0.75, 1.0):
        arrows = arrows_of(planner.model, {first: 1 - share, second: share})
        blend = f"{1 - share:.0%} of {first}, {share:.0%} of {second}"
        rows.append({"blend": blend} | _offset(arrows))
        panels.append(draw_arrows(arrows, [blend]))
    print_rows(rows, options.json)
    return sheet_of(panels, len(panels)), 0


def _instruction(planner: Planner, options: Namespace) -> tuple[np.ndarray, int]:
    (scene,) = deque(scenes_of(options, planner.settings), maxlen=1)
    text = " ".join(options.text)
    plan = planner.plan(scene, text)
    print_plan(plan, routes_of(plan, planner.settings.tool_offset), options.json)
    try:
        readings = planner.read(scene, text).readings
        print_rows(
            [{"program": str(r.program), "chance": r.chance} for r in readings], options.json
        )
        parts = planner.linked(scene, text)
    except Refusal:
        parts = []
    if not parts or not scene.blocks or (plan.is_met and not plan.moves):
        note("the instruction does not get as far as placement, so there is no attention to show")
        return draw(scene, plan), int(not plan.is_met)
    placement = planner.model.place(parts, scene, planner.settings.flat)
    attention = dict(_heaviest(list(placement.arguments.items())))
    names = {block.id: block.name for block in scene.blocks}
    print_rows(
        [{"block": key, "name": names[key], "attention": w} for key, w in attention.items()],
        options.json,
    )
    rows, panels = [], []
    for number, weight in _heaviest(list(enumerate(placement.operations)))[:3]:
        arrows = arrows_of(planner.model, {number: 1})
        rows.append({"operation": number, "weight": weight} | _offset(arrows))
        panels.append(draw_arrows(arrows, [f"operation {number}: {weight:.0%}"]))
    print_rows(rows, options.json)
    if (rest := 1 - sum(placement.operations)) > 0.1:
        note(f"{rest:.0%} of the weight is on places between or among blocks, or on the table")
    return sheet_of([draw(scene, plan, attention), sheet_of(panels, 3)], 1), int(not plan.is_met)


def _sentences(planner: Planner, options: Namespace) -> list[tuple[Scene, str]]:
    count = options.limit or _SENTENCES
    if options.data or os.environ.get("ROS_BLOCKS_DATA"):
        version = "v1" if planner.settings.flat else "v2"
        examples = read_examples(data_folder(options), version, "dev")[:count]
        return [(example.scene, example.instruction) for example in examples]
    note("the phrases come from generated orders; give --data for the Blocks sentences")
    rng = random.Random(0)
    sentences = []
    for pattern, example in (random_order(rng) for _ in range(count)):
        parts = sentence_of(politely(pattern), rng)
        words = [part if isinstance(part, str) else " ".join(part.words) for part in parts]
        sentences.append((example.scene, " ".join(words)))
    return sentences


def _heaviest(weights: list[tuple[int, float]]) -> list[tuple[int, float]]:
    ranked = sorted(weights, key=lambda pair: -pair[1])
    return ranked[:1] + [pair for pair in ranked[1:] if pair[1] >= _WORTH_SHOWING]


def _offset(arrows: Arrows) -> dict[str, float]:
    return dict(zip(("away", "left", "up"), (arrows.offset.round(2) + 0.0).tolist(), strict=True))


def _progress(items: Sequence[Any]) -> tqdm:
    return tqdm(items, leave=False, disable=None)
