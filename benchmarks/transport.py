"""640×480 clouds at 30 Hz over DDS to the perception node: Scenes that come back, and how late."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from typing import Any

import numpy as np

from ros_blocks.cli.output import print_rows
from ros_blocks.io.bags.writer import points_message, serialised
from ros_blocks.nodes.environment import keep_to_this_machine, tuning
from ros_blocks.nodes.processes import running_stack
from ros_blocks.sim.recording import SIZE, demo_cloud

_RATE, _WARM_UP, _COUNT = 30, 90, 300


def play_camera(namespace: str, stack: Any) -> dict[str, Any]:
    import rclpy
    from sensor_msgs.msg import PointCloud2

    from ros_blocks import msg

    rclpy.init(args=[])
    node = rclpy.create_node("camera", namespace=namespace)
    camera, arrivals, sent = node.create_publisher(PointCloud2, "points", 2), {}, {}

    def arrived(scene: Any) -> None:
        arrivals[scene.header.stamp.sec, scene.header.stamp.nanosec] = time.monotonic()

    node.create_subscription(msg.Scene, "scene", arrived, 100)
    while not camera.get_subscription_count():
        stack.check()
        rclpy.spin_once(node, timeout_sec=0.1)
    message, start = points_message(demo_cloud()), time.monotonic()
    for number in range(1, _WARM_UP + _COUNT + 1):
        stamp = divmod(number * 10**9 // _RATE, 10**9)
        message.header.stamp.sec, message.header.stamp.nanosec = stamp
        # Serialised ahead, since a driver is compiled code and would not spend time on that.
        data = serialised(message)
        while (left := start + number / _RATE - time.monotonic()) > 0:
            rclpy.spin_once(node, timeout_sec=left)
        if number > _WARM_UP:
            sent[stamp] = time.monotonic()
        camera.publish(data)
    rate = (_COUNT - 1) / (max(sent.values()) - min(sent.values()))
    for _ in range(20):
        rclpy.spin_once(node, timeout_sec=0.05)
    rclpy.shutdown()
    delays = [1000 * (arrivals[stamp] - at) for stamp, at in sent.items() if stamp in arrivals]
    median, p95 = np.percentile(delays or [np.nan], [50, 95]).round(1).tolist()
    scenes = f"{len(delays)} of {_COUNT}"
    return {"sent_hz": round(rate, 1), "scenes": scenes, "median_ms": median, "p95_ms": p95}


def measure(name: str) -> None:
    namespace = f"/benchmark_{os.getpid()}"
    nodes = "perception", "planner"
    with running_stack(nodes, namespace, {"block_size": SIZE}, output=subprocess.DEVNULL) as stack:
        # The planner loads torch on one of the two cores first.
        time.sleep(8)
        print_rows([{"camera": name} | play_camera(namespace, stack)], as_json=False)


def main() -> None:
    """A process reads its DDS profile once, so each camera gets a process of its own."""
    keep_to_this_machine()
    plain = dict(os.environ)
    for name, environment in ("with our profile", plain | tuning(plain)), ("default DDS", plain):
        subprocess.run([sys.executable, "-m", __spec__.name, name], env=environment, check=True)


if __name__ == "__main__":
    measure(sys.argv[1]) if sys.argv[1:] else main()
