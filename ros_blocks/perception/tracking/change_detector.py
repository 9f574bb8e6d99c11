"""A quick look at a sample of a cloud, to tell whether the table needs searching again."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit, types

from ros_blocks.perception.table.height_image import POINTS
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.pose import Pose

# In lengths of the smallest cube. A shift of under two cells may wait for the next search.
_CELL, _RISE = 0.33, 0.4
# Enough that few cells are empty by chance.
_POINTS_PER_CELL = 4
# Cameras hang a veil of false points behind each edge, which flickers from frame to frame.
_FLICKER = 2
_NEIGHBOURHOOD = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class ChangeDetector:
    heights: np.ndarray
    """The greatest height over each cell of the table; -1 where no point fell."""
    size: float

    @classmethod
    def of(
        cls, cloud: Cloud, in_table: Pose, extent: tuple[float, float], size: float, pixel: float
    ) -> ChangeDetector:
        """`size` is the smallest cube's, and `pixel` the distance between points on the table."""
        cell = _CELL * size
        step = max(1, int(cell / pixel / _POINTS_PER_CELL**0.5))
        points = (
            cloud.points[::step, ::step]
            if cloud.ordered
            else cloud.points.reshape(1, -1, 3)[:, :: step * step // 2 | 1]
        )
        rows, columns = (int(length / cell) + 4 for length in extent)
        matrix = np.column_stack([in_table.rotation.as_matrix(), in_table.position])
        matrix[:2] /= cell
        matrix[:2, 3] += rows / 2, columns / 2
        return cls(_highest(points, matrix, rows, columns), size)

    def is_like(self, other: ChangeDetector) -> bool:
        if self.heights.shape != other.heights.shape:
            return False
        changed = sum(
            np.count_nonzero(one > cv2.dilate(two, _NEIGHBOURHOOD).clip(0) + _RISE * self.size)
            for one, two in ((self.heights, other.heights), (other.heights, self.heights))
        )
        return bool(changed <= _FLICKER)


@njit((POINTS, types.float64[:, :], types.int64, types.int64), cache=True, nogil=True)
def _highest(points: np.ndarray, m: np.ndarray, rows: int, columns: int) -> np.ndarray:
    heights = np.full((rows, columns), -1, np.float32)
    for i in range(points.shape[0]):
        for j in range(points.shape[1]):
            x, y, z = points[i, j, 0], points[i, j, 1], points[i, j, 2]
            row = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]
            column = m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]
            if 0 <= row < rows and 0 <= column < columns and not x == y == z == 0:
                height = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
                heights[int(row), int(column)] = max(heights[int(row), int(column)], height)
    return heights
