"""Estimates the cubes' sizes, for when none is given.

Level patches suggest sizes. Each is tried on a few patches, corrected from the cubes that it finds
there, and kept if some of those are plainly cubes that no earlier size explains.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ros_blocks.perception.fitting import tops
from ros_blocks.perception.fitting.explanation import find_blocks
from ros_blocks.perception.fitting.inspection import OPEN
from ros_blocks.perception.fitting.piles import Heights
from ros_blocks.perception.fitting.scoring import is_exemplary
from ros_blocks.perception.fitting.solids import Solid
from ros_blocks.perception.table.height_image import HeightImage, ground_at
from ros_blocks.world.shapes import CUBE, Shape

SMALLEST, LARGEST = 0.018, 0.1
"""In metres."""
# Sizes closer than this ratio are one kind of cube, measured twice.
_SAME = 1.22
# How many sizes are tried, and on how many places each.
_MOST_TRIED, _MOST_SPOTS = 5, 40
# In its own lengths: a cube that stands higher than this is no evidence of a size.
_HIGHEST = 3.5
# The share by which a size may be off, before we say that it is unsure.
_SURE = 0.08
# The share of cubes that may touch another of their colour by chance.
_JOINED = 1 / 3


@dataclass(frozen=True)
class Sizes:
    edges: tuple[float, ...] = ()
    is_unsure: bool = False

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return tuple(map(Shape.cube, self.edges))


def estimate_sizes(image: HeightImage, known: Sizes, others: Sequence[Shape]) -> Sizes:
    """`known` and whatever further sizes the image shows, beside the `others`."""
    points = tops.raised_points(image, tops.step_for(image, [Shape.cube(1.2 * SMALLEST)]))
    explained = find_blocks(image, points, [*known.shapes, *others], _MOST_SPOTS)
    last_resort = None
    for size in _suggestions(image, points):
        cubes = list[Solid]()
        for _ in range(3 * _is_new(size, known.edges)):
            found = find_blocks(image, points, [Shape.cube(size), *known.shapes], _MOST_SPOTS)
            covered = {
                s for s in found if any(o.floor > s.floor and s.covers(o.x, o.y) for o in found)
            }
            cubes = [
                s
                for s in found
                if s.fit and s.size == size and s not in covered and not _is_among(s, explained)
            ]
            measures = np.array([_measured(image, cube) for cube in cubes] or [(size, size)])
            tried, size = size, round(float(np.median(measures)) * 2, 3) / 2
            if abs(size / tried - 1) < _SURE / 4:
                break
        heights = Heights.of([Shape.cube(size)], image)
        # High up, on nothing but inferred supports, a square is as likely part of an arm or a bar.
        plain = [c for c in cubes if is_exemplary(image, c, heights) and c.floor < _HIGHEST * size]
        if not (plain and SMALLEST <= size <= LARGEST and _is_new(size, known.edges)):
            continue
        if _are_pieces(cubes):
            last_resort = last_resort or Sizes((size,), is_unsure=True)
            continue
        # Measures that agree may yet all be off by the camera's blur.
        errors = 2 * np.abs(measures / size - 1).mean(), image.blur * image.pixel / size
        spread = math.hypot(*errors) / math.sqrt(len(measures))
        is_unsure = known.is_unsure or spread > _SURE or all(cube.floor for cube in plain)
        known, explained = Sizes(tuple(sorted([*known.edges, size])), is_unsure), explained + found
    return known if known.edges else last_resort or known


def _are_pieces(cubes: list[Solid]) -> bool:
    """Bars fit as cubes of their own width, but so many of those show no seam to the next."""
    joined = sum(bool(cube.fit and max(cube.fit.seamless) > OPEN) for cube in cubes)
    return joined > max(1, _JOINED * len(cubes))


def _suggestions(image: HeightImage, points: np.ndarray) -> Iterator[float]:
    """The sizes that most patches agree on first."""
    votes = [(size, worth) for size, worth in _votes(image, points) if SMALLEST < size < LARGEST]
    for _ in range(_MOST_TRIED):
        if not votes:
            return
        sizes, worths = np.array(votes).T
        near = np.abs(np.log(sizes[:, None] / sizes)) < math.log(_SAME) / 2
        group = near[(near @ worths).argmax()]
        yield float(np.average(sizes[group], weights=worths[group]))
        votes = [vote for vote, taken in zip(votes, group, strict=True) if not taken]


def _votes(image: HeightImage, points: np.ndarray) -> Iterator[tuple[float, float]]:
    """A top on the table is as high as its cube. Higher up, only its width tells the size."""
    members, ends = tops.level_patches(points, 0.8 * SMALLEST, 1.2 * image.tolerance)
    # The level test takes a rim off each patch, and so does a camera's blur.
    rim = image.pixel * 2 * (len(image.heights) // max(len(points), 1) + image.blur)
    for patch in np.split(members, ends[:-1]):
        # Fewer points tell no width. A uniform strip's variance is a twelfth of its width squared.
        if len(patch) < 6:
            continue
        x, y, top = patch.mean(0).tolist()
        height = top - ground_at(image, x, y)
        narrow, wide = np.sqrt(12 * np.linalg.eigvalsh(np.cov(patch[:, :2].T)).clip(0)) + rim
        # A lid or a book has many more points than a cube, and no more say.
        worth = min(math.sqrt(len(patch)), 6) * (narrow / wide) ** 2
        # In widths: up to 1.6 high may be one cube, and from 1.3 a pile. Blur lowers a top.
        if height < 1.6 * narrow:
            yield height + 0.2 * image.blur * image.pixel, worth * min(height / narrow, 1) ** 2
        if height > 1.3 * narrow:
            yield height / round(height / narrow), worth / 2


def _measured(image: HeightImage, cube: Solid) -> tuple[float, float]:
    """Its edge, by its width and by its height."""
    assert cube.fit is not None and cube.shape.kind == CUBE
    height = cube.top - cube.ground - Heights.of([cube.shape], image).bias
    width = cube.size * (1 + (cube.fit.longer + cube.fit.wider) / 2)
    return width, height * cube.size / (cube.floor + cube.size)


def _is_among(cube: Solid, others: list[Solid]) -> bool:
    return any(abs(cube.top - o.top) < cube.size / 2 and o.covers(cube.x, cube.y) for o in others)


def _is_new(size: float, sizes: Sequence[float]) -> bool:
    return all(max(size / other, other / size) > _SAME for other in sizes)
