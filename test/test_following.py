"""The follower and the driver, on given Scenes and an arm that goes wherever it is sent."""

import math
from dataclasses import replace
from itertools import pairwise

import pytest
from tables import SIZE, TABLE

from ros_blocks import Move, Settings
from ros_blocks.arm.driver import PERIOD, Driver
from ros_blocks.follower.follower import Follower
from ros_blocks.follower.tool import Order, pose_at, route_of, tool_pose
from ros_blocks.world.pose import Pose

RED, BLUE, GREEN = TABLE.blocks
TOWER = "Put red on blue, then green on red."


class Controller:
    def __init__(self, planner, text):
        self.orders, self.withdrawn, self.outcomes, self.now = [], [], [], 0
        self.send, self.withdraw = self.orders.append, self.withdrawn.append
        self.follower = Follower(planner, self)
        self.show(RED, BLUE, GREEN)
        self.follower.follow(text, self.now)

    def finish(self, _job, outcome):
        self.outcomes.append(outcome)

    def show(self, *blocks, still=True, seconds=1.5):
        self.now += seconds
        self.follower.see(replace(TABLE, blocks=blocks, still=still), self.now)
        self.follower.tick(self.now)

    def report(self, status):
        self.follower.report(self.orders[-1].id, status, "", self.now)

    def target(self):
        return pose_at(self.orders[-1].waypoints, "release").position


def on(block, support):
    x, y, z = support.position
    return replace(block, position=(x, y, z + SIZE), yaw=support.yaw)


def test_a_move_goes_out_only_once_the_last_is_seen_in_a_still_scene(planner):
    arm = Controller(planner, TOWER)
    arm.show(RED, BLUE, GREEN)
    arm.show(on(RED, BLUE), BLUE, GREEN, still=False)
    assert len(arm.orders) == 1
    arm.show(on(RED, BLUE), BLUE, GREEN)
    assert [order.block for order in arm.orders] == [RED.id, GREEN.id]
    assert (arm.follower.feedback.step, arm.outcomes) == (2, [])
    arm.show(on(RED, BLUE), BLUE, on(GREEN, on(RED, BLUE)))
    assert arm.outcomes[0].ok


def test_a_shifted_target_is_planned_for_again(planner):
    arm, shifted = Controller(planner, TOWER), replace(BLUE, position=(0.1, 0.05, 0.02))
    arm.report("done")
    arm.show(RED, shifted, GREEN)
    assert arm.target() == pytest.approx(on(RED, shifted).position)


def test_done_is_not_believed_and_retries_run_out(planner):
    arm = Controller(planner, TOWER)
    for _ in range(3):
        arm.report("done")
        arm.show(RED, BLUE, GREEN)
    assert len({order.id for order in arm.orders}) == 3
    assert "not seen at its target" in arm.outcomes[0].message


def test_a_controller_that_only_listens_never_gets_a_move_twice(planner):
    arm = Controller(planner, TOWER)
    for _ in range(100):
        arm.show(replace(RED, position=(0, 0.2, 0.02)), BLUE, GREEN)
    assert arm.orders == arm.withdrawn == arm.orders[:1]
    assert "move_timeout" in arm.outcomes[0].message


def test_a_knocked_block_is_uncovered_and_mended(planner):
    arm = Controller(planner, TOWER)
    arm.report("done")
    arm.show(on(RED, BLUE), BLUE, GREEN)
    askew = replace(on(RED, BLUE), position=(0.05, 0.013, 0.06))
    arm.report("done")
    arm.show(askew, BLUE, on(GREEN, askew))
    assert arm.target() == pytest.approx(GREEN.position)
    arm.report("done")
    arm.show(askew, BLUE, GREEN)
    assert (arm.orders[-1].block, arm.outcomes) == (RED.id, [])


def test_a_jump_back_in_time_withdraws_the_move(planner):
    arm = Controller(planner, TOWER)
    arm.show(RED, BLUE, GREEN, seconds=-1)
    assert arm.withdrawn == arm.orders


SETTINGS = Settings(target_frame="base", gripper_opening=0.06, reach=0.9, max_speed=0.2)
MOVE = Move(1, (0.4, 0.1, 0.02), (0.4, -0.1, 0.02), 0.5, 1)
ORDER = Order("one", "base", 1, SIZE, route_of(MOVE, Pose(), (0, 0, 0)))


class Arm:
    def __init__(self, memory=None, start=(0.3, 0.3, 0.2)):
        self.poses, self.grips, self.reports, self.now = [tool_pose(start, 0, (0, 0, 0))], [], [], 0
        self.aim = self.poses.append
        self.driver = Driver(SETTINGS, self, lambda _, *said: self.reports.append(said), memory)
        self.driver.tick(0, self.poses[-1])

    def grip(self, closed):
        self.grips.append((closed, tuple(round(x, 3) for x in self.poses[-1].position)))

    def run(self, until=lambda: False):
        while self.driver.moving and not until():
            self.now += PERIOD
            self.driver.tick(self.now, self.poses[-1])

    def carry(self):
        self.driver.take(ORDER)
        self.run(lambda: self.poses[-1].position[1] < 0)
        return self


def test_the_stream_keeps_to_the_speed_limits_and_a_move_is_made_once():
    arm = Arm()
    for _ in range(2):
        arm.driver.take(ORDER)
        arm.run()
    assert arm.grips[1:] == [(True, MOVE.start), (False, MOVE.to)]
    assert [status for status, _ in arm.reports] == ["started", "done"]
    steps = [a.inverse() @ b for a, b in pairwise(arm.poses)]
    assert max(math.hypot(*step.position) for step in steps) == pytest.approx(0.2 * PERIOD)
    assert max(step.rotation.magnitude() for step in steps) <= 0.8 * PERIOD + 1e-9
    assert arm.poses[-1].position == pytest.approx(arm.poses[0].position)


@pytest.mark.parametrize("cause", ["withdrawn", "TF", "stale"])
def test_it_holds_still_with_the_gripper_as_it_is(cause):
    arm = Arm().carry()
    held, count = arm.poses[-1], len(arm.poses)
    if cause == "withdrawn":
        arm.driver.withdraw(ORDER.id)
    arm.driver.tick(arm.now, None if cause == "TF" else held, "stale" * (cause == "stale"))
    for step in range(50):
        arm.driver.tick(arm.now + step * PERIOD, held)
    assert cause in arm.driver.held_because
    (position,) = {pose.position for pose in arm.poses[count:]}
    assert math.dist(position, held.position) < 0.005
    assert arm.grips[-1][0]


def test_after_a_restart_the_block_is_put_back_and_not_dropped(tmp_path):
    first = Arm(tmp_path / "arm.json").carry()
    second = Arm(tmp_path / "arm.json", first.poses[-1].position)
    assert not second.driver.moving
    second.driver.take(replace(ORDER, id="two"))
    second.run()
    assert second.grips == [(False, MOVE.start)]
    assert second.reports[-1][0] == "failed"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "order",
    [
        replace(ORDER, frame_id="camera"),
        replace(ORDER, waypoints=route_of(replace(MOVE, to=(2, 0, 0)), Pose(), (0, 0, 0))),
        replace(ORDER, waypoints=ORDER.waypoints[3:]),
    ],
    ids=["another frame", "out of reach", "a put with no pick"],
)
def test_a_move_that_is_not_safe_is_aborted_before_any_motion(order):
    arm = Arm()
    arm.driver.take(order)
    assert (arm.reports[0][0], arm.driver.moving) == ("aborted", False)
