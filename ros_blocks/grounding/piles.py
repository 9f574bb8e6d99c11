"""Blocks and towers as things to choose among, and the qualifiers that choose."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence

from ros_blocks.language.labels import Meaning
from ros_blocks.world.support import Pile

WAYS = {Meaning.LEFT: (0, 1), Meaning.RIGHT: (0, -1), Meaning.NEAR: (-1, 0), Meaning.FAR: (1, 0)}
# In block lengths: a person cannot tell places closer than this apart, nor sizes.
_PLACE_MARGIN, _SIZE_MARGIN = 0.5, 0.08


def ranked(
    piles: Sequence[Pile], score: Callable[[Pile], float], margin: float
) -> list[list[Pile]]:
    """From the highest score down. Piles within `margin` block lengths share a rank."""
    ranks: list[list[Pile]] = []
    for pile in sorted(piles, key=score, reverse=True):
        if ranks and score(ranks[-1][0]) - score(pile) < margin * pile[-1].size:
            ranks[-1].append(pile)
        else:
            ranks.append([pile])
    return ranks


def by_size(piles: Sequence[Pile]) -> list[list[Pile]]:
    return ranked(piles, lambda pile: pile[-1].size, _SIZE_MARGIN)


def by_height(piles: Sequence[Pile]) -> list[list[Pile]]:
    return ranked(piles, lambda pile: pile[-1].top, 0.3)


def by_way(piles: Sequence[Pile], ways: Collection[Meaning]) -> list[list[Pile]]:
    """Two ways, such as far and left, rank towards that corner."""
    x, y = (sum(WAYS[way][axis] for way in ways) for axis in (0, 1))
    return ranked(
        piles, lambda pile: x * pile[-1].position[0] + y * pile[-1].position[1], _PLACE_MARGIN
    )


def by_spread(piles: Sequence[Pile]) -> list[list[Pile]]:
    """Along the line in which they stand: up a tower, from the left, or from the front."""
    x, y, z = (
        max(values) - min(values) for values in zip(*(p[-1].position for p in piles), strict=True)
    )
    if z > max(x, y):
        return by_height(piles)[::-1]
    return by_way(piles, [Meaning.LEFT if 2 * y >= x else Meaning.NEAR])


def middle_of(piles: Sequence[Pile]) -> list[Pile]:
    """Of a few, the one between the others; otherwise, the nearest to the table's centre."""
    if len(piles) in (3, 5):
        ranks = by_spread(piles)
        if len(ranks) == len(piles):
            return ranks[len(ranks) // 2]
    if len({pile[-1].position[:2] for pile in piles}) == 1:
        return list(piles)
    return ranked(piles, lambda pile: -math.hypot(*pile[-1].position[:2]), 1.5)[0]
