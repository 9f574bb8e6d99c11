"""A preview is planned again when it is run, and must then come out as it was shown."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.scene import Block, Scene

WAIT = 600.0
"""Seconds for which a preview can be run. People look it over for longer than a question."""
# In metres: a block that seems to have shifted by less, or its corner, shows only noise.
_NOISE = 0.002
# In metres, and radians: moves that differ by less look the same.
_SAME_PLACE, _SAME_YAW = 0.005, math.radians(5)
_CHANGED = "The table has changed since the preview, so nothing moves. Give the order again."


def steadied(scene: Scene, previewed: Scene) -> Scene:
    """Noise could tip the choice between two sites, so a block that has stayed keeps its pose."""

    def steady(block: Block) -> Block:
        was = previewed.block(block.id)
        if was is None or previewed.table != scene.table:
            return block
        arc = abs(block.form.turn(block.yaw - was.yaw)) * block.length / 2
        has_stayed = max(arc, math.dist(block.position, was.position)) < _NOISE
        return replace(block, position=was.position, yaw=was.yaw) if has_stayed else block

    return replace(scene, blocks=tuple(map(steady, scene.blocks)))


def check_same(moves: Sequence[Move], shown: Sequence[Move]) -> None:
    def is_same(move: Move, other: Move) -> bool:
        return (
            (move.block, move.only_picks) == (other.block, other.only_picks)
            and math.dist(move.to, other.to) < _SAME_PLACE
            and abs(math.remainder(move.yaw - other.yaw, move.period)) < _SAME_YAW
        )

    if len(moves) != len(shown) or not all(map(is_same, moves, shown)):
        raise Refusal(Status.INFEASIBLE, _CHANGED)
