"""Reads the colour of a block's faces, and of the table, from the pixels that show them."""

from __future__ import annotations

import itertools
import math

import numpy as np

from ros_blocks.perception.appearance.colour_names import Rgb, unlikeness
from ros_blocks.perception.fitting.piles import SHARP
from ros_blocks.perception.fitting.solids import HALF_X, HALF_Y, HEIGHT, TOP, YAW, Solid, X, Y
from ros_blocks.perception.table.frame import GROUND_CELL
from ros_blocks.perception.table.height_image import (
    HeightImage,
    ground_at,
    kernel,
    place_of,
    stopped_at,
)

# A face is sampled on this many pixels squared. With fewer in view, its colour would be noise.
_GRID = 5
_FEWEST_PIXELS = 4
# Light comes from above, so a side is about this bright beside the top.
_SIDE_SHADE = 0.8
# Colour is sought up to this many strides of this many pixels from its depth.
_SHIFT, _STRIDE = 4, 2


def colours_of(image: HeightImage, solids: np.ndarray, table: Rgb | None) -> list[Rgb | None]:
    """None for a block of which no face shows, and for all in a colourless cloud."""
    colours = _block_colours(image, solids, np.array(table or (128.0, 128.0, 128.0)))
    return [None if math.isnan(r) else (r, g, b) for r, g, b in colours.tolist()]


def table_colour(image: HeightImage) -> Rgb | None:
    pixels = _table_pixels(image)
    if len(pixels) < _FEWEST_PIXELS:
        return None
    red, green, blue = np.median(pixels, axis=0).tolist()
    return red, green, blue


def is_masked(image: HeightImage, solid: Solid, colour: Rgb | None, table: Rgb | None) -> bool:
    """Whether the colour image shows something else where the depth shows this block.

    The two images may be a moment apart. A sleeve that has moved in over the block gives it and
    the table all round it one colour, and a name read from that would be wrong.
    """
    if colour is None or table is None or solid.floor > 0 or unlikeness(colour, table) < 1:
        return False
    around = _table_around(
        image, solid.x, solid.y, solid.top, solid.sides[0], solid.ground
    ).tolist()
    unlike = (pixel for pixel in around if unlikeness(pixel, colour) > 0.9)
    # Of 16 probes, 6 must meet the table. Four of another paint show that no sleeve is there.
    return len(around) >= 6 and len(list(itertools.islice(unlike, 4))) < 4


@kernel
def _table_around(
    image: HeightImage, x: float, y: float, top: float, size: float, ground: float
) -> np.ndarray:
    pixels = np.empty((16, 3))
    count = 0
    for probe in range(16):
        angle = probe * math.pi / 8
        height, row, column = stopped_at(
            image, x + size * math.cos(angle), y + size * math.sin(angle), top
        )
        if abs(height - ground) < 1.5 * image.tolerance:
            for channel in range(3):
                pixels[count, channel] = image.colours[row, column, channel]
            count += 1
    return pixels[:count]


@kernel
def _block_colours(image: HeightImage, solids: np.ndarray, table: np.ndarray) -> np.ndarray:
    colours = np.full((len(solids), 3), np.nan)
    places = np.empty((3 * _GRID**2, 2), np.int64)
    misfits = np.full((len(solids), 2 * _SHIFT + 1, 2 * _SHIFT + 1), np.nan)
    for k in range(len(solids) if image.colours.size else 0):
        # Edges are mixed with what lies beyond them, so only the middle of a face is read.
        count = _bare(image, solids, k, places, _face_pixels(image, solids[k], -1, 0.6, places, 0))
        if count >= _GRID**2 // 3:
            colours[k] = _commonest(_colours_at(image, places[:count], 0, 0))
            continue
        count = _bare(image, solids, k, places, _face_pixels(image, solids[k], -1, 0.5, places, 0))
        for side in range(4):
            count = _face_pixels(image, solids[k], side, 0.5, places, count)
        if count >= _FEWEST_PIXELS:
            down, across = (
                _registration(image, solids, k, table, misfits) if image.blur > SHARP else (0, 0)
            )
            colour = _commonest(_colours_at(image, places[:count], down, across))
            shade = _side_shade(image, solids, k, down, across)
            colours[k] = colour * min(1 / shade, 255 / max(colour.max(), 1))
    return colours


