"""Recovers the camera from the cloud alone, so no calibration or frame convention is needed."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import ndimage

from ros_blocks.world.cloud import Cloud, is_point
from ros_blocks.world.footprint import depth_inside

# In pixels: bounds the memory of a made-up camera.
_LARGEST_IMAGE = 1400
# The tangent of the widest angle off its axis that a made-up camera takes in.
_WIDEST = 2.0


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of a cloud's points, without holes."""

    points: np.ndarray
    pixels: np.ndarray | None
    """Column and row, if the cloud is ordered."""
    share: float
    """The fraction of the cloud that was drawn."""

    @classmethod
    def of(cls, cloud: Cloud, count: int) -> Sample:
        index = _places(cloud.points.shape[:-1], count)
        points = cloud.points[index]
        with np.errstate(invalid="ignore", over="ignore"):
            kept = is_point(points)
        pixels = np.column_stack(index[::-1])[kept] if cloud.ordered else None
        return cls(points[kept].astype(float), pixels, len(points) / max(len(cloud), 1))


@lru_cache(maxsize=8)
def _places(shape: tuple[int, ...], count: int) -> tuple[np.ndarray, ...]:
    total = int(np.prod(shape))
    drawn = (
        np.random.default_rng(0).integers(total, size=count) if total > count else np.arange(total)
    )
    return np.unravel_index(np.sort(drawn), shape)


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole, in the cloud's frame."""

    projection: np.ndarray
    """3×4, to column and row. Its last row gives depth in metres."""
    shape: tuple[int, int]
    native: bool
    """Whether its pixels are the cloud's own rows and columns."""

    @property
    def eye(self) -> np.ndarray:
        return -np.linalg.solve(self.projection[:, :3], self.projection[:, 3])

    @property
    def forward(self) -> np.ndarray:
        return self.projection[2, :3]

    @property
    def image_up(self) -> np.ndarray:
        up = -np.linalg.inv(self.projection[:, :3])[:, 1]
        return up / np.linalg.norm(up)

    def fits(self, sample: Sample) -> bool:
        """Whether the points of an ordered cloud lie on the rays of their pixels."""
        if sample.pixels is None or len(sample.points) == 0:
            return False
        # A seventh is enough to tell. Nine in ten must be within 0.8 pixels, as rounding is.
        seen = sample.points[::7] @ self.projection[:, :3].T + self.projection[:, 3]
        misses = np.abs(seen[:, :2] - sample.pixels[::7] * seen[:, 2:]).max(1)
        return bool((misses < 0.8 * seen[:, 2]).mean() > 0.9)


def native_camera(cloud: Cloud, sample: Sample) -> Camera | None:
    """The camera that took an ordered cloud, by direct linear transform.

    None if no pinhole fits.
    """
    # Eleven unknowns need 50 noisy points, and gain nothing past 3,000. Pixels go in thousands,
    # which keeps the equations well conditioned.
    if sample.pixels is None or len(sample.points) < 50:
        return None
    every = len(sample.points) // 3000 + 1
    points, pixels = sample.points[::every], sample.pixels[::every] / 1000
    rows, columns = cloud.points.shape[:2]
    # The eye is usually the origin. Trying that first also copes with a view of one bare plane.
    for known in (points, np.column_stack([points, np.ones(len(points))])):
        known = known / np.linalg.norm(known, axis=1, keepdims=True)
        zero = np.zeros_like(known)
        equations = np.block(
            [[known, zero, -pixels[:, :1] * known], [zero, known, -pixels[:, 1:] * known]]
        )
        projection = np.zeros((3, 4))
        projection[:, : known.shape[1]] = np.linalg.eigh(equations.T @ equations)[1][:, 0].reshape(
            3, -1
        )
        projection[:2] *= 1000
        if np.linalg.cond(projection[:, :3]) > 1e6:
            continue
        ahead = np.sign(np.median(points @ projection[2, :3] + projection[2, 3]))
        camera = Camera(
            projection * ahead / np.linalg.norm(projection[2, :3]), (rows, columns), True
        )
        if camera.fits(sample) and (known.shape[1] == 4 or not _fits_another_eye(camera, sample)):
            return camera
    return None


def _fits_another_eye(camera: Camera, sample: Sample) -> bool:
    """A table fits a camera anywhere above it; only what stands on the table tells them apart."""
    assert sample.pixels is not None
    seen = sample.points @ camera.projection[:, :3].T
    misses = np.abs(seen[:, :2] - sample.pixels * seen[:, 2:]).max(1)
    # A thousandth of the points is a block, and 4 pixels is more than rounding.
    return bool((misses > 4 * seen[:, 2]).mean() > 0.001)


