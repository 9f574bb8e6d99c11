"""What a stack meets on a real robot: compressed topics, a hung camera, a flood, and a kill."""

import array
import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from live import User, cloud_message, user_of
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, PointCloud2
from std_msgs.msg import String
from tables import SIZE, TABLE, capture

from ros_blocks import load_settings
from ros_blocks.execution.inbox import MOST_WAITING
from ros_blocks.nodes.base import EVERY_ONE, LATCHED

CLOUD = capture(TABLE.blocks)
RED_ON_BLUE = "Put the red block on the blue block."


def test_compressed_topics_of_a_best_effort_camera_and_the_nodes_own_dump(ros, tmp_path):
    (config := tmp_path / "bench.yaml").write_text(
        "depth_image: depth/image_raw/compressedDepth\ncolor_image: color/image_raw/compressed\n"
        "camera_info: depth/camera_info\ncatalogue: [{name: battery, colour: red}]\n"
    )
    steps = (np.nan_to_num(CLOUD.points[..., 2]) * 1000).round().astype("u2")
    focal = float(np.nanmedian(319.5 * CLOUD.points[:, -1, 2] / CLOUD.points[:, -1, 0]))
    with user_of("--only", "perception", "--config", config, "--block-size", SIZE) as user:
        # It is sent once, before perception has started.
        user.node.create_publisher(CameraInfo, "depth/camera_info", LATCHED).publish(
            CameraInfo(
                width=640, height=480, k=[focal, 0.0, 319.5, 0.0, focal, 239.5, 0.0, 0.0, 1.0]
            )
        )
        images = {
            "depth/image_raw/compressedDepth": (
                "16UC1; compressedDepth png",
                bytes(12) + cv2.imencode(".png", steps)[1].tobytes(),
            ),
            "color/image_raw/compressed": (
                "rgb8; jpeg compressed bgr8",
                cv2.imencode(".jpg", CLOUD.colours[..., ::-1])[1].tobytes(),
            ),
        }
        outlets = [
            user.node.create_publisher(CompressedImage, k, qos_profile_sensor_data) for k in images
        ]

        def publish():
            stamp = user.now()
            for outlet, (form, data) in zip(outlets, images.values(), strict=True):
                message = CompressedImage(format=form, data=array.array("B", data))
                message.header.stamp = stamp
                outlet.publish(message)

        user.on_tick = publish
        scene = user.until(lambda: user.heard["scene"], 180)[-1]
        assert {block.label for block in scene.blocks} == {"battery", "blue", "green"}

        # As `ros2 param dump` does.
        names = user.call(ListParameters, "perception/list_parameters").result.names
        given = user.call(GetParameters, "perception/get_parameters", names=names).values
        values = dict(zip(names, map(parameter_value_to_python, given), strict=True))
    dump = {f"{user.namespace}/perception": {"ros__parameters": values}}
    (tmp_path / "dump.yaml").write_text(yaml.dump(dump))
    expected = replace(load_settings(config), block_size=SIZE, device="cpu")
    assert load_settings(tmp_path / "dump.yaml") == expected


@pytest.fixture
def user(ros):
    user = User()
    user.start("--device", "cpu", "--block-size", SIZE)
    user.camera = user.node.create_publisher(PointCloud2, "points", 2)
    user.planner_ready()
    user.stream(user.camera, cloud_message(CLOUD))
    user.fresh_scene()
    yield user
    user.close()


def test_a_stuck_stamp_a_flood_and_a_killed_up(user):
    stuck = cloud_message(CLOUD)
    stuck.header.stamp = user.now()
    user.on_tick = lambda: user.camera.publish(stuck)
    user.diagnosed("camera", "repeats the stamp")
    assert user.say(RED_ON_BLUE).status == "no_scene"
    user.stream(user.camera, stuck)
    user.fresh_scene()

    answers, speaker = [], user.node.create_publisher(String, "goal", EVERY_ONE)
    user.node.create_subscription(String, "plan_json", answers.append, 10 * MOST_WAITING)
    user.until(lambda: speaker.get_subscription_count() == 2)
    user.idle(0.5)
    sent = 0
    while not any("waiting already" in answer.data for answer in answers[-50:]):
        for _ in range(100):
            speaker.publish(String(data='{"structures": [{"shape": "tower", "size": 3}]}'))
        sent += 100
        user.idle(0.1)
        assert sent < 10 * MOST_WAITING
    user.instructions.publish(String(data="stop"))
    user.until(lambda: len(answers) == sent + 1)
    assert {json.loads(answer.data)["status"] for answer in answers} == {"ok", "busy", "cancelled"}

    assert user.say(RED_ON_BLUE).status == "ok"
    (up,) = user.processes
    children = Path(f"/proc/{up.pid}/task/{up.pid}/children").read_text().split()
    held = {file.resolve(): pid for pid in children for file in Path(f"/proc/{pid}/fd").iterdir()}
    # A port of shared memory can go deaf, so only perception, which reads clouds, has one.
    assert len({pid for file, pid in held.items() if file.match("/dev/shm/*port*_el")}) == 1
    up.kill()
    user.until(lambda: user.heard["move"][-1].withdrawn)
    user.until(lambda: not any(Path(f"/proc/{pid}/exe").exists() for pid in children))
    # Each locks up to 70 MB of shared memory, which would stay taken until the machine restarts.
    locks = [file for file in held if file.match("/dev/shm/*_el") and "port" not in file.name]
    assert len(locks) >= len(children)
    assert not any(lock.exists() for lock in locks)
