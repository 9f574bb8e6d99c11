"""Talks to a running stack over its topics, for `say` and `demo`."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rclpy
from std_msgs.msg import String

from ros_blocks import msg
from ros_blocks.errors import InputError
from ros_blocks.nodes import messages
from ros_blocks.nodes.base import EVERY_ONE, LATCHED, ros_running
from ros_blocks.world.plan import Plan
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene

# The planner may learn of our subscription a moment after we learn of its publisher.
_SETTLE = 0.3


class Speaker:
    def __init__(self, namespace: str) -> None:
        self._node = rclpy.create_node(
            f"speaker_{os.getpid()}", namespace=namespace, use_global_arguments=False
        )
        self._plans: list[msg.Plan] = []
        self._scene: msg.Scene | None = None
        self._connected = False
        self._instructions = self._node.create_publisher(String, "instruction", EVERY_ONE)
        self._node.create_subscription(msg.Plan, "plan", self._plans.append, EVERY_ONE)
        self._node.create_subscription(msg.Scene, "scene", self._keep, LATCHED)

    def scene(self, timeout: float, alive: Callable[[], None] = lambda: None) -> Scene | None:
        """`alive` is called while waiting, and may raise."""

        def arrived() -> bool:
            alive()
            return self._scene is not None

        self._wait(arrived, timeout)
        return self._scene and messages.scene_of(self._scene)

    def connect(self, timeout: float, alive: Callable[[], None] = lambda: None) -> None:
        def found() -> bool:
            alive()
            return bool(
                self._instructions.get_subscription_count() and self._node.count_publishers("plan")
            )

        if not self._connected:
            if not self._wait(found, timeout):
                raise InputError(
                    f"no planner listens on {self._instructions.topic_name} after {timeout:g} s; "
                    "start it "
                    "with `ros-blocks up`, or check --namespace and ROS_DOMAIN_ID"
                )
            self._wait(lambda: False, _SETTLE)
        self._connected = True

    def say(self, instruction: str, timeout: float) -> tuple[Plan, list[tuple[Pose, Pose]]]:
        """The answer, and the tool's pick and target pose for each of its moves."""
        self.connect(timeout)
        self._plans.clear()
        self._instructions.publish(String(data=instruction))

        def answers() -> list[msg.Plan]:
            return [plan for plan in self._plans if plan.instruction == instruction]

        if not self._wait(answers, timeout):
            raise InputError(
                f"the planner gave no answer within {timeout:g} s; it may still act on the "
                "instruction"
            )
        answer = answers()[0]
        poses = [
            (messages.pose_of(move.pick_pose), messages.pose_of(move.target_pose))
            for move in answer.moves
        ]
        return messages.plan_of(answer), poses

    def close(self) -> None:
        self._node.destroy_node()

    def _keep(self, scene: msg.Scene) -> None:
        self._scene = scene

    def _wait(self, done: Callable[[], object], timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while not done():
            if time.monotonic() > deadline:
                return False
            rclpy.spin_once(self._node, timeout_sec=0.05)
        return True


@contextmanager
def speaker(namespace: str) -> Iterator[Speaker]:
    with ros_running([]):
        client = Speaker(namespace)
        try:
            yield client
        finally:
            client.close()
