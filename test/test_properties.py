"""Seeded property tests: of each decoder that we wrote, and of every accepted Plan."""

import json
import math
import random
import resource
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
import zstandard
from recordings import text_message, write_bag
from rosbags import rosbag1
from tables import SIZE, TABLE, cube, scene_of

from ros_blocks import Cloud, InputError, load_settings, read_cloud, read_scene
from ros_blocks.arm.mount import Mount, read_mount, write_mount
from ros_blocks.io.bags.bag import Bag, typestore
from ros_blocks.io.bags.writer import points_message
from ros_blocks.io.images import read_intrinsics
from ros_blocks.io.point_fields import cloud_of_message
from ros_blocks.language.quantities import find_quantities
from ros_blocks.language.words import split_words
from ros_blocks.world.objects import Mask, SceneObject
from ros_blocks.world.pose import Pose

POINTS = np.arange(24, dtype="<f4").reshape(8, 3) / 10
PCD = (
    "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {0}\nHEIGHT 1\n"
    "POINTS {0}\nDATA {1}\n"
)
PLY = "ply\nformat binary_little_endian 1.0\nelement vertex {}\n" + "".join(
    f"property float {axis}\n" for axis in "xyz"
)
CONFIG = (
    "format: 1\nblock_size: [0.04]\nkeep_out: [[0,1,0,1,0,1]]\ncatalogue:\n- {name: a, tag: 3}\n"
)
CUP = SceneObject(9, "cup", (0, 0.3, 0.05), (0.1, 0.1, 0.1), mask=Mask(2, 2, (1, 3)))


def read_bag(path):
    with Bag(path) as bag:
        return [bag.decode(record).data for record in bag.records(bag.named("std_msgs/msg/String"))]


def bag_bytes(folder, storage):
    texts = [(1 + k, "/said", text_message(f"word {k}")) for k in range(5)]
    if storage == "ros1":
        store, kind = typestore("ros1"), "std_msgs/msg/String"
        with rosbag1.Writer(folder / "one.bag") as writer:
            link = writer.add_connection("/said", kind, typestore=store)
            for seconds, _, message in texts:
                writer.write(link, seconds * 10**9, store.serialize_ros1(message, kind))
        return (folder / "one.bag").read_bytes()
    bag = write_bag(folder / "bag", texts, storage)
    return next(path for path in bag.iterdir() if path.suffix != ".yaml").read_bytes()


def mount_bytes(folder):
    write_mount(folder / "mount.json", Mount("base", "camera", Pose()), 0)
    return (folder / "mount.json").read_bytes()


def compressed_pcd(_):
    # One run of LZF literals for each field.
    runs = b"".join(b"\x1f" + column.tobytes() for column in POINTS.T)
    sizes = np.array([len(runs), POINTS.nbytes], "<u4").tobytes()
    return PCD.format(8, "binary_compressed").encode() + sizes + runs


FILES = {
    "ascii.pcd": (read_cloud, lambda _: (PCD.format(8, "ascii") + "0.1 0.2 0.3\n" * 8).encode()),
    "binary.pcd": (read_cloud, lambda _: PCD.format(8, "binary").encode() + POINTS.tobytes()),
    "compressed.pcd": (read_cloud, compressed_pcd),
    "cloud.ply": (read_cloud, lambda _: f"{PLY.format(8)}end_header\n".encode() + POINTS.tobytes()),
    "scene.json": (
        read_scene,
        lambda _: json.dumps(replace(TABLE, objects=(CUP,)).to_json()).encode(),
    ),
    "camera.json": (read_intrinsics, lambda _: b'{"fx": 500, "fy": 500, "cx": 320, "cy": 240}'),
    "calibration.json": (read_mount, mount_bytes),
    "config.yaml": (load_settings, lambda _: CONFIG.encode()),
    "bag.mcap": (read_bag, lambda folder: bag_bytes(folder, "mcap")),
    "bag.db3": (read_bag, lambda folder: bag_bytes(folder, "sqlite3")),
    "bag.zstd": (read_bag, lambda folder: zstandard.compress(bag_bytes(folder, "mcap"))),
    "ros1.bag": (read_bag, lambda folder: bag_bytes(folder, "ros1")),
}


def damaged(data, rng):
    live = [at for at, byte in enumerate(data) if byte not in b"\0 "]
    at = rng.choice(live)
    piece = rng.choice(
        [rng.randbytes(1), b"\xff" * 4, b"-", b"9" * 12, b"nan", b"1e999", b"[", b"\0"]
    )
    return rng.choice(
        [
            data[:at],
            data[:at] + piece + data[at:],
            *[data[:at] + piece + data[at + len(piece) :]] * 3,
        ]
    )


@pytest.mark.filterwarnings("ignore::ros_blocks.io.bags.storage.DamagedBag")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused_with_a_cause(tmp_path, name):
    read, make = FILES[name]
    data, path, rng, refused = make(tmp_path), tmp_path / name, random.Random(name), 0
    path.write_bytes(data)
    assert read(path)
    for _ in range(250):
        path.write_bytes(damaged(data, rng))
        try:
            read(path)
        except InputError:
            refused += 1
    assert refused > 10


