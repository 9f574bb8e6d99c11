"""Generated orders that describe their blocks, in model-written phrases.

They follow the blank-blocks corpus, where the table is seen as a map: "top" and "up" are away
from the speaker. Lengths are in blocks.
"""

from __future__ import annotations

import random
from collections.abc import Callable

import numpy as np

from ros_blocks.training.examples import Example
from ros_blocks.training.phrases import expand
from ros_blocks.world.scene import NAMELESS, Block, Scene

_REACH = 5.2
_BOARD = (14.4, 14.4)
_NOUN = "{block|block|block|box|box|cube|brick|piece}"
_LONE = "{|||||lone|single|solo|freestanding}"
_TOWER = "{tower|tower|tower|stack|stack|stack of blocks|stacked blocks|pile}"
_SPACES = "{spaces|spaces|blocks|spots|block lengths|units|}"
_ORDINALS = "{second|second|2nd}", "{third|third|3rd}", "{fourth|4th}"
_COUNTS = "{one|1|a}", "{two|2}", "{three|3}", "{four|4}", "{five|5}", "{six|6}"
# For each way: its side of the table, the block furthest that way, and "that way of".
_SIDES = {
    (1, 0): (
        "{top|top|top|upper|back|north}",
        "{topmost|top most|top|highest|highest|uppermost|northernmost|upper|northern}",
        "{above|above|above|north of|up from|over}",
        "{up|up|north|upward}",
    ),
    (-1, 0): (
        "{bottom|bottom|bottom|lower|south}",
        "{bottommost|bottom most|bottom|lowest|lowest|southernmost|lower|southern}",
        "{below|below|under|south of|beneath|underneath}",
        "{down|down|south|downward}",
    ),
    (0, 1): (
        "{left|left|left|left hand|west}",
        "{leftmost|left most|left|far left|farthest left|furthest left|westernmost}",
        "{to the left of|to the left of|left of|west of|on the left side of}",
        "{left|to the left|west}",
    ),
    (0, -1): (
        "{right|right|right|right hand|east}",
        "{rightmost|right most|right|far right|farthest right|furthest right|easternmost}",
        "{to the right of|to the right of|right of|east of|on the right side of}",
        "{right|to the right|east}",
    ),
}
_CORNERS = {
    (depth, side): (f"{{{upper}}} {hand}", f"{north}{west}", f"{above} and to the {hand} of")
    for depth, upper, north, above in (
        (1, "top|top|upper|upper|back", "north", "above"),
        (-1, "bottom|bottom|lower|lower", "south", "below"),
    )
    for side, hand, west in ((1, "left", "west"), (-1, "right", "east"))
}
_OF_TABLE = "{|||of the table|of the board|of the grid|of the screen|of the surface}"
_ORDERS = (
    *["{move|move|place|put|slide} $A $P"] * 4,
    *["{take|take|pick up|grab|find} $A {and|and|.|,} {place|put|move|set|slide} it $P"] * 3,
    *["$A {moves|moves|goes|should be moved|is placed|shifts} $P"] * 2,
)
Described = tuple[str, int]
"""Words, and the row of the block that they mean."""


