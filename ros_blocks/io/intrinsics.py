"""A camera's lens, and the points of the depth images that it takes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose

_FISHEYES = "equidistant", "fisheye", "kannala"
# Two cameras whose pixels are further apart than this share of the image are not one.
_ALIKE = 0.01


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels, and its lens's distortion."""

    fx: float
    fy: float
    cx: float
    cy: float
    size: tuple[int, int] | None = None
    """The width and height that these figures are for."""
    depth_scale: float = 0.001
    """Metres for each step of a whole-number depth image."""
    invalid_depth: tuple[float, ...] = (65535,)
    distortion: tuple[float, ...] = ()
    """In OpenCV's order."""
    model: str = ""

    def __post_init__(self) -> None:
        numbers = self.fx, self.fy, self.cx, self.cy, *self.distortion
        if not (self.fx > 1 and self.fy > 1 and np.isfinite(numbers).all()):
            raise InputError("the camera is not calibrated: fx and fy must be given, in pixels")
        counts = (4,) if self._is_fisheye else (4, 5, 8, 12, 14)
        if any(self.distortion) and len(self.distortion) not in counts:
            raise InputError(
                f"the lens has {len(self.distortion)} distortion coefficients, which fit no model "
                "that is known; use a rectified image"
            )

    @classmethod
    def of(cls, k: Any, p: Any, d: Any, model: str, name: str) -> Intrinsics:
        """From a CameraInfo's fields, for the image that has that topic's or file's `name`.

        As everywhere in ROS, an image with "rect" in its name goes by P, and any other by K and D.
        """
        if "rect" in name.rpartition("/")[2].replace("correct", "").lower() and any(p):
            return cls(float(p[0]), float(p[5]), float(p[2]), float(p[6]))
        fx, fy, cx, cy = (float(k[at]) for at in (0, 4, 2, 5))
        # RealSense drivers always give five.
        is_fisheye = model.lower().startswith(_FISHEYES)
        lens = tuple(map(float, d[: 4 if is_fisheye else None])) if any(d) else ()
        return cls(fx, fy, cx, cy, distortion=lens, model=model)

    def cropped(self, left: int, top: int, binning: tuple[int, int]) -> Intrinsics:
        """For a region of interest, which is then binned, as REP 104 has it."""
        across, down = binning
        cx, cy = (self.cx - left) / across, (self.cy - top) / down
        return replace(self, fx=self.fx / across, fy=self.fy / down, cx=cx, cy=cy)

    def is_like(self, other: Intrinsics) -> bool:
        """Whether both, at any resolution, see the same along the same rays."""
        one, two = (
            np.divide((c.fx, c.fy, c.cx + 0.5, c.cy + 0.5), (c.size or (1, 1)) * 2)
            for c in (self, other)
        )
        return bool(np.abs(one - two).max() < _ALIKE)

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
            ("colour image is", None if colours is None else colours.shape[1::-1]),
        ):
            if size is not None and size != (width, height):
                raise InputError(
                    f"the depth image is {width}×{height}, but the {what} {size[0]}×{size[1]}; "
                    "use depth that is registered to the colour image"
                )
        if self.distortion:
            # The nearest reading, since a mean across an edge is a point in the air.
            pixels = _distorted_pixels(self, width, height)
            native = depth.astype(depth.dtype.newbyteorder("="))
            depth = cv2.remap(native, pixels, None, cv2.INTER_NEAREST)
            colours = None if colours is None else _sampled(colours, pixels)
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

    def painted(self, cloud: Cloud, pose: Pose, image: np.ndarray) -> Cloud:
        """An ordered cloud with the colours of this camera's image, in whose frame it has `pose`.

        What the image does not show is black, as drivers leave it.
        """
        matrix = np.column_stack([pose.rotation.as_matrix(), pose.position])
        seen = cv2.transform(np.ascontiguousarray(cloud.points), self._matrix @ matrix)
        with np.errstate(all="ignore"):
            pixels = np.nan_to_num(seen[..., :2] / seen[..., 2:], nan=-1).clip(-1, 2**14)
        if self.distortion:
            image = _sampled(image, _distorted_pixels(self, *image.shape[1::-1]))
        return replace(cloud, colours=_sampled(image, pixels))

    @property
    def _matrix(self) -> np.ndarray:
        return np.array([(self.fx, 0, self.cx), (0, self.fy, self.cy), (0, 0, 1)], float)

    @property
    def _is_fisheye(self) -> bool:
        return self.model.lower().startswith(_FISHEYES)


@lru_cache(4)
def _distorted_pixels(camera: Intrinsics, width: int, height: int) -> np.ndarray:
    """For each pixel of the pinhole's image, where the lens puts it."""
    lens, matrix = np.array(camera.distortion), camera._matrix
    maps = (cv2.fisheye if camera._is_fisheye else cv2).initUndistortRectifyMap
    return np.dstack(maps(matrix, lens, np.eye(3), matrix, (width, height), cv2.CV_32FC1))


def _sampled(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return cv2.remap(np.ascontiguousarray(image), pixels, None, cv2.INTER_LINEAR)
