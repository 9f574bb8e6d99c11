"""Compares a patch with what its solid should look like: along its rays, and past its sides."""

from __future__ import annotations

import math

import numpy as np
from numpy import float32 as f32

from ros_blocks.perception.fitting.paint import SAME_PAINT
from ros_blocks.perception.fitting.patch import MARGIN, OUTLIER, Patch
from ros_blocks.perception.fitting.rendering import cast
from ros_blocks.perception.fitting.solids import (
    HALF_X,
    HALF_Y,
    HEIGHT,
    PROFILE,
    ROLLER,
    TOP,
    YAW,
    Rays,
    X,
    Y,
)
from ros_blocks.perception.table.height_image import inlined, kernel

RUNS_ON, SEAMLESS, TOUCHES, BROKEN, CROWDED = range(5)
"""The rows that `surroundings` gives. For each side, the share of it that goes on into a like
surface that is no block, that does so into a block, that anything touches, and that a seam or a
gap breaks; and the share of the whole outline that unexplained things crowd there."""
OPEN = 0.4
"""A side counts as any of those from this share on."""
SEAM = 0.15
"""A seam is narrow, so this share shows one."""
# In a solid's own lengths: how far past its side a surface must go on.
_GOES_ON = 0.2
# How much a thing of another colour counts as crowding, beside one of its own.
_OTHER_PAINT = 0.4


@kernel
def shares(patch: Patch, solid: np.ndarray, drawn: np.ndarray) -> tuple[Rays, float]:
    """Also its top's `scatter`. Every camera is unsure at edges, so only rays well inside count."""
    # The rim is a blurred sample wide. The shares of its height clear the top's edge and the foot.
    inner, rim = solid.copy(), min((0.6 + patch.blur) * patch.spacing, 0.4 * solid[HALF_Y])
    inner[HALF_X], inner[HALF_Y] = solid[HALF_X] - rim, solid[HALF_Y] - rim
    inner[TOP], core = solid[TOP] - 0.1 * solid[HEIGHT], np.empty_like(drawn)
    cast(patch.slopes, patch.eye, inner, solid[TOP] - 0.85 * solid[HEIGHT], patch.spacing, core)
    lowest_top = inner[TOP] - 0.2 * solid[HEIGHT] * (solid[PROFILE] == ROLLER)
    too_high = solid[TOP] + OUTLIER * patch.noise * (1 + patch.blur / 2)
    top = sides = through = blocks = others = missing = outside = squares = 0.0
    for i in range(len(patch.heights)):
        if core[0, i] < 0.5:
            continue
        miss = (patch.heights[i] - drawn[1, i]) / patch.deviation[i]
        is_behind = patch.claimed[i] or (drawn[0, i] < 0.3 and patch.behind[i] > 0)
        if not patch.valid[i]:
            missing, outside = missing + 1, outside + patch.outside[i]
        elif patch.heights[i] > too_high or miss > (-OUTLIER if is_behind else OUTLIER):
            blocks, others = blocks + patch.claimed[i], others + 1 - patch.claimed[i]
        elif miss < -OUTLIER:
            through += 1
        elif core[1, i] > lowest_top:
            top, squares = top + 1, squares + miss * miss
        else:
            sides += 1
    n = max(top + sides + through + blocks + others + missing, 1)
    rays = Rays(top / n, sides / n, through / n, blocks / n, others / n, missing / n, outside / n)
    # Five perfect samples are added, so that a top of very few is not damned by one.
    return rays, math.sqrt(squares / (top + 5))


@inlined
def _from_its_middle(
    patch: Patch, solid: np.ndarray, cos: float, sin: float, i: int, z: float
) -> tuple[float, float]:
    """Where a sample's ray is at a height, along the solid's own axes."""
    dx = patch.eye[0] + patch.slopes[0, i] * (z - patch.eye[2]) - solid[X]
    dy = patch.eye[1] + patch.slopes[1, i] * (z - patch.eye[2]) - solid[Y]
    return dx * cos + dy * sin, dy * cos - dx * sin


