"""Names a paint as a person would, after taking out the colour of the light."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Rgb = tuple[float, float, float]
"""Red, green and blue as the camera gives them, from 0 to 255."""
# A table less saturated than the first is taken as grey under tinted light, and one more
# saturated than the second as painted, which says nothing about the light.
_TINTED, _PAINTED = 0.45, 0.6


@dataclass(frozen=True)
class Light:
    gains: Rgb
    white: float
    """How bright a white cube would be."""

    @classmethod
    def of(cls, table: Rgb | None, colours: Sequence[Rgb]) -> Light:
        colour = np.maximum(table or (128, 128, 128), 1)
        gains = colour.max() / colour
        trust = float(np.interp(_saturation(colour.tolist()), (_TINTED, _PAINTED), (1, 0)))
        # A cube that is white as it stands, or brighter than white once balanced, shows that
        # the tint is the table's own.
        neutral = any(max(rgb) > 90 and _saturation(rgb) < 0.08 for rgb in colours)
        if colour.max() < 45 or neutral or (np.reshape(colours, (-1, 3)) * gains > 295).any():
            trust = min(trust, 0.2)
        brightest = max((max(rgb) for rgb in colours), default=0)
        # A camera exposes for the scene, so a very dark table is black rather than unlit.
        white = min(255.0, max(1.5 * colour.max(), brightest, 150 if colour.max() > 70 else 210))
        red, green, blue = (gains**trust).tolist()
        return cls((red, green, blue), float(white))

    def name(self, rgb: Rgb) -> str:
        balanced = [level * gain for level, gain in zip(rgb, self.gains, strict=True)]
        turn, saturation, level = colorsys.rgb_to_hsv(*balanced)
        hue, lightness = 360 * turn, level / self.white
        # Black paint takes a warm tint from lamps and tables, so a cool tint is the paint's own.
        dull = saturation < (0.45 if 15 < hue < 75 else 0.22) or saturation * lightness < 0.07
        if lightness < 0.3 and dull:
            return "black"
        if saturation < 0.15:
            return "white" if lightness > 0.72 else "grey"
        if hue < 10 or hue > 350:
            return "pink" if saturation < 0.5 and lightness > 0.7 else "red"
        if hue < 37:
            return "brown" if lightness < 0.56 else "orange"
        if hue < 70:
            return "brown" if lightness < 0.45 and hue < 50 else "yellow"
        if hue < 178:
            return "green"
        if hue < 252:
            # Cameras see violet paint as a dull, dark blue.
            return "violet" if hue > 220 and saturation < 0.66 and level < 150 else "blue"
        if hue < 320:
            return "pink" if hue > 300 and lightness > 0.75 else "violet"
        return "pink" if hue < 338 or saturation < (0.81 if hue < 344 else 0.77) else "red"


def unlikeness(one: Sequence[float], other: Sequence[float]) -> float:
    """About 1 is a different paint. Shade alone counts for less."""
    light, other_light = sum(one) + 36, sum(other) + 36
    hue = sum(
        abs((a + 12) / light - (b + 12) / other_light) for a, b in zip(one, other, strict=True)
    )
    return hue / 0.2 + abs(light - other_light) / (light + other_light) / 0.4


def _saturation(rgb: Sequence[float]) -> float:
    return 1 - min(rgb) / max(*rgb, 1)
