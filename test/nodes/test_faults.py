"""Faults over real topics: each instruction is answered, and the stack recovers unaided."""

import json
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from live import User, cloud_message, tf_message, user_of, xyz
from rcl_interfaces.srv import SetParameters
from rclpy import Parameter
from rclpy.action import ActionClient
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from tables import CAMERA, SIZE, TABLE, capture
from tf2_msgs.msg import TFMessage

from ros_blocks import Client
from ros_blocks.action import FollowInstruction
from ros_blocks.io.bags.writer import points_message, write_mcap
from ros_blocks.nodes.messages import header_of
from ros_blocks.sim.tables import CONFIG

RED, RED_ON_BLUE = TABLE.blocks[0], "Put the red block on the blue block."


@pytest.fixture(scope="module")
def stack(ros):
    with user_of("--block-size", SIZE) as user:
        user.camera = user.node.create_publisher(PointCloud2, "points", 2)
        user.planner_ready()
        yield user


@pytest.fixture
def user(stack):
    stack.stream(stack.camera, cloud_message(capture(TABLE.blocks)))
    stack.fresh_scene()
    return stack


def assert_works(user):
    user.fresh_scene()
    plan = user.say(RED_ON_BLUE)
    assert plan.status == "ok", plan.message
    pick = CAMERA.pose.apply(xyz(user.heard["pick_pose"][-1].pose.position))
    assert math.dist(pick, RED.position) < 0.003


def change(user, node, label):
    transition = Transition(label=label)
    assert user.call(ChangeState, f"{node}/change_state", transition=transition).success


def set_parameter(user, node, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return user.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]


def doctor(user, *flags):
    command = [
        sys.executable,
        "-m",
        "ros_blocks",
        "doctor",
        "--json",
        "--namespace",
        user.namespace,
    ]
    process = subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True)
    user.until(lambda: process.poll() is not None, 120)
    findings = map(json.loads, process.communicate()[0].splitlines())
    by_check = {finding["check"]: finding for finding in findings}
    faults = [name for name, finding in by_check.items() if finding["verdict"] == "fault"]
    assert process.returncode == bool(faults)
    # On a busy machine, this test's own camera skips clouds.
    return [name for name in faults if name != "loss rate"], by_check


def test_a_camera_that_stops_withdraws_the_move_and_may_return(user):
    assert_works(user)
    camera, user.on_tick = user.on_tick, lambda: None
    user.until(lambda: user.heard["move"][-1].withdrawn)
    assert user.say(RED_ON_BLUE).status == "no_scene"
    user.on_tick = camera
    assert_works(user)


def test_the_frame_and_the_resolution_may_change(user):
    assert_works(user)
    cloud = capture(TABLE.blocks, camera=replace(CAMERA, width=848, height=480))
    user.stream(user.camera, cloud_message(replace(cloud, frame_id="other")))
    user.until(lambda: user.heard["move"][-1].withdrawn)
    user.until(lambda: any("frame changed" in one.message for one in user.heard["outcome"]))
    assert_works(user)
    assert user.heard["pick_pose"][-1].header.frame_id == "other"


def test_a_killed_planner_is_answered_for_and_comes_back(user):
    assert_works(user)
    action = ActionClient(user.node, FollowInstruction, "follow_instruction")
    user.until(action.server_is_ready)
    user.idle(0.5)
    goal = FollowInstruction.Goal(instruction=RED_ON_BLUE)
    accepted = action.send_goal_async(goal)
    user.until(accepted.done)
    result = accepted.result().get_result_async()
    user.idle(0.5)
    moves = len(user.heard["move"])
    user.kill("planner")
    too_late = action.send_goal_async(goal)
    plan = user.say("Put green on blue.")
    assert (plan.status, "planner node is down" in plan.message) == ("failed", True)
    user.until(lambda: result.done() and too_late.done())
    assert (result.result().result.plan.status, too_late.result().accepted) == ("failed", False)
    action.destroy()
    del user.diagnostics["planning"]
    user.planner_ready()
    assert len(user.heard["move"]) == moves
    assert_works(user)


