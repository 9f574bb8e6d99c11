"""Everyday objects as the boxes and cubes that the rest of the stack knows how to treat."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.world.footprint import Footprints, axes_of
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.scene import Block, Obstacle, Scene


def box_of(thing: SceneObject) -> Obstacle:
    return Obstacle(thing.position, thing.size, thing.yaw)


def stand_in(thing: SceneObject, way: tuple[int, int] = (1, 1)) -> Block:
    """A cube that reaches as far as the object does along `way`, to select and to measure from."""
    size = float((np.array(thing.size[:2]) @ np.abs(axes_of(thing.yaw)) * np.abs(way)).max())
    return Block(thing.id, thing.label, size, (*thing.position[:2], size / 2))


def as_object(block: Block) -> SceneObject:
    return SceneObject(block.id, block.name, block.position, block.form.extent, block.yaw)


def everything_in(scene: Scene) -> tuple[Block, ...]:
    """What an instruction may name."""
    return *scene.blocks, *map(stand_in, scene.objects)


def is_still_there(thing: SceneObject, scene: Scene) -> bool:
    """Whether something about as tall still stands in its box."""
    standing = [
        box for box in scene.obstacles if box.bottom < 0.02 and box.top > 0.5 * thing.top - 0.01
    ]
    if (block := scene.block(thing.id)) and not block.inferred:
        return math.dist(block.position, thing.position) < block.size / 2
    return bool(
        (Footprints.of(standing).gaps([thing.position], thing.size[:2], thing.yaw) < 0).any()
    )
