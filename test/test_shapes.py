"""Bars and cylinders, from the settings and the camera to the grasp."""

import math
from dataclasses import replace

import numpy as np
import pytest
from live import cloud_message, user_of, xyz
from sensor_msgs.msg import PointCloud2
from tables import SIZE, TABLE, assert_same_blocks, capture, cube, scene_of, see, shaped

from ros_blocks import Condition, Conversation, Goal, InputError, Scene, Settings, achieve
from ros_blocks.world import arrangements
from ros_blocks.world.id_tensor import IdTensor
from ros_blocks.world.places import On
from ros_blocks.world.support import SupportGraph

RED, BLUE, GREEN, BAR, CYLINDER, WOOD = range(1, 7)
KINDS = ["box:0.12x0.03x0.02", "cylinder:0.04x0.06"]
MIXED = scene_of(
    *TABLE.blocks,
    shaped("red", 0.15, 0.2, "box", (0.12, 0.03, 0.02), 1.1),
    shaped("yellow", 0.15, -0.15, "cylinder", (0.04, 0.04, 0.06)),
    cube("wood", -0.18, 0),
)
ROLLER = shaped("pink", -0.2, -0.28, "cylinder", (0.06, 0.04, 0.04), 0.4)


@pytest.mark.parametrize(
    "given", [KINDS, " ".join(KINDS), "Box: 0.12 x 0.03 x 0.02, cylinder:0.04×0.06", str(KINDS)]
)
def test_block_shapes_as_people_write_them(given):
    assert Settings(block_shapes=given).block_shapes == tuple(KINDS)


@pytest.mark.parametrize(
    ("given", "cause"),
    [("cone:0.03x0.06", "no shape"), ("box:0.1x0.02", "no shape"), ("box:75x25x15", "length")],
)
def test_a_wrong_shape_is_named(given, cause):
    with pytest.raises(InputError, match=cause):
        Settings(block_shapes=given)


def test_a_scene_keeps_its_shapes():
    assert Scene.from_json(MIXED.to_json()) == MIXED


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"shape": "cone"}, "cube, box or cylinder"),
        ({"extent": [0.03, 0.12, 0.02]}, "longer side"),
        ({"size": 0.12}, "height"),
    ],
)
def test_a_wrong_shape_in_a_scene_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        Scene.from_json({"blocks": [MIXED.block(BAR).to_json() | change]})


def test_they_are_seen_lying_and_standing_and_else_are_no_blocks():
    blocks = [*MIXED.blocks, replace(ROLLER, position=(-0.12, -0.07, 0.02))]
    assert_same_blocks(see(blocks, block_shapes=KINDS), blocks, within=0.003)
    assert_same_blocks(see(blocks), [block for block in blocks if not block.extent])


def test_the_id_tensor_has_a_bars_whole_volume():
    tensor = IdTensor.of(MIXED)
    assert np.count_nonzero(tensor.ids == BAR) / np.count_nonzero(tensor.ids == BLUE) > 0.7
    rows, columns = np.nonzero((tensor.ids == BAR).any(0))
    assert math.hypot(np.ptp(rows) * tensor.cell[0], np.ptp(columns) * tensor.cell[1]) > 0.1


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("Put the long one on blue.", [BAR]),
        ("Put the red bar on blue.", [BAR]),
        ("Put the red cube on blue.", [RED]),
        ("Put the cylinder on blue.", [CYLINDER]),
        ("Put the wooden block on the bar.", [WOOD]),
        ("Stack all the cubes.", [RED, GREEN, WOOD]),
        ("Build a tower.", [RED, GREEN, WOOD]),
    ],
)
def test_words_for_shapes(planner, text, moved):
    assert sorted(move.block for move in planner.plan(MIXED, text).moves) == moved


