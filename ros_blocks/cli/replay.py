"""`ros-blocks replay`."""

from __future__ import annotations

import json
from argparse import Namespace
from contextlib import ExitStack, suppress

from tqdm import tqdm

from ros_blocks.cli.inputs import pictures
from ros_blocks.cli.output import note, print_plan
from ros_blocks.cli.parser import settings_of
from ros_blocks.cli.stack import parameters_of
from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.recording import Said
from ros_blocks.io.bags.roles import find_roles
from ros_blocks.motion.waypoints import routes_of
from ros_blocks.nodes.processes import running_stack
from ros_blocks.world import values
from ros_blocks.world.errors import InputError


def run(options: Namespace) -> int:
    settings = settings_of(options)
    added = [
        Said(values.within(seconds, "the time after --at", 0, 1e6, "s"), text)
        for seconds, text in options.at
    ]
    with ExitStack() as stack:
        bag = stack.enter_context(Bag(options.bag))
        find_roles(bag, settings)
        if options.live:
            return _live(options, added)
        results, scene = None, None
        if options.out:
            from ros_blocks.nodes.results_bag import results_bag

            results = stack.enter_context(results_bag(options.out, settings))
        subjects = stack.enter_context(pictures(options.picture))
        # Imported late, so that a bad bag is refused before torch has loaded.
        from ros_blocks.execution.replay import Answered, replay

        events = replay(bag, settings, added)
        for event in tqdm(events, unit=" messages", leave=False, disable=None, delay=2):
            if isinstance(event, Answered):
                plan = event.plan
                print_plan(
                    plan, routes_of(plan, settings.tool_offset), options.json, time=event.time
                )
                if scene and options.picture and len(subjects) < 100:
                    subjects.append((scene, plan))
                if results:
                    results.add_plan(event.time, plan)
            else:
                scene = event.scene
                if results:
                    results.add_scene(event.time, scene)
    if options.out:
        note(f"saved {options.out}")
    return 0


def _live(options: Namespace, added: list[Said]) -> int:
    if options.out or options.picture:
        raise InputError("--live only plays the bag, so it takes neither --out nor --picture")
    parameters = parameters_of(options) | {
        "bag": str(options.bag.resolve()),
        "loop": options.loop,
        "use_sim_time": options.use_sim_time,
        "added": json.dumps([(said.time, said.instruction) for said in added]),
    }
    note(f"playing under {options.namespace}, once a stack listens there; Ctrl-C stops")
    with (
        suppress(KeyboardInterrupt),
        running_stack(["player"], options.namespace, parameters) as stack,
    ):
        return stack.children["player"].wait()
    return 0
