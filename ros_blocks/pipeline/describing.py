"""Says in words where a move ends, so that a person can check it before the arm acts."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ros_blocks.world.plan import Move
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import stand_in
from ros_blocks.world.support import SupportGraph

_NEIGHBOURS = 3


def describe_moves(scene: Scene, moves: Sequence[Move]) -> str:
    messages = []
    for move in moves:
        if block := scene.block(move.block):
            messages.append(describe_move(scene, move))
            scene = scene.with_block(replace(block, position=move.to, yaw=move.yaw))
        messages += [f"pick up {one.label}" for one in scene.objects if one.id == move.block]
    return ", then ".join(messages)


def describe_move(scene: Scene, move: Move) -> str:
    (block,) = (block for block in scene.blocks if block.id == move.block)
    if move.only_picks:
        return f"pick up {block.name}"
    way = "clockwise" if move.whole_turn < 0 else "counter-clockwise"
    turn = f"turned {abs(math.degrees(move.whole_turn)):.3g} degrees {way}"
    if math.dist(move.start, move.to) < 1e-5:
        return f"{block.name} {turn}"
    place = _describe_place(scene, replace(block, position=move.to, yaw=move.yaw))
    return f"{place}, {turn}" if move.turn else place


def _describe_place(scene: Scene, moved: Block) -> str:
    others = [block for block in scene.blocks if block.id != moved.id]
    supports = SupportGraph(others).beneath(moved)
    if supports:
        return f"{moved.name} onto {' and '.join(support.name for support in supports)}"
    others += map(stand_in, scene.objects)
    others.sort(key=lambda block: math.dist(block.position, moved.position))
    for first, second in itertools.combinations(others[:_NEIGHBOURS], 2):
        middle = np.add(first.position[:2], second.position[:2]) / 2
        if math.dist(middle, moved.position[:2]) < 0.3 * moved.size:
            return f"{moved.name} between {first.name} and {second.name}"
    nearest = next(iter(others), None)
    if (
        nearest is None
        or math.dist(nearest.position, moved.position) > 4 * moved.size + nearest.size / 2
    ):
        return f"{moved.name} to x {moved.position[0]:.3f} m, y {moved.position[1]:.3f} m"
    away, left = (moved.position[axis] - nearest.position[axis] for axis in (0, 1))
    sides = []
    if abs(away) > abs(left) / 2:
        sides.append("behind" if away > 0 else "in front of")
    if abs(left) >= abs(away) / 2:
        sides.append("left of" if left > 0 else "right of")
    return f"{moved.name} {' and '.join(sides)} {nearest.name}"
