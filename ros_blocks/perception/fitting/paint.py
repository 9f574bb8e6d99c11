"""Where a patch has its solid's colour. That outline is sharper than the one in the depth."""

from __future__ import annotations

import math

import numpy as np
from numpy import float32 as f32

from ros_blocks.perception.fitting.patch import OUTLIER, Patch
from ros_blocks.perception.fitting.rendering import cast, dot, erode
from ros_blocks.perception.fitting.solids import HEIGHT, TOP
from ros_blocks.perception.table.height_image import kernel, vectorised

SHARE, WEIGHT, UNLIKE = range(3)
"""For each sample: its share of the solid's colour, how much it tells of the outline, and how
unlike the solid it is."""
SAME_PAINT = 1.5
"""The most that one paint is unlike itself."""
# One unit of that is this many of the camera's levels, and this share of the paint's brightness.
_DARK, _HUE = 8.0, 0.07
# How much a change of shade counts, beside as large a change of hue.
_SHADE = 0.05
# The solid's share must be this much higher on it than round it, to be trusted at all, and fully.
_CONTRAST = 0.3, 0.7
# In samples: the furthest that colour is sought from its depth.
MOST_SHIFT = 4


@kernel
def paint_of(
    patch: Patch, solid: np.ndarray, drawn: np.ndarray, is_column: bool
) -> tuple[np.ndarray, bool]:
    """`drawn` is the solid's cover and the heights that it should give.

    Also whether its colour goes on down the column that it tops.
    """
    colours, heights, count = patch.colours, patch.heights, len(patch.heights)
    layers = np.zeros((8, count), f32)
    paint, bare, core, around, spare = layers[:3], layers[3:5], layers[5], layers[6], layers[7]
    cast(patch.slopes, patch.eye, solid, solid[TOP] - solid[HEIGHT], patch.spacing, bare)
    for i in range(count):
        core[i] = bare[0, i]
    erode(core, patch.width, 1 + (patch.blur > 0.5), spare)
    for i in range(count):
        is_on_it = abs(heights[i] - drawn[1, i]) < OUTLIER * patch.deviation[i]
        core[i] = min(core[i], drawn[0, i]) * colours[3, i] * (1 - patch.inside[i]) * is_on_it
        # The table's colour is wanted. Other things count a hundredth, for when none of it shows.
        is_table = heights[i] < 2 * OUTLIER * patch.noise
        around[i] = colours[3, i] * (drawn[0, i] < 0.01) * (1 if is_table else 0.01)
    on_it, beside = dot(core, colours[3]), dot(around, colours[3])
    if on_it < 4 or beside == 0:
        return paint, False
    _unmix(colours, _commonest(colours, core, spare), _commonest(colours, around, spare), paint)
    share, weight = paint[SHARE], paint[WEIGHT]
    contrast = dot(core, share) / on_it - dot(around, share) / beside
    trust = min(max(contrast - _CONTRAST[0], 0) / (_CONTRAST[1] - _CONTRAST[0]), 1)
    # Where the same paint goes on all round, it shows no outline.
    erode(weight, patch.width, 2, spare)
    too_high = solid[TOP] + OUTLIER * patch.noise * (1 + patch.blur)
    # In heights below its top: the block beneath, clear of both seams. Most must have its paint.
    beneath = painted = 0.0
    for i in range(count if is_column else 0):
        if (
            1.1 < (solid[TOP] - drawn[1, i]) / solid[HEIGHT] < 1.7
            and heights[i] > 2 * OUTLIER * patch.noise
        ):
            beneath, painted = beneath + 1, painted + share[i] * trust
    is_one_paint = painted > 0.7 * beneath + 2
    for i in range(count):
        in_front = heights[i] > max(bare[1, i], patch.behind[i]) + OUTLIER * patch.deviation[i]
        is_a_neighbour = (patch.inside[i] * max(patch.beside[i], not is_one_paint) > 0) & (
            bare[0, i] < 0.5
        )
        is_hidden = (heights[i] > too_high) | (in_front if share[i] < 0.5 else is_a_neighbour)
        weight[i] = 0 if is_hidden else trust * colours[3, i] * max(1 - 1.5 * weight[i], 0)
    return paint, is_one_paint


