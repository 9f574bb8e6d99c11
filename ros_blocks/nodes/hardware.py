"""An arm and a gripper as ROS shows them: a pose topic, TF, and a gripper action or topic."""

from __future__ import annotations

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from std_msgs.msg import Float64, Header

from ros_blocks.io.shots import Lookup
from ros_blocks.nodes import messages
from ros_blocks.nodes.base import BlocksNode
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose
from ros_blocks.world.transforms import MissingTransform

# Seconds. TF with no newer pose of the tool than this is lost.
_TF_AGE = 0.3


class ToolWatch:
    def __init__(self, node: BlocksNode, lookup: Lookup) -> None:
        self._node, self._lookup = node, lookup

    def pose(self) -> Pose | None:
        """None if TF is lost."""
        frames = self._node.settings.target_frame, self._node.settings.tool_frame
        try:
            # Asking for a moment ago fails once TF has stopped, and asking for the newest does not.
            self._lookup(*frames, max(self._node.now() - _TF_AGE, 1e-3))
            return self._lookup(*frames, 0)
        except MissingTransform:
            return None


class RosHardware:
    def __init__(self, node: BlocksNode) -> None:
        self._node, self._settings = node, node.settings
        settings = node.settings
        settings.check_can_drive()
        self._poses = node.create_publisher(PoseStamped, settings.arm_topic, 1)
        self._action = self._positions = None
        if not settings.gripper_action:
            self._positions = node.create_publisher(Float64, settings.gripper_topic, 10)
            return
        try:
            from control_msgs.action import GripperCommand
        except ImportError as error:
            raise InputError("gripper_action needs the control_msgs package; install it") from error
        self._goal = GripperCommand.Goal
        self._action = ActionClient(node, GripperCommand, settings.gripper_action)

    def close(self) -> None:
        if self._action:
            self._action.destroy()

    def trouble(self) -> str:
        """Why commands would go unheard, or nothing."""
        if not self._poses.get_subscription_count():
            return f"no controller listens on {self._poses.topic_name}; check arm_topic"
        if self._action and not self._action.server_is_ready():
            return f"nothing serves {self._settings.gripper_action}; check gripper_action"
        if self._positions and not self._positions.get_subscription_count():
            return f"no gripper listens on {self._positions.topic_name}; check gripper_topic"
        return ""

    def aim(self, pose: Pose) -> None:
        # MoveIt Servo drops a pose with an old stamp, and cartesian_controllers one in any frame
        # but its base link.
        stamp = self._node.get_clock().now().to_msg()
        header = Header(frame_id=self._settings.target_frame.lstrip("/"), stamp=stamp)
        self._poses.publish(PoseStamped(header=header, pose=messages.pose_message(pose)))

    def grip(self, closed: bool) -> None:
        settings = self._settings
        position = float((settings.gripper_positions or (settings.gripper_opening, 0))[closed])
        if self._action:
            goal = self._goal()
            goal.command.position, goal.command.max_effort = position, settings.gripper_effort
            self._action.send_goal_async(goal)
        elif self._positions:
            self._positions.publish(Float64(data=position))
