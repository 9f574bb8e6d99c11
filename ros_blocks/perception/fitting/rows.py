"""Rows of one colour. Inside one, a cube fits anywhere, so it is read from its ends inwards."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.fitting.edges import NOTHING
from ros_blocks.perception.fitting.piles import Cube
from ros_blocks.perception.table.height_image import HeightImage, kernel, stopped_at

_STRIDE, _MOST_STRIDES = 0.2, 150


def sliding_direction(cube: Cube) -> float | None:
    """The direction along which neither side shows an end, if there is one."""
    assert cube.edges is not None
    ends = ((cube.edges[..., 1] != NOTHING) & (np.abs(cube.edges[..., 0]) < 0.15)).sum(1).tolist()
    axis = int(ends[1] + ends[3] < ends[0] + ends[2])
    return cube.yaw + axis * math.pi / 2 if ends[axis] + ends[axis + 2] < 4 else None


@kernel
def last_place(
    image: HeightImage, x: float, y: float, top: float, size: float, direction: float
) -> tuple[float, float]:
    """The middle of the last cube that the level top through a place has room for."""
    cos, sin = math.cos(direction) * size, math.sin(direction) * size
    along, misses = 0.0, 0
    for stride in range(1, _MOST_STRIDES):
        reach = stride * _STRIDE
        if abs(stopped_at(image, x + reach * cos, y + reach * sin, top)[0] - top) < image.tolerance:
            along, misses = reach, 0
        elif (misses := misses + 1) == 2:
            break
    along += _STRIDE / 2 - 0.5
    return x + along * cos, y + along * sin


def places_beside(image: HeightImage, cube: Cube) -> list[tuple[float, float]]:
    """The places touching each side, where the same top goes on."""
    angles = (cube.yaw + side * math.pi / 2 for side in range(4))
    places = [(cube.x + cube.size * math.cos(a), cube.y + cube.size * math.sin(a)) for a in angles]
    return [
        place
        for place in places
        if abs(stopped_at(image, *place, cube.top)[0] - cube.top) < image.tolerance
    ]
