"""A user's own JSON Lines of scene, instruction and move."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from ros_blocks.grounding.placer import named_and_nearest
from ros_blocks.io.files import naming
from ros_blocks.io.scenes import numbered_lines, parse_request
from ros_blocks.pipeline.planner import Planner
from ros_blocks.training.examples import Example, Sample
from ros_blocks.training.placement_dataset import sample_from
from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import Block


def read_own_samples(path: Path, planner: Planner) -> list[Sample]:
    """`planner` finds the names, and gains the places among them. Any wrong line is an error."""
    samples = []
    for number, line in numbered_lines(path):
        with naming(f"{path} line {number}"):
            samples.append(_sample(line, planner))
    if not samples:
        raise InputError(f"{path}: it is empty")
    return samples


def _sample(line: str, planner: Planner) -> Sample:
    scene, instruction, fields = parse_request(line)
    values.record(fields, "the line", ("instruction",))
    move = values.record(_the_move(fields), "move", ("block", "to"))
    block = scene.block(values.whole_number(move["block"], "move block"))
    if block is None:
        raise InputError(f"move block {move['block']} is no id in the scene")
    to = values.numbers(move["to"], 3, "move to")
    if math.hypot(*to) > 2 * max(scene.extent()):
        raise InputError(f"move to {list(to)} is far outside the workspace; give it in metres")
    yaw = values.number(move.get("yaw", block.yaw), "move yaw")
    flat = values.boolean(fields.get("flat", planner.settings.flat), "flat")
    try:
        planner.places |= planner.absent_anchors(scene, instruction)
        parts = planner.linked(scene, instruction)
    except Refusal as refusal:
        raise InputError(str(refusal)) from refusal
    scene = named_and_nearest(scene, [block, *(part for part in parts if isinstance(part, Block))])
    return sample_from(Example(scene, instruction, block, to, yaw, flat), parts)


def _the_move(fields: dict[str, Any]) -> Any:
    """A Plan's list of moves is taken too, so that a corrected Plan can be pasted in."""
    if "move" in fields:
        return fields["move"]
    moves = values.items(fields.get("moves", []), "moves")
    if len(moves) != 1:
        raise InputError('the line needs one "move", such as {"block": 1, "to": [0.1, 0, 0.02]}')
    return moves[0]
