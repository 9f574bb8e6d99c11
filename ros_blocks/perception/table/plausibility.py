"""Refuses clouds that would give a whole Scene in the wrong place: wrong axes, or wrong units."""

from __future__ import annotations

import numpy as np

from ros_blocks.perception.table.camera import Camera
from ros_blocks.world.errors import PerceptionError
from ros_blocks.world.pose import Pose

FARTHEST = 4.0
"""In metres. No depth camera makes out blocks from further off."""
# From a body frame's axes (x forward, z up) to an optical frame's (z forward, y down).
_TO_OPTICAL = np.array([(0, -1, 0), (0, 0, -1), (1, 0, 0)])
# The cosines of a table's tilt: less is on its edge, and more is level.
_ON_EDGE, _LEVEL = 0.7, 0.95


def check_axes(table: Pose, camera: Camera, cloud_pose: Pose, frame_id: str) -> None:
    """Simulators often give a cloud in the one kind of axes, and the frame of the other."""
    up = table.rotation.apply([0, 0, 1])
    is_optical = camera.forward[2] > abs(camera.forward[0])
    other_axes = _TO_OPTICAL.T if is_optical else _TO_OPTICAL
    would_be = cloud_pose.rotation.apply(other_axes @ cloud_pose.rotation.inv().apply(up))
    if cloud_pose != Pose() and up[2] < _ON_EDGE and would_be[2] > _LEVEL:
        has, needs = ("z", "x") if is_optical else ("x", "z")
        raise PerceptionError(
            f"the table stands on edge in target_frame: the cloud looks along {has}, but TF has "
            f'its frame "{frame_id}" looking along {needs}; give the cloud a frame of its own axes'
        )


def wrong_scale(distance: float) -> PerceptionError:
    return PerceptionError(
        f"the table would be {distance:.1f} m from the camera, so the scale is wrong: a cloud must "
        "be in metres, and a D405's depth, in tenths of a millimetre, needs depth_scale 0.0001"
    )
