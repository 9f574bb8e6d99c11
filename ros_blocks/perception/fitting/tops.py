"""Finds level patches above the table. Each is a place to look for the top of a cube."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ros_blocks.perception.table.frame import GROUND_CELL
from ros_blocks.perception.table.height_image import (
    HeightImage,
    ground_at,
    inlined,
    kernel,
    place_of,
)
from ros_blocks.world.shapes import Shape

USUAL_SIZE = 0.03
"""In metres. It stands in for the blocks' size until that is known."""
# A side face never looks gentler than a slope of 1, and noise makes a top look like about 0.2.
_LEVEL_SLOPE = 0.5
# A top that rays meet at a gentler slope than this is too few pixels deep to give a patch.
_GRAZING = 0.3


@kernel
def raised_points(image: HeightImage, step: int) -> np.ndarray:
    """(rows, columns, 4) at every `step` pixels: x, y, height, and height above the table's top.

    NaN for holes and for what is not over the table. Where a ray went through the table's
    plane, x and y are where it did.
    """
    rows, columns = (image.heights.shape[0] - 1) // step, (image.heights.shape[1] - 1) // step
    points = np.full((max(rows, 0), max(columns, 0), 4), np.nan, np.float32)
    for i in range(rows):
        for j in range(columns):
            row, column = i * step, j * step
            height = image.heights[row, column]
            four = (
                height
                + image.heights[row + 1, column]
                + image.heights[row, column + 1]
                + image.heights[row + 1, column + 1]
            ) / 4
            if abs(four - height) < image.tolerance:
                height = four
            # Within 5 cm of the camera's height, a ray is too level to be placed.
            if not height < image.eye[2] - 0.05:
                continue
            x, y = place_of(image, row + 0.5, column + 0.5, max(height, 0.0))
            points[i, j, 0], points[i, j, 1], points[i, j, 2] = x, y, height
            points[i, j, 3] = height - ground_at(image, x, y)
    return points


@inlined
def _is_level(points: np.ndarray, i: int, j: int, di: int, dj: int) -> bool:
    run = math.hypot(
        points[i + di, j + dj, 0] - points[i - di, j - dj, 0],
        points[i + di, j + dj, 1] - points[i - di, j - dj, 1],
    )
    before = abs(points[i - di, j - dj, 2] - points[i, j, 2])
    after = abs(points[i + di, j + dj, 2] - points[i, j, 2])
    rise = abs(points[i + di, j + dj, 2] - points[i - di, j - dj, 2])
    # Beside a drop, the run is long because the ray went on. So each half must be gentle too.
    return rise < _LEVEL_SLOPE * run and max(before, after) < min(0.005, _LEVEL_SLOPE * run)


