"""`ros-blocks view`."""

from __future__ import annotations

import os
import tempfile
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ros_blocks.cli.output import note
from ros_blocks.cli.parser import settings_of
from ros_blocks.cli.stack import SIMULATED_NODES, parameters_of, simulation_parameters
from ros_blocks.io.bags.bag import Bag, is_bag
from ros_blocks.io.bags.roles import find_roles
from ros_blocks.io.bags.writer import points_message, write_mcap
from ros_blocks.io.clouds import read_cloud
from ros_blocks.io.settings import CAMERA_SETTINGS, Settings
from ros_blocks.nodes.environment import keep_to_this_machine
from ros_blocks.nodes.processes import running_stack
from ros_blocks.world.errors import InputError


def run(options: Namespace) -> int:
    settings, is_simulated = settings_of(options), options.sim or options.robot
    if options.input and is_simulated:
        raise InputError("view takes INPUT or the simulator, and not both")
    nodes, namespace = ["view"], options.namespace
    parameters: dict[str, Any] = {"view_host": options.host, "view_port": options.port}
    with tempfile.TemporaryDirectory(prefix="ros_blocks_") as folder:
        if is_simulated:
            from ros_blocks.cli.arm_demo import why_not

            if trouble := why_not():
                raise InputError(trouble)
            nodes += SIMULATED_NODES
            source = f"Simulated {options.robot or 'arm'}"
            parameters |= simulation_parameters(options, Path(folder)) | {"source": source}
        elif options.input:
            nodes += "perception", "planner", "player"
            parameters |= parameters_of(options) | _playing(options, settings, Path(folder))
        if nodes[1:]:
            keep_to_this_machine()
            domain = os.environ["ROS_DOMAIN_ID"]
            note(f"starting the nodes on this machine alone, in ROS_DOMAIN_ID {domain}")
        quiet = ["--log-level", "warn", *options.ros_arguments]
        note("Ctrl-C stops")
        with (
            suppress(KeyboardInterrupt),
            running_stack(nodes, namespace, parameters, quiet) as stack,
        ):
            stack.keep_running(note)
    return 0


def _playing(options: Namespace, settings: Settings, folder: Path) -> dict[str, Any]:
    """A cloud file is played as a bag of it."""
    path: Path = options.input
    if not is_bag(path):
        cloud = read_cloud(path, options.color, options.camera)
        frames = (replace(cloud, stamp=stamp) for stamp in (1.0, 1.2))
        path, settings = folder / "cloud.mcap", Settings()
        write_mcap(path, ((one.stamp, "/points", points_message(one)) for one in frames))
    with Bag(path) as bag:
        roles = find_roles(bag, settings)
    topics = dict.fromkeys(CAMERA_SETTINGS[1:], "")
    topics |= {role: topic for topic, role in roles.items() if role in CAMERA_SETTINGS}
    own = {"bag": str(path.resolve()), "source": options.input.name, "recorded": True}
    return topics | own | {"execute": False}
