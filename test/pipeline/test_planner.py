"""From a sentence and a Scene to a Plan, with the shipped weights."""

import math
import random
from dataclasses import replace

import pytest
from tables import SIZE, TABLE, cube, scene_of

from ros_blocks import Planner, Settings
from ros_blocks.evaluation.placement import score_placement
from ros_blocks.grounding.learned import guessed_parts
from ros_blocks.inference.weights import SHIPPED
from ros_blocks.training.blocks_data import read_examples
from ros_blocks.world.scene import Obstacle

RED, BLUE, GREEN = TABLE.blocks
BESIDE = SIZE + Settings.clearance


def only_move(plan):
    assert plan.ok, plan.message
    (move,) = plan.moves
    return move


@pytest.mark.parametrize(
    ("instruction", "to", "message"),
    [
        ("Put the red block on the blue block.", (0.05, 0, 0.06), "red onto blue"),
        ("On top of blue, place the red cube", (0.05, 0, 0.06), "red onto blue"),
        ("move red to the left of blue", (0.05, BESIDE, 0.02), "red left of blue"),
        ("Set red down behind the blue one.", (0.05 + BESIDE, 0, 0.02), "red behind blue"),
        ("Red goes in front of blue, please.", (0.05 - BESIDE, 0, 0.02), "red in front of blue"),
        ("Put red two spaces right of blue.", (0.05, -2 * SIZE, 0.02), "red right of blue"),
        ("Place red between blue and green.", (0, -0.09, 0.02), "red between"),
    ],
)
def test_everyday_orders(planner, instruction, to, message):
    plan = planner.plan(TABLE, instruction)
    move = only_move(plan)
    assert (move.block, move.start) == (RED.id, RED.position)
    assert math.dist(move.to, to) < 0.005
    assert plan.message.startswith(message)


def test_on_and_beside_use_both_sizes(planner):
    scene = scene_of(cube("red", -0.1, 0.1, size=0.025), cube("blue", 0, 0))
    assert math.dist(only_move(planner.plan(scene, "Put red on blue.")).to, (0, 0, 0.0525)) < 0.002
    beside = only_move(planner.plan(scene, "Put red right of blue."))
    assert math.dist(beside.to, (0, -0.0345, 0.0125)) < 0.003


def test_a_stacked_block_takes_its_supports_yaw(planner):
    move = only_move(planner.plan(TABLE, "Put blue on red."))
    assert move.yaw == pytest.approx(RED.yaw, abs=0.02)


def test_names_ids_and_order_change_nothing(planner):
    names = "left motor mount", "Zürich", "kiwi"
    blocks = [replace(b, label=n, id=90 - b.id) for b, n in zip(TABLE.blocks, names, strict=True)]
    other = replace(TABLE, blocks=tuple(reversed(blocks)))
    move = only_move(planner.plan(other, "Put the left motor mount behind Zürich."))
    assert move.block == 90 - RED.id
    assert math.dist(move.to, only_move(planner.plan(TABLE, "Put the red behind blue.")).to) < 1e-4


def test_two_hundred_blocks(planner):
    places = [(0.1 * j - 0.7, 0.1 * k - 0.7) for j in range(15) for k in range(15)]
    random.Random(0).shuffle(places)
    labels = ["red", "blue", *["white"] * 198]
    scene = scene_of(*(cube(n, *p) for n, p in zip(labels, places, strict=False)), workspace=(2, 2))
    move = only_move(planner.plan(scene, "Put red on blue."))
    assert math.dist(move.to, (*places[1], 0.06)) < 0.003


def test_a_qualifier_settles_which_block(planner):
    scene = scene_of(*TABLE.blocks, cube("red", 0.15, -0.1, size=0.025))
    assert only_move(planner.plan(scene, "Put the small red block on blue.")).block == 4
    assert only_move(planner.plan(scene, "Put the leftmost red block on blue.")).block == 1


@pytest.mark.parametrize(
    ("extra", "instruction", "status", "cause"),
    [
        ([], "", "not_understood", "empty"),
        ([], "What time is it?", "not_understood", "no order"),
        ([], "Don't put red on blue.", "not_understood|cancelled", ""),
        ([], "Put red a few cm left of blue.", "not_understood", "cm"),
        ([], "Put red on blue. " * 200, "not_understood", "limit is 2,000"),
        ([], "Slice the apple.", "not_understood", "cannot do that"),
        ([], "Pon el bloque rojo sobre el azul.", "not_understood", ""),
        ([], "Put red on blue, then pink on red.", "not_found", "Step 2"),
        ([], "Whoa, hold on!", "cancelled", ""),
        ([], "Put the pink block on blue.", "not_found", "pink"),
        ([cube("red", 0.2, 0.2)], "Put red on blue.", "ambiguous", "2 blocks"),
        ([cube("pink", -0.10, 0.15, 1)], "Put red on blue.", "infeasible", "covered by pink"),
        ([cube("pink", 0.05, SIZE)], "Put red left of blue.", "infeasible", "pink"),
        ([cube("pink", 0.27, 0)], "Put red behind pink.", "infeasible", "workspace"),
        ([], "Put red on red.", "infeasible|not_understood", ""),
    ],
)
def test_refusals_name_the_cause_and_have_no_move(planner, extra, instruction, status, cause):
    plan = planner.plan(scene_of(*TABLE.blocks, *extra), instruction)
    assert plan.status.value in status.split("|"), plan.message
    assert cause in plan.message
    assert not plan.moves


