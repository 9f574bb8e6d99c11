"""One running stack, spoken to over real topics."""

import json
import math
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pexpect
import pytest
from action_msgs.msg import GoalStatus
from live import cloud_message, user_of, xyz
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import String
from tables import CAMERA, SIZE, TABLE, capture, cube

from ros_blocks import Client, Cloud, Settings, msg
from ros_blocks.action import FollowInstruction
from ros_blocks.nodes.messages import pose_of
from ros_blocks.world.arrangements import row

RED, BLUE, GREEN = TABLE.blocks
RED_ON_BLUE = "Put the red block on the blue block."


@pytest.fixture(scope="module")
def stack(ros):
    with user_of("--block-size", SIZE, "--stale-after", 3) as user:
        user.camera = user.node.create_publisher(PointCloud2, "points", 2)
        user.planner_ready()
        user.first_answer = user.say(RED_ON_BLUE)
        user.until(user.camera.get_subscription_count, 180)
        yield user


@pytest.fixture
def user(stack):
    show(stack, TABLE.blocks)
    stack.say("Stop.")
    return stack


def show(user, blocks):
    user.stream(user.camera, cloud_message(capture(blocks)))
    return user.fresh_scene()


def send_goal(user, instruction, plan_only=False):
    client = ActionClient(user.node, FollowInstruction, "follow_instruction")
    user.until(client.server_is_ready)
    user.idle(0.3)
    feedback = []
    goal = FollowInstruction.Goal(instruction=instruction, plan_only=plan_only)
    sent = client.send_goal_async(goal, feedback.append)
    user.until(sent.done)
    return sent.result(), sent.result().get_result_async(), feedback


def refused(user, instruction):
    poses = len(user.heard["target_pose"]), len(user.heard["pick_pose"])
    plan = user.say(instruction)
    assert not plan.moves
    assert (len(user.heard["target_pose"]), len(user.heard["pick_pose"])) == poses
    return plan


def test_before_any_cloud_there_is_no_scene(stack):
    assert stack.first_answer.status == "no_scene"


def test_poses_are_the_tools_in_the_clouds_frame(user):
    assert user.say(RED_ON_BLUE).status == "ok"
    pick, target, move = (user.heard[topic][-1] for topic in ("pick_pose", "target_pose", "move"))
    assert pick.header == target.header == move.header
    assert pick.header.frame_id == "camera"
    assert (pick.pose, target.pose) == (move.pick_pose, move.target_pose)
    grasp, release = (CAMERA.pose @ pose_of(pose.pose) for pose in (pick, target))
    assert math.dist(grasp.position, RED.position) < 0.002
    assert math.dist(release.position, np.add(BLUE.position, (0, 0, SIZE))) < 0.004
    assert grasp.rotation.apply([0, 0, 1]) == pytest.approx([0, 0, -1], abs=0.01)
    x, y, _ = grasp.rotation.apply([1, 0, 0])
    assert math.atan2(y, x) == pytest.approx(RED.yaw, abs=0.05)
    assert xyz(move.waypoints[1].pose.position) == xyz(pick.pose.position)


def test_the_id_tensor_and_the_markers_show_every_block(user):
    scene = user.fresh_scene()
    world = user.heard["world"][-1]
    assert len(world.ids) == world.layers * world.rows * world.columns
    assert set(world.ids) == {0, *(block.id for block in scene.blocks)}
    texts = {marker.text for array in user.heard["markers"] for marker in array.markers}
    assert all(any(block.label in text for text in texts) for block in scene.blocks)


def test_each_of_a_burst_of_instructions_gets_one_answer(user):
    count = len(user.heard["plan"])
    texts = [RED_ON_BLUE, "", "hello", "x" * 5000] * 25
    for text in texts:
        user.instructions.publish(String(data=text))
    user.until(lambda: len(user.heard["plan"]) >= count + len(texts))
    user.idle(0.3)
    assert [plan.instruction for plan in user.heard["plan"][count:]] == texts


def test_a_stop_overtakes_the_instructions_that_wait(user):
    count = len(user.heard["plan"])
    for text in [*[RED_ON_BLUE] * 60, "Whoa, hold on!"]:
        user.instructions.publish(String(data=text))
    user.until(lambda: len(user.heard["plan"]) == count + 61)
    user.idle(0.2)
    assert [plan.status for plan in user.heard["plan"][-30:]] == ["cancelled"] * 30
    assert user.heard["move"][-1].withdrawn


def test_a_reply_completes_an_ambiguous_order(user):
    show(user, [*TABLE.blocks, cube("blue", 0.15, 0.2)])
    assert refused(user, RED_ON_BLUE).status == "ambiguous"
    (move,) = user.say("the left one").moves
    assert math.dist(xyz(move.to)[:2], xyz(move.start)[:2]) == pytest.approx(0.255, abs=0.005)


