"""Estimates the cubes' sizes, for when none is given.

Level patches suggest sizes. Each is tried, corrected from the cubes that it finds, and kept if
it finds cubes that the sizes before it do not.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ros_blocks.perception.fitting import tops
from ros_blocks.perception.fitting.cubes import cubes_in
from ros_blocks.perception.fitting.piles import Cube
from ros_blocks.perception.fitting.validation import is_exemplary, outline_of
from ros_blocks.perception.table.height_image import HeightImage, ground_at

SMALLEST, LARGEST = 0.018, 0.1
# Sizes closer than this ratio are one kind of cube, measured twice.
_SAME = 1.22
_MOST_TRIED = 6
_HIGHEST_EVIDENCE = 5


def estimate_sizes(image: HeightImage, known: Sequence[float] = ()) -> tuple[float, ...]:
    """`known` and whatever further sizes the sight shows."""
    sizes = list(known)
    explained = cubes_in(image, sizes)
    for suggested in _suggestions(image):
        if not _is_new(suggested, sizes):
            continue
        size = _corrected(image, suggested, sizes)
        if SMALLEST <= size <= LARGEST and _is_new(size, sizes):
            cubes = cubes_in(image, [*sizes, size])
            # High up, on nothing but inferred supports, a square is as likely part of an arm.
            evidence = [
                cube
                for cube in cubes
                if cube.size == size and (not sizes or cube.floor < _HIGHEST_EVIDENCE * size)
            ]
            if any(is_exemplary(cube) and not _is_among(cube, explained) for cube in evidence):
                sizes, explained = [*sizes, size], cubes
    return tuple(sorted(sizes))


def _suggestions(image: HeightImage) -> Iterator[float]:
    """The sizes that most patches agree on first."""
    votes = [(size, worth) for size, worth in _votes(image) if SMALLEST < size < LARGEST]
    for _ in range(_MOST_TRIED):
        if not votes:
            return
        sizes, worths = np.array(votes).T
        near = np.abs(np.log(sizes[:, None] / sizes)) < 0.1
        group = near[(near @ worths).argmax()]
        yield float(np.average(sizes[group], weights=worths[group]))
        votes = [vote for vote, taken in zip(votes, group, strict=True) if not taken]


def _votes(image: HeightImage) -> Iterator[tuple[float, float]]:
    """A top on the table is as high as its cube. Higher up, only its width tells the size."""
    step = tops.step_for(image, SMALLEST)
    members, ends = tops.level_patches(
        tops.raised_points(image, step), 0.8 * SMALLEST, 1.2 * image.tolerance
    )
    # The level test takes a rim off each patch, and so does a camera's blur.
    rim = image.pixel * (2 * step + 4 * image.smoothed)
    for patch in np.split(members, ends[:-1]):
        if len(patch) < 12:
            continue
        x, y, top = patch.mean(0).tolist()
        height = top - ground_at(image, x, y)
        narrow, wide = np.sqrt(12 * np.linalg.eigvalsh(np.cov(patch[:, :2].T)).clip(0)) + rim
        worth = math.sqrt(len(patch)) * (narrow / wide) ** 2
        if height < 1.3 * narrow:
            yield height + 0.002 * image.smoothed, worth
        elif height > 0:
            yield narrow, worth / 2
            # Part of the top may be hidden, in which case the height is the better guide.
            yield height / round(height / max(narrow, min(wide, height))), worth / 8


def _corrected(image: HeightImage, size: float, others: Sequence[float]) -> float:
    """From the width of the cubes found, and their height where that agrees.

    0 if there are none.
    """
    for _ in range(2):
        cubes = cubes_in(image, [*others, size])
        measures = [
            _measured(image, cube) for cube in cubes if cube.size == size and cube.top_measured
        ]
        if not measures:
            return 0.0
        size = round(float(np.median(measures)) * 2, 3) / 2
    return size


def _measured(image: HeightImage, cube: Cube) -> float:
    assert cube.edges is not None
    width = cube.size * (1 + 2 * outline_of(cube.edges)[2])
    levels = cube.floor / cube.size + 1
    height = (cube.top - cube.ground + 0.001 * image.smoothed) / levels
    if abs(levels - round(levels)) > 0.01 or abs(height / width - 1) > 0.2:
        return width
    return (2 * height + width) / 3 if image.smoothed and levels < 1.5 else height


def _is_new(size: float, sizes: Sequence[float]) -> bool:
    return all(max(size / other, other / size) > _SAME for other in sizes)


def _is_among(cube: Cube, others: list[Cube]) -> bool:
    return any(
        abs(cube.top - other.top) < cube.size / 2 and other.covers(cube.x, cube.y)
        for other in others
    )
