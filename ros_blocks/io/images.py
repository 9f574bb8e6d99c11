"""Depth and colour images with their camera's intrinsics, from files or from messages."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ros_blocks.io.config import parse_yaml
from ros_blocks.io.files import decode_text, naming, read_json
from ros_blocks.io.point_fields import seconds_of
from ros_blocks.world import values
from ros_blocks.world.cloud import Cloud, check_point_count
from ros_blocks.world.errors import InputError

CAMERA_FORMAT = 1
_DEPTH_ENCODINGS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
# Bytes in a pixel, and where red, green and blue are among them.
_COLOUR_ENCODINGS = {
    "rgb8": (3, slice(0, 3)),
    "bgr8": (3, slice(2, None, -1)),
    "rgba8": (4, slice(0, 3)),
    "bgra8": (4, slice(2, None, -1)),
}


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float
    size: tuple[int, int] | None = None
    """The width and height that these figures are for."""
    depth_scale: float = 0.001
    """Metres for each step of a whole-number depth image."""
    invalid_depth: tuple[float, ...] = (65535,)

    def __post_init__(self) -> None:
        if not (
            self.fx > 1 and self.fy > 1 and np.isfinite([self.fx, self.fy, self.cx, self.cy]).all()
        ):
            raise InputError("the camera is not calibrated: fx and fy must be given, in pixels")

    def cloud(
        self,
        depth: np.ndarray,
        colours: np.ndarray | None,
        frame_id: str = "camera",
        stamp: float = 0,
    ) -> Cloud:
        """The points of a depth image, in the optical frame. Float depth is in metres."""
        height, width = depth.shape
        for what, size in (
            ("intrinsics are for", self.size),
            ("colour image is", _size_of(colours)),
        ):
            if size not in (None, (width, height)):
                assert size is not None
                raise InputError(
                    f"the depth image is {width}×{height}, but the {what} {size[0]}×{size[1]}; "
                    "use depth that is registered to the colour image"
                )
        x, y, z = planes = np.empty((3, height, width), np.float32)
        whole = depth.dtype.kind != "f"
        with np.errstate(invalid="ignore", over="ignore"):
            np.multiply(
                depth, np.float32(self.depth_scale if whole else 1), out=z, casting="unsafe"
            )
            for hole in self.invalid_depth:
                if hole:
                    z[depth == hole] = 0
            if not whole:
                z[z < 0] = 0
            np.multiply(z, ((np.arange(width) - self.cx) / self.fx).astype(np.float32), out=x)
            np.multiply(
                z, ((np.arange(height)[:, None] - self.cy) / self.fy).astype(np.float32), out=y
            )
        return Cloud(planes.transpose(1, 2, 0), colours, frame_id, stamp)


def _size_of(image: np.ndarray | None) -> tuple[int, int] | None:
    return None if image is None else (image.shape[1], image.shape[0])


def read_intrinsics(path: Path) -> Intrinsics:
    """JSON or YAML with fx, fy, cx and cy, or with a CameraInfo's or calibration's matrix."""
    with naming(path):
        is_json = path.suffix.lower() == ".json"
        data = read_json(path) if is_json else parse_yaml(decode_text(path.read_bytes()))
        fields = values.record(data, "the camera file")
        values.check_format(fields, CAMERA_FORMAT, "the camera file")
        matrix = fields.get("k", fields.get("camera_matrix"))
        if matrix is not None:
            matrix = matrix.get("data") if isinstance(matrix, dict) else matrix
            fx, _, cx, _, fy, cy, *_ = values.numbers(matrix, 9, "the camera matrix")
        else:
            fields = values.record(data, "the camera file", ("fx", "fy", "cx", "cy"))
            fx, fy, cx, cy = (values.number(fields[key], key) for key in ("fx", "fy", "cx", "cy"))
        width, height = (
            values.whole_number(fields.get(key, fields.get(f"image_{key}", 0)), key)
            for key in ("width", "height")
        )
        holes = values.listed(fields.get("invalid_depth", Intrinsics.invalid_depth))
        return Intrinsics(
            fx,
            fy,
            cx,
            cy,
            (width, height) if width and height else None,
            values.within(
                fields.get("depth_scale", 0.001), "depth_scale", 1e-6, 0.1, "metres a step"
            ),
            tuple(values.number(hole, "invalid_depth") for hole in holes),
        )


def cloud_of_image_messages(depth: Any, colour: Any, info: Any) -> Cloud:
    """Reads sensor_msgs Images and a CameraInfo. `colour` may be None."""
    if depth.encoding.lower() not in _DEPTH_ENCODINGS:
        raise InputError(f"the depth image is {depth.encoding!r}, and must be 16UC1 or 32FC1")
    dtype = np.dtype("<>"[bool(depth.is_bigendian)] + _DEPTH_ENCODINGS[depth.encoding.lower()])
    colours = None
    if colour is not None:
        if colour.encoding.lower() not in _COLOUR_ENCODINGS:
            raise InputError(
                f"the colour image is {colour.encoding!r}, and must be one of "
                f"{', '.join(_COLOUR_ENCODINGS)}"
            )
        channels, order = _COLOUR_ENCODINGS[colour.encoding.lower()]
        colours = _pixels(colour, np.dtype("u1"), channels, "colour")[..., order]
    # ROS 1 spells the matrix with a capital.
    fx, _, cx, _, fy, cy, *_ = map(float, info.k if hasattr(info, "k") else info.K)
    intrinsics = Intrinsics(fx, fy, cx, cy, (info.width, info.height) if info.width else None)
    depths = _pixels(depth, dtype, 1, "depth")[..., 0]
    return intrinsics.cloud(depths, colours, depth.header.frame_id, seconds_of(depth.header.stamp))


def _pixels(image: Any, dtype: np.dtype, channels: int, what: str) -> np.ndarray:
    check_point_count(image.height * image.width)
    if image.height * image.width == 0:
        raise InputError(f"the {what} image is empty")
    row = image.width * channels * dtype.itemsize
    step = max(image.step, row)
    if len(image.data) < (image.height - 1) * step + row:
        raise InputError(f"the {what} image is malformed: its data is too short for its size")
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    return np.ndarray((image.height, image.width, channels), dtype, image.data, 0, strides)
