"""A simulated robot as a closed loop commands and reads it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from ros_blocks.execution.driver import Driver
from ros_blocks.execution.mover import Controller
from ros_blocks.execution.streaming import Hardware
from ros_blocks.io.settings import Settings
from ros_blocks.motion.body import body_of
from ros_blocks.motion.robots import gripper_of
from ros_blocks.sim.robot import SimulatedRobot
from ros_blocks.world.body import Box
from ros_blocks.world.pose import Pose


class Wiring(Protocol):
    @property
    def hardware(self) -> Hardware | Controller: ...

    def tick(self, driver: Driver) -> None:
        """Ticks the driver with what the robot reports now."""

    def body(self) -> list[Box]: ...

    def close(self) -> None: ...


Wire = Callable[[Any, Settings], Wiring]


class DirectWiring:
    """For the arm that takes poses, without ROS."""

    def __init__(self, robot: SimulatedRobot, settings: Settings) -> None:
        self._robot, self._settings = robot, settings
        _, *self._positions = gripper_of(settings)

    @property
    def hardware(self) -> Hardware:
        return self

    def aim(self, pose: Pose) -> None:
        self._robot.aim(pose)

    def grip(self, closed: bool) -> None:
        self._robot.grip(self._positions[closed])

    def tick(self, driver: Driver) -> None:
        driver.tick(self._robot.time, self._robot.tool())

    def body(self) -> list[Box]:
        return body_of(self._settings, self._robot.tool())

    def close(self) -> None:
        """It holds nothing open."""
