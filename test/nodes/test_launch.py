"""The launch files, under ROS's own launch system. PyPI has none, so they need a ROS that has."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from live import User

from ros_blocks.sim.recording import SIZE, write_recording

pytest.importorskip("launch_ros", reason="needs ros2/launch and ros2/launch_ros")
FILES = Path(__file__).parents[2] / "launch"
# What `ros2 launch` does.
LAUNCH = """import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
given = [argument.split(":=") for argument in sys.argv[2:]]
service = LaunchService(noninteractive=True)
include = IncludeLaunchDescription(sys.argv[1], launch_arguments=given)
service.include_launch_description(LaunchDescription([include]))
sys.exit(service.run())"""


@contextmanager
def launched(name, *arguments):
    user = User()
    command = [
        sys.executable,
        "-c",
        LAUNCH,
        FILES / name,
        f"namespace:={user.namespace}",
        *arguments,
    ]
    with subprocess.Popen(command, stdout=user.log, stderr=user.log, cwd="/") as launch:
        try:
            yield user, launch
        finally:
            launch.send_signal(signal.SIGINT)
    assert "Traceback" not in user.close()[1]


def test_the_stack_plays_a_bag_and_serves_the_page(ros, tmp_path):
    write_recording(bag := tmp_path / "a bag.mcap")
    given = f"bag:={bag}", f"block_size:={SIZE}", "view:=true", "view_port:=0"
    with launched("blocks.launch.py", *given) as (user, _):
        user.planner_ready()
        user.diagnosed("planning", "ready")
        assert user.say("Put red on blue.").message == "red onto blue"
        assert "the page is at http://127.0.0.1:" in user.output()


def test_a_bad_setting_ends_the_launch_with_its_cause(ros):
    with launched("blocks.launch.py", "block_size:=40") as (user, launch):
        user.until(lambda: launch.poll() is not None)
        assert "write 0.04" in user.output()


def test_the_simulator_makes_a_move(ros):
    with launched("sim.launch.py") as (user, _):
        user.diagnosed("planning", "ready")
        user.diagnosed("arm", "ready")
        user.say("Put red on blue.")
        assert user.until(lambda: user.heard["outcome"], 120)[0].status == "ok"
