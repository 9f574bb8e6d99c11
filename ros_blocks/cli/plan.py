"""`ros-blocks plan`."""

from __future__ import annotations

from argparse import Namespace
from collections import deque

from tqdm import tqdm

from ros_blocks.cli.inputs import pictures, scenes_of
from ros_blocks.cli.output import print_plan
from ros_blocks.cli.parser import settings_of
from ros_blocks.io.scenes import numbered_lines, parse_request
from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import routes_of
from ros_blocks.pipeline.planner import Planner
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Plan, Status


def run(options: Namespace) -> int:
    settings = settings_of(options)
    if bool(options.batch) == bool(options.input) or (options.input and not options.text):
        raise InputError("plan takes INPUT and TEXT, or else --batch FILE")
    if options.batch:
        return _batch(options, settings)
    with pictures(options.picture) as subjects:
        (scene,) = deque(scenes_of(options, settings), maxlen=1)
        plan = Planner(settings).plan(scene, " ".join(options.text), force=options.force)
        print_plan(plan, routes_of(plan, settings.tool_offset), options.json)
        subjects.append((scene, plan))
    return 0 if plan.ok else 1


def _batch(options: Namespace, settings: Settings) -> int:
    planner = None
    with pictures(options.picture) as subjects:
        for number, line in tqdm(
            numbered_lines(options.batch), unit=" lines", leave=False, disable=None, delay=2
        ):
            planner = planner or Planner(settings)
            try:
                scene, instruction, _ = parse_request(line)
            except InputError as error:
                plan = Plan(Status.BAD_INPUT, f"{options.batch} line {number}: {error}", "")
            else:
                plan = planner.plan(scene, instruction, force=options.force)
                subjects += [(scene, plan)] if options.picture and len(subjects) < 100 else []
            print_plan(plan, routes_of(plan, settings.tool_offset), as_json=True)
        if planner is None:
            raise InputError(f"{options.batch}: it is empty")
    return 0
