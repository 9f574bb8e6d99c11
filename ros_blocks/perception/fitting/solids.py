"""Blocks as they are being fitted, and the rows in which compiled code takes them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ros_blocks.world.pose import Vector
from ros_blocks.world.shapes import Shape

X, Y, TOP, HEIGHT, YAW, HALF_X, HALF_Y, PROFILE = range(8)
"""A row's columns."""
SQUARE, DISC, ROLLER = range(3)
"""The profiles: of a box, of a standing cylinder, and of one that lies along x."""
Row = tuple[float, float, float, float, float, float, float, float]
# In a block's own lengths: measured neighbours may seem to overlap by this much.
_SLACK = 0.3


class _Place(Protocol):
    x: float
    y: float


Placed = TypeVar("Placed", bound=_Place)


class Rays(NamedTuple):
    """Shares of the rays that would hit a solid. They add up to 1."""

    top: float = 0.0
    """Rays that ended on its top."""
    sides: float = 0.0
    through: float = 0.0
    """Rays that went into it or past it: evidence against."""
    behind_blocks: float = 0.0
    """Rays that another block stopped first."""
    behind_others: float = 0.0
    missing: float = 1.0
    """Holes, and rays outside the image."""
    outside: float = 0.0
    """Those of `missing` that are outside the image."""

    @property
    def seen(self) -> float:
        return self.top + self.sides


class Fit(NamedTuple):
    """What a solid would have to be like, to explain its rays best."""

    longer: float
    """The share by which it would be longer than its kind."""
    wider: float
    curve: float
    """How far it would be towards a cylinder if it is a box, or the other way round. Up to 1."""
    scatter: float
    """The root mean square of its top's misses, in the sensor's standard deviations."""
    outline: float
    """0 where its colour has just its outline, and 1 where that has none."""
    blur: float
    """As a share of its width."""
    runs_on: tuple[float, float]
    """Along its x and y: of two ends, how many go on into a like surface that is no block."""
    seamless: tuple[float, ...]
    """Up to 1 where its paint goes on into a block: towards -x, x, -y and y, and then beneath."""
    crowded: float
    """The share of its outline that unexplained things crowd."""
    firmness: tuple[float, float]
    """Along its x and y: the inverse variance of its place, in its own widths."""


@dataclass(eq=False)
class Solid:
    """`top` and `ground` are heights as the camera reads them, which is a little off."""

    x: float
    y: float
    top: float
    shape: Shape
    yaw: float
    ground: float
    rays: Rays = Rays()  # noqa: RUF009
    fit: Fit | None = None
    """None for one that is only inferred."""
    floor: float = 0.0
    """The true height of its underside: the sum of the heights beneath."""
    lift: float = 0.0
    """How far above `floor` it was measured, if the camera can be trusted for that."""

    @property
    def size(self) -> float:
        return self.shape.extent[2]

    @property
    def sides(self) -> tuple[float, float]:
        return self.shape.extent[:2]

    @property
    def position(self) -> Vector:
        return self.x, self.y, self.top - self.size / 2

    @property
    def bottom(self) -> float:
        return self.top - self.size

    @property
    def row(self) -> Row:
        shape, (long, wide, high) = self.shape, self.shape.extent
        profile = ROLLER if shape.rolls else DISC if shape.is_disc else SQUARE
        return self.x, self.y, self.top, high, self.yaw, long / 2, wide / 2, float(profile)

    @property
    def confidence(self) -> float:
        """High when much of it shows and no ray contradicts it."""
        rays = self.rays
        return min(1.0, 0.6 + rays.seen / 2) * rays.seen / max(rays.seen + rays.through, 1e-6)

    def covers(self, x: float, y: float, margin: float = 0.0) -> bool:
        dx, dy, (long, wide, _) = x - self.x, y - self.y, self.shape.extent
        if abs(dx) > long + 2 * margin or abs(dy) > long + 2 * margin:
            return False
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        along, across = abs(dx * cos + dy * sin), abs(dy * cos - dx * sin)
        return along < long / 2 + margin and across < wide / 2 + margin

    def collides_with(self, other: Solid) -> bool:
        shared = min(self.top, other.top) - max(self.bottom, other.bottom)
        if shared < _SLACK * min(self.size, other.size):
            return False
        slack = _SLACK * min(self.sides[1], other.sides[1])
        pairs = (self, other), (other, self)
        return any(a.covers(b.x, b.y, b.sides[1] / 2 - slack) for a, b in pairs)


def rows_of(solids: Iterable[Solid]) -> np.ndarray:
    return np.array([solid.row for solid in solids], float).reshape(-1, PROFILE + 1)


class Nearby(Generic[Placed]):
    """Finds things by their place, so that a crowded table takes no longer for each block."""

    def __init__(self, things: Iterable[Placed], reach: float) -> None:
        self._reach, self._cells = reach, defaultdict[tuple[int, int], list[Placed]](list)
        for thing in things:
            self.add(thing)

    def add(self, thing: Placed) -> None:
        self._cells[int(thing.x // self._reach), int(thing.y // self._reach)].append(thing)

    def __call__(self, x: float, y: float) -> list[Placed]:
        """Those within `reach`, seen from above."""
        i, j, reach = int(x // self._reach), int(y // self._reach), self._reach
        cells = (self._cells.get((a, b), ()) for a in (i - 1, i, i + 1) for b in (j - 1, j, j + 1))
        return [one for cell in cells for one in cell if math.hypot(one.x - x, one.y - y) < reach]
