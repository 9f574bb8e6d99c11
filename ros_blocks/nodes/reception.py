"""Tells from the gaps between their stamps how many of a camera's clouds are lost."""

from __future__ import annotations

from collections import deque

import numpy as np

_WINDOW = 60
_FEWEST = 8
# A longer gap is the camera pausing, or a bag jumping.
_PAUSE = 2.0


class Reception:
    def __init__(self) -> None:
        self.count = 0
        self._stamps: deque[float] = deque(maxlen=_WINDOW)
        self._arrivals: deque[float] = deque(maxlen=_WINDOW)

    def note(self, stamp: float, arrival: float) -> None:
        self.count += 1
        self._stamps.append(stamp)
        self._arrivals.append(arrival)

    @property
    def rate(self) -> float:
        span = self._arrivals[-1] - self._arrivals[0] if self._arrivals else 0
        return (len(self._arrivals) - 1) / span if span > 0 else 0.0

    @property
    def share_lost(self) -> float:
        """The shortest usual gap is the camera's period, so losing every second one is missed."""
        gaps = np.diff(self._stamps)
        gaps = gaps[(gaps > 0) & (gaps < _PAUSE)]
        if len(gaps) < _FEWEST:
            return 0.0
        period = np.median(gaps[gaps < 1.5 * np.percentile(gaps, 10)])
        return float(1 - len(gaps) / (gaps / period + 0.3).astype(int).clip(1).sum())
