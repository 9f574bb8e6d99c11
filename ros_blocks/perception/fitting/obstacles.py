"""Boxes around whatever stands on the table and is no block, and over holes in the table."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.fitting.patch import bounds
from ros_blocks.perception.fitting.solids import HALF_X, HALF_Y, HEIGHT, TOP, YAW, X, Y
from ros_blocks.perception.table.frame import GROUND_CELL
from ros_blocks.perception.table.height_image import HeightImage, kernel, place_of
from ros_blocks.world.scene import Obstacle

# All in metres. Anything lower is lost in the table's noise.
_LOWEST = 0.008
# Rays that end this far below the top show that there is no table to put a block on.
_PIT = 0.03
# How much of a hanging thing may be hidden below its lowest seen point.
_UNDERSIDE = 0.04


def obstacle_map(
    image: HeightImage, points: np.ndarray, step: int, solids: np.ndarray
) -> np.ndarray:
    """(rows, columns, 2) over the table's cells: the bottom and top of what is there, or zeros."""
    return _occupied(image, points, _explained(image, points, step, solids), step * image.pixel)


def boxes_of(occupied: np.ndarray) -> tuple[Obstacle, ...]:
    return tuple(
        Obstacle((x, y, z), (depth, width, height))
        for x, y, z, depth, width, height in _merge_cells(occupied).tolist()
    )


@kernel
def _explained(image: HeightImage, points: np.ndarray, step: int, solids: np.ndarray) -> np.ndarray:
    """Points on a block, or in the veil of false points that cameras hang behind its edges."""
    rows, columns, _ = points.shape
    explained = np.zeros((rows, columns), np.bool_)
    for k in range(len(solids)):
        solid = solids[k].copy()
        # In metres: the most of a fit's error, the veil's three pixels, and the noise.
        margin = max(0.36 * solid[HALF_Y], (3 + image.blur) * image.pixel, 1.2 * image.tolerance)
        x, y, lid, depth = solid[X], solid[Y], solid[TOP] + margin, solid[HEIGHT] + 2 * margin
        cos, sin, solid[TOP], solid[HEIGHT] = math.cos(solid[YAW]), math.sin(solid[YAW]), lid, depth
        left, high, right, low = bounds(image, solid, margin)
        eye_a = (image.eye[0] - x) * cos + (image.eye[1] - y) * sin
        eye_b = (image.eye[1] - y) * cos - (image.eye[0] - x) * sin
        for i in range(int(max(0, high / step)), int(min(rows, low / step + 1))):
            for j in range(int(max(0, left / step)), int(min(columns, right / step + 1))):
                if explained[i, j] or not points[i, j, 3] > _LOWEST:
                    continue
                px, py = place_of(image, i * step + 0.5, j * step + 0.5, lid)
                a, b = (px - x) * cos + (py - y) * sin, (py - y) * cos - (px - x) * sin
                enter, leave = 0.0, depth
                for start, eye, half in ((a, eye_a, solid[HALF_X]), (b, eye_b, solid[HALF_Y])):
                    rate = (start - eye) / (image.eye[2] - lid) + 1e-12
                    one, other = (-half - margin - start) / rate, (half + margin - start) / rate
                    enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
                explained[i, j] = enter < leave and lid - points[i, j, 2] > enter
    return explained


@kernel
def _occupied(
    image: HeightImage, points: np.ndarray, explained: np.ndarray, spacing: float
) -> np.ndarray:
    rows, columns = image.ground.shape
    occupied = np.zeros((rows, columns, 2))
    bare = np.zeros((rows, columns), np.bool_)
    lowest, jump = max(_LOWEST, 2 * image.tolerance), 4 * spacing + image.tolerance
    for i in range(1, points.shape[0] - 1):
        for j in range(1, points.shape[1] - 1):
            height = points[i, j, 3]
            if math.isnan(height) or explained[i, j]:
                continue
            row = min(rows - 1, int(points[i, j, 0] / GROUND_CELL + rows / 2))
            column = min(columns - 1, int(points[i, j, 1] / GROUND_CELL + columns / 2))
            if -_PIT < height < lowest:
                bare[row, column] = True
                continue
            # A lone point is noise: five of the nine about it must lie on the same surface.
            alike = 0
            for a in range(i - 1, i + 2):
                for b in range(j - 1, j + 2):
                    other = points[a, b, 3]
                    raised = not -_PIT < other < lowest and not explained[a, b]
                    alike += raised and abs(other - height) < jump
            if alike >= 5:
                height = max(height, _LOWEST)
                bottom, top = occupied[row, column, 0], occupied[row, column, 1]
                occupied[row, column, 0] = min(bottom, height) if top else height
                occupied[row, column, 1] = max(top, height)
    for row in range(rows):
        for column in range(columns):
            # A thing reaches down to the table, unless the camera saw the table beneath it.
            hangs = bare[row - 1, column] and bare[row, column - 1] and bare[row, column]
            hangs = hangs and bare[(row + 1) % rows, column] and bare[row, (column + 1) % columns]
            occupied[row, column, 0] = max(0.0, occupied[row, column, 0] - _UNDERSIDE) * hangs
    return occupied


@kernel
def _merge_cells(occupied: np.ndarray) -> np.ndarray:
    """Joins cells of like height into boxes: a row of centre and size for each."""
    rows, columns, _ = occupied.shape
    # Heights within about half of each other share a class, which keeps the boxes few. What
    # hangs 10 cm up has classes of its own, since a block fits beneath it.
    classes = np.zeros((rows, columns), np.int64)
    for i in range(rows):
        for j in range(columns):
            if occupied[i, j, 1]:
                level = 1 + int(math.log(occupied[i, j, 1] / _LOWEST) / 0.45)
                classes[i, j] = 2 * level + (occupied[i, j, 0] > 0.1)
    boxes = np.empty((np.count_nonzero(classes), 6))
    count = 0
    for i in range(rows):
        for j in range(columns):
            kind = classes[i, j]
            if kind == 0:
                continue
            last_row, last_column = i + 1, j + 1
            while last_column < columns and classes[i, last_column] == kind:
                last_column += 1
            while last_row < rows and (classes[last_row, j:last_column] == kind).all():
                last_row += 1
            classes[i:last_row, j:last_column] = 0
            bottom = occupied[i:last_row, j:last_column, 0].min()
            top = occupied[i:last_row, j:last_column, 1].max()
            centre = (
                (i + last_row - rows) * GROUND_CELL / 2,
                (j + last_column - columns) * GROUND_CELL / 2,
                (bottom + top) / 2,
            )
            size = ((last_row - i) * GROUND_CELL, (last_column - j) * GROUND_CELL, top - bottom)
            for axis in range(3):
                boxes[count, axis], boxes[count, 3 + axis] = centre[axis], size[axis]
            count += 1
    return boxes[:count]
