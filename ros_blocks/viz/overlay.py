"""The camera's own image, with what perception makes of it drawn on top."""

from __future__ import annotations

import itertools

import cv2
import numpy as np

from ros_blocks.perception.table.camera import Sample, image_cloud, native_camera
from ros_blocks.viz.ink import OBJECT_COLOURS, PAPER, write
from ros_blocks.viz.picture import corners_of
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene
from ros_blocks.world.stand_ins import box_of

_WIDTH = 640
_SEEN, _INFERRED = (0, 255, 255), (255, 0, 255)


def overlay(cloud: Cloud, pose: Pose, scene: Scene) -> np.ndarray:
    """RGB. `pose` is the cloud's frame in the Scene's. A colourless cloud shows its depth."""
    cloud = image_cloud(cloud)
    colours, scale = cloud.colours, _WIDTH / cloud.points.shape[1]
    if colours is None:
        depth = np.nan_to_num(np.linalg.norm(cloud.points, axis=2), posinf=0).clip(0, 2)
        colours = np.dstack([np.uint8(255 - 127 * depth) * (depth > 0)] * 3)
    image = cv2.resize(np.ascontiguousarray(colours), None, fx=scale, fy=scale)
    camera = native_camera(cloud, Sample.of(cloud, 4000))
    if camera is None:
        write(image, "no camera fits this cloud, so nothing is outlined", (10, 20), 0.5)
        return image
    to_cloud = pose.inverse() @ scene.table
    things = [(corners_of(b), b.name, _INFERRED if b.inferred else _SEEN) for b in scene.blocks]
    objects = zip(scene.objects, itertools.cycle(OBJECT_COLOURS))
    things += [(corners_of(box_of(thing)), thing.label, colour) for thing, colour in objects]
    for corners, name, colour in things:
        seen = np.c_[to_cloud.apply(corners), np.ones(8)] @ camera.projection.T
        pixels = (scale * seen[:, :2] / seen[:, 2:].clip(1e-3)).clip(-1e4, 1e4).astype(np.int32)
        cv2.polylines(image, [cv2.convexHull(pixels), pixels[4:]], True, colour, 1, cv2.LINE_AA)
        x, y = int(pixels[:, 0].max()) + 3, int(pixels[:, 1].mean())
        cv2.rectangle(image, (x, y - 8), (x + 7 * len(name[:16]) + 4, y + 5), PAPER, -1)
        write(image, name[:16], (x + 2, y + 3), 0.4)
    return image
