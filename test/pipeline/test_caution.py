"""Orders that are easy to take for something else. None may give a move that was not meant."""

from dataclasses import replace

import pytest
from checker import Table
from tables import TABLE, cube, scene_of

from ros_blocks import Conversation
from ros_blocks.grounding.context import Context
from ros_blocks.language.readings import Parse, Reading, as_one_move
from ros_blocks.language.terms import parse_program
from ros_blocks.pipeline import weighing

RED, BLUE, GREEN, FOURTH = range(1, 5)
WITH_YELLOW = scene_of(*TABLE.blocks, cube("yellow", 0.2, 0.2))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Build a tower of red, blue, red and green.", "too few red"),
        ("Put both red blocks on green.", "too few red"),
        ("Put red on the wooden block.", "wooden"),
        ("Put the yellow triangle on blue.", "triangle"),
        ("Take yellow off blue.", "above the blue"),
        ("Take it off.", '"it"'),
        ("Build a tower seven blocks high.", "too few"),
    ],
)
def test_what_the_table_cannot_give_is_refused_with_its_cause(planner, text, cause):
    plan = planner.plan(WITH_YELLOW, text)
    assert not plan.ok and not plan.moves and cause in plan.message


@pytest.mark.parametrize(
    "text", ["What order is the tower in?", "Is the tower upside down?", "How is it stacked?"]
)
def test_a_question_about_a_tower_moves_nothing(planner, text):
    plan = planner.plan(scene_of(*(cube(c, 0, 0, k) for k, c in enumerate(("red", "blue")))), text)
    assert not plan.moves


def test_knock_it_down_is_no_stop(planner):
    talk = Conversation(planner)
    table = Table(TABLE).replay(talk.plan(TABLE, "Build a tower.", 0).moves)
    scene = replace(TABLE, blocks=tuple(table.blocks.values()))
    table.replay(talk.plan(scene, "Knock it down.", 1).moves)
    assert [block.bottom for block in table.blocks.values()] == pytest.approx([0, 0, 0])


def test_both_means_both(planner):
    scene = scene_of(*TABLE.blocks, cube("red", 0.2, 0.2))
    moves = planner.plan(scene, "Put both red blocks on green.").moves
    assert sorted(move.block for move in moves) == [RED, FOURTH]


def test_a_block_on_a_block_describes_the_anchor_where_that_is_so(planner):
    stacked = cube("blue", -0.05, -0.18, 1)
    scene = scene_of(TABLE.blocks[0], stacked, TABLE.blocks[2], cube("yellow", 0.2, 0.2))
    plan = planner.plan(scene, "Put yellow on the blue block on the green block.")
    assert len(plan.moves) == 1 and Table(scene).replay(plan.moves).is_on(FOURTH, BLUE)


def test_take_it_off_takes_off_what_was_just_put_on(planner):
    talk = Conversation(planner)
    table = Table(TABLE).replay(talk.plan(TABLE, "Put red on blue.", 0).moves)
    scene = replace(TABLE, blocks=tuple(table.blocks.values()))
    table.replay(talk.plan(scene, "Take it off.", 1).moves)
    assert table.blocks[RED].bottom == pytest.approx(0)


@pytest.mark.parametrize(("reply", "moved"), [("yes", [RED]), ("no", [])])
def test_above_is_read_back_and_waits_for_a_yes(planner, reply, moved):
    talk = Conversation(planner)
    asked = talk.plan(TABLE, "Put red above blue.", 0)
    assert not asked.moves and "red onto blue" in asked.message
    assert [move.block for move in talk.plan(TABLE, reply, 1).moves] == moved


def weighed(planner, *readings):
    read = tuple(Reading(parse_program(text), *rest) for text, *rest in readings)
    return planner.plan_after(Context(), TABLE, "", Parse(("x",), (), read))


def test_readings_that_leave_the_same_table_add_up(planner):
    decision = weighed(planner, ('put("red" on("blue"))', 0.5), ('put("blue" "red" tower)', 0.5))
    assert decision.plan.message == "red onto blue"


def test_of_a_move_and_a_small_move_the_small_one_is_made(planner):
    small = 'put("red" shift(left little))'
    (move,) = weighed(planner, ('put("red" shift(left))', 0.8), (small, 0.2)).plan.moves
    assert move.to == weighed(planner, (small, 1.0)).plan.moves[0].to


def test_readings_that_differ_are_asked_about(planner):
    decision = weighed(planner, ('put("red" on("blue"))', 0.6), ('put("blue" on("red"))', 0.4))
    assert decision.reads_back and not decision.plan.moves
    assert "red onto blue" in decision.plan.message


@pytest.mark.parametrize(
    ("wide", "narrow", "acts"),
    [
        ("put([all] row)", "put([all] row going(back))", True),
        ("put([all] row half(back))", "put([all] row edge(back))", True),
        ("put([all] row going(left))", "put([all] row going(back))", False),
        ('put("red" "blue" "green" row)', 'put("red" "blue" "green" row going(back))', False),
    ],
)
def test_a_reading_that_only_settles_what_another_leaves_open_does_for_both(
    planner, wide, narrow, acts
):
    moves = weighed(planner, (wide, 0.55), (narrow, 0.45)).plan.moves
    assert moves == (weighed(planner, (narrow, 1.0)).plan.moves if acts else ())


def test_a_rival_that_is_no_order_counts_though_it_leaves_the_names_out(planner):
    assert not weighed(planner, ('put("red" on("blue"))', 0.55), ("remark", 0.45, "red")).plan.moves


def test_a_word_that_is_left_out_stops_the_surest_reading(planner):
    plan = weighed(planner, ('put("red" on("blue"))', 1.0, "twice")).plan
    assert not plan.moves and '"twice"' in plan.message


def test_a_read_back_says_which_of_two_alike_would_move(planner):
    scene = scene_of(*TABLE.blocks, cube("red", 0.2, 0.2))
    readings = ('put(["red" left] on("blue"))', 0.6), ('put(["red" right] on("green"))', 0.4)
    read = tuple(Reading(parse_program(text), chance) for text, chance in readings)
    decision = planner.plan_after(Context(), scene, "", Parse(("x",), (), read))
    assert decision.reads_back and "left" in decision.plan.message


def test_steps_that_talk_one_block_to_its_place_are_one_move():
    steps = parse_program('put("red" side(left "blue")) put([it] described("green"))')
    assert as_one_move(steps) == parse_program('put("red" described("blue" "green"))')


@pytest.mark.parametrize(
    "text",
    [
        'put("red" described("blue")) put("green" on("red"))',
        'put("red" described("blue")) put([it] shift(left <2 cm>))',
        'put("red" on("blue")) put([it] shift(left))',
    ],
)
def test_other_steps_stay_apart(text):
    assert as_one_move(parse_program(text)) == parse_program(text)


@pytest.mark.parametrize(("more", "asks"), [("", False), ('put("green" on("red"))', True)])
def test_the_network_is_not_trusted_with_one_of_several_orders(planner, more, asks):
    decision = weighed(planner, ('put("red" on("blue"))', 1.0))
    reading = Reading(parse_program(f'put("red" described("blue")) {more}'), 1.0)
    trials = [weighing.Trial(reading, decision)]
    assert weighing.weighed(trials, TABLE, 0.7, decision).reads_back == asks
