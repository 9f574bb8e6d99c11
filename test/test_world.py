"""Feasibility, the ID tensor, poses and transforms."""

import json
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from tables import SIZE, TABLE, cube, scene_of

from ros_blocks import InputError, Move, Scene
from ros_blocks.follower.tool import pose_at, route_of
from ros_blocks.world.feasibility import settle
from ros_blocks.world.footprint import corners_of
from ros_blocks.world.handling import handled
from ros_blocks.world.id_tensor import IdTensor
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import Pose
from ros_blocks.world.robot import Robot
from ros_blocks.world.transforms import MissingTransform, TransformBuffer


def turned(degrees, position=(0, 0, 0)):
    return Pose.from_rotation(position, Rotation.from_euler("z", degrees, degrees=True))


def overlap(one, other):
    import cv2

    squares = [np.float32(1000 * corners_of(b.position[:2], b.size, b.yaw)) for b in (one, other)]
    return cv2.intersectConvexConvex(*squares)[0] > 0


def test_a_settled_block_is_free_inside_and_within_half_a_block():
    rng, settled = random.Random(0), 0
    for _ in range(200):
        blocks = [
            cube("red", rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1), yaw=rng.uniform(-1, 1))
            for _ in range(6)
        ]
        scene = scene_of(*blocks, workspace=(0.22, 0.22))
        wanted, *others = scene.blocks
        try:
            block = settle(scene, wanted, 0.002)
        except Refusal:
            continue
        settled += 1
        assert math.dist(block.position, wanted.position) <= SIZE / 2 + 1e-9
        assert np.abs(corners_of(block.position[:2], SIZE, block.yaw)).max() <= 0.11 + 1e-9
        assert not any(overlap(block, other) for other in others)
    assert 100 < settled < 200


def test_clearance_parts_blocks_that_would_touch():
    scene = scene_of(cube("red", 0, SIZE), cube("blue", 0, 0))
    assert settle(scene, scene.blocks[0], 0.003).position[1] == pytest.approx(0.043, abs=4e-4)


def test_an_overhang_is_pulled_in_and_thin_air_is_refused():
    scene = scene_of(cube("red", 0, 0.025, 1), cube("blue", 0, 0))
    assert 0.005 < settle(scene, scene.blocks[0], 0).position[1] < SIZE / 2
    with pytest.raises(Refusal, match="hold red up"):
        settle(scene, replace(scene.blocks[0], position=(0, 0.1, 0.06)), 0)


def test_the_id_tensor_loses_no_block():
    tower = [cube("red", 0, 0, level) for level in range(10)]
    scene = scene_of(*tower, cube("pink", 0.1, 0.2, size=0.015), cube("twin", 0, 0))
    tensor = IdTensor.of(scene)
    assert set(np.unique(tensor.ids)) == set(range(13))
    assert max(tensor.cell[:2]) <= 0.015 / 3
    assert tensor.cell[2] <= 0.015
    layer, row, column = np.argwhere(tensor.ids == 11).mean(0) + 0.5
    centre = np.array([row, column, layer]) * tensor.cell + tensor.corner
    assert centre == pytest.approx((0.1, 0.2, 0.0075), abs=0.003)
    assert IdTensor.of(TABLE).ids.shape == (4, 64, 64)


def test_the_wrist_turns_the_short_way_and_carries_above_every_block():
    scene = scene_of(cube("red", 0, 0.2), *(cube("blue", 0, 0, level) for level in range(4)))
    move = Move(1, (0, 0.2, 0.02), (0, -0.2, 0.02), yaw=-0.7, confidence=1, start_yaw=0.7)
    route = route_of(handled(move, scene, Robot()), Pose(), (0, 0, 0.1))
    pick, carry, target = (pose_at(route, name) for name in ("grasp", "carry", "release"))
    assert pick.position == pytest.approx((0, 0.2, 0.12))
    assert (pick.rotation.inv() * target.rotation).magnitude() == pytest.approx(math.pi / 2 - 1.4)
    assert carry.position[2] - 0.1 - SIZE / 2 > 4 * SIZE


