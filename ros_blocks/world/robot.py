"""What is known of the arm and its gripper. A limit that is not given is not checked."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# In metres. What hangs higher than this over a block, as a resting arm does, is not in the way.
HAND_ROOM = 0.15


@dataclass(frozen=True)
class Robot:
    """As in the settings. `reach` and `keep_out` are in the output frame."""

    clearance: float = 0.002
    gripper_opening: float = 0.0
    finger_size: tuple[float, ...] = ()
    hand_size: tuple[float, ...] = ()
    reach: tuple[float, ...] = ()
    keep_out: tuple[float, ...] = ()
    tool_offset: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def reaches(self, points: ArrayLike) -> bool:
        distances = np.linalg.norm(points, axis=-1)
        return (
            not self.reach or self.reach[0] <= distances.min() <= distances.max() <= self.reach[1]
        )

    def zone_entered(self, points: ArrayLike, margin: float) -> int | None:
        """The number, from 1, of the first keep-out zone that is within `margin` of a point."""
        for number, zone in enumerate(np.reshape(self.keep_out, (-1, 3, 2)), 1):
            outside = np.maximum(zone[:, 0] - points, np.subtract(points, zone[:, 1])).clip(0)
            if np.linalg.norm(outside, axis=-1).min() <= margin:
                return number
        return None


def along(*corners: ArrayLike, step: float = 0.01) -> np.ndarray:
    """Points on the straight lines from each corner to the next."""
    places = np.array(corners, float)
    legs = []
    for start, way in zip(places, places[1:] - places[:-1], strict=False):
        count = min(int(math.hypot(*way) / step) + 1, 1000)
        legs.append(start + np.arange(count + 1)[:, None] * (way / count))
    return np.concatenate(legs)
