"""A cloud from a depth Image, a colour Image and their CameraInfos."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from ros_blocks.io.intrinsics import Intrinsics
from ros_blocks.io.pixels import colours_in, depths_in
from ros_blocks.io.point_fields import seconds_of
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError
from ros_blocks.world.transforms import MissingTransform, TransformBuffer

_REGISTERED = "aligned", "registered", "to_color", "to_rgb"


@dataclass
class ImageSource:
    """What is known of a camera beside its depth image's own CameraInfo."""

    depth_topic: str = ""
    colour_topic: str = ""
    depth_scale: float = Intrinsics.depth_scale
    colour_info: Any = None
    fixed: TransformBuffer = field(default_factory=TransformBuffer)
    """The static transforms, which may join the two cameras."""


def cloud_of_image_messages(
    depth: Any, colour: Any, info: Any, source: ImageSource | None = None
) -> Cloud:
    """Reads sensor_msgs Images or CompressedImages, and a CameraInfo. `colour` may be None."""
    source, depths = source or ImageSource(), depths_in(depth)
    camera = replace(_camera_of(info, depths, source.depth_topic), depth_scale=source.depth_scale)
    frame, stamp = depth.header.frame_id, seconds_of(depth.header.stamp)
    if colour is None:
        return camera.cloud(depths, None, frame, stamp)
    colours, other_frame = colours_in(colour), colour.header.frame_id
    other = _colour_camera(source, colours)
    is_said = any(word in f"{source.depth_topic} {frame}" for word in _REGISTERED)
    is_one_frame = frame.lstrip("/") == other_frame.lstrip("/") or not (frame and other_frame)
    if camera.is_like(other) if other else is_said or is_one_frame:
        if other and colours.shape[:2] != depths.shape:
            colours = cv2.resize(colours, depths.shape[::-1], interpolation=cv2.INTER_AREA)
        return camera.cloud(depths, colours, frame, stamp)
    why = f'the depth image ("{frame}") is not registered to the colour image ("{other_frame}")'
    advice = "turn on the driver's alignment, and use that depth topic"
    if other is None:
        raise InputError(f"{why}, which has no CameraInfo beside it; {advice}")
    try:
        pose = source.fixed.lookup(other_frame, frame, 0)
    except MissingTransform as error:
        raise InputError(f"{why}, and /tf_static does not join them; {advice}") from error
    return other.painted(camera.cloud(depths, None, frame, stamp), pose, colours)


def info_topic_of(image_topic: str) -> str:
    """Where image_transport has an image's CameraInfo."""
    return "/".join([*plain_topic(image_topic).split("/")[:-1], "camera_info"])


def plain_topic(image_topic: str) -> str:
    """Without the name of a transport."""
    return image_topic.removesuffix("/compressed").removesuffix("/compressedDepth")


def _colour_camera(source: ImageSource, colours: np.ndarray) -> Intrinsics | None:
    """None where it is not calibrated, as many are not."""
    try:
        camera = source.colour_info and _camera_of(source.colour_info, colours, source.colour_topic)
    except InputError:
        return None
    return camera if camera and camera.size == colours.shape[1::-1] else None


def _camera_of(info: Any, image: np.ndarray, topic: str) -> Intrinsics:
    # ROS 1 spells these with capitals.
    k, p, d = (getattr(info, name, getattr(info, name.upper(), ())) for name in "kpd")
    camera = Intrinsics.of(k, p, d, getattr(info, "distortion_model", ""), plain_topic(topic))
    size, roi = image.shape[1::-1], getattr(info, "roi", None)
    # Some drivers give binning and a region, and yet have allowed for them already.
    if not info.width or (info.width, info.height) == size or roi is None:
        return replace(camera, size=(info.width, info.height) if info.width else size)
    across, down = binning = max(info.binning_x, 1), max(info.binning_y, 1)
    size = (roi.width or info.width) // across, (roi.height or info.height) // down
    return replace(camera.cropped(roi.x_offset, roi.y_offset, binning), size=size)
