"""What people say at a robot, with the shipped weights."""

import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tables import SIZE, TABLE, cube, scene_of

from ros_blocks import Conversation
from ros_blocks.language.base import DEFAULT_BASE, Base
from ros_blocks.language.quantities import find_quantities
from ros_blocks.language.words import split_words

RED, BLUE, GREEN = TABLE.blocks
WORDINGS = Path(__file__).parents[1] / "benchmarks" / "wordings"


def moves_of(planner, text, scene=TABLE):
    plan = planner.plan(scene, text)
    assert plan.ok, plan.message
    return plan.moves


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2,5 cm", 0.025),
        ("twenty-five mm", 0.025),
        ('1 1/2"', 0.0381),
        ("¾ inch", 0.01905),
        ("the red one 3/4 inch", 0.01905),
        ("an inch and a half", 0.0381),
        (".05m", 0.05),
        ("a quarter turn", math.pi / 2),
        ("-30°", -math.pi / 6),
        ("1,500 mm", math.nan),
        ("2-3 cm", math.nan),
    ],
)
def test_amounts_are_exact_or_have_no_value(text, value):
    (quantity,) = find_quantities(split_words(text))
    assert quantity.value == pytest.approx(value, nan_ok=True)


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


def test_the_dev_wordings_hold_their_score(command):
    total = command("evaluate", "--cases", WORDINGS / "dev.jsonl", "--json").lines[-1]
    assert total["right"] >= 0.95 * total["cases"]
    assert total["wrong_move"] <= total["cases"] / 160


def test_context_helps_on_alfred(data, command):
    rows = command("evaluate", "alfred", "--data", data, "--limit", 20, "--json").lines
    goto = {row["reading"]: row["goto"] for row in rows if row.get("head") == "argument"}
    assert sum(goto["with context"]) > sum(goto["step alone"]) + 15


def test_with_no_cache_and_no_network_the_error_says_what_to_download(tmp_path):
    offline = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    offline.pop("HF_HUB_CACHE", None)
    scene = tmp_path / "scene.json"
    scene.write_text('{"blocks": []}')
    command = [sys.executable, "-m", "ros_blocks", "plan", scene, "Put red on blue."]
    result = subprocess.run(command, env=offline, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "hf download sentence-transformers/all-MiniLM-L6-v2" in result.stderr
    assert "language_base" in result.stderr


def test_speeding_an_encoder_up_keeps_what_it_computes():
    encoder = Base(DEFAULT_BASE).requires_grad_(False)
    order = split_words("Put the small red block 2 cm to the left of the blue one.")
    batches = [order[:1]], [order], [order * 20], [order, order[:4]]
    before = [encoder(batch) for batch in batches]
    encoder.speed_up()
    torch.testing.assert_close([encoder(batch) for batch in batches], before, atol=0.02, rtol=0)
    if "fbgemm" in torch.backends.quantized.supported_engines:
        assert not any(isinstance(layer, torch.nn.Linear) for layer in encoder.modules())
