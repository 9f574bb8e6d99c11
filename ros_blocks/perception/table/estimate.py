"""Finds the table and the camera from nothing but a cloud. Slow, so it is done seldom."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.perception.table.camera import (
    Camera,
    Sample,
    eye_from_shadows,
    made_up_camera,
    native_camera,
)
from ros_blocks.perception.table.frame import Agreement, Table, away_from_speaker
from ros_blocks.perception.table.height_image import HeightImage, look
from ros_blocks.perception.table.planes import Patch, find_patches
from ros_blocks.perception.table.plausibility import FARTHEST
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import PerceptionError
from ros_blocks.world.pose import Pose

# The first runs seldom, and must resolve a board's edge. The second runs on every cloud.
_ESTIMATE_POINTS, _CHECK_POINTS = 40_000, 2_000
# A workspace may start right at the table top, and noise must not cut the table out of it.
_HEIGHT_MARGIN = 0.02
# A surface with less of the view's middle than this, beside the one with most, is background.
_CONTENDER = 0.04


@dataclass(frozen=True, eq=False)
class TableEstimate:
    table: Table
    camera: Camera
    cloud_pose: Pose
    """The cloud's frame in the output frame, when this was made."""
    agreement: Agreement

    @cached_property
    def pixel(self) -> float:
        """A pixel's width at the middle of the table."""
        eye = (self.table.pose.inverse() @ self.cloud_pose).apply(self.camera.eye)
        across = np.linalg.inv(self.camera.projection[:, :3])[:, 0]
        return float(np.linalg.norm(eye) * np.linalg.norm(across))

    @property
    def distance(self) -> float:
        """From the camera to the middle of the table."""
        return math.dist(self.cloud_pose.apply(self.camera.eye), self.table.pose.position)

    def look(self, cloud: Cloud, cloud_pose: Pose) -> HeightImage:
        return look(cloud, self.camera, self.table.pose.inverse() @ cloud_pose, self.table)

    def holds(self, cloud: Cloud, cloud_pose: Pose) -> bool:
        """A quick check that the table and the camera are as they were."""
        sample = Sample.of(cloud, _CHECK_POINTS)
        if len(sample.points) == 0:
            return False
        if self.camera.native and not (
            cloud.points.shape[:2] == self.camera.shape and self.camera.fits(sample)
        ):
            return False
        return _agreement(self.table, sample, cloud_pose).is_like(self.agreement)


def table_estimates(
    cloud: Cloud, cloud_pose: Pose, settings: Settings, last: TableEstimate | None
) -> Iterator[TableEstimate]:
    """One for each surface that could be the table, the likeliest first."""
    sample = Sample.of(cloud, _ESTIMATE_POINTS * (3 if settings.workspace else 1))
    if len(sample.points) == 0:
        raise PerceptionError("the cloud is empty: it holds no valid point")
    points = _within(cloud_pose.apply(sample.points), settings.workspace)
    if len(points) == 0:
        raise PerceptionError(
            "no point of the cloud is within the workspace; check its bounds and frame"
        )
    native = native_camera(cloud, sample)
    origin = cloud_pose.apply(native.eye if native else (0, 0, 0))
    z_axis = cloud_pose.rotation.apply([0, 0, 1])
    patches = [
        _facing_up(patch, points, origin, None if native else z_axis)
        for patch in find_patches(points)
    ]
    if not patches:
        is_far = np.median(np.linalg.norm(points - origin, axis=1)) > FARTHEST
        hint = "; is the cloud in metres, and any depth_scale right?" * bool(is_far)
        raise PerceptionError(f"no table: the cloud shows no flat surface of 12 cm or more{hint}")
    for patch in _likeliest_first(patches, points, origin):
        camera, away = native, None
        if camera is None:
            to_patch = patch.pose.inverse()
            eye = eye_from_shadows(to_patch.apply(points), patch.outline, to_patch.apply(origin))
            eye = (cloud_pose.inverse() @ patch.pose).apply(eye)
            camera = made_up_camera(eye, sample)
            x_axis = cloud_pose.rotation.apply([1, 0, 0])
            # A base frame's z is within 25° of the table's, and the camera is not at its origin.
            is_base_frame = (
                abs(patch.pose.rotation.apply([0, 0, 1]) @ z_axis) > 0.9
                and np.linalg.norm(eye) > 1e-3
            )
            away = x_axis if is_base_frame else None
        table = _table(
            patch,
            points,
            away_from_speaker(patch, camera, cloud_pose, settings.viewpoint, away),
            cloud_pose,
            last,
        )
        yield TableEstimate(
            table,
            camera,
            cloud_pose,
            _agreement(table, Sample.of(cloud, _CHECK_POINTS), cloud_pose),
        )


def _agreement(table: Table, sample: Sample, cloud_pose: Pose) -> Agreement:
    return table.agreement((table.pose.inverse() @ cloud_pose).apply(sample.points))


def _within(points: np.ndarray, workspace: tuple[float, ...]) -> np.ndarray:
    for axis, (low, high) in enumerate(zip(workspace[::2], workspace[1::2], strict=True)):
        margin = _HEIGHT_MARGIN * (axis == 2)
        points = points[(points[:, axis] >= low - margin) & (points[:, axis] <= high + margin)]
    return points


def _facing_up(
    patch: Patch, points: np.ndarray, origin: np.ndarray, z_axis: np.ndarray | None
) -> Patch:
    """Up is towards the camera. Given `z_axis`, the origin may be a robot's base instead."""
    if patch.pose.inverse().apply(origin)[2] < 0:
        patch = patch.flipped()
    rise = 0.0 if z_axis is None else float(patch.pose.rotation.apply([0, 0, 1]) @ z_axis)
    # Its z points within 25° of down, so the origin may be under the table. That is so if it is
    # within 15 cm, as no camera is, or if clearly more things stand on the other side.
    if rise < -0.9:
        near_origin = patch.pose.inverse().apply(origin)[2] < 0.15
        if near_origin or patch.flipped().count_above(points) > 2 * patch.count_above(points) + 10:
            return patch.flipped()
    return patch


def _likeliest_first(patches: list[Patch], points: np.ndarray, origin: np.ndarray) -> list[Patch]:
    """People aim the camera at the table, and a board hides the table as that hides the floor."""
    rays = points - origin
    rays /= np.linalg.norm(rays, axis=1, keepdims=True).clip(1e-6)
    off_centre = np.linalg.norm(rays - rays.mean(0), axis=1)
    weights = np.exp(-((2 * off_centre / np.median(off_centre)) ** 2) / 2)
    shares = {patch: weights[patch.members].sum() for patch in patches}
    contenders = [patch for patch in patches if shares[patch] >= _CONTENDER * max(shares.values())]
    return sorted(contenders, key=lambda patch: -shares[patch])


def _table(
    patch: Patch, points: np.ndarray, away: np.ndarray, cloud_pose: Pose, last: TableEstimate | None
) -> Table:
    """A camera on the wrist sees the same table from elsewhere, and the speaker stays put."""
    # In metres and radians: the same table is within its warp, and a camera that moved did so by
    # more than TF's jitter.
    known = np.zeros((0, 3))
    if (
        last is not None
        and np.abs(patch.pose.inverse().apply(last.table.corners)[:, 2]).max() < 0.012
    ):
        moved = last.cloud_pose.inverse() @ cloud_pose
        if math.hypot(*moved.position) > 0.005 or moved.rotation.magnitude() > 0.01:
            away, known = last.table.pose.rotation.apply([1, 0, 0]), last.table.corners
    return Table.of(patch, points, away, known)
