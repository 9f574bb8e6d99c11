"""Joins a driver and a simulated arm in one thread, by real topics and actions."""

from __future__ import annotations

import time
import uuid

from rclpy.executors import SingleThreadedExecutor

from ros_blocks.execution.driver import Driver
from ros_blocks.io.settings import Settings
from ros_blocks.motion.body import body_of
from ros_blocks.nodes import messages
from ros_blocks.nodes.base import BlocksNode
from ros_blocks.nodes.hardware import RosController
from ros_blocks.nodes.simulated_controllers import TrajectoryController, serve_gripper
from ros_blocks.sim.described import DescribedRobot
from ros_blocks.world.body import Box
from ros_blocks.world.errors import InputError

# Seconds for which the two sides may look for each other.
_DISCOVERY_TIME = 20.0
# A goal and its answers take a few messages, which may as well be spread over some ticks.
_CALLBACKS_A_TICK = 3
_NAMES = "arm_action", "gripper_action", "gripper_topic", "joint_states"


class _Node(BlocksNode):
    def __init__(self, name: str, settings: Settings, robot: DescribedRobot) -> None:
        super().__init__(name, settings)
        self._robot = robot

    def now(self) -> float:
        return self._robot.time


class RosWiring:
    """Simulated time runs as fast as the messages allow. `gripper` is its action's type."""

    def __init__(self, robot: DescribedRobot, settings: Settings, gripper: str) -> None:
        # Names of its own, so that nothing of an earlier trial is heard.
        space = f"trial_{uuid.uuid4().hex}"
        names = {one: getattr(settings, one) for one in _NAMES}
        settings = settings.changed({k: v and f"{space}/{v.lstrip('/')}" for k, v in names.items()})
        self._robot, self._settings = robot, settings
        self.server, self._client = (_Node(f"{space}_{k}", settings, robot) for k in "ab")
        self.controller = TrajectoryController(self.server, robot)
        serve_gripper(self.server, robot, gripper)
        self.hardware = RosController(self._client)
        self._executor = SingleThreadedExecutor()
        for node in self.server, self._client:
            self._executor.add_node(node)
        deadline = time.monotonic() + _DISCOVERY_TIME
        while (trouble := self.hardware.trouble()) or self.hardware.joints() is None:
            if time.monotonic() > deadline:
                raise InputError(trouble or "the simulator's joint states do not arrive")
            self._exchange(0.005)

    def tick(self, driver: Driver) -> None:
        self._exchange(0)
        arm = self.hardware
        driver.tick(self._robot.time, arm.pose(), arm.trouble(), arm.is_empty())

    def body(self) -> list[Box]:
        return body_of(self._settings, self._robot.joints()[:-1])

    def close(self) -> None:
        self._executor.shutdown()
        self.hardware.close()
        for node in self.server, self._client:
            node.destroy_node()

    def _exchange(self, patience: float) -> None:
        self.controller.publish(messages.header_of("", self._robot.time))
        for _ in range(_CALLBACKS_A_TICK):
            self._executor.spin_once(patience)
