"""Scenes with known answers, and what the ray-cast camera makes of them."""

import json
import math
from dataclasses import replace

from ros_blocks import Block, Perception, Scene, Settings
from ros_blocks.sim.camera import SimulatedCamera, Solid, bench
from ros_blocks.world.pose import vector
from ros_blocks.world.shapes import Shape

SIZE = 0.04
CAMERA = SimulatedCamera(SimulatedCamera.looking(60, distance=0.75))


def cube(label, x, y, level=0, yaw=0.0, size=SIZE):
    return Block(0, label, size, (x, y, level * SIZE + size / 2), yaw)


def shaped(label, x, y, kind, extent, yaw=0.0, floor=0.0):
    return Block(0, label, 0, (x, y, floor + extent[2] / 2), yaw).shaped(Shape(kind, extent))


def scene_of(*blocks, **fields):
    numbered = tuple(replace(block, id=number) for number, block in enumerate(blocks, 1))
    return Scene(numbered, **{"workspace": (0.6, 0.8)} | fields)


TABLE = scene_of(
    cube("red", -0.10, 0.15, yaw=0.3), cube("blue", 0.05, 0.0), cube("green", -0.05, -0.18)
)


def write_scene(folder, scene=TABLE):
    path = folder / "scene.json"
    path.write_text(json.dumps(scene.to_json()))
    return path


def capture(blocks, *extras, camera=CAMERA, stamp=0.0):
    solids = [*map(Solid.of, blocks), *extras, *bench()]
    return camera.capture(solids, seed=round(stamp * 100), stamp=stamp)


def in_true_frame(scene, frame=CAMERA.pose):
    """The scene's blocks in the simulator's table frame. `frame` is the scene's own in that."""
    pose = frame @ scene.table
    turn = pose.rotation.as_rotvec()[2]
    return [
        replace(block, position=vector(pose.apply(block.position)), yaw=block.yaw + turn)
        for block in scene.blocks
    ]


def see(blocks, *extras, camera=CAMERA, **settings):
    perception = Perception(Settings(**{"block_size": SIZE} | settings))
    return in_true_frame(perception.perceive(capture(blocks, *extras, camera=camera)), camera.pose)


def nearest(blocks, block):
    return min(blocks, key=lambda other: math.dist(other.position, block.position))


def assert_same_blocks(seen, blocks, within=0.002):
    assert len(seen) == len(blocks)
    for block in blocks:
        match = nearest(seen, block)
        assert (match.label, match.form) == (block.label, block.form)
        assert math.dist(match.position, block.position) < within
        assert abs(block.form.turn(match.yaw - block.yaw)) < math.radians(3)
