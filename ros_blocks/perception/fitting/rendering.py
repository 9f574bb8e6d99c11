"""What the camera should see of a solid: along each ray of a small patch, and after its blur.

A patch is flat, row after row. Its heights are above the table, and its places are from where the
solid first was. Edges are one sample wide, so that the picture changes smoothly with the pose.
"""

from __future__ import annotations

import math

import numpy as np
from numpy import float32 as f32

from ros_blocks.perception.fitting.solids import (
    DISC,
    HALF_X,
    HALF_Y,
    PROFILE,
    ROLLER,
    SQUARE,
    TOP,
    YAW,
    X,
    Y,
)
from ros_blocks.perception.table.height_image import inlined_vectorised, vectorised
from ros_blocks.world.pose import Vector

_HALF, _ONE, _ZERO, _TINY = f32(0.5), f32(1), f32(0), f32(1e-6)


@vectorised
def cast(
    slopes: np.ndarray, eye: Vector, solid: np.ndarray, foot: float, spacing: float, out: np.ndarray
) -> None:
    """`slopes` has the change of each ray's x and y with height.

    `out` gets the share of each sample that the solid covers, down to `foot`, and the height at
    which the ray comes within its sides. That is above its top for a ray that meets the top.
    """
    x_slopes, y_slopes, cover, surface, sharp = (
        slopes[0],
        slopes[1],
        out[0],
        out[1],
        f32(1 / spacing),
    )
    hx, hy, hz = f32(solid[HALF_X]), f32(solid[HALF_Y]), f32((solid[TOP] - foot) / 2)
    cos, sin, middle = f32(math.cos(solid[YAW])), f32(math.sin(solid[YAW])), f32(foot) + hz
    pose = f32(solid[X] - eye[0]), f32(solid[Y] - eye[1]), middle - f32(eye[2]), cos, sin
    # A slanting view sees less of each metre along it.
    centre = len(cover) // 2
    sharp_a = sharp / f32(math.hypot(1, x_slopes[centre] * cos + y_slopes[centre] * sin))
    sharp_b = sharp / f32(math.hypot(1, y_slopes[centre] * cos - x_slopes[centre] * sin))
    # A branch within a loop would keep it from using vector instructions.
    for i in range(len(cover) if solid[PROFILE] == SQUARE else 0):
        a, b, da, db = _in_its_frame(x_slopes[i], y_slopes[i], pose)
        pace_a, pace_b = abs(da) + _TINY, abs(db) + _TINY
        across = (abs(a * db - b * da) - hx * pace_b - hy * pace_a) / (pace_a + pace_b) * sharp
        past_a, past_b = abs(a) - hx - pace_a * hz, abs(b) - hy - pace_b * hz
        cover[i] = _share(max(max(past_a * sharp_a, past_b * sharp_b), across))
        surface[i] = middle + max(min(_leaves(a, da, hx), _leaves(b, db, hy)), -hz)
    for i in range(len(cover) if solid[PROFILE] == DISC else 0):
        a, b, da, db = _in_its_frame(x_slopes[i], y_slopes[i], pose)
        u, v, du, dv = a / hx, b / hy, da / hx, db / hy
        pace = du * du + dv * dv + _TINY
        nearest = -(u * du + v * dv) / pace
        t = min(max(nearest, -hz), hz)
        off_axis = np.sqrt((u + t * du) * (u + t * du) + (v + t * dv) * (v + t * dv))
        cover[i] = _share((off_axis - _ONE) * hy * sharp)
        chord = np.sqrt(max(nearest * nearest - (u * u + v * v - _ONE) / pace, _ZERO))
        surface[i] = middle + max(nearest + chord, -hz)
    for i in range(len(cover) if solid[PROFILE] == ROLLER else 0):
        a, b, da, db = _in_its_frame(x_slopes[i], y_slopes[i], pose)
        pace = db * db / (hy * hy) + _ONE / (hz * hz)
        nearest, off_axis = -b * db / (hy * hy * pace), abs(b) / (hy * hz * np.sqrt(pace))
        chord = np.sqrt(max(_ONE - off_axis * off_axis, _ZERO) / pace)
        past_a = abs(a + da * nearest) - hx - abs(da) * chord
        cover[i] = _share(max((off_axis - _ONE) * hy * sharp, past_a * sharp_a))
        surface[i] = middle + max(min(_leaves(a, da, hx), nearest + chord), -hz)


