"""A client of a controller's action, for one goal at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.duration import Duration

from ros_blocks.nodes.base import BlocksNode
from ros_blocks.world.errors import InputError

REJECTED = "it rejected the goal; check that it is active, and that it has just these joints"


def action_type(name: str) -> Any:
    try:
        return getattr(import_module("control_msgs.action"), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"{name} needs a control_msgs package that has it; install one") from error


def trajectory_goal(
    names: Sequence[str], times: Sequence[float], positions: np.ndarray, tolerance: float = 0.0
) -> Any:
    """The first point is where the joints are, and is not sent. It has no stamp, so starts now."""
    from control_msgs.msg import JointTolerance
    from trajectory_msgs.msg import JointTrajectoryPoint

    goal = action_type("FollowJointTrajectory").Goal()
    speeds = np.gradient(positions, times, axis=0)
    # A controller rejects a trajectory that does not end at rest.
    speeds[-1] = 0
    goal.trajectory.joint_names = list(names)
    goal.trajectory.points = [
        JointTrajectoryPoint(
            positions=row, velocities=speed, time_from_start=Duration(seconds=time).to_msg()
        )
        for time, row, speed in zip(times, positions.tolist(), speeds.tolist(), strict=True)
    ][1:]
    goal.path_tolerance = [JointTolerance(name=name, position=tolerance) for name in names]
    return goal


class GoalClient:
    def __init__(self, node: BlocksNode, kind: str, name: str) -> None:
        self.kind, self._client = kind, ActionClient(node, action_type(kind), name)
        self.outcome: str | None = ""
        """Of the last goal: None while it runs, empty once done, and else why it failed."""
        self._number = 0
        self._handle: Any = None

    @property
    def is_ready(self) -> bool:
        return bool(self._client.server_is_ready())

    def send(self, goal: Any) -> None:
        self._number, self._handle, self.outcome = self._number + 1, None, None
        answer = self._client.send_goal_async(goal)
        answer.add_done_callback(partial(self._on_answer, self._number))

    def cancel(self) -> None:
        """A goal that has not been answered yet is cancelled once it is."""
        if self._handle and self.outcome is None:
            self._handle.cancel_goal_async()
        self._number, self._handle, self.outcome = self._number + 1, None, ""

    def close(self) -> None:
        self._client.destroy()

    def _on_answer(self, number: int, answer: Any) -> None:
        handle = answer.result()
        if number != self._number:
            if handle.accepted:
                handle.cancel_goal_async()
        elif handle.accepted:
            self._handle = handle
            handle.get_result_async().add_done_callback(partial(self._on_result, number))
        else:
            self.outcome = REJECTED

    def _on_result(self, number: int, answer: Any) -> None:
        ended = answer.result()
        code, why = (
            getattr(ended.result, "error_code", 0),
            getattr(ended.result, "error_string", ""),
        )
        if number == self._number:
            is_done = ended.status == GoalStatus.STATUS_SUCCEEDED and not code
            self.outcome = "" if is_done else why or f"it gave up, with error code {code}"