def test_the_client_plans_follows_and_cancels(user):
    with Client(user.namespace) as client, ThreadPoolExecutor() as pool:

        def answer(*call):
            future = pool.submit(*call)
            user.until(future.done)
            return future.result()

        assert len(answer(client.scene).blocks) == 3
        assert answer(client.plan, RED_ON_BLUE).message == "red onto blue"
        told = []
        following = pool.submit(client.follow, RED_ON_BLUE, told.append)
        user.until(lambda: told)
        answer(client.cancel)
        assert answer(following.result).status == "cancelled"
    assert (told[0].step, told[0].steps) == (1, 1)


def test_a_question_during_a_move_succeeds_and_says_what_it_is_about(user):
    (green,) = (block.id for block in user.heard["scene"][-1].blocks if block.label == "green")
    user.say(RED_ON_BLUE)
    move, outcomes = user.heard["move"][-1], len(user.heard["outcome"])
    user.results.publish(msg.MoveResult(id=move.id, status="started"))
    _, result, _ = send_goal(user, "Where is the green block?")
    user.until(result.done)
    assert result.result().status == GoalStatus.STATUS_SUCCEEDED
    with Client(user.namespace) as client, ThreadPoolExecutor() as pool:
        said = pool.submit(client.say, "Where is the green block?")
        followed = pool.submit(client.follow, "Where is green?")
        user.until(lambda: said.done() and followed.done())
    assert said.result()[0].about == followed.result().about == (green,)
    assert (user.heard["move"][-1], len(user.heard["outcome"])) == (move, outcomes)


def test_a_block_that_is_to_stay_in_the_air_gets_no_target_pose(user):
    poses = len(user.heard["target_pose"])
    assert user.say("Pick up the red block.").status == "ok"
    assert user.heard["move"][-1].waypoints[-1].name == "lift"
    assert len(user.heard["target_pose"]) == poses


def test_the_debug_image_outlines_the_blocks(user):
    images = []
    subscription = user.node.create_subscription(Image, "debug_image", images.append, 1)
    user.until(lambda: images)
    user.node.destroy_subscription(subscription)
    pixels = np.frombuffer(images[0].data, np.uint8).reshape(images[0].height, -1, 3).astype(int)
    assert (pixels[..., 1:].min(2) - pixels[..., 0] > 130).sum() > 150


def test_bad_instructions_give_no_pose(user):
    assert "empty" in refused(user, " ").message
    assert refused(user, "Put the pink block on the blue block.").status == "not_found"
    show(user, [*TABLE.blocks, cube("blue", 0.15, 0.2)])
    assert refused(user, RED_ON_BLUE).status == "ambiguous"


@pytest.mark.parametrize("cause", ["empty", "malformed", "table"])
def test_a_bad_cloud_is_named_and_the_next_good_one_works(user, cause):
    noise = np.random.default_rng(0).uniform(0.2, 2, (20_000, 3))
    message = PointCloud2() if cause == "empty" else cloud_message(Cloud(noise))
    if cause == "malformed":
        message.width += 1000
    user.stream(user.camera, message)
    user.diagnosed("scene", cause)
    plan = refused(user, RED_ON_BLUE)
    assert plan.status == "no_scene"
    assert cause in plan.message
    show(user, TABLE.blocks)
    assert user.say(RED_ON_BLUE).status == "ok"


def test_a_stale_scene_is_refused(user):
    user.on_tick = lambda: None
    user.diagnosed("planning", "stale")
    user.diagnosed("camera", "no cloud arrives")
    assert refused(user, RED_ON_BLUE).status == "no_scene"


def test_a_new_instruction_withdraws_a_move_until_a_controller_takes_one_up(user):
    user.say(RED_ON_BLUE)
    first = user.heard["move"][-1]
    user.say("Put green on blue.")
    withdrawal, second = user.heard["move"][-2:]
    assert (withdrawal.id, withdrawal.withdrawn) == (first.id, True)
    user.results.publish(msg.MoveResult(id=second.id, status="started"))
    user.idle(0.5)
    assert refused(user, RED_ON_BLUE).status == "busy"
    assert user.say("Stop!").status == "cancelled"
    assert (user.heard["move"][-1].id, user.heard["move"][-1].withdrawn) == (second.id, True)


def test_the_action_ends_when_the_camera_sees_the_move(user):
    _, result, feedback = send_goal(user, RED_ON_BLUE)
    user.until(lambda: feedback)
    assert not result.done()
    show(user, [replace(RED, position=(*BLUE.position[:2], 1.5 * SIZE), yaw=0), BLUE, GREEN])
    user.until(result.done)
    assert result.result().status == GoalStatus.STATUS_SUCCEEDED


