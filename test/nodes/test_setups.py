"""Stacks with settings of their own: real frames, TF, QoS, images, bags and the demo."""

import array
import json
import math
import os
import re
import subprocess
import sys
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from live import cloud_message, tf_message, user_of, xyz
from rclpy.qos import qos_profile_sensor_data
from recordings import text_message
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from tables import CAMERA, SIZE, TABLE, capture
from tf2_msgs.msg import TFMessage

from ros_blocks import read_cloud
from ros_blocks.io.bags.writer import points_message, write_mcap
from ros_blocks.io.images import read_intrinsics
from ros_blocks.world.pose import Pose

pytestmark = pytest.mark.usefixtures("ros")
RED_ON_BLUE = "Put the red block on the blue block."
SIZES = "--block-size", 0.025, "--block-size", 0.038


def ros_blocks(*arguments):
    command = [sys.executable, "-m", "ros_blocks", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_real_frame_gives_the_labelled_poses_live_and_from_a_bag(data, tmp_path, command):
    bench = data / "frames" / "l515_stacks"
    cloud = read_cloud(bench / "multi_depth.png")
    with user_of(*SIZES) as user:
        user.stream(user.node.create_publisher(PointCloud2, "points", 2), cloud_message(cloud))
        user.planner_ready()
        user.fresh_scene()
        live = user.say(RED_ON_BLUE)
        assert live.status == "ok", live.message
        pick, target = (xyz(user.heard[t][-1].pose.position) for t in ("pick_pose", "target_pose"))

    camera = read_intrinsics(bench / "camera.json")
    piles = json.loads((bench / "labels.json").read_text())["frames"]["multi"]["piles"]
    for colour, (x, y, z) in ("red", pick), ("blue", target):
        pixel = camera.fx * x / z + camera.cx, camera.fy * y / z + camera.cy
        pile = min(piles, key=lambda pile: math.dist(pile["pixel"], pixel))
        assert pile["bottom_to_top"][-1]["colour"] == colour
        assert math.dist(pile["pixel"], pixel) < 25

    bag = tmp_path / "real.mcap"
    said = 1.1, "/ros_blocks/instruction", text_message(RED_ON_BLUE)
    write_mcap(bag, [(1.0, "/camera/points", points_message(cloud)), said])
    (replayed,) = command("replay", bag, "--json", *SIZES).lines
    assert replayed["message"] == live.message
    assert replayed["moves"][0]["pick_pose"]["position"] == pytest.approx(pick, abs=1e-4)
    assert replayed["moves"][0]["target_pose"]["position"] == pytest.approx(target, abs=1e-4)


def test_nodes_started_apart_use_a_best_effort_camera_and_tf_at_each_stamp():
    settings = "--block-size", SIZE, "--target-frame", "base", "--points", "cloud"
    with user_of("--only", "perception", *settings) as user:
        user.start("--only", "planner", "--tool-offset", 0.1)
        camera = user.node.create_publisher(PointCloud2, "cloud", qos_profile_sensor_data)
        tf = user.node.create_publisher(TFMessage, "/tf", 100)
        message = cloud_message(capture(TABLE.blocks))
        user.stream(camera, message)
        user.planner_ready()
        user.diagnosed("scene", 'target_frame "base"')
        assert "TF" in user.say(RED_ON_BLUE).message

        table_in_base = Pose((0.4, 0.0, -0.1))

        def cloud_then_its_transform_then_a_wrong_later_one():
            message.header.stamp = user.now()
            camera.publish(message)
            pose = table_in_base @ CAMERA.pose
            tf.publish(tf_message("base", "camera", pose, message.header.stamp))
            tf.publish(tf_message("base", "camera", Pose((0, 0.5, 0)) @ pose, user.now()))

        user.on_tick = cloud_then_its_transform_then_a_wrong_later_one
        user.fresh_scene()
        user.fresh_scene()
        assert user.say(RED_ON_BLUE).status == "ok"
        pick = user.heard["pick_pose"][-1]
        assert pick.header.frame_id == "base"
        above_red = table_in_base.apply(np.add(TABLE.blocks[0].position, (0, 0, 0.1)))
        assert math.dist(xyz(pick.pose.position), above_red) < 0.004


def test_a_planner_that_starts_late_knows_that_the_latched_scene_is_old():
    with user_of("--only", "perception", "--block-size", SIZE) as user:
        camera = user.node.create_publisher(PointCloud2, "points", 2)
        user.stream(camera, cloud_message(capture(TABLE.blocks)))
        user.fresh_scene()
        user.on_tick = lambda: None
        user.idle(1)
        user.start("--only", "planner", "--stale-after", 1)
        user.planner_ready()
        user.diagnosed("planning", "stale")
        age = re.search(r"it is (\S+) s old", user.say(RED_ON_BLUE).message)[1]
        made = user.heard["scene"][-1].made
        assert float(age) == pytest.approx(time.time() - made.sec - made.nanosec / 1e9, abs=0.9)


def test_depth_and_colour_images_stand_in_for_a_cloud():
    cloud = capture(TABLE.blocks)
    height, width, _ = cloud.points.shape

    def image(pixels, encoding):
        data = array.array("B", pixels.tobytes())
        step = len(data) // height
        return Image(height=height, width=width, encoding=encoding, step=step, data=data)

    focal = CAMERA.focal_length
    matrix = [focal, 0.0, (width - 1) / 2, 0.0, focal, (height - 1) / 2, 0.0, 0.0, 1.0]
    millimetres = np.nan_to_num(cloud.points[..., 2] * 1000).round().astype(np.uint16)
    messages = {
        "depth": image(millimetres, "16UC1"),
        "colour": image(cloud.colours[..., ::-1], "bgr8"),
        "info": CameraInfo(height=height, width=width, k=matrix),
    }
    topics = "--depth-image", "depth", "--color-image", "colour", "--camera-info", "info"
    with user_of("--only", "perception", *topics) as user:
        outlets = {t: user.node.create_publisher(type(m), t, 2) for t, m in messages.items()}

        def publish():
            stamp = user.now()
            for topic, message in messages.items():
                message.header.stamp, message.header.frame_id = stamp, "optical"
                outlets[topic].publish(message)

        user.on_tick = publish
        scene = user.fresh_scene()
    assert sorted(block.label for block in scene.blocks) == ["blue", "green", "red"]
    assert list(scene.estimated_sizes) == pytest.approx([SIZE], abs=0.002)


def test_up_plays_a_bag_on_its_clock_and_say_gets_an_answer(tmp_path):
    cloud = capture(TABLE.blocks)
    clouds = [(t, "/cam", points_message(replace(cloud, stamp=t))) for t in (5.0, 5.2, 5.4)]
    write_mcap(tmp_path / "table.mcap", clouds)
    with user_of("--bag", tmp_path / "table.mcap", "--use-sim-time") as user:
        user.diagnosed("planning", "ready")
        say = ros_blocks("say", "--namespace", user.namespace, "--json", RED_ON_BLUE)
        user.until(lambda: say.poll() is not None)
        out, err = say.communicate()
    assert say.returncode == 0, err
    assert json.loads(out)["message"] == "red onto blue"


def test_say_names_the_cause_when_nothing_listens():
    say = ros_blocks("say", "--namespace", f"nobody_{os.getpid()}", "--timeout", 0.5, "Stop.")
    assert "no planner listens" in say.communicate()[1]
    assert say.returncode == 2


def test_the_demo_prints_poses_and_saves_a_picture(tmp_path):
    demo = ros_blocks("demo", "--json", "--picture", tmp_path / "demo.png")
    out, err = demo.communicate()
    assert demo.returncode == 0, err
    plans = [json.loads(line) for line in out.splitlines()]
    assert [plan["status"] for plan in plans] == ["ok", "ok", "ok", "infeasible"]
    assert plans[0]["message"] == "red onto blue"
    assert len(plans[0]["moves"][0]["target_pose"]["orientation"]) == 4
    assert cv2.imread(str(tmp_path / "demo.png")).std() > 10
