"""The camera's pose in the base frame: fitted to a cube seen at known places, and stored."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ros_blocks.io.files import naming, read_json, write_whole
from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose

MOUNT_FORMAT = 1
FEWEST_PLACES = 4
# In metres: places must spread this far from a straight line, and fit this well.
_LEAST_SPREAD, _WORST_FIT = 0.02, 0.01


@dataclass(frozen=True)
class Mount:
    """The pose of the frame `child` in `parent`."""

    parent: str
    child: str
    pose: Pose


def fit_pose(in_base: ArrayLike, in_camera: ArrayLike) -> tuple[Pose, np.ndarray]:
    """The camera's pose that best joins the same places in both frames, and each one's miss."""
    base, camera = np.asarray(in_base, float), np.asarray(in_camera, float)
    if len(base) < FEWEST_PLACES:
        raise InputError(f"the cube was seen at {len(base)} places, and {FEWEST_PLACES} are needed")
    if np.linalg.svd(base - base.mean(0))[1][1] / len(base) ** 0.5 < _LEAST_SPREAD:
        raise InputError("the places lie along one line; spread them over the workspace")
    rotation, *_ = Rotation.align_vectors(base - base.mean(0), camera - camera.mean(0))
    pose = Pose.from_rotation(base.mean(0) - rotation.apply(camera.mean(0)), rotation)
    misses = np.linalg.norm(pose.apply(camera) - base, axis=1)
    if misses.max() > _WORST_FIT:
        raise InputError(
            f"no pose fits: place {misses.argmax() + 1} is {1000 * misses.max():.0f} mm off. "
            "Check tool_offset and block_size, and that the cube did not slip"
        )
    return pose, misses


def write_mount(path: Path, mount: Mount, residual: float) -> None:
    fields = {"format": MOUNT_FORMAT, "parent": mount.parent, "child": mount.child}
    fields |= mount.pose.to_json() | {"residual": round(residual, 6)}
    write_whole(path, (json.dumps(fields, indent=2) + "\n").encode())


def read_mount(path: Path) -> Mount:
    with naming(path):
        fields = values.record(read_json(path), "the calibration", ("parent", "child"))
        values.check_format(fields, MOUNT_FORMAT, "the calibration")
        parent, child = (values.text(fields[name], name) for name in ("parent", "child"))
        if not parent or not child or parent == child:
            raise InputError("parent and child must be two frames")
        return Mount(parent, child, Pose.from_json(fields, "the calibration's"))
