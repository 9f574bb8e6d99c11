"""The kinds of block, and the ways in which each can rest on a table."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import QUARTER_TURN, Vector, least_turn

CUBE, BOX, CYLINDER = KINDS = "cube", "box", "cylinder"
_LENGTHS = {CUBE: 1, BOX: 3, CYLINDER: 2}
_EXAMPLES = "box:0.075x0.025x0.015 or cylinder:0.03x0.06"
# Two lengths within this ratio are the same length, measured twice.
_SAME = 1.05


@dataclass(frozen=True, order=True)
class Shape:
    """A kind of block, as it rests. `extent` is along its own x and y, and then its height."""

    kind: str
    extent: Vector

    @classmethod
    def cube(cls, edge: float) -> Shape:
        return cls(CUBE, (edge, edge, edge))

    @cached_property
    def is_oblong(self) -> bool:
        """Seen from above."""
        return not _are_equal(*self.extent[:2])

    @property
    def is_disc(self) -> bool:
        """Seen from above, as a standing cylinder is."""
        return self.kind == CYLINDER and not self.is_oblong

    @property
    def rolls(self) -> bool:
        return self.kind == CYLINDER and self.is_oblong

    @property
    def words(self) -> tuple[str, ...]:
        """What it answers to, the usual name first."""
        short, middle, long = sorted(self.extent)
        if self.kind == CYLINDER:
            return (
                "cylinder",
                "round",
                "cylindrical",
                "roller",
                *["long", "rod"] * (long > 2.5 * middle),
            )
        flat, oblong = ["flat", "slab"] * (middle > 1.5 * short), ("oblong", "rectangular")
        return () if self.kind == CUBE else ("bar", "long", "plank", "beam", *oblong, *flat)

    @property
    def period(self) -> float:
        """After this turn it looks the same."""
        return math.pi if self.is_oblong else QUARTER_TURN

    def is_like(self, other: Shape) -> bool:
        """Sizes that are estimated may change a little."""
        ratios = (a / b for a, b in zip(self.extent, other.extent, strict=True))
        return self.kind == other.kind and all(abs(ratio - 1) <= 0.15 for ratio in ratios)

    def turn(self, angle: float) -> float:
        """The least turn that leaves it looking as a turn by `angle` does."""
        return 0.0 if self.is_disc else least_turn(angle, self.period)

    def checked(self, name: str) -> Shape:
        x, y, z = self.extent
        problems = {
            CUBE: not (_are_equal(x, y) and _are_equal(y, z)) and "a cube's three are equal",
            BOX: x * _SAME < y and "a box's x is its longer side",
            CYLINDER: not (_are_equal(x, y) or _are_equal(y, z))
            and "a cylinder stands, with x and y equal, or lies along x, with y and z equal",
        }
        if problem := problems[self.kind]:
            raise InputError(f"{name} is {x:g}, {y:g}, {z:g}, but {problem}")
        return self


def ways_to_rest(text: str) -> tuple[Shape, ...]:
    """Of a kind that is written as `block_shapes` takes it."""
    kind, _, rest = text.lower().partition(":")
    written = rest.split("x")
    if len(written) != _LENGTHS.get(kind):
        raise InputError(f"{values.shown(text)} is no shape; write {_EXAMPLES}")
    lengths = [values.within(one, f"a length of the {kind}", 0.005, 0.3, "m") for one in written]
    if kind == CYLINDER:
        across, length = lengths
        lying = [Shape(kind, (length, across, across))] * (not _are_equal(across, length))
        return Shape(kind, (across, across, length)), *lying
    short, middle, long = sorted(lengths * (3 // len(lengths)))
    if _are_equal(short, long):
        return (Shape.cube(middle),)
    extents = (long, middle, short), (long, short, middle), (middle, short, long)
    return tuple(Shape(kind, extent) for extent in dict.fromkeys(extents))


def _are_equal(a: float, b: float) -> bool:
    return max(a, b) < _SAME * min(a, b)