def test_each_instruction_gets_one_answer_while_the_planner_comes_back(user):
    assert_works(user)
    user.kill("planner")
    earlier, sent = len(user.heard["plan"]), []

    def answers():
        return user.heard["plan"][earlier:]

    while not any(plan.status == "answered" for plan in answers()):
        sent.append("What do you see?" + " " * len(sent))
        user.instructions.publish(String(data=sent[-1]))
        user.idle(0.1)
        assert len(sent) < 900
    user.until(lambda: len(answers()) >= len(sent))
    user.idle(2)
    assert sorted(plan.instruction for plan in answers()) == sent


def test_live_settings_are_checked_and_take_effect(user):
    assert "0 to 1" in set_parameter(user, "planner", "min_confidence", 7).reason
    assert "cannot change live" in set_parameter(user, "planner", "device", "auto").reason
    assert set_parameter(user, "planner", "min_confidence", 1).successful
    assert "Do you mean: red onto blue" in user.say(RED_ON_BLUE).message
    assert user.say("Yes.").message == "red onto blue"
    with Client(user.namespace) as client, ThreadPoolExecutor() as pool:
        asked = pool.submit(client.follow, "Put green on blue.")
        user.until(asked.done)
        assert "Do you mean" in asked.result().message
        agreed = pool.submit(client.follow, "yes")
        user.until(lambda: user.heard["plan"][-1].message == "green onto blue")
        user.say("Stop.")
        user.until(agreed.done)
    assert set_parameter(user, "planner", "min_confidence", 0.7).successful
    assert_works(user)


def test_the_lifecycle_withdraws_refuses_and_starts_anew(user):
    assert user.call(GetState, "planner/get_state").current_state.label == "active"
    assert_works(user)
    change(user, "planner", "deactivate")
    assert "not active" in user.say(RED_ON_BLUE).message
    assert user.heard["move"][-1].withdrawn
    change(user, "perception", "deactivate")
    for node in ("planner", "perception"):
        for label in ("cleanup", "configure", "activate"):
            change(user, node, label)
    user.idle(1)
    assert_works(user)


def test_the_doctor_finds_the_blocks_or_names_the_fault(user):
    faults, findings = doctor(user)
    assert not faults, findings
    assert "red" in findings["blocks"]["message"]
    faults, findings = doctor(user, "--target-frame", "base", "--models", "absent")
    assert faults == ["models", "TF"]
    assert "calibrate" in findings["TF"]["message"]


def test_replay_plays_a_bag_to_the_live_stack(user, tmp_path):
    user.on_tick = lambda: None
    cloud = capture(TABLE.blocks[:2])
    clouds = [(t, "/cam", points_message(replace(cloud, stamp=t))) for t in (5.0, 5.2, 5.4)]
    write_mcap(tmp_path / "two.mcap", clouds)
    flags = "--live", "--namespace", user.namespace, "--at", "0.1", "Put green on blue."
    player = subprocess.Popen(
        [sys.executable, "-m", "ros_blocks", "replay", tmp_path / "two.mcap", *flags]
    )
    user.until(lambda: player.poll() is not None)
    assert (player.returncode, user.heard["plan"][-1].status) == (0, "not_found")


# "cpu:0" is torch's way to run, as a GPU's is.
FULL_GPU = """
import torch
from ros_blocks.inference import runtime
from ros_blocks.inference.networks.parser import ParserNetwork
runtime.choose_device = lambda _: runtime.Device("cpu:0")
read = ParserNetwork.read
def until_full(self, hints, *spelt):
    if hints.shape[1] == 6 and not torch.jit.is_tracing():
        raise torch.cuda.OutOfMemoryError
    return read(self, hints, *spelt)
ParserNetwork.read = until_full
"""


