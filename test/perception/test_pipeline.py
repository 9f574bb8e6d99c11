"""Single frames from the ray-cast camera, and the labelled real ones."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from tables import (
    CAMERA,
    SIZE,
    TABLE,
    assert_same_blocks,
    capture,
    cube,
    in_true_frame,
    see,
    shaped,
)

from ros_blocks import Cloud, Perception, PerceptionError, Settings, read_cloud
from ros_blocks.evaluation import real_frames, simulated_benches
from ros_blocks.sim.camera import SimulatedCamera, Solid
from ros_blocks.world.colours import COLOURS
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.pose import Pose

STRUCTURES = {
    "apart": TABLE.blocks,
    "row of one colour": [cube("red", 0, SIZE * k) for k in range(-3, 3)],
    "square of one colour": [cube("blue", SIZE * j, SIZE * k) for j in (0, 1) for k in (0, 1)],
    "bridge": [cube("red", 0, -0.025), cube("blue", 0, 0.025), cube("yellow", 0, 0, 1)],
    "overhang": [cube("red", 0, 0), cube("green", 0, 0.012, 1), cube("blue", 0, 0.018, 2)],
    "tower of ten": [cube(colour, 0, 0, level) for level, colour in enumerate(list(COLOURS)[:10])],
}


def perceive(cloud, pose=None, **settings):
    return Perception(Settings(**{"block_size": SIZE} | settings)).perceive(cloud, pose)


@pytest.mark.parametrize("elevation", [60, 30])
@pytest.mark.parametrize("name", STRUCTURES)
def test_structures(name, elevation):
    camera = SimulatedCamera(SimulatedCamera.looking(elevation, 20, 0.9, at=(0, 0, 0.12)))
    assert_same_blocks(see(STRUCTURES[name], camera=camera), STRUCTURES[name], within=0.003)


@pytest.mark.parametrize("azimuth", [0, 35, 80])
@pytest.mark.parametrize("elevation", [90, 50, 32])
def test_a_row_of_one_colour_from_anywhere(elevation, azimuth):
    row = [cube("green", 0, SIZE * k) for k in range(-4, 5)]
    camera = SimulatedCamera(SimulatedCamera.looking(elevation, azimuth))
    assert_same_blocks(see(row, camera=camera), row, within=0.003)


def test_from_above_hidden_supports_are_inferred():
    tower = [cube("red", 0, 0, level) for level in range(3)]
    seen = see(tower, camera=SimulatedCamera(SimulatedCamera.looking(90)))
    assert [block.inferred for block in sorted(seen, key=lambda b: b.top)] == [True, True, False]


def test_every_colour_is_named_under_a_colour_cast():
    blocks = [cube(name, 0.1 * (k // 4 - 1), 0.1 * (k % 4 - 1.5)) for k, name in enumerate(COLOURS)]
    cloud = capture(blocks)
    warm = replace(cloud, colours=(cloud.colours * [0.95, 0.85, 0.7]).astype(np.uint8))
    for lit in (cloud, warm):
        assert_same_blocks(in_true_frame(perceive(lit)), blocks)


def test_two_sizes_given_or_estimated():
    blocks = [
        *TABLE.blocks,
        cube("pink", 0.1, 0.15, size=0.025),
        cube("yellow", 0.05, 0, 1, size=0.025),
    ]
    assert_same_blocks(see(blocks, block_size=(0.025, SIZE)), blocks)
    scene = perceive(capture(blocks), block_size=())
    assert scene.estimated_sizes == pytest.approx((0.025, SIZE), abs=0.002)
    assert len(scene.blocks) == len(blocks)


@pytest.mark.parametrize(
    "thing",
    [
        Solid((0.1, 0.15, 0.02), (0.04, 0.04, 0.04), (200, 30, 40), shape="cylinder"),
        Solid((0.1, 0.15, 0.02), (0.04, 0.04, 0.04), (200, 30, 40), shape="ellipsoid"),
        Solid((0.1, 0.15, 0.02), (0.04, 0.10, 0.04), (200, 30, 40), 0.4),
        Solid((0.1, 0.15, 0.01), (0.04, 0.04, 0.02), (200, 30, 40)),
    ],
    ids=["cylinder", "ball", "bar", "slab"],
)
def test_other_shapes_are_obstacles(thing):
    scene = perceive(capture(TABLE.blocks, thing))
    assert_same_blocks(in_true_frame(scene), TABLE.blocks)
    place = (CAMERA.pose @ scene.table).inverse().apply(thing.position)
    assert Footprints.of(scene.obstacles).gaps([place], 0.01, 0).min() < 0


def test_a_board_on_the_table_before_a_wall():
    board = Solid((0, 0, 0.009), (0.4, 0.5, 0.018), (200, 195, 190))
    wall = Solid((0.35, 0, 0.5), (0.02, 6, 3), (220, 220, 220))
    blocks = [replace(b, position=(*b.position[:2], 0.038)) for b in TABLE.blocks]
    camera = SimulatedCamera(SimulatedCamera.looking(32, distance=0.9, at=(0.1, 0, 0.15)))
    assert_same_blocks(see(blocks, board, wall, camera=camera), blocks)


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("frame", ["optical", "body", "base"])
def test_any_frame_ordered_or_not(frame, ordered):
    optical_in_frame = {
        "optical": Pose(),
        "body": Pose.from_rotation((0, 0, 0), Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])),
        "base": Pose((0.45, 0.1, 0.0)) @ CAMERA.pose,
    }[frame]
    cloud = capture(TABLE.blocks)
    points = optical_in_frame.apply(cloud.points.reshape(-1, 3))
    order = np.random.default_rng(0).permutation(len(points))
    cloud = (
        Cloud(points.reshape(cloud.points.shape), cloud.colours)
        if ordered
        else Cloud(points[order], cloud.colours.reshape(-1, 3)[order])
    )
    seen = in_true_frame(perceive(cloud), CAMERA.pose @ optical_in_frame.inverse())
    assert_same_blocks(seen, TABLE.blocks, within=0.003)


@pytest.mark.parametrize(
    ("viewpoint", "away"),
    [("camera", (1, 0)), ("90", (0, 1)), ("robot", (0, -1)), ("opposite", (0, 1))],
)
def test_x_points_away_from_the_speaker(viewpoint, away):
    camera_in_base = Pose((0, -0.6, 0)) @ CAMERA.pose
    scene = perceive(
        capture(TABLE.blocks), camera_in_base, target_frame="base", viewpoint=viewpoint
    )
    assert scene.table.rotation.apply([1, 0, 0]) == pytest.approx([*away, 0], abs=0.1)


def test_the_workspace_bounds_what_is_seen():
    bounds = {"target_frame": "base", "workspace": (-0.2, 0.2, -0.1, 0.3)}
    scene = perceive(capture(TABLE.blocks), CAMERA.pose, **bounds)
    assert sorted(block.label for block in scene.blocks) == ["blue", "red"]
    assert scene.table.position == pytest.approx((0, 0.1, 0), abs=0.005)


def test_a_colourless_cloud_gives_nameless_blocks():
    scene = perceive(Cloud(capture(TABLE.blocks).points))
    assert [block.label for block in scene.blocks] == ["block"] * 3


def test_the_catalogue_names_blocks_by_colour_sample_or_tag():
    cloud = capture(TABLE.blocks)
    x, y, _ = TABLE.blocks[1].position
    corners = [
        (x + a * 0.019, y + b * 0.019, SIZE) for a, b in ((1, 1), (1, -1), (-1, -1), (-1, 1))
    ]
    seen = CAMERA.pose.inverse().apply(corners)
    pixels = seen[:, :2] / seen[:, 2:] * CAMERA.focal_length + (319.5, 239.5)
    family = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_1000)
    tag = np.pad(cv2.aruco.generateImageMarker(family, 7, 60), 10, constant_values=255)
    warp = cv2.getPerspectiveTransform(
        np.float32([(0, 0), (79, 0), (79, 79), (0, 79)]), np.float32(pixels)
    )
    painted = np.dstack([tag] * 3)
    cv2.warpPerspective(painted, warp, (640, 480), cloud.colours, borderMode=cv2.BORDER_TRANSPARENT)
    catalogue = [
        {"name": "battery", "colour": "red", "aliases": ["cell"]},
        {"name": "sensor", "colour": [40, 150, 70]},
        {"name": "spare", "tag": 7, "tag_family": "aruco_4x4"},
    ]
    blocks = in_true_frame(perceive(cloud, catalogue=catalogue))
    assert [b.label for b in sorted(blocks, key=lambda b: -b.position[1])] == [
        "battery",
        "spare",
        "sensor",
    ]
    assert any("cell" in block.aliases for block in blocks)


@pytest.mark.parametrize("fill", [math.nan, math.inf, 0.0])
def test_a_cloud_of_holes_is_refused(fill):
    with pytest.raises(PerceptionError, match="empty"):
        perceive(Cloud(np.full((48, 64, 3), fill)))


def test_real_frames_meet_the_bars(data):
    frames = real_frames.labelled_frames(data / "frames")
    scores = {frame.name: real_frames.score_frame(frame, Settings())[0] for frame in frames}
    totals = real_frames.totals(list(scores.values()))
    assert totals["piles_found"] >= 0.98
    assert totals["phantoms"] <= totals["frames"] / 8
    assert min(totals["colour_right"], totals["size_right"]) >= 0.95
    assert scores["l515_course/stacks"].heights_right == 4
    counts = {"l515_row/row14": 14, "l515_course/stacks": 12, "l515_course/clear": 0}
    counts |= {"zed2/six_top": 6, "zed2/four_oblique": 4}
    assert {name: scores[name].cubes for name in counts} == counts


@pytest.mark.parametrize("give_sizes", [True, False])
def test_other_labs_benches_meet_the_bars(data, give_sizes):
    for frame in real_frames.labelled_frames(data / "benches"):
        score, scene = real_frames.score_frame(frame, Settings(), give_sizes)
        assert (frame.name, score.faults) == (frame.name, [])
        if not give_sizes and not scene.sizes_unsure:
            assert scene.estimated_sizes == pytest.approx(tuple(frame.sizes.values()), rel=0.1)


def test_real_bars_and_cylinders_are_no_cubes(data):
    frames = real_frames.labelled_frames(data / "frames" / "l515_crowded", unsure=True)
    for frame in list(frames)[:3]:
        score, _ = real_frames.score_frame(frame, Settings())
        assert score.phantoms == 0 and 7 <= score.cubes <= score.cubes_labelled, frame.name
        assert real_frames.score_frame(frame, Settings(), give_sizes=False)[1].sizes_unsure


def test_the_width_of_bars_is_no_size_of_cube():
    bars = [shaped("pink", x, 0.25, "box", (0.084, 0.028, 0.028), 0.3) for x in (-0.15, 0, 0.15)]
    scene = Perception().perceive(capture([*TABLE.blocks, *bars]))
    assert scene.estimated_sizes == pytest.approx((SIZE,), rel=0.05)
    assert len(scene.blocks) == len(TABLE.blocks)


def test_a_row_of_one_colour_still_gives_a_size():
    scene = Perception().perceive(capture(STRUCTURES["row of one colour"]))
    assert scene.estimated_sizes == pytest.approx((SIZE,), rel=0.05) and scene.sizes_unsure


@pytest.mark.parametrize("table", [(215, 180, 125), (130, 85, 55), (60, 110, 85)])
def test_a_tinted_table_leaves_the_colours_alone(table):
    names = "white", "red", "wood", "blue"
    blocks = [cube(name, 0, 0.1 * k - 0.15) for k, name in enumerate(names)]
    top = Solid((0, 0, -0.0005), (0.6, 0.8, 0.002), table, grain=(0.1, 0.02))
    assert_same_blocks(see(blocks, top), blocks)


@pytest.mark.parametrize("is_stereo", [True, False])
@pytest.mark.parametrize("kinds", simulated_benches.SETS)
def test_random_benches_with_a_real_sensors_faults(kinds, is_stereo):
    counts = simulated_benches.score_benches(simulated_benches.SETS[kinds], is_stereo, range(2))
    assert counts["found"] >= counts["blocks"] - 1 and counts["phantoms"] <= 2


def test_real_clutter_holds_no_cube(data):
    files = [*(data / "clouds" / "osd").glob("*.pcd"), *(data / "clouds" / "pcl").glob("[mt]*.pcd")]
    assert len(files) == 6
    assert {path.name: len(perceive(read_cloud(path)).blocks) for path in files} == {
        path.name: 0 for path in files
    }
