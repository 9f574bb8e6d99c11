"""Plans for described arms. The Referee replays each with other libraries."""

import math
from dataclasses import replace

import numpy as np
import pytest
from arms import ARMS, Referee, settings_for, table_for
from checker import Table
from tables import SIZE

from ros_blocks import Condition, Goal, Planner, achieve
from ros_blocks.motion.robots import robot_of
from ros_blocks.world import arrangements
from ros_blocks.world.places import At, On
from ros_blocks.world.pose import Pose, cube_yaw
from ros_blocks.world.scene import Obstacle

RED, BLUE, GREEN = ("red", -0.02, 0.22, 0, 0.3), ("blue", 0.03, -0.24, 0, -0.2), ("green", 0.1, 0.1)
STACK = Goal((Condition(1, On((2,))),))
SEGMENTS = "approach", "grasp", "lift", "carry", "lower", "release", "retreat"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return settings_for("own", tmp_path_factory.mktemp("own"))


def replayed(settings, scene, goal):
    plan = achieve(scene, goal, settings)
    assert plan.ok, plan.message
    planned = Table(scene).replay(plan.moves).blocks
    for block in Referee(settings).replay(scene, plan):
        assert math.dist(block.position, planned[block.id].position) < 1e-3
        assert abs(cube_yaw(block.yaw - planned[block.id].yaw)) < 0.01
    return plan


@pytest.mark.parametrize("name", ARMS)
def test_each_arm_stacks_with_a_post_in_the_way(name, tmp_path):
    size = (0.02, 0.02, 0.1) if name == "so101" else (0.04, 0.04, 0.5)
    scene = table_for(name, RED, BLUE, GREEN, obstacles=(Obstacle((0, 0, size[2] / 2), size),))
    (move,) = replayed(settings_for(name, tmp_path), scene, STACK).to_json()["moves"]
    segments = [(one["name"], one["gripper_closed"]) for one in move["trajectory"]["segments"]]
    assert segments == [(name, 0 < row < 5) for row, name in enumerate(SEGMENTS)]


@pytest.mark.parametrize("way", [1, -1])
def test_unequal_jaws_are_turned_so_that_the_narrow_one_faces_a_neighbour(way, tmp_path):
    walls = [Obstacle((side * 0.022, 0.05, 0.01), (0.01, 0.02, 0.02)) for side in (1, -1)]
    walls += [Obstacle((0, 0.05 + way * 0.05, 0.0125), (0.02, 0.015, 0.025))]
    scene = table_for("so101", ("red", 0, 0.05 / 0.45), BLUE, obstacles=tuple(walls))
    assert achieve(scene, STACK, settings_for("so101", tmp_path)).ok


def test_the_referee_sees_a_post_that_the_plan_did_not(own):
    scene = table_for("own", RED, BLUE)
    plan = achieve(scene, STACK, own)
    with pytest.raises(AssertionError, match=r"approach|carry"):
        Referee(own).replay(
            replace(scene, obstacles=(Obstacle((0.05, 0, 0.25), (0.04, 0.04, 0.5)),)), plan
        )


def test_each_move_of_a_structure_starts_where_the_last_ended(own):
    scene = table_for("own", RED, BLUE, GREEN, ("pink", -0.02, 0.22, 1, 0.3))
    scene = replace(scene, table=Pose((0.1, 0.42, -0.03), (0, 0, math.sin(0.6), math.cos(0.6))))
    plan = replayed(replace(own, make_way="always"), scene, arrangements.pyramid(2, [1, 2, 3]))
    assert len(plan.moves) >= 3


def test_a_block_is_parked_only_where_the_arm_reaches(own):
    scene = table_for("own", ("red", 0.17, 0), ("pink", 0.17, 0, 1), BLUE)
    scene = replace(scene, workspace=(1.0, 0.7))
    plan = replayed(replace(own, make_way="always"), scene, Goal((Condition(1, On((3,))),)))
    assert [move.block for move in plan.moves] == [2, 1]


def test_the_tool_keeps_to_max_speed(own):
    scene, times = table_for("own", RED, BLUE), []
    for speed in 0.05, 0.2:
        (move,) = achieve(scene, STACK, replace(own, max_speed=speed)).moves
        times.append(move.trajectory.segments[3].times[-1])
        assert times[-1] > math.dist(move.start, move.to) / speed
    assert times[0] > 2 * times[1]


def test_no_joint_is_asked_for_more_than_half_a_turn_a_second(tmp_path):
    # Its description allows 10 rad/s.
    settings = replace(settings_for("so101", tmp_path), joint_speed=0.05, max_speed=1.0)
    (move,) = achieve(table_for("so101", RED, BLUE), STACK, settings).moves
    for leg in move.trajectory.segments:
        speeds = abs(np.diff(leg.positions, axis=0)).T / np.diff(leg.times)
        assert speeds.max() < 0.051 * np.pi


