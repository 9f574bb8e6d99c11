"""An arm and a gripper as ROS shows them: a pose topic and TF, or a trajectory controller."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header

from ros_blocks.io.shots import Lookup
from ros_blocks.motion.robots import have_met
from ros_blocks.nodes import messages
from ros_blocks.nodes.actions import GoalClient, trajectory_goal
from ros_blocks.nodes.base import BlocksNode
from ros_blocks.nodes.gripper import RosGripper
from ros_blocks.nodes.joint_states import JointStates
from ros_blocks.world.pose import Pose
from ros_blocks.world.trajectory import PATH_TOLERANCE, Segment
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
    """For a Cartesian controller."""

    def __init__(self, node: BlocksNode) -> None:
        self._node, self._settings = node, node.settings
        node.settings.check_can_drive()
        self._poses = node.create_publisher(PoseStamped, node.settings.arm_topic, 1)
        self._gripper = RosGripper(node)
        self._states = JointStates(node) if self._gripper.joint else None

    def close(self) -> None:
        self._gripper.close()

    def trouble(self) -> str:
        """Why commands would go unheard, or nothing."""
        if not self._poses.get_subscription_count():
            return f"no controller listens on {self._poses.topic_name}; check arm_topic"
        return self._gripper.trouble()

    def is_empty(self) -> bool:
        return _have_met(self._states, self._gripper)

    def aim(self, pose: Pose) -> None:
        # MoveIt Servo drops a pose with an old stamp, and cartesian_controllers one in any frame
        # but its base link.
        stamp = self._node.get_clock().now().to_msg()
        header = Header(frame_id=self._settings.target_frame.lstrip("/"), stamp=stamp)
        self._poses.publish(PoseStamped(header=header, pose=messages.pose_message(pose)))

    def grip(self, closed: bool) -> None:
        self._gripper.grip(closed)


class RosController:
    """For a joint trajectory controller, which may have the gripper's joint too."""

    def __init__(self, node: BlocksNode) -> None:
        # Imported late, since MuJoCo and trimesh take a second.
        from ros_blocks.motion.arm.arm import described_arm

        self._settings = settings = node.settings
        settings.check_can_drive()
        self._kinematics = described_arm(settings).kinematics
        self._names = [joint.name for joint in self._kinematics.chain]
        self._states, self._gripper = JointStates(node), RosGripper(node)
        self._client = GoalClient(node, "FollowJointTrajectory", settings.arm_action)
        self._has_the_gripper = settings.gripper_action == settings.arm_action

    def close(self) -> None:
        self._client.close()
        self._gripper.close()

    def trouble(self) -> str:
        if not self._client.is_ready:
            return f"nothing serves {self._settings.arm_action}; check arm_action"
        return self._gripper.trouble()

    def joints(self) -> np.ndarray | None:
        return self._states.newest(self._names)

    def pose(self) -> Pose | None:
        """Of tool_frame. None if the joint states are stale."""
        return None if (joints := self.joints()) is None else self._kinematics.forward(joints)

    def is_empty(self) -> bool:
        return _have_met(self._states, self._gripper)

    def follow(self, segment: Segment) -> None:
        names, positions = self._names, np.array(segment.positions)
        if self._has_the_gripper:
            fingers = self._gripper.positions[segment.gripper_closed]
            names, positions = (
                [*names, self._gripper.joint],
                np.insert(positions, len(names), fingers, 1),
            )
        goal = trajectory_goal(names, segment.times, positions, PATH_TOLERANCE)
        # Fingers that hold a block never get where they are told to.
        goal.path_tolerance = goal.path_tolerance[: len(self._names)]
        self._client.send(goal)

    def outcome(self) -> str | None:
        return self._client.outcome

    def cancel(self) -> None:
        self._client.cancel()

    def grip(self, closed: bool) -> None:
        if not self._has_the_gripper:
            self._gripper.grip(closed)
        elif (joints := self.joints()) is not None:
            times = 0.0, self._settings.gripper_time / 2
            self.follow(Segment("grip", times, (tuple(joints),) * 2, closed))


def _have_met(states: JointStates | None, gripper: RosGripper) -> bool:
    position = states.newest([gripper.joint]) if states else None
    return position is not None and have_met(position[0], *gripper.positions)


def arm_of(
    node: BlocksNode, lookup: Lookup
) -> tuple[RosHardware | RosController, ToolWatch | RosController]:
    """What takes the commands, and what tells the tool's pose."""
    if node.settings.arm_action:
        controller = RosController(node)
        return controller, controller
    return RosHardware(node), ToolWatch(node, lookup)
