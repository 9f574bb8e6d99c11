"""Reads a cloud from any kind of file that holds just one."""

from __future__ import annotations

import os
import re
from pathlib import Path

import cv2
import numpy as np
import plyfile

from ros_blocks.io.camera_files import read_intrinsics
from ros_blocks.io.files import naming
from ros_blocks.io.pcd import parse_pcd
from ros_blocks.io.pixels import decoded
from ros_blocks.io.point_fields import cloud_of_fields, colour_bytes
from ros_blocks.world.cloud import Cloud, check_point_count
from ros_blocks.world.errors import InputError

PathName = str | os.PathLike[str]
CLOUD_SUFFIXES = (".pcd", ".ply", ".npy", ".png")


def read_cloud(
    path: PathName, color: PathName | None = None, camera: PathName | None = None
) -> Cloud:
    """Reads PCD, PLY, .npy or a 16-bit depth PNG.

    A depth image needs `camera`, which defaults to the camera.json beside it. `color` defaults
    to the file whose name has "color" or "rgb" where the depth image's has "depth".
    """
    file = Path(path)
    suffix = file.suffix.lower()
    with naming(path):
        if file.stat().st_size == 0:
            raise InputError("the file is empty")
        if suffix == ".pcd":
            return parse_pcd(file.read_bytes())
        if suffix == ".ply":
            return _read_ply(file)
        if suffix == ".npy":
            return _read_npy(file)
        if suffix == ".png":
            return _read_depth_image(file, color, camera)
        raise InputError(f"this kind of file is not known; a cloud is {', '.join(CLOUD_SUFFIXES)}")


def _read_ply(path: Path) -> Cloud:
    with path.open("rb") as file:
        header = file.read(65536).split(b"end_header")[0]
    # plyfile takes memory for as many rows as the header claims.
    for name, claimed in re.findall(rb"element\s+(\S+)\s+(\d{1,30})", header):
        check_point_count(int(claimed) if name == b"vertex" else 0)
        if int(claimed) > path.stat().st_size:
            raise InputError(
                f"the file is cut off: it holds fewer than the {int(claimed):,} rows it claims"
            )
    try:
        vertices = plyfile.PlyData.read(path)["vertex"].data
    except (plyfile.PlyParseError, KeyError, ValueError, OverflowError, StopIteration) as error:
        raise InputError(f"the PLY file is damaged or cut off ({error})") from error
    return cloud_of_fields({name: np.array(vertices[name]) for name in vertices.dtype.names})


def _read_npy(path: Path) -> Cloud:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except Exception as error:
        # NumPy passes on whatever its header's tokenizer raises.
        raise InputError(f"it is cut off, or is no .npy array of numbers ({error})") from error
    if array.dtype.names:
        check_point_count(array.size)
        return cloud_of_fields({name: np.array(array[name]) for name in array.dtype.names})
    if array.ndim not in (2, 3) or array.shape[-1] not in (3, 4, 6) or array.dtype.kind != "f":
        raise InputError(
            f"the array is {array.dtype} {array.shape}; it must be floats, N×3 or H×W×3, "
            "or ×6 with red, green and blue"
        )
    check_point_count(array.size // array.shape[-1])
    colours = colour_bytes(np.array(array[..., 3:])) if array.shape[-1] == 6 else None
    return Cloud(np.array(array[..., :3]), colours)


def _read_depth_image(path: Path, color: PathName | None, camera: PathName | None) -> Cloud:
    depth = decoded(path.read_bytes(), cv2.IMREAD_UNCHANGED)
    if depth.ndim != 2 or depth.dtype != np.uint16:
        raise InputError("a depth image has one 16-bit channel; pass a colour image with --color")
    camera = camera or path.with_name("camera.json")
    if not Path(camera).exists():
        raise InputError(f"a depth image needs intrinsics, and {camera} is missing; give --camera")
    siblings = (re.sub("(?i)depth", word, path.name) for word in ("color", "colour", "rgb"))
    beside = (path.with_name(name) for name in siblings if name != path.name)
    color = color or next((file for file in beside if file.exists()), None)
    colours = None
    if color is not None:
        with naming(color):
            colours = decoded(Path(color).read_bytes(), cv2.IMREAD_COLOR)[..., ::-1]
    return read_intrinsics(Path(camera), path.name).cloud(depth, colours)
