"""Picks up a block or an everyday object, and holds it."""

from __future__ import annotations

import math
from dataclasses import replace

from ros_blocks.motion import grasping
from ros_blocks.world.failure import Cause
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.plan import GraspPlan, Move, Refusal, Status
from ros_blocks.world.pose import QUARTER_TURN
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import box_of

# In metres: how far below its top an object is grasped, and how far it is lifted.
_GRASP_DEPTH, _LIFT = 0.025, 0.1
# Obstacles within this of an object's box are that object, as perception's coarser cells have it.
_OWN = 0.012


def lift_of(block: Block, scene: Scene, robot: Robot, confidence: float) -> Move:
    """By the best of a block's grasps, as any other move of it is."""
    (x, y, z), yaw = block.position, block.yaw
    move = Move(block.id, block.position, (x, y, z + _LIFT), yaw, confidence, yaw, only_picks=True)
    move = grasping.with_grasp(move, scene, robot)
    assert move.handling is not None
    return replace(move, handling=replace(move.handling, carry=z + _LIFT))


def pick_of(thing: SceneObject, scene: Scene, robot: Robot, confidence: float) -> Move:
    """From above and across its narrower side. Refuses what the gripper cannot take."""
    if robot.arm:
        message = f"An arm with a robot_description picks up only blocks, and no {thing.label}."
        raise Refusal(Status.INFEASIBLE, message)
    narrow = min(thing.size[:2])
    grasped = Block(thing.id, thing.label, narrow, thing.position)
    grasping.check_fits(grasped, robot)
    yaw = math.remainder(thing.yaw + QUARTER_TURN * (thing.size[0] < thing.size[1]), math.pi)
    depth = min(_GRASP_DEPTH, thing.size[2] / 2, *robot.finger_size[2:])
    x, y, z = grasp = (*thing.position[:2], thing.top - depth)
    own = Footprints.of(scene.obstacles).gaps([grasp], thing.size[:2], thing.yaw)[0] < _OWN
    things: list[grasping.Thing] = [
        *scene.blocks,
        *(box_of(other) for other in scene.objects if other.id != thing.id),
        *(
            box
            for box, is_own in zip(scene.obstacles, own, strict=True)
            if not is_own or box.top > thing.top + 2 * _OWN
        ),
    ]
    if other := grasping.in_the_way(grasp, yaw, grasped, things, robot):
        raise Refusal.because(Cause.NO_ROOM_TO_PICK, grasped, other)
    move = Move(thing.id, grasp, (x, y, z + _LIFT), yaw, confidence, yaw, only_picks=True)
    _, travel = grasping.heights(move, grasped, things, scene, robot)
    return replace(move, handling=GraspPlan(yaw, yaw, z + _LIFT, travel))
