"""A camera at 30 Hz and a speaker, over DDS, with the delay of each answer and each Scene."""

from __future__ import annotations

import itertools
import os
import time
from pathlib import Path
from typing import Any

from ros_blocks.io.bags.writer import points_message, serialised
from ros_blocks.sim.recording import demo_cloud

RATE = 30
_ORDERS = (
    "Put the {} block on the {} block.",
    "Could you set {} down just left of the {} cube?",
    "Move {} so it sits 2 cm in front of {}.",
    "Place the {} block on top of the {} block, but shifted a little to the left.",
)
_PAIRS = ("red", "blue"), ("green", "blue"), ("yellow", "blue"), ("orange", "blue")
ORDERS = [order.format(*pair) for pair in _PAIRS for order in _ORDERS]


def megabytes(stack: Any) -> float:
    """Resident, with what the nodes share counted for each of them."""
    pages = (
        Path(f"/proc/{child.pid}/statm").read_text().split()[1] for child in stack.children.values()
    )
    return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Bench:
    def __init__(self, namespace: str) -> None:
        import rclpy
        from geometry_msgs.msg import PoseStamped
        from sensor_msgs.msg import PointCloud2
        from std_msgs.msg import String

        from ros_blocks import msg

        self.node = node = rclpy.create_node("bench", namespace=namespace)
        self.executor = rclpy.executors.SingleThreadedExecutor()
        self.executor.add_node(node)
        self.camera = node.create_publisher(PointCloud2, "points", 2)
        self.speaker, self.text = node.create_publisher(String, "instruction", 100), String
        self.clouds = itertools.cycle([points_message(demo_cloud(k)) for k in range(5)])
        self.said_at = self.due = 0.0
        self.clear()
        node.create_subscription(msg.Plan, "plan", self._on_plan, 100)
        node.create_subscription(PoseStamped, "target_pose", self._on_pose, 100)
        node.create_subscription(msg.Scene, "scene", self._on_scene, 100)

    def clear(self) -> None:
        self.frames = self.answers = 0
        self.pose_delays: list[float] = []
        self.scene_delays: list[float] = []

    def await_a_pose(self, stack: Any) -> None:
        said = 0
        while not self.pose_delays:
            stack.check()
            if self.speaker.get_subscription_count() and self.answers >= said:
                said = self.answers + 1
                self._say(ORDERS[0])
            self._frame()
        self.idle(1)
        self.clear()

    def idle(self, seconds: int) -> None:
        for _ in range(seconds * RATE):
            self._frame()

    def second(self, number: int) -> None:
        """With one order, at another moment of the camera's period each time."""
        self._frame(number % 10 / RATE / 10, ORDERS[number % len(ORDERS)])
        for _ in range(RATE - 1):
            self._frame()

    def _frame(self, later: float = 0.0, order: str = "") -> None:
        message, now = next(self.clouds), time.monotonic()
        # After a pause it goes on at its rate, and does not catch up.
        self.frames, self.due = self.frames + 1, max(self.due, now - 1 / RATE) + 1 / RATE
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(time.time_ns(), 10**9)
        self.camera.publish(serialised(message))
        if order:
            self._spin_until(now + later)
            self._say(order)
        self._spin_until(self.due)

    def _spin_until(self, moment: float) -> None:
        while (left := moment - time.monotonic()) > 0:
            self.executor.spin_once(left)

    def _say(self, text: str) -> None:
        self.said_at = time.monotonic()
        self.speaker.publish(self.text(data=text))

    def _on_plan(self, _plan: Any) -> None:
        self.answers += 1

    def _on_pose(self, _pose: Any) -> None:
        self.pose_delays.append(time.monotonic() - self.said_at)

    def _on_scene(self, scene: Any) -> None:
        stamp = scene.header.stamp
        self.scene_delays.append(time.time() - stamp.sec - 1e-9 * stamp.nanosec)
