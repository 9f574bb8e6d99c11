"""Moves a roughly placed square onto the edges that the camera saw."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.fitting.slab import (
    HOLE,
    SIDE,
    TAKEN,
    TOP,
    colour_step,
    evidence,
    neighbours,
)
from ros_blocks.perception.table.height_image import HeightImage, kernel

STATIONS = 8
_STEPS = 12
# What ends the cube at a station, and how far each kind of end is trusted.
NOTHING, DROP, SEAM, NEIGHBOUR, SHADOW = range(5)
_TRUST = (0.0, 1.0, 0.4, 0.05, 0.3)


@kernel
def fit_edges(
    image: HeightImage, cubes: np.ndarray, x: float, y: float, top: float, size: float, yaw: float
) -> tuple[float, float, float, np.ndarray]:
    """The better x, y and yaw, and the stations that `measure_edges` gives there."""
    near = neighbours(cubes, x, y, top, size, size)
    for stride in (0.05, 0.04, 0.03):
        along, across, turn = _solve(measure_edges(image, near, x, y, top, size, yaw, stride))
        x += size * (along * math.cos(yaw) - across * math.sin(yaw))
        y += size * (along * math.sin(yaw) + across * math.cos(yaw))
        yaw += turn
    return x, y, yaw, measure_edges(image, near, x, y, top, size, yaw, 0.06)


@kernel
def _position(station: int) -> float:
    return 0.84 * (station / (STATIONS - 1) - 0.5)


@kernel
def measure_edges(
    image: HeightImage,
    near: np.ndarray,
    x: float,
    y: float,
    top: float,
    size: float,
    yaw: float,
    stride: float,
) -> np.ndarray:
    """(4, STATIONS, 2): how far outside each side the cube ends, in sizes, and what ends it."""
    found = np.zeros((4, STATIONS, 2))
    solids = np.empty(_STEPS)
    shown = np.empty((_STEPS, 3), np.int64)
    for side in range(4):
        cos, sin = math.cos(yaw + side * math.pi / 2), math.sin(yaw + side * math.pi / 2)
        for station in range(STATIONS):
            t = _position(station) * size
            # Staggered starts let the stations together resolve less than one stride.
            first = stride * (station * 3 % STATIONS / STATIONS + 0.5 / STATIONS - _STEPS / 2)
            for k in range(_STEPS):
                n = size * (0.5 + first + k * stride)
                solids[k], shown[k, 0], shown[k, 1], shown[k, 2] = evidence(
                    image, near, x + n * cos - t * sin, y + n * sin + t * cos, top, size
                )
            at, end = _end_of_solid(image, solids, shown)
            found[side, station, 0], found[side, station, 1] = first + (at - 0.5) * stride, end
    return found


@kernel
def _end_of_solid(image: HeightImage, solids: np.ndarray, shown: np.ndarray) -> tuple[int, int]:
    """The first step past the cube on a walk outwards, and what is there."""
    best, at, end = 0.0, 0, NOTHING
    for k in range(2, _STEPS - 1):
        inner = np.sign(solids[k - 2]) + np.sign(solids[k - 1])
        outer = np.sign(solids[k]) + np.sign(solids[k + 1])
        if inner <= 0:
            continue
        if outer < 0:
            touching = shown[k, 0] == TAKEN
            strength, kind = (1.5 if touching else inner - outer), NEIGHBOUR if touching else DROP
        elif shown[k, 0] == HOLE and shown[k + 1, 0] == HOLE:
            strength, kind = 1.2, SHADOW
        elif shown[k - 2, 0] == shown[k + 1, 0] and (
            shown[k + 1, 0] == TOP or shown[k + 1, 0] == SIDE
        ):
            wide = colour_step(
                image, shown[k - 2, 1], shown[k - 2, 2], shown[k + 1, 1], shown[k + 1, 2]
            )
            if wide < 0.8 or solids[k - 1] <= 0 or solids[k] <= 0:
                continue
            sharp = colour_step(image, shown[k - 1, 1], shown[k - 1, 2], shown[k, 1], shown[k, 2])
            strength, kind = 1.6 + 0.9 * min(1.0, sharp / wide), SEAM
        else:
            continue
        strength -= 0.05 * abs(k - _STEPS / 2)
        if strength > best:
            best, at, end = strength, k, kind
    return at, end


@kernel
def _solve(found: np.ndarray) -> tuple[float, float, float]:
    """Shift and turn by reweighted least squares. A fourth unknown absorbs a camera's blur."""
    unknowns, terms = np.zeros(4), np.zeros(4)
    for attempt in range(3):
        normal, wanted = np.zeros((4, 4)), np.zeros(4)
        for k, damping in enumerate((0.05, 0.05, 0.01, 4.0)):
            normal[k, k] = damping
        for side in range(4):
            for station in range(STATIONS):
                terms[0], terms[1] = (1, 0, -1, 0)[side], (0, 1, 0, -1)[side]
                terms[2], terms[3] = -_position(station), 1.0
                miss = found[side, station, 0]
                for k in range(4):
                    miss -= terms[k] * unknowns[k]
                weight = _TRUST[int(found[side, station, 1])] / (1 + attempt * (miss / 0.07) ** 2)
                for k in range(4):
                    wanted[k] += weight * terms[k] * found[side, station, 0]
                    for other in range(4):
                        normal[k, other] += weight * terms[k] * terms[other]
        # Gauss-Seidel: the system is tiny, and this needs no LAPACK in compiled code.
        for _ in range(12):
            for k in range(4):
                rest = wanted[k]
                for other in range(4):
                    rest -= normal[k, other] * unknowns[other]
                unknowns[k] += rest / normal[k, k]
    return unknowns[0], unknowns[1], unknowns[2]
