"""Finds the blocks that a description fits: by name, then by landmark, then by qualifier."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.piles import WAYS
from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.language.labels import Meaning, Role
from ros_blocks.language.program import Description
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile, SupportGraph, apart

_SIDES = {Role.LEFT_OF: (0, 1), Role.RIGHT_OF: (0, -1), Role.FRONT_OF: (-1, 0), Role.BEHIND: (1, 0)}
_SIZES = {Meaning.LARGE, Meaning.SMALL, Meaning.MEDIUM}
_HEIGHTS = {Meaning.HIGH, Meaning.LOW, Meaning.TALL, Meaning.SHORT}
_UPWARDS = {Meaning.LARGE, Meaning.HIGH, Meaning.TALL}
# Among blocks that are all level, the top is the far side.
_AS_ON_A_MAP = {Meaning.HIGH: Meaning.FAR, Meaning.LOW: Meaning.NEAR}


class Resolver:
    """For one Scene. `recent` holds the ids of the last step's blocks, the moved one first."""

    def __init__(
        self, selector: ObjectSelector, blocks: Sequence[Block], recent: Sequence[int] = ()
    ) -> None:
        self._selector, self.blocks = selector, blocks
        self.supports = SupportGraph(blocks)
        self.recent = [block for wanted in recent for block in blocks if block.id == wanted]

    def fitting(self, description: Description, among: Sequence[Pile] | None = None) -> list[Pile]:
        """All that the words leave open, before "the other" is heeded."""
        meanings = description.meanings
        if meanings & {Meaning.IT, Meaning.THEM} and not description.name and among is None:
            return [(block,) for block in self.recent[: None if Meaning.THEM in meanings else 1]]
        piles = list(among) if among is not None else self._of_its_kind(description)
        if description.name:
            # Against all that is in view, lest "red" be taken for the nearest colour that is left.
            named = self._selector.named(description.name, self.blocks)
            piles = [pile for pile in piles if any(block in named for block in pile)]
        piles = [pile for pile in piles if self._is_as_said(pile, description)]
        piles = self._by_landmarks(piles, description)
        return self._qualified(piles, description) if piles else []

    def _of_its_kind(self, description: Description) -> list[Pile]:
        if Meaning.TOWER in description.meanings:
            return self.supports.towers
        return [(block,) for block in self.blocks]

    def _is_as_said(self, pile: Pile, description: Description) -> bool:
        block, meanings, supports = pile[-1], description.meanings, self.supports
        return not (
            (description.count is not None and len(pile) != description.count)
            or (description.size and not abs(block.size / description.size - 1) < 0.12)
            or (Meaning.ALONE in meanings and not supports.is_alone(block))
            or (Meaning.UNCOVERED in meanings and supports.is_covered(block))
            or (Meaning.GROUNDED in meanings and supports.beneath(block))
        )

    def _by_landmarks(self, piles: list[Pile], description: Description) -> list[Pile]:
        ends = [self.fitting(one) for one in description.landmarks if one.role is Role.BETWEEN]
        if any(Meaning.OTHER in one.meanings for one in description.landmarks) and ends:
            piles = choose.middle_of(piles) if len(piles) == 3 else piles
        elif ends:
            piles = _between(piles, [pile[-1] for some in ends for pile in some])
        for landmark in description.landmarks:
            if landmark.role is not Role.BETWEEN:
                # A landmark that fits several things leaves open whatever any of them would.
                marks = self.fitting(landmark)
                held = [
                    pile for mark in marks for pile in self._related(piles, landmark.role, mark)
                ]
                if not marks or Meaning.NOT not in landmark.meanings:
                    piles = list(dict.fromkeys(held))
                else:
                    piles = [pile for pile in piles if pile not in held]
        return piles

    def _related(self, piles: list[Pile], role: Role, mark: Pile) -> list[Pile]:
        top, beneath = mark[-1], self.supports.beneath
        if role is Role.HOLDING:
            return [pile for pile in piles if top in pile]
        if role is Role.PART_OF:
            towers = [tower for tower in self.supports.towers if top in tower]
            return [pile for pile in piles if any(pile[-1] in tower for tower in towers)]
        if role is Role.ON:
            if len(mark) > 1:
                return [pile for pile in piles if pile[-1] == top]
            return [pile for pile in piles if top in (*beneath(pile[0]), *pile[:-1])]
        if role is Role.UNDER:
            return [pile for pile in piles if pile[-1] in beneath(top)]
        others = [pile for pile in piles if apart(pile[-1], top) > top.size / 2]
        if role is Role.FAR_FROM:
            return next(iter(choose.ranked(others, lambda pile: apart(pile[-1], top), 0.5)), [])
        if role in _SIDES:
            return _to_the_side(others, _SIDES[role], top)
        return _nearest(others, top)

    def _qualified(self, piles: list[Pile], description: Description) -> list[Pile]:
        """Each qualifier keeps its first rank, but for the last, which an ordinal counts along."""
        meanings = description.meanings
        sizes, heights, ways = meanings & _SIZES, meanings & _HEIGHTS, meanings & WAYS.keys()
        if len(piles[0]) > 1:
            sizes, heights = frozenset(), heights | sizes
        elif heights & {Meaning.TALL, Meaning.SHORT} and len(choose.by_size(piles)) > 1:
            sizes, heights = heights, frozenset()
        elif heights & _AS_ON_A_MAP.keys() and len(choose.by_height(piles)) == 1:
            ways, heights = (
                ways | {_AS_ON_A_MAP[one] for one in heights & _AS_ON_A_MAP.keys()},
                frozenset(),
            )
        ranks = [piles]
        if sizes:
            ranks = self._by_size(piles, sizes, bool(description.name))
        # "The top left one" is the top of what stands on the left.
        if ways and ranks:
            ranks = choose.by_way(ranks[0], ways)
        if heights and ranks:
            ranks = _in_order(choose.by_height(ranks[0]), heights)
        if Meaning.MIDDLE in meanings and ranks:
            ranks = [choose.middle_of(ranks[0])]
        if description.ordinal is None or not ranks:
            return ranks[0 if ways or Meaning.LAST not in meanings else -1] if ranks else []
        return _nth(ranks, description.ordinal, Meaning.LAST in meanings)

    def _by_size(
        self, piles: list[Pile], sizes: Collection[Meaning], named: bool
    ) -> list[list[Pile]]:
        ranks = _in_order(choose.by_size(piles), sizes)
        everything = _in_order(choose.by_size([(block,) for block in self.blocks]), sizes)
        # The only red block is not "the small red one" if it is among the largest in view.
        if named and len(ranks) == 1 and len(everything) > 1 and piles[0] in everything[-1]:
            return []
        if Meaning.MEDIUM in sizes and len(ranks) > 1:
            return [[pile for rank in ranks[1:-1] or ranks for pile in rank]]
        return ranks


