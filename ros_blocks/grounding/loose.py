"""How builders speak: "the red block" of a stack, and "the two towers" of two thick ones.

These readings apply only where spares are kept. Among a few loose blocks, each one matters, and
we ask.
"""

from __future__ import annotations

from dataclasses import dataclass

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.piles import blocks_of, way_of, xy
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.language.terms import Term
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile

# For these places, a part of a structure stands for all of it.
_BY_A_WHOLE = ("side", "beside", "between", "around", "sides", "faces", "ends", "complete")


@dataclass(frozen=True)
class Loosely:
    """For one description. `place` is what it is the anchor of, if it is one."""

    resolver: Resolver
    description: Term
    place: Term | None

    def the_one(self, piles: list[Pile]) -> list[Pile]:
        """Of several that fit a singular. Empty if it is still open."""
        narrowings = (
            self._with_room,
            self._meant_before,
            self._whole_towers,
            self._just_placed,
            self._new,
        )
        left = piles
        for narrowed in (list, *narrowings):
            left = narrowed(left) or left
            if len(left) == 1 or len(choose.columns(blocks_of(left))) == 1:
                return [choose.as_pile(blocks_of(left))]
        if self.place and self.place.symbol in _BY_A_WHOLE:
            for some in left, piles:
                if len(wholes := choose.structures(blocks_of(some))) == 1:
                    return wholes
        return []

    def the_few(self, piles: list[Pile], count: int) -> list[Pile]:
        """Of more than the number that is said. Empty if it is still open."""
        blocks, supports = blocks_of(piles), self.resolver.supports
        wholes = choose.structures(blocks)
        is_grouped = bool(self.description.all("grouping"))
        are_ends = self.place and self.place.symbol == "between"
        readings = [
            wholes if are_ends else [],
            self._just_placed(piles),
            self._new(piles),
            self._with_room(piles),
            wholes if is_grouped else self.together(piles, count),
            [pile for pile in piles if pile[1:]],
            [pile for pile in piles if not supports.is_covered(pile[-1])],
            choose.by_height(piles)[0] if is_grouped else [],
            choose.columns(blocks) if self.place else [],
        ]
        return next((some for some in readings if len(some) == count), [])

    def together(self, piles: list[Pile], count: int) -> list[Pile]:
        """The blocks of the only structure, or else column, that has just so many."""
        blocks = blocks_of(piles)
        for groups in choose.structures(blocks), choose.columns(blocks):
            if len(found := [group for group in groups if len(group) == count]) == 1:
                return [(block,) for block in found[0]]
        return []

    def trimmed(self, piles: list[Pile]) -> list[Pile]:
        """A row that is taken away does not include the foot of the tower that it runs into."""
        if self.place or not self.description.has("row"):
            return piles
        return list(map(self._arm_of, piles))

    def _arm_of(self, row: Pile) -> Pile:
        arm = tuple(block for block in row if not self.resolver.supports.is_covered(block))
        return arm if len(row) - 1 == len(arm) > 1 and len(choose.structures(arm)) == 1 else row

    def _with_room(self, piles: list[Pile]) -> list[Pile]:
        if self.place and self.place.symbol == "on":
            return [pile for pile in piles if not self.resolver.supports.is_covered(pile[-1])]
        if self.place and self.place.symbol == "side" and not self.place.all("spacing"):
            way = way_of(part.symbol for part in self.place.parts)
            return [pile for pile in piles if self._is_open(pile[0], way)]
        return piles

    def _is_open(self, block: Block, way: complex) -> bool:
        there = xy(block) + way * block.size
        level = (b for b in self.resolver.blocks if abs(b.bottom - block.bottom) < block.size / 2)
        return all(abs(xy(other) - there) > block.size / 2 for other in level)

    def _meant_before(self, piles: list[Pile]) -> list[Pile]:
        meant = self.resolver.mentions.meant.get(self.description, set())
        return [pile for pile in piles if pile[0].id in meant]

    def _whole_towers(self, piles: list[Pile]) -> list[Pile]:
        """ "The red tower" is sooner one that is all red than the red top of another."""
        if not self.description.has("tower"):
            return piles
        return [pile for pile in piles if pile in self.resolver.supports.towers]

    def _just_placed(self, piles: list[Pile]) -> list[Pile]:
        return [pile for pile in self._new(piles) if pile[-1].id in self.resolver.mentions.placed]

    def _new(self, piles: list[Pile]) -> list[Pile]:
        return [pile for pile in piles if pile[-1].id in self.resolver.mentions.new]