GRIPPER = Robot(gripper_opening=0.06, finger_size=(0.016, 0.006, 0.07))
ACROSS = Move(1, (0, 0, 0.02), (0, -0.2, 0.02), yaw=0, confidence=1)


def test_the_grasp_clears_the_neighbours_at_both_ends():
    def fingers(*others):
        how = handled(ACROSS, scene_of(cube("red", 0, 0), *others), GRIPPER).handling
        return ["x" if abs(math.sin(yaw)) > 0.9 else "y" for yaw in (how.grasp, how.release)]

    assert fingers() == ["y", "y"]
    assert fingers(cube("blue", 0, 0.042)) == ["x", "x"]
    assert fingers(cube("blue", 0, 0.042), cube("pink", 0.042, -0.2)) == ["x", "y"]


@pytest.mark.parametrize(
    ("others", "limits", "cause"),
    [
        ([cube("blue", 0, 0.042), cube("pink", 0.042, 0)], {}, "no room to pick up red"),
        ([cube("blue", 0, -0.242), cube("pink", 0.042, -0.2)], {}, "no room to put down red"),
        ([], {"gripper_opening": 0.035}, "opens to 35 mm"),
        ([], {"reach": (0, 0.15)}, "reach"),
        ([], {"keep_out": (-1, 1, -0.25, -0.21, 0, 0.1)}, "keep_out zone 1"),
    ],
)
def test_a_move_that_the_robot_cannot_make_is_refused(others, limits, cause):
    with pytest.raises(Refusal, match=cause):
        handled(ACROSS, scene_of(cube("red", 0, 0), *others), replace(GRIPPER, **limits))


def test_the_carry_rises_over_a_keep_out_zone():
    robot = replace(GRIPPER, keep_out=(-1, 1, -0.11, -0.09, 0, 0.25))
    assert handled(ACROSS, scene_of(cube("red", 0, 0)), robot).handling.carry > 0.27


def test_transforms_are_chained_and_interpolated_but_never_guessed():
    buffer = TransformBuffer()
    buffer.add("wrist", "camera", 0, Pose((1, 0, 0)), static=True)
    buffer.add("base", "wrist", 10, turned(0), static=False)
    buffer.add("base", "wrist", 11, turned(180 - 1e-6, (0, 0, 2)), static=False)
    pose = buffer.lookup("base", "camera", 10.5)
    assert pose.position == pytest.approx((0, 1, 1), abs=1e-6)
    assert (buffer.lookup("camera", "base", 10.5) @ pose).position == pytest.approx((0, 0, 0))
    for target, stamp in ("base", 12), ("base", 9), ("map", 10.5):
        with pytest.raises(MissingTransform):
            buffer.lookup(target, "camera", stamp)


def test_composing_poses_agrees_with_applying_them_in_turn():
    turns, points = (
        Rotation.random(20, random_state=0),
        np.random.default_rng(0).normal(size=(3, 3)),
    )
    for row in range(0, 20, 2):
        a, b = (Pose.from_rotation(points[k], turns[row + k]) for k in (0, 1))
        assert (a @ b).apply(points) == pytest.approx(a.apply(b.apply(points)))


def test_a_scene_survives_json():
    assert Scene.from_json(json.loads(json.dumps(TABLE.to_json()))) == TABLE


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "upgrade"),
        ({"blocks": [{"id": 1, "size": 40, "position": [0, 0, 0]}]}, "write 0.04"),
        ({"blocks": [{"id": 1, "size": 0.04, "position": [0, 0]}]}, "position"),
        ({"blocks": [{"id": 1, "size": 0.04, "position": [0, 0, math.nan]}]}, "finite"),
        ({"blocks": [{"id": 1, "size": 0.04, "position": [0, 0, 0]}] * 2}, "ids must differ"),
    ],
)
def test_a_wrong_scene_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        Scene.from_json(TABLE.to_json() | change)
