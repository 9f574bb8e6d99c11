"""`ros-blocks demo`: the stack on a recording, or with the simulated arm."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from pathlib import Path

from ros_blocks.cli.inputs import pictures
from ros_blocks.cli.output import note, print_plan
from ros_blocks.cli.parser import settings_of
from ros_blocks.cli.stack import demo_client, parameters_of
from ros_blocks.io.requests import GoalText
from ros_blocks.nodes.environment import keep_to_this_machine
from ros_blocks.sim.recording import write_recording
from ros_blocks.world.errors import InputError

INSTRUCTIONS = (
    "Put the red block on the blue block.",
    "Could you set yellow down just left of the green cube?",
    GoalText('{"structures": [{"shape": "pyramid", "size": 3, "yaw": 0}]}'),
    "Put the violet block on the red block.",
)


def run(options: Namespace) -> int:
    settings_of(options)
    keep_to_this_machine()
    if (
        options.arm
        or options.robot
        or options.show
        or options.text
        or options.goal
        or options.record
        or options.window
    ):
        from ros_blocks.cli import arm_demo

        if not (trouble := arm_demo.why_not()):
            return arm_demo.run(options)
        if not options.show:
            raise InputError(trouble)
        note(f"{trouble}; so this demo has no arm")
    with (
        pictures(options.picture) as subjects,
        tempfile.TemporaryDirectory(prefix="ros_blocks_") as folder,
    ):
        bag = Path(folder) / "demo.mcap"
        write_recording(bag)
        camera = {"points": "points", "depth_image": "", "target_frame": "", "workspace": ""}
        parameters = parameters_of(options) | camera | {"bag": str(bag), "execute": False}
        note("starting the nodes, and playing a simulated camera's recording")
        with demo_client(("perception", "planner", "player"), parameters) as client:
            scene = client.scene()
            for instruction in INSTRUCTIONS:
                plan, routes = client.say(instruction)
                print_plan(plan, routes, options.json)
                subjects += [(scene, plan)] if scene else []
    return 0 if any(plan and plan.is_met for _, plan in subjects) else 1
