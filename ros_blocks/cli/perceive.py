"""`ros-blocks perceive`."""

from __future__ import annotations

from argparse import Namespace

from ros_blocks.cli.inputs import pictures, scenes_of
from ros_blocks.cli.output import print_scene
from ros_blocks.cli.parser import settings_of


def run(options: Namespace) -> int:
    with pictures(options.picture) as subjects:
        for scene in scenes_of(options, settings_of(options)):
            print_scene(scene, options.json)
            subjects[:] = [(scene, None)]
    return 0