def test_a_cloud_message_with_any_layout_is_read_within_its_data_or_refused():
    rng, read = random.Random(0), 0
    for _ in range(1000):
        message = points_message(Cloud(POINTS.reshape(2, 4, 3), np.zeros((2, 4, 3), np.uint8)))
        part = rng.choice([message, *message.fields])
        names = (
            ("height", "width", "point_step", "row_step")
            if part is message
            else ("offset", "datatype")
        )
        setattr(part, rng.choice(names), rng.choice([0, 1, 3, 7, 8, 13, 64, 2**32 - 1]))
        with suppress(InputError):
            assert len(cloud_of_message(message)) == message.height * message.width
            read += 1
    assert 100 < read < 900


def test_any_mask_survives_its_run_lengths():
    rng = np.random.default_rng(0)
    for share in np.linspace(0, 1, 30):
        pixels = rng.random(rng.integers(1, 9, 2)) < share
        assert (Mask.from_json(Mask.of(pixels).to_json(), "mask").pixels() == pixels).all()


def test_quantities_in_any_text_are_in_order_and_within_it():
    rng, found = random.Random(0), 0
    pieces = (
        '1 2,5 3/0 ½ ² ٣ - " ° a and half point pi over hundred twenty cm in to block turn'.split()
    )
    for _ in range(3000):
        words = split_words(rng.choice([" ", ""]).join(rng.choices(pieces, k=6)))
        ends = [end for one in find_quantities(words) for end in (one.start, one.end)]
        assert [0, *ends, len(words)] == sorted([0, *ends, len(words)])
        found += bool(ends)
    assert found > 500


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("huge.pcd", PCD.format(4 * 10**9, "binary")),
        ("huge.ply", f"{PLY.format(4 * 10**9)}end_header\n"),
    ],
)
def test_a_header_that_claims_billions_is_refused_under_a_memory_cap(tmp_path, name, header):
    (tmp_path / name).write_bytes(header.encode() + POINTS.tobytes())
    result = subprocess.run(
        [sys.executable, "-m", "ros_blocks", "plan", tmp_path / name, "Put red on blue."],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        capture_output=True,
        text=True,
        check=False,
    )
    (line,) = result.stderr.splitlines()
    assert (result.returncode, name in line, "4,000,000,000" in line) == (2, True, True)


def square(block, shrink=0.0):
    side = 1000 * (block.size - shrink)
    centre = 1000 * block.position[0], 1000 * block.position[1]
    return cv2.boxPoints((centre, (side, side), math.degrees(block.yaw)))


def shared(one, other):
    area, outline = cv2.intersectConvexConvex(square(one, 1e-4), square(other))
    return outline.reshape(-1, 2) if area > 0.01 else np.zeros((0, 2), np.float32)


ORDERS = (
    "Put {} on {}.",
    "Put {} left of {}.",
    "Put {} 1 cm behind {}.",
    "Put {} between {} and {}.",
    "Lay {} across {} and {}.",
    "Put {} on the left half of {}.",
    "Move {} 6 cm to the right.",
    "Turn {} 45 degrees clockwise.",
    "Put {} two spaces in front of {}.",
    "Make a row of {}, {} and {}.",
    "Put {} on {}, then put {} next to it.",
)


def random_scene(rng):
    blocks = []
    for name in ("red", "blue", "green", "yellow", "pink", "white"):
        size = rng.choice([SIZE, SIZE, 0.025])
        block = cube(
            name, *(rng.uniform(-0.11, 0.11) for _ in "xy"), yaw=rng.uniform(-1, 1), size=size
        )
        if under := [other for other in blocks if len(shared(block, other))]:
            top = max(under, key=lambda other: other.top)
            block = replace(top, label=name, position=(*top.position[:2], top.top + top.size / 2))
        blocks.append(block)
    return scene_of(*blocks, workspace=(0.3, 0.3))


def test_no_accepted_plan_collides_floats_or_leaves_the_workspace(planner):
    rng, made = random.Random(0), 0
    for _ in range(300):
        scene = random_scene(rng)
        text = rng.choice(ORDERS).format(*(block.label for block in rng.sample(scene.blocks, 3)))
        for move in planner.plan(scene, text).moves:
            before = scene.block(move.block)
            others = [block for block in scene.blocks if block != before]
            assert not any(
                b.bottom > before.bottom and len(shared(replace(before, size=0.8 * before.size), b))
                for b in others
                if abs(b.bottom - before.top) < 1e-6
            ), text
            block = replace(before, position=move.to, yaw=move.yaw)
            assert np.abs(square(block)).max() <= 150.01, text
            # The check allows a twelfth of a block for uneven tops.
            assert not any(
                len(shared(block, b)) for b in others if b.top > block.bottom + block.size / 12
            ), text
            if abs(block.bottom) > 1e-6:
                level = [b for b in others if abs(b.top - block.bottom) < block.size / 12]
                held = cv2.convexHull(np.vstack([shared(block, b) for b in level]))
                assert (
                    cv2.pointPolygonTest(held, tuple(1000 * x for x in move.to[:2]), False) > 0
                ), text
            scene, made = scene.with_block(block), made + 1
    assert made > 120
