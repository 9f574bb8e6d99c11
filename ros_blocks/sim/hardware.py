"""A simulated robot as the driver commands it, without ROS."""

from __future__ import annotations

from typing import Any

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.motion.body import body_of
from ros_blocks.motion.robots import gripper_of, have_met
from ros_blocks.world.body import Box
from ros_blocks.world.pose import Pose
from ros_blocks.world.trajectory import PATH_TOLERANCE, Segment


class SimulatedHardware:
    """`robot` is a DescribedRobot if there is an `arm_action`, and else a SimulatedRobot."""

    def __init__(self, robot: Any, settings: Settings) -> None:
        self._robot, self._settings = robot, settings
        _, *self._positions = gripper_of(settings)

    def aim(self, pose: Pose) -> None:
        self._robot.aim(pose)

    def grip(self, closed: bool) -> None:
        self._robot.grip(self._positions[closed])

    def joints(self) -> np.ndarray:
        return self._robot.joints()[:-1]

    def follow(self, segment: Segment) -> None:
        self._robot.follow(segment.times[1:], segment.positions[1:], PATH_TOLERANCE)

    def outcome(self) -> str | None:
        return self._robot.outcome

    def cancel(self) -> None:
        self._robot.cancel()

    def is_empty(self) -> bool:
        position = self._robot.joints()[-1] if self._settings.arm_action else None
        return have_met(position, *self._positions)

    def body(self) -> list[Box]:
        settings = self._settings
        return body_of(settings, self.joints() if settings.arm_action else self._robot.tool())
