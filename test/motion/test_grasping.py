import math
from dataclasses import replace

import pytest
from tables import SIZE, cube, scene_of

from ros_blocks import Move
from ros_blocks.motion.grasping import with_grasp
from ros_blocks.motion.waypoints import pose_at, route_of
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import Pose
from ros_blocks.world.robot import Robot


def test_the_wrist_turns_the_short_way_and_carries_above_every_block():
    scene = scene_of(cube("red", 0, 0.2), *(cube("blue", 0, 0, level) for level in range(4)))
    move = Move(1, (0, 0.2, 0.02), (0, -0.2, 0.02), yaw=-0.7, confidence=1, start_yaw=0.7)
    route = route_of(with_grasp(move, scene, Robot()), Pose(), (0, 0, 0.1))
    pick, carry, target = (pose_at(route, name) for name in ("grasp", "carry", "release"))
    assert pick.position == pytest.approx((0, 0.2, 0.12))
    assert (pick.rotation.inv() * target.rotation).magnitude() == pytest.approx(math.pi / 2 - 1.4)
    assert carry.position[2] - 0.1 - SIZE / 2 > 4 * SIZE


GRIPPER = Robot(gripper_opening=0.06, finger_size=(0.016, 0.006, 0.07))


ACROSS = Move(1, (0, 0, 0.02), (0, -0.2, 0.02), yaw=0, confidence=1)


def test_the_grasp_clears_the_neighbours_at_both_ends():
    def fingers(*others):
        how = with_grasp(ACROSS, scene_of(cube("red", 0, 0), *others), GRIPPER).handling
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
        with_grasp(ACROSS, scene_of(cube("red", 0, 0), *others), replace(GRIPPER, **limits))


def test_the_carry_rises_over_a_keep_out_zone():
    robot = replace(GRIPPER, keep_out=(-1, 1, -0.11, -0.09, 0, 0.25))
    assert with_grasp(ACROSS, scene_of(cube("red", 0, 0)), robot).handling.carry > 0.27
