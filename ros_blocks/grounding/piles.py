"""Blocks, towers, rows and structures as things to choose among, and the orders that choose."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence

from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile, apart

WAYS = {"left": 1j, "right": -1j, "front": -1 + 0j, "back": 1 + 0j}
"""Places on the table are complex numbers here: x + yj."""
# In block lengths: a person cannot tell places closer than this apart, nor sizes.
_PLACE_MARGIN, _SIZE_MARGIN = 0.5, 0.08
_TOUCHING, _IN_A_ROW = 1.3, 2.1
Ranks = list[list[Pile]]


def xy(block: Block) -> complex:
    return complex(*block.position[:2])


def centre_of(blocks: Sequence[Block]) -> complex:
    return sum(map(xy, blocks)) / len(blocks)


def middle_of(places: Sequence[complex]) -> complex:
    """Of the rectangle that holds them."""
    x, y = [place.real for place in places], [place.imag for place in places]
    return complex(min(x) + max(x), min(y) + max(y)) / 2


def level_of(block: Block) -> int:
    """0 on the table."""
    return round(block.bottom / block.size)


def distance(ours: Sequence[Block], theirs: Sequence[Block]) -> float:
    """Between the nearest two centres, seen from above."""
    return min(apart(a, b) for a in ours for b in theirs)


def along(place: complex, way: complex) -> float:
    return (place * way.conjugate()).real


def way_of(names: Iterable[str]) -> complex:
    return sum((WAYS.get(name, 0) for name in names), 0j)


def on_a_map(names: Iterable[str]) -> list[str]:
    """Where there is no height to speak of, the top is the far side."""
    return [{"top": "back", "bottom": "front"}.get(name, name) for name in names]


def blocks_of(piles: Iterable[Pile]) -> list[Block]:
    return list(dict.fromkeys(block for pile in piles for block in pile))


def as_pile(blocks: Iterable[Block]) -> Pile:
    return tuple(sorted(blocks, key=lambda b: (level_of(b), -b.position[1], b.id)))


def clusters(blocks: Sequence[Block], are_joined: Callable[[Block, Block], bool]) -> list[Pile]:
    piles, left = [], list(blocks)
    while left:
        pile = [left.pop(0)]
        for block in pile:
            joined = [other for other in left if are_joined(block, other)]
            left = [other for other in left if other not in joined]
            pile += joined
        piles.append(as_pile(pile))
    return piles


def columns(blocks: Sequence[Block]) -> list[Pile]:
    return clusters(blocks, lambda a, b: apart(a, b) < 0.45 * max(a.size, b.size))


def bases(blocks: Sequence[Block]) -> list[Block]:
    """The lowest of these in each column."""
    return [column[0] for column in columns(blocks)]


def tops(blocks: Sequence[Block]) -> list[Block]:
    return [column[-1] for column in columns(blocks)]


def structures(blocks: Sequence[Block]) -> list[Pile]:
    return clusters(blocks, lambda a, b: apart(a, b) < _TOUCHING * (a.size + b.size) / 2)


def is_a_line(blocks: Sequence[Block]) -> bool:
    """Whether they stand in several columns, on one straight line."""
    first, *others = map(xy, bases(blocks))
    steps = [place - first for place in others]
    way = max(steps, key=abs, default=0)
    return bool(way) and all(abs((z / way).imag * way) < blocks[0].size / 3 for z in steps)


def rows(blocks: Sequence[Block]) -> list[Pile]:
    """Level runs across the table, and along it. Those that touch, if any do."""

    def runs(way: complex, reach: float) -> list[Pile]:
        def follows(a: Block, b: Block) -> bool:
            step = (xy(a) - xy(b)) / way / a.size
            is_level = abs(a.bottom - b.bottom) < a.size / 2
            return is_level and abs(step) < reach and abs(step.imag) < 0.45 * abs(step.real)

        return [pile for pile in clusters(blocks, follows) if pile[1:]]

    return runs(1j, _TOUCHING) + runs(1, _TOUCHING) or runs(1j, _IN_A_ROW) + runs(1, _IN_A_ROW)


def ranked(piles: Sequence[Pile], score: Callable[[Pile], float], margin: float) -> Ranks:
    """From the highest score down. Piles within `margin` block lengths share a rank."""
    ranks: Ranks = []
    for pile in sorted(piles, key=score, reverse=True):
        if ranks and score(ranks[-1][0]) - score(pile) < margin * pile[-1].size:
            ranks[-1].append(pile)
        else:
            ranks.append([pile])
    return ranks


def by_size(piles: Sequence[Pile]) -> Ranks:
    return ranked(piles, lambda pile: sum(block.size for block in pile), _SIZE_MARGIN)


def by_height(piles: Sequence[Pile]) -> Ranks:
    return ranked(piles, lambda pile: pile[-1].top, 0.3)


def by_way(piles: Sequence[Pile], ways: Collection[str]) -> Ranks:
    """Two ways, such as back and left, rank towards that corner."""
    return ranked(piles, lambda pile: along(centre_of(pile), way_of(ways)), _PLACE_MARGIN)


def by_nearness(piles: Sequence[Pile], place: complex, margin: float = _PLACE_MARGIN) -> Ranks:
    return ranked(piles, lambda pile: -abs(centre_of(pile) - place), margin)


def by_spread(piles: Sequence[Pile]) -> Ranks:
    """Along the line in which they stand: up a tower, from the left, or from the front."""
    x, y, z = (
        max(values) - min(values) for values in zip(*(p[-1].position for p in piles), strict=True)
    )
    if z > max(x, y):
        return by_height(piles)[::-1]
    return by_way(piles, ["left" if 2 * y >= x else "front"])


def by_middle(piles: Sequence[Pile]) -> Ranks:
    """From the middle of what stands together or in a line, and otherwise of the table."""
    blocks, ranks = blocks_of(piles), by_spread(piles)
    if len(piles) in (3, 5) and len(ranks) == len(piles):
        half = len(ranks) // 2
        return [ranks[half], *(ranks[half - k] + ranks[half + k] for k in range(1, half + 1))]
    stacks = columns(blocks)
    if len(structures(blocks)) > 1:
        if len(stacks) in (3, 5) and len(stacks) < len(piles) and is_a_line(blocks):
            inner_first = map(blocks_of, by_middle(stacks))
            return [[pile for pile in piles if pile[0] in rank] for rank in inner_first]
        return by_nearness(piles, 0, 1.5)
    if stacks[1:]:
        return by_nearness(piles, centre_of(bases(blocks)), 0.3)
    height = (min(b.bottom for b in blocks) + max(b.top for b in blocks)) / 2
    return ranked(piles, lambda pile: -abs(pile[-1].position[2] - height), 0.3)