def made_up_camera(eye: np.ndarray, sample: Sample) -> Camera:
    """A camera at `eye` with about one point to a pixel, for a cloud that has lost its order."""
    rays = sample.points - eye
    forward = (rays / np.linalg.norm(rays, axis=1, keepdims=True).clip(1e-6)).mean(0)
    forward /= np.linalg.norm(forward).clip(1e-9)
    # In a camera's own frame, its axis is known better than by the points that it happened to get.
    if np.linalg.norm(eye) < 1e-3 and np.abs(forward).max() > 0.95:
        forward = forward.round()
    # An optical frame looks along z with y down, and a body frame along x with z up. The RealSense
    # Viewer's looks along -z with y up, and so might a base frame, but not from its own origin.
    down = np.array([0, 1, 0] if forward[2] > abs(forward[0]) else [0, 0, -1])
    if forward[2] < -0.8:
        down = np.array([-1, 0, 0] if np.linalg.norm(eye) > 1e-3 else [0, -1, 0])
    right = np.cross(down, forward) + 1e-9
    right /= np.linalg.norm(right)
    axes = np.array([right, np.cross(forward, right), forward])
    seen = rays @ axes.T
    image = (seen[:, :2] / seen[:, 2:].clip(1e-6)).clip(-_WIDEST, _WIDEST)
    # The density is the median of bins of 40 points. A pixel is a tenth wider, to leave few holes.
    low, high = image.min(0) - 0.05, image.max(0) + 0.05
    bins = int(np.sqrt(len(image) / 40)) + 1
    counts = np.histogram2d(image[:, 0], image[:, 1], bins, np.column_stack([low, high]))[0]
    area_of_a_point = (
        np.prod(high - low) / counts.size / np.median(counts[counts > 0]) * sample.share
    )
    pitch = max(1.1 * float(np.sqrt(area_of_a_point)), (high - low).max() / _LARGEST_IMAGE)
    lens = np.array([[1 / pitch, 0, -low[0] / pitch], [0, 1 / pitch, -low[1] / pitch], [0, 0, 1]])
    columns, rows = ((high - low) / pitch).astype(int) + 1
    return Camera(lens @ np.column_stack([axes, -axes @ eye]), (rows, columns), False)


def eye_from_shadows(points: np.ndarray, outline: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Where the camera was: the place from which things hide just the parts of the table we lack.

    All is in a frame with the table at z = 0. `origin`, the cloud's own, is the first guess.
    """
    points = points[depth_inside(outline, points[:, :2]) > 0]
    # In metres: the table's noise, and the heights of what casts a shadow of any use. No camera is
    # within 15 cm of the table, so an origin that low is a robot's base.
    table = points[np.abs(points[:, 2]) < 0.01, :2]
    raised = points[(points[:, 2] > 0.014) & (points[:, 2] < 0.25)]
    raised = raised[:: len(raised) // 4000 + 1]
    if len(raised) < 20 or len(table) < 100:
        return origin if origin[2] > 0.15 else np.array([*outline.mean(0), 1.0])
    low, extent = outline.min(0), np.ptp(outline, axis=0)
    # In metres: with four points to a cell, an empty one is a shadow and not chance.
    cell = max(0.004, float(np.sqrt(4 * extent.prod() / len(table))))
    shape = (extent / cell).astype(int) + 3
    seen = np.zeros(shape, bool)
    seen[tuple(((table - low) / cell + 1).astype(int).T)] = True
    centres = (np.indices(shape).transpose(1, 2, 0) - 0.5) * cell + low
    # The rim of a shadow counts neither way, and nor does what lies beyond the table.
    worth = 1.0 * (~seen & (depth_inside(outline, centres) > 0)) - 2.0 * ndimage.binary_erosion(
        seen
    )

    def shadow(eye: np.ndarray) -> np.ndarray:
        below = raised[raised[:, 2] < eye[2] - 0.02]
        places = eye[:2] + (below[:, :2] - eye[:2]) * (eye[2] / (eye[2] - below[:, 2:]))
        cells = ((places - low) / cell + 1).clip(0, shape - 1).astype(int)
        return worth.ravel()[np.unique(cells[:, 0] * shape[1] + cells[:, 1])]

    # The origin will do if under a tenth of its shadows fall on table that was seen.
    if origin[2] > 0.15:
        cast = shadow(origin)
        if (cast < 0).sum() < 0.1 * (cast > 0).sum():
            return origin
    middle = np.array([*raised[:, :2].mean(0), 0])
    # Views down to 30° above the table, from two usual heights; then ever shorter steps, in metres.
    slopes = np.linspace(-1.8, 1.8, 9)
    guesses = [middle + np.array([x, y, 1]) * z for x in slopes for y in slopes for z in (0.4, 0.8)]
    eye = max(guesses, key=lambda guess: shadow(guess).sum())
    moves = np.array(sorted(itertools.product((0, -1, 1), repeat=3), key=np.linalg.norm))
    for step in (0.12, 0.12, 0.06, 0.06, 0.03, 0.03, 0.015):
        nearby = [guess for guess in eye + moves * step if guess[2] > 0.2]
        eye = max(nearby, key=lambda guess: shadow(guess).sum())
    return eye


def image_cloud(cloud: Cloud) -> Cloud:
    """The cloud itself if it is ordered, and otherwise as a camera at its origin would see it."""
    sample = Sample.of(cloud, 20_000)
    if cloud.ordered or len(sample.points) == 0:
        return cloud
    camera, points = made_up_camera(np.zeros(3), sample), cloud.points.reshape(-1, 3)
    with np.errstate(invalid="ignore", over="ignore"):
        kept = np.flatnonzero(is_point(points) & (points @ camera.forward > 0))
    seen = points[kept] @ camera.projection[:, :3].T
    columns, rows = (seen[:, :2] / seen[:, 2:]).clip(0, np.subtract(camera.shape[::-1], 1)).T
    drawn, far_first = np.full(camera.shape, -1), np.argsort(-seen[:, 2])
    drawn[rows[far_first].astype(int), columns[far_first].astype(int)] = kept[far_first]
    distances, nearest = ndimage.distance_transform_edt(drawn < 0, return_indices=True)
    drawn = drawn[tuple(nearest)]
    colours = None if cloud.colours is None else cloud.colours.reshape(-1, 3)[drawn]
    grid = np.where(distances[..., None] < 2, points[drawn], np.nan)
    return Cloud(grid, colours, cloud.frame_id, cloud.stamp)