@pytest.mark.parametrize(("reply", "moved"), [("The red bar.", BAR), ("The red cube.", RED)])
def test_a_colour_that_two_shapes_share_is_asked_about(planner, reply, moved):
    talk = Conversation(planner)
    assert '"the red cube" or "the red bar"' in talk.plan(MIXED, "Put red on blue.", 0).message
    assert [move.block for move in talk.plan(MIXED, reply, 1).moves] == [moved]


@pytest.mark.parametrize("text", ["Build a bridge.", "Build an arch."])
def test_a_bridge_has_a_leg_under_each_end(planner, text):
    scene = MIXED
    for move in planner.plan(scene, text).moves:
        scene = scene.with_block(replace(scene.block(move.block), position=move.to, yaw=move.yaw))
    bar = scene.block(BAR)
    one, other = (np.subtract(leg.position, bar.position) for leg in beneath(scene, bar))
    along = math.cos(bar.yaw), math.sin(bar.yaw), 0
    assert sorted([one @ along, other @ along]) == pytest.approx([-0.04, 0.04], abs=0.002)


def beneath(scene, block):
    return SupportGraph(scene.blocks).beneath(block)


@pytest.mark.parametrize("yaw", [0, 0.7, 1.5, -1.2])
def test_a_bar_is_grasped_across_its_short_side(yaw):
    scene = MIXED.with_block(replace(MIXED.block(BAR), yaw=yaw))
    goal = Goal((Condition(BAR, On((BLUE,))),))
    (move,) = achieve(scene, goal, Settings(gripper_opening=0.05)).moves
    # The fingers close along the tool's y.
    assert math.sin(move.handling.grasp - yaw) == pytest.approx(0, abs=1e-6)
    assert math.sin(move.handling.release - move.yaw) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("upper", "lower"), [(BLUE, 7), (7, BLUE)])
def test_a_lying_cylinder_neither_carries_nor_is_carried(upper, lower):
    plan = achieve(scene_of(*MIXED.blocks, ROLLER), Goal((Condition(upper, On((lower,))),)))
    assert not plan.moves and "roll" in plan.message


def test_a_block_that_would_tip_a_bar_off_its_one_leg_is_refused():
    scene = scene_of(*TABLE.blocks, shaped("red", 0.05, 0, "box", (0.2, 0.03, 0.01), floor=SIZE))
    on_its_end = Condition(RED, On((BAR,)), offset=(0.08, 0))
    assert not achieve(scene, Goal((on_its_end,))).ok
    assert achieve(scene, Goal((replace(on_its_end, offset=(0, 0)),))).ok


def test_a_structure_takes_only_cubes_unless_told_otherwise():
    assert not achieve(MIXED, arrangements.row(5)).ok
    assert {move.block for move in achieve(MIXED, arrangements.row(4)).moves} < {1, 2, 3, WOOD}


def test_a_doubtful_colour_is_asked_about_only_if_the_order_depends_on_it(planner):
    scene = TABLE.with_block(replace(TABLE.block(RED), maybe=("orange",)))
    assert planner.plan(scene, "Put green on blue.").ok
    talk = Conversation(planner)
    asked = talk.plan(scene, "Put orange on blue.", 0)
    assert not asked.moves and "may be red or orange" in asked.message
    assert [move.block for move in talk.plan(scene, "yes", 1).moves] == [RED]


def test_the_nodes_plan_with_shapes_that_the_scene_topic_has_as_obstacles(ros):
    with user_of("--block-size", SIZE, *(f"--block-shape={kind}" for kind in KINDS)) as user:
        camera = user.node.create_publisher(PointCloud2, "points", 2)
        user.stream(camera, cloud_message(capture(MIXED.blocks)))
        user.diagnosed("planning", "ready")
        assert user.say("Put the bar on blue.").message == "the red bar onto blue"
        scene = user.heard["scene"][-1]
        assert len(scene.blocks) == 4
        assert {(0.12, 0.03, 0.02), (0.04, 0.04, 0.06)} <= {xyz(o.size) for o in scene.obstacles}
