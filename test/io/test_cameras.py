"""One table, as other people's cameras and tools deliver it. Each gives the same blocks."""

import json
import struct
from dataclasses import replace

import cv2
import numpy as np
import plyfile
import pytest
from recordings import TYPES, header, text_message, transform_message, write_bag
from rosbags import rosbag1
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from tables import SIZE, TABLE, capture

from ros_blocks import Cloud, Scene
from ros_blocks.io.bags.writer import points_message
from ros_blocks.io.camera_files import read_intrinsics
from ros_blocks.io.intrinsics import Intrinsics
from ros_blocks.sim.camera import SimulatedCamera
from ros_blocks.world.pose import Pose

CAMERA = SimulatedCamera(SimulatedCamera.looking(72, distance=0.75))
CLOUD = capture(TABLE.blocks, camera=CAMERA)
HEIGHT, WIDTH, _ = CLOUD.points.shape
CX, CY = (WIDTH - 1) / 2, (HEIGHT - 1) / 2
F = float(np.nanmedian((WIDTH - 1 - CX) * CLOUD.points[:, -1, 2] / CLOUD.points[:, -1, 0]))
K = [F, 0, CX, 0, F, CY, 0, 0, 1]
METRES, RGB = np.nan_to_num(CLOUD.points[..., 2]), CLOUD.colours
STEPS = (METRES * 1000).round().astype("u2")
LENS = [-0.3, 0.1, 0.002, -0.001, 0]
IN_BASE = "--target-frame", "base"


def new(kind, *fields, types=TYPES):
    return types[f"sensor_msgs/msg/{kind}"](*fields)


def image(pixels, encoding, frame="optical", stamp=1, is_big=0):
    data = np.frombuffer(pixels.tobytes(), "u1")
    return new(
        "Image", header(frame, stamp), *pixels.shape[:2], encoding, is_big, pixels[0].nbytes, data
    )


def compressed(form, data):
    return new("CompressedImage", header("optical", 1), form, np.frombuffer(data, "u1"))


def info(k=K, d=(), p=None, size=(WIDTH, HEIGHT), binning=0, roi=(0, 0, 0, 0), model="plumb_bob"):
    p = np.insert(np.reshape(p or k, (3, 3)), 3, 0, 1)
    matrices = (np.array(one, float).ravel() for one in (d, k, np.eye(3), p))
    region = new("RegionOfInterest", *roi, False)
    return new(
        "CameraInfo", header("optical", 1), *size[::-1], model, *matrices, binning, binning, region
    )


