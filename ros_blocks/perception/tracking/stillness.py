"""Says whether anything on the table, cube or not, has moved lately."""

from __future__ import annotations

import math

import cv2
import numpy as np

# Stands in for the time between clouds whose stamps do not advance.
_USUAL_PERIOD = 0.1
# An obstacle has moved when this many cells, well clear of where it was, rose by this much.
_CELLS, _RISE = 6, 0.02
_NEIGHBOURHOOD = np.ones((3, 3), np.uint8)


class Stillness:
    def __init__(self, still_time: float) -> None:
        self._still_time = still_time
        self._now = 0.0
        self._stamp: float | None = None
        self._moved_at = -math.inf
        self._resting: np.ndarray | None = None

    @property
    def still(self) -> bool:
        return self._now > self._moved_at and self._now - self._moved_at >= self._still_time - 1e-6

    def tick(self, stamp: float) -> float:
        """Seconds on a clock that follows the stamps, but goes on when they stop or jump back."""
        passed = 0.0 if self._stamp is None else stamp - self._stamp
        self._now += passed if passed > 0 else _USUAL_PERIOD
        self._stamp = stamp
        return self._now

    def observe(self, cubes_moved: bool, occupied: np.ndarray, steady: bool) -> None:
        """`occupied` is the obstacle map. The first cloud shows no movement, so it is still."""
        heights = occupied[..., 1].astype(np.float32)
        resting = self._resting
        if resting is None or steady:
            self._resting = heights
        elif cubes_moved or resting.shape != heights.shape or _differ(heights, resting):
            self._resting = heights
            # A new table frame alone is no movement on the table.
            if cubes_moved or resting.shape == heights.shape:
                self._moved_at = self._now


def _differ(one: np.ndarray, other: np.ndarray) -> bool:
    """Edges flicker by a cell, so each map is compared with the other's neighbourhood."""
    risen = (one - cv2.dilate(other, _NEIGHBOURHOOD) > _RISE) | (
        other - cv2.dilate(one, _NEIGHBOURHOOD) > _RISE
    )
    return int(risen.sum()) >= _CELLS
