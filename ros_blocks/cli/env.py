"""`ros-blocks env`."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace

from ros_blocks.cli.output import print_json
from ros_blocks.nodes.environment import tuning


def run(options: Namespace) -> int:
    variables = tuning(os.environ)
    if options.json:
        print_json(variables)
    else:
        for name, value in variables.items():
            print(f"export {name}={shlex.quote(value)}")
    return 0