@kernel
def _side_shade(image: HeightImage, solids: np.ndarray, k: int, down: int, across: int) -> float:
    """How bright sides are beside tops here, going by the pile's highest block."""
    highest = k
    for other in range(len(solids)):
        if _share_a_pile(solids, other, k) and solids[other, TOP] > solids[highest, TOP]:
            highest = other
    places = np.empty((3 * _GRID**2, 2), np.int64)
    count = on_top = _face_pixels(image, solids[highest], -1, 0.5, places, 0)
    for side in range(4):
        count = _face_pixels(image, solids[highest], side, 0.5, places, count)
    if min(on_top, count - on_top) < _FEWEST_PIXELS:
        return _SIDE_SHADE
    pixels = _colours_at(image, places[:count], down, across)
    shade = (_commonest(pixels[on_top:]).max() + 1) / (_commonest(pixels[:on_top]).max() + 1)
    return min(max(shade, 0.5), 1.0)


@kernel
def _share_a_pile(solids: np.ndarray, one: int, other: int) -> bool:
    apart = math.hypot(solids[one, X] - solids[other, X], solids[one, Y] - solids[other, Y])
    # In half lengths: blocks side by side are 2 apart, and stacked ones nearer.
    return bool(apart < 1.6 * solids[other, HALF_X])


