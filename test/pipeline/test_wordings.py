"""What people say at a robot, with the shipped weights."""

import math
from pathlib import Path

import pytest
from tables import SIZE, TABLE, cube, scene_of

RED, BLUE, GREEN = TABLE.blocks


WORDINGS = Path(__file__).parents[2] / "benchmarks" / "wordings"


def moves_of(planner, text, scene=TABLE):
    plan = planner.plan(scene, text)
    assert plan.ok, plan.message
    return plan.moves


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("Put red 3 cm to the left of blue.", (0.05, 0.07)),
        ("Place red behind blue with a half inch gap.", (0.1027, 0)),
        ("Slide red 25 mm towards me.", (-0.125, 0.15)),
        ("Move red two block lengths to the right.", (-0.1, 0.07)),
    ],
)
def test_stated_lengths_are_met_exactly(planner, text, to):
    (move,) = moves_of(planner, text)
    assert move.to == pytest.approx((*to, SIZE / 2), abs=1e-6)


def test_a_stated_turn_is_met_exactly(planner):
    (move,) = moves_of(planner, "Rotate the red block 30 degrees clockwise.")
    assert (move.to, move.yaw) == (RED.position, pytest.approx(RED.yaw - math.pi / 6))


@pytest.mark.parametrize(
    "text",
    [
        "Put red on blue, then put green on it.",
        "Before you put green on red, put red on blue.",
        "Put green on red after you put red on blue.",
        "Build a tower of blue, red and green, from the bottom up.",
    ],
)
def test_each_step_is_planned_on_what_the_earlier_ones_leave(planner, text):
    first, second = moves_of(planner, text)
    assert (first.block, second.block) == (RED.id, GREEN.id)
    assert second.to == pytest.approx((0.05, 0, 2.5 * SIZE))


def test_steps_on_one_block_merge(planner):
    (move,) = moves_of(planner, "Put red on blue, then turn it 20 degrees anticlockwise.")
    assert move.yaw == pytest.approx(math.radians(20))


@pytest.mark.parametrize(
    ("words", "block"),
    [
        ("the crimson block on the far right", 4),
        ("the second red block from the left", 2),
        ("the red block next to the gearbx", 3),
        ("the top block of the tower", 7),
    ],
)
def test_a_description_finds_its_block(planner, words, block):
    reds = [cube("red", 0, y) for y in (0.3, 0.15, -0.05, -0.3)]
    others = cube("gear box", 0.05, -0.05), cube("pink", -0.2, 0), cube("white", -0.2, 0, 1)
    scene = scene_of(*reds, *others, cube("blue", 0.2, 0.1))
    assert moves_of(planner, f"Put {words} on blue.", scene)[0].block == block


def test_the_dev_wordings_hold_their_score(command):
    total = command("evaluate", "--cases", WORDINGS / "dev.jsonl", "--json").lines[-1]
    assert total["right"] >= 0.95 * total["cases"]
    assert total["wrong_move"] <= total["cases"] / 160
