"""A rectangle on the table top, such as the supply."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import QUARTER_TURN, Pose, Vector, cube_yaw, rounded, vector


@dataclass(frozen=True)
class Zone:
    position: Vector
    """Its centre."""
    size: tuple[float, float]
    yaw: float = 0.0

    @classmethod
    def of(cls, x_min: float, x_max: float, y_min: float, y_max: float) -> Zone:
        return cls(((x_min + x_max) / 2, (y_min + y_max) / 2, 0), (x_max - x_min, y_max - y_min))

    @classmethod
    def on_table(cls, bounds: Sequence[float], table: Pose) -> Zone:
        """In the table frame, from bounds along the x and y of the frame that `table` is in."""
        up = Pose(orientation=table.orientation).apply([0, 0, 1])
        if abs(up[2]) < 0.5:
            raise InputError("supply needs an output frame whose z is up; set target_frame")
        corners = np.array([(bounds[x], bounds[y], 0.0) for x, y in ((0, 2), (1, 2), (0, 3))])
        corners[:, 2] = (table.position - corners) @ up / up[2]
        first, along_x, along_y = table.inverse().apply(corners)
        yaw = math.atan2(*(along_x - first)[1::-1])
        depth, width = math.dist(first, along_x), math.dist(first, along_y)
        is_across = round((yaw - cube_yaw(yaw)) / QUARTER_TURN) % 2
        size = (width, depth) if is_across else (depth, width)
        return cls(vector((along_x + along_y) / 2), size, cube_yaw(yaw))

    @classmethod
    def from_json(cls, data: Any, name: str) -> Zone:
        zone = cls.of(*values.numbers(data, 4, name))
        if min(zone.size) <= 0:
            raise InputError(f"{name} is x min, x max, y min, y max, each min below its max")
        return zone

    @property
    def bounds(self) -> list[float]:
        """x min, x max, y min and y max, before it is turned about its centre."""
        spans = zip(self.position, self.size, strict=False)
        return rounded(middle + side * size / 2 for middle, size in spans for side in (-1, 1))

    @property
    def corners(self) -> np.ndarray:
        unit = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
        return unit * self.size / 2 @ self._axes + self.position[:2]

    def holds(self, points: ArrayLike, margin: float = 0.0) -> np.ndarray:
        """Whether each point (..., 2 or 3) is at least `margin` inside."""
        offsets = (np.asarray(points)[..., :2] - self.position[:2]) @ self._axes.T
        return (np.abs(offsets) <= np.divide(self.size, 2) - margin + 1e-9).all(-1)

    @property
    def _axes(self) -> np.ndarray:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([(cos, sin), (-sin, cos)])
