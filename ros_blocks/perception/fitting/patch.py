"""What the camera did see round a supposed solid, on a coarse grid of its pixels."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from ros_blocks.perception.fitting.rendering import cast, erode
from ros_blocks.perception.fitting.solids import HALF_X, HALF_Y, HEIGHT, TOP, YAW, X, Y
from ros_blocks.perception.table.height_image import (
    HeightImage,
    inlined,
    kernel,
    noise_at,
    project,
    spacing_at,
)
from ros_blocks.world.pose import Vector

MARGIN = 0.4
"""In a solid's own widths: how far round it we look, to see whether its surface goes on."""
OUTLIER = 3.0
"""A reading that is this many standard deviations off is of something else."""
EDGE_NOISE = 0.3
"""At an edge, the share of the step in height by which a reading may be off."""
# Samples across a solid. More cost time, and fit a cube no better.
_ACROSS = 11
# How far real faces are from flat: as a share of their length, and in metres.
_UNEVEN, _ROUGH = 0.015, 0.0005
# In metres: higher than any reading.
_NONE = f32(9.0)


class Patch(NamedTuple):
    """Flat arrays, row after row. Heights are above the table."""

    slopes: np.ndarray
    """As `cast` takes them."""
    eye: Vector
    colours: np.ndarray
    """Red, green and blue; and then 1, or 0 where there is no colour."""
    heights: np.ndarray
    valid: np.ndarray
    """1, or 0 for a hole."""
    outside: np.ndarray
    """1 beyond the image's edge, and else 0."""
    claimed: np.ndarray
    """1 where the reading belongs to another solid, and else 0."""
    inside: np.ndarray
    """The same, without that solid's blurred rim."""
    beside: np.ndarray
    """As `claimed`, without the solids that are wholly lower than this one."""
    behind: np.ndarray
    """What would be seen without the solid: the lowest height close by."""
    step: np.ndarray
    """How much the heights differ about each sample."""
    deviation: np.ndarray
    """The standard deviation of each height."""
    width: int
    spacing: float
    noise: float
    blur: float
    """In samples."""


@kernel
def patch_round(image: HeightImage, others: np.ndarray, solid: np.ndarray, ground: float) -> Patch:
    x, y, top, size = solid[X], solid[Y], solid[TOP], 2 * math.sqrt(solid[HALF_X] * solid[HALF_Y])
    pixel = max(spacing_at(image, x, y, top), 1e-4)
    eye = image.eye[0] - x, image.eye[1] - y, abs(image.eye[2] - top)
    # A slanting view sees less of a top, which matters unless blur is coarser still.
    slant = math.sqrt(eye[2] / math.sqrt(eye[0] ** 2 + eye[1] ** 2 + eye[2] ** 2))
    stride = max(1, round(size * min(slant + image.blur / 4, 1) / _ACROSS / pixel - 0.2))
    spacing, blur = stride * pixel, image.blur / stride
    left, high, right, low = bounds(image, solid, MARGIN * 2 * solid[HALF_Y] + (1 + blur) * spacing)
    # A solid beside the camera would fill any number of samples.
    width = min(max(int((right - left) / stride) + 1, 12), 8 * _ACROSS)
    count = width * min(max(int((low - high) / stride) + 1, 12), 8 * _ACROSS)
    noise = math.hypot(noise_at(image, x, y, top), _UNEVEN * size + _ROUGH)
    f = np.zeros((17, count), f32)
    patch = Patch(
        f[0:2],
        (image.eye[0] - x, image.eye[1] - y, image.eye[2] - ground),
        f[2:6],
        f[6],
        f[7],
        f[8],
        f[9],
        f[10],
        f[11],
        f[12],
        f[13],
        f[14],
        width,
        spacing,
        noise,
        blur,
    )
    _read(image, patch, int(left), int(high), stride, ground)
    heights, valid, behind, step = patch.heights, patch.valid, patch.behind, patch.step
    for i in range(count):
        behind[i] = heights[i] if valid[i] else _NONE
        step[i] = -heights[i] if valid[i] else _NONE
    erode(behind, width, 1, f[15])
    erode(step, width, 1, f[15])
    for i in range(count):
        step[i] = max(-step[i] - behind[i] - 2 * noise, 0)
        patch.deviation[i] = noise + EDGE_NOISE * step[i]
    erode(behind, width, int(1.5 * blur + 1), f[15])
    for i in range(count):
        # The least of several readings is too low by about their noise.
        least = min(behind[i] + noise, heights[i] if valid[i] else _NONE)
        behind[i] = least if 2 * noise < least < _NONE else 0
    _claim(patch, others, solid, ground, f[15:])
    return patch


