"""Names paints as a person would, without knowing the colour of the light.

The table's tint may be the light's, or its own. So each of a few lights is weighed by how well it
turns the blocks into known paints, and a block whose name depends on the choice is doubtful.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ros_blocks.world.colours import WOOD

Rgb = tuple[float, float, float]
"""Red, green and blue as the camera gives them, from 0 to 255."""
# Each paint's odds, and its range of hue in degrees, of saturation, and of lightness beside white.
_PAINTS = (
    ("red", 1, -7, 9, 0.54, 1, 0.25, 1.1),
    ("red", 1, -14, -7, 0.79, 1, 0.25, 1.1),
    ("orange", 1, 13, 35, 0.6, 1, 0.58, 1.1),
    ("yellow", 1, 40, 66, 0.5, 1, 0.5, 1.1),
    ("green", 0.6, 78, 120, 0.2, 1, 0.15, 1),
    ("green", 1, 120, 172, 0.2, 1, 0.15, 1),
    ("blue", 1, 186, 216, 0.45, 1, 0.22, 1),
    ("blue", 1, 216, 245, 0.7, 1, 0.22, 1),
    ("blue", 0.5, 190, 216, 0.28, 0.45, 0.55, 0.95),
    ("blue", 0.5, 216, 240, 0.28, 0.7, 0.8, 0.95),
    ("violet", 0.7, 222, 250, 0.3, 0.63, 0.15, 0.7),
    ("violet", 0.8, 250, 295, 0.25, 1, 0.2, 1),
    ("violet", 0.5, 295, 322, 0.25, 1, 0.2, 0.7),
    ("pink", 0.85, -36, -15, 0.45, 0.8, 0.5, 1.1),
    ("pink", 0.85, -55, 0, 0.2, 0.46, 0.74, 1.1),
    ("brown", 0.5, 13, 33, 0.5, 0.76, 0.25, 0.5),
    (WOOD, 1, 18, 44, 0.22, 0.48, 0.5, 1.05),
    ("black", 1, -180, 180, 0, 0.25, 0, 0.24),
    ("black", 1, -180, 180, 0.25, 0.45, 0, 0.16),
    ("grey", 0.6, -180, 180, 0, 0.11, 0.32, 0.64),
    ("white", 1, -180, 180, 0, 0.13, 0.76, 1.05),
)
_NAMES = list(dict.fromkeys(paint[0] for paint in _PAINTS))
_ODDS = np.array(
    [[odds * (own == name) for own, odds, *_ in _PAINTS] for name in _NAMES], np.float32
)
_RANGES = np.array([paint[2:] for paint in _PAINTS], np.float32).reshape(-1, 3, 2)
# The standard deviation by which each of those three may stray from its range.
_STRAYS = np.array([3.5, 0.04, 0.06], np.float32)
# The chance of a colour that is in no range, beside one that is.
_ODD = 0.05
# The lights that are tried: how much of the table's tint is theirs, and how much warmer they are.
_LIGHTS = np.array([(0, 0), (0.5, 0), (1, 0), (0, 0.15), (0, -0.15)])
# A tint is the logarithm of each channel. These are the ways from cool to warm, and from pink to
# green, and the standard deviation of what a camera's white balance leaves along each.
_WAYS, _LEFT = np.array([(0.45, 0.1, -0.55), (-0.5, 1, -0.5)]), np.array([0.32, 0.03])
# A table with less of a tint than this is grey, and the odds of any one other colour beside that.
_GREY, _TINTED = 0.07, 0.1
# White beside what the table suggests, and the odds of that.
_EXPOSURES = np.array([(0.65, 0.1), (0.8, 0.5), (1, 1), (1.25, 0.4)])
# Another name is worth a question if it is this likely, beside the best.
_DOUBTFUL = 0.6


def names_of(
    colours: Sequence[Rgb], shaded: Sequence[bool], table: Rgb | None
) -> list[tuple[str, ...]]:
    """For each, the likeliest name, and then any that is nearly as likely.

    A `shaded` colour was read from a side, which may be far darker than a top.
    """
    if not colours:
        return []
    # In levels: a table below 45 is too dark to show a tint, and one that is unseen is mid grey.
    rgb, level = np.array(colours), max(table or (128,))
    tint = np.log(np.maximum(table or (128, 128, 128), 1) / max(level, 1)) * (level > 45)
    lights = _LIGHTS[:, :1] * tint + _LIGHTS[:, 1:] * _WAYS[0]
    # A camera exposes for the scene, so a very dark table is black rather than unlit.
    white = min(255.0, max(1.5 * level, 150 if level > 70 else 210)) * _EXPOSURES[:, 0]
    white = white.clip(0.95 * rgb.max(), 255)
    balanced = rgb / np.exp(lights - lights.max(1, keepdims=True))[:, None]
    hsv = cv2.cvtColor(balanced.astype(np.float32), cv2.COLOR_RGB2HSV)
    hsv = hsv / np.column_stack([np.ones((len(white), 2)), white])[:, None, None].astype(np.float32)
    off = hsv[..., None, :] - _RANGES.mean(2)
    off[..., 0] = (off[..., 0] + 180) % 360 - 180
    strays = (np.abs(off) - np.ptp(_RANGES, axis=2) / 2).clip(0) / _STRAYS
    strays[..., 2] /= np.where(np.array(shaded)[:, None] & (off[..., 2] < 0), 2, 1)
    # Heavy tails leave a colour that is in no range to the nearest one.
    fits = (1 + np.einsum("...k,...k", strays, strays) / 4) ** -3
    fits = (fits[..., None, :] * _ODDS).max(-1) + 1e-30
    is_grey = np.exp(-((np.ptp(tint - lights, axis=1) / _GREY) ** 2) / 2)
    odds = np.log(fits.max(-1) + _ODD).sum(-1) + np.log(_EXPOSURES[:, 1:] * (is_grey + _TINTED))
    odds -= ((lights @ np.linalg.pinv(_WAYS) / _LEFT) ** 2).sum(1) / 2
    shares = fits / fits.sum(-1, keepdims=True)
    chances = np.tensordot(np.exp(odds - odds.max()), shares, 2)
    return [
        tuple(_NAMES[k] for k in np.argsort(-row)[:2] if row[k] >= _DOUBTFUL * row.max())
        for row in chances
    ]


def unlikeness(one: Sequence[float], other: Sequence[float]) -> float:
    """About 1 is a different paint: 0.2 in the channels' shares, or a contrast of 0.4 in shade.

    Each channel gets 12 levels more, or noise would give a dark colour any hue.
    """
    light, other_light = sum(one) + 36, sum(other) + 36
    hue = sum(
        abs((a + 12) / light - (b + 12) / other_light) for a, b in zip(one, other, strict=True)
    )
    return hue / 0.2 + abs(light - other_light) / (light + other_light) / 0.4