def encoded(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def through_a_lens(pixels, fisheye=False):
    grid = np.float32(np.indices((HEIGHT, WIDTH))[::-1].transpose(1, 2, 0)).reshape(-1, 1, 2)
    matrix, undo = np.reshape(K, (3, 3)), (cv2.fisheye if fisheye else cv2).undistortPoints
    rays = undo(grid, matrix, np.array(LENS[: 5 - fisheye]), P=matrix)
    return cv2.remap(pixels, rays.reshape(HEIGHT, WIDTH, 2), None, cv2.INTER_NEAREST)


def run_length_coded(depths):
    numbers, last = [], 0
    for run in np.split(depths.ravel(), np.flatnonzero(np.diff(depths.ravel() > 0)) + 1):
        if not run[0]:
            numbers.append(len(run))
            continue
        changes, last = np.diff(run.astype(int), prepend=last), int(run[-1])
        numbers += [0] * (not numbers) + [
            len(run),
            *np.where(changes < 0, -2 * changes - 1, 2 * changes),
        ]
    digits = "".join(
        "".join(f"{int(k, 8) + 8:x}" for k in f"{n:o}"[:0:-1]) + f"{n:o}"[0] for n in numbers
    )
    words = np.frombuffer(bytes.fromhex(digits.ljust(len(digits) // 8 * 8 + 16, "0")), ">u4")
    return struct.pack("<II", WIDTH, HEIGHT) + words.astype("<u4").tobytes()


def from_beside():
    """Colour from a second camera, with its own lens, and the transform to it."""
    pose = Pose((0.04, 0, 0))
    other = capture(TABLE.blocks, camera=replace(CAMERA, pose=CAMERA.pose @ pose))
    topics = {
        "color/image_raw": image(
            np.ascontiguousarray(other.colours[40:-40, 60:-20]), "rgb8", "rgb"
        ),
        "color/camera_info": info(
            [F, 0, CX - 60, 0, F, CY - 40, 0, 0, 1], size=(WIDTH - 80, HEIGHT - 80)
        ),
    }
    return topics, transform_message("optical", "rgb", pose, 1)


def camera_bag(folder, topics, fixed=None, empty=None):
    """`topics` replace the usual ones, and None leaves one out."""
    usual = {"depth/camera_info": info(), "depth/image_raw": image(STEPS, "16UC1")}
    usual["color/image_raw"] = image(RGB, "rgb8")
    messages = [
        (0.9, "/tf_static", one)
        for one in (fixed, transform_message("base", "optical", CAMERA.pose, 1))
    ]
    order = sorted((usual | topics).items(), key=lambda pair: "info" not in pair[0])
    messages += [(1, f"/camera/{name}", one) for name, one in order]
    return write_bag(folder / "bag", [one for one in messages if one[2]], empty=empty)


def places(result):
    assert result.status == 0, result.err
    scene = Scene.from_json(result.lines[-1])
    return {block.label: scene.table.apply(block.position) for block in scene.blocks}


def assert_true(result, frame=Pose()):  # noqa: B008
    found = places(result)
    assert found.keys() == {block.label for block in TABLE.blocks}
    for block in TABLE.blocks:
        assert frame.apply(found[block.label]) == pytest.approx(block.position, abs=0.002)


@pytest.fixture
def perceive(command):
    return lambda *flags: command("perceive", *flags, "--block-size", SIZE, "--json")


def packed_depth(form, body, *terms):
    message = compressed(form, struct.pack("<iff", 0, *(terms or (0, 0))) + body)
    return {"depth/image_raw": None, "depth/image_raw/compressedDepth": message}


def lens_of(fisheye):
    model = "equidistant" if fisheye else "plumb_bob"
    return {
        "depth/image_raw": image(through_a_lens(STEPS, fisheye), "16UC1"),
        "color/image_raw": image(through_a_lens(RGB, fisheye), "rgb8"),
        "depth/camera_info": info(d=LENS[: 5 - fisheye], model=model),
    }


INVERSE = np.where(METRES > 0, 10100 / METRES.clip(0.2) - 1009, 0).round().astype("u2")
CAMERAS = {
    "distorted": lambda: lens_of(False),
    "fisheye": lambda: lens_of(True),
    "rectified": lambda: {
        "depth/image_raw": None,
        "depth/image_rect": image(STEPS, "16UC1"),
        "depth/camera_info": info([F * 1.1, 0, CX + 9, 0, F * 1.1, CY, 0, 0, 1], LENS, K),
    },
    "cropped and binned": lambda: {
        "depth/camera_info": info(
            [2 * F, 0, 2 * CX + 100, 0, 2 * F, 2 * CY + 30, 0, 0, 1],
            size=(1600, 1200),
            binning=2,
            roi=(100, 30, 2 * HEIGHT, 2 * WIDTH),
        )
    },
    "wrong byte order": lambda: {"depth/image_raw": image(STEPS, "16UC1", is_big=1)},
    "floats in the wrong order": lambda: {"depth/image_raw": image(METRES.astype(">f4"), "32FC1")},
    "jpeg": lambda: {
        "color/image_raw": None,
        "color/image_raw/compressed": compressed("jpeg", encoded(".jpg", RGB[..., ::-1])),
    },
    "png": lambda: packed_depth("16UC1; compressedDepth", encoded(".png", STEPS)),
    "inverse": lambda: packed_depth(
        "32FC1; compressedDepth png", encoded(".png", INVERSE), 10100, -1009
    ),
    "rvl": lambda: packed_depth("16UC1; compressedDepth rvl", run_length_coded(STEPS)),
    "larger colour": lambda: {
        "color/image_raw": image(RGB.repeat(2, 0).repeat(2, 1), "rgb8"),
        "color/camera_info": info(
            [2 * F, 0, 2 * CX, 0, 2 * F, 2 * CY, 0, 0, 1], size=(2 * WIDTH, 2 * HEIGHT)
        ),
    },
    "every transport": lambda: {
        "color/image_raw/compressed": compressed("jpeg", b""),
        "color/image_raw/compressedDepth": compressed("", b""),
        "depth/image_raw/compressed": compressed("jpeg", b""),
        "infra1/image_rect_raw": image(RGB[..., 0], "mono8"),
    },
}


@pytest.mark.parametrize("name", CAMERAS)
def test_each_camera_gives_the_true_blocks(tmp_path, perceive, name):
    assert_true(perceive(camera_bag(tmp_path, CAMERAS[name]()), *IN_BASE))


@pytest.mark.parametrize("flags", [(), ("--depth-image", "depth/image_raw")])
def test_an_empty_cloud_topic_leaves_the_images_and_their_colour(tmp_path, perceive, flags):
    bag = camera_bag(tmp_path, {}, empty={"/points": "sensor_msgs/msg/PointCloud2"})
    assert_true(perceive(bag, *IN_BASE, *flags))


def test_colour_from_beside_is_registered_by_tf(tmp_path, perceive):
    assert_true(perceive(camera_bag(tmp_path, *from_beside()), *IN_BASE))


@pytest.mark.parametrize(
    ("topics", "cause"),
    [
        (lambda: from_beside()[0], "not registered"),
        (lambda: {"color/image_raw": image(RGB, "rgb8", "rgb")}, "not registered"),
        (lambda: {"color/image_raw": image(RGB, "rgb8", stamp=4)}, "stamps are 3.0 s apart"),
        (lambda: {"depth/image_raw": image(STEPS * 10, "16UC1")}, "depth_scale"),
        (
            lambda: packed_depth("16UC1; compressedDepth rvl", run_length_coded(STEPS)[:999]),
            "cut off",
        ),
    ],
)
def test_what_cannot_be_read_rightly_is_named(tmp_path, perceive, topics, cause):
    result = perceive(camera_bag(tmp_path, topics()))
    assert result.status == 2 and cause in result.err


def test_a_d405_close_up_is_named_too_and_read_with_its_scale(tmp_path, perceive):
    near = replace(CAMERA, pose=SimulatedCamera.looking(72, distance=0.3, at=(0.05, 0, 0)))
    cloud = capture(TABLE.blocks, camera=near)
    tenths = image((np.nan_to_num(cloud.points[..., 2]) * 1e4).astype("u2"), "16UC1")
    bag = camera_bag(
        tmp_path, {"depth/image_raw": tenths, "color/image_raw": image(cloud.colours, "rgb8")}
    )
    assert "depth_scale" in perceive(bag).err
    assert "blue" in places(perceive(bag, "--depth-scale", 0.0001))


def cloud_bag(folder, message, pose=CAMERA.pose):
    fixed = transform_message("base", message.header.frame_id, pose, 1)
    return write_bag(folder / "bag", [(0.9, "/tf_static", fixed), (1, "/points", message)])


def test_a_cloud_with_the_wrong_byte_order_flag(tmp_path, perceive):
    message = replace(points_message(CLOUD), is_bigendian=True)
    assert_true(perceive(cloud_bag(tmp_path, message), *IN_BASE))


@pytest.mark.parametrize("is_body_cloud", [True, False])
def test_axes_that_are_not_the_frames_are_refused(tmp_path, perceive, is_body_cloud):
    body = Cloud(CLOUD.points[..., [2, 0, 1]] * (1, -1, -1), RGB)
    body_pose = CAMERA.pose @ Pose(orientation=(0.5, -0.5, 0.5, 0.5))
    cloud, wrong, right = (
        (body, CAMERA.pose, body_pose) if is_body_cloud else (CLOUD, body_pose, CAMERA.pose)
    )
    assert (
        "stands on edge"
        in perceive(cloud_bag(tmp_path, points_message(cloud), wrong), *IN_BASE).err
    )
    (tmp_path / "right").mkdir()
    assert_true(perceive(cloud_bag(tmp_path / "right", points_message(cloud), right), *IN_BASE))


def test_the_viewers_ply_has_left_and_behind_as_the_camera_does(tmp_path, perceive):
    kept = METRES > 0
    rows = np.rec.fromarrays(
        [*(CLOUD.points[kept] * (1, -1, -1)).T, *RGB[kept].T], names="x,y,z,red,green,blue"
    )
    plyfile.PlyData([plyfile.PlyElement.describe(rows, "vertex")]).write(path := tmp_path / "a.ply")
    found = {one["label"]: one["position"] for one in perceive(path).lines[0]["blocks"]}
    red, _, green = TABLE.blocks
    apart = np.subtract(red.position, green.position)
    assert np.subtract(found["red"], found["green"]) == pytest.approx(apart, abs=0.002)


def write_ros1(path, records):
    """`records` hold a topic, a message of ROS 2's types, any bytes after it, and a type's name."""
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(
        get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf/msg/tfMessage")
    )

    def old(value, kind=None):
        if isinstance(value, list):
            return list(map(old, value))
        if not hasattr(value, "__msgtype__"):
            return value
        kind, fields = (
            kind or value.__msgtype__,
            [old(v) for k, v in vars(value).items() if k[0] != "_"],
        )
        return store.types[kind](*[0] * kind.endswith("Header"), *fields)

    with rosbag1.Writer(path) as writer:
        for time, (topic, message, tail, *kind) in enumerate(records, 1):
            message = old(message, *kind)
            link = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(link, time, bytes(store.serialize_ros1(message, link.msgtype)) + tail)
    return path


def test_the_viewers_bag_has_its_own_units_and_transforms(tmp_path, perceive):
    (topics, _), depth, colour = (
        from_beside(),
        "/device_0/sensor_0/Depth_0",
        "/device_0/sensor_1/Color_0",
    )

    def mount(x):
        return transform_message("", "", Pose((x, 0, 0)), 0).transforms[0].transform

    tenths = image((METRES * 1e4).round().astype("u2"), "mono16", "1")
    records = [
        (f"{depth}/info/camera_info", info(model="Brown Conrady"), b""),
        (f"{colour}/info/camera_info", topics["color/camera_info"], b""),
        (f"{depth}/tf/0", mount(0), b""),
        (f"{colour}/tf/0", mount(-0.04), b""),
        (f"{depth}/image/data", tenths, struct.pack("<f", 1e-4)),
        (f"{colour}/image/data", topics["color/image_raw"], bytes(4)),
    ]
    assert_true(perceive(write_ros1(tmp_path / "viewer.bag", records)), CAMERA.pose)


def test_a_bag_from_before_tf2(tmp_path, perceive):
    message = points_message(replace(CLOUD, stamp=1))
    moving = transform_message("/base", message.header.frame_id, CAMERA.pose, 1)
    records = [("/tf", moving, b"", "tf/msg/tfMessage"), ("/points", message, b"")]
    assert_true(perceive(write_ros1(tmp_path / "old.bag", records), *IN_BASE))


def test_replay_takes_no_description_for_an_order_and_no_stuck_stamp_for_news(tmp_path, command):
    message = points_message(replace(CLOUD, stamp=5))
    records = [(0.5, "/robot_description", text_message("<robot/>"))]
    records += [(seconds, "/points", message) for seconds in (1, 2, 4, 5)]
    bag, order = write_bag(tmp_path / "bag", records), "Put red on blue."
    assert "add one with --at" in command("replay", bag).err
    early, late = command("replay", bag, "--at", 1.1, order, "--at", 4.1, order, "--json").lines
    assert (early["status"], late["status"]) == ("ok", "no_scene") and "repeats" in late["message"]


def by_opencv(suffix):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("calibration_time", "Monday")
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.reshape(MATRIX, (3, 3)))
    storage.write("distortion_coefficients", np.array([LENS]).T)
    return storage.releaseAndGetString()


MATRIX = [600.0, 0, 321, 0, 601, 239, 0, 0, 1]
PROJECTION = [580.0, 0, 320, 0, 0, 581, 240, 0, 0, 0, 1, 0]
ECHO = f"height: 480\nwidth: 640\nd: {LENS}\nk: {MATRIX}\np: {PROJECTION}\nroi:\n  width: 0\n---\n"
FILES = {
    "opencv.yml": by_opencv(".yml"),
    "opencv.xml": by_opencv(".xml"),
    "opencv.json": by_opencv(".json"),
    "ost.yaml": f"image_width: 640\nimage_height: 480\ncamera_matrix:\n  data: {MATRIX}\n"
    f"distortion_model: plumb_bob\ndistortion_coefficients:\n  data: {LENS}\n",
    "ost.txt": "# oST version 5.0 parameters\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n"
    "[narrow_stereo]\n\ncamera matrix\n600.0 0 321\n0 601 239\n0 0 1\n\n"
    "distortion\n-0.3 0.1 0.002 -0.001 0\n",
    "echo.txt": ECHO * 2,
    "rostopic.txt": ECHO.replace("\nd:", "\nD:").replace("\nk:", "\nK:"),
    "kalibr.yaml": f"cam0:\n  intrinsics: [600, 601, 321, 239]\n  distortion_coeffs: {LENS}\n"
    "  resolution: [640, 480]\n",
    "realsense.txt": "[ 640x480  p[321 239]  f[600 601]  Brown Conrady [-0.3 0.1 0.002 -0.001 0] ]",
    "realsense.json": json.dumps(
        {"width": 640, "height": 480, "fx": 600, "fy": 601, "ppx": 321, "ppy": 239, "coeffs": LENS}
    ),
    "open3d.json": json.dumps(
        {"width": 640, "height": 480, "intrinsic_matrix": [600, 0, 0, 0, 601, 0, 321, 239, 1]}
    ),
    "numpy.txt": "6.0e+02 0.0e+00 3.21e+02\n0 601 239\n0 0 1\n",
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILES)
def test_a_calibration_as_each_tool_gives_it(tmp_path, name, ending):
    (tmp_path / name).write_text(FILES[name], newline=ending)
    lens = () if name.startswith(("open3d", "numpy")) else tuple(LENS)
    size = None if name == "numpy.txt" else (640, 480)
    camera = replace(read_intrinsics(tmp_path / name), model="")
    assert camera == Intrinsics(600, 601, 321, 239, size, distortion=lens)


def test_a_rectified_file_goes_by_the_projection_matrix(tmp_path):
    (tmp_path / "camera.yaml").write_text(ECHO)
    camera = read_intrinsics(tmp_path / "camera.yaml", "depth_rect.png")
    assert camera == Intrinsics(580, 581, 320, 240, (640, 480))
