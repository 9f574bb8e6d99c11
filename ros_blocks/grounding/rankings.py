"""Keeps the piles that are best by what a description ranks: size, way, nearness or height."""

from __future__ import annotations

import math

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.descriptions import is_plural, number_in
from ros_blocks.grounding.piles import WAYS, Ranks, blocks_of, centre_of
from ros_blocks.grounding.scope import Scope
from ros_blocks.language.signatures import NAME
from ros_blocks.language.terms import Term
from ros_blocks.world.support import Pile

_SIZES, _HEIGHTS = {"large", "small", "medium"}, {"top", "bottom", "tall", "short"}
_UPWARDS = {"large", "top", "tall"}


class Rankings:
    """For one description."""

    def __init__(self, resolver: Scope, description: Term) -> None:
        self._resolver, self._description = resolver, description
        self._said = {part.symbol for part in description.parts}

    def best(self, piles: list[Pile]) -> list[Pile]:
        """Each ranking keeps its first rank, but the last, along which numbers count."""
        ranks = self._ranks(piles) if piles else []
        if ordinal := self._description.one("nth"):
            return self._nth(ranks, ordinal.parts[0].value)
        taken: list[Pile] = []
        for rank in ranks:
            taken += rank
            if len(taken) >= number_in(self._description):
                break
        return taken

    def _nth(self, ranks: Ranks, wanted: float) -> list[Pile]:
        """Loose blocks are counted one by one, and what is built by its layers."""
        is_by_layers = ranks[1:] and (is_plural(self._description) or self._resolver.spares)
        passed = 0
        for rank in ranks:
            passed += 1 if is_by_layers else len(rank)
            if 0 < wanted <= passed:
                return rank
        return []

    def _ranks(self, piles: list[Pile]) -> Ranks:
        said = self._said
        if self._is_by_age():
            return [[pile] for pile in (piles[::-1] if "final" in said else piles)]
        sizes, heights, ways = self._criteria(piles)
        ranks = self._by_size(piles, sizes) if sizes else [piles]
        # "The top left one" is the top of what stands on the left.
        if ways and ranks:
            ranks = choose.by_way(self._of_that_height(ranks[0]), ways)
        for trait in self._description.all("nearest", "farthest"):
            ranks = self._by_distance(ranks[0], trait) if ranks else []
        if "middle" in said and ranks:
            ranks = self._by_middle(ranks[0], is_in_space=not heights)
        elif "outer" in said and ranks:
            ranks = choose.by_middle(ranks[0])[::-1]
        if heights and ranks:
            ranks = self._by_height(ranks[0], heights)
        if "final" in said and len(ranks) == 1:
            return choose.by_spread(ranks[0])[::-1]
        return ranks[::-1] if {"final", "nth"} <= said else ranks

    def _is_by_age(self) -> bool:
        """ "The last block that you placed". A Draft lists its blocks in the order of laying."""
        others = self._description.without("final").all("ranking", "way")
        is_counted = self._said & {"final", "nth"} and self._said & {"new", "it", "them"}
        return bool(self._resolver.spares and is_counted and not others)

    def _criteria(self, piles: list[Pile]) -> tuple[set[str], set[str], set[str]]:
        """The sizes, heights and ways. A height that tells nothing apart means something else."""
        sizes, heights, ways = self._said & _SIZES, self._said & _HEIGHTS, self._said & WAYS.keys()
        if not heights or len(choose.by_height(piles)) > 1:
            return sizes, heights, ways
        if heights & {"tall", "short"} and "tower" not in self._said:
            return (heights, set(), ways) if choose.by_size(piles)[1:] else (sizes, heights, ways)
        if choose.level_of(piles[0][-1]) == 0 and not is_plural(self._description):
            ways |= WAYS.keys() & choose.on_a_map(heights)
        return sizes, set(), ways

    def _of_that_height(self, piles: list[Pile]) -> list[Pile]:
        """Where several towers are the tall ones, "the tall left one" is the leftmost of those."""
        if "tower" not in self._said or not self._said & {"tall", "short"}:
            return piles
        alike = _in_order(choose.by_height(piles), self._said)[0]
        return alike if alike[1:] else piles

    def _by_size(self, piles: list[Pile], sizes: set[str]) -> Ranks:
        ranks = _in_order(choose.by_size(piles), sizes)
        everything = _in_order(choose.by_size([(b,) for b in self._resolver.blocks]), sizes)
        # The only red block is not "the small red one" if it is among the largest in view.
        is_the_opposite = len(ranks) == 1 and len(everything) > 1 and piles[0] in everything[-1]
        if NAME in self._said and is_the_opposite:
            return []
        if "medium" in sizes and len(ranks) > 1:
            return [[pile for rank in ranks[1:-1] or ranks for pile in rank]]
        return ranks

    def _by_distance(self, piles: list[Pile], trait: Term) -> Ranks:
        marks = blocks_of(self._resolver.marks(trait))
        others = [pile for pile in piles if pile[-1] not in marks]
        ranks = choose.by_nearness(others, centre_of(marks), 0.3) if marks else []
        return ranks if trait.symbol == "nearest" else ranks[::-1]

    def _by_middle(self, piles: list[Pile], is_in_space: bool) -> Ranks:
        """The middle block of a wall is halfway up it, but its middle blocks are a column."""
        ranks, number = choose.by_middle(piles), number_in(self._description)
        is_of_blocks = not self._description.all("grouping") and len(ranks[0]) > max(number, 1)
        is_a_column = len(choose.columns(blocks_of(ranks[0]))) == 1
        is_counted = number or (is_a_column and not is_plural(self._description))
        blocks = blocks_of(piles)
        if not (is_in_space and is_of_blocks and is_counted) or choose.structures(blocks)[1:]:
            return ranks
        middle = [sum(block.position[axis] for block in blocks) / len(blocks) for axis in range(3)]
        inner = choose.ranked(ranks[0], lambda pile: -math.dist(pile[0].position, middle), 0.2)
        return inner + ranks[1:]

    def _by_height(self, piles: list[Pile], heights: set[str]) -> Ranks:
        """Cubes of one size are "short" when their column is."""
        if heights != {"short"} or self._description.all("grouping"):
            return _in_order(choose.by_height(piles), heights)
        columns = choose.columns(blocks_of(piles))
        return [[(block,) for block in blocks_of(rank)] for rank in choose.by_height(columns)[::-1]]


def _in_order(ranks: Ranks, said: set[str]) -> Ranks:
    return ranks if _UPWARDS & said else ranks[::-1]
