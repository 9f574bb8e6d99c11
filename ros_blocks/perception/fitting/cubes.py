"""Explains what stands on the table as cubes, from the top down and the surest first.

Working downwards means that a cube's underside tells the level of whatever carries it, so cubes
are found whose tops cannot be seen. Those that cannot be seen at all are inferred.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ros_blocks.perception.fitting import tops
from ros_blocks.perception.fitting.contacts import anchored, part_overlaps
from ros_blocks.perception.fitting.edges import fit_edges
from ros_blocks.perception.fitting.faces import fit_faces
from ros_blocks.perception.fitting.inspection import inspect, top_face
from ros_blocks.perception.fitting.piles import Cube, Heights, standing, trust_heights
from ros_blocks.perception.fitting.rows import last_place, places_beside, sliding_direction
from ros_blocks.perception.fitting.search import best_square
from ros_blocks.perception.fitting.validation import is_cube, is_hemmed_in, without_lookalikes
from ros_blocks.perception.table.height_image import HeightImage, ground_at
from ros_blocks.world.support import rests_on

# The least that a square must explain, in top faces, to be worth a closer look.
_LEAST_FILL = 0.2
_MOST_CUBES = 400
_PUT_OFF = 0.3
# Cameras blur an edge the more, the further it drops, so a tower's top can look this narrow.
_ERODED = 0.85
# Its sides read lower still, so only this much of a like cube beneath must be solid.
_CORE = 0.7
_STAGGERS = sorted(
    itertools.product((0, 0.15, -0.15, 0.3, -0.3, 0.45, -0.45), repeat=2), key=np.linalg.norm
)[1:29]


@dataclass
class _Spot:
    """A place to look for a cube of one size, with the best square that it offers."""

    x: float
    y: float
    top: float
    size: float
    reach: float
    carries: Cube | None = None
    eroded: bool = False
    alone: bool = False
    """Its patch is one whole top."""
    square: tuple[float, float, float] = (0.0, 0.0, 0.0)
    score: float | None = None
    """None until searched, and again once a neighbour is found."""
    waiting: Cube | None = None
    """Found here, but put off, since it could slide along its row."""

    @property
    def width(self) -> float:
        return self.size * (_ERODED if self.eroded else 1)


@dataclass
class _Search:
    image: HeightImage
    heights: Heights
    spots: list[_Spot]
    cubes: list[Cube] = field(default_factory=list)
    rows: np.ndarray = field(default_factory=lambda: np.empty((_MOST_CUBES, 5)))

    @property
    def found(self) -> np.ndarray:
        return self.rows[: len(self.cubes)]

    def run(self) -> list[Cube]:
        while self.spots:
            lowest = max(spot.top for spot in self.spots) - 0.3 * self.heights.sizes[0]
            level = [spot for spot in self.spots if spot.top >= lowest]
            self.spots = [spot for spot in self.spots if spot.top < lowest]
            carried = {id(spot.carries): spot.carries for spot in level if spot.carries}
            self._fill_level(level)
            for cube in carried.values():
                self._infer_support(cube)
        return self.cubes

    def _fill_level(self, spots: list[_Spot]) -> None:
        while spots and len(self.cubes) < _MOST_CUBES:
            for spot in spots:
                if spot.score is None:
                    self._search(spot)
            best = max(spots, key=lambda spot: spot.score or 0)
            if not best.score:
                return
            cube = best.waiting or self._examine(best)
            if cube is None:
                best.score = 0
                continue
            along = None if best.waiting or best.alone else sliding_direction(cube)
            if along is not None:
                best.waiting, best.score = cube, best.score * _PUT_OFF
                ends = [
                    last_place(self.image, *cube.row[:4], along + turn) for turn in (0, math.pi)
                ]
                spots += self._spots_at(ends, cube, spots)
                continue
            self._add(cube)
            best.score = best.waiting = None
            spots = [spot for spot in spots if spot.carries or not cube.covers(spot.x, spot.y)]
            for spot in spots:
                if math.hypot(spot.x - cube.x, spot.y - cube.y) < spot.reach + 0.6 * (
                    spot.size + cube.size
                ):
                    spot.score = spot.waiting = None
            if not best.alone:
                spots += self._spots_at(places_beside(self.image, cube), cube, spots)

    def _spots_at(
        self, places: list[tuple[float, float]], like: Cube, spots: list[_Spot]
    ) -> list[_Spot]:
        """Spots that are not searched around, at those places that have no cube or such a spot."""
        level = [cube for cube in self.cubes if abs(cube.top - like.top) < 0.5 * like.size]
        exact = [(spot.x, spot.y) for spot in spots if not spot.reach and spot.size == like.size]
        return [
            _Spot(*place, like.top, like.size, reach=0)
            for place in places
            if not any(cube.covers(*place) for cube in level)
            and not any(math.dist(place, other) < 0.15 * like.size for other in exact)
        ]

    def _search(self, spot: _Spot) -> None:
        if is_hemmed_in(self.image, self.found, spot.x, spot.y, spot.top, spot.size):
            spot.score = 0
            return
        x, y, yaw, score, fill = best_square(
            self.image, self.found, spot.x, spot.y, spot.top, spot.width, spot.reach
        )
        worth = spot.size**2 * (0.5 if spot.eroded else 1)
        spot.square, spot.score = (x, y, yaw), score * worth if fill >= _LEAST_FILL else 0

    def _examine(self, spot: _Spot) -> Cube | None:
        x, y, yaw = spot.square
        x, y, yaw, edges = fit_edges(self.image, self.found, x, y, spot.top, spot.width, yaw)
        if not self.image.smoothed:
            x, y, yaw = fit_faces(self.image, x, y, spot.top, spot.size, yaw)
        measured, shown, unevenness = top_face(self.image, x, y, spot.top, spot.width, yaw)
        top = measured if shown > 0.3 else spot.top
        ground = ground_at(self.image, x, y)
        if not self.heights.allow(top - ground, spot.size):
            return None
        inspection = inspect(self.image, self.found, x, y, top, spot.width, yaw)
        cube = Cube(x, y, top, spot.size, yaw, ground, inspection, edges, unevenness, shown > 0.3)
        clear = not any(cube.collides_with(other) for other in self.cubes)
        if not clear or not is_cube(self.image, cube, self.heights.on_table(cube)):
            return None
        above = spot.carries
        # A smoothed side tells that a cube is there, but its pose less well than the cube above.
        vague = self.image.smoothed and inspection.top < 0.15
        if (
            vague
            and above
            and above.size == cube.size
            and math.hypot(x - above.x, y - above.y) < 0.3 * cube.size
        ):
            cube.x, cube.y, cube.yaw = above.x, above.y, above.yaw
        return cube

    def _add(self, cube: Cube) -> None:
        self.rows[len(self.cubes)] = cube.row
        self.cubes.append(cube)
        if self.heights.on_table(cube):
            return
        level = self._level_beneath(cube)
        sizes = self.heights.sizes_with_top_at(level - cube.ground)
        # A smaller cube fits inside any support, so it is tried only if a like one is ruled out.
        if cube.size in sizes and self._beneath(cube, cube.size).inspection.through < (
            0.25 if self.image.smoothed else 0.12
        ):
            sizes = [size for size in sizes if size >= cube.size]
        self.spots += [
            _Spot(cube.x, cube.y, level, size, 0.4 * (size + cube.size), cube) for size in sizes
        ]

    def _level_beneath(self, cube: Cube) -> float:
        """Where its support's top is. Something thin may lie between the two."""
        height = cube.bottom - cube.ground
        gap = height - min(self.heights.floors, key=lambda floor: abs(floor - height))
        return (
            cube.bottom - gap if self.image.tolerance / 2 < gap < 0.2 * cube.size else cube.bottom
        )

    def _beneath(self, cube: Cube, size: float, along: float = 0, across: float = 0) -> Cube:
        cos, sin = math.cos(cube.yaw) * size, math.sin(cube.yaw) * size
        x, y = cube.x + along * cos - across * sin, cube.y + along * sin + across * cos
        width = size * (_CORE if size == cube.size and self.image.smoothed else 1)
        top = self._level_beneath(cube)
        rays = inspect(self.image, self.found, x, y, top, width, cube.yaw)
        return Cube(x, y, top, size, cube.yaw, cube.ground, rays)

    def _infer_support(self, cube: Cube) -> None:
        """Puts a cube beneath one that has none, unless the camera saw through there."""
        if any(rests_on(cube, other) for other in self.cubes) or len(self.cubes) == _MOST_CUBES:
            return
        sizes = self.heights.sizes_with_top_at(self._level_beneath(cube) - cube.ground)
        # People stack like on like, and else small on large.
        sizes.sort(key=lambda size: (size != cube.size, size < cube.size))
        places = [(size, 0.0, 0.0) for size in sizes]
        # Only a sharp camera can tell a staggered support from none at all.
        if cube.size in sizes and not self.image.smoothed:
            places += [(cube.size, along, across) for along, across in _STAGGERS]
        for size, along, across in places:
            support = self._beneath(cube, size, along, across)
            rays = support.inspection
            most = 0.25 if self.image.smoothed else 0.06
            if size > cube.size:
                # A larger cube would show its rim.
                most = min(0.12, 0.01 + rays.top / 2)
            possible = rays.through < most and rays.behind_others < 0.2
            if possible and not any(map(support.collides_with, self.cubes)):
                self._add(support)
                return


