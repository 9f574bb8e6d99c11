import math
from dataclasses import replace
from itertools import pairwise

import pytest
from tables import SIZE

from ros_blocks import Block, Move, Scene, Settings
from ros_blocks.execution.commands import MoveCommand
from ros_blocks.execution.driver import PERIOD, Driver
from ros_blocks.motion.waypoints import route_of, tool_pose
from ros_blocks.world.pose import Pose

SETTINGS = Settings(target_frame="base", gripper_opening=0.06, reach=0.9, max_speed=0.2)


MOVE = Move(1, (0.4, 0.1, 0.02), (0.4, -0.1, 0.02), 0.5, 1)


ORDER = MoveCommand("one", "base", 1, SIZE, route_of(MOVE, Pose(), (0, 0, 0)))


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


@pytest.mark.parametrize(
    "command",
    [
        replace(ORDER, frame_id="camera"),
        replace(ORDER, waypoints=route_of(replace(MOVE, to=(2, 0, 0)), Pose(), (0, 0, 0))),
        replace(ORDER, waypoints=ORDER.waypoints[3:]),
    ],
    ids=["another frame", "out of reach", "a put with no pick"],
)
def test_a_move_that_is_not_safe_is_aborted_before_any_motion(command):
    arm = Arm()
    arm.driver.take(command)
    assert (arm.reports[0][0], arm.driver.moving) == ("aborted", False)


class Gripper(Arm):
    """Its fingers and the block outlive the driver, which `restart` replaces."""

    def __init__(self, memory):
        super().__init__(memory)
        self.memory, self.closed, self.holds, self.block, self.ticks = (
            memory,
            False,
            False,
            MOVE.start,
            0,
        )

    def grip(self, closed):
        here = self.poses[-1].position
        if self.holds and not closed:
            assert here[2] < MOVE.start[2] + 0.005, f"the block fell from {here}"
            self.block = here
        self.holds = closed and (self.holds or math.dist(here, self.block) < 0.005)

    def restart(self):
        self.driver = Driver(FAST, self, lambda _, *said: self.reports.append(said), self.memory)
        self.driver.tick(self.now, self.poses[-1])
        return self

    def follow(self, ticks=10_000, command=ORDER):
        """True if it is still on its way after so many ticks."""
        self.driver.take(replace(command, id=str(len(self.reports))))
        end = self.now + ticks * PERIOD
        self.run(lambda: self.now >= end)
        return self.driver.moving


FAST = replace(
    SETTINGS, max_speed=1, max_turn_speed=6, gripper_time=0.06, rest_position=(0.3, 0.3, 0.2)
)


@pytest.mark.parametrize("first", ["a move", "putting back", "a pick and then a put"])
def test_a_restart_on_any_tick_drops_no_block(tmp_path, first):
    for ticks in range(0, 10_000, 2):
        arm, command = Gripper(tmp_path / f"{ticks}.json").restart(), ORDER
        if first == "putting back":
            arm.carry().restart()
        elif first != "a move":
            arm.follow(command=replace(ORDER, waypoints=ORDER.waypoints[:3]))
            command = replace(ORDER, waypoints=ORDER.waypoints[3:])
        if not arm.follow(ticks, command):
            break
        arm.restart().follow()
        assert (arm.holds, arm.memory.exists()) == (False, False), arm.reports
        assert min(math.dist(arm.block, end) for end in (MOVE.start, MOVE.to)) < 0.005
    assert ticks > 50


@pytest.mark.parametrize("is_taken", [False, True])
def test_after_a_restart_a_block_goes_back_by_its_neighbour_if_there_is_room(tmp_path, is_taken):
    (x, y, z), arm = MOVE.start, Arm(tmp_path / "arm.json").carry()
    neighbour = Block(2, "blue", SIZE, (x + SIZE + 0.006, y, z))
    arm.driver = Driver(SETTINGS, arm, lambda *_: None, tmp_path / "arm.json")
    arm.driver.tick(arm.now, arm.poses[-1])
    scene = Scene((neighbour, *[Block(3, "green", SIZE, MOVE.start)] * is_taken))
    arm.driver.see(scene)
    arm.driver.park()
    arm.run(lambda: arm.driver.see(scene))
    assert ((False, MOVE.start) in arm.grips[1:]) != is_taken


def test_an_arm_that_cannot_keep_its_state_does_not_move(tmp_path):
    (tmp_path / "file").touch()
    arm = Gripper(tmp_path / "file" / "arm.json")
    assert not arm.follow(0)
    assert (arm.reports[-1][0], "set arm_state" in arm.reports[-1][1]) == ("aborted", True)


def test_a_disk_that_fails_during_the_approach_stops_the_grasp(tmp_path):
    arm = Gripper(tmp_path / "state" / "arm.json")
    arm.follow(5)
    (tmp_path / "state").rmdir()
    (tmp_path / "state").touch()
    arm.run()
    assert (arm.holds, arm.reports[-1][0]) == (False, "aborted")


def test_a_damaged_state_is_refused_until_it_is_deleted(tmp_path):
    arm = Gripper(tmp_path / "arm.json").carry()
    arm.memory.write_text("{")
    assert not arm.restart().follow(0)
    assert "empty the gripper" in arm.reports[-1][1]
    arm.holds = False
    arm.memory.unlink()
    assert arm.follow(0)


def test_an_arm_that_was_jogged_away_sets_its_block_down_only_when_parked(tmp_path):
    arm = Gripper(tmp_path / "arm.json").carry()
    arm.poses.append(tool_pose((0.2, -0.3, 0.3), 0, (0, 0, 0)))
    assert not arm.restart().follow(0)
    assert "park" in arm.reports[-1][1]
    arm.driver.park()
    arm.run()
    assert (arm.holds, arm.block) == (False, pytest.approx(MOVE.start))
