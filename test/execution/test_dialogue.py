"""What may be said with a block in the gripper, or after an order that was not finished."""

from dataclasses import replace

import pytest
from tables import TABLE

from ros_blocks import Planner, Settings
from ros_blocks.execution.follower import Follower
from ros_blocks.language.readings import Parse, Reading
from ros_blocks.language.terms import parse_program

RED, BLUE, GREEN = TABLE.blocks
ON_BLUE = replace(RED, position=(0.05, 0.0, 0.06), yaw=0)
OUR_ARM = {"execute": True, "target_frame": "base", "reach": 2.0, "gripper_opening": 0.06}
RED_ON_BLUE, RED_LEFT = 'put("red" on("blue"))', 'put("red" shift(left))'


class Literal(Planner):
    """Takes programs for instructions, so that no wording is at stake."""

    def read(self, scene, instruction):
        return Parse((instruction,), (), (Reading(parse_program(instruction), 0.99),))


@pytest.fixture(scope="module")
def literal():
    return Literal(Settings(device="cpu"))


class Talk:
    def __init__(self, planner, **settings):
        planner.settings = Settings(device="cpu", **settings)
        self.commands, self.withdrawn, self.outcomes, self.now = [], [], [], 0
        self.send, self.withdraw = self.commands.append, self.withdrawn.append
        self.follower = Follower(planner, self)
        self.show(RED, BLUE, GREEN)

    def finish(self, _job, outcome):
        self.outcomes.append(outcome)

    def show(self, *blocks):
        self.now += 1.5
        self.follower.see(replace(TABLE, blocks=blocks), self.now)
        self.follower.tick(self.now)

    def say(self, text):
        return self.follower.follow(text, self.now)[0]

    def report(self, status):
        self.follower.report(self.commands[-1].id, status, "", self.now)

    def done(self, *blocks):
        self.report("done")
        self.show(*blocks)


@pytest.fixture
def ours(literal):
    return Talk(literal, **OUR_ARM)


@pytest.fixture
def theirs(literal):
    return Talk(literal)


def holding(talk):
    assert talk.say('pick("red")').message == "pick up red"
    talk.done(BLUE, GREEN)
    assert talk.outcomes.pop().ok
    return talk


def test_going_home_is_a_job_that_the_arm_must_finish(ours):
    assert ours.say("home").ok
    assert ([command.waypoints for command in ours.commands], ours.outcomes) == ([()], [])
    assert ours.say(RED_ON_BLUE).status == "busy"
    ours.report("done")
    assert ours.outcomes[0].ok


def test_no_other_controller_is_sent_home_or_a_move_while_it_holds_a_block(theirs):
    assert "execute is off" in theirs.say("home").message
    assert "holds red" in holding(theirs).say('put("green" on("blue"))').message
    assert [command.keeps_a_block for command in theirs.commands] == [True]
    theirs.show(replace(RED, id=9, position=(0.2, 0.2, 0.02)), BLUE, GREEN)
    assert theirs.say('put("green" on("blue"))').ok


@pytest.mark.parametrize("order", ["put([it] table)", "put([it] was)", "undo", "home"])
def test_a_held_block_is_put_back(ours, order):
    assert holding(ours).say(order).message.startswith("red back where it was picked up, then")
    assert ours.commands[-1].waypoints == ()
    ours.done(BLUE, GREEN)
    assert not ours.outcomes
    ours.show(RED, BLUE, GREEN)
    assert ours.outcomes[0].ok


def test_a_held_block_is_not_put_back_where_there_is_no_place_for_it(ours):
    holding(ours).show(replace(BLUE, position=RED.position), GREEN)
    assert "blue is there now" in ours.say("home").message
    ours.show(ON_BLUE, BLUE, GREEN)
    holding(ours).show(GREEN)
    assert "what it stood on has gone" in ours.say("home").message
    assert "holds red" in ours.say('pick("green")').message
    assert all(command.waypoints for command in ours.commands)


def test_a_block_is_known_to_be_released_under_an_id_that_another_had(theirs):
    holding(theirs).show(replace(RED, id=GREEN.id), BLUE, replace(GREEN, id=9))
    assert theirs.say('put("green" on("blue"))').ok


def test_a_question_is_answered_during_a_move(ours):
    ours.say(RED_ON_BLUE)
    answer = ours.say('where("green")')
    assert (answer.status, answer.about, ours.withdrawn) == ("answered", (GREEN.id,), [])
    ours.done(ON_BLUE, BLUE, GREEN)
    assert ours.outcomes[0].ok
    assert ours.say("undo").moves[0].to == pytest.approx(RED.position)


def test_the_blocks_of_an_answer_are_them_and_not_it(ours):
    assert len(ours.say('which([all not("blue")])').about) == 2
    assert not ours.say('put([it] on("blue"))').ok
    assert len(ours.say('put([them] on("blue"))').moves) == 2


def test_an_undo_that_was_stopped_is_still_to_be_done(ours):
    green = replace(GREEN, position=ours.say('put("green" shift(back))').moves[0].to)
    ours.done(RED, BLUE, green)
    ours.say(RED_ON_BLUE)
    ours.done(ON_BLUE, BLUE, green)
    ours.say("undo")
    ours.say("stop")
    assert ours.say("again").status == "not_understood"
    assert [move.block for move in ours.say("undo").moves] == [RED.id]
    ours.done(RED, BLUE, green)
    assert [move.block for move in ours.say("undo").moves] == [GREEN.id]


def test_only_a_move_that_was_made_and_last_spoken_of_is_corrected(ours):
    ours.say(RED_LEFT)
    ours.report("aborted")
    assert "not been finished" in ours.say("more").message
    ours.done(replace(RED, position=ours.say("again").moves[0].to), BLUE, GREEN)
    assert ours.follower.plan("more", ours.now).ok
    ours.say('where("green")')
    assert ours.say("more").status == "not_understood"


def test_an_order_that_was_previewed_or_could_not_start_is_not_remembered(ours):
    assert ours.follower.plan(RED_LEFT, ours.now).ok
    assert ours.follower.follow(RED_LEFT, ours.now, "No arm.")[0].status == "failed"
    assert "No earlier order" in ours.say("again").message


def test_a_yes_to_a_preview_starts_no_other_order(literal):
    talk = Talk(literal, min_confidence=1)
    assert "Do you mean" in talk.say(RED_LEFT).message
    assert "Do you mean" in talk.follower.plan(RED_ON_BLUE, talk.now).message
    assert not talk.say("yes").moves


def test_a_reply_that_nothing_moves_withdraws_the_move_that_is_out(theirs):
    theirs.say(RED_ON_BLUE)
    assert "nothing moves" in theirs.say("undo").message
    assert theirs.withdrawn == theirs.commands