def test_a_row_grows_from_one_end(own):
    scene = table_for("own", RED, BLUE, GREEN)
    places = {1: -0.1, 2: 0.0, 3: -0.05}
    goal = Goal(tuple(Condition(one, At(position=(-0.05, y, 0.02))) for one, y in places.items()))
    assert [move.block for move in replayed(own, scene, goal).moves] == [1, 3, 2]


@pytest.mark.parametrize(
    ("changes", "obstacle", "cause"),
    [
        ({}, Obstacle((0.03, -0.24, 0.27), (0.3, 0.3, 0.02)), "no_room_to_place"),
        ({}, Obstacle((-0.45, 0, 0.4), (0.1, 0.1, 0.1)), "no_room_to_start"),
        ({"keep_out": (0.2, 0.3, -0.2, -0.1, 0.2, 0.6)}, None, "keep_out"),
        ({"gripper_positions": (0.019, 0)}, None, "too_wide"),
    ],
)
def test_what_the_whole_arm_cannot_do_is_refused(own, changes, obstacle, cause):
    scene = table_for("own", RED, BLUE, obstacles=(obstacle,) if obstacle else ())
    plan = achieve(scene, STACK, own.changed(changes))
    assert not plan.moves and plan.failure.cause == cause, plan.message


def so101_table(tmp_path, *blocks):
    """Places are from the arm's base. Its fingers open to about 45 mm."""
    settings = replace(settings_for("so101", tmp_path), gripper_positions=(0.4, -0.15))
    scaled = ((name, x / 0.45 - 0.45, y / 0.45, *rest) for name, x, y, *rest in blocks)
    return settings, table_for("so101", *scaled)


def test_a_finger_is_never_left_beside_a_block_that_it_has_set_down(tmp_path):
    settings, scene = two_high(tmp_path, 0.155)
    # So near and so high, the arm can rise only 2 cm from the release.
    plan = achieve(scene, Goal((Condition(3, On((2,))),)), settings)
    assert plan.failure.cause == "out_of_reach", plan.message


def test_a_small_arm_leans_its_tool_to_rise_from_a_high_place(tmp_path):
    settings, scene = two_high(tmp_path, 0.245)
    (move,) = replayed(settings, scene, Goal((Condition(3, On((2,))),))).moves
    forward = robot_of(settings).arm.kinematics.forward
    low, *_, high = (forward(np.array(one)) for one in move.trajectory.segments[-1].positions)
    assert math.dist(low.position[:2], high.position[:2]) < 0.001
    assert high.position[2] - low.position[2] > 0.035


def two_high(tmp_path, x):
    blocks = ("red", x, 0), ("blue", x, 0, 0.025 / SIZE), ("green", 0.2, 0.07)
    return so101_table(tmp_path, *blocks)


def test_a_tower_is_built_elsewhere_only_if_its_top_is_out_of_reach(tmp_path):
    for x, moved in (0.2, [2, 3]), (0.13, [1, 2, 3]):
        blocks = ("red", x, -0.03), ("blue", 0.19, -0.11), ("green", 0.2, 0.07)
        settings, scene = so101_table(tmp_path, *blocks)
        plan = Planner(settings).plan(scene, "Build a tower of red, blue and green.")
        assert [move.block for move in plan.moves] == moved, plan.message


def test_a_neighbour_is_blamed_if_the_wrist_reaches_only_grasps_that_it_bars(tmp_path):
    blocks = ("red", 0.181, -0.06, 0, -0.7), ("blue", 0.154, 0.017, 0, -0.5)
    neighbours = ("pink", 0.145, -0.067, 0, 0.3), ("green", 0.228, -0.079, 0, -0.7)
    settings, scene = so101_table(tmp_path, *blocks, *neighbours)
    assert achieve(scene, STACK, settings).failure.cause == "no_room_to_pick"
    assert achieve(replace(scene, blocks=scene.blocks[:2]), STACK, settings).ok


def test_a_place_out_of_reach_is_refused(own):
    scene = replace(table_for("own", RED), workspace=(1.0, 1.0))
    plan = achieve(scene, Goal((Condition(1, At(position=(0.3, 0, 0.02))),)), own)
    assert plan.failure.cause == "out_of_reach"


def test_a_scene_in_another_frame_is_refused(own):
    plan = achieve(replace(table_for("own", RED, BLUE), frame_id="camera"), STACK, own)
    assert not plan.moves and "camera" in plan.message


def test_the_gripper_is_measured_without_any_setting_for_it(own):
    bare = replace(own, gripper_joint="", gripper_positions=(), tool_offset=(0, 0, 0))
    plan = achieve(scene := table_for("own", RED, BLUE), STACK, bare)
    red, blue = Referee(own).replay(scene, plan)
    assert math.dist(red.position, (*blue.position[:2], 0.06)) < 1e-3
