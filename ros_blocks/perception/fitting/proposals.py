"""Proposes a pose for a block whose top and shape are given, by trying all on a coarse grid."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.fitting.solids import (
    DISC,
    HALF_X,
    HALF_Y,
    HEIGHT,
    PROFILE,
    ROLLER,
    TOP,
    YAW,
    X,
    Y,
)
from ros_blocks.perception.table.height_image import (
    HeightImage,
    inlined,
    kernel,
    place_of,
    spacing_at,
    stopped_at,
)

_UNSEEN, _ON_TOP, _ON_A_SIDE = range(3)
# The grid's cells across a block, and its turns in a quarter.
_CELLS, _TURNS = 10, 9
# A cell inside costs this if it is empty, and a cell of side earns more than one of top.
_EMPTY_COST, _SIDE_WORTH = 2.0, 1.6
# Edges round the rectangle put it at the end of a row of like blocks, and not astride two of them.
_EDGE_WORTH = 0.7
# In a block's own lengths: how far below the top its sides are probed, and how far behind a side
# that is seen it is taken to be solid.
_PROBES, _SKIN = (0.3, 0.55, 0.78), 0.26


@kernel
def best_rectangle(
    image: HeightImage, others: np.ndarray, solid: np.ndarray, reach: float
) -> tuple[float, float, float, float, float]:
    """x, y and yaw of the best within `reach`; then its score, and that without the edges.

    A whole top, and nothing else, scores 1.
    """
    x, y, long, wide = solid[X], solid[Y], 2 * solid[HALF_X], 2 * solid[HALF_Y]
    # Blur takes a rim off a top, and only the middle of a round one is a level rectangle: a square
    # of nearly a disc's area, or the 0.6 of a roller's width that slopes gently.
    rim = min(image.blur * spacing_at(image, x, y, solid[TOP]), 0.25 * wide)
    long = long * (0.85 if solid[PROFILE] == DISC else 1) - rim
    wide = wide * (0.85 if solid[PROFILE] == DISC else 0.6 if solid[PROFILE] == ROLLER else 1) - rim
    cell = math.sqrt(long * wide) / _CELLS
    along, across, shifts = round(long / cell), max(round(wide / cell), 3), int(reach / cell + 0.5)
    radius = (math.hypot(along + 2, across + 2) / 2 + shifts + 1) * cell
    inside, around = _rasters(image, _beside(others, solid, radius), solid, cell, radius)
    sums = np.zeros((2, along + 3 + 2 * shifts, across + 3 + 2 * shifts))
    middle, rows, columns = len(inside) / 2, sums.shape[1] - 1, sums.shape[2] - 1
    turns, best = _TURNS * (1 + (along != across)), (x, y, 0.0, -math.inf, 0.0)
    for turn in range(turns):
        yaw = (turn - turns // 2) * math.pi / 2 / _TURNS
        cos, sin = math.cos(yaw), math.sin(yaw)
        for i in range(rows):
            inside_run = around_run = 0.0
            a = i + 0.5 - rows / 2
            for j in range(columns):
                b = j + 0.5 - columns / 2
                row, column = int(middle + a * cos - b * sin), int(middle + a * sin + b * cos)
                if 0 <= row < len(inside) and 0 <= column < len(inside):
                    inside_run += inside[row, column]
                    around_run += around[row, column]
                sums[0, i + 1, j + 1] = sums[0, i, j + 1] + inside_run
                sums[1, i + 1, j + 1] = sums[1, i, j + 1] + around_run
        for i in range(1, 2 * shifts + 2):
            for j in range(1, 2 * shifts + 2):
                a, b = i - 1 - shifts, j - 1 - shifts
                if a * a + b * b > (shifts + 0.5) ** 2:
                    continue
                filled = _box(sums, 0, i, j, along, across)
                edges = _box(sums, 1, i - 1, j - 1, along + 2, across + 2)
                edges -= _box(sums, 1, i, j, along, across)
                edges -= _EDGE_WORTH * _box(sums, 1, i + 1, j + 1, along - 2, across - 2)
                score = (filled + _EDGE_WORTH * edges) / (along * across)
                if score > best[3] and filled > 0:
                    place = x + (a * cos - b * sin) * cell, y + (a * sin + b * cos) * cell
                    best = (place[0], place[1], yaw, score, filled / (along * across))
    return best


@inlined
def _box(sums: np.ndarray, k: int, i: int, j: int, along: int, across: int) -> float:
    return (
        sums[k, i + along, j + across]
        - sums[k, i, j + across]
        - sums[k, i + along, j]
        + sums[k, i, j]
    )


@kernel
def _beside(others: np.ndarray, solid: np.ndarray, reach: float) -> np.ndarray:
    """Those near it at its level: x, y, half of each side, and the cosine and sine of each."""
    near, count = np.empty((len(others), 6)), 0
    for k in range(len(others)):
        x, y, top, height = others[k, X], others[k, Y], others[k, TOP], others[k, HEIGHT]
        shared = min(solid[TOP], top) - max(solid[TOP] - solid[HEIGHT], top - height)
        apart = math.hypot(x - solid[X], y - solid[Y]) - 2 * others[k, HALF_X]
        # Blocks of two layers may seem to share a little of their height, by the fits' error.
        if shared > 0.3 * min(solid[HEIGHT], height) and apart < reach:
            cos, sin = math.cos(others[k, YAW]), math.sin(others[k, YAW])
            for column, term in enumerate((x, y, others[k, HALF_X], others[k, HALF_Y], cos, sin)):
                near[count, column] = term
            count += 1
    return near[:count]


@kernel
def _rasters(
    image: HeightImage, near: np.ndarray, solid: np.ndarray, cell: float, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    """What each cell earns for being inside the rectangle, and for being just outside it."""
    count, top, height = 2 * int(radius / cell + 1), solid[TOP], solid[HEIGHT]
    inside, around = np.zeros((count, count)), np.zeros((count, count))
    shown = np.zeros((count, count, 3), np.int64)
    for i in range(count):
        for j in range(count):
            dx, dy = (i + 0.5 - count / 2) * cell, (j + 0.5 - count / 2) * cell
            if dx * dx + dy * dy > radius * radius:
                continue
            filled, kind, row, column = _evidence(
                image, near, solid[X] + dx, solid[Y] + dy, top, height
            )
            if filled < 0:
                inside[i, j], around[i, j] = _EMPTY_COST * filled, -filled
            if filled <= 0:
                continue
            inside[i, j] = filled * (_SIDE_WORTH if kind == _ON_A_SIDE else 1.0)
            shown[i, j, 0], shown[i, j, 1], shown[i, j, 2] = kind, row, column
            for a, b in ((max(i - 1, 0), j), (i, max(j - 1, 0))):
                if shown[a, b, 0] == kind and image.colours.size:
                    seam = min(
                        1.0, _colour_step(image, row, column, shown[a, b, 1], shown[a, b, 2])
                    )
                    around[i, j], around[a, b] = (
                        max(around[i, j], seam**2),
                        max(around[a, b], seam**2),
                    )
    return inside, around


@inlined
def _evidence(
    image: HeightImage, near: np.ndarray, x: float, y: float, top: float, size: float
) -> tuple[float, int, int, int]:
    """Whether the level is solid (up to 1) or empty (down to -1) at a place, and how we know.

    Also the row and column of a pixel that shows what is there.
    """
    for k in range(len(near)):
        dx, dy, cos, sin = x - near[k, 0], y - near[k, 1], near[k, 4], near[k, 5]
        if abs(dx * cos + dy * sin) < near[k, 2] and abs(dy * cos - dx * sin) < near[k, 3]:
            return -1.0, _UNSEEN, -1, -1
    height, row, column = stopped_at(image, x, y, top)
    # Blur mixes in what lies beyond an edge, and the further down that is, the more it shows.
    sag = 0.8 * image.blur * image.pixel / size * top
    empty = int(height < top - image.tolerance - sag)
    solid = int(not empty and height < top + image.tolerance)
    kind = _ON_TOP if solid else _UNSEEN
    range_ = math.sqrt((x - image.eye[0]) ** 2 + (y - image.eye[1]) ** 2)
    for depth in _PROBES:
        z = top - depth * size
        height, side_row, side_column = stopped_at(image, x, y, z)
        is_shallow = (height - z) * range_ < _SKIN * size * (image.eye[2] - z)
        if height < z - sag:
            empty += 1
        elif height < top - image.tolerance and is_shallow:
            solid += 1
            if kind != _ON_TOP:
                kind, row, column = _ON_A_SIDE, side_row, side_column
    return (solid - empty) / max(solid + empty, 1), kind, row, column


@inlined
def _colour_step(image: HeightImage, row: int, column: int, row_2: int, column_2: int) -> float:
    """As `unlikeness`, but a quarter keener, since neighbours on a face are lit alike."""
    c = image.colours
    r, g, b = c[row, column, 0] + 12.0, c[row, column, 1] + 12.0, c[row, column, 2] + 12.0
    r2, g2, b2 = (
        c[row_2, column_2, 0] + 12.0,
        c[row_2, column_2, 1] + 12.0,
        c[row_2, column_2, 2] + 12.0,
    )
    one, two = 1 / (r + g + b), 1 / (r2 + g2 + b2)
    hue = abs(r * one - r2 * two) + abs(g * one - g2 * two) + abs(b * one - b2 * two)
    return hue / 0.16 + abs(one - two) / (one + two) / 0.3


@inlined
def solid_at(image: HeightImage, solids: np.ndarray, row: int, column: int, slack: float) -> int:
    """The solid that a pixel's point lies within `slack` metres of, or -1."""
    z = image.heights[row, column]
    x, y = place_of(image, row, column, z)
    for k in range(len(solids)):
        dx, dy = x - solids[k, X], y - solids[k, Y]
        is_level = -slack < solids[k, TOP] - z < solids[k, HEIGHT] + slack
        if is_level and max(abs(dx), abs(dy)) < 1.5 * (solids[k, HALF_X] + slack):
            cos, sin = math.cos(solids[k, YAW]), math.sin(solids[k, YAW])
            along, across = abs(dx * cos + dy * sin), abs(dy * cos - dx * sin)
            if along < solids[k, HALF_X] + slack and across < solids[k, HALF_Y] + slack:
                return k
    return -1


@kernel
def is_hemmed_in(image: HeightImage, others: np.ndarray, solid: np.ndarray) -> bool:
    """Spares searching most of an arm: a third of what stands close is higher, and is no block."""
    # It probes just past its corners, for what is a third of a block higher, which no blur is.
    crowded, reach, top, size = 0, 1.5 * solid[HALF_Y], solid[TOP], solid[HEIGHT]
    for probe in range(12):
        way = probe * math.pi / 6
        x, y = solid[X] + reach * math.cos(way), solid[Y] + reach * math.sin(way)
        height, row, column = stopped_at(image, x, y, top)
        if height > top + 0.35 * size:
            crowded += solid_at(image, others, row, column, image.tolerance + 0.1 * size) < 0
    return crowded >= 4