def _in_order(ranks: list[list[Pile]], meanings: Collection[Meaning]) -> list[list[Pile]]:
    return ranks if _UPWARDS & set(meanings) else ranks[::-1]


def _nth(ranks: list[list[Pile]], ordinal: int, from_the_end: bool) -> list[Pile]:
    """With one rank only, nothing said where to count from, and all of it stays open."""
    passed = 0
    for rank in ranks[::-1] if from_the_end else ranks:
        passed += len(rank)
        if 0 < ordinal <= passed:
            return rank
    return []


def _nearest(piles: list[Pile], mark: Block) -> list[Pile]:
    """Those about as near as the nearest."""
    least = min((apart(pile[-1], mark) for pile in piles), default=0)
    return [pile for pile in piles if apart(pile[-1], mark) < 1.15 * least + 0.3 * mark.size]


def _to_the_side(piles: list[Pile], way: tuple[int, int], mark: Block) -> list[Pile]:
    def along_and_aside(pile: Pile) -> tuple[float, float]:
        x, y = (pile[-1].position[axis] - mark.position[axis] for axis in (0, 1))
        return x * way[0] + y * way[1], abs(x * way[1] + y * way[0])

    that_side = [pile for pile in piles if along_and_aside(pile)[0] > mark.size / 2]
    in_line = [
        pile for pile in that_side if along_and_aside(pile)[1] < 0.5 * along_and_aside(pile)[0]
    ]
    return _nearest(in_line, mark) or that_side


def _between(piles: list[Pile], ends: Sequence[Block]) -> list[Pile]:
    if len(ends) != 2:
        return []
    a, b = ends
    return [
        pile
        for pile in piles
        if pile[-1] not in ends
        and sum(apart(pile[-1], end) for end in ends) < 1.15 * apart(a, b)
        and min(apart(pile[-1], end) for end in ends) > pile[-1].size / 2
    ]