@kernel
def level_patches(
    points: np.ndarray, lowest: float, thickness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The x, y and height of level points, patch by patch, and the index where each one ends."""
    rows, columns, _ = points.shape
    waiting = np.zeros((rows, columns), np.bool_)
    count = 0
    for i in range(1, rows - 1):
        for j in range(1, columns - 1):
            if (
                points[i, j, 3] > lowest
                and _is_level(points, i, j, 1, 0)
                and _is_level(points, i, j, 0, 1)
            ):
                waiting[i, j] = True
                count += 1
    queue = np.empty((count, 2), np.int64)
    members = np.empty((count, 3))
    ends = np.empty(count, np.int64)
    patches = done = queued = 0
    for seed in range(rows * columns):
        if not waiting[seed // columns, seed % columns]:
            continue
        queue[queued, 0], queue[queued, 1] = seed // columns, seed % columns
        waiting[seed // columns, seed % columns] = False
        first, total = queued, 0.0
        queued += 1
        while done < queued:
            i, j = queue[done, 0], queue[done, 1]
            for axis in range(3):
                members[done, axis] = points[i, j, axis]
            total += points[i, j, 3]
            done += 1
            for a in range(i - 1, i + 2):
                for b in range(j - 1, j + 2):
                    if waiting[a, b] and abs(points[a, b, 3] - total / (done - first)) < thickness:
                        waiting[a, b] = False
                        queue[queued, 0], queue[queued, 1] = a, b
                        queued += 1
        ends[patches] = done
        patches += 1
    return members, ends[:patches]


@kernel
def spots_of(members: np.ndarray, ends: np.ndarray, size: float) -> np.ndarray:
    """Cuts up patches that are too large for one cube of this size, so each cube has a part.

    A row for each: x, y and height of its middle, its width, and how many parts its patch has.
    """
    spots = np.empty((len(members), 5))
    count = start = 0
    for end in ends:
        low_x = low_y = math.inf
        high_x = high_y = -math.inf
        for k in range(start, end):
            low_x, high_x = min(low_x, members[k, 0]), max(high_x, members[k, 0] + 1e-6)
            low_y, high_y = min(low_y, members[k, 1]), max(high_y, members[k, 1] + 1e-6)
        # One top spans 1.4 lengths at most, when it is turned by 45°.
        spacing = size * (1.4 if max(high_x - low_x, high_y - low_y) < 1.4 * size else 0.95)
        along, across = int((high_x - low_x) / spacing) + 1, int((high_y - low_y) / spacing) + 1
        sums = np.zeros((along * across, 5))
        for k in range(start, end):
            x, y = members[k, 0], members[k, 1]
            part = int((x - low_x) / (high_x - low_x) * along) * across + int(
                (y - low_y) / (high_y - low_y) * across
            )
            for column, term in enumerate((x, y, members[k, 2], x * x + y * y, 1.0)):
                sums[part, column] += term
        for part in range(len(sums)):
            n = sums[part, 4]
            if n >= 3:
                x, y = sums[part, 0] / n, sums[part, 1] / n
                # A square of edge w has a mean squared radius of w² / 6.
                width = math.sqrt(6 * max(sums[part, 3] / n - x * x - y * y, 0.0))
                for column, term in enumerate((x, y, sums[part, 2] / n, width, float(len(sums)))):
                    spots[count, column] = term
                count += 1
        start = end
    return spots[:count]


@inlined
def is_grazed(image: HeightImage, x: float, y: float, top: float) -> bool:
    return image.eye[2] - top < _GRAZING * math.hypot(x - image.eye[0], y - image.eye[1])


@kernel
def summits(
    image: HeightImage, points: np.ndarray, size: float
) -> list[tuple[float, float, float]]:
    """The highest place of each thing whose top may not look level: edge-on, or blurred."""
    count = int(max(image.ground.shape) * GROUND_CELL / size) + 4
    highest = np.zeros((count, count, 3))
    for x, y, height, raised in points.reshape(-1, 4):
        # In lengths: blur leaves a top this high, and rounds it off once it is over 0.06 wide.
        if raised > 0.6 * size:
            i, j = int(x / size + count / 2), int(y / size + count / 2)
            inside = 0 < i < count - 1 and 0 < j < count - 1
            is_vague = image.blur * image.pixel > 0.06 * size or is_grazed(image, x, y, height)
            if inside and height > highest[i, j, 2] and is_vague:
                highest[i, j, 0], highest[i, j, 1], highest[i, j, 2] = x, y, height
    summits = []
    for i in range(1, count - 1):
        for j in range(1, count - 1):
            top = highest[i, j, 2]
            if top > 0 and top > highest[i - 1 : i + 2, j - 1 : j + 2, 2].max() - 0.1 * size:
                summits.append((highest[i, j, 0], highest[i, j, 1], top))
    return summits


def step_for(image: HeightImage, shapes: Iterable[Shape]) -> int:
    """The `step` that leaves about seven points across the narrowest."""
    size = min((math.sqrt(math.prod(shape.extent[:2])) for shape in shapes), default=USUAL_SIZE)
    return max(1, int(size / 7 / image.pixel))
