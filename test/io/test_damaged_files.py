import json
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import zstandard
from recordings import text_message, write_bag
from rosbags import rosbag1
from tables import TABLE

from ros_blocks import Cloud, InputError, load_settings, read_cloud, read_scene
from ros_blocks.execution.mount import Mount, read_mount, write_mount
from ros_blocks.io.bags.bag import Bag, typestore
from ros_blocks.io.bags.writer import points_message
from ros_blocks.io.camera_files import read_intrinsics
from ros_blocks.io.point_fields import cloud_of_message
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


OPENCV = (
    "%YAML:1.0\n---\nimage_width: 4\ncamera_matrix: !!opencv-matrix\n   rows: 3\n   cols: 3\n"
    "   dt: d\n   data: [ 500., 0., 320., 0., 500., 240., 0., 0., 1. ]\n"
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
    "camera.yml": (read_intrinsics, lambda _: OPENCV.encode()),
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