@kernel
def registration(
    patch: Patch, cover: np.ndarray, paint: np.ndarray, spread: float
) -> tuple[int, int]:
    """How many samples across and down the colour lies from the depth, roughly."""
    reach, trust = min(int(3 * spread), MOST_SHIFT), paint[WEIGHT].max()
    edge, best = reach * (patch.width + 1), (-math.inf, 0, 0)
    for down in range(-reach, reach + 1):
        for across in range(-reach, reach + 1):
            shifted = paint[SHARE, edge + down * patch.width + across :]
            shared = dot(cover[edge : len(cover) - edge], shifted) * trust
            score = shared - (down * down + across * across) / (2 * spread) ** 2
            if score > best[0]:
                best = score, across, down
    return best[1], best[2]


@vectorised
def _commonest(colours: np.ndarray, weights: np.ndarray, near: np.ndarray) -> tuple[f32, f32, f32]:
    """A mean that is drawn towards the commonest colour, away from a glint or a neighbour."""
    reds, greens, blues, red, green, blue = (
        colours[0],
        colours[1],
        colours[2],
        f32(0),
        f32(0),
        f32(0),
    )
    for turn in range(4):
        sharp = f32((3 * _DARK) ** -2 if turn else 0)
        for i in range(len(near)):
            r, g, b = reds[i] - red, greens[i] - green, blues[i] - blue
            apart = f32(1) + (r * r + g * g + b * b) * sharp
            near[i] = weights[i] / (apart * apart)
        total = dot(near, colours[3])
        red, green, blue = (
            f32(dot(reds, near) / total),
            f32(dot(greens, near) / total),
            f32(dot(blues, near) / total),
        )
    return red, green, blue


@vectorised
def _unmix(
    colours: np.ndarray, own: tuple[f32, ...], table: tuple[f32, ...], paint: np.ndarray
) -> None:
    """Takes each colour for a mix of the two, either of which may be in shade."""
    (r, g, b), (r2, g2, b2), zero, one = own, table, f32(0), f32(1)
    # Three levels are added, so that black divides by no zero.
    bright, other = r * r + g * g + b * b + f32(9), r2 * r2 + g2 * g2 + b2 * b2 + f32(9)
    # Where the two have one hue, only the wish that the shares add up to 1 tells them apart.
    wish = f32(_SHADE**2) * (bright + other)
    a, both, d = bright + wish, r * r2 + g * g2 + b * b2 + wish, other + wish
    scale, norm = one / (a * d - both * both), one / (f32(_DARK) + f32(_HUE) * np.sqrt(bright))
    reds, greens, blues, shown = colours[0], colours[1], colours[2], colours[3]
    share, copy, unlike = paint[SHARE], paint[WEIGHT], paint[UNLIKE]
    for i in range(len(share)):
        x, y, z = reds[i], greens[i], blues[i]
        mine, theirs = x * r + y * g + z * b + wish, x * r2 + y * g2 + z * b2 + wish
        p, q = (mine * d - theirs * both) * scale, (theirs * a - mine * both) * scale
        u, v, w = x - p * r - q * r2, y - p * g - q * g2, z - p * b - q * b2
        is_of_them = min(max(f32(2) - np.sqrt(u * u + v * v + w * w) * norm, zero), one)
        share[i] = copy[i] = shown[i] * is_of_them * min(max(p / max(p + q, f32(0.2)), zero), one)
    for i in range(len(share)):
        # Sides are darker than tops, by up to this much.
        shade = min(max((reds[i] * r + greens[i] * g + blues[i] * b) / bright, f32(0.6)), f32(1.4))
        u, v, w = reds[i] - shade * r, greens[i] - shade * g, blues[i] - shade * b
        unlike[i] = shown[i] * np.sqrt(u * u + v * v + w * w) * norm