class _Table:
    """Piles of blocks: some in a cluster, some alone, and up to three of them towers."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        heights = [rng.choice([2, 2, 2, 3, 3, 4]) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3]))]
        heights += [1] * max(2, rng.choice([6, 8, 10, 10, 10, 10, 12]) - sum(heights))
        rng.shuffle(heights)
        places: list[np.ndarray] = []
        while len(places) < len(heights):
            place = np.array([rng.uniform(-_REACH, _REACH) for _ in "xy"])
            if places and rng.random() < 0.2:
                place = rng.choice(places) + 1.09 * np.array(rng.choice([*_SIDES, *_CORNERS]))
            if np.abs(place).max() <= _REACH and all(np.abs(place - p).max() > 1 for p in places):
                places.append(place)
        self.places, self.heights = np.array(places), np.array(heights)
        self.towers = np.flatnonzero(self.heights > 1).tolist()
        self.singles = np.flatnonzero(self.heights == 1).tolist()

    def _best(self, rows: list[int], scores: np.ndarray, rank: int = 0) -> int | None:
        """The pile that clearly has this rank among `rows`, from the highest score down."""
        order = sorted(rows, key=lambda row: -scores[row])
        around = scores[order[max(rank - 1, 0) : rank + 2]]
        return order[rank] if rank < len(order) and (-np.diff(around) > 0.35).all() else None

    def _nearness(self, place: np.ndarray) -> np.ndarray:
        return -np.linalg.norm(self.places - place, axis=1)

    def _placed(self, rows: list[int], noun: str) -> tuple[str, int | None]:
        """One of `rows`, by where it is on the table."""
        rng, draw = self.rng, self.rng.random()
        way, corner = rng.choice(list(_SIDES)), rng.choice(list(_CORNERS))
        side, most, _, towards = _SIDES[way]
        nearest = "{closest|nearest|that is closest} to"
        if draw < 0.36:
            words = (
                f"{{the {most} {noun}|the {most} {noun}|the {noun} {{on|at}} the {{|far}} {side} "
                f"{_OF_TABLE}|the {noun} {nearest} the {side} {{|edge}} {_OF_TABLE}|"
                f"the {noun} {{|that is}} {{farthest|furthest}} {towards}}}"
            )
            return words, self._best(rows, self.places @ way)
        if draw < 0.68:
            plain, compass, _ = _CORNERS[corner]
            words = (
                f"{{the {{{plain}|{plain}|{compass}{{|ern}}}} {{|||most}} {noun}|"
                f"the {noun} {{in|at|from|{nearest}}} the {{{plain}|{plain}|{compass}}} "
                f"{{|corner|corner|quadrant}} {_OF_TABLE}}}"
            )
            return words, self._best(rows, self._nearness(_REACH * np.array(corner)))
        middle = "{middle|center}"
        if draw < 0.78:
            words = f"{{the {middle} {{||most}} {noun}|the {noun} {{in|{nearest}}} the {middle}}}"
            return words, self._best(rows, self._nearness(np.zeros(2)))
        if draw < 0.86:
            words = f"{{the {side} {middle} {noun}|the {noun} in the {middle} {{|on the}} {side}}}"
            return words, self._best(rows, self._nearness(3.5 * np.array(way)))
        rank = rng.choice([1, 1, 1, 1, 2, 2, 3])
        nth = _ORDINALS[rank - 1]
        words = f"the {{{nth} {most} {noun}|{nth} {noun} from the {side}|{noun} {nth} from {side}}}"
        return words, self._best(rows, self.places @ way, rank)

    def tower(self) -> tuple[str, int | None]:
        if len(self.towers) == 1:
            return f"the {{|||tall}} {_TOWER}", self.towers[0]
        draw = self.rng.random()
        if draw < 0.25:
            words = f"the {{tallest|taller|tall|biggest}} {_TOWER}"
            return words, self._best(self.towers, self.heights)
        if draw < 0.35:
            words = f"the {{shortest|shorter|short|small}} {_TOWER}"
            return words, self._best(self.towers, -self.heights)
        if draw < 0.45 and self.towers:
            row = self.rng.choice(self.towers)
            count = _COUNTS[self.heights[row] - 1]
            alike = (self.heights == self.heights[row]).sum() > 1
            words = f"the {{{count} {{block|box|story|high}} tower|stack of {count} blocks}}"
            return words, None if alike else row
        return self._placed(self.towers, _TOWER)

    def block(self) -> tuple[str, int | None]:
        """A block that stands alone, or the top one of a tower."""
        rng, draw = self.rng, self.rng.random()
        noun = f"{_LONE} {_NOUN}"
        if draw < 0.66:
            return self._placed(self.singles, noun)
        words, other = self.tower() if draw < 0.93 else self._placed(self.singles, _NOUN)
        if other is None:
            return words, None
        if draw < 0.72:
            taken = f"{{the top {_NOUN} {{of|from|off}}|the {_NOUN} on top of|one {_NOUN} from}}"
            return f"{taken} {words}", other
        rows = [row for row in self.singles if row != other]
        if rng.random() < 0.25:
            near = "{closest to|nearest|nearest to|next to|beside|near}"
            return f"the {noun} {near} {words}", self._best(
                rows, self._nearness(self.places[other])
            )
        way, of = self.way()
        offsets = self.places - self.places[other]
        along = offsets @ way / np.linalg.norm(way) / (np.linalg.norm(offsets, axis=1) + 1e-9)
        rows = [row for row in rows if along[row] > 0.8]
        words = f"the {noun} {{|that is}} {{||just|directly}} {of} {words}"
        return words, self._best(rows, self._nearness(self.places[other]))

    def way(self) -> tuple[tuple[int, int], str]:
        if self.rng.random() < 0.7:
            way = self.rng.choice(list(_SIDES))
            return way, _SIDES[way][2]
        way = self.rng.choice(list(_CORNERS))
        plain, compass, both = _CORNERS[way]
        return way, f"{{{both}|{both}|{{|to the}} {compass} of|{{|diagonally}} to the {plain} of}}"

    def surely(self, describe: Callable[[], tuple[str, int | None]]) -> Described:
        for attempt in range(1000):
            words, row = describe() if attempt < 10 else self.block()
            if row is not None:
                return words, row
        raise ValueError("no block of this table can be described")


def random_example(rng: random.Random) -> Example:
    while True:
        table = _Table(rng)
        moved, source = table.surely(table.block)
        words, place, onto = _destination(table, source)
        taken = np.abs(table.places - place).max(1) < 0.9
        if np.abs(place).max() < _REACH + 1 and np.flatnonzero(taken).tolist() == onto != [source]:
            break
    blocks: list[Block] = []
    tops = {}
    for row, ((x, y), height) in enumerate(zip(table.places, table.heights, strict=True)):
        for level in range(height):
            tops[row] = Block(len(blocks) + 1, NAMELESS, 1.0, (x, y, level + 0.5))
            blocks.append(tops[row])
    pattern = rng.choice(_ORDERS).replace("$A", moved).replace("$P", words) + " {.|.|}"
    to = (place[0], place[1], table.heights[onto].sum() + 0.5)
    return Example(
        Scene(tuple(blocks), workspace=_BOARD), expand(pattern, rng), tops[source], to, 0
    )


def _destination(table: _Table, source: int) -> tuple[str, np.ndarray, list[int]]:
    """Words, a place, and the pile that it is on top of, if any."""
    rng, draw = table.rng, table.rng.random()
    vagueness = np.array([rng.gauss(0, 0.15) for _ in "xy"])
    if draw < 0.14:
        ways = rng.choice([(1, 0), (-1, 0)]), rng.choice([(0, 1), (0, -1)])
        legs = [(way, rng.choice([1, 1, 2, 2, 3, 4, 5, 6])) for way in rng.sample(ways, 2)]
        legs = legs[: rng.choice([1, 2, 2])]
        form = rng.choice(["{0} {1} {2}", "{2} {0} {1}", "{2} by {0} {1}"])
        words = " and ".join(form.format(_COUNTS[n - 1], _SPACES, _SIDES[w][3]) for w, n in legs)
        shift = sum(1.09 * count * np.array(way) for way, count in legs)
        return words, table.places[source] + shift + 2 * vagueness, []
    if draw < 0.2:
        corner = rng.choice(list(_CORNERS))
        words, place = rng.choice(
            [(f"{_CORNERS[corner][0]} {{|corner}}", 4.3 * np.array(corner))] * 2
            + [("{middle|center}", np.zeros(2))]
        )
        return f"{{to|in}} the {words} {_OF_TABLE}", place + 4 * vagueness, []
    words, anchor = table.surely(table.tower if rng.random() < 0.45 else table.block)
    centre = table.places[anchor]
    if draw < 0.42:
        on = "{on top of|on top of|on top of|on|onto|to the top of}"
        return f"{on} {words} {{||||to create a tower|to make a stack}}", centre, [anchor]
    if draw < 0.46:
        second, other = table.surely(table.block)
        return (
            f"{{|in|halfway}} between {words} and {second}",
            (centre + table.places[other]) / 2,
            [],
        )
    way, of = table.way()
    count = rng.choice([1, 2, 2, 3, 4])
    how, length = rng.choice(
        [("{|||directly|just|immediately}", rng.choice([1.09, 1.09, 1.09, rng.uniform(1, 2.5)]))]
        * 2
        + [(f"{_COUNTS[count - 1]} {_SPACES}", 1.09 * count + rng.choice([0, 0, 1]))]
    )
    return f"{{||to}} {how} {of} {words}", centre + length * np.array(way) + vagueness, []
