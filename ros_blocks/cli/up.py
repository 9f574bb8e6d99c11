"""`ros-blocks up`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress

from ros_blocks.cli.output import note
from ros_blocks.cli.parser import settings_of
from ros_blocks.cli.stack import parameters_of
from ros_blocks.nodes.processes import nodes_for, running_stack


def run(options: Namespace) -> int:
    settings = settings_of(options)
    nodes = [options.only] if options.only else nodes_for(settings)
    parameters = parameters_of(options) | {"use_sim_time": options.use_sim_time}
    parameters["autostart"] = options.autostart
    if options.bag:
        nodes.append("player")
        parameters["bag"] = str(options.bag.resolve())
    note(f"starting {', '.join(nodes)} under {options.namespace}; Ctrl-C stops")
    with (
        suppress(KeyboardInterrupt),
        running_stack(nodes, options.namespace, parameters, options.ros_arguments) as stack,
    ):
        stack.keep_running(note)
    return 0
