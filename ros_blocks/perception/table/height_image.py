"""A cloud as an image of heights, which can say of any place whether the camera saw past it.

Each pixel is a ray from the eye, and holds the height above the table at which that ray was
stopped. So a place is known to be empty if its pixel's height is lower than its own.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import njit, types

from ros_blocks.perception.table.camera import Camera
from ros_blocks.perception.table.frame import GROUND_CELL, Table
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.pose import Pose

# Without the lock, a node's callbacks run while its worker thread computes.
# These liberties with arithmetic leave NaN its meaning.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract", "arcp"}}
kernel = njit(**_OPTIONS)
# For helpers that make no array. Counting references to the image's would be most of their cost.
inlined = njit(**_OPTIONS, forceinline=True, _nrt=False)
# For loops over arrays that hold no NaN, which can then use vector instructions.
vectorised = njit(**_OPTIONS | {"fastmath": True}, _nrt=False)
inlined_vectorised = njit(**_OPTIONS | {"fastmath": True}, _nrt=False, forceinline=True)

# In metres, of anything on the table.
_TALLEST = 0.5
# Finer pixels than this, in metres, add cost and no accuracy.
_FINEST = 0.0006
# The sensor is measured on this many places squared, each with its neighbours these pixels away.
_PROBES, _LAGS = 32, (0, 1, 2, 3, 5, 8, 12, 18)
# In metres: noise that is less than this says nothing of the sensor.
_QUIET = 0.0002
# Real cameras blur their edges by about this share of what they do their noise.
_AT_EDGES = 0.6
_NO_COLOURS = np.zeros((0, 0, 3), np.uint8)


class HeightImage(NamedTuple):
    """All in the table frame.

    The matrices are flat tuples, which compiled code keeps in registers.
    """

    heights: np.ndarray
    """NaN for a hole."""
    colours: np.ndarray
    """Empty for a colourless cloud."""
    ground: np.ndarray
    projection: tuple[float, ...]
    """3×4, from a place to its column and row."""
    rays: tuple[float, ...]
    """3×3, from a column and row to a direction."""
    eye: tuple[float, ...]
    tolerance: float
    """How far a point may lie from a surface that it belongs to."""
    pixel: float
    """A pixel's width at the middle of the table."""
    noise: float
    """The standard deviation of a height there."""
    growth: float = 0.0
    """The power of the range by which noise grows."""
    blur: float = 0.0
    """In pixels: the standard deviation with which the camera smooths its depth, as most do."""
    dropout: float = 0.0
    """The share of the table's pixels that are holes."""


def look(cloud: Cloud, camera: Camera, cloud_in_table: Pose, table: Table) -> HeightImage:
    """Reads only the pixels that show the table or the space above it."""
    to_table = np.eye(4)
    to_table[:3] = np.column_stack([cloud_in_table.rotation.as_matrix(), cloud_in_table.position])
    projection = camera.projection @ np.linalg.inv(to_table)
    eye = cloud_in_table.apply(camera.eye)
    pixel = float(np.linalg.norm(eye) * np.linalg.norm(np.linalg.inv(projection[:, :3])[:, 0]))
    (left, top), (right, bottom) = _window(projection, table.outline, eye[2], camera.shape)
    step = max(1, int(_FINEST * 2 / pixel)) if camera.native else 1
    projection = (
        np.array([[1 / step, 0, -left / step], [0, 1 / step, -top / step], [0, 0, 1]]) @ projection
    )
    height_of = tuple(to_table[2].tolist())
    points, colours = cloud.points, _NO_COLOURS if cloud.colours is None else cloud.colours
    if camera.native:
        window = slice(top, bottom, step), slice(left, right, step)
        heights, colours = _read_pixels(points[window], colours[window], height_of)
    else:
        points, colours = (a if a.ndim == 3 else a[None] for a in (points, colours))
        to_pixel = tuple((projection @ to_table).ravel().tolist())
        heights, colours = _draw_points(
            points, colours, height_of, to_pixel, bottom - top, right - left
        )
    image = HeightImage(
        heights,
        colours,
        table.ground,
        tuple(projection.ravel().tolist()),
        tuple(np.linalg.inv(projection[:, :3]).ravel().tolist()),
        tuple(eye.tolist()),
        # In metres: three deviations, or what edges and unevenness add on any camera.
        max(0.004, 3 * table.noise),
        pixel * step,
        table.noise,
    )
    return _with_sensor(image)


def _window(
    projection: np.ndarray, outline: np.ndarray, eye_height: float, shape: tuple[int, int]
) -> np.ndarray:
    # In metres: a block may overhang the outline. A corner beside the lens has no bounded pixel.
    wider = outline + 0.05 * np.sign(outline)
    corners = np.array(
        [(x, y, z, 1) for z in (0, min(_TALLEST, 0.8 * eye_height)) for x, y in wider]
    )
    seen = corners @ projection.T
    if seen[:, 2].min() < 0.01:
        return np.array([(0, 0), shape[::-1]])
    pixels = seen[:, :2] / seen[:, 2:]
    return np.array([pixels.min(0), pixels.max(0) + 1]).clip(0, shape[::-1]).astype(int)


# Naming the types compiles these once for every memory layout that a message may have.
POINTS = types.Array(types.float32, 3, "A", readonly=True)
_COLOURS = types.Array(types.uint8, 3, "A", readonly=True)
_ROW, _MATRIX = types.UniTuple(types.float64, 4), types.UniTuple(types.float64, 12)


@njit((POINTS, _COLOURS, _ROW), cache=True, nogil=True)
def _read_pixels(
    points: np.ndarray, colours: np.ndarray, height_of: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    rows, columns, _ = points.shape
    heights = np.empty((rows, columns), np.float32)
    copied = np.empty(colours.shape, np.uint8)
    a, b, c, d = height_of
    for row in range(rows):
        for column in range(columns):
            x, y, z = points[row, column, 0], points[row, column, 1], points[row, column, 2]
            reach = abs(x) + abs(y) + abs(z)
            heights[row, column] = a * x + b * y + c * z + d if 0 < reach < 1e5 else np.nan
        if colours.size:
            for column in range(columns):
                copied[row, column, 0] = colours[row, column, 0]
                copied[row, column, 1] = colours[row, column, 1]
                copied[row, column, 2] = colours[row, column, 2]
    return heights, copied


@njit(
    (POINTS, _COLOURS, _ROW, _MATRIX, types.int64, types.int64),
    cache=True,
    nogil=True,
    error_model="numpy",
)
def _draw_points(
    points: np.ndarray,
    colours: np.ndarray,
    height_of: tuple[float, ...],
    m: tuple[float, ...],
    rows: int,
    columns: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Gives each pixel the point nearest its centre.

    Pixels near a point but with none borrow it.
    """
    heights = np.full((rows, columns), np.nan, np.float32)
    misses = np.full((rows, columns), 9.0, np.float32)
    drawn = np.zeros((rows, columns, 3) if colours.size else (0, 0, 3), np.uint8)
    a, b, c, d = height_of
    for i in range(points.shape[0]):
        for j in range(points.shape[1]):
            x, y, z = points[i, j, 0], points[i, j, 1], points[i, j, 2]
            depth = m[8] * x + m[9] * y + m[10] * z + m[11]
            u = (m[0] * x + m[1] * y + m[2] * z + m[3]) / depth
            v = (m[4] * x + m[5] * y + m[6] * z + m[7]) / depth
            if (
                not (depth > 0.02 and 0 <= u < columns - 1 and 0 <= v < rows - 1)
                or x == y == z == 0
            ):
                continue
            for row in range(int(v), int(v) + 2):
                for column in range(int(u), int(u) + 2):
                    miss = (u - column) ** 2 + (v - row) ** 2
                    if miss < misses[row, column]:
                        misses[row, column] = miss
                        heights[row, column] = a * x + b * y + c * z + d
                        if colours.size:
                            drawn[row, column, 0] = colours[i, j, 0]
                            drawn[row, column, 1] = colours[i, j, 1]
                            drawn[row, column, 2] = colours[i, j, 2]
    return heights, drawn


@inlined
def project(image: HeightImage, x: float, y: float, z: float) -> tuple[float, float]:
    """A place's column and row; far off the image if it is behind the camera."""
    m = image.projection
    scale = 1 / max(m[8] * x + m[9] * y + m[10] * z + m[11], 1e-6)
    return (m[0] * x + m[1] * y + m[2] * z + m[3]) * scale, (
        m[4] * x + m[5] * y + m[6] * z + m[7]
    ) * scale


@inlined
def stopped_at(image: HeightImage, x: float, y: float, z: float) -> tuple[float, int, int]:
    """The height at which the ray through a place was stopped, and that ray's row and column."""
    u, v = project(image, x, y, z)
    if 0 <= u + 0.5 < image.heights.shape[1] and 0 <= v + 0.5 < image.heights.shape[0]:
        row, column = int(v + 0.5), int(u + 0.5)
        return float(image.heights[row, column]), row, column
    return np.nan, -1, -1


@inlined
def place_of(image: HeightImage, row: float, column: float, z: float) -> tuple[float, float]:
    """Where a pixel's ray is at height `z`."""
    r = image.rays
    along = (z - image.eye[2]) / (r[6] * column + r[7] * row + r[8])
    return (
        image.eye[0] + along * (r[0] * column + r[1] * row + r[2]),
        image.eye[1] + along * (r[3] * column + r[4] * row + r[5]),
    )


@inlined
def ground_at(image: HeightImage, x: float, y: float) -> float:
    """The measured height of the table top, or NaN off the table."""
    rows, columns = image.ground.shape
    row, column = x / GROUND_CELL + rows / 2, y / GROUND_CELL + columns / 2
    if 0 <= row < rows and 0 <= column < columns:
        return image.ground[int(row), int(column)]
    return math.nan


@inlined
def spacing_at(image: HeightImage, x: float, y: float, z: float) -> float:
    """A pixel's width at a place."""
    m, r = image.projection, image.rays
    return (m[8] * x + m[9] * y + m[10] * z + m[11]) * math.sqrt(r[0] ** 2 + r[3] ** 2 + r[6] ** 2)


@inlined
def noise_at(image: HeightImage, x: float, y: float, z: float) -> float:
    return image.noise * (spacing_at(image, x, y, z) / image.pixel) ** image.growth


@kernel
def _table_readings(image: HeightImage) -> np.ndarray:
    """For a grid of places: a pixel's width, and the heights at each of `_LAGS` from there."""
    readings = np.full((_PROBES**2, 1 + len(_LAGS)), np.nan)
    for k in range(len(readings)):
        x = ((k // _PROBES + 0.5) / _PROBES - 0.5) * image.ground.shape[0] * GROUND_CELL
        y = ((k % _PROBES + 0.5) / _PROBES - 0.5) * image.ground.shape[1] * GROUND_CELL
        _, row, column = stopped_at(image, x, y, 0.0)
        ground = ground_at(image, x, y)
        if min(row, column) >= _LAGS[-1] and not math.isnan(ground):
            readings[k, 0] = spacing_at(image, x, y, 0.0)
            for n, lag in enumerate(_LAGS):
                readings[k, 1 + n] = image.heights[row - lag * (k % 2), column - lag * (1 - k % 2)]
                readings[k, 1 + n] -= ground
    return readings


def _with_sensor(image: HeightImage) -> HeightImage:
    """The bare table shows what the sensor does: smoothing makes neighbours' noise alike."""
    readings = _table_readings(image)
    readings = readings[np.isfinite(readings[:, 0])]
    bare = readings[np.abs(readings[:, 1:]).max(1) < 3 * image.tolerance]
    if len(bare) < _PROBES:
        return image
    changes = np.abs(bare[:, 1:] - bare[:, 1:2])
    rise = np.maximum.accumulate(changes.mean(0))
    # Noise that is smoothed by b pixels differs by 0.8 of its most at a lag of 2b.
    lag = float(np.interp(0.8 * rise[-1], rise, _LAGS)) * (rise[-1] > _QUIET)
    is_far = bare[:, 0] >= bare[:, 0].mean()
    far, near = (
        np.log([changes[some, -1].sum() + _QUIET, bare[some, 0].sum() + _QUIET])
        - math.log(some.sum() + 1)
        for some in (is_far, ~is_far)
    )
    # Ranges that differ by under a fifth say little. Stereo's noise grows most, as the square.
    growth = (far[0] - near[0]) / max(far[1] - near[1], 0.2)
    return image._replace(
        blur=_AT_EDGES * math.sqrt(max(lag**2 - 1, 0)) / 2,
        growth=min(max(float(growth), 0.0), 2.0),
        dropout=float(np.isnan(readings[:, 1]).mean()),
    )
