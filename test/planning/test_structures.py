import math
import random
from dataclasses import replace

import pytest
from checker import Table
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SIZE, TABLE, cube, scene_of

from ros_blocks import Condition, Goal, Settings, Slot, Structure, achieve
from ros_blocks.sim.builds import stands
from ros_blocks.world import arrangements as build
from ros_blocks.world.places import At, Beside, On, Past, Removed, Within
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Obstacle
from ros_blocks.world.zone import Zone

RED, BLUE, GREEN = TABLE.blocks
ALWAYS = Settings(make_way="always")
GRIPPER = replace(ALWAYS, gripper_opening=0.064, finger_size=(0.016, 0.006, 0.072))
SHAPES = {
    "tower": build.tower(5),
    "row": build.row(5),
    "wall": build.wall(3, 2),
    "staircase": build.staircase(3),
    "pyramid": build.pyramid(3),
    "grid": build.grid(3, 2),
    "cross": build.cross(),
    "ring": build.ring(6),
    "layers": build.layers(["rg\nb#", "#."]),
    "two": build.tower(3, "red") & build.row(of=["green", "blue", "green"]),
}


def random_table(rng, count=10):
    """Some stand on others. There are three of each colour at least."""
    blocks = []
    while len(blocks) < count:
        label = ("red", "green", "blue")[len(blocks) % 3]
        block = cube(
            label, rng.uniform(-0.25, 0.25), rng.uniform(-0.3, 0.3), yaw=rng.uniform(-1, 1)
        )
        near = [b for b in blocks if math.dist(b.position[:2], block.position[:2]) < 0.08]
        top = max(near, key=lambda other: other.top, default=None)
        blocks.append(
            replace(top, label=label, position=(*top.position[:2], top.top + SIZE / 2))
            if top
            else block
        )
    return scene_of(*blocks)


def made(scene, goal, settings=ALWAYS):
    plan = achieve(scene, goal, settings)
    assert plan.ok, plan.message
    table = Table(scene, settings.robot).replay(plan.moves)
    assert all(stands(one, list(table.blocks.values()), 0.2 * SIZE) for one in goal.structures)
    return plan.moves, replace(scene, blocks=tuple(table.blocks.values()))


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=12, derandomize=True, database=None, deadline=None)
@given(seed=st.integers(), robot=st.sampled_from([ALWAYS, GRIPPER]))
def test_each_shape_is_built_on_any_table_and_then_takes_no_move(shape, seed, robot):
    _, after = made(random_table(random.Random(seed)), SHAPES[shape], robot)
    assert made(after, SHAPES[shape], robot)[0] == ()


@settings(max_examples=15, derandomize=True, database=None, deadline=None)
@given(seed=st.integers(), robot=st.sampled_from([ALWAYS, GRIPPER]))
def test_groups_are_further_apart_than_neighbours_within_them(seed, robot):
    scene = random_table(random.Random(seed))
    _, after = made(scene, build.groups(scene.blocks), robot)
    for block in after.blocks:
        near = [b for b in after.blocks if math.dist(b.position, block.position) < 2 * SIZE]
        assert len(near) > 1 and {other.label for other in near} == {block.label}


@settings(max_examples=25, derandomize=True, database=None, deadline=None)
@given(seed=st.integers(), robot=st.sampled_from([ALWAYS, GRIPPER]))
def test_any_two_are_swapped_and_swapping_again_restores_the_table(seed, robot):
    scene = after = random_table(random.Random(seed))
    for _ in range(2):
        first, second = after.block(1), after.block(2)
        _, after = made(after, build.swap(after, first, second), robot)
        assert after.block(1).position == pytest.approx(second.position, abs=1e-3)
    for block in scene.blocks:
        assert after.block(block.id).position == pytest.approx(block.position, abs=1e-3)


def test_what_stands_already_stays_at_its_own_yaw_and_pitch():
    row = [
        cube("red", 0.052 * k * math.cos(0.4), 0.052 * k * math.sin(0.4), yaw=0.4)
        for k in (0, 1, 3)
    ]
    scene = scene_of(*row, cube("red", -0.2, 0.2), cube("blue", -0.2, -0.2))
    (move,), _ = made(scene, build.row(4, "red"))
    assert move.to[:2] == pytest.approx((0.104 * math.cos(0.4), 0.104 * math.sin(0.4)), abs=1e-4)


def test_blocks_over_half_their_length_apart_are_no_row():
    scene = scene_of(*(cube("red", 0.067 * k, 0) for k in range(3)))
    assert made(scene, build.row(3, "red"))[0]


@pytest.mark.parametrize(
    ("goal", "moves"),
    [
        (build.tower(3), 2),
        (build.row(3), 2),
        (build.tower(of=[3, 1, 2]), 2),
        (build.tower(3, position=(0.2, 0.2)), 3),
        (build.swap(TABLE, RED, BLUE), 3),
        (build.take_apart(TABLE.blocks), 0),
    ],
)
def test_the_fewest_blocks_move(goal, moves):
    assert len(made(TABLE, goal)[0]) == moves


def test_an_ordering_runs_from_the_speakers_left():
    scene = scene_of(*(cube("red", 0.1 * k, 0, size=s) for k, s in enumerate((0.03, 0.05, 0.02))))
    plan = achieve(scene, build.ordering(scene.blocks, lambda block: block.size))
    blocks = Table(scene).replay(plan.moves).blocks.values()
    assert [block.size for block in sorted(blocks, key=lambda b: -b.position[1])] == [
        0.02,
        0.03,
        0.05,
    ]


