"""`ros-blocks replay`."""

from __future__ import annotations

from argparse import Namespace

from ros_blocks.cli.inputs import pictures
from ros_blocks.cli.output import print_plan
from ros_blocks.cli.parser import settings_of
from ros_blocks.follower.replay import replay
from ros_blocks.follower.tool import poses_of


def run(options: Namespace) -> int:
    settings = settings_of(options)
    with pictures(options.picture) as subjects:
        for time, plan, scene in replay(options.bag, settings, progress=True):
            print_plan(plan, poses_of(plan, settings.tool_offset), options.json, time=time)
            subjects += [(scene, plan)] if scene and options.picture and len(subjects) < 100 else []
    return 0
