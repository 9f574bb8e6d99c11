"""A gripper behind any of the usual interfaces. Which one it is shows in the ROS graph."""

from __future__ import annotations

from typing import Any

import numpy as np
from rclpy.action import get_action_names_and_types
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import Float64, Float64MultiArray

from ros_blocks.motion.robots import gripper_of
from ros_blocks.nodes.actions import REJECTED, GoalClient, action_type, trajectory_goal
from ros_blocks.nodes.base import BlocksNode

_ACTIONS = "GripperCommand", "ParallelGripperCommand", "FollowJointTrajectory"
# The share of gripper_time that a trajectory for the fingers takes.
_TRAVEL = 0.7


class RosGripper:
    def __init__(self, node: BlocksNode) -> None:
        self._node, settings = node, node.settings
        self.joint, *self.positions = gripper_of(settings)
        name = settings.gripper_action or settings.gripper_topic
        # Resolving checks it too, but does not say which name it refused.
        validate_topic_name(name)
        self._name = node.resolve_topic_name(name)
        self._action: GoalClient | None = None
        self._publisher: Any = None
        if settings.gripper_action:
            action_type(_ACTIONS[0])
        else:
            self._suit_the_listener()

    def close(self) -> None:
        if self._action:
            self._action.close()

    def trouble(self) -> str:
        """Why commands would go unheard, or nothing."""
        if self._publisher:
            if self._publisher.get_subscription_count():
                return ""
            self._suit_the_listener()
            return f"no gripper listens on {self._name}; check gripper_topic"
        self._action = self._action or self._client()
        if not (self._action and self._action.is_ready):
            return f"nothing serves {self._name}; check gripper_action"
        if self._action.kind == "FollowJointTrajectory" and not self.joint:
            return f"{self._name} takes trajectories, so it needs gripper_joint"
        # Fingers that stall on a block abort their goal, which is no fault.
        if self._action.outcome == REJECTED:
            self._action.cancel()
            return f"{self._name} rejected the gripper's goal; check that its controller is active"
        return ""

    def grip(self, closed: bool) -> None:
        position = float(self.positions[closed])
        if self._publisher:
            kind = self._publisher.msg_type
            self._publisher.publish(kind(data=position if kind is Float64 else [position]))
        elif self._action:
            self._action.send(self._goal(self._action.kind, position))

    def _goal(self, kind: str, position: float) -> Any:
        settings = self._node.settings
        if kind == "FollowJointTrajectory":
            times = 0.0, _TRAVEL * settings.gripper_time
            return trajectory_goal([self.joint], times, np.full((2, 1), position))
        goal = action_type(kind).Goal()
        command = goal.command
        if kind == "GripperCommand":
            command.position, command.max_effort = position, settings.gripper_effort
        else:
            command.name = [self.joint] * bool(self.joint)
            command.position, command.effort = [position], [settings.gripper_effort]
        return goal

    def _client(self) -> GoalClient | None:
        types = dict(get_action_names_and_types(self._node)).get(self._name, [])
        kinds = (kind for kind in _ACTIONS if f"control_msgs/action/{kind}" in types)
        return next((GoalClient(self._node, kind, self._name) for kind in kinds), None)

    def _suit_the_listener(self) -> None:
        """A forward command controller takes an array."""
        listeners = self._node.get_subscriptions_info_by_topic(self._name)
        takes_arrays = any(one.topic_type.endswith("/Float64MultiArray") for one in listeners)
        kind = Float64MultiArray if takes_arrays else Float64
        if self._publisher and self._publisher.msg_type is not kind:
            self._node.destroy_publisher(self._publisher)
            self._publisher = None
        self._publisher = self._publisher or self._node.create_publisher(kind, self._name, 10)
