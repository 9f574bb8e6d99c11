"""The driver and a simulated maker's arm, with real topics and actions between them."""

import itertools
import time

import pytest
from rclpy.action import ActionServer
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Float64MultiArray, String

from ros_blocks import Move, Settings
from ros_blocks.execution.commands import MoveCommand
from ros_blocks.execution.driver import Driver
from ros_blocks.motion.waypoints import route_of
from ros_blocks.nodes import messages
from ros_blocks.nodes.base import LATCHED, BlocksNode
from ros_blocks.nodes.hardware import RosController
from ros_blocks.nodes.simulated_controllers import TrajectoryController, serve_gripper
from ros_blocks.sim.makers import description_of, simulated_settings
from ros_blocks.sim.robots import robot_for
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block, Obstacle, Scene

CUBE = Block(1, "red", 0.04, (0.45, 0.15, 0.02), 0.3)
MOVE = Move(1, CUBE.position, (0.45, 0.05, 0.02), 0.3, 1, 0.3)
SERIALS = itertools.count()


class Bench:
    """Simulated time runs as fast as the messages allow."""

    def __init__(self, kind="GripperCommand", cubes=(CUBE,)):
        space = f"bench_{next(SERIALS)}"
        names = {one: f"{space}/{one}" for one in ("arm_action", "gripper_action", "joint_states")}
        names["gripper_topic"] = f"{space}/commands"
        other = {"one controller": names["arm_action"], "forward": ""}
        names["gripper_action"] = other.get(kind, names["gripper_action"])
        quick = {"max_speed": 1, "joint_speed": 1}
        settings = Settings().changed(simulated_settings("fr3") | names | quick)
        self.robot, _ = robot_for(settings, cubes)
        self.server = BlocksNode(f"{space}_robot", settings)
        self.client = BlocksNode(f"{space}_arm", settings)
        self.controller = TrajectoryController(self.server, self.robot)
        if kind == "forward":
            topic, grip = settings.gripper_topic, lambda to: self.robot.grip(to.data[0])
            self.server.create_subscription(Float64MultiArray, topic, grip, 10)
        else:
            serve_gripper(self.server, self.robot, kind)
        self.hardware, self.reports, self.is_heard = RosController(self.client), [], True
        self.driver = Driver(settings, self.hardware, lambda _, *said: self.reports.append(said))
        self.executor = SingleThreadedExecutor()
        for node in self.server, self.client:
            self.executor.add_node(node)

    def __enter__(self):
        self.run(lambda: not self.driver.trouble)
        self.driver.see(Scene((CUBE,)))
        self.driver.take(
            MoveCommand("one", "fr3_link0", 1, 0.04, route_of(MOVE, Pose(), (0, 0, 0)))
        )
        return self

    def __exit__(self, *_):
        self.executor.shutdown()
        for node in self.server, self.client:
            node.destroy_node()

    def run(self, until=None):
        deadline, hardware = time.monotonic() + 60, self.hardware
        while not (until() if until else not self.driver.moving):
            assert time.monotonic() < deadline, self.driver.trouble
            self.robot.run(0.02)
            if self.is_heard:
                self.controller.publish(messages.header_of("", self.robot.time))
            for _ in range(4):
                self.executor.spin_once(0.0005)
            self.driver.tick(
                self.robot.time, hardware.pose(), hardware.trouble(), hardware.is_empty()
            )
        return self.reports[-1:]

    def stands_still(self):
        start = self.robot.time
        self.run(lambda: self.robot.time > start + 0.6)
        before = self.robot.joints()
        self.run(lambda: self.robot.time > start + 1.2)
        return abs(self.robot.joints() - before).max() < 1e-3


@pytest.mark.parametrize(
    "kind",
    [
        "GripperCommand",
        "ParallelGripperCommand",
        "FollowJointTrajectory",
        "one controller",
        "forward",
    ],
)
def test_a_move_is_made_with_each_kind_of_gripper(ros, kind):
    with Bench(kind) as bench:
        assert bench.run() == [("done", "")]
        assert bench.robot.position_of(1) == pytest.approx(MOVE.to, abs=0.002)


def test_fingers_that_close_on_nothing_are_a_failed_grasp(ros):
    with Bench(cubes=()) as bench:
        assert bench.run() == [("failed", "the fingers closed on nothing, so it went back")]


def test_a_withdrawn_move_is_cancelled_at_the_controller(ros):
    with Bench() as bench:
        bench.run(lambda: bench.robot.position_of(1)[2] > 0.04)
        bench.driver.withdraw("one")
        assert bench.stands_still() and bench.robot.holds(1)
        bench.driver.see(Scene())
        bench.driver.park()
        bench.run()
        assert bench.robot.position_of(1) == pytest.approx(MOVE.start, abs=0.002)


def test_a_rejected_goal_is_reported(ros):
    with Bench() as bench:
        bench.controller._names.append("another_joint")
        ((status, why),) = bench.run()
        assert status == "aborted" and "rejected" in why


def test_an_arm_that_is_held_back_is_not_reported_done(ros):
    with Bench() as bench:
        bench.robot.intrude(Obstacle((0.45, 0.15, 0.07), (0.2, 0.2, 0.02)))
        ((status, why),) = bench.run()
        assert status == "aborted" and ("tolerance" in why or "short of" in why)


def test_stale_joint_states_halt_it(ros):
    with Bench() as bench:
        bench.run(lambda: bench.robot.outcome is None)
        bench.is_heard = False
        time.sleep(0.35)
        ((status, why),) = bench.run()
        assert status == "aborted" and "joint_states" in why


def test_a_controller_that_goes_away_is_reported(ros):
    with Bench() as bench:
        bench.run(lambda: bench.robot.outcome is None)
        for server in [one for one in bench.server.waitables if isinstance(one, ActionServer)]:
            server.destroy()
        bench.robot.cancel()
        bench.controller._running = None
        ((status, why),) = bench.run()
        assert status == "aborted" and ("nothing serves" in why or "short of" in why)


def test_the_description_comes_from_its_topic_where_no_file_is_given(ros):
    text, settings = description_of("ur5e").read_text(), simulated_settings("ur5e")
    node = BlocksNode("described", Settings().changed(settings | {"robot_description": ""}))
    node.create_publisher(String, "/robot_description", LATCHED).publish(String(data=text))
    node.await_description()
    assert RosController(node).joints() is None and node.settings.robot_description.endswith(
        ".urdf"
    )
    node.destroy_node()
