"""Finds the flat patches of a cloud that could be a table.

Real ones bend by several millimetres.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ros_blocks.world.footprint import depth_inside
from ros_blocks.world.pose import Pose

# A floor, two walls, a table and a board on it.
_MOST_PLANES = 5
# In square metres and metres: a smaller surface is a lid, and no table reaches further.
_SMALLEST_AREA = 0.012
_FARTHEST = 3.0
# In metres: neighbouring cells further apart in height are different surfaces, as a board is.
_STEP = 0.0035
# In metres: how far a camera may bend a table from its plane.
_WARP = 0.016


@dataclass(frozen=True, eq=False)
class Patch:
    """A connected flat surface. Its frame has z along the normal, of either sign."""

    pose: Pose
    members: np.ndarray
    """Which of the points lie on it."""
    outline: np.ndarray
    area: float
    cell: float

    def flipped(self) -> Patch:
        half_turn = Pose(orientation=(1.0, 0.0, 0.0, 0.0))
        return Patch(
            self.pose @ half_turn, self.members, self.outline * (1, -1), self.area, self.cell
        )

    def count_above(self, points: np.ndarray) -> int:
        """How many of the points could belong to things that stand on it."""
        local = self.pose.inverse().apply(points)
        # In metres: up to a tower's height, and clear of the table's own blurred edge.
        near = local[(local[:, 2] > _WARP) & (local[:, 2] < 0.2)]
        return int((depth_inside(self.outline, near[:, :2]) > 0.01).sum())


def find_patches(points: np.ndarray) -> list[Patch]:
    """The largest few, from a sample of the cloud. Seeded, so a replay finds the same ones."""
    rng = np.random.default_rng(0)
    left = np.ones(len(points), bool)
    patches = []
    for _ in range(_MOST_PLANES):
        # A table has more points than this, and 2,500 are enough to find its plane.
        if left.sum() < max(200, 0.02 * len(points)):
            break
        pose = _best_plane(
            points[rng.choice(np.flatnonzero(left), min(2500, left.sum()), False)], rng
        )
        on_plane = np.abs(pose.inverse().apply(points)[:, 2]) < 0.004
        patch = _grow(points, left, pose)
        patch = patch and _grow(points, left, patch.pose)
        if patch and patch.area >= _SMALLEST_AREA:
            patches.append(patch)
            left &= ~patch.members
        else:
            left &= ~on_plane
    return patches


def hull_of(points: np.ndarray) -> np.ndarray:
    """The corners of the convex hull of 2D points, without those that hardly matter."""
    hull = cv2.convexHull(np.ascontiguousarray(points, np.float32))
    # In metres: about the noise of an edge.
    return cv2.approxPolyDP(hull, 0.003, True)[:, 0].astype(float)


def cell_medians(cells: np.ndarray, heights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The median height in each cell of a grid, or NaN where it has under three points."""
    index = np.ravel_multi_index(tuple(cells.T), shape)
    # Heights are far below a metre, so one sort orders by cell and then by height.
    ordered = heights[np.argsort(index + heights)]
    counts = np.bincount(index, minlength=int(np.prod(shape)))
    middles = (np.cumsum(counts) - (counts + 1) // 2).clip(0, len(ordered) - 1)
    return np.where(counts >= 3, ordered[middles], np.nan).reshape(shape)


def filled(grid: np.ndarray) -> np.ndarray:
    """Each NaN replaced by the nearest number."""
    nearest = ndimage.distance_transform_edt(
        np.isnan(grid), return_distances=False, return_indices=True
    )
    return np.nan_to_num(grid[tuple(nearest)])


def _best_plane(points: np.ndarray, rng: np.random.Generator) -> Pose:
    """RANSAC whose guesses are fitted to neighbourhoods, which seldom span two surfaces."""
    # 80 guesses seldom all miss the table. 40 points average out noise, of up to 6 mm.
    _, near = KDTree(points).query(points[rng.choice(len(points), 80)], 40)
    centres = points[near].mean(1)
    offsets = points[near] - centres[:, None]
    normals = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets)[1][..., 0]
    distances = np.abs(points @ normals.T - (centres * normals).sum(1))
    best = (1 - distances / 0.006).clip(0).sum(0).argmax()
    return _plane_through(points[distances[:, best] <= max(0.006, np.sort(distances[:, best])[3])])


