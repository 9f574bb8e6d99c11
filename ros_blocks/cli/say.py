"""`ros-blocks say`."""

from __future__ import annotations

import sys
from argparse import Namespace
from functools import partial

from ros_blocks.cli.inputs import pictures, request_of
from ros_blocks.cli.output import print_outcome, print_plan, print_progress
from ros_blocks.cli.prompt import converse
from ros_blocks.nodes.client import Client
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Plan


def run(options: Namespace) -> int:
    instruction = request_of(options) if options.text or options.goal else None
    plans: list[Plan] = []
    with (
        pictures(options.picture) as subjects,
        Client(options.namespace, options.timeout) as client,
    ):

        def answer(text: str) -> None:
            scene = client.scene() if options.picture else None
            plans.append(plan := _answer(client, text, options))
            subjects.extend([(scene, plan)] if scene else [])

        def stop() -> None:
            print_plan(*client.say("stop"), options.json)

        if instruction is not None:
            answer(instruction)
        elif sys.stdin.isatty():
            client.connect()
            if not (options.wait or options.dry_run):
                client.watch_outcomes(partial(print_outcome, as_json=options.json))
            converse(answer, stop)
            return 0
        else:
            converse(answer, stop)
        if not plans:
            raise InputError("say takes TEXT, or --goal FILE, or else orders on standard input")
    return 0 if all(plan.is_met for plan in plans) else 1


def _answer(client: Client, instruction: str, options: Namespace) -> Plan:
    if options.wait:
        print_outcome(plan := client.follow(instruction, print_progress), options.json)
    elif options.dry_run:
        print_plan(plan := client.plan(instruction), [], options.json)
    else:
        plan, routes = client.say(instruction)
        print_plan(plan, routes, options.json)
    return plan
