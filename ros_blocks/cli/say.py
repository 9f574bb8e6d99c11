"""`ros-blocks say`."""

from __future__ import annotations

from argparse import Namespace

from ros_blocks.cli.inputs import pictures, request_of
from ros_blocks.cli.output import print_outcome, print_plan, print_progress
from ros_blocks.nodes.client import Client


def run(options: Namespace) -> int:
    instruction = request_of(options)
    with (
        pictures(options.picture) as subjects,
        Client(options.namespace, options.timeout) as client,
    ):
        scene = client.scene() if options.picture else None
        if options.wait:
            plan = client.follow(instruction, print_progress)
            print_outcome(plan, options.json)
        elif options.dry_run:
            print_plan(plan := client.plan(instruction), [], options.json)
        else:
            plan, routes = client.say(instruction)
            print_plan(plan, routes, options.json)
        subjects += [(scene, plan)] if scene else []
    return 0 if plan.is_met else 1
