from dataclasses import replace

import pytest
from tables import SIZE, TABLE

from ros_blocks.execution.follower import Follower
from ros_blocks.motion.waypoints import pose_at

RED, BLUE, GREEN = TABLE.blocks


TOWER = "Put red on blue, then green on red."


class Controller:
    def __init__(self, planner, text):
        self.commands, self.withdrawn, self.outcomes, self.now = [], [], [], 0
        self.send, self.withdraw = self.commands.append, self.withdrawn.append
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
        self.follower.report(self.commands[-1].id, status, "", self.now)

    def target(self):
        return pose_at(self.commands[-1].waypoints, "release").position


def on(block, support):
    x, y, z = support.position
    return replace(block, position=(x, y, z + SIZE), yaw=support.yaw)


def test_a_move_goes_out_only_once_the_last_is_seen_in_a_still_scene(planner):
    arm = Controller(planner, TOWER)
    arm.show(RED, BLUE, GREEN)
    arm.show(on(RED, BLUE), BLUE, GREEN, still=False)
    assert len(arm.commands) == 1
    arm.show(on(RED, BLUE), BLUE, GREEN)
    assert [command.block for command in arm.commands] == [RED.id, GREEN.id]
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
    assert len({command.id for command in arm.commands}) == 3
    assert "not seen at its target" in arm.outcomes[0].message


def test_a_controller_that_only_listens_never_gets_a_move_twice(planner):
    arm = Controller(planner, TOWER)
    for _ in range(100):
        arm.show(replace(RED, position=(0, 0.2, 0.02)), BLUE, GREEN)
    assert arm.commands == arm.withdrawn == arm.commands[:1]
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
    assert (arm.commands[-1].block, arm.outcomes) == (RED.id, [])


def test_a_jump_back_in_time_withdraws_the_move(planner):
    arm = Controller(planner, TOWER)
    arm.show(RED, BLUE, GREEN, seconds=-1)
    assert arm.withdrawn == arm.commands
