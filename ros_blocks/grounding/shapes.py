"""The cells of each shape, from the sizes that are said and the number of blocks that it gets."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Iterable

from ros_blocks.language.terms import Term
from ros_blocks.world import arrangements
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Refusal, Status

Cell = tuple[complex, int]
"""A place in pitches, and a level. A shape faces the speaker, and is listed from the bottom up, from
the back and from the left."""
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


# For each shape: its cells from two sizes, the options that give those, and the least sizes.
_SHAPES: dict[str, tuple[Callable[[int, int], list[Cell]], str, str, tuple[int, int]]] = {
    "tower": (lambda a, _: _cells(arrangements.tower(a)), "high long", "", (1, 1)),
    "row": (lambda a, _: _cells(arrangements.row(a)), "long deep", "", (1, 1)),
    "wall": (lambda a, b: _cells(arrangements.wall(a, b)), "long", "high deep", (2, 2)),
    "grid": (lambda a, b: _cells(arrangements.grid(a, b)), "long", "deep", (2, 2)),
    "stairs": (lambda a, _: _cells(arrangements.staircase(a)), "high long", "", (2, 1)),
    "pyramid": (lambda a, _: _cells(arrangements.pyramid(a)), "high long", "", (2, 1)),
    "ring": (lambda a, _: _cells(arrangements.ring(a)), "long", "", (3, 1)),
    "bridge": (_bridge, "long", "high", (2, 2)),
    "triangle": (
        lambda a, _: [(z - level, 0) for z, level in _cells(arrangements.pyramid(a))][::-1],
        "long deep",
        "",
        (2, 1),
    ),
    **{
        name: (
            lambda a, b, is_filled=is_filled: _flat(a, b, lambda k, j: is_filled(k, j, a, b)),  # type: ignore[misc]
            "long",
            "deep high" if name.startswith("letter") else "deep",
            least,
        )
        for name, least, is_filled in (
            ("frame", (3, 3), lambda k, j, a, b: k in (0, a - 1) or j in (0, b - 1)),
            ("cross", (3, 3), lambda k, j, a, b: a % 2 == 1 and (k == a // 2 or j == (b - 1) // 2)),
            ("letter_l", (2, 2), lambda k, j, a, b: k == 0 or j == b - 1),
            ("letter_t", (3, 2), lambda k, j, a, b: a % 2 == 1 and (j == 0 or k == a // 2)),
            ("letter_u", (3, 2), lambda k, j, a, b: k in (0, a - 1) or j == b - 1),
            ("letter_h", (3, 3), lambda k, j, a, b: k in (0, a - 1) or j == (b - 1) // 2),
            ("letter_x", (3, 3), lambda k, j, a, b: a == b and j in (k, a - 1 - k)),
        )
    },
}
# With no size and no number said, these take all the blocks that they can.
_GREEDY = ("tower", "row", "ring", "stairs", "pyramid", "wall", "triangle", "group")
_USUAL = {"letter_l": (2, 3), "letter_t": (3, 3), "letter_u": (3, 3), "wall": (3, 2)}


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
    make, first, second, least = _SHAPES[shape]
    a, b = size_in(step, first), size_in(step, second)
    layers = 1 if "high" in first + second else size_in(step, "high") or 1
    if shape in ("grid", "frame", "cross", "letter_x") and not count:
        a, b = a or b, b or a
    most = count or (at_hand if shape in _GREEDY and not (a or b) else None)
    if max(most or 0, (a or 1) * (b or 1) * layers) > _LARGEST:
        raise Refusal.because(Cause.TOO_MANY, "blocks", figures=(most or a * b, _LARGEST))  # type: ignore[operator]
    usual = _USUAL.get(shape, least if least[0] > 1 else (3, 1))
    if not most:
        return _raised(make(a or usual[0], b or usual[1]), layers)
    found: list[tuple[tuple[float, float], list[Cell]]] = []
    for j in [b] if b else range(least[1], most + 1) if second else [1]:
        for k in [a] if a else [most // layers] if least[0] == 1 else range(least[0], most + 1):
            cells = _raised(make(k, j), layers)
            if len(cells) > most:
                break
            if cells and (len(cells) == most or not count):
                slant = abs(math.log(k / j * usual[1] / usual[0]) - 0.01) if second else 0
                found.append(((-len(cells), slant), cells))
    if not found:
        least_cells = len(make(a or least[0], b or least[1])) * layers
        if most < least_cells:
            raise Refusal.because(Cause.TOO_FEW, "blocks", figures=(least_cells, most))
        name = shape.replace("_", " ").replace("stairs", "staircase")
        message = f"No such {name} takes just {most} blocks. Give its size, or another number."
        raise Refusal(Status.INFEASIBLE, message)
    return min(found, key=lambda pair: pair[0])[1]


def turned(cells: Iterable[Cell], way: complex) -> list[Cell]:
    """So that what ran to the right runs that way. A diagonal keeps to the cells of the grid."""
    turn = way / -1j
    return [(place * turn, level) for place, level in cells]


def yaw_of(way: complex) -> float:
    return cmath.phase(way / -1j)
