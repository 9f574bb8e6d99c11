"""The loop in physics: in one thread, and over real topics."""

import json
import math
import random
import subprocess
import sys

import pytest
from live import user_of, xyz
from PIL import Image
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from ros_blocks import Planner, load_settings
from ros_blocks.arm.mount import Mount, read_mount, write_mount
from ros_blocks.evaluation.arm import calibration_error, run_trial
from ros_blocks.policy.agent import Agent
from ros_blocks.policy.choices import Choice, Primitive
from ros_blocks.sim.episodes import play
from ros_blocks.sim.errands import Trip
from ros_blocks.sim.mishaps import SLIP
from ros_blocks.sim.tables import CAMERA, CONFIG, DEMO_CUBES
from ros_blocks.sim.tasks import Goal

RED_ON_BLUE = "Put the red block on the blue block."
SLIPPERY = Trip(DEMO_CUBES, [Goal(1, (2,))], (1, 1, 1), {0: SLIP}, 0)


@pytest.fixture(scope="module")
def robots_planner():
    return Planner(load_settings(CONFIG).changed({"device": "cpu"}))


@pytest.mark.parametrize("kind", ["gap", "dropped"])
def test_a_trial_ends_as_it_was_asked_to(robots_planner, kind):
    trial = run_trial(robots_planner, "test", 0, kind, random.Random(1))
    assert (trial.cause, trial.claimed) == ("", True)


def test_calibration_recovers_the_camera_and_is_stored(tmp_path):
    assert calibration_error(load_settings(CONFIG), random.Random(0)) < 0.003
    write_mount(tmp_path / "mount.json", Mount("base", "camera", CAMERA), 0.001)
    stored = read_mount(tmp_path / "mount.json")
    assert (stored.parent, stored.child) == ("base", "camera")
    assert stored.pose.position == pytest.approx(CAMERA.position, abs=1e-6)


def test_the_learned_follower_sees_a_slip_and_tries_again(robots_planner):
    agent = Agent(robots_planner)
    episode = play(robots_planner, SLIPPERY, RED_ON_BLUE, lambda errand, _: agent(errand))
    choices = [moment.choice for moment in episode.moments]
    assert [one.primitive.name for one in choices] == ["PICK", "RELEASE", "PICK", "PUT", "STOP"]
    assert [one.subtask for one in choices] == [moment.subtask for moment in episode.moments]
    assert choices[0].done_share < 0.2 < 0.8 < choices[-1].done_share
    assert choices[0].time_share < 0.5 < choices[-1].time_share
    assert (episode.cause, episode.put) == ("", {0})


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ([(Primitive.PICK, "green")], "pick green when it may only pick red"),
        ([(Primitive.STOP, "")], "chose to stop"),
        ([(Primitive.PICK, "red"), (Primitive.RELEASE, "")], "may be in the gripper"),
    ],
)
def test_a_policys_wrong_choice_is_vetoed(robots_planner, choices, cause):
    trip, script = Trip(DEMO_CUBES, SLIPPERY.goals, (1, 1, 1), {}, 0), iter(choices)
    episode = play(robots_planner, trip, RED_ON_BLUE, lambda *_: lambda _: Choice(*next(script)))
    assert cause in episode.cause


def test_a_policy_trains_on_new_demonstrations_and_is_scored(tmp_path, command):
    trained = command("train", "policy", "--limit", 1, "--epochs", 1, "--out", tmp_path)
    assert trained.status == 0, trained.err
    assert "1 simulated demonstrations" in (tmp_path / "policy.md").read_text()
    rows = command("evaluate", "policy", "--limit", 1, "--json", "--models", tmp_path).lines
    assert [row["whole_tasks"] for row in rows if row["follower"] == "learned updater"] == [0, 0]


def test_the_demo_stacks_a_cube_over_real_topics_by_the_learned_follower(tmp_path):
    flags = "--policy", "nsif", "--gripper-action", "grip", "--record", tmp_path / "arm.gif"
    command = [sys.executable, "-m", "ros_blocks", "demo", "--arm", "--no-window", "--json", *flags]
    demo = subprocess.run(command, input=RED_ON_BLUE, capture_output=True, text=True, check=False)
    assert json.loads(demo.stdout)["status"] == "ok", demo.stdout + demo.stderr
    assert Image.open(tmp_path / "arm.gif").n_frames > 20


def test_the_arm_stops_when_told_and_the_stack_outlives_its_death(ros):
    with user_of("--config", CONFIG, "--use-sim-time") as user:
        user.start_node("simulator", "-p", f"config:={CONFIG}")
        places = []

        def on_tf(message):
            places.append(xyz(message.transforms[0].transform.translation))

        def is_still():
            user.idle(0.7)
            start = places[-1]
            user.idle(0.5)
            return math.dist(start, places[-1]) < 1e-4

        def say(text):
            user.instructions.publish(String(data=text))

        user.node.create_subscription(TFMessage, "/tf", on_tf, 100)
        user.diagnosed("planning", "ready")
        user.diagnosed("arm", "ready")
        say(RED_ON_BLUE)
        user.until(lambda: math.dist(places[0], places[-1]) > 0.05)
        say("Stop!")
        assert is_still()
        assert user.until(lambda: user.heard["outcome"])[-1].status == "cancelled"

        say(RED_ON_BLUE)
        user.until(lambda: places[-1][2] < 0.125)
        user.until(lambda: places[-1][2] > 0.2)
        user.kill("arm")
        user.until(lambda: "arm node is down" in user.heard["outcome"][-1].message)
        del user.diagnostics["arm"]
        user.diagnosed("arm", "ready")
        assert is_still()

        # DDS may take some seconds to link the planner to the new node.
        user.until(lambda: user.say("Put green on blue.").status == "ok")
        user.until(lambda: len(user.heard["outcome"]) == 3, 120)
        assert user.heard["outcome"][-1].status == "ok", user.heard["outcome"][-1].message
        heights = {block.label: block.position.z for block in user.heard["scene"][-1].blocks}
        assert (heights["red"], heights["green"]) == pytest.approx((0.02, 0.06), abs=0.003)
