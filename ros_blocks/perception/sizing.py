"""Estimates the cubes' sizes, for when none is given.

Level patches suggest sizes. Each is tried, corrected from the cubes that it finds, and kept if
it finds cubes that the other sizes do not.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ros_blocks.perception import tops
from ros_blocks.perception.cubes import cubes_in
from ros_blocks.perception.piles import Cube
from ros_blocks.perception.sight import Sight, ground_at
from ros_blocks.perception.vetting import is_exemplary, outline_of

SMALLEST, LARGEST = 0.015, 0.1
# Sizes closer than this ratio are one kind of cube, measured twice.
_SAME = 1.2
_MOST_TRIED = 6


def estimate_sizes(sight: Sight, known: Sequence[float] = ()) -> tuple[float, ...]:
    """`known` and whatever further sizes the sight shows."""
    points = tops.raised_points(sight, tops.step_for(sight, 1.3 * SMALLEST))
    tried = [_corrected(sight, size) for size in _suggestions(sight, points) if _is_new(size, known)]
    sizes = list(known)
    explained = cubes_in(sight, sizes)
    for size, cubes in sorted(tried, key=lambda pair: -len(pair[1]) * pair[0] ** 2):
        own = [cube for cube in cubes if not any(_overlap(cube, other) for other in explained)]
        if _is_new(size, sizes) and any(map(is_exemplary, own)):
            sizes.append(size)
            explained = cubes_in(sight, sizes)
    return tuple(sorted(sizes))


def _suggestions(sight: Sight, points: np.ndarray) -> list[float]:
    """A top is about as wide as a cube, and as high as a whole number of them."""
    members, ends = tops.level_patches(points, 0.7 * SMALLEST, 1.2 * sight.tolerance)
    votes: list[tuple[float, float]] = []
    for patch in np.split(members, ends[:-1]):
        if len(patch) < 6:
            continue
        x, y, top = patch.mean(0).tolist()
        height = top - ground_at(sight, x, y)
        # The level test takes a rim off each patch.
        narrow, wide = np.sqrt(12 * np.linalg.eigvalsh(np.cov(patch[:, :2].T)).clip(0)) + 4 * sight.pixel
        if not height > 0 or narrow < 0.6 * SMALLEST:
            continue
        worth = math.sqrt(len(patch)) * (narrow / wide)
        levels = max(1, round(height / narrow / 1.1))
        votes.append(((height + 0.001) / levels, worth / levels))
        if levels > 1:
            votes.append((1.1 * narrow, worth / 2))
    votes = [(size, worth) for size, worth in votes if SMALLEST < size < LARGEST]
    chosen: list[float] = []
    while votes and len(chosen) < _MOST_TRIED:
        sizes, worths = np.array(votes).T
        near = np.abs(np.log(sizes[:, None] / sizes)) < 0.09
        group = near[(near @ worths).argmax()]
        chosen.append(float(np.average(sizes[group], weights=worths[group])))
        votes = [vote for vote, taken in zip(votes, group, strict=True) if not taken]
    return chosen


def _corrected(sight: Sight, size: float) -> tuple[float, list[Cube]]:
    """Tops read low and edges read wide, so a size lies between what each of them says."""
    cubes = cubes_in(sight, [size]) or cubes_in(sight, [size := 1.12 * size])
    for _ in range(2):
        clear = [cube for cube in cubes if cube.edges is not None and cube.inspection.top > 0.3]
        if not clear:
            return size, []
        width = size * (1 + 2 * float(np.median([outline_of(cube.edges)[2] for cube in clear])))
        height = float(np.median([(cube.top - cube.ground) / (cube.floor / size + 1) for cube in clear]))
        size = round(max(height, (width + height) / 2) * 2, 3) / 2
        cubes = cubes_in(sight, [size])
    return size, cubes


def _is_new(size: float, sizes: Sequence[float]) -> bool:
    return all(max(size / other, other / size) > _SAME for other in sizes)


def _overlap(cube: Cube, other: Cube) -> bool:
    return other.covers(cube.x, cube.y) or cube.covers(other.x, other.y)
