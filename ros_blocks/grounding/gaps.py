"""The places on the line from one block or structure to another."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.draft import Draft
from ros_blocks.grounding.piles import blocks_of, xy
from ros_blocks.world.scene import Block

Line = tuple[complex, complex]
Named = Sequence[Sequence[Block]]
"""The blocks of each description in a place."""


@dataclass(frozen=True)
class Gaps:
    """For blocks of one `size`, which stand a `pitch` apart."""

    draft: Draft
    size: float
    pitch: float
    facing: complex
    """Turns the table's axes into the blocks'."""

    def between(self, named: Named, count: int | None) -> list[complex]:
        """The shortest lines or, if the count fits only that, a longer straight one."""
        lines = self._lines(named)
        places = self._open(
            [at for line in self._shortest(lines) for at in self._cells(line)[1:-1]]
        )
        if count and self.draft.spares and count > len(places) and count % max(len(places), 1):
            straight = (self._cells(line)[1:-1] for line in lines if self._is_straight(line))
            fitting = [some for some in straight if len(some) == count and self._are_empty(some)]
            return fitting[0] if len(fitting) == 1 else places
        return places

    def across(self, named: Named) -> list[complex]:
        """As `between`, and over the ends too."""
        places = [at for line in self._shortest(self._lines(named)) for at in self._cells(line)]
        return list(dict.fromkeys(places))

    def _lines(self, named: Named) -> list[Line]:
        """From a column of one end to a column of another. Builders keep to the grid."""
        ends = [list(map(xy, choose.bases(end))) for end in _ends(named)]
        pairs = (itertools.product(*two) for two in itertools.combinations(ends, 2))
        lines = [(a, b) for a, b in itertools.chain(*pairs) if abs(a - b) > 1.5 * self.size]
        if not self.draft.spares:
            return lines
        straight = list(filter(self._is_straight, lines))
        return straight or list(filter(self._is_diagonal, lines)) or lines

    def _shortest(self, lines: list[Line]) -> list[Line]:
        least = min((abs(a - b) for a, b in lines), default=0)
        return [(a, b) for a, b in lines if abs(a - b) < least + self.size / 10]

    def _reaches(self, line: Line) -> list[float]:
        """Along each of the blocks' axes, the shorter first."""
        step = (line[1] - line[0]) / self.facing
        return sorted((abs(step.real), abs(step.imag)))

    def _is_straight(self, line: Line) -> bool:
        return self._reaches(line)[0] < self.size / 3

    def _is_diagonal(self, line: Line) -> bool:
        shorter, longer = self._reaches(line)
        return longer - shorter < self.size / 3

    def _cells(self, line: Line) -> list[complex]:
        """With both ends. Cubes on a slanting line need more room than on a straight one."""
        a, b = line
        steps = max(int(self._reaches(line)[1] / self.pitch + 0.2), 2)
        return [a + (b - a) * k / steps for k in range(steps)] + [b]

    def _are_empty(self, places: Sequence[complex]) -> bool:
        return not any(self.draft.at(at, self.size) for at in places)

    def _open(self, places: list[complex]) -> list[complex]:
        """If every one is taken, the gap is above them."""
        return [at for at in places if self._are_empty([at])] or places


def _ends(named: Named) -> Named:
    """Two things that are named apart; or the parts of one, such as the arms of a U."""
    if len(named) == 2:
        return named
    blocks = blocks_of(map(tuple, named))
    columns = choose.columns(blocks)
    tallest = blocks_of(choose.by_height(columns)[0])
    for ends in choose.structures(blocks), choose.structures(tallest):
        if ends[1:]:
            return ends
    return columns
