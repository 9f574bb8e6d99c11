"""`ros-blocks env`."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace

from ros_blocks.cli.output import note, print_json
from ros_blocks.nodes.environment import is_fast_dds, tuning


def run(options: Namespace) -> int:
    variables = tuning(os.environ)
    if not is_fast_dds(os.environ):
        note("our profile is for Fast DDS, so this middleware's buffers are yours to raise")
    if options.json:
        print_json(variables)
    else:
        for name, value in variables.items():
            print(f"export {name}={shlex.quote(value)}")
    return 0
