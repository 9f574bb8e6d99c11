"""Starts perception, the planner, and perhaps the arm and a player. Settings are arguments."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from ros_blocks.io.config import settings_in
from ros_blocks.io.declaration import takes
from ros_blocks.io.settings import NAMESPACE, PARAMETERS, Settings
from ros_blocks.nodes.environment import tuning_for
from ros_blocks.nodes.processes import RESPAWN_DELAY, nodes_named_in
from ros_blocks.world import values
from ros_blocks.world.errors import BAD_INPUT

# An argument that is left empty leaves its setting to the config file.
SETTINGS = {one.name: f"{one.metadata['meaning']} ({takes(Settings, one)})" for one in PARAMETERS}
FILES = {"config": "A YAML file of settings.", "bag": "A bag to play in place of a camera."}
PAGE = {
    "view": ("false", "Also serve the live page."),
    "view_host": ("127.0.0.1", "0.0.0.0 serves it to the whole network, with a token."),
    "view_port": ("8080", "Of the page."),
}


def end_on_bad_input(event: ProcessExited, _context: LaunchContext) -> Shutdown | None:
    """Starting that node again would not help."""
    return Shutdown() if event.returncode == BAD_INPUT else None


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    texts = {name: given[name] for name in SETTINGS if given[name]}
    texts |= {name: str(Path(given[name]).expanduser().resolve()) for name in FILES if given[name]}
    # As text, so that launch does not guess a type: the nodes check each value themselves.
    parameters = {name: ParameterValue(text, value_type=str) for name, text in texts.items()}
    switches = {name: values.boolean(given[name], name) for name in ("use_sim_time", "autostart")}
    in_config = settings_in(texts["config"]) if "config" in texts else {}
    names = [given["only"]] if given["only"] else nodes_named_in(in_config | texts)
    names += ["player"] * bool(given["bag"]) + ["view"] * values.boolean(given["view"], "view")
    parameters |= {name: ParameterValue(given[name], value_type=str) for name in PAGE}
    return [
        Node(
            package="ros_blocks",
            executable=name,
            namespace=given["namespace"] or "/",
            parameters=[parameters | switches],
            additional_env=tuning_for(name, (in_config | texts).get("policy"), context.environment),
            output="screen",
            on_exit=end_on_bad_input,
            respawn=True,
            respawn_delay=RESPAWN_DELAY,
        )
        for name in names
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
                "autostart",
                default_value="true",
                description="false: wait for a lifecycle manager.",
            ),
            DeclareLaunchArgument(
                "only",
                default_value="",
                choices=["", "perception", "planner", "arm", "detector"],
                description="Start just this node.",
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=meaning)
                for name, meaning in (FILES | SETTINGS).items()
            ),
            *(
                DeclareLaunchArgument(name, default_value=default, description=meaning)
                for name, (default, meaning) in PAGE.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )
