"""Moves a solid until it explains its patch best, and then says how well it does.

This is Gauss-Newton on heights and on the outline of the solid's colour, with robust weights. The
solid may stretch and round off as it goes, which is how a bar or a cylinder gives itself away.
"""

from __future__ import annotations

import math

import numpy as np
from numpy import float32 as f32

from ros_blocks.perception.fitting import inspection as at
from ros_blocks.perception.fitting.paint import (
    MOST_SHIFT,
    SHARE,
    UNLIKE,
    WEIGHT,
    paint_of,
    registration,
)
from ros_blocks.perception.fitting.patch import EDGE_NOISE, OUTLIER, Patch, patch_round
from ros_blocks.perception.fitting.rendering import cast, compose, dot, smooth
from ros_blocks.perception.fitting.solids import (
    DISC,
    HALF_X,
    HALF_Y,
    HEIGHT,
    PROFILE,
    ROLLER,
    SQUARE,
    TOP,
    YAW,
    Fit,
    Rays,
    X,
    Y,
)
from ros_blocks.perception.table.height_image import HeightImage, inlined, kernel, vectorised

# The unknowns. Lengths are in samples, and so is the turn of a corner. A camera's depth makes
# things swell or shrink, and its colour lies some way across and down from its depth.
_ALONG, _ASIDE, _TURN, _RISE, _LONGER, _WIDER, _ROUND, _SWELL, _BLUR, _ACROSS, _DOWN = range(11)
_UNKNOWNS = 11
# What a solid is drawn on: a column of its outline, nothing, or such a column in its own colour.
_COLUMN, _ALONE, _PAINTED_COLUMN = range(3)
# What each is expected to differ by: in the solid's widths, in the camera's blurs, and outright.
_SPREADS = np.array(
    [(0.1, 0, 0)] * 3
    + [(0.04, 0.3, 0), (0.04, 0, 0), (0.04, 0, 0), (0, 0, 0.6), (0, 0.4, 0.02), (0, 0.3, 0.02)]
    + [(0, 1, 0.05)] * 2
)
# In samples: the longest step, and one so short that the fit has settled. It gets this many.
_LONGEST, _SETTLED, _ROUNDS = 1.5, 0.06, 7
# The standard deviation of a sample's share of the solid's colour.
_COLOUR_NOISE = 0.4
# In samples: how much a real camera blurs its colours.
_COLOUR_BLUR = 0.5
# A solid is not worth fitting if this share of its rays goes through it at the start.
_HOPELESS = 0.35
# A block is drawn on no column only if that leaves less than this share of the misfit.
_BETTER = 0.85
# The inverse variance of an unknown that is not to change.
_FIXED = 1e6


@kernel
def refined(
    image: HeightImage, others: np.ndarray, start: np.ndarray, ground: float, moves: bool
) -> tuple[np.ndarray, Rays, Fit]:
    """The solid's better row, if it `moves`, and what its rays say of it there."""
    patch, solid, base, drawn = _begin(image, others, start, ground)
    rays, count = at.shares(patch, solid, drawn)[0], len(patch.heights)
    paint, is_one_paint = paint_of(patch, solid, drawn, base == _COLUMN)
    if is_one_paint:
        base = _PAINTED_COLUMN
        _draw(patch, solid, base, patch.blur, drawn, np.empty(count, f32))
    usable = at.near_edges(patch, solid, at.surroundings(patch, solid, drawn[1], paint[UNLIKE]))
    layers, found = np.zeros((_UNKNOWNS + 3, 2, count), f32), np.zeros(_UNKNOWNS)
    slopes, misses, weights, spare = layers[:_UNKNOWNS], layers[-3], layers[-2], layers[-1]
    spreads = np.empty(_UNKNOWNS)
    for k in range(_UNKNOWNS):
        width = 2 * solid[HALF_X if k == _LONGER else HALF_Y] / patch.spacing
        spreads[k] = _SPREADS[k, 0] * width + _SPREADS[k, 1] * patch.blur + _SPREADS[k, 2]
    moves, moved, normal = (
        moves and rays.through < _HOPELESS,
        math.inf,
        np.zeros((_UNKNOWNS, _UNKNOWNS)),
    )
    # A neighbour of the same colour would draw that search its way.
    if moves and usable[0].min():
        found[_ACROSS], found[_DOWN] = registration(patch, drawn[0], paint, spreads[_ACROSS])
    # A square that is turned the wrong way looks round, so it may round off only once it is placed.
    last = np.zeros(_UNKNOWNS)
    roundness, spreads[_ROUND] = spreads[_ROUND], _FIXED**-0.5
    for turn in range(_ROUNDS * moves):
        # The slopes take most of the time, and change little within a third of a sample.
        _linearise(patch, solid, base, found, moved > 0.3 + patch.blur / 2, drawn, slopes, spare[0])
        moved = 0.0 if moved > 0.3 + patch.blur / 2 else moved
        _compare(patch, solid, paint, usable, found, drawn, slopes, misses, weights)
        change = _step(slopes, misses, weights, spreads, found, normal, spare)
        for k in range(_RISE):
            # A sharp edge tells which way to go but not how far, so steps that agree grow longer.
            is_slow = change[k] * last[k] > 0 and abs(change[k]) > 0.5 * abs(last[k])
            last[k], change[k] = change[k], change[k] * (2.5 if is_slow else 1)
        longest = 0.0
        for k in range(_ROUND + 1):
            longest = max(longest, abs(change[k]))
        change[_BLUR] = max(change[_BLUR], -patch.blur - found[_BLUR])
        for k in range(_UNKNOWNS):
            change[k] /= max(1.0, longest / _LONGEST)
            found[k] += change[k]
        _move(solid, change, patch.spacing)
        moved += longest
        if longest < _SETTLED and spreads[_ROUND] == roundness:
            break
        if longest < 4 * _SETTLED or turn >= _ROUNDS // 2:
            spreads[_ROUND] = roundness
    _linearise(patch, solid, base, found, False, drawn, slopes, spare[0])
    rays, scatter = at.shares(patch, solid, drawn)
    around = at.surroundings(patch, solid, drawn[1], paint[UNLIKE])
    misdrawn = 0.0
    for i in range(count):
        misdrawn += misses[0, i] ** 2 * paint[WEIGHT, i] * usable[0, i]
    has_colour = dot(patch.colours[3], drawn[0]) > 0
    outline = has_colour * (misdrawn / (dot(drawn[0], drawn[0]) + 1) + 1 - paint[WEIGHT].max())
    size = 2 * start[HALF_Y] / patch.spacing
    # A side that something touches shows too little of its length or its curve.
    free = [around[at.TOUCHES, k] < at.OPEN for k in range(4)]
    curve = found[_ROUND] * min(1, (free[0] + free[1] + free[2] + free[3]) / 2)
    seamless = around[at.SEAMLESS] * (around[at.BROKEN] < at.SEAM)
    fit = Fit(
        (solid[HALF_X] / start[HALF_X] - 1) * (free[0] and free[1]),
        (solid[HALF_Y] / start[HALF_Y] - 1) * (free[2] and free[3]),
        curve,
        scatter,
        outline,
        (patch.blur + found[_BLUR]) / size,
        (
            around[at.RUNS_ON, 0] + around[at.RUNS_ON, 1],
            around[at.RUNS_ON, 2] + around[at.RUNS_ON, 3],
        ),
        (seamless[0], seamless[1], seamless[2], seamless[3], 1.0 * is_one_paint),
        around[at.CROWDED].sum(),
        (normal[_ALONG, _ALONG] * size**2 + 1, normal[_ASIDE, _ASIDE] * size**2 + 1),
    )
    if moves:
        # Where only one of two sides shows, its place follows from the size of its kind.
        pull = np.zeros(_UNKNOWNS)
        for k in (_LONGER, _WIDER):
            normal[k, k], pull[k] = _FIXED, -_FIXED * found[k]
        _move(solid, _solved(normal, pull), patch.spacing)
    solid[X], solid[Y], solid[TOP] = solid[X] + start[X], solid[Y] + start[Y], solid[TOP] + ground
    return solid, rays, fit


