"""The table: its frame, its outline, how it bends, and whether it is still where it was."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ros_blocks.perception.table.camera import Camera
from ros_blocks.perception.table.planes import Patch, cell_medians, filled, hull_of
from ros_blocks.world.errors import PerceptionError
from ros_blocks.world.footprint import depth_inside
from ros_blocks.world.pose import Pose

# In metres: about half of the smallest block.
GROUND_CELL = 0.01
# Beyond this tilt from straight down, "away" is where the camera faces and not image-up.
_LOOKING_DOWN = math.radians(35)


@dataclass(frozen=True, eq=False)
class Table:
    pose: Pose
    """The table frame, in the output frame."""
    outline: np.ndarray
    extent: tuple[float, float]
    ground: np.ndarray
    """The measured height of the top in cells of GROUND_CELL about the origin; NaN off it."""
    noise: float
    """The standard deviation of one point's height."""

    @classmethod
    def of(cls, patch: Patch, points: np.ndarray, away: np.ndarray, also: np.ndarray) -> Table:
        """`away` is roughly the x axis, and `also` holds further points known to be table."""
        up = patch.pose.rotation.apply([0, 0, 1])
        left = np.cross(up, away)
        left /= np.linalg.norm(left)
        rotation = Rotation.from_matrix(np.column_stack([np.cross(left, up), left, up]))
        turned = Pose.from_rotation(patch.pose.position, rotation)
        local = turned.inverse().apply(points[patch.members])
        outline = hull_of(np.vstack([local, turned.inverse().apply(also)])[:, :2])
        centre = (outline.min(0) + outline.max(0)) / 2
        outline -= centre
        local[:, :2] -= centre
        depth, width = np.ptp(outline, axis=0)
        ground = _ground(local, outline, patch.cell)
        pose = turned @ Pose((float(centre[0]), float(centre[1]), 0.0))
        rough = cls(pose, outline, (float(depth), float(width)), ground, 0.0)
        # For normal noise, this turns the median miss into a standard deviation.
        noise = 1.48 * np.nanmedian(np.abs(local[:, 2] - rough.ground_at(local)))
        return cls(pose, outline, rough.extent, ground, float(noise))

    @property
    def corners(self) -> np.ndarray:
        """The outline, in the output frame."""
        return self.pose.apply(np.column_stack([self.outline, np.zeros(len(self.outline))]))

    def ground_at(self, places: np.ndarray) -> np.ndarray:
        rows, columns = (
            (places[:, axis] / GROUND_CELL + length / 2).clip(0, length - 1).astype(int)
            for axis, length in enumerate(self.ground.shape)
        )
        return self.ground[rows, columns]

    def agreement(self, points: np.ndarray) -> Agreement:
        """Compares points of the table frame with the table."""
        ground = self.ground_at(points)
        off_table = np.isnan(ground)
        heights = (points[:, 2] - ground)[~off_table]
        # In metres: three deviations, or the unevenness of a real table.
        tolerance = max(0.003, 3 * self.noise)
        near = heights[np.abs(heights) < 2 * tolerance]
        return Agreement(
            on=int((np.abs(heights) < tolerance).sum()) / len(points),
            below=int((heights < -2 * tolerance).sum()) / len(points),
            beyond=int((np.abs(points[off_table, 2]) < tolerance).sum()) / len(points),
            shift=float(near.mean()) if len(near) else 0.0,
        )


@dataclass(frozen=True)
class Agreement:
    """The shares of a cloud on the table, below it, and level with it but beyond its outline."""

    on: float
    below: float
    beyond: float
    shift: float

    def is_like(self, first: Agreement) -> bool:
        """An arm may hide 70% of the table, but nothing makes it sink, rise or grow.

        The other shares allow for the luck of a sample, and 2 mm for a camera's drift.
        """
        return (
            self.on > 0.3 * first.on
            and self.below < first.below + 0.04 * first.on
            and self.beyond < first.beyond + 0.06 * first.on
            and abs(self.shift - first.shift) < 0.002
        )


def away_from_speaker(
    patch: Patch, camera: Camera, cloud_pose: Pose, viewpoint: str, assumed: np.ndarray | None
) -> np.ndarray:
    """The table frame's x axis, roughly, in the output frame.

    `assumed` stands for the camera's heading where the cloud no longer tells it.
    """
    up = patch.pose.rotation.apply([0, 0, 1])
    if viewpoint in ("robot", "opposite"):
        centre = patch.pose.apply([*(patch.outline.min(0) + patch.outline.max(0)) / 2, 0])
        away = centre - up * (centre @ up)
        # A robot that stands within 5 cm of the middle of its table faces along its own x.
        ahead = np.array([1.0, 0, 0])
        if np.linalg.norm(away) < 0.05 or away @ ahead > np.linalg.norm(away) * math.cos(
            math.pi / 4
        ):
            away = ahead
        if np.linalg.norm(np.cross(up, away)) < 1e-3:
            raise PerceptionError(
                f"viewpoint {viewpoint} needs target_frame to be the robot's base"
            )
        return away if viewpoint == "robot" else -away
    forward, image_up = cloud_pose.rotation.apply([camera.forward, camera.image_up])
    away = image_up if -forward @ up > math.cos(_LOOKING_DOWN) else forward
    turn = 0.0 if viewpoint == "camera" else math.radians(float(viewpoint))
    return Rotation.from_rotvec(up * turn).apply(away if assumed is None else assumed)


def _ground(points: np.ndarray, outline: np.ndarray, cell: float) -> np.ndarray:
    """A smooth height map. It reaches 25 mm past the outline, for cubes at the very edge."""
    low = points[:, :2].min(0)
    cells = ((points[:, :2] - low) / cell).astype(int)
    medians = ndimage.gaussian_filter(
        filled(cell_medians(cells, points[:, 2], tuple(cells.max(0) + 1))), 0.8
    )
    shape = (np.ptp(outline, axis=0) / GROUND_CELL).astype(int) + 10
    centres = (np.indices(shape).transpose(1, 2, 0) + 0.5 - shape / 2) * GROUND_CELL
    at = ((centres - low) / cell - 0.5).transpose(2, 0, 1)
    ground = ndimage.map_coordinates(medians, at, order=1, mode="nearest")
    return np.where(depth_inside(outline, centres) > -0.025, ground, np.nan)