def test_late_tf_a_paused_clock_a_jump_back_and_a_full_gpu(ros):
    flags = "--block-size", SIZE, "--target-frame", "base", "--use-sim-time"
    with user_of("--only", "perception", *flags) as user:
        user.start_node("planner", "-p", "use_sim_time:=true", before=FULL_GPU)
        camera = user.node.create_publisher(PointCloud2, "points", 2)
        clock = user.node.create_publisher(Clock, "/clock", 1)
        tf = user.node.create_publisher(TFMessage, "/tf", 100)
        message, time = cloud_message(capture(TABLE.blocks)), {"now": 50.0, "late": 0.2}

        def play():
            time["now"] += 0.2
            message.header = header_of("camera", time["now"])
            clock.publish(Clock(clock=message.header.stamp))
            camera.publish(message)
            known = header_of("", time["now"] - time["late"]).stamp
            tf.publish(tf_message("base", "camera", CAMERA.pose, known))

        def assert_recovers():
            user.idle(1)
            user.until(lambda: abs(user.heard["scene"][-1].header.stamp.sec - time["now"]) < 2)
            user.diagnosed("planning", "ready")
            assert user.say("Please put red on blue.").status == "ok"
            assert math.dist(xyz(user.heard["pick_pose"][-1].pose.position), RED.position) < 0.003

        user.on_tick = play
        user.diagnosed("planning", "ready")
        assert_recovers()
        assert "out of memory" in user.output()

        user.on_tick = lambda: None
        user.idle(2.5)
        assert not user.heard["move"][-1].withdrawn
        time["now"], user.on_tick = 45.0, play
        user.until(lambda: user.heard["move"][-1].withdrawn)
        assert_recovers()

        time["late"] = 30
        user.diagnosed("planning", "TF")
        assert user.say(RED_ON_BLUE).status == "no_scene"
        time["late"] = 0.2
        assert_recovers()


@pytest.mark.parametrize(
    ("flag", "before", "cause"),
    [
        ("arm_topic:=/my-ctl/target", "pass", "arm_topic is '/my-ctl/target'"),
        ("gripper_action:=9grip", "pass", "gripper_action is '9grip'"),
        (
            "flat:=true",
            "import ros_blocks.nodes.hardware as h; h.RosHardware.__init__ = int",
            "TypeError",
        ),
    ],
)
def test_any_error_at_start_up_ends_the_node_with_its_cause(ros, flag, before, cause):
    user = User()
    user.start_node("arm", "-p", f"config:={CONFIG}", "-p", flag, before=before)
    user.until(lambda: user.processes[0].poll() is not None)
    statuses, output = user.close()
    assert (statuses, cause in output, "Traceback" in output) == ([2], True, False), output


DEFECT = """
from ros_blocks.language.parser import Parser
parse = Parser.parse
Parser.parse = lambda self, words, *more: 1 / 0 if "whoa" in words else parse(self, words, *more)
"""
SLOW = """
import time
from ros_blocks.pipeline import achieving
describe = achieving.describe_moves
achieving.describe_moves = lambda *given: time.sleep(2.5) or describe(*given)
"""


@contextmanager
def user_of_a_planner_with(fault):
    user = User()
    try:
        user.start("--only", "perception", "--block-size", SIZE)
        user.start_node("planner", before=fault)
        camera = user.node.create_publisher(PointCloud2, "points", 2)
        user.stream(camera, cloud_message(capture(TABLE.blocks)))
        user.planner_ready()
        yield user
    finally:
        user.close()


def test_a_defect_in_the_planner_is_logged_and_withdraws_the_move(ros):
    with user_of_a_planner_with(DEFECT) as user:
        assert_works(user)
        assert user.say("Whoa!").status == "failed"
        assert user.heard["move"][-1].withdrawn
        user.diagnosed("planning", "ZeroDivisionError")
        assert "Traceback" in user.output()
        assert user.say(RED_ON_BLUE).status == "ok"


def test_planning_for_longer_than_stale_after_is_not_blamed_on_the_camera(ros):
    with user_of_a_planner_with(SLOW) as user:
        user.fresh_scene()
        assert user.say(RED_ON_BLUE).status == "ok"
        user.idle(0.5)
        assert not user.heard["move"][-1].withdrawn
        user.on_tick = lambda: None
        assert "stale" in user.until(lambda: user.heard["outcome"])[-1].message
