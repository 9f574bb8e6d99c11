"""Tries every place and turn of a square near a spot, on a coarse grid."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.fitting.slab import SIDE, TOP, colour_step, evidence, neighbours
from ros_blocks.perception.table.height_image import HeightImage, kernel

_CELLS, _TURNS = 10, 9
# A cell inside the square costs this if it is empty, and a cell of side earns more than one of top.
_EMPTY_COST, _SIDE_WORTH = 2.0, 1.6
# Edges round the square put it at the end of a row of like cubes, and not astride two of them.
_EDGE_WORTH = 0.7


@kernel
def best_square(
    image: HeightImage, cubes: np.ndarray, x: float, y: float, top: float, size: float, reach: float
) -> tuple[float, float, float, float, float]:
    """x, y and yaw of the best square within `reach`; then its score, and that without the edges.

    A whole top, and nothing else, scores 1. `cubes` are those already found.
    """
    cell = size / _CELLS
    shifts = int(reach / cell + 0.5)
    span = _CELLS + 2 + 2 * shifts
    radius = (0.71 * (_CELLS + 2) + shifts + 1) * cell
    inside, around = _rasters(
        image, neighbours(cubes, x, y, top, size, radius), x, y, top, size, radius
    )
    middle = len(inside) / 2
    inside_sums, around_sums = np.zeros((span + 1, span + 1)), np.zeros((span + 1, span + 1))
    best = (x, y, 0.0, -math.inf, 0.0)
    for turn in range(_TURNS):
        yaw = (turn - _TURNS // 2) * math.pi / 2 / _TURNS
        cos, sin = math.cos(yaw), math.sin(yaw)
        for i in range(span):
            inside_run = around_run = 0.0
            a = i + 0.5 - span / 2
            for j in range(span):
                b = j + 0.5 - span / 2
                row, column = int(middle + a * cos - b * sin), int(middle + a * sin + b * cos)
                if 0 <= row < len(inside) and 0 <= column < len(inside):
                    inside_run += inside[row, column]
                    around_run += around[row, column]
                inside_sums[i + 1, j + 1] = inside_sums[i, j + 1] + inside_run
                around_sums[i + 1, j + 1] = around_sums[i, j + 1] + around_run
        for i in range(1, 2 * shifts + 2):
            for j in range(1, 2 * shifts + 2):
                a, b = i - 1 - shifts, j - 1 - shifts
                if a * a + b * b > (shifts + 0.5) ** 2:
                    continue
                filled = _box(inside_sums, i, j, _CELLS)
                edges = _box(around_sums, i - 1, j - 1, _CELLS + 2) - _box(
                    around_sums, i, j, _CELLS
                )
                edges -= 0.7 * _box(around_sums, i + 1, j + 1, _CELLS - 2)
                score = (filled + _EDGE_WORTH * edges) / _CELLS**2
                if score > best[3] and filled > 0:
                    place = x + (a * cos - b * sin) * cell, y + (a * sin + b * cos) * cell
                    best = (place[0], place[1], yaw, score, filled / _CELLS**2)
    return best


@kernel
def _box(sums: np.ndarray, i: int, j: int, cells: int) -> float:
    return sums[i + cells, j + cells] - sums[i, j + cells] - sums[i + cells, j] + sums[i, j]


@kernel
def _rasters(
    image: HeightImage, near: np.ndarray, x: float, y: float, top: float, size: float, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    """What each cell earns for being inside the square, and for being just outside it."""
    cell = size / _CELLS
    count = 2 * int(radius / cell + 1)
    inside, around = np.zeros((count, count)), np.zeros((count, count))
    shown = np.zeros((count, count, 3), np.int64)
    for i in range(count):
        for j in range(count):
            dx, dy = (i + 0.5 - count / 2) * cell, (j + 0.5 - count / 2) * cell
            if dx * dx + dy * dy > radius * radius:
                continue
            solid, kind, row, column = evidence(image, near, x + dx, y + dy, top, size)
            if solid < 0:
                inside[i, j], around[i, j] = _EMPTY_COST * solid, -solid
            if kind != TOP and kind != SIDE:
                continue
            inside[i, j] = solid * (_SIDE_WORTH if kind == SIDE else 1.0)
            shown[i, j, 0], shown[i, j, 1], shown[i, j, 2] = kind, row, column
            for a, b in ((max(i - 1, 0), j), (i, max(j - 1, 0))):
                if shown[a, b, 0] == kind:
                    seam = (
                        min(1.0, colour_step(image, row, column, shown[a, b, 1], shown[a, b, 2]))
                        ** 2
                    )
                    around[i, j], around[a, b] = max(around[i, j], seam), max(around[a, b], seam)
    return inside, around