@kernel
def _registration(
    image: HeightImage, solids: np.ndarray, k: int, table: np.ndarray, misfits: np.ndarray
) -> tuple[int, int]:
    """How far colour lies from depth at a pile: the shift that gives each face one colour.

    Towards the image's edge, that can be as far as a side face is wide. `misfits` keeps what
    has been worked out for each block.
    """
    total = np.zeros(misfits.shape[1:])
    places = np.empty((3 * _GRID**2, 2), np.int64)
    for other in range(len(solids)):
        if _share_a_pile(solids, other, k):
            if math.isnan(misfits[other, 0, 0]):
                misfits[other] = 0
                for side in range(-1, 4):
                    count = _face_pixels(image, solids[other], side, 0.85, places, 0)
                    if count >= _FEWEST_PIXELS:
                        _add_misfits(image, places[:count], table, misfits[other])
            total += misfits[other]
    best = int(total.argmin())
    return _STRIDE * (best // len(total) - _SHIFT), _STRIDE * (best % len(total) - _SHIFT)


@kernel
def _add_misfits(
    image: HeightImage, places: np.ndarray, table: np.ndarray, misfits: np.ndarray
) -> None:
    """A face misfits if its colours vary, or if they are the table's.

    The unit is a channel's share of the light, and 12 levels are added as in `unlikeness`. Shade
    counts a fifth, a stride costs 0.003 so that ties go to no shift, and 0.06 is another paint.
    """
    table_red, table_green = (
        (table[0] + 12) / (table.sum() + 36),
        (table[1] + 12) / (table.sum() + 36),
    )
    for i in range(len(misfits)):
        for j in range(len(misfits)):
            pixels = _colours_at(image, places, _STRIDE * (i - _SHIFT), _STRIDE * (j - _SHIFT))
            red = green = shade = squares = 0.0
            for n in range(len(pixels)):
                light = pixels[n, 0] + pixels[n, 1] + pixels[n, 2] + 36
                r, g = (pixels[n, 0] + 12) / light, (pixels[n, 1] + 12) / light
                s = 0.2 * math.log(light)
                red, green, shade = red + r, green + g, shade + s
                squares += r * r + g * g + s * s
            variance = (squares - (red**2 + green**2 + shade**2) / len(pixels)) / len(pixels)
            misfit = math.sqrt(max(variance, 0)) + 0.003 * math.hypot(i - _SHIFT, j - _SHIFT)
            from_table = math.hypot(
                red / len(pixels) - table_red, green / len(pixels) - table_green
            )
            misfit += max(0.0, 0.06 - from_table)
            misfits[i, j] += misfit * len(pixels)


@kernel
def _colours_at(image: HeightImage, places: np.ndarray, down: int, across: int) -> np.ndarray:
    pixels = np.empty((len(places), 3))
    for n in range(len(places)):
        row = min(max(places[n, 0] + down, 0), image.colours.shape[0] - 1)
        column = min(max(places[n, 1] + across, 0), image.colours.shape[1] - 1)
        for channel in range(3):
            pixels[n, channel] = image.colours[row, column, channel]
    return pixels


@kernel
def _bare(image: HeightImage, solids: np.ndarray, k: int, places: np.ndarray, count: int) -> int:
    """Keeps those of a top's pixels that do not show the foot of a block standing on it."""
    for above in solids:
        # It may be off by 0.3 of its height, and its foot is taken 6% wider, for the fit's error.
        resting = abs(above[TOP] - above[HEIGHT] - solids[k, TOP]) < 0.3 * above[HEIGHT]
        if resting and math.hypot(above[X] - solids[k, X], above[Y] - solids[k, Y]) < 2 * (
            above[HALF_X] + solids[k, HALF_X]
        ):
            cos, sin, kept = math.cos(above[YAW]), math.sin(above[YAW]), 0
            for n in range(count):
                x, y = place_of(image, places[n, 0], places[n, 1], solids[k, TOP])
                dx, dy = x - above[X], y - above[Y]
                along, across = abs(dx * cos + dy * sin), abs(dy * cos - dx * sin)
                if max(along / above[HALF_X], across / above[HALF_Y]) > 1.06:
                    places[kept] = places[n]
                    kept += 1
            count = kept
    return count


@kernel
def _face_pixels(
    image: HeightImage, solid: np.ndarray, side: int, share: float, places: np.ndarray, count: int
) -> int:
    """Adds the rows and columns that show the middle `share` of a face. Side -1 is the top."""
    x, y, top, size, yaw = solid[X], solid[Y], solid[TOP], solid[HEIGHT], solid[YAW]
    deep, wide = solid[HALF_X + side % 2], solid[HALF_Y - side % 2]
    cos, sin = math.cos(yaw + side * math.pi / 2), math.sin(yaw + side * math.pi / 2)
    facing = (image.eye[0] - x) * cos + (image.eye[1] - y) * sin - deep
    fall = image.eye[2] - top
    # Seen nearly edge-on, a face is so thin that its colours are its neighbours'.
    if side >= 0 and facing * size < 3 * image.pixel * fall:
        return count
    # On a side, an error of 0.15 lengths in the pose moves the height by more, the steeper the ray.
    slack = 1.5 * image.tolerance
    if side >= 0:
        slack = min(
            slack + 0.15 * size * fall / facing, size * (1.0 if image.blur > SHARP else 0.45)
        )
    for i in range(_GRID):
        for j in range(_GRID):
            a, b = (2 * i / (_GRID - 1) - 1) * share * wide, (2 * j / (_GRID - 1) - 1) * share
            out, z = (b * deep, top) if side < 0 else (deep, top - size / 2 * (1 - 0.85 * b))
            height, row, column = stopped_at(
                image, x + out * cos - a * sin, y + out * sin + a * cos, z
            )
            if abs(height - z) < slack and count < len(places):
                places[count, 0], places[count, 1] = row, column
                count += 1
    return count


@kernel
def _commonest(pixels: np.ndarray) -> np.ndarray:
    """The mean of the largest group of like pixels, so that a glint or a logo has no say."""
    best, most = np.zeros(3), 0
    for centre in pixels:
        # In levels, summed over the channels: the camera's noise, and shading of 12%.
        reach = 15 + 0.12 * (centre[0] + centre[1] + centre[2])
        red = green = blue = 0.0
        count = 0
        for other in pixels:
            if (
                abs(other[0] - centre[0]) + abs(other[1] - centre[1]) + abs(other[2] - centre[2])
                < reach
            ):
                red, green, blue, count = (
                    red + other[0],
                    green + other[1],
                    blue + other[2],
                    count + 1,
                )
        if count > most:
            best[0], best[1], best[2], most = red / count, green / count, blue / count, count
    return best


@kernel
def _table_pixels(image: HeightImage) -> np.ndarray:
    """The colours of bare table at a grid of places."""
    pixels = np.empty((16 * 16, 3))
    half_x, half_y = (
        image.ground.shape[0] * GROUND_CELL / 2,
        image.ground.shape[1] * GROUND_CELL / 2,
    )
    count = 0
    for i in range(16 if image.colours.size else 0):
        for j in range(16):
            x, y = half_x * (i - 7.5) / 8.5, half_y * (j - 7.5) / 8.5
            ground = ground_at(image, x, y)
            height, row, column = stopped_at(image, x, y, ground)
            if abs(height - ground) < image.tolerance:
                for channel in range(3):
                    pixels[count, channel] = image.colours[row, column, channel]
                count += 1
    return pixels[:count]
