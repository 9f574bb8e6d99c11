"""The cells of each shape, from the sizes that are said and the number of blocks that it gets."""

from __future__ import annotations

import cmath
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ros_blocks.language.terms import Term
from ros_blocks.world import arrangements
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Refusal, Status

Cell = tuple[complex, int]
"""A place in pitches, and a level. A shape faces the speaker, and is listed from the bottom up,
from the back and from the left."""
_LARGEST = 250


def _cells(goal: Goal) -> list[Cell]:
    return [(complex(*slot.at[:2]), slot.at[2]) for slot in goal.structures[0].slots]


def _flat(width: int, depth: int, is_filled: Callable[[int, int], bool]) -> list[Cell]:
    """`is_filled` takes the column from the left, and the line from the back."""
    lines = ["".join(".#"[is_filled(k, line)] for k in range(width)) for line in range(depth)]
    return _cells(arrangements.layers([lines])) if "#" in "".join(lines) else []


def _raised(cells: list[Cell], layers: int) -> list[Cell]:
    return [(place, level + layer) for layer in range(layers) for place, level in cells]


def _bridge(span: int, height: int) -> list[Cell]:
    """A cube spans only the gap between two that almost touch."""
    piers = _raised(_cells(arrangements.row(span)), height - 1)
    return [*piers, *((place, height - 1) for place, _ in _cells(arrangements.row(span - 1)))]


def _triangle(width: int, _: int) -> list[Cell]:
    return [(z - level, 0) for z, level in _cells(arrangements.pyramid(width))][::-1]


@dataclass(frozen=True)
class _Shape:
    make: Callable[[int, int], list[Cell]]
    """From its two sizes."""
    first: str
    second: str = ""
    """The options that give each size."""
    least: tuple[int, int] = (2, 1)


def _of_one_size(goal: Callable[[int], Goal], options: str, least: int) -> _Shape:
    return _Shape(lambda size, _: _cells(goal(size)), options, least=(least, 1))


def _drawn(
    second: str, least: tuple[int, int], is_filled: Callable[[int, int, int, int], bool]
) -> _Shape:
    """`is_filled` takes the column and the line, and then the width and the depth."""
    return _Shape(
        lambda a, b: _flat(a, b, lambda k, j: is_filled(k, j, a, b)), "long", second, least
    )


