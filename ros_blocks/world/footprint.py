"""Rectangles on the table top: how far apart they are, and what lies within them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.world.scene import Block, Obstacle

_Thing = TypeVar("_Thing", bound=Block | Obstacle)
# cos(yaw + these) is the cosine and the sine, and then minus the sine and the cosine.
_QUARTERS = np.array([[0, -np.pi / 2], [np.pi / 2, 0]])
_CORNERS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) / 2


def axes_of(yaw: ArrayLike) -> np.ndarray:
    """(..., 2, 2), whose rows are the x and y axes after turning by `yaw`."""
    return np.cos(np.asarray(yaw)[..., None, None] + _QUARTERS)


def corners_of(centre: Sequence[float], size: ArrayLike, yaw: float) -> np.ndarray:
    """A rectangle's four corners, counter-clockwise."""
    return _CORNERS * np.asarray(size) @ axes_of(yaw) + centre[:2]


def depth_inside(polygon: ArrayLike, points: np.ndarray) -> np.ndarray:
    """How far within a convex polygon each point (..., 2) lies. Negative is outside."""
    corners = np.asarray(polygon, float)
    edges = np.roll(corners, -1, 0) - corners
    lengths = np.linalg.norm(edges, axis=1)
    inward = edges[lengths > 0, ::-1] * (-1, 1) / lengths[lengths > 0, None]
    starts = corners[lengths > 0]
    if ((corners.mean(0) - starts) * inward).sum() < 0:
        inward = -inward
    return (points @ inward.T - (starts * inward).sum(1)).min(-1, initial=np.inf)


def near(things: Iterable[_Thing], centre: Sequence[float], reach: float) -> list[_Thing]:
    """A quick sieve: all within `reach` of the centre, seen from above, and a few more."""
    x, y = centre[:2]
    return [
        thing
        for thing in things
        if math.hypot(thing.position[0] - x, thing.position[1] - y)
        < reach + 0.71 * (thing.length if isinstance(thing, Block) else max(thing.size[:2]))
    ]


@dataclass(frozen=True)
class Footprints:
    """The ground plans of M blocks or obstacles."""

    centres: np.ndarray  # (M, 2)
    halves: np.ndarray  # (M, 2)
    axes: np.ndarray  # (M, 2, 2)

    @classmethod
    def of(cls, things: Sequence[Block | Obstacle]) -> Footprints:
        sizes = [t.sides if isinstance(t, Block) else t.size[:2] for t in things]
        return cls(
            np.array([thing.position[:2] for thing in things]).reshape(-1, 2),
            np.array(sizes).reshape(-1, 2) / 2,
            axes_of([thing.yaw for thing in things]),
        )

    def gaps(self, centres: ArrayLike, size: ArrayLike, yaw: float) -> np.ndarray:
        """(K, M) from a rectangle at each of K centres to each footprint. Negative is overlap.

        `size` is its extent along its own x and y, or one number for a square.
        This is the widest gap along any of their four axes, which never overstates the distance.
        """
        if not len(self.centres):
            return np.zeros((len(np.asarray(centres)), 0))
        own, half = axes_of(yaw), np.multiply(size, (0.5, 0.5))
        offsets = np.asarray(centres)[:, None, :2] - self.centres
        alignment = np.abs(self.axes @ own.T)
        along_own = np.abs(offsets @ own.T) - half - (alignment * self.halves[..., None]).sum(1)
        along_theirs = self._distances(offsets) - self.halves - alignment @ half
        # A reduction over so short an axis takes several times as long.
        widest = np.maximum(along_own, along_theirs)
        return np.maximum(widest[..., 0], widest[..., 1])

    def hold(self, points: np.ndarray) -> np.ndarray:
        """(..., M): whether each point (..., 2) is within each footprint."""
        within = self._distances(points[..., None, :] - self.centres) <= self.halves
        # As in `gaps`, a reduction would be slower.
        return within[..., 0] & within[..., 1]

    def _distances(self, offsets: np.ndarray) -> np.ndarray:
        return np.abs(offsets[..., :1] * self.axes[..., 0] + offsets[..., 1:] * self.axes[..., 1])
