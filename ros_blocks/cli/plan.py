"""`ros-blocks plan`."""

from __future__ import annotations

from argparse import Namespace
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from tqdm import tqdm

from ros_blocks.cli.inputs import pictures, request_of, scenes_of
from ros_blocks.cli.output import print_plan
from ros_blocks.cli.parser import settings_of
from ros_blocks.io.requests import GoalText
from ros_blocks.io.scenes import numbered_lines, parse_request
from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import routes_of
from ros_blocks.pipeline.achieving import achieve
from ros_blocks.pipeline.planner import Planner
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Plan, Status
from ros_blocks.world.scene import Scene


def run(options: Namespace) -> int:
    settings = settings_of(options)
    if bool(options.batch) == bool(options.input) or (options.batch and options.goal):
        raise InputError("plan takes INPUT and TEXT, or INPUT and --goal FILE, or --batch FILE")
    # A Goal needs no network.
    planner = cache(partial(Planner, settings))

    def answer(scene: Scene, request: str) -> Plan:
        if isinstance(request, GoalText):
            return achieve(scene, request, settings)
        return planner().plan(scene, request, force=options.force)

    if options.batch:
        return _batch(options, settings, answer)
    request = request_of(options)
    with pictures(options.picture) as subjects:
        (scene,) = deque(scenes_of(options, settings), maxlen=1)
        if (plan := answer(scene, request)).status is Status.BAD_INPUT:
            raise InputError(f"{options.goal}: {plan.message}" if options.goal else plan.message)
        print_plan(plan, routes_of(plan, settings.tool_offset), options.json)
        subjects.append((scene, plan))
    return 0 if plan.is_met else 1


def _batch(options: Namespace, settings: Settings, answer: Callable[[Scene, str], Plan]) -> int:
    number = 0
    with pictures(options.picture) as subjects:
        for number, line in tqdm(
            numbered_lines(options.batch), unit=" lines", leave=False, disable=None, delay=2
        ):
            try:
                scene, request, _ = parse_request(line)
            except InputError as error:
                plan = Plan(Status.BAD_INPUT, str(error), "")
            else:
                plan = answer(scene, request)
                subjects += [(scene, plan)] if options.picture and len(subjects) < 100 else []
            if plan.status is Status.BAD_INPUT:
                plan = replace(plan, message=f"{options.batch} line {number}: {plan.message}")
            print_plan(plan, routes_of(plan, settings.tool_offset), as_json=True)
        if not number:
            raise InputError(f"{options.batch}: it is empty")
    return 0
