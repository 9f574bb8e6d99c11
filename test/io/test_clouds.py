"""Every layout that drivers and files give a cloud."""

import json
from types import SimpleNamespace

import cv2
import numpy as np
import plyfile
import pytest
from recordings import header

from ros_blocks import InputError, read_cloud
from ros_blocks.io.images import cloud_of_image_messages
from ros_blocks.io.point_fields import cloud_of_message
from ros_blocks.world.cloud import is_point

POINTS = np.random.default_rng(0).uniform(0.2, 1, (4, 5, 3)).astype(np.float32)
COLOURS = np.random.default_rng(1).integers(0, 256, (4, 5, 3), np.uint8)
DATATYPES = {"u1": 2, "u4": 6, "f4": 7, "f8": 8}
XYZ = {"x": (0, "f4"), "y": (4, "f4"), "z": (8, "f4")}
LAYOUTS = {
    "packed": (XYZ | {"rgb": (12, "f4")}, 16),
    "pcl": (XYZ | {"rgb": (16, "f4")}, 32),
    "shuffled": ({"rgba": (1, "u4"), "z": (5, "f4"), "x": (9, "f4"), "y": (17, "f4")}, 23),
    "doubles": ({"x": (0, "f8"), "y": (8, "f8"), "z": (16, "f8"), "rgb": (24, "u4")}, 28),
    "channels": (XYZ | {"b": (12, "u1"), "g": (13, "u1"), "r": (14, "u1")}, 15),
}


def message_of(layout, order="<", padding=0):
    fields, step = LAYOUTS[layout]
    red, green, blue = np.moveaxis(COLOURS.astype(np.uint32), -1, 0)
    # With this alpha, many of the colours are NaNs when read as floats.
    packed = np.uint32(255 << 24) | red << 16 | green << 8 | blue
    columns = dict(zip("xyz", np.moveaxis(POINTS, -1, 0), strict=True))
    columns |= {"r": red, "g": green, "b": blue, "rgb": packed, "rgba": packed}
    row_step = 5 * step + padding
    data = bytearray(4 * row_step)
    for name, (offset, kind) in fields.items():
        stored = order + ("u4" if name.startswith("rgb") else kind)
        np.ndarray((4, 5), stored, data, offset, (row_step, step))[:] = columns[name]
    return SimpleNamespace(
        header=header("optical", 2.5),
        height=4,
        width=5,
        fields=[
            SimpleNamespace(name=name, offset=offset, datatype=DATATYPES[kind], count=1)
            for name, (offset, kind) in fields.items()
        ],
        is_bigendian=order == ">",
        point_step=step,
        row_step=row_step,
        data=data,
    )


def assert_is_the_cloud(cloud):
    np.testing.assert_allclose(cloud.points.reshape(POINTS.shape), POINTS, rtol=1e-6)
    np.testing.assert_array_equal(cloud.colours.reshape(COLOURS.shape), COLOURS)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("padding", [0, 7])
def test_any_layout_of_a_message(layout, order, padding):
    cloud = cloud_of_message(message_of(layout, order, padding))
    assert_is_the_cloud(cloud)
    assert (cloud.frame_id, cloud.stamp) == ("optical", 2.5)


def test_a_usual_message_is_not_copied_and_may_lack_its_row_step():
    message = message_of("pcl")
    message.row_step = 0
    cloud = cloud_of_message(message)
    assert_is_the_cloud(cloud)
    assert np.shares_memory(cloud.points, np.frombuffer(message.data, np.uint8))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": 0}, "empty"),
        ({"height": 9}, "malformed"),
        ({"point_step": 8}, "past point_step"),
        ({"fields": []}, "no x, y, z"),
        ({"width": 10**7}, "limit is 20,000,000"),
    ],
)
def test_a_broken_message_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        cloud_of_message(SimpleNamespace(**vars(message_of("packed")) | change))


