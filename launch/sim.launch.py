"""Starts the simulated robot and the stack that drives it, with DDS kept to this machine."""

import os
import tempfile
import uuid
from importlib.resources import files
from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
)
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from ros_blocks.io.settings import PARAMETERS
from ros_blocks.nodes.environment import local_only, tuning
from ros_blocks.sim.makers import simulator_parameters

ARGUMENTS = {
    "config": (str(files("ros_blocks.sim") / "robot.yaml"), "A YAML file of settings."),
    "robot": ("", "ur5e, fr3 or so101, in place of our own arm and its config."),
    "cubes": ("0", "Put so many cubes at random. 0: the demo's table."),
    "seed": ("0", "Of the random cubes."),
    "window": ("false", "Show the simulator in a window."),
    "camera_tf": ("true", "Publish the camera's true pose. false: calibrate finds it."),
}
SHARED = "gripper_type", *(setting.name for setting in PARAMETERS)


def preset(context: LaunchContext) -> None:
    """An argument that is given overrides the robot's own setting."""
    given = context.launch_configurations
    if given["robot"]:
        given.update(simulator_parameters(given["robot"]) | given | {"config": ""})


def simulator(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    texts = {name: given[name] for name in (*ARGUMENTS, *SHARED) if given.get(name)}
    texts.pop("robot", None)
    node = Node(
        package="ros_blocks",
        executable="simulator",
        namespace=given["namespace"] or "/",
        parameters=[{name: ParameterValue(text, value_type=str) for name, text in texts.items()}],
        additional_env=tuning(context.environment),
        output="screen",
        on_exit=Shutdown(),
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    # Each run starts with an empty gripper, and must not share a real arm's file.
    state = Path(tempfile.gettempdir()) / f"ros_blocks_{uuid.uuid4().hex}.json"
    return LaunchDescription(
        [
            # A real robot on the network must hear neither this clock nor these poses.
            *(SetEnvironmentVariable(*pair) for pair in local_only(os.environ).items()),
            *(
                DeclareLaunchArgument(name, default_value=default, description=meaning)
                for name, (default, meaning) in ARGUMENTS.items()
            ),
            OpaqueFunction(function=preset),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("blocks.launch.py")),
                launch_arguments={"use_sim_time": "true", "arm_state": str(state)}.items(),
            ),
            OpaqueFunction(function=simulator),
        ]
    )
