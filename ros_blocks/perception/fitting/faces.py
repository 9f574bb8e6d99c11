"""Moves a cube onto the points of its side faces, which a sharp camera gives by the hundred."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.fitting.slab import colour_step
from ros_blocks.perception.table.height_image import HeightImage, kernel, place_of, stopped_at

_GRID = 9
# The pose from the edges counts as this many points, for a shift and for a turn.
_PRIOR = (3.0, 3.0, 0.4)
# Fewer points than this on a face are more likely a neighbour's, seen through a gap.
_FEWEST = 12
_SEAM_STEPS, _SEAM_WORTH = 16, 9.0


@kernel
def fit_faces(
    image: HeightImage, x: float, y: float, top: float, size: float, yaw: float
) -> tuple[float, float, float]:
    """The better x, y and yaw."""
    for reach in (0.16 * size, 1.2 * image.tolerance):
        normal, wanted = np.diag(np.array(_PRIOR)), np.zeros(3)
        for side in range(4):
            facing = yaw + side * math.pi / 2
            if (image.eye[0] - x) * math.cos(facing) + (image.eye[1] - y) * math.sin(facing) < size:
                continue
            count, levers, squares, misses, moments = _face(image, x, y, top, size, facing, reach)
            if count < _FEWEST:
                continue
            axis, sign = side % 2, (1, 1, -1, -1)[side]
            normal[axis, axis] += count
            normal[axis, 2] += sign * levers
            normal[2, 2] += squares
            wanted[axis] += sign * misses
            wanted[2] += moments
            seams, slide = _seams(image, x, y, top, size, facing)
            normal[1 - axis, 1 - axis] += _SEAM_WORTH * seams
            wanted[1 - axis] += _SEAM_WORTH * (1, -1, -1, 1)[side] * slide
        # The two shifts meet only through the turn, so that can be solved for first.
        turn = (wanted[2] - sum([normal[k, 2] * wanted[k] / normal[k, k] for k in range(2)])) / (
            normal[2, 2] - sum([normal[k, 2] ** 2 / normal[k, k] for k in range(2)])
        )
        a, b = (
            (wanted[0] - normal[0, 2] * turn) / normal[0, 0],
            (wanted[1] - normal[1, 2] * turn) / normal[1, 1],
        )
        x, y = x + a * math.cos(yaw) - b * math.sin(yaw), y + a * math.sin(yaw) + b * math.cos(yaw)
        yaw += turn / size
    return x, y, yaw


@kernel
def _face(
    image: HeightImage, x: float, y: float, top: float, size: float, facing: float, reach: float
) -> tuple[int, float, float, float, float]:
    """The sums for least squares, over the points within `reach` of one face."""
    cos, sin = math.cos(facing), math.sin(facing)
    count, levers, squares, misses, moments = 0, 0.0, 0.0, 0.0, 0.0
    for i in range(_GRID**2):
        t = (i % _GRID / (_GRID - 1) - 0.5) * 0.7 * size
        z = top - size * (0.2 + 0.6 * (i // _GRID) / (_GRID - 1))
        height, row, column = stopped_at(
            image, x + size / 2 * cos - t * sin, y + size / 2 * sin + t * cos, z
        )
        px, py = place_of(image, row, column, height)
        miss = (px - x) * cos + (py - y) * sin - size / 2
        lever = ((px - x) * sin - (py - y) * cos) / size
        on_face = top - size + image.tolerance < height < top - image.tolerance
        if on_face and abs(lever) < 0.42 and abs(miss) < reach:
            count, levers, squares = count + 1, levers + lever, squares + lever * lever
            misses, moments = misses + miss, moments + lever * miss
    return count, levers, squares, misses, moments


@kernel
def _seams(
    image: HeightImage, x: float, y: float, top: float, size: float, facing: float
) -> tuple[int, float]:
    """Where a face runs on into a neighbour's, only the change of paint tells where it ends.

    Returns how many such ends were seen, and the sum of how far along they lie from where expected.
    """
    count, slide = 0, 0.0
    for end in (-size / 2, size / 2):
        high, middle, low = [
            _seam(image, x, y, top - depth * size, size, facing, end)
            for depth in (0.25, 0.45, 0.65)
        ]
        # Noise on dark paint looks like a seam too, but not at one place at every height.
        if abs(high - middle) < 0.06 * size and abs(low - middle) < 0.06 * size:
            count, slide = count + 1, slide + (high + middle + low) / 3
    return count, slide


@kernel
def _seam(
    image: HeightImage, x: float, y: float, z: float, size: float, facing: float, end: float
) -> float:
    """How far past `end` a face changes colour at height `z`, or NaN."""
    cos, sin = math.cos(facing), math.sin(facing)
    stride = 0.4 * size / _SEAM_STEPS
    sharpest, at, last_row, last_column = 0.8, math.nan, -1, -1
    for step in range(_SEAM_STEPS + 1):
        t = end + (step - _SEAM_STEPS / 2) * stride
        height, row, column = stopped_at(
            image, x + size / 2 * cos - t * sin, y + size / 2 * sin + t * cos, z
        )
        on_face = abs(height - z) < image.tolerance
        if on_face and last_row >= 0:
            change = colour_step(image, row, column, last_row, last_column)
            if change > sharpest:
                sharpest, at = change, t - stride / 2 - end
        last_row, last_column = row if on_face else -1, column
    return at
