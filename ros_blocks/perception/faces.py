"""Moves a cube onto the points of its side faces, which a sharp camera gives by the hundred."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.sight import Sight, kernel, place_of, stopped_at

_GRID = 9
# The pose from the edges counts as this many points, for a shift and for a turn.
_PRIOR = (3.0, 3.0, 0.4)


@kernel
def fit_faces(
    sight: Sight, x: float, y: float, top: float, size: float, yaw: float
) -> tuple[float, float, float]:
    """The better x, y and yaw."""
    for reach in (0.16 * size, 1.2 * sight.tolerance):
        normal, wanted = np.diag(np.array(_PRIOR)), np.zeros(3)
        for side in range(4):
            cos, sin = math.cos(yaw + side * math.pi / 2), math.sin(yaw + side * math.pi / 2)
            if (sight.eye[0] - x) * cos + (sight.eye[1] - y) * sin < size:
                continue
            axis, sign = side % 2, 1 - 2 * (side // 2)
            for i in range(_GRID**2):
                t, z = (
                    (i % _GRID / (_GRID - 1) - 0.5) * 0.7 * size,
                    top - size * (0.2 + 0.6 * (i // _GRID) / (_GRID - 1)),
                )
                height, row, column = stopped_at(
                    sight, x + size / 2 * cos - t * sin, y + size / 2 * sin + t * cos, z
                )
                px, py = place_of(sight, row, column, height)
                miss, along = (
                    (px - x) * cos + (py - y) * sin - size / 2,
                    (py - y) * cos - (px - x) * sin,
                )
                on_face = (
                    top - size + sight.tolerance < height < top - sight.tolerance
                    and abs(along) < 0.42 * size
                )
                if on_face and abs(miss) < reach:
                    lever = -along / size
                    normal[axis, axis] += 1
                    normal[axis, 2] += sign * lever
                    normal[2, 2] += lever * lever
                    wanted[axis] += sign * miss
                    wanted[2] += lever * miss
        # The two shifts meet only through the turn, so that can be solved for first.
        turn = (wanted[2] - sum([normal[k, 2] * wanted[k] / normal[k, k] for k in range(2)])) / (
            normal[2, 2] - sum([normal[k, 2] ** 2 / normal[k, k] for k in range(2)])
        )
        a, b = (
            (wanted[0] - normal[0, 2] * turn) / normal[0, 0],
            (wanted[1] - normal[1, 2] * turn) / normal[1, 1],
        )
        x, y = x + a * math.cos(yaw) - b * math.sin(yaw), y + a * math.sin(yaw) + b * math.cos(yaw)
        yaw += turn / size
    return x, y, yaw