@kernel
def _begin(
    image: HeightImage, others: np.ndarray, start: np.ndarray, ground: float
) -> tuple[Patch, np.ndarray, int, np.ndarray]:
    """The patch, the solid in the patch's frame, what it is drawn on, and its picture."""
    patch, solid = patch_round(image, others, start, ground), start.copy()
    solid[X], solid[Y], solid[TOP] = 0.0, 0.0, start[TOP] - ground
    pictures, costs = np.empty((3, 2, len(patch.heights)), f32), np.zeros(2)
    # What a block stands on is found later, but most likely it is a block of the same outline.
    for k in range(1 + (solid[TOP] > 1.3 * solid[HEIGHT])):
        _draw(patch, solid, k, patch.blur, pictures[k], pictures[2, 0])
        for i in range(len(patch.heights)):
            miss = (patch.heights[i] - pictures[k, 1, i]) / (OUTLIER * patch.deviation[i])
            # Seeing through a solid counts against it more than an unexplained reading does.
            costs[k] += patch.valid[i] * min(miss * miss, 1 if miss > 0 else 2)
    base = _ALONE if 0 < costs[_ALONE] < _BETTER * costs[_COLUMN] else _COLUMN
    return patch, solid, base, pictures[base]


@inlined
def _move(solid: np.ndarray, change: np.ndarray, spacing: float) -> None:
    cos, sin = math.cos(solid[YAW]), math.sin(solid[YAW])
    solid[X] += spacing * (change[_ALONG] * cos - change[_ASIDE] * sin)
    solid[Y] += spacing * (change[_ALONG] * sin + change[_ASIDE] * cos)
    solid[YAW] += spacing * change[_TURN] / solid[HALF_X]
    for unknown, column in ((_RISE, TOP), (_LONGER, HALF_X), (_WIDER, HALF_Y)):
        solid[column] = max(solid[column] + spacing * change[unknown], spacing)


@vectorised
def _draw(
    patch: Patch, solid: np.ndarray, base: int, blur: float, out: np.ndarray, spare: np.ndarray
) -> None:
    bottom = max(solid[TOP] - solid[HEIGHT], 0.0)
    foot = 0.0 if base != _ALONE and solid[PROFILE] != ROLLER else bottom
    cast(patch.slopes, patch.eye, solid, foot, patch.spacing, out)
    # Within 0.3 heights of the table, it stands on that, and on no column.
    low = bottom * (base == _COLUMN and bottom > foot + 0.3 * solid[HEIGHT])
    compose(patch.slopes, patch.behind, solid, low, patch.spacing, out)
    smooth(out[0], patch.width, min(patch.blur, _COLOUR_BLUR), spare)
    smooth(out[1], patch.width, blur, spare)


