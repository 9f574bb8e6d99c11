"""What rests on what. Perception, grounding, planning and execution all ask here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import Vector
from ros_blocks.world.scene import Block

Pile = tuple[Block, ...]
"""From the bottom up. A single block is a pile of one, wherever it stands."""
# In block lengths. Measured heights are a little off, and measured neighbours seem to overlap.
_SAME_LEVEL, _LEAST_OVERLAP = 0.3, 0.15


class Upright(Protocol):
    """A Block, or a cube that perception is still fitting."""

    @property
    def position(self) -> Vector: ...
    @property
    def size(self) -> float: ...
    @property
    def sides(self) -> tuple[float, float]: ...
    @property
    def yaw(self) -> float: ...


def rests_on(upper: Upright, lower: Upright, overlap: float = _LEAST_OVERLAP) -> bool:
    (x, y, z), (below_x, below_y, below_z) = upper.position, lower.position
    if abs(z - below_z - (upper.size + lower.size) / 2) >= _SAME_LEVEL * min(
        upper.size, lower.size
    ):
        return False
    dx, dy, turn = x - below_x, y - below_y, upper.yaw - lower.yaw
    aligned, crossed, least = abs(math.cos(turn)), abs(math.sin(turn)), overlap * upper.sides[1]
    # Two rectangles overlap unless an axis of one of them parts them.
    for own, other in ((lower, upper), (upper, lower)):
        cos, sin, (long, wide) = math.cos(own.yaw), math.sin(own.yaw), other.sides
        along = own.sides[0] + aligned * long + crossed * wide
        across = own.sides[1] + crossed * long + aligned * wide
        if (
            abs(dx * cos + dy * sin) >= along / 2 - least
            or abs(dy * cos - dx * sin) >= across / 2 - least
        ):
            return False
    return True


def apart(a: Block, b: Block) -> float:
    """Seen from above."""
    return math.dist(a.position[:2], b.position[:2])


class SupportGraph:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks

    def beneath(self, block: Block, overlap: float = _LEAST_OVERLAP) -> list[Block]:
        """The most squarely so first. `block` may be at a pose where it does not stand yet.

        With an `overlap` of 0, it includes what a block that is lowered there would only graze.
        """
        supports = [b for b in self.blocks if b.id != block.id and rests_on(block, b, overlap)]
        # A thin bar may lie between it and a block that is nearly as high.
        supports = [b for b in supports if all(b.top > other.position[2] for other in supports)]
        return sorted(supports, key=lambda support: apart(block, support))

    def above(self, block: Block) -> list[Block]:
        return [other for other in self._raised if rests_on(other, block)]

    def is_covered(self, block: Block) -> bool:
        return bool(self.above(block))

    def is_alone(self, block: Block) -> bool:
        return not self.beneath(block) and not self.is_covered(block)

    def check_seen(self, block: Block) -> None:
        """Refuses a block that is only remembered. One that holds up another is surely there."""
        if block.inferred and not self.is_covered(block):
            raise Refusal.because(Cause.HIDDEN, block)

    def lowered(self, block: Block) -> Block:
        """On the table, unless something holds it up where it is."""
        on_table = replace(block, position=(*block.position[:2], block.size / 2))
        return block if self.beneath(block, overlap=0) else on_table

    @cached_property
    def towers(self) -> list[Pile]:
        towers = []
        for top in self._raised:
            if self.beneath(top) and not self.is_covered(top):
                tower = [top]
                while lower := self.beneath(tower[0]):
                    tower.insert(0, lower[0])
                towers.append(tuple(tower))
        return towers

    @cached_property
    def _raised(self) -> list[Block]:
        return [block for block in self.blocks if block.bottom > 0]
