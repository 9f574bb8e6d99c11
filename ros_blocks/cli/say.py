"""`ros-blocks say`."""

from __future__ import annotations

from argparse import Namespace

from ros_blocks.cli.inputs import pictures
from ros_blocks.cli.output import print_plan
from ros_blocks.nodes.client import speaker


def run(options: Namespace) -> int:
    # A shell may pass bytes that are no UTF-8, which a ROS string cannot hold.
    instruction = " ".join(options.text).encode(errors="replace").decode()
    with pictures(options.picture) as subjects, speaker(options.namespace) as client:
        plan, poses = client.say(instruction, options.timeout)
        print_plan(plan, poses, options.json)
        if options.picture and (scene := client.scene(timeout=2)):
            subjects.append((scene, plan))
    return 0 if plan.ok else 1
