"""Starts perception and the planner, and with `bag:=` a player. Every setting is an argument."""

import os
from dataclasses import fields
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from ros_blocks import values
from ros_blocks.nodes.environment import tuning
from ros_blocks.settings import CATALOGUE, NAMESPACE, Settings

# An argument that is left empty leaves its setting to the config file.
SETTINGS = {
    setting.name: f"{setting.metadata['meaning']} ({setting.metadata['kind'].described})"
    for setting in fields(Settings)
    if setting.metadata["kind"] is not CATALOGUE
}
FILES = {"config": "A YAML file of settings.", "bag": "A bag to play in place of a camera."}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    texts = {name: given[name] for name in SETTINGS if given[name]}
    texts |= {name: str(Path(given[name]).expanduser().resolve()) for name in FILES if given[name]}
    # As text, so that launch does not guess a type: the nodes check each value themselves.
    parameters = {name: ParameterValue(text, value_type=str) for name, text in texts.items()}
    use_sim_time = values.boolean(given["use_sim_time"], "use_sim_time")
    names = [given["only"]] if given["only"] else ["perception", "planner"]
    return [
        Node(
            package="ros_blocks",
            executable=name,
            namespace=given["namespace"] or "/",
            parameters=[parameters | {"use_sim_time": use_sim_time}],
            additional_env=tuning(os.environ),
            output="screen",
            on_exit=Shutdown(),
        )
        for name in names + ["player"] * bool(given["bag"])
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "namespace", default_value=NAMESPACE, description="Of the nodes and topics."
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="false", description="Follow /clock."
            ),
            DeclareLaunchArgument(
                "only",
                default_value="",
                choices=["", "perception", "planner"],
                description="Start just this node.",
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=meaning)
                for name, meaning in (FILES | SETTINGS).items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )
