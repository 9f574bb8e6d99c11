"""The simulator's controllers, behind the topics and actions that real ones have."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray, Header
from tf2_msgs.msg import TFMessage

from ros_blocks.io.point_fields import seconds_of
from ros_blocks.nodes import messages
from ros_blocks.nodes.actions import action_type
from ros_blocks.nodes.base import BlocksNode
from ros_blocks.sim.tables import BASE_FRAME, TOOL_FRAME

if TYPE_CHECKING:
    from ros_blocks.sim.described import DescribedRobot
    from ros_blocks.sim.robot import SimulatedRobot
    from ros_blocks.sim.world import World


def serve_gripper(node: BlocksNode, robot: World, kind: str) -> None:
    """`kind` is the type of `gripper_action`, or with none, of `gripper_topic`."""
    settings = node.settings
    carries = Float64MultiArray if kind == "Float64MultiArray" else Float64
    node.create_subscription(
        carries, settings.gripper_topic, lambda to: robot.grip(float(np.ravel(to.data)[0])), 10
    )

    def on_goal(handle: Any) -> Any:
        goal = handle.request
        if kind == "FollowJointTrajectory":
            robot.grip(goal.trajectory.points[-1].positions[0])
        else:
            robot.grip(float(np.ravel(goal.command.position)[0]))
        handle.succeed()
        return action_type(kind).Result()

    if settings.gripper_action not in ("", settings.arm_action):
        ActionServer(node, action_type(kind), settings.gripper_action, on_goal)


class CartesianController:
    def __init__(self, node: BlocksNode, robot: SimulatedRobot) -> None:
        self._robot = robot
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        node.create_subscription(PoseStamped, node.settings.arm_topic, self._on_target, 1)

    def publish(self, header: Header) -> None:
        self._tf.publish(messages.tf_message(header, TOOL_FRAME, self._robot.tool()))

    def _on_target(self, target: PoseStamped) -> None:
        """As cartesian_controllers do, it ignores a pose in another frame, or with a NaN."""
        pose = messages.pose_of(target.pose)
        if target.header.frame_id == BASE_FRAME and pose.is_valid:
            self._robot.aim(pose)


class TrajectoryController:
    """It rejects, preempts, cancels and aborts as a joint_trajectory_controller does."""

    def __init__(self, node: BlocksNode, robot: DescribedRobot) -> None:
        settings, self._robot = node.settings, robot
        self.names = robot.names[: None if settings.gripper_action == settings.arm_action else -1]
        self.is_heard = True
        """False keeps the joint states back. For trials."""
        self._states = node.create_publisher(JointState, settings.joint_states, 10)
        self._action = action_type("FollowJointTrajectory")
        self._running: tuple[Any, Future] | None = None
        self._server = ActionServer(
            node,
            self._action,
            settings.arm_action,
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._on_goal,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def publish(self, header: Header) -> None:
        robot = self._robot
        state = JointState(header=header, name=robot.names, position=robot.joints().tolist())
        if self.is_heard:
            self._states.publish(state)
        if self._running and self._running[0].is_cancel_requested:
            robot.cancel()
        if robot.outcome is not None:
            self._end(robot.outcome)

    def vanish(self) -> None:
        """As when its process dies. For trials."""
        self._server.destroy()
        self._running = None
        self._robot.cancel()

    def _on_goal(self, goal: Any) -> GoalResponse:
        points = goal.trajectory.points
        times = [seconds_of(point.time_from_start) for point in points]
        is_valid = (
            sorted(goal.trajectory.joint_names) == sorted(self.names)
            and all(len(point.positions) == len(self.names) for point in points)
            and bool(points)
            and (np.diff(times) > 0).all()
            and not any(points[-1].velocities)
        )
        return GoalResponse.ACCEPT if is_valid else GoalResponse.REJECT

    async def _execute(self, handle: Any) -> Any:
        self._end("another goal took its place")
        goal, count = handle.request, len(self._robot.names) - 1
        columns = [goal.trajectory.joint_names.index(name) for name in self.names]
        positions = np.array([point.positions for point in goal.trajectory.points])[:, columns]
        times = [seconds_of(point.time_from_start) for point in goal.trajectory.points]
        tolerance = min(
            (one.position for one in goal.path_tolerance if one.position), default=np.inf
        )
        self._robot.follow(times, positions[:, :count], tolerance)
        for position in positions[-1, count:]:
            self._robot.grip(position)
        self._running = _, ended = handle, Future()
        why = await ended
        is_cancelled = handle.is_cancel_requested
        (handle.canceled if is_cancelled else handle.abort if why else handle.succeed)()
        code = self._action.Result.PATH_TOLERANCE_VIOLATED * bool(why and not is_cancelled)
        return self._action.Result(error_code=code, error_string=why)

    def _end(self, why: str) -> None:
        running, self._running = self._running, None
        if running:
            running[1].set_result(why)
