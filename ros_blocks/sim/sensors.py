"""What real depth cameras do to a rendered image."""

from __future__ import annotations

import random
from dataclasses import dataclass

import cv2
import numpy as np

# In metres: a step in depth that a stereo matcher does not smooth over.
_OCCLUDING = 0.03


@dataclass(frozen=True)
class Faults:
    blur: float
    """The standard deviation, in pixels, with which depth and its noise are smoothed."""
    noise: float
    """In metres, at a range of one metre."""
    growth: float
    """The power of the range by which noise grows."""
    shadow: int = 0
    """How many pixels to the left of a step have no depth."""
    dropout: float = 0.0
    """The share of the image that has no depth, in patches."""
    shift: tuple[float, float] = (0.0, 0.0)
    """How many pixels the colour image lies to the right of the depth, and below it."""
    light: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """The lamps' tint, and the exposure."""

    def spoil(
        self, depth: np.ndarray, colours: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        def speckle(width: float) -> np.ndarray:
            smooth = cv2.GaussianBlur(rng.standard_normal(depth.shape, np.float32), (0, 0), width)
            return smooth / smooth.std()

        # Both kinds of camera mix the near and the far with more weight on the near.
        seen = 1 / cv2.GaussianBlur(1 / depth, (0, 0), self.blur)
        seen += self.noise * seen**self.growth * speckle(self.blur)
        ahead = np.roll(depth, -self.shadow, 1)
        seen[(depth - ahead > _OCCLUDING) & (speckle(3) > -0.5)] = np.nan
        patches = speckle(2 * self.blur)
        seen[patches < np.quantile(patches, self.dropout)] = np.nan
        moved = np.column_stack([np.eye(2), self.shift])
        colours = cv2.warpAffine(colours, moved, depth.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return seen.round(3), cv2.GaussianBlur(colours, (0, 0), 0.7) * self.light


def stereo(rng: random.Random) -> Faults:
    """Like a RealSense D400 at 640×480."""
    return Faults(
        rng.uniform(1.5, 3.5),
        rng.uniform(0.0015, 0.0035),
        2,
        rng.randint(2, 5),
        rng.uniform(0, 0.03),
        (rng.gauss(0, 1), rng.gauss(0, 1)),
        _lamps(rng),
    )


def time_of_flight(rng: random.Random) -> Faults:
    """Like a RealSense L515, at the same size."""
    shift = rng.gauss(0, 1), rng.gauss(0, 1)
    return Faults(rng.uniform(1, 1.6), rng.uniform(0.001, 0.0015), 1, 0, 0.002, shift, _lamps(rng))


def _lamps(rng: random.Random) -> tuple[float, float, float]:
    """What is left of a warm or a cool light after the camera's own white balance."""
    warmth, exposure = rng.uniform(-0.08, 0.15), rng.uniform(0.65, 1.05)
    return exposure * (1 + warmth / 2), exposure, exposure * (1 - warmth)
