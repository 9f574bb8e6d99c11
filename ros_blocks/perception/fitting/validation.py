"""Tells cubes from the parts of arms, hands, bars and cylinders that a square also fits.

A doubtful cube is dropped. It then counts as an obstacle, which at worst causes a refusal.
"""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.perception.fitting.edges import DROP, STATIONS
from ros_blocks.perception.fitting.inspection import cube_hit, inspect
from ros_blocks.perception.fitting.piles import Cube, Heights, rows_of
from ros_blocks.perception.fitting.slab import colour_step
from ros_blocks.perception.table.height_image import HeightImage, kernel, place_of, stopped_at
from ros_blocks.world.support import rests_on

# A circle's corners are missing by 0.17 to 0.2 of its width, and a blurred square's by up to 0.11.
_ROUND = 0.135
_PROBES_PER_SIDE = 6
_NEIGHBOUR = 0.35


def is_cube(image: HeightImage, cube: Cube, on_table: bool) -> bool:
    """Judges a fitted cube by itself. Only what is found above it is known yet."""
    rays = cube.inspection
    least = 0.15 if rays.top > 0.1 else 0.2
    if rays.behind_cubes + rays.seen > 0.98 and not image.smoothed:
        least = 0.07
    if rays.seen < least or rays.through > 0.2 * (rays.seen + rays.through):
        return False
    assert cube.edges is not None
    ragged, corner_loss, excess = outline_of(cube.edges)
    return (
        ragged < 0.22
        and corner_loss < _ROUND + min(0.065, 0.4 * _blur(image, *cube.row, cube.ground))
        and abs(excess) < 0.1
        and cube.unevenness < max(0.003, (0.22 if on_table else 0.16) * cube.size)
    )


def is_exemplary(cube: Cube) -> bool:
    """Plain enough to be the only evidence for a size, or for a table."""
    rays = cube.inspection
    return (
        cube.edges is not None
        and rays.seen > 0.8
        and rays.through < 0.06
        and outline_of(cube.edges)[0] < 0.05
    )


@kernel
def _blur(
    image: HeightImage, x: float, y: float, top: float, size: float, yaw: float, ground: float
) -> float:
    """The width of the slope at its sharpest edge, in sizes. A camera that blurs also rounds."""
    fewest = 20
    for side in range(4):
        cos, sin = math.cos(yaw + side * math.pi / 2), math.sin(yaw + side * math.pi / 2)
        sloping = 0
        for step in range(20):
            n = (0.3 + 0.025 * step) * size
            height = stopped_at(image, x + n * cos, y + n * sin, top)[0]
            sloping += ground + 0.15 * size < height < top - 0.1 * size
        fewest = min(fewest, sloping)
    return 0.025 * fewest


@kernel
def outline_of(edges: np.ndarray) -> tuple[float, float, float]:
    """The share of the outline far from the square's; what its corners lack; its mean excess."""
    ragged = 0
    sums, counts = np.zeros(2), np.zeros(2)
    for side in range(4):
        for station in range(STATIONS):
            offset, at_corner = edges[side, station, 0], station in (0, STATIONS - 1)
            if edges[side, station, 1] == DROP:
                ragged += offset > 0.17 or (offset < -0.17 and not at_corner)
                if at_corner or 1 < station < STATIONS - 2:
                    sums[int(at_corner)] += min(offset, 0.12)
                    counts[int(at_corner)] += 1
    excess = sums[0] / max(counts[0], 4)
    corner_loss = excess - sums[1] / counts[1] if counts[1] >= 3 and counts[0] >= 8 else 0.0
    return ragged / max(counts.sum() * STATIONS / (STATIONS - 2), 16), corner_loss, excess


def without_lookalikes(image: HeightImage, cubes: list[Cube], heights: Heights) -> list[Cube]:
    """Drops the cubes that run on into something else, and then those that leant on them."""
    suspects = cubes
    while suspects:
        rows = rows_of(cubes)
        dropped = [
            c for c in suspects if c.edges is not None and _is_part(image, cubes, rows, c, heights)
        ]
        cubes = [cube for cube in cubes if cube not in dropped]
        suspects = [cube for cube in cubes if any(cube.is_near(other) for other in dropped)]
    return cubes


def _is_part(
    image: HeightImage, cubes: list[Cube], rows: np.ndarray, cube: Cube, heights: Heights
) -> bool:
    runs_on, seamless, stretched, crowded = _surroundings(image, rows, *cube.row)
    if cube.inspection.behind_cubes + cube.inspection.behind_others > 0.1:
        cube.inspection = inspect(image, rows, *cube.row)
    hidden = cube.inspection.behind_others
    assert cube.edges is not None
    # A bar can be as good as two cubes long. With no seam to show, it must be exactly that.
    if runs_on > 0.09 or (seamless > 0.16 and outline_of(cube.edges)[2] > 0.04):
        return True
    if stretched > 0.07:
        return True
    attached = _attached(image, rows, *cube.row, cube.ground)
    rays = cube.inspection
    flawed = (
        rays.through + rays.missing / 2 + outline_of(cube.edges)[0] + cube.unevenness / cube.size
    )
    if heights.on_table(cube):
        return (
            crowded > 0.4
            or hidden > 0.3
            or flawed + hidden > 0.5
            or (attached > 0.12 and flawed > 0.2)
        )
    held_by_a_seen_cube = any(other.edges is not None and rests_on(cube, other) for other in cubes)
    if attached > 0.06 and (flawed > 0.15 or not held_by_a_seen_cube):
        return True
    # An arm's joints are this high, and a whole unseen tower is a lot to infer from one square.
    if not held_by_a_seen_cube and cube.top - cube.ground > 3.5 * cube.size and crowded > 0.08:
        return True
    return crowded > 0.15 or hidden > 0.15 or (flawed > 0.22 and not held_by_a_seen_cube)


@kernel
def _attached(
    image: HeightImage,
    cubes: np.ndarray,
    x: float,
    y: float,
    top: float,
    size: float,
    yaw: float,
    ground: float,
) -> float:
    """The share of the surroundings taken by tall things that are no cubes, above all of its
    colour.
    """
    _, middle_row, middle_column = stopped_at(image, x, y, top)
    attached = 0.0
    for probe in range(48):
        reach, angle = (1.0 + 0.3 * (probe % 3)) * size, yaw + probe * math.pi / 24
        height, row, column = stopped_at(
            image, x + reach * math.cos(angle), y + reach * math.sin(angle), top
        )
        if (
            abs(height - top) < 0.5 * (top - ground)
            and cube_hit(image, cubes, row, column, 0, 0.15) < 0
        ):
            attached += (
                1.0 if colour_step(image, row, column, middle_row, middle_column) < 1.2 else 0.3
            )
    return attached / 48


@kernel
def _surroundings(
    image: HeightImage, cubes: np.ndarray, x: float, y: float, top: float, size: float, yaw: float
) -> tuple[float, float, float, float]:
    """Shares of a ring around the top: where the same surface goes on and is no cube, where it
    goes on into a cube with no seam, where it does so across what should be a gap, and where
    something else is as high or higher.
    """
    runs_on = seamless = stretched = crowded = 0
    middle, middle_row, middle_column = stopped_at(image, x, y, top)
    has_top = abs(middle - top) < 2 * image.tolerance
    for side in range(4):
        cos, sin = math.cos(yaw + side * math.pi / 2), math.sin(yaw + side * math.pi / 2)
        for probe in range(_PROBES_PER_SIDE):
            n, t = (0.5 + _NEIGHBOUR) * size, ((probe + 0.5) / _PROBES_PER_SIDE - 0.5) * size * 0.9
            height, row, column = stopped_at(
                image, x + n * cos - t * sin, y + n * sin + t * cos, top
            )
            if not height > top - max(image.tolerance, 0.2 * size):
                continue
            px, py = place_of(image, row, column, height)
            if not 0.5 * size + image.tolerance < (px - x) * cos + (py - y) * sin < 1.5 * size:
                continue
            level = has_top and height < top + image.tolerance
            alike = level and colour_step(image, row, column, middle_row, middle_column) < 0.6
            other = cube_hit(image, cubes, row, column, 0, 0.0)
            if other < 0:
                runs_on += alike
                crowded += not alike
            elif alike:
                sharpest = 0.0
                for step in range(8):
                    n = (0.3 + 0.05 * step) * size
                    between, r, c = stopped_at(
                        image, x + n * cos - t * sin, y + n * sin + t * cos, top
                    )
                    dips = not between > top - image.tolerance
                    sharpest = max(sharpest, 1.0 if dips else colour_step(image, row, column, r, c))
                seamless += sharpest < 0.5
                gap = (
                    (cubes[other, 0] - x) * cos
                    + (cubes[other, 1] - y) * sin
                    - (size + cubes[other, 3]) / 2
                )
                stretched += (
                    sharpest < 0.5
                    and gap > max(0.1 * size, 2.5 * image.pixel)
                    and image.colours.size > 0
                )
    count = 4 * _PROBES_PER_SIDE
    return runs_on / count, seamless / count, stretched / count, crowded / count


@kernel
def is_hemmed_in(
    image: HeightImage, cubes: np.ndarray, x: float, y: float, top: float, size: float
) -> bool:
    """A quick test that spares searching most of an arm: higher things that are no cubes stand
    close.
    """
    crowded = 0
    for probe in range(12):
        px, py = (
            x + 0.75 * size * math.cos(probe * math.pi / 6),
            y + 0.75 * size * math.sin(probe * math.pi / 6),
        )
        height, row, column = stopped_at(image, px, py, top)
        crowded += height > top + 0.35 * size and cube_hit(image, cubes, row, column, 0, 0.1) < 0
    return crowded >= 4
