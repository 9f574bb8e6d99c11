import pytest
from tables import TABLE, cube, scene_of

from ros_blocks import Conversation, Planner, Settings


def test_each_offered_reply_settles_the_question_but_only_in_time(planner):
    scene, talk = scene_of(*TABLE.blocks, cube("red", 0.2, -0.2)), Conversation(planner)
    replies = talk.plan(scene, "Put red on blue.", 0).message.split('"')[3::2]
    chosen = []
    for reply in replies:
        assert talk.plan(scene, "Put red on blue.", 0).status == "ambiguous"
        chosen += [move.block for move in talk.plan(scene, reply, 5).moves]
    assert chosen == [1, 4]
    talk.plan(scene, "Put red on blue.", 0)
    assert talk.plan(scene, replies[0], 31).status == "not_understood"


def test_it_is_the_last_moved_block_and_otherwise_nothing(planner):
    talk = Conversation(planner)
    assert talk.plan(TABLE, "Put green on it.", 0).status == "not_understood"
    talk.plan(TABLE, "Slide red 1 cm to the left.", 0)
    assert talk.plan(TABLE, "Put green on it.", 1).message == "green onto red"


COVERED = scene_of(*TABLE.blocks, cube("pink", -0.10, 0.15, 1, yaw=0.3))


def test_by_default_making_way_is_offered_and_yes_does_it(planner):
    talk = Conversation(planner)
    asked = talk.plan(COVERED, "Put red on blue.", 0)
    assert (asked.status, asked.moves) == ("infeasible", ())
    assert '"yes" to have pink moved' in asked.message
    assert [move.block for move in talk.plan(COVERED, "Yes, please.", 1).moves] == [4, 1]
    assert not talk.plan(COVERED, "yes", 2).moves


@pytest.mark.parametrize(("first", "seconds"), [("No.", 1), ("What a day.", 1), (None, 99)])
def test_an_offer_lapses(planner, first, seconds):
    talk = Conversation(planner)
    talk.plan(COVERED, "Put red on blue.", 0)
    assert not (first and talk.plan(COVERED, first, 0).moves)
    assert not talk.plan(COVERED, "yes", seconds).moves


def test_yes_allows_only_the_blocks_that_were_offered(planner):
    talk = Conversation(planner)
    talk.plan(COVERED, "Put red on blue.", 0)
    changed = scene_of(*COVERED.blocks, cube("white", -0.10, 0.15, 2, yaw=0.3))
    assert "white" in talk.plan(changed, "yes", 1).message.partition('"yes"')[2]


@pytest.mark.parametrize(("make_way", "moves"), [("always", 2), ("never", 0)])
def test_make_way_may_be_settled_beforehand(make_way, moves):
    plan = Planner(Settings(device="cpu", make_way=make_way)).plan(COVERED, "Put red on blue.")
    assert len(plan.moves) == moves and "yes" not in plan.message