def _plane_through(points: np.ndarray) -> Pose:
    centre = points.mean(0)
    normal, _, longest = np.linalg.eigh((points - centre).T @ (points - centre))[1].T
    return Pose.from_rotation(
        centre, Rotation.from_matrix(np.column_stack([longest, np.cross(normal, longest), normal]))
    )


def _grow(points: np.ndarray, left: np.ndarray, pose: Pose) -> Patch | None:
    """The largest surface near a plane that has no step in it."""
    local = pose.inverse().apply(points)
    within = (np.abs(local[:, 0]) < _FARTHEST) & (np.abs(local[:, 1]) < _FARTHEST)
    rows = np.flatnonzero(left & within & (np.abs(local[:, 2]) < _WARP))
    if len(rows) < 100:
        return None
    places, heights = local[rows, :2], local[rows, 2]
    cell = _cell_size(places)
    cells = ((places - places.min(0)) / cell).astype(int)
    medians = cell_medians(cells, heights, tuple(cells.max(0) + 1))
    surface = _largest_surface(medians, _STEP * max(1, cell / 0.03))
    if surface.sum() < 4:
        return None
    at = tuple(cells.T)
    misses = np.abs(heights - filled(np.where(surface, medians, np.nan))[at])
    # In metres: 4.5 median misses are three standard deviations.
    tolerance = max(0.003, 4.5 * float(np.median(misses[surface[at]])))
    members = np.zeros(len(points), bool)
    members[rows] = ndimage.binary_dilation(surface)[at] & (misses < tolerance)
    # A slice through fog or scattered noise has as many points just above and below as in it.
    over = np.abs(local[:, 2]) < 3 * _WARP
    around = ((local[over, :2] - places.min(0)) / cell).clip(0, np.subtract(surface.shape, 1))
    beside = local[over, 2][surface[tuple(around.astype(int).T)]]
    if min((beside > _WARP).sum(), (beside < -_WARP).sum()) > 0.4 * members.sum():
        return None
    pose = _plane_through(points[members])
    outline = hull_of(pose.inverse().apply(points[members])[:, :2])
    return (
        Patch(pose, members, outline, float(surface.sum() * cell**2), cell)
        if len(outline) > 2
        else None
    )


def _cell_size(places: np.ndarray) -> float:
    """In metres: large enough that four points in five share their cell with ten others."""
    cells = ((places - places.min(0)) / 0.05).astype(int)
    index = cells[:, 0] * (cells[:, 1].max() + 1) + cells[:, 1]
    crowd = np.percentile(np.bincount(index)[index], 20)
    return max(0.02, 0.05 * float(np.sqrt(10 / crowd)))


def _largest_surface(medians: np.ndarray, step: float) -> np.ndarray:
    index = np.arange(medians.size).reshape(medians.shape)
    down, across = np.abs(np.diff(medians, axis=0)) < step, np.abs(np.diff(medians, axis=1)) < step
    first = np.concatenate([index[:-1][down], index[:, :-1][across]])
    second = np.concatenate([index[1:][down], index[:, 1:][across]])
    links = coo_matrix((np.ones(len(first)), (first, second)), shape=(medians.size,) * 2)
    labels = connected_components(links, directed=False)[1].reshape(medians.shape)
    sizes = np.bincount(labels.ravel(), np.isfinite(medians).ravel())
    surface = (labels == sizes.argmax()) & np.isfinite(medians)
    if not surface.any():
        return surface
    # An arm that reaches across the view cuts one table into parts of the same height. Those of
    # under a tenth of the largest are as likely to be something else.
    level = filled(np.where(surface, medians, np.nan))
    for label in np.flatnonzero(sizes > max(4, 0.1 * sizes.max())):
        if np.median(np.abs(medians - level)[labels == label]) < step:
            surface |= labels == label
    return surface
