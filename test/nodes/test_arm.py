import json
import math
import subprocess
import sys

import pytest
from live import user_of, xyz
from PIL import Image
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from ros_blocks.sim.tables import CONFIG

RED_ON_BLUE = "Put the red block on the blue block."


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
        say("Go home.")
        user.until(lambda: user.heard["outcome"][-1].status == "ok")
        assert places[-1][:2] == pytest.approx((0.17, 0.3), abs=0.005)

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
        user.until(lambda: len(user.heard["outcome"]) == 4, 120)
        assert user.heard["outcome"][-1].status == "ok", user.heard["outcome"][-1].message
        heights = {block.label: block.position.z for block in user.heard["scene"][-1].blocks}
        assert (heights["red"], heights["green"]) == pytest.approx((0.02, 0.06), abs=0.003)

        # A new planner cannot see the block that is in the gripper.
        say("Pick up the green block.")
        user.until(lambda: len(user.heard["outcome"]) == 5, 120)
        user.kill("planner")
        user.until(lambda: 'Say "go home"' in user.say("Take everything apart.").message)
        user.heard["outcome"].clear()
        say("Go home.")
        assert user.until(lambda: user.heard["outcome"])[-1].status == "ok"
        user.until(lambda: user.say("Take everything apart.").moves)