def test_the_action_can_be_cancelled_or_only_plan(user):
    handle, result, _ = send_goal(user, RED_ON_BLUE)
    handle.cancel_goal_async()
    user.until(result.done)
    assert result.result().result.plan.status == "cancelled"
    user.until(lambda: user.heard["move"][-1].withdrawn)
    moves = len(user.heard["move"])
    _, result, _ = send_goal(user, RED_ON_BLUE, plan_only=True)
    user.until(result.done)
    user.idle(0.2)
    assert len(result.result().result.plan.moves) == 1
    assert len(user.heard["move"]) == moves


def test_a_controllers_failure_is_retried_and_then_fails_the_action(user):
    _, result, feedback = send_goal(user, RED_ON_BLUE)
    user.until(lambda: feedback and not user.heard["move"][-1].withdrawn)
    ids = []
    for _ in range(1 + Settings.retries):
        user.until(lambda: user.heard["move"][-1].id not in ids)
        ids.append(user.heard["move"][-1].id)
        user.results.publish(msg.MoveResult(id=ids[-1], status="failed", message="it slipped"))
    user.until(result.done)
    assert result.result().status == GoalStatus.STATUS_ABORTED
    assert "it slipped" in result.result().result.plan.message


def test_the_released_topics_and_parameters_are_all_there(user):
    interface = json.loads(
        (Path(__file__).parents[1] / "released/fe80ba9/interface.json").read_text()
    )
    names = [name for name in interface["settings"] if name != "catalogue"]
    for node in ("perception", "planner"):
        answer = user.call(
            GetParameters, f"{node}/get_parameters", names=[*names, "config", "autostart"]
        )
        assert len(answer.values) == len(names) + 2
    released = {
        "std_msgs/msg/String": "scene_problem heartbeat",
        "ros_blocks/msg/Plan": "plan outcome",
        "geometry_msgs/msg/PoseStamped": "pick_pose target_pose",
        "ros_blocks/msg/Move": "move",
        "geometry_msgs/msg/PoseArray": "waypoints",
        "ros_blocks/msg/Scene": "scene",
        "ros_blocks/msg/World": "world",
        "visualization_msgs/msg/MarkerArray": "markers",
        "sensor_msgs/msg/Image": "debug_image",
    }
    for kind, topics in released.items():
        for topic in topics.split():
            publishers = user.node.get_publishers_info_by_topic(f"{user.namespace}/{topic}")
            assert {one.topic_type for one in publishers} == {kind}, topic


def test_say_stop_withdraws_the_move_and_loads_no_network(user):
    assert user.say(RED_ON_BLUE).status == "ok"
    command = [sys.executable, "-X", "importtime", "-m", "ros_blocks", "say", "stop"]
    with ThreadPoolExecutor() as pool:
        flags = ["--namespace", user.namespace]
        said = pool.submit(subprocess.run, command + flags, capture_output=True, text=True)
        user.until(lambda: said.done() and user.heard["move"][-1].withdrawn)
    assert "cancelled" in said.result().stdout
    assert not re.search(r"\| +(torch|onnxruntime|scipy|numba)$", said.result().stderr, re.M)


def test_the_goal_topic_and_the_action_take_goals(user):
    goals = user.node.create_publisher(String, "goal", 10)
    user.until(goals.get_subscription_count)
    user.idle(0.3)

    def answer(goal):
        count = len(user.heard["plan"])
        goals.publish(String(data=goal if isinstance(goal, str) else json.dumps(goal)))
        user.until(lambda: len(user.heard["plan"]) > count)
        return user.heard["plan"][-1]

    assert len(answer({"structures": [{"shape": "tower", "size": 3}]}).moves) == 2
    assert answer("{tower").status == "bad_input"
    satisfied = answer({"take_apart": "all"})
    assert (satisfied.status, len(satisfied.moves)) == ("ok", 0)
    user.until(
        lambda: user.heard["outcome"] and user.heard["outcome"][-1].message == satisfied.message
    )
    with Client(user.namespace) as client, ThreadPoolExecutor() as pool:
        planned = pool.submit(client.plan, row(3))
        user.until(planned.done)
    assert len(planned.result().moves) == 2


def test_say_with_no_words_is_a_prompt_that_remembers(user):
    def session(*keys_and_replies):
        flags = ["-m", "ros_blocks", "say", "--namespace", user.namespace]
        with pexpect.spawn(sys.executable, flags, encoding="utf-8", timeout=20) as terminal:
            for keys, reply in (("", ">"), *keys_and_replies, ("\x04", pexpect.EOF)):
                terminal.send(keys)
                terminal.expect(reply)
        return terminal.exitstatus

    first = (f"{RED_ON_BLUE}\r", "ok: red onto blue"), ("\x03", "Stopped by a later")
    for keys in first, [("\x1b[A\r", "ok: red onto blue")]:
        with ThreadPoolExecutor(1) as pool:
            typed = pool.submit(session, *keys)
            user.until(typed.done)
        assert typed.result() == 0
    assert [move.withdrawn for move in user.heard["move"][-3:]] == [False, True, False]