def test_holes_are_nan_infinity_or_zero():
    points = np.array([[0, 0, 0], [np.nan, 0, 1], [0, 0, -np.inf], [0, 0, 1]])
    assert is_point(points).tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("encoding", "dtype", "depth"), [("16UC1", "u2", 500), ("32FC1", "f4", 0.5)]
)
@pytest.mark.parametrize("order", ["rgb8", "bgr8"])
def test_depth_and_colour_images(encoding, dtype, depth, order):
    def image(pixels, encoding):
        data = pixels.tobytes()
        sizes = {"height": 4, "width": 5, "step": len(data) // 4, "is_bigendian": 0}
        return SimpleNamespace(header=header("optical", 1), encoding=encoding, data=data, **sizes)

    matrix = [100, 0, 2, 0, 50, 1, 0, 0, 1]
    info = SimpleNamespace(width=5, height=4, k=matrix, d=[], distortion_model="plumb_bob")
    colour = image(COLOURS if order == "rgb8" else COLOURS[..., ::-1], order)
    cloud = cloud_of_image_messages(image(np.full((4, 5), depth, dtype), encoding), colour, info)
    assert cloud.points[3, 4] == pytest.approx([0.01, 0.02, 0.5])
    np.testing.assert_array_equal(cloud.colours, COLOURS)


def write_cloud(path, text=False):
    rows = np.concatenate([POINTS, COLOURS], -1).reshape(-1, 6)
    if path.suffix == ".npy":
        np.save(path, rows)
    elif path.suffix == ".ply":
        kinds = [(name, "f4") for name in "xyz"] + [(n, "u1") for n in ("red", "green", "blue")]
        vertices = plyfile.PlyElement.describe(np.array(list(map(tuple, rows)), kinds), "vertex")
        plyfile.PlyData([vertices], text=text).write(path)
    else:
        lines = "FIELDS x y z rgb", "SIZE 4 4 4 4", "TYPE F F F U", "WIDTH 5", "HEIGHT 4"
        head = "\n".join([*lines, "POINTS 20", f"DATA {'ascii' if text else 'binary'}\n"])
        words = "".join(
            f"{x} {y} {z} {int(r * 65536 + g * 256 + b)}\n" for x, y, z, r, g, b in rows
        )
        path.write_bytes(head.encode() + (words.encode() if text else message_of("packed").data))
    return path


@pytest.mark.parametrize("suffix", [".pcd", ".ply", ".npy"])
@pytest.mark.parametrize("text", [False, True])
def test_files_are_read_whole_or_refused(tmp_path, suffix, text):
    path = write_cloud(tmp_path / f"cloud{suffix}", text)
    assert_is_the_cloud(read_cloud(path))
    path.write_bytes(path.read_bytes()[:-150])
    with pytest.raises(InputError, match="cut off"):
        read_cloud(path)


def test_a_depth_png_needs_its_intrinsics(tmp_path):
    cv2.imwrite(str(tmp_path / "a_depth.png"), np.full((4, 5), 500, np.uint16))
    cv2.imwrite(str(tmp_path / "a_color.png"), COLOURS[..., ::-1])
    with pytest.raises(InputError, match="--camera"):
        read_cloud(tmp_path / "a_depth.png")
    (tmp_path / "camera.json").write_text(json.dumps({"fx": 100, "fy": 50, "cx": 2, "cy": 1}))
    cloud = read_cloud(tmp_path / "a_depth.png")
    assert cloud.points[3, 4] == pytest.approx([0.01, 0.02, 0.5])
    np.testing.assert_array_equal(cloud.colours, COLOURS)


def test_files_of_other_tools_agree_with_open3d(data):
    open3d = pytest.importorskip("open3d", exc_type=ImportError)
    files = [path for path in (data / "clouds").rglob("*.p*") if path.name != "2x2.pcd"]
    assert len(files) > 8
    for path in files:
        ours = read_cloud(path).points.reshape(-1, 3)
        np.testing.assert_allclose(ours, open3d.io.read_point_cloud(str(path)).points, atol=1e-6)


def test_a_pcd_whose_data_starts_at_a_page_boundary(data):
    path = data / "clouds" / "duplo" / "2x2.pcd"
    points = read_cloud(path).points.reshape(-1, 3)
    np.testing.assert_array_equal(points[0], np.frombuffer(path.read_bytes(), "f4", 3, 4096))
