"""The driver and a simulated maker's arm, with real topics and actions between them."""

import random
import time
from functools import partial

import pytest
from std_msgs.msg import String

from ros_blocks import Move, Planner, Settings
from ros_blocks.evaluation import intrusions, makers
from ros_blocks.execution.commands import MoveCommand
from ros_blocks.execution.driver import Driver
from ros_blocks.motion.waypoints import route_of
from ros_blocks.nodes.base import LATCHED, BlocksNode
from ros_blocks.nodes.hardware import RosController
from ros_blocks.nodes.wiring import RosWiring
from ros_blocks.sim.makers import GRIPPERS, NAMES, description_of, simulated_settings
from ros_blocks.sim.robots import robot_for
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block, Obstacle, Scene

CUBE = Block(1, "red", 0.04, (0.45, 0.15, 0.02), 0.3)
MOVE = Move(1, CUBE.position, (0.45, 0.05, 0.02), 0.3, 1, 0.3)


class Bench:
    def __init__(self, kind="GripperCommand", cubes=(CUBE,)):
        settings = Settings().changed(
            simulated_settings("fr3") | {"max_speed": 1, "joint_speed": 1}
        )
        actions = {"one controller": settings.arm_action, "Float64MultiArray": ""}
        settings = settings.changed({"gripper_action": actions.get(kind, settings.gripper_action)})
        self.robot, _ = robot_for(settings, cubes)
        self.wiring, self.reports = RosWiring(self.robot, settings, kind), []
        self.controller, hardware = self.wiring.controller, self.wiring.hardware
        self.driver = Driver(settings, hardware, lambda _, *said: self.reports.append(said))

    def __enter__(self):
        self.wiring.tick(self.driver)
        self.driver.see(Scene((CUBE,)))
        self.driver.take(
            MoveCommand("one", "fr3_link0", 1, 0.04, route_of(MOVE, Pose(), (0, 0, 0)))
        )
        return self

    def __exit__(self, *_):
        self.wiring.close()

    def run(self, until=None):
        deadline = time.monotonic() + 60
        while not (until() if until else not self.driver.moving):
            assert time.monotonic() < deadline, self.driver.trouble
            self.robot.run(0.02)
            self.wiring.tick(self.driver)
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
        "Float64MultiArray",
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
        bench.controller.names.append("another_joint")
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
        bench.controller.is_heard = False
        ((status, why),) = bench.run()
        assert status == "aborted" and "joint_states" in why


def test_a_controller_that_goes_away_is_reported(ros):
    with Bench() as bench:
        bench.run(lambda: bench.robot.outcome is None)
        bench.controller.vanish()
        ((status, why),) = bench.run()
        assert status == "aborted" and ("nothing serves" in why or "short of" in why)


def test_the_description_comes_from_its_topic_where_no_file_is_given(ros):
    text, settings = description_of("ur5e").read_text(), simulated_settings("ur5e")
    node = BlocksNode("described", Settings().changed(settings | {"robot_description": ""}))
    node.create_publisher(String, "/robot_description", LATCHED).publish(String(data=text))
    node.settings = node.with_description(node.settings)
    assert RosController(node).joints() is None and node.settings.robot_description.endswith(
        ".urdf"
    )
    node.destroy_node()


def planner_and_wire(name):
    planner = Planner(Settings().changed(simulated_settings(name) | {"device": "cpu"}))
    return planner, partial(RosWiring, gripper=GRIPPERS[name])


@pytest.mark.parametrize("name", NAMES)
def test_a_makers_arm_stacks_from_the_camera_alone(ros, name):
    outcome, touched, message = makers.run_trial(*planner_and_wire(name), "on", random.Random(2))
    assert (outcome, touched) == ("done", False), message


def test_a_makers_arm_goes_round_a_bottle_that_is_set_in_its_way(ros):
    trial = intrusions.run_trial(*planner_and_wire("fr3"), "bottle", random.Random(2))
    assert (trial.touched, trial.built, trial.claimed) == (False, True, True), trial.message
