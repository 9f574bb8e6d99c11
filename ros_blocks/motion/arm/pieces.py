"""Convex pieces that together hold a shape, since MuJoCo collides only convex ones."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from ros_blocks.world.pose import Pose

# In metres. A flat shape has no hull, so it is given this thickness.
_THIN = 1e-4
_CORNERS = np.array(list(product((-_THIN / 2, _THIN / 2), repeat=3)))


@dataclass(frozen=True)
class Piece:
    points: np.ndarray
    edges: np.ndarray
    volume: float = 0.0

    @classmethod
    def around(cls, points: np.ndarray) -> Piece:
        if len(points) < 4 or np.linalg.svd(points - points.mean(0), compute_uv=False)[2] < _THIN:
            points = (points[:, None] + _CORNERS).reshape(-1, 3)
        hull = ConvexHull(points)
        faces = np.searchsorted(np.sort(hull.vertices), hull.simplices)
        edges = np.vstack([faces[:, :2], faces[:, 1:], faces[:, ::2]])
        return cls(points[np.sort(hull.vertices)], edges, hull.volume)

    def moved(self, pose: Pose) -> Piece:
        return Piece(pose.apply(self.points), self.edges, self.volume)

    def between(self, low: float, high: float) -> np.ndarray:
        """The corners of the part whose z is in that range."""
        z, (a, b) = self.points[:, 2], self.edges.T
        found = [self.points[(low <= z) & (z <= high)]]
        for level in (low, high):
            crosses = (z[a] < level) != (z[b] < level)
            start, end = self.points[a[crosses]], self.points[b[crosses]]
            found.append(start + (end - start) * (level - start[:, 2:]) / (end - start)[:, 2:])
        return np.vstack(found)

    def sliced(self, levels: ArrayLike) -> list[Piece]:
        """Cut at those z, if that leaves out much empty room, as between a jaw and its hand."""
        whole = Piece.around(self.points)
        bands = (self.between(*ends) for ends in pairwise([-1e3, *np.sort(levels), 1e3]))
        slices = [Piece.around(points) for points in bands if len(points)]
        return slices if sum(one.volume for one in slices) < 0.85 * whole.volume else [whole]
