"""Everyday objects in a move: as landmarks for a block, and as things to pick up."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ros_blocks.world import handling
from ros_blocks.world.footprint import Footprints, axes_of
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.plan import Handling, Move, Refusal, Status
from ros_blocks.world.pose import QUARTER_TURN
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Obstacle, Scene

# In metres: how far below its top an object is grasped, and how far it is lifted.
_GRASP_DEPTH, _LIFT = 0.025, 0.1
# Obstacles within this of an object's box are that object, as perception's coarser cells have it.
_OWN = 0.012


def box_of(thing: SceneObject) -> Obstacle:
    return Obstacle(thing.position, thing.size, thing.yaw)


def stand_in(thing: SceneObject, way: tuple[int, int] = (1, 1)) -> Block:
    """A cube that reaches as far as the object does along `way`, to select and to measure from."""
    size = float((np.array(thing.size[:2]) @ np.abs(axes_of(thing.yaw)) * np.abs(way)).max())
    return Block(thing.id, thing.label, size, (*thing.position[:2], size / 2))


def everything_in(scene: Scene) -> tuple[Block, ...]:
    """What an instruction may name."""
    return *scene.blocks, *map(stand_in, scene.objects)


def is_still_there(thing: SceneObject, scene: Scene) -> bool:
    """Whether something about as tall still stands in its box."""
    standing = [
        box for box in scene.obstacles if box.bottom < 0.02 and box.top > 0.5 * thing.top - 0.01
    ]
    return bool(
        (Footprints.of(standing).gaps([thing.position], thing.size[:2], thing.yaw) < 0).any()
    )


def pick_of(thing: SceneObject, scene: Scene, robot: Robot, confidence: float) -> Move:
    """From above and across its narrower side. Refuses what the gripper cannot take."""
    narrow = min(thing.size[:2])
    handling.check_fits(thing.label, narrow, robot)
    yaw = math.remainder(thing.yaw + QUARTER_TURN * (thing.size[0] < thing.size[1]), math.pi)
    depth = min(_GRASP_DEPTH, thing.size[2] / 2, *robot.finger_size[2:])
    x, y, z = grasp = (*thing.position[:2], thing.top - depth)
    own = Footprints.of(scene.obstacles).gaps([grasp], thing.size[:2], thing.yaw)[0] < _OWN
    things: list[handling.Thing] = [
        *scene.blocks,
        *(box_of(other) for other in scene.objects if other.id != thing.id),
        *(
            box
            for box, is_own in zip(scene.obstacles, own, strict=True)
            if not is_own or box.top > thing.top + 2 * _OWN
        ),
    ]
    if handling.in_the_way(grasp, yaw, narrow, things, robot):
        raise Refusal(
            Status.INFEASIBLE, f"The gripper has no room to pick up {thing.label}. Clear round it."
        )
    move = Move(thing.id, grasp, (x, y, z + _LIFT), yaw, confidence, yaw, only_picks=True)
    _, travel = handling.heights(move, Block(0, thing.label, narrow, grasp), things, scene, robot)
    return replace(move, handling=Handling(yaw, yaw, z + _LIFT, travel))