@pytest.mark.parametrize("gap", [0, 0.1, 0.3])
@pytest.mark.parametrize(
    ("side", "x", "y"),
    [("left of", 0, 1), ("right of", 0, -1), ("behind", 1, 0), ("in front of", -1, 0)],
)
def test_a_place_that_is_taken_is_never_swapped_for_another(planner, side, x, y, gap):
    step = SIZE * (1 + gap)
    scene = scene_of(*TABLE.blocks, cube("pink", 0.05 + x * step, y * step))
    for order in ("Put red {} blue.", "Could you set the red cube down {} the blue one?"):
        plan = planner.plan(scene, order.format(side))
        assert plan.status.value == "infeasible", plan.message


def test_a_bare_between_is_the_middle(planner):
    for verb in ("Move", "Put", "Set"):
        move = only_move(planner.plan(TABLE, f"{verb} green between red and blue."))
        assert move.to == pytest.approx((-0.025, 0.075, 0.02))


def test_next_to_takes_a_side_that_is_free(planner):
    for side in (1, -1):
        scene = scene_of(*TABLE.blocks, cube("pink", 0.05, side * SIZE))
        move = only_move(planner.plan(scene, "Put the red block next to the blue block."))
        assert move.to[1] == pytest.approx(-side * BESIDE, abs=0.001)


def test_an_obstacle_is_avoided(planner):
    scene = replace(TABLE, obstacles=(Obstacle((0.05, 0.07, 0.03), (0.1, 0.09, 0.06)),))
    assert "no block" in planner.plan(scene, "Put red left of blue.").message
    assert planner.plan(scene, "Put red right of blue.").ok


def test_the_threshold_refuses_and_force_overrides_everything():
    wary = Planner(Settings(device="cpu", min_confidence=1))
    plan = wary.plan(TABLE, "Put red on blue.")
    assert not plan.moves and plan.message.startswith("Do you mean: red onto blue?")
    for text in ("Put red on blue.", "", "Put pink on mauve."):
        assert len(wary.plan(TABLE, text, force=True).moves) == 1


def test_force_finds_the_names_in_what_reads_as_a_remark(planner):
    parts = guessed_parts(planner.selector, TABLE, ("green", "tops", "red", "."), [])
    assert [getattr(part, "label", None) for part in parts] == ["green", None, "red", None]


def test_a_long_list_of_end_states_loses_no_clause(planner):
    names = "red", "blue", "green", "pink", "white", "black", "orange", "yellow"
    scene = scene_of(*(cube(n, 0.1 * (k % 3 - 1), 0.1 * (k // 3 - 1)) for k, n in enumerate(names)))
    pairs = (0, 3), (5, 0), (1, 6), (7, 1), (2, 4)
    clauses = (f"the {names[a]} block is on top of the {names[b]} block" for a, b in pairs)
    plan = planner.plan(scene, f"I want it so that {', '.join(clauses)}.")
    ends = {b.id - 1: b.position for b in scene.blocks} | {m.block - 1: m.to for m in plan.moves}
    assert len(plan.moves) == len(pairs), plan.message
    for a, b in pairs:
        assert ends[a] == pytest.approx((*ends[b][:2], ends[b][2] + SIZE))


def test_the_shipped_weights_hold_their_scores_on_dev(data, planner):
    score = score_placement(planner, read_examples(data, "v2", "dev")[::5])
    assert score["source"] >= 0.95
    assert score["mean"] <= 0.5
    assert score["median"] <= 0.18
    assert score["acts_on"] >= 0.7
    assert score["right_when_acting"] >= 0.9


def test_a_models_folder_does_not_change_who_gives_the_place(planner, tmp_path):
    (tmp_path / "placement.safetensors").write_bytes(
        (SHIPPED / "placement.safetensors").read_bytes()
    )
    own, learned = (
        Planner(Settings(models=str(tmp_path), placement=p)) for p in ("default", "learned")
    )
    plans = [one.plan(TABLE, "Put red left of blue.") for one in (planner, own, learned)]
    assert plans[0] == plans[1] != plans[2]


def test_a_physical_refusal_has_its_cause_as_a_value(planner):
    plan = planner.plan(scene_of(*TABLE.blocks, cube("pink", -0.10, 0.15, 1)), "Put red on blue.")
    assert plan.to_json()["failure"] == {"cause": "covered", "block": 1, "others": [4]}
