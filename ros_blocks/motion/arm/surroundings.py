"""A Scene as the boxes that the arm must stay out of, and what to say when it cannot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.world.body import Box
from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.scene import Block, Obstacle, Scene

# In metres: the side of a table that nothing bounds, how far one reaches past its workspace, and
# how far beneath it a base must be to stand on something else.
_WIDE, _RIM, _BENEATH = 6.0, 0.05, 0.02


@dataclass(frozen=True)
class KeepOut:
    number: int


def pose_of(position: ArrayLike, yaw: float) -> Pose:
    return Pose(vector(position), (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))


def box_of(thing: Block | Obstacle, table: Pose) -> Box:
    size = list(thing.form.extent if isinstance(thing, Block) else thing.size)
    return Box(table @ pose_of(thing.position, thing.yaw), size, thing)


def boxes_of(
    scene: Scene, things: Sequence[Block | Obstacle], keep_out: Sequence[float], base: Pose
) -> list[Box]:
    """In target_frame. `base` is where the arm is mounted."""
    low, high = np.full(2, -_WIDE / 2), np.full(2, _WIDE / 2)
    if (scene.table.inverse() @ base).position[2] < -_BENEATH:
        corners = np.array([(1, 1), (-1, -1)]) * scene.extent() / 2
        corners = np.vstack([corners, scene.supply.corners]) if scene.supply else corners
        low, high = corners.min(0) - _RIM, corners.max(0) + _RIM
    table = Box(scene.table @ Pose(vector((*(low + high) / 2, -0.5))), (*(high - low), 1.0))
    zones = [
        Box(Pose(vector(bounds.mean(1))), np.ptp(bounds, axis=1).tolist(), KeepOut(number))
        for number, bounds in enumerate(np.reshape(keep_out, (-1, 3, 2)), 1)
    ]
    return [table, *zones, *(box_of(thing, scene.table) for thing in things)]


def refusal_for(block: Block, thing: object, cause: Cause) -> Refusal:
    """For what the arm would hit. The table, or the arm itself, puts a place out of reach."""
    if isinstance(thing, KeepOut):
        return Refusal.because(Cause.KEEP_OUT, block, figures=(thing.number,))
    if isinstance(thing, Block) and thing.id == block.id:
        return Refusal.because(Cause.NO_GRASP, block)
    if isinstance(thing, Block | Obstacle):
        return Refusal.because(cause, block, thing)
    return Refusal.because(Cause.OUT_OF_REACH, block)
