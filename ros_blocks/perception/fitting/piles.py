"""Cubes as measured, and the heights at which they can stand."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ros_blocks.perception.fitting.inspection import Inspection
from ros_blocks.world.pose import Vector
from ros_blocks.world.support import rests_on

_HIGHEST_STACK = 12
_HEIGHT_NOISE = 0.0007


@dataclass(eq=False)
class Cube:
    """`top` and `ground` are heights as the camera reads them, which is a little off."""

    x: float
    y: float
    top: float
    size: float
    yaw: float
    ground: float
    inspection: Inspection
    edges: np.ndarray | None = None
    """What `measure_edges` found. None for a cube that is only inferred."""
    unevenness: float = 0.0
    top_measured: bool = False
    floor: float = 0.0
    """The true height of its underside: the sum of the sizes beneath."""
    lift: float = 0.0
    """How far above `floor` it was measured, if the camera can be trusted for that."""

    @property
    def position(self) -> Vector:
        return self.x, self.y, self.top - self.size / 2

    @property
    def bottom(self) -> float:
        return self.top - self.size

    @property
    def row(self) -> tuple[float, float, float, float, float]:
        """As the compiled code takes it."""
        return self.x, self.y, self.top, self.size, self.yaw

    @property
    def confidence(self) -> float:
        """High when much of it shows and no ray contradicts it."""
        rays = self.inspection
        return min(1.0, 0.6 + rays.seen / 2) * rays.seen / max(rays.seen + rays.through, 1e-6)

    def is_near(self, other: Cube) -> bool:
        return math.hypot(self.x - other.x, self.y - other.y) < 1.2 * (self.size + other.size)

    def covers(self, x: float, y: float, margin: float = 0.0) -> bool:
        dx, dy = x - self.x, y - self.y
        reach = self.size / 2 + margin
        if abs(dx) > 1.5 * reach or abs(dy) > 1.5 * reach:
            return False
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return max(abs(dx * cos + dy * sin), abs(dy * cos - dx * sin)) < reach

    def collides_with(self, other: Cube) -> bool:
        slack = 0.3 * min(self.size, other.size)
        return other.covers(self.x, self.y, self.size / 2 - slack) and (
            min(self.top, other.top) - max(self.bottom, other.bottom) > slack
        )


def rows_of(cubes: list[Cube]) -> np.ndarray:
    return np.array([cube.row for cube in cubes], float).reshape(-1, 5)


@dataclass(frozen=True)
class Heights:
    """The heights that stacks of the given sizes can have."""

    sizes: tuple[float, ...]
    floors: tuple[float, ...]
    reads_low: bool

    @staticmethod
    @lru_cache(maxsize=64)
    def of(sizes: tuple[float, ...], reads_low: bool) -> Heights:
        floors = {0.0}
        for _ in range(_HIGHEST_STACK - 1):
            floors |= {round(floor + size, 4) for floor in floors for size in sizes}
        return Heights(tuple(sorted(sizes)), tuple(sorted(floors)), reads_low)

    def allow(self, height: float, size: float) -> bool:
        """Whether a cube of this size can have its top at this measured height."""
        # Light sinks into paint, so a top that reads too low is usual.
        low = min(0.0085, 0.35 * size) + 0.015 * height
        # A stereo camera's warp can lift a top by a tenth of its size.
        high = max(0.003, (0.14 if self.reads_low else 0.08) * size) + 0.01 * height
        if height > 1.5 * size and not self.reads_low:
            high += 0.05 * size + 0.01 * height
        floor = bisect.bisect_left(self.floors, height - size - high)
        return height > 0 and floor < len(self.floors) and self.floors[floor] <= height - size + low

    def sizes_with_top_at(self, height: float) -> list[float]:
        return [size for size in self.sizes if self.allow(height, size)]

    def on_table(self, cube: Cube) -> bool:
        return cube.bottom - cube.ground < 0.5 * self.sizes[0]


def standing(cubes: list[Cube], heights: Heights) -> list[Cube]:
    """Those that rest on the table or on others that do, lowest first, with their floors set."""
    kept: list[Cube] = []
    raised = [cube for cube in cubes if not heights.on_table(cube)]
    for cube in sorted(cubes, key=lambda cube: cube.top):
        if heights.on_table(cube):
            kept.append(cube)
        elif supports := [other for other in kept if rests_on(cube, other)]:
            cube.floor = max(other.floor + other.size for other in supports)
            kept.append(cube)
    # An inferred cube has no reason to be there once the cube that it carried is gone.
    for cube in reversed(kept[:]):
        if cube.edges is None and not any(
            above in kept and rests_on(above, cube) for above in raised
        ):
            kept.remove(cube)
    return kept


def trust_heights(cubes: list[Cube]) -> None:
    """Sets each cube's `lift`, unless the camera reads tops low. `cubes` come lowest first."""
    # Where a cube is covered, the foot of the one above can pass for its top.
    bare = [
        cube
        for cube in cubes
        if cube.top_measured
        and not any(rests_on(o, cube) and o.covers(cube.x, cube.y, -0.2 * o.size) for o in cubes)
    ]
    lifts = {cube: cube.bottom - cube.ground - cube.floor for cube in bare}
    if not lifts or np.percentile(list(lifts.values()), 75) < -2 * _HEIGHT_NOISE:
        return
    for cube in reversed(cubes):
        # A cube whose top is hidden shares out what was measured above it.
        above = (o.lift * cube.floor / o.floor for o in cubes if o.floor and rests_on(o, cube))
        lift = lifts[cube] if cube in lifts else next(above, 0.0)
        cube.lift = lift if abs(lift) > _HEIGHT_NOISE and (cube.floor or lift > 0) else 0.0
