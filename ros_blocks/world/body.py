"""Boxes at any pose, such as those that hold a robot's own body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ros_blocks.world.pose import Pose


@dataclass(frozen=True)
class Box:
    pose: Pose
    size: Sequence[float]
    thing: object = None
    """What it stands for."""


def are_inside(points: np.ndarray, boxes: Sequence[Box], frame: Pose) -> np.ndarray:
    """For each of (K, 3) points. `frame` is the points' own, in that of the boxes."""
    inside = np.zeros(len(points), bool)
    for box in boxes:
        own = (box.pose.inverse() @ frame).apply(points)
        inside |= (np.abs(own) <= np.divide(box.size, 2)).all(1)
    return inside
