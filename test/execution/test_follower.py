from dataclasses import replace

import pytest
from checker import Table
from tables import SIZE, TABLE

from ros_blocks import Planner
from ros_blocks.execution.follower import Follower
from ros_blocks.io.requests import GoalText
from ros_blocks.motion.waypoints import pose_at
from ros_blocks.world.arrangements import pyramid, tower
from ros_blocks.world.goal import Condition, Goal
from ros_blocks.world.places import At, On
from ros_blocks.world.scene import Obstacle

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

    def obey(self, *blocks, meddle=lambda blocks: {}):
        """Shows the blocks, and makes every move that then comes."""
        blocks, made = {block.id: block for block in blocks}, self.follower.executor.attempt
        made = made if made.report else None
        while not self.outcomes:
            if (attempt := self.follower.executor.attempt) is not made:
                move, made = attempt.move, attempt
                blocks[move.block] = replace(blocks[move.block], position=move.to, yaw=move.yaw)
                blocks |= meddle(blocks)
                self.report("done")
            self.show(*blocks.values())
        return Table(replace(TABLE, blocks=tuple(blocks.values())))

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
    assert arm.commands[-1].block == GREEN.id and arm.target()[2] == pytest.approx(SIZE / 2)
    arm.obey(askew, BLUE, on(GREEN, askew))
    assert [command.block for command in arm.commands[2:]] == [GREEN.id, RED.id, GREEN.id]
    assert "planned again once" in arm.outcomes[0].message


def test_a_goal_is_built_again_after_its_pile_is_knocked_over(planner):
    arm = Controller(planner, GoalText.of(tower(of=[BLUE.id, RED.id, GREEN.id])))
    arm.report("done")
    arm.show(on(RED, BLUE), BLUE, GREEN)
    arm.report("done")
    fallen = replace(RED, position=(0.2, 0.1, SIZE / 2))
    table = arm.obey(fallen, on(BLUE, GREEN), GREEN)
    assert arm.outcomes[0].ok and table.is_on(RED.id, BLUE.id) and table.is_on(GREEN.id, RED.id)


def test_a_block_that_lands_askew_and_jolts_its_support_is_put_straight(planner):
    precise = Planner(planner.settings.changed({"place_tolerance": 0.003}))
    arm = Controller(precise, GoalText.of(pyramid(2, [BLUE.id, RED.id, GREEN.id])))
    red = replace(RED, position=arm.target(), yaw=0)
    arm.report("done")
    arm.show(red, BLUE, GREEN)
    x, y, z = arm.target()
    jolted = replace(red, position=(x + 0.004, *red.position[1:]))
    arm.report("failed")
    table = arm.obey(jolted, BLUE, replace(GREEN, position=(x + 0.009, y, z)))
    assert arm.outcomes[0].ok
    assert table.blocks[GREEN.id].position == pytest.approx((x + 0.002, y, z), abs=0.003)


def test_planning_again_moves_no_block_that_was_not_allowed(planner):
    arm, stranger = Controller(planner, TOWER), replace(GREEN, id=9, label="pink")
    arm.report("done")
    arm.obey(on(RED, BLUE), BLUE, GREEN, on(stranger, GREEN))
    assert len(arm.commands) == 1 and "covered by pink" in arm.outcomes[0].message


def test_a_goal_that_keeps_coming_undone_is_planned_again_only_so_often(planner):
    arm = Controller(planner, GoalText.of(tower(of=[BLUE.id, RED.id])))

    def bury(blocks):
        under = replace(RED, position=blocks[BLUE.id].position)
        return {RED.id: under, BLUE.id: on(BLUE, under)} if blocks[RED.id].bottom > 0.01 else {}

    arm.obey(RED, BLUE, meddle=bury)
    assert arm.outcomes[0].status == "failed"
    assert arm.follower.executor.job.replans == planner.settings.replans


def test_a_goal_is_not_done_while_a_block_that_was_to_stay_has_gone(planner):
    goal = Goal(
        (Condition(RED.id, On((BLUE.id,))), Condition(GREEN.id, At(position=GREEN.position)))
    )
    arm = Controller(planner, GoalText.of(goal))
    arm.report("done")
    table = arm.obey(on(RED, BLUE), BLUE, replace(GREEN, position=(0.2, -0.2, SIZE / 2)))
    assert arm.outcomes[0].ok and table.blocks[GREEN.id].position == pytest.approx(GREEN.position)


def test_a_move_to_a_hidden_place_is_said_to_be_unconfirmed(planner):
    arm = Controller(planner, "Put red behind blue.")
    arm.report("done")
    arm.show(replace(RED, position=arm.target(), yaw=0, inferred=True), BLUE, GREEN)
    assert arm.outcomes[0].ok and "red could not be confirmed" in arm.outcomes[0].message


def test_a_block_that_leans_in_its_place_is_not_taken_for_a_hidden_one(planner):
    arm = Controller(planner, "Put red behind blue.")
    arm.report("done")
    x, y, _ = place = arm.target()
    leaning = Obstacle((x, y, 0.7 * SIZE), (SIZE, SIZE, 1.4 * SIZE))
    blocks = replace(RED, position=place, yaw=0, inferred=True), BLUE, GREEN
    for now in range(3, 20):
        arm.follower.see(replace(TABLE, blocks=blocks, obstacles=(leaning,)), now)
        arm.follower.tick(now)
    assert not arm.outcomes[0].ok and "red" in arm.outcomes[0].message


def test_a_jump_back_in_time_withdraws_the_move(planner):
    arm = Controller(planner, TOWER)
    arm.show(RED, BLUE, GREEN, seconds=-1)
    assert arm.withdrawn == arm.commands