@kernel
def _linearise(
    patch: Patch,
    solid: np.ndarray,
    base: int,
    found: np.ndarray,
    anew: bool,
    drawn: np.ndarray,
    slopes: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Draws the solid and, if `anew`, finds how that changes with each unknown."""
    blur, width, cover = patch.blur + found[_BLUR], patch.width, drawn[0]
    _draw(patch, solid, base, blur, drawn, spare)
    for unknown in range(_BLUR + 1 if anew else 0):
        changed, change, slope = solid.copy(), np.zeros(_UNKNOWNS), slopes[unknown]
        # In samples: short enough to be linear, and long enough to show in the picture.
        step = change[unknown] = 1.0 if unknown == _ROUND else 0.25
        _move(changed, change, patch.spacing)
        if unknown == _ROUND:
            # No fit stretches a square that far, so it would round off to a roller.
            is_oblong = solid[HALF_X] > 1.4 * solid[HALF_Y]
            changed[PROFILE] = SQUARE if solid[PROFILE] else ROLLER if is_oblong else DISC
            # A disc of the same area differs in nothing but its curve.
            if not is_oblong:
                scale = (4 / math.pi) ** (-0.5 if solid[PROFILE] else 0.5)
                changed[HALF_X], changed[HALF_Y] = scale * solid[HALF_X], scale * solid[HALF_Y]
        if unknown == _SWELL:
            _combine(slope[1], 0.0, slopes[_LONGER, 1], 1.0)
            _combine(slope[1], 1.0, slopes[_WIDER, 1], 1.0)
        else:
            _draw(patch, changed, base, blur + change[_BLUR], slope, spare)
            _combine(slope.ravel(), 1 / step, drawn.ravel(), -1 / step)
    for i in range(width, len(cover) - width if anew else 0):
        slopes[_ACROSS, 0, i] = (cover[i - 1] - cover[i + 1]) / 2
        slopes[_DOWN, 0, i] = (cover[i - width] - cover[i + width]) / 2
    _combine(drawn.ravel(), 1.0, slopes[_ROUND].ravel(), found[_ROUND])
    _combine(drawn[1], 1.0, slopes[_SWELL, 1], found[_SWELL])


@vectorised
def _combine(values: np.ndarray, weight: float, others: np.ndarray, their_weight: float) -> None:
    a, b = f32(weight), f32(their_weight)
    for i in range(len(values)):
        values[i] = a * values[i] + b * others[i]


@vectorised
def _compare(
    patch: Patch,
    solid: np.ndarray,
    paint: np.ndarray,
    usable: np.ndarray,
    found: np.ndarray,
    drawn: np.ndarray,
    slopes: np.ndarray,
    misses: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Fills in the misses of the colour and of the heights, and their robust weights."""
    one, width, heights = f32(1), patch.width, patch.heights
    across = min(max(found[_ACROSS], -MOST_SHIFT), MOST_SHIFT)
    down = min(max(found[_DOWN], -MOST_SHIFT), MOST_SHIFT)
    shift, u, v = math.floor(down) * width + math.floor(across), f32(across % 1), f32(down % 1)
    first = abs(shift) + width + 1
    upper, lower = paint[SHARE, first + shift :], paint[SHARE, first + shift + width :]
    trust, cover, used = paint[WEIGHT, first + shift :], drawn[0, first:], usable[0, first:]
    missed, weight = misses[0, first:], weights[0, first:]
    for i in range(len(heights) - 2 * first):
        share = (one - v) * ((one - u) * upper[i] + u * upper[i + 1])
        missed[i] = share + v * ((one - u) * lower[i] + u * lower[i + 1]) - cover[i]
        weight[i] = used[i] * trust[i] / (f32(_COLOUR_NOISE**2) + missed[i] * missed[i])
    # Blurred readings repeat each other.
    alone, noise = f32(1 / (1 + 2 * patch.blur**2)), f32(patch.noise)
    too_high = f32(solid[TOP] + OUTLIER * patch.noise * (1 + patch.blur))
    expected, along, aside, missed, weight = (
        drawn[1],
        slopes[_ALONG, 1],
        slopes[_ASIDE, 1],
        misses[1],
        weights[1],
    )
    for i in range(len(heights)):
        missed[i] = heights[i] - expected[i]
    for i in range(len(heights)):
        deviation = noise + f32(EDGE_NOISE) * max(patch.step[i], abs(along[i]) + abs(aside[i]))
        off = missed[i] / (f32(OUTLIER) * deviation)
        counts = (
            patch.valid[i] * (one - patch.beside[i]) * usable[1, i] * f32(heights[i] < too_high)
        )
        deviation *= one + off * off
        weight[i] = alone * counts / (deviation * deviation)


@kernel
def _step(
    slopes: np.ndarray,
    misses: np.ndarray,
    weights: np.ndarray,
    spreads: np.ndarray,
    found: np.ndarray,
    normal: np.ndarray,
    spare: np.ndarray,
) -> np.ndarray:
    """Solves the normal equations, which it leaves in `normal`."""
    weighted, all_weights, pull = spare.ravel(), weights.ravel(), np.empty(_UNKNOWNS)
    for a in range(_UNKNOWNS):
        own = slopes[a].ravel()
        for i in range(len(own)):
            weighted[i] = own[i] * all_weights[i]
        pull[a] = dot(weighted, misses.ravel()) - found[a] / spreads[a] ** 2
        for b in range(a + 1):
            normal[a, b] = normal[b, a] = dot(weighted, slopes[b].ravel())
        normal[a, a] += spreads[a] ** -2
    return _solved(normal, pull)


@kernel
def _solved(normal: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """By elimination, as `normal` is positive definite. NumPy's solver is slow to compile."""
    matrix, found = normal.copy(), pull.copy()
    for pivot in range(_UNKNOWNS):
        for row in range(_UNKNOWNS):
            factor = matrix[row, pivot] / matrix[pivot, pivot] * (row != pivot)
            found[row] -= factor * found[pivot]
            for column in range(pivot, _UNKNOWNS):
                matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(_UNKNOWNS):
        found[row] /= matrix[row, row]
    return found
