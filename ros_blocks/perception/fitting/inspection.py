"""Compares a supposed cube with what the camera saw along the rays that would hit it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ros_blocks.perception.table.height_image import (
    HeightImage,
    inlined,
    kernel,
    place_of,
    project,
    stopped_at,
)


class Inspection(NamedTuple):
    """Shares of the rays that would hit the cube. They add up to 1."""

    top: float
    """Rays that ended on its top."""
    sides: float
    through: float
    """Rays that went into it or past it: evidence against."""
    behind_cubes: float
    """Rays that another cube stopped first."""
    behind_others: float
    missing: float
    """Holes, and rays outside the image."""

    @property
    def seen(self) -> float:
        return self.top + self.sides


@inlined
def cube_hit(
    image: HeightImage, cubes: np.ndarray, row: int, column: int, first: int, slack: float
) -> int:
    """The cube that a pixel's point lies within `slack` sizes of, or -1.

    `first` is the likeliest.
    """
    z = image.heights[row, column]
    x, y = place_of(image, row, column, z)
    for turn in range(len(cubes)):
        k = (max(first, 0) + turn) % len(cubes)
        dx, dy, size = x - cubes[k, 0], y - cubes[k, 1], cubes[k, 3]
        reach = (0.5 + slack) * size + image.tolerance
        if abs(z - cubes[k, 2] + size / 2) < reach and max(abs(dx), abs(dy)) < 1.42 * reach:
            cos, sin = math.cos(cubes[k, 4]), math.sin(cubes[k, 4])
            if max(abs(dx * cos + dy * sin), abs(dy * cos - dx * sin)) < reach:
                return k
    return -1


@kernel
def inspect(
    image: HeightImage, cubes: np.ndarray, x: float, y: float, top: float, size: float, yaw: float
) -> Inspection:
    cos, sin = math.cos(yaw), math.sin(yaw)
    # Every camera is unsure at edges, so only rays that pass well inside them count.
    half, rim = size / 2, max(0.08 * size, 1.2 * image.pixel)
    tolerance = max(image.tolerance, 0.1 * size)
    left = high = math.inf
    right = low = -math.inf
    for corner in range(8):
        a, b = half * (corner % 2 * 2 - 1), half * (corner // 2 % 2 * 2 - 1)
        u, v = project(
            image, x + a * cos - b * sin, y + a * sin + b * cos, top - size * (corner // 4)
        )
        left, right, high, low = min(left, u), max(right, u), min(high, v), max(low, v)
    if not max(right - left, low - high) < 1e4:
        return Inspection(0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
    step = max(1, int(math.sqrt((right - left) * (low - high) / 400)))
    eye_a = (image.eye[0] - x) * cos + (image.eye[1] - y) * sin
    eye_b = (image.eye[1] - y) * cos - (image.eye[0] - x) * sin
    on_top = on_side = through = behind_cubes = behind_others = missing = blocker = 0
    for row in range(int(high), int(low) + 1, step):
        for column in range(int(left), int(right) + 1, step):
            px, py = place_of(image, row, column, top)
            a, b = (px - x) * cos + (py - y) * sin, (py - y) * cos - (px - x) * sin
            # The ray's sideways travel for each metre that it falls.
            da, db = (a - eye_a) / (image.eye[2] - top), (b - eye_b) / (image.eye[2] - top)
            enter, leave = rim, size - rim
            for start, rate in ((a, da), (b, db)):
                one, other = (
                    (rim - half - start) / (rate + 1e-12),
                    (half - rim - start) / (rate + 1e-12),
                )
                enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
            if enter >= leave:
                continue
            in_image = 0 <= row < image.heights.shape[0] and 0 <= column < image.heights.shape[1]
            fall = top - image.heights[row, column] if in_image else math.nan
            outside = max(abs(a + da * fall), abs(b + db * fall)) - half
            if math.isnan(fall):
                missing += 1
            elif abs(fall) < tolerance and outside < 0:
                on_top += 1
            elif abs(outside) < tolerance and 0 < fall < min(size, (enter + leave) / 2 + tolerance):
                on_side += 1
            elif fall < enter:
                blocker = cube_hit(image, cubes, row, column, blocker, 0.1)
                behind_cubes += blocker >= 0
                behind_others += blocker < 0
            else:
                through += 1
    total = on_top + on_side + through + behind_cubes + behind_others + missing
    if total == 0:
        return Inspection(0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
    return Inspection(
        on_top / total,
        on_side / total,
        through / total,
        behind_cubes / total,
        behind_others / total,
        missing / total,
    )


@kernel
def top_face(
    image: HeightImage, x: float, y: float, top: float, size: float, yaw: float
) -> tuple[float, float, float]:
    """The measured height of the middle of the top, how much of it shows, and how far it tilts or
    bulges.
    """
    cos, sin = math.cos(yaw), math.sin(yaw)
    sums, counts = np.zeros((3, 3)), np.zeros((3, 3))
    for i in range(9):
        for j in range(9):
            a, b = (i - 4) * 0.08 * size, (j - 4) * 0.08 * size
            height = stopped_at(image, x + a * cos - b * sin, y + a * sin + b * cos, top)[0]
            if abs(height - top) < 1.5 * image.tolerance:
                sums[i // 3, j // 3] += height
                counts[i // 3, j // 3] += 1
    total = count = 0.0
    lowest, highest = math.inf, -math.inf
    for i in range(3):
        for j in range(3):
            if counts[i, j] >= 7:
                mean = sums[i, j] / counts[i, j]
                lowest, highest = min(lowest, mean), max(highest, mean)
                total += mean
                count += 1
    if count == 0:
        return top, 0.0, 0.0
    return total / count, count / 9, highest - lowest
