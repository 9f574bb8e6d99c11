"""`ros-blocks demo`."""

from __future__ import annotations

import os
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from ros_blocks.cli.inputs import pictures
from ros_blocks.cli.output import note, print_plan
from ros_blocks.cli.parser import settings_of
from ros_blocks.cli.up import parameters_of
from ros_blocks.errors import InputError
from ros_blocks.nodes.processes import running_stack
from ros_blocks.sim.recording import write_recording
from ros_blocks.world.plan import Status

INSTRUCTIONS = (
    "Put the red block on the blue block.",
    "Could you set yellow down just left of the green cube?",
    "Move the orange block between red and green.",
    "Put the violet block on the red block.",
)
_START_TIME, _ANSWER_TIME = 300, 30


def run(options: Namespace) -> int:
    settings_of(options)
    # A real arm on this network or on this machine must never hear the demo's poses.
    taken = os.environ.get("ROS_DOMAIN_ID")
    domain = next(
        str(number)
        for number in (1 + (os.getpid() + k) % 100 for k in range(2))
        if str(number) != taken
    )
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    os.environ |= {"ROS_DOMAIN_ID": domain, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    from ros_blocks.nodes.client import speaker

    namespace = f"/ros_blocks_demo_{os.getpid()}"
    with (
        pictures(options.picture) as subjects,
        tempfile.TemporaryDirectory(prefix="ros_blocks_") as folder,
    ):
        bag = Path(folder) / "demo.mcap"
        write_recording(bag)
        camera = {"points": "points", "depth_image": "", "target_frame": "", "workspace": ""}
        parameters = parameters_of(options) | camera | {"bag": str(bag)}
        note("starting the nodes, and playing a simulated camera's recording")
        nodes = "perception", "planner", "player"
        with (
            running_stack(nodes, namespace, parameters, output=sys.stderr) as stack,
            speaker(namespace) as client,
        ):
            client.connect(_START_TIME, stack.check)
            scene = client.scene(_START_TIME, stack.check)
            if scene is None:
                raise InputError(f"no Scene came within {_START_TIME} s")
            patience = time.monotonic() + _ANSWER_TIME
            for instruction in INSTRUCTIONS:
                plan, poses = client.say(instruction, _ANSWER_TIME)
                # The planner may get its first Scene later than we do.
                while plan.status is Status.NO_SCENE and time.monotonic() < patience:
                    time.sleep(0.5)
                    plan, poses = client.say(instruction, _ANSWER_TIME)
                print_plan(plan, poses, options.json)
                subjects.append((scene, plan))
    return 0 if any(plan and plan.ok for _, plan in subjects) else 1