def test_taking_apart_moves_all_but_one_of_a_pile():
    scene = scene_of(cube("red", 0, 0), cube("blue", 0, 0.042), cube("green", 0, 0.021, 1))
    moves, after = made(scene, build.take_apart(scene.blocks))
    assert len(moves) == 2 and all(block.bottom < 1e-6 for block in after.blocks)


def test_a_region_and_a_relation_hold_together():
    places = Within(zone=Zone.of(0.1, 0.3, -0.4, 0.4)), Past((GREEN.id,), side=(0, -1))
    (move,), _ = made(TABLE, Goal(tuple(Condition(RED.id, place) for place in places)))
    assert move.to[0] >= 0.1 and move.to[1] <= GREEN.position[1] - 0.039


def test_the_supply_gives_the_material_and_takes_what_is_removed():
    spares = [cube("red", 0.1 * k, 0.5) for k in range(2)]
    scene = scene_of(*TABLE.blocks, *spares, supply=Zone.of(-0.3, 0.3, 0.45, 0.7))
    moves, _ = made(scene, build.tower(of=[BLUE.id, "red", "red"]))
    assert {move.block for move in moves} == {4, 5}
    (move,), _ = made(scene, Goal((Condition(GREEN.id, Removed()),)))
    assert move.to[1] > 0.45


def test_a_parked_block_is_in_reach_and_not_behind_a_tower():
    tower = [cube("grey", -0.07, 0, level) for level in range(6)]
    scene = scene_of(cube("red", 0, 0), cube("blue", 0, 0, 1), *tower, table=Pose((0.4, 0, 0)))
    scene = replace(scene, camera=(-0.5, 0, 0.4))
    moves, _ = made(scene, Goal((Condition(1, On((2,))),)), replace(ALWAYS, reach=(0.36, 0.56)))
    x, y, _ = moves[0].to
    assert 0.36 <= math.hypot(x + 0.4, y) <= 0.56 and abs(y) > SIZE


def overhang(*shifts):
    return Goal(structures=(Structure(tuple(Slot((0, y, k)) for k, y in enumerate(shifts))),))


FOUR = scene_of(*TABLE.blocks, cube("pink", 0.2, 0.2))
ON_BLUE = Condition(RED.id, On((BLUE.id,)))


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        (build.tower(2, "red"), "too_few"),
        (build.tower(5), "too_few"),
        (build.wall(30, 30), "too_many"),
        (build.row(4, gap=0.5), "no_room"),
        (build.row(3, position=(0, 0.39)), "outside_workspace"),
        (build.layers(["#.", ".#"]), "would_not_stand"),
        (overhang(0, 0.3, 0.6, 0.9), "would_not_stand"),
        (build.tower(of=[1, 2, 1]), "contradictory"),
        (Goal((ON_BLUE, Condition(BLUE.id, On((RED.id,))))), "contradictory"),
        (Goal((ON_BLUE, Condition(GREEN.id, On((BLUE.id,))))), "contradictory"),
        (Goal((ON_BLUE, Condition(RED.id, Beside((GREEN.id,))))), "contradictory"),
        (
            Goal(tuple(Condition(a, Past((b,), side=(0, 1))) for a, b in ((1, 2), (2, 1)))),
            "contradictory",
        ),
        (Goal((Condition(RED.id, At(position=(0.2, -0.2, 0.2))),)), "unsupported"),
        (Goal((ON_BLUE,), keep=(RED.id,)), "kept"),
        (Goal((Condition(9, On((RED.id,))),)), "not_in_view"),
    ],
)
def test_a_refusal_has_its_cause_as_a_value(goal, cause):
    plan = achieve(FOUR, goal, ALWAYS)
    assert (plan.moves, plan.to_json()["failure"]["cause"]) == ((), cause)


def test_the_arm_and_the_clock_refuse_too():
    far = replace(FOUR, table=Pose((0.5, 0, 0)))
    plan = achieve(far, build.row(3, position=(0.25, 0)), replace(ALWAYS, reach=(0, 0.7)))
    assert plan.failure.cause == "out_of_reach"
    blocks = [cube("red", 0.06 * (k // 15) - 0.5, 0.06 * (k % 15) - 0.5) for k in range(200)]
    plan = achieve(
        scene_of(*blocks, workspace=(2, 2)), build.wall(20, 10), Settings(planning_time=0.01)
    )
    assert plan.failure.cause == "too_slow"


def test_a_site_avoids_obstacles_and_blocks_that_may_not_be_moved():
    crowd = [cube("grey", x / 100, y / 100) for x in range(-24, 10, 8) for y in range(-32, 33, 8)]
    reds = [cube("red", 0.25, 0.1 * k, yaw=0.5) for k in range(4)]
    scene = scene_of(*crowd, *reds, obstacles=(Obstacle((0.2, -0.3, 0.05), (0.2, 0.2, 0.1)),))
    moves, _ = made(scene, build.grid(2, 2, "red", yaw=0), Settings(make_way="never"))
    assert {scene.block(move.block).label for move in moves} == {"red"}
    assert all(move.to[1] > -0.18 for move in moves)


def test_a_block_that_no_site_can_have_is_named_with_what_hems_it_in():
    walls = [cube("grey", 0.043 * x, 0.043 * y) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    scene = scene_of(cube("red", 0, 0), cube("blue", 0.2, 0.2), *walls)
    plan = achieve(scene, build.row(of=["blue", "red"]), replace(GRIPPER, make_way="never"))
    assert "no room to pick up red: grey" in plan.message