@kernel
def surroundings(
    patch: Patch, solid: np.ndarray, expected: np.ndarray, unlike: np.ndarray
) -> np.ndarray:
    cos, sin, counts = math.cos(solid[YAW]), math.sin(solid[YAW]), np.zeros((5, 4))
    size, top, high, slack = 2 * solid[HALF_Y], solid[TOP], solid[HEIGHT], OUTLIER * patch.noise
    # In metres: from just past the fit's error, to the patch's edge.
    near, far = 0.05 * size + 0.5 * patch.spacing, MARGIN * size + patch.spacing
    for i in range(len(expected)):
        z = patch.heights[i]
        if z < top + slack and (z < top - slack or unlike[i] > SAME_PAINT):
            a, b = _from_its_middle(patch, solid, cos, sin, i, top)
            past_a, past_b = abs(a) - solid[HALF_X], abs(b) - solid[HALF_Y]
            if min(past_a, past_b) < -2 * near and -near < max(past_a, past_b) < 2 * near:
                counts[BROKEN, int(a > 0) if past_a > past_b else 2 + int(b > 0)] += 1
        # What is this low is the table's noise, or the blur at a block's foot.
        if z < max(2 * slack, 0.3 * high):
            continue
        # What is higher may hide what goes on beneath it.
        a, b = _from_its_middle(patch, solid, cos, sin, i, min(z, top))
        past_a, past_b = abs(a) - solid[HALF_X], abs(b) - solid[HALF_Y]
        past, aside, is_like = max(past_a, past_b), min(past_a, past_b), unlike[i] < SAME_PAINT
        if past < near:
            continue
        # Its own blur is lower than it, and so is the steep veil of false points behind its edges.
        is_surface = patch.step[i] < 0.7 * high
        is_apart = is_surface and z > expected[i] + 0.25 * high
        side = int(a > 0) if past_a > past_b else 2 + int(b > 0)
        is_level = abs(z - top) < slack and aside < 0
        is_in_line = is_apart and abs(aside) < slack and top - high < z < top
        if past < near + _GOES_ON * size and (is_level or is_in_line):
            counts[SEAMLESS if patch.inside[i] else RUNS_ON, side] += is_like
            counts[TOUCHES, side] += 1
        is_clear_of_it = is_apart or expected[i] < patch.behind[i] + patch.noise / 2
        if (
            past < far
            and is_clear_of_it
            and not patch.claimed[i]
            and (is_surface or z > top - slack)
        ):
            counts[CROWDED, side] += 1 if is_like else _OTHER_PAINT
    slopes, ring = (
        patch.slopes[:, len(expected) // 2],
        4 * (solid[HALF_X] + solid[HALF_Y] + near + far),
    )
    area = patch.spacing**2 * math.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2)
    for row in range(5):
        for side in range(4):
            whole = _GOES_ON * size * 2 * solid[HALF_X if side > 1 else HALF_Y]
            whole = ring * (far - near) if row == CROWDED else whole
            counts[row, side] = min(counts[row, side] * area / whole, 1)
    return counts


@kernel
def near_edges(patch: Patch, solid: np.ndarray, around: np.ndarray) -> np.ndarray:
    """For colours and for heights: 1, but 0 about each side where those go on, and show no edge."""
    # An edge spreads over a sample and a half, and the blur.
    cos, sin, reach = math.cos(solid[YAW]), math.sin(solid[YAW]), (1.5 + patch.blur) * patch.spacing
    usable = np.ones((2, len(patch.heights)), f32)
    for side in range(4):
        is_like = around[RUNS_ON, side] + around[SEAMLESS, side] > OPEN
        for i in range(len(patch.heights) if around[TOUCHES, side] > OPEN else 0):
            z = min(max(patch.heights[i], solid[TOP] - solid[HEIGHT]), solid[TOP])
            place = _from_its_middle(patch, solid, cos, sin, i, z)[side // 2] * (side % 2 * 2 - 1)
            if place > solid[HALF_X + side // 2] - reach:
                usable[0, i], usable[1, i] = usable[0, i] * (not is_like), 0
    return usable
