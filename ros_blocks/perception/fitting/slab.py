"""Evidence for a cube whose top and size are given, which leaves a square to find in a plane.

Cubes are passed as rows of x, y, top, size and yaw.
"""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.table.height_image import HeightImage, inlined, kernel, stopped_at

UNSEEN, HOLE, TAKEN, TOP, SIDE, EMPTY = range(6)
# How far below the top the sides are probed, and how far behind a seen side is taken as solid.
_PROBES = (0.3, 0.55, 0.78)
_SKIN = 0.26


@kernel
def neighbours(
    cubes: np.ndarray, x: float, y: float, top: float, size: float, reach: float
) -> np.ndarray:
    """The cubes that share the slab near a place: x, y, half size, cosine and sine of each."""
    near = np.empty((len(cubes), 5))
    count = 0
    for k in range(len(cubes)):
        other = cubes[k, 3]
        shared = min(top, cubes[k, 2]) - max(top - size, cubes[k, 2] - other)
        if (
            shared > 0.3 * min(size, other)
            and math.hypot(cubes[k, 0] - x, cubes[k, 1] - y) < reach + other
        ):
            terms = (
                cubes[k, 0],
                cubes[k, 1],
                other / 2,
                math.cos(cubes[k, 4]),
                math.sin(cubes[k, 4]),
            )
            for column in range(5):
                near[count, column] = terms[column]
            count += 1
    return near[:count]


@inlined
def evidence(
    image: HeightImage, near: np.ndarray, x: float, y: float, top: float, size: float
) -> tuple[float, int, int, int]:
    """Whether the slab is solid (up to 1) or empty (down to -1) at a place, and how we know.

    Also the row and column of a pixel that shows what is there.
    """
    for k in range(len(near)):
        dx, dy = x - near[k, 0], y - near[k, 1]
        if (
            max(abs(dx * near[k, 3] + dy * near[k, 4]), abs(dy * near[k, 3] - dx * near[k, 4]))
            < near[k, 2]
        ):
            return -1.0, TAKEN, -1, -1
    solid = empty = 0
    height, row, column = stopped_at(image, x, y, top)
    kind = HOLE if math.isnan(height) and row >= 0 else UNSEEN
    if height < top - image.tolerance:
        empty += 1
    elif height < top + image.tolerance:
        solid += 1
        kind = TOP
    range_ = math.hypot(x - image.eye[0], y - image.eye[1])
    for depth in _PROBES:
        z = top - depth * size
        height, side_row, side_column = stopped_at(image, x, y, z)
        if height < z:
            empty += 1
        elif height < top - image.tolerance and (height - z) * range_ < _SKIN * size * (
            image.eye[2] - z
        ):
            solid += 1
            if kind != TOP:
                kind, row, column = SIDE, side_row, side_column
    if solid + empty == 0:
        return 0.0, kind, row, column
    return (solid - empty) / (solid + empty), kind if solid > empty else EMPTY, row, column


@inlined
def colour_step(
    image: HeightImage, row: int, column: int, other_row: int, other_column: int
) -> float:
    """How unlike two pixels are. About 1 is a different paint; shade alone counts for less."""
    if image.colours.size == 0:
        return 0.0
    c = image.colours
    r, g, b = c[row, column, 0] + 12.0, c[row, column, 1] + 12.0, c[row, column, 2] + 12.0
    r2, g2, b2 = (
        c[other_row, other_column, 0] + 12.0,
        c[other_row, other_column, 1] + 12.0,
        c[other_row, other_column, 2] + 12.0,
    )
    light, light2 = r + g + b, r2 + g2 + b2
    hue = abs(r / light - r2 / light2) + abs(g / light - g2 / light2) + abs(b / light - b2 / light2)
    return hue / 0.16 + abs(light - light2) / (light + light2) / 0.3