_TALL = "deep high"
_SHAPES = {
    "tower": _of_one_size(arrangements.tower, "high long", 1),
    "row": _of_one_size(arrangements.row, "long deep", 1),
    "stairs": _of_one_size(arrangements.staircase, "high long", 2),
    "pyramid": _of_one_size(arrangements.pyramid, "high long", 2),
    "ring": _of_one_size(arrangements.ring, "long", 3),
    "wall": _Shape(lambda a, b: _cells(arrangements.wall(a, b)), "long", "high deep", (2, 2)),
    "grid": _Shape(lambda a, b: _cells(arrangements.grid(a, b)), "long", "deep", (2, 2)),
    "bridge": _Shape(_bridge, "long", "high", (2, 2)),
    "triangle": _Shape(_triangle, "long deep"),
    "frame": _drawn("deep", (3, 3), lambda k, j, a, b: k in (0, a - 1) or j in (0, b - 1)),
    "cross": _drawn(
        "deep", (3, 3), lambda k, j, a, b: a % 2 == 1 and (k == a // 2 or j == (b - 1) // 2)
    ),
    "letter_l": _drawn(_TALL, (2, 2), lambda k, j, a, b: k == 0 or j == b - 1),
    "letter_t": _drawn(_TALL, (3, 2), lambda k, j, a, b: a % 2 == 1 and (j == 0 or k == a // 2)),
    "letter_u": _drawn(_TALL, (3, 2), lambda k, j, a, b: k in (0, a - 1) or j == b - 1),
    "letter_h": _drawn(_TALL, (3, 3), lambda k, j, a, b: k in (0, a - 1) or j == (b - 1) // 2),
    "letter_x": _drawn(_TALL, (3, 3), lambda k, j, a, b: a == b and j in (k, a - 1 - k)),
}
# With no size and no number said, these take all the blocks that they can.
_GREEDY = ("tower", "row", "ring", "stairs", "pyramid", "wall", "triangle", "group")
_USUAL = {
    "tower": (3, 1),
    "row": (3, 1),
    "wall": (3, 2),
    "letter_l": (2, 3),
    "letter_t": (3, 3),
    "letter_u": (3, 3),
}


def size_in(step: Term, options: str) -> int | None:
    for option in filter(None, map(step.one, options.split())):
        size = option.parts[0].value
        if size < 1 or size % 1:
            raise Refusal(Status.NOT_UNDERSTOOD, f"{size:g} is no number of blocks.")
        if size > _LARGEST:
            raise Refusal.because(Cause.TOO_MANY, "blocks", figures=(size, _LARGEST))
        return int(size)
    return None


def cells_of(shape: str, step: Term, count: int | None, at_hand: int | None) -> list[Cell]:
    """It has just `count` cells, if that is given. With `at_hand`, it may grow to use those."""
    if shape == "group":
        count = count or at_hand or 1
        width = math.ceil(math.sqrt(count))
        return _flat(width, math.ceil(count / width), lambda k, line: line * width + k < count)
    kind = _SHAPES[shape]
    a, b = size_in(step, kind.first), size_in(step, kind.second)
    layers = 1 if "high" in kind.first + kind.second else size_in(step, "high") or 1
    if shape in ("grid", "frame", "cross", "letter_x") and not count:
        a, b = a or b, b or a
    most = count or (at_hand if shape in _GREEDY and not (a or b) else None)
    if (needed := max(most or 0, (a or 1) * (b or 1) * layers)) > _LARGEST:
        raise Refusal.because(Cause.TOO_MANY, "blocks", figures=(needed, _LARGEST))
    usual = _USUAL.get(shape, kind.least)
    # "A wall two high" is shorter than usual where blocks are few.
    if (
        shape == "wall"
        and not (a and b)
        and (at_hand or math.inf) < (a or usual[0]) * (b or usual[1])
    ):
        most = count or at_hand
    if not most:
        if cells := kind.make(a or usual[0], b or usual[1]):
            return _raised(cells, layers)
        raise Refusal(Status.INFEASIBLE, f"There is no {_spoken(shape)} of that size.")
    found = [
        # The largest, and then the one whose proportions are the most usual.
        ((-len(cells), abs(math.log(k / j * usual[1] / usual[0]) - 0.01)), cells)
        for k, j, cells in _up_to(kind, (a, b), layers, most)
        if len(cells) == most or not count
    ]
    if found:
        return min(found, key=lambda pair: pair[0])[1]
    fewest = len(kind.make(a or kind.least[0], b or kind.least[1])) * layers
    if most < fewest:
        raise Refusal.because(Cause.TOO_FEW, "blocks", figures=(fewest, most))
    message = (
        f"No such {_spoken(shape)} takes just {most} blocks. Give its size, or another number."
    )
    raise Refusal(Status.INFEASIBLE, message)


def _spoken(shape: str) -> str:
    return shape.replace("_", " ").replace("stairs", "staircase")


def _up_to(
    kind: _Shape, said: tuple[int | None, int | None], layers: int, most: int
) -> Iterator[tuple[int, int, list[Cell]]]:
    """Its two sizes and its cells, for all sizes that are not said and take at most so many."""
    firsts: Sequence[int] = range(kind.least[0], most + 1)
    if said[0] or kind.least[0] == 1:
        firsts = [said[0] or max(most // layers, 1)]
    seconds: Sequence[int] = range(kind.least[1], most + 1)
    if said[1] or not kind.second:
        seconds = [said[1] or 1]
    for j in seconds:
        for k in firsts:
            cells = _raised(kind.make(k, j), layers)
            if len(cells) > most:
                break
            if cells:
                yield k, j, cells


def orientations(cells: Sequence[Cell]) -> Iterator[list[Cell]]:
    """Its four turns, and the mirror image of each."""
    for turn, is_mirrored in itertools.product((1, 1j, -1, -1j), (False, True)):
        yield [((z.conjugate() if is_mirrored else z) * turn, level) for z, level in cells]


def turned(cells: Iterable[Cell], way: complex) -> list[Cell]:
    """So that what ran to the right runs that way. A diagonal keeps to the cells of the grid."""
    turn = way / -1j
    return [(place * turn, level) for place, level in cells]


def yaw_of(way: complex) -> float:
    return cmath.phase(way / -1j)
