"""Starts the nodes for a command, with its flags as their parameters."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ros_blocks.cli.parser import given_settings
from ros_blocks.nodes.processes import running_stack
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Status

if TYPE_CHECKING:
    from ros_blocks.nodes.client import Client

SIMULATED_NODES = "simulator", "perception", "planner", "arm"
_START_TIME = 300


def parameters_of(options: Namespace) -> dict[str, Any]:
    return given_settings(options) | (
        {"config": str(options.config.expanduser().resolve())} if options.config else {}
    )


def simulation_parameters(options: Namespace, folder: Path) -> dict[str, Any]:
    """Each run starts with an empty gripper, so that is kept in `folder`."""
    from ros_blocks.sim.makers import simulator_parameters
    from ros_blocks.sim.tables import CONFIG

    robot = simulator_parameters(options.robot) if options.robot else {"config": str(CONFIG)}
    own = {"use_sim_time": True, "arm_state": str(folder / "arm_state.json")}
    return robot | parameters_of(options) | own


@contextmanager
def demo_client(nodes: Sequence[str], parameters: Mapping[str, Any]) -> Iterator[Client]:
    """Starts the nodes, and waits until the planner has a Scene."""
    from ros_blocks.nodes.client import Client

    namespace = f"/ros_blocks_demo_{os.getpid()}"
    quiet = ["--log-level", "warn"]
    with (
        running_stack(nodes, namespace, parameters, quiet, sys.stderr) as stack,
        Client(namespace, _START_TIME, stack.check) as client,
    ):
        deadline = time.monotonic() + _START_TIME
        while (
            plan := client.plan("Put the red block on the blue block.")
        ).status is Status.NO_SCENE:
            if time.monotonic() > deadline:
                raise InputError(plan.message)
            time.sleep(0.5)
        yield client