@inlined_vectorised
def _in_its_frame(x_slope: f32, y_slope: f32, pose: tuple[f32, ...]) -> tuple[f32, f32, f32, f32]:
    """A ray's place at the solid's middle height, and its slopes, along the solid's own axes."""
    dx, dy, cos, sin = x_slope * pose[2] - pose[0], y_slope * pose[2] - pose[1], pose[3], pose[4]
    return (
        dx * cos + dy * sin,
        dy * cos - dx * sin,
        x_slope * cos + y_slope * sin,
        y_slope * cos - x_slope * sin,
    )


@inlined_vectorised
def _leaves(place: f32, slope: f32, half: f32) -> f32:
    """How far above the middle a ray passes out from between two opposite sides."""
    return (half - (place if slope > _ZERO else -place)) / (abs(slope) + _TINY)


@inlined_vectorised
def _share(outside: f32) -> f32:
    return min(max(_HALF - outside, _ZERO), _ONE)


@vectorised
def compose(
    slopes: np.ndarray,
    behind: np.ndarray,
    solid: np.ndarray,
    low: float,
    spacing: float,
    out: np.ndarray,
) -> None:
    """Turns what `cast` gave into the cover of the part that shows above `low`, and the heights."""
    x_slopes, y_slopes, cover, surface = slopes[0], slopes[1], out[0], out[1]
    top, lowest, sharp = f32(solid[TOP]), f32(low), f32(1 / spacing)
    least = f32(1 if solid[PROFILE] == ROLLER else 1e-3)
    for i in range(len(behind)):
        level, slope = (
            max(min(behind[i], top), lowest),
            x_slopes[i] * x_slopes[i] + y_slopes[i] * y_slopes[i] + least,
        )
        # In samples, from where its side sinks behind something.
        clear = (surface[i] - level) * sharp * np.sqrt(slope / (_ONE + slope))
        shown = min(max(surface[i], behind[i]), top)
        surface[i] = behind[i] + cover[i] * (shown - behind[i])
        cover[i] = min(cover[i], _share(-clear) if level > _ZERO else _ONE)


@vectorised
def smooth(values: np.ndarray, width: int, blur: float, spare: np.ndarray) -> None:
    """A Gaussian blur, in place. The outermost samples get less of it."""
    # 2.2 deviations hold 97% of the kernel.
    reach = min(int(2.2 * blur + 0.5), width // 4, len(values) // width // 4)
    total = 1.0
    for k in range(1, reach + 1):
        total += 2 * math.exp(-0.5 * (k / blur) ** 2)
    for step in (1, width):
        for i in range(len(values) if reach else 0):
            spare[i] = values[i]
        inner, middle = values[reach * step : len(values) - reach * step], spare[reach * step :]
        for k in range(1, reach + 1):
            weight = f32(math.exp(-0.5 * (k / blur) ** 2) / total)
            before, after = spare[(reach - k) * step :], spare[(reach + k) * step :]
            for i in range(len(inner)):
                inner[i] += weight * (before[i] + after[i] - middle[i] - middle[i])


@vectorised
def erode(values: np.ndarray, width: int, reach: int, spare: np.ndarray) -> None:
    """Each value becomes the least within `reach` samples, in place."""
    for step in (1, width):
        for i in range(len(values)):
            spare[i] = values[i]
        for k in range(1, reach + 1):
            shifted, from_later = values[k * step :], spare[k * step :]
            for i in range(len(shifted)):
                shifted[i] = min(shifted[i], spare[i])
            for i in range(len(shifted)):
                values[i] = min(values[i], from_later[i])


@vectorised
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Over the length of `a`."""
    total = f32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)