@inlined
def bounds(
    image: HeightImage, solid: np.ndarray, margin: float
) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of its picture, were it wider by `margin` all round."""
    cos, sin = math.cos(solid[YAW]), math.sin(solid[YAW])
    left = high = math.inf
    right = low = -math.inf
    for corner in range(8):
        a = (solid[HALF_X] + margin) * (corner % 2 * 2 - 1)
        b = (solid[HALF_Y] + margin) * (corner // 2 % 2 * 2 - 1)
        z = solid[TOP] - solid[HEIGHT] * (corner // 4)
        u, v = project(image, solid[X] + a * cos - b * sin, solid[Y] + a * sin + b * cos, z)
        left, right, high, low = min(left, u), max(right, u), min(high, v), max(low, v)
    return max(left, -1e5), max(high, -1e5), min(right, 1e5), min(low, 1e5)


@inlined
def _read(
    image: HeightImage, patch: Patch, left: int, high: int, stride: int, ground: float
) -> None:
    """Each sample is the mean of four pixels about its middle."""
    slopes, colours, heights, c = patch.slopes, patch.colours, image.heights, image.colours
    r, half, inset = image.rays, (stride - 1) / 2, stride // 4
    i = -1
    for row in range(high, high + len(patch.heights) // patch.width * stride, stride):
        for column in range(left, left + patch.width * stride, stride):
            i, u, v = i + 1, column + half, row + half
            # A ray that hardly falls is given 1°, so that its slope stays finite.
            fall = 1 / min(r[6] * u + r[7] * v + r[8], -0.02)
            slopes[0, i] = (r[0] * u + r[1] * v + r[2]) * fall
            slopes[1, i] = (r[3] * u + r[4] * v + r[5]) * fall
            if not (0 <= row <= len(heights) - stride and 0 <= column <= heights.shape[1] - stride):
                patch.outside[i] = 1
                continue
            total, readings, red, green, blue, shown = 0.0, 0, 0, 0, 0, 0
            for down in (np.uint64(row + inset), np.uint64(row + stride - 1 - inset)):
                for across in (np.uint64(column + inset), np.uint64(column + stride - 1 - inset)):
                    if not math.isnan(heights[down, across]):
                        total, readings = total + heights[down, across], readings + 1
                    if len(c):
                        one, two, three = c[down, across, 0], c[down, across, 1], c[down, across, 2]
                        # Some drivers blacken a hole.
                        shown += (one | two | three) > 0
                        red, green, blue = red + int(one), green + int(two), blue + int(three)
            if readings:
                patch.heights[i], patch.valid[i] = total / readings - ground, 1
            if shown:
                colours[0, i], colours[1, i] = red / shown, green / shown
                colours[2, i], colours[3, i] = blue / shown, 1


@kernel
def _claim(
    patch: Patch, others: np.ndarray, solid: np.ndarray, ground: float, out: np.ndarray
) -> None:
    """A solid claims the points on it, and those in the veil that blur hangs behind its edges."""
    slopes, heights, claimed, inside = patch.slopes, patch.heights, patch.claimed, patch.inside
    # The veil is under a sample wide, plus the blur.
    rim, middle = (0.7 + patch.blur) * patch.spacing, len(heights) // 2
    x_slope, y_slope, other = slopes[0, middle], slopes[1, middle], solid.copy()
    slope = math.hypot(x_slope, y_slope)
    for k in range(len(others)):
        dx, dy = others[k, X] - solid[X], others[k, Y] - solid[Y]
        rise = others[k, TOP] - others[k, HEIGHT] / 2 - solid[TOP] + solid[HEIGHT] / 2
        # In half lengths: to the patch's corner, and to the other's. Any further one cannot show.
        reach = 2.4 * solid[HALF_X] + 1.5 * others[k, HALF_X]
        reach += slope * (solid[HEIGHT] + others[k, HEIGHT]) / 2
        if (dx - x_slope * rise) ** 2 + (dy - y_slope * rise) ** 2 > reach**2:
            continue
        for column in range(len(other)):
            other[column] = others[k, column] + rim * (column in (HALF_X, HALF_Y))
        other[X], other[Y], other[TOP] = dx, dy, other[TOP] - ground
        # With so soft an edge, the cover is 0.5 outside the rim and 0.75 inside it.
        cast(slopes, patch.eye, other, other[TOP] - other[HEIGHT], 4 * rim, out)
        low, top, slack = (
            other[TOP] - other[HEIGHT] + patch.noise,
            other[TOP],
            OUTLIER * patch.noise,
        )
        # One that it stands on is a whole height lower.
        is_level = others[k, TOP] > solid[TOP] - 0.7 * solid[HEIGHT]
        for i in range(len(heights)):
            cover = out[0, i] * ((low < heights[i]) & (heights[i] < min(out[1, i], top) + slack))
            claimed[i], inside[i] = (
                max(claimed[i], f32(cover > 0.5)),
                max(inside[i], f32(cover > 0.73)),
            )
            patch.beside[i] = max(patch.beside[i], f32(cover > 0.5) * is_level)
