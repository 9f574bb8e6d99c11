"""What is known of the arm and its gripper. A limit that is not given is not checked."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# In metres. What hangs higher than this over a block, as a resting arm does, is not in the way.
HAND_ROOM = 0.15
# A finger that is given no size is taken to be this wide, thick and long.
_USUAL_FINGER = (0.02, 0.01, 0.05)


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

    @property
    def finger(self) -> tuple[float, ...]:
        return self.finger_size or _USUAL_FINGER

    def reaches(self, points: ArrayLike) -> bool:
        distances = np.linalg.norm(points, axis=-1)
        return (
            not self.reach or self.reach[0] <= distances.min() <= distances.max() <= self.reach[1]
        )

    def can_work_at(self, points: np.ndarray, margin: float) -> np.ndarray:
        """For each of (K, 3) points between the fingers: within reach, and out of every zone."""
        distances = np.linalg.norm(points + np.array([0, 0, self.tool_offset[2]]), axis=1)
        least, most = self.reach or (0, math.inf)
        clear = (self._zone_distances(points) > margin).all(0)
        return (least <= distances) & (distances <= most) & clear

    def finger_room(self, size: float) -> float:
        """The gap beside a block that lets an open finger in."""
        if not self.gripper_opening:
            return 0.0
        return (self.gripper_opening - size) / 2 + self.finger[1] + self.clearance

    def zone_entered(self, points: ArrayLike, margin: float) -> int | None:
        """The number, from 1, of the first keep-out zone that is within `margin` of a point."""
        entered = np.flatnonzero(self._zone_distances(np.asarray(points)).min(1) <= margin)
        return int(entered[0]) + 1 if len(entered) else None

    def _zone_distances(self, points: np.ndarray) -> np.ndarray:
        zones = np.reshape(self.keep_out, (-1, 1, 3, 2))
        outside = np.maximum(zones[..., 0] - points, points - zones[..., 1]).clip(0)
        return np.linalg.norm(outside, axis=-1)


def along(*corners: ArrayLike, step: float = 0.01) -> np.ndarray:
    """Points on the straight lines from each corner to the next."""
    places = np.array(corners, float)
    legs = []
    for start, way in zip(places, places[1:] - places[:-1], strict=False):
        count = min(int(math.hypot(*way) / step) + 1, 1000)
        legs.append(start + np.arange(count + 1)[:, None] * (way / count))
    return np.concatenate(legs)