def find_cubes(image: HeightImage, points: np.ndarray, sizes: Sequence[float]) -> list[Cube]:
    """`points` are the sight's raised points. The cubes come lowest first."""
    if not sizes:
        return []
    heights = Heights.of(tuple(sizes), image.smoothed)
    patches = tops.level_patches(points, 0.6 * min(sizes), 1.2 * image.tolerance)
    spots = []
    for size in heights.sizes:
        for x, y, top, width, parts in tops.spots_of(*patches, size).tolist():
            if width > 0.25 * size and heights.allow(top - ground_at(image, x, y), size):
                whole = parts == 1 and width > 0.55 * size
                spots.append(_Spot(x, y, top, size, size * (0.3 if whole else 0.6), alone=whole))
                if (
                    image.smoothed
                    and parts == 1
                    and 0.45 * size < width < 0.75 * size
                    and top > 1.5 * size
                ):
                    spots.append(_Spot(x, y, top, size, 0.3 * size, eroded=True))
        for x, y, top in tops.grazed_summits(image, points, size):
            known = any(math.dist((x, y, top), (s.x, s.y, s.top)) < 0.5 * size for s in spots)
            if not known and heights.allow(top - ground_at(image, x, y), size):
                spots.append(_Spot(x, y, top, size, 0.6 * size))
    cubes = without_lookalikes(image, _Search(image, heights, spots).run(), heights)
    cubes = anchored(image, standing(cubes, heights))
    part_overlaps(cubes)
    if not image.smoothed:
        trust_heights(cubes)
    return cubes


def cubes_in(image: HeightImage, sizes: Sequence[float]) -> list[Cube]:
    """`find_cubes`, for callers that have no other use for the raised points."""
    if not sizes:
        return []
    return find_cubes(image, tops.raised_points(image, tops.step_for(image, min(sizes))), sizes)
