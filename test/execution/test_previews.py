"""A preview moves nothing, and a "yes" makes just the moves that it showed."""

from dataclasses import replace

import pytest
from tables import TABLE, cube, scene_of

from ros_blocks.execution.follower import Follower
from ros_blocks.io.requests import GoalText
from ros_blocks.world.plan import Awaited

RED, BLUE, GREEN = TABLE.blocks
RED_ON_BLUE = "Put the red block on the blue block."


class Desk:
    def __init__(self, planner):
        self.sent, self.scene, self.now = [], TABLE, 0
        self.follower = Follower(planner, self)
        self.send, self.withdraw, self.finish = self.sent.append, lambda _: None, lambda *_: None

    def say(self, text, preview=False, after=1):
        self.now += after
        self.follower.see(self.scene, self.now)
        return self.follower.follow(text, self.now, preview=preview)[0]


@pytest.fixture
def desk(planner):
    return Desk(planner)


@pytest.mark.parametrize("order", [RED_ON_BLUE, GoalText.of({"swap": ["red", "green"]})])
def test_only_a_yes_outside_the_preview_runs_it(desk, order):
    shown = desk.say(order, preview=True)
    assert (shown.ok, shown.awaits) == (True, Awaited.RUN)
    assert desk.say("yes", preview=True).awaits is Awaited.RUN
    assert not desk.sent and not desk.follower.sequels
    desk.scene = TABLE.with_block(replace(BLUE, position=(0.051, 0.001, 0.02)))
    run = desk.say("yes", after=100)
    assert [move.to for move in run.moves] == [move.to for move in shown.moves] and not run.awaits
    assert [command.block for command in desk.sent] == [shown.moves[0].block]


@pytest.mark.parametrize(("between", "after"), [("no", 1), ("Stop!", 1), (None, 601)])
def test_a_preview_that_is_over_cannot_be_run(desk, between, after):
    desk.say(RED_ON_BLUE, preview=True)
    if between:
        desk.say(between, preview=True)
    assert not desk.say("yes", after=after).ok and not desk.sent


def test_other_moves_than_were_shown_are_refused(desk):
    desk.say(RED_ON_BLUE, preview=True)
    desk.scene = TABLE.with_block(replace(BLUE, position=(0.08, 0, 0.02)))
    assert "changed since the preview" in desk.say("yes").message
    assert not desk.say("yes").ok and not desk.sent


def test_a_yes_to_an_offer_gives_a_preview(desk):
    desk.scene = TABLE.with_block(replace(GREEN, position=(0.05, 0, 0.06)))
    assert desk.say(RED_ON_BLUE, preview=True).awaits is Awaited.YES
    assert desk.say("yes", preview=True).awaits is Awaited.RUN and not desk.sent
    assert [move.block for move in desk.say("yes").moves] == [GREEN.id, RED.id]


@pytest.mark.parametrize("labels", [["red"] * 2, ["red"] * 5, ["red", "pink", "green", "pink"]])
def test_each_choices_words_choose_its_block(desk, labels):
    row = [cube(label, 0.01 * (k % 2), 0.07 * k - 0.15) for k, label in enumerate(labels)]
    desk.scene = scene_of(*row, cube("blue", 0.15, 0))
    order = "Put the block on the blue block."
    choices = desk.say(order, preview=True).choices
    assert len(choices) == len(labels)
    for choice in choices:
        assert desk.say(order, preview=True).awaits is Awaited.CHOICE
        (move,) = desk.say(choice.words, preview=True).moves
        assert (move.block,) == choice.blocks
