"""The policy's image: one place of a cloud, close up. It stands for the view of NS-IF's agent."""

from __future__ import annotations

import math

import cv2
import numpy as np

from ros_blocks.world.cloud import Cloud
from ros_blocks.world.footprint import axes_of
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block

VIEW_SIZE = 96
_CELLS, _ELEVATION = 32, math.radians(45)
# In block lengths from the block's centre: what is drawn, and the half width of the picture.
_ASIDE, _BELOW, _ABOVE, _FRAME = 0.6, 0.35, 0.6, 0.95
# Striped, so that a cube of any one colour stands out.
_BACKDROP = np.array([(0, 200, 200), (200, 0, 200)], np.uint8)[np.arange(_CELLS) // 2 % 2]


def view_of(cloud: Cloud, in_table: Pose, block: Block) -> np.ndarray:
    """RGB, from the camera's side. `in_table` is the pose of the cloud's frame."""
    points = cloud.points.reshape(-1, 3)
    centre = in_table.inverse().apply(block.position).astype(np.float32)
    near = np.flatnonzero(np.abs(points[:, 0] - centre[0]) < 2 * block.size)
    near = near[(np.abs(points[near] - centre) < 2 * block.size).all(1)]
    x, y, z = ((in_table.apply(points[near]) - block.position) / block.size).T
    inside = (
        (np.abs(axes_of(block.yaw) @ np.array([x, y])) < _ASIDE).all(0)
        & (z > -_BELOW)
        & (z < _ABOVE)
    )
    eye = np.subtract(in_table.position, block.position)
    bearing = math.atan2(eye[1], eye[0])
    nearer = x * math.cos(bearing) + y * math.sin(bearing)
    across = y * math.cos(bearing) - x * math.sin(bearing)
    down = nearer * math.sin(_ELEVATION) - z * math.cos(_ELEVATION)
    order = np.flatnonzero(inside)[np.argsort((nearer + z)[inside])]
    rows, columns = (
        ((along[order] / _FRAME + 1) * _CELLS / 2).astype(int).clip(0, _CELLS - 1)
        for along in (down, across)
    )
    image = np.tile(_BACKDROP, (_CELLS, 1, 1))
    pixels = np.unravel_index(near[order], cloud.points.shape[:-1])
    image[rows, columns] = 200 if cloud.colours is None else cloud.colours[pixels]
    return cv2.resize(cv2.medianBlur(image, 3), (VIEW_SIZE, VIEW_SIZE))
