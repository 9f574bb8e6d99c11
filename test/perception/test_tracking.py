import math
from dataclasses import replace

import pytest
from tables import CAMERA, SIZE, TABLE, assert_same_blocks, capture, cube, in_true_frame

from ros_blocks import Perception, Settings
from ros_blocks.sim.camera import SimulatedCamera, Solid
from ros_blocks.world.id_tensor import IdTensor
from ros_blocks.world.pose import Pose

RED, BLUE, GREEN = TABLE.blocks
ARM = Solid((-0.17, 0.12, 0.16), (0.16, 0.14, 0.03), (60, 60, 65))


@pytest.fixture
def look():
    perception, stamps = Perception(Settings(block_size=SIZE)), iter(range(1, 1000))
    return lambda blocks, *extras: perception.perceive(
        capture(blocks, *extras, stamp=0.2 * next(stamps))
    )


def named(scene):
    return {block.label: block for block in scene.blocks}


def test_a_hidden_block_stays_and_is_marked(look):
    red = named(look(TABLE.blocks))["red"]
    hidden = named(look(TABLE.blocks, ARM))["red"]
    assert (hidden.id, hidden.inferred) == (red.id, True)
    again = named(look(TABLE.blocks))["red"]
    assert (again.id, again.inferred) == (red.id, False)


@pytest.mark.parametrize("y", [0, 0.1, 0.2])
def test_bridges_do_not_displace_the_blocks_that_they_hide(look, y):
    row = [cube(name, 0.048 * k - 0.1, y) for k, name in enumerate(("grey", "orange", "yellow"))]
    bridges = [cube("red", -0.028, y, level=1), cube("pink", -0.076, y, level=1)]
    for count in (0, 0, 1, 1, 2, 2):
        scene = look(row + bridges[:count])
    assert_same_blocks(in_true_frame(scene), row + bridges, within=0.004)


def test_a_carried_block_keeps_its_id_and_a_removed_one_goes(look):
    red = named(look(TABLE.blocks))["red"]
    without = look([BLUE, GREEN])
    assert "red" not in named(without)
    assert red.id not in IdTensor.of(without).ids
    stacked = look([replace(RED, position=(*BLUE.position[:2], 1.5 * SIZE)), BLUE, GREEN])
    assert named(stacked)["red"].id == red.id
    assert red.id in IdTensor.of(stacked).ids[1]


def test_yaw_never_flips_by_a_quarter_turn(look):
    angles = [math.radians(degrees) for degrees in (40, 44, 46, 44, 50, 60)]
    yaws = [
        look([cube("red", 0.1 * (k % 2), 0, yaw=a)]).blocks[0].yaw for k, a in enumerate(angles)
    ]
    assert yaws == pytest.approx(angles, abs=0.06)


def test_the_scene_is_still_once_nothing_has_moved_for_a_while(look):
    assert [look(TABLE.blocks).still for _ in range(4)][-1]
    moved = [replace(RED, position=(0, 0.2, SIZE / 2)), BLUE, GREEN]
    assert [look(moved).still for _ in range(3)] == [False, False, True]
    assert not look(moved, ARM).still


def test_between_searches_a_change_shows_at_once_and_a_nudge_soon():
    perception = Perception(Settings(block_size=SIZE))

    def red_at(stamp, y):
        blocks = [replace(RED, position=(-0.1, y, SIZE / 2)), BLUE, GREEN]
        scene = perception.perceive(capture(blocks, stamp=stamp))
        assert scene.stamp == stamp
        return next(b for b in in_true_frame(scene) if b.label == "red").position[1]

    first = red_at(1.0, 0.15)
    assert red_at(1.03, 0.15) == first
    red_at(1.06, 0.154)
    assert red_at(1.21, 0.154) == pytest.approx(0.154, abs=0.001)
    assert red_at(1.24, 0.18) == pytest.approx(0.18, abs=0.001)


def test_a_wrist_camera_keeps_the_ids_and_the_places():
    perception = Perception(Settings(block_size=SIZE, target_frame="base"))
    ids = set()
    for step, view in enumerate([(80, 0), (65, 30), (45, 70), (60, -40)]):
        camera = SimulatedCamera(SimulatedCamera.looking(*view, distance=0.65))
        scene = perception.perceive(capture(TABLE.blocks, camera=camera, stamp=step), camera.pose)
        assert_same_blocks(in_true_frame(scene, Pose()), TABLE.blocks)
        ids |= {(block.label, block.id) for block in scene.blocks}
    assert len(ids) == 3


def test_a_camera_that_is_bumped_finds_the_table_again():
    perception = Perception(Settings(block_size=SIZE))
    for step, elevation in enumerate((60, 60, 52)):
        camera = SimulatedCamera(SimulatedCamera.looking(elevation))
        scene = perception.perceive(capture(TABLE.blocks, camera=camera, stamp=step))
    assert_same_blocks(in_true_frame(scene, camera.pose), TABLE.blocks)


@pytest.mark.parametrize(("scale", "block_size"), [(3, SIZE), (0.5, ()), (1.5, ())])
def test_memory_heals_after_wrong_clouds(scale, block_size):
    perception, good = Perception(Settings(block_size=block_size)), capture(TABLE.blocks)
    wrong = replace(good, points=good.points * scale)
    for count, cloud in enumerate([good, good, wrong, wrong, wrong, good]):
        scene = perception.perceive(replace(cloud, stamp=0.3 * count))
    assert sorted(block.label for block in scene.blocks) == ["blue", "green", "red"]
    assert len(scene.estimated_sizes) <= 1 and not any(block.inferred for block in scene.blocks)


def test_a_block_put_out_of_sight_stays_until_its_place_is_seen_empty():
    perception, stamps = Perception(Settings(block_size=SIZE, search_period=0)), iter(range(99))
    wall = Solid((0.1, 0.15, 0.09), (0.02, 0.12, 0.18), (60, 60, 65))

    def red_in(blocks, *extras):
        scene = perception.perceive(capture(blocks, *extras, stamp=next(stamps)))
        return [block for block in in_true_frame(scene) if block.label == "red"]

    behind, true_in_camera = (0.14, 0.15, SIZE / 2), CAMERA.pose.inverse()
    assert (
        red_in(TABLE.blocks, wall)
        and red_in(TABLE.blocks, wall)
        and not red_in([BLUE, GREEN], wall)
    )
    perception.expect(true_in_camera @ Pose(RED.position), true_in_camera @ Pose(behind))
    for _ in range(3):
        (red,) = red_in([BLUE, GREEN], wall)
        assert red.inferred and red.position == pytest.approx(behind, abs=0.003)
    assert not red_in([BLUE, GREEN])


def test_the_supply_is_watched_beside_the_workspace():
    zones = {"workspace": (-0.2, 0.2, -0.25, 0.05), "supply": (-0.15, 0, 0.1, 0.25)}
    settings = Settings(block_size=SIZE, target_frame="base", **zones)
    scene = Perception(settings).perceive(capture(TABLE.blocks), CAMERA.pose)
    assert {block.label: scene.is_spare(block) for block in scene.blocks} == {
        "red": True,
        "blue": False,
        "green": False,
    }
    assert scene.workspace == pytest.approx((0.4, 0.3), abs=0.015)
    assert scene.table.position == pytest.approx((0, -0.1, 0), abs=0.01)
    assert scene.supply.bounds == pytest.approx((-0.15, 0, 0.2, 0.35), abs=0.01)
    assert scene.table.apply(scene.camera) == pytest.approx(CAMERA.pose.position, abs=0.005)
