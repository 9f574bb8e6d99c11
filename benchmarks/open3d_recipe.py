"""The usual way to find objects on a table: voxels, a RANSAC plane, DBSCAN and a size filter."""

from __future__ import annotations

import numpy as np

from ros_blocks.world.cloud import Cloud, is_point
from ros_blocks.world.errors import InputError


def find_piles(cloud: Cloud) -> list[np.ndarray]:
    """Their centres. It gives no yaw, and splits neither rows nor stacks."""
    try:
        import open3d
    except ImportError as error:
        raise InputError(f"the baseline needs Open3D; run `make setup` ({error})") from error
    points = cloud.points.reshape(-1, 3)
    vectors = open3d.utility.Vector3dVector(points[is_point(points)].astype(float))
    voxels = open3d.geometry.PointCloud(vectors).voxel_down_sample(0.004)
    plane, _ = voxels.segment_plane(0.005, 3, 200)
    heights = np.asarray(voxels.points) @ plane[:3] + plane[3]
    # Up is towards the origin, unless that lies in the plane, as a robot's base does.
    heights *= np.sign(plane[3] if abs(plane[3]) > 0.1 else plane[2])
    raised = voxels.select_by_index(np.flatnonzero((heights > 0.008) & (heights < 0.25)))
    labels = np.asarray(raised.cluster_dbscan(0.01, 8))
    clusters = (np.asarray(raised.points)[labels == k] for k in range(labels.max(initial=-1) + 1))
    return [part.mean(0) for part in clusters if 0.015 < np.ptp(part, axis=0).max() < 0.15]
