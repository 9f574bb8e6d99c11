from tables import TABLE, cube, scene_of

from ros_blocks import Conversation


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
