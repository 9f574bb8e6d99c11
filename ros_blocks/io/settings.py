"""Every setting, declared once. Flags, ROS parameters, the config and its page come from here.

`ros2 launch` reads the declarations under the system's Python, so only checking needs pydantic.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from ros_blocks.io.declaration import check_fields, check_names, declared, takes
from ros_blocks.world import values
from ros_blocks.world.catalogue import Entry, told_apart
from ros_blocks.world.errors import InputError
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Scene
from ros_blocks.world.shapes import Shape, ways_to_rest
from ros_blocks.world.zone import Zone

NAMESPACE = "/ros_blocks"
CAMERA_SETTINGS = "points", "depth_image", "color_image", "camera_info"


def _boxes(numbers: tuple[float, ...]) -> tuple[float, ...]:
    for axis, low, high in zip("xyz" * len(numbers), numbers[::2], numbers[1::2], strict=False):
        if low >= high:
            raise ValueError(f"{axis} min ({low:g}) must be below {axis} max ({high:g})")
    return numbers


def _zones(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if len(numbers) % 6:
        raise ValueError("a zone needs 6 numbers: x min, x max, y min, y max, z min, z max")
    return _boxes(numbers)


def _reach(numbers: tuple[float, ...]) -> tuple[float, ...]:
    reach = (0.0, *numbers)[-2:] if numbers else ()
    if reach and reach[0] >= reach[1]:
        raise ValueError("give the least distance and a greater one, or that alone")
    return reach


def _shapes(texts: tuple[str, ...]) -> tuple[str, ...]:
    # "box: 0.075 x 0.025 x 0.015" is one shape, though it has spaces.
    joined = re.sub(r"\s*([:x×*])\s*", r"\1", " ".join(texts).lower())
    plain = joined.translate(str.maketrans("×*", "xx", "'\""))
    shapes = tuple(dict.fromkeys(values.listed(plain)))
    for shape in shapes:
        ways_to_rest(shape)
    return shapes


def _viewpoint(text: str) -> str:
    if text.lower() in ("camera", "robot", "opposite"):
        return text.lower()
    return f"{values.within(text, 'unless it is camera, robot or opposite, it', -360, 360):g}"


@dataclass(frozen=True)
class Settings:
    """Checked when made: `Settings(block_size=[0.04], device="cpu")`."""

    points: str = declared("points", "The camera's PointCloud2 topic.")
    depth_image: str = declared(
        "", "A depth Image topic, raw or compressed, in place of points. Needs camera_info."
    )
    color_image: str = declared("", "The colour Image topic that goes with depth_image.")
    camera_info: str = declared("", "The CameraInfo topic of depth_image.")
    qos: Literal["auto", "reliable", "best_effort"] = declared(
        "auto", "Reliability towards the camera. auto is reliable wherever the camera offers it."
    )
    target_frame: str = declared(
        "", "The frame of all outputs. Empty: the cloud's own, and TF is not needed."
    )
    tf_timeout: float = declared(
        0.5, "How long a cloud waits for its transform.", (0, 30, "s"), live=True
    )
    block_size: tuple[float, ...] = declared(
        (),
        "The edge of each kind of cube. Empty: the catalogue's sizes, or else an estimate.",
        (0.01, 0.3, "m"),
        live=True,
        then=lambda sizes: tuple(sorted(set(sizes))),
    )
    workspace: tuple[float, ...] = declared(
        (),
        "x min, x max, y min, y max, and perhaps z min, z max, in the output frame. "
        "Empty: all of the table that is seen.",
        (-50, 50, "m"),
        counts=(0, 4, 6),
        live=True,
        then=_boxes,
    )
    viewpoint: str = declared(
        "camera",
        "Where the speaker stands: camera, robot (the output frame's origin), opposite (facing "
        "it), or degrees counter-clockwise round the table from the camera.",
        live=True,
        then=_viewpoint,
    )
    catalogue: tuple[Entry, ...] = declared(
        (), "Names for particular blocks. In the config file only.", then=told_apart
    )
    still_time: float = declared(
        0.3, "A Scene is still once nothing has moved for this long.", (0, 10, "s"), live=True
    )
    search_period: float = declared(
        0.2,
        "While a coarse look shows no change, search for cubes only this often. 0: in every cloud.",
        (0, 2, "s"),
        live=True,
    )
    device: Literal["auto", "cpu", "cuda"] = declared("auto", "Where the networks run.")
    placement: Literal["default", "learned", "paper"] = declared(
        "default",
        "Who gives the place. default: geometry for a plain relation, and else our network. "
        "learned and paper: our network, or the published one, wherever it can.",
    )
    models: str = declared(
        "", "A folder written by `ros-blocks train`. Empty: the shipped weights."
    )
    language_base: str = declared(
        "", "The pretrained encoder's folder or hub name. Empty: the one that the weights name."
    )
    policy: Literal["default", "nsif"] = declared(
        "default", "The follower. nsif is the learned one, and needs execute."
    )
    vision_base: str = declared(
        "", "The folder or hub name of policy nsif's ResNet-18. Empty: microsoft/resnet-18."
    )
    detector: str = declared(
        "", "A transformers detection or segmentation model, by hub name or folder."
    )
    detector_threshold: float = declared(
        0.7, "Leave out an object whose score is below this.", (0.01, 1, "")
    )
    flat: bool = declared(False, "Blocks are never stacked.")
    min_confidence: float = declared(
        0.7,
        "Refuse a move whose chance of being the one meant is below this.",
        (0, 1, ""),
        live=True,
    )
    clearance: float = declared(
        0.002, "The gap left between blocks that would touch.", (0, 0.05, "m"), live=True
    )
    stale_after: float = declared(
        2.0, "Refuse instructions when the newest Scene is this old.", (0.05, 86400, "s"), live=True
    )
    move_timeout: float = declared(
        120.0,
        "Withdraw a move that is not seen made within this time.",
        (0.1, 86400, "s"),
        live=True,
    )
    reply_timeout: float = declared(
        30.0, "How long a short reply may complete an ambiguous order.", (0, 3600, "s"), live=True
    )
    tool_offset: tuple[float, float, float] = declared(
        (0.0, 0.0, 0.0),
        "From the commanded frame to the point between the fingers, along that frame's own axes. "
        "One number is z: 0.1 puts the poses 10 cm above the block's centre.",
        (-1, 1, "m"),
        counts=(1, 3),
        then=lambda offset: (0.0, 0.0, *offset)[-3:],
    )
    gripper_opening: float = declared(
        0.0, "Between the open fingers. 0: grasps are not checked.", (0, 0.5, "m")
    )
    finger_size: tuple[float, ...] = declared(
        (),
        "One finger's width, thickness, and length from the point between the fingers to the hand.",
        (0.001, 0.5, "m"),
        counts=(0, 3),
    )
    hand_size: tuple[float, ...] = declared(
        (),
        "What is above the fingers, along the tool's x and y. Empty: as wide as the open fingers.",
        (0.001, 1, "m"),
        counts=(0, 2),
    )
    reach: tuple[float, ...] = declared(
        (),
        "The tool's least and greatest distance from the output frame's origin.",
        (0, 10, "m"),
        counts=(0, 1, 2),
        then=_reach,
    )
    keep_out: tuple[float, ...] = declared(
        (),
        "Boxes that the gripper stays out of, each of 6 numbers as for workspace.",
        (-50, 50, "m"),
        live=True,
        then=_zones,
    )
    place_tolerance: float = declared(
        0.01,
        "A block seen this near its target has arrived. A turn counts by its arc over one edge.",
        (0.001, 0.1, "m"),
        live=True,
    )
    retries: int = declared(
        2,
        "How often a missed move is sent again, to a controller that reports.",
        (0, 10, ""),
        live=True,
    )
    execute: bool = declared(
        False, "Start the arm node. Needs target_frame, and a description or the arm's sizes."
    )
    tool_frame: str = declared("tool0", "The TF frame that the arm's controller moves.")
    arm_topic: str = declared("arm_target", "The controller's PoseStamped topic.")
    max_speed: float = declared(0.1, "Of the tool.", (0.005, 1, "m/s"), live=True)
    max_turn_speed: float = declared(0.8, "Of the tool.", (0.02, 6, "rad/s"), live=True)
    arm_tolerance: float = declared(
        0.002, "The tool must be this near a grasp or a release.", (0.0001, 0.02, "m"), live=True
    )
    rest_position: tuple[float, ...] = declared(
        (),
        "Where the fingers wait, out of the camera's view. Empty: where the arm first was.",
        (-10, 10, "m"),
        counts=(0, 3),
    )
    gripper_action: str = declared(
        "",
        "A GripperCommand, ParallelGripperCommand or FollowJointTrajectory action. Empty: use "
        "gripper_topic.",
    )
    gripper_topic: str = declared(
        "gripper_target", "A Float64 or Float64MultiArray topic of gripper positions."
    )
    gripper_positions: tuple[float, ...] = declared(
        (),
        "Open and closed, in the gripper's own units. Empty: gripper_opening and 0.",
        (-1000, 1000, ""),
        counts=(0, 2),
    )
    gripper_effort: float = declared(20.0, "For gripper_action.", (0, 500, "N"))
    gripper_time: float = declared(
        1.0, "How long the gripper takes to open or close.", (0.05, 10, "s"), live=True
    )
    calibration: str = declared(
        "", "A file from `ros-blocks calibrate`, whose camera pose is published on TF."
    )
    arm_state: str = declared(
        "", "The file that says whether the gripper holds a block. Empty: one in ROS_HOME."
    )
    cache: str = declared("", "The folder for the networks' exports. Empty: ~/.cache/ros_blocks.")
    make_way: Literal["ask", "always", "never"] = declared(
        "ask", "May blocks that the order does not name be moved out of the way?", live=True
    )
    supply: tuple[float, ...] = declared(
        (),
        "Where spare blocks are kept: x min, x max, y min, y max, in the output frame.",
        (-50, 50, "m"),
        counts=(0, 4),
        live=True,
        then=_boxes,
    )
    replans: int = declared(
        3,
        "How often a Goal is planned again, when a move can no longer be made.",
        (0, 20, ""),
        live=True,
    )
    planning_time: float = declared(
        10.0, "Refuse a Goal that takes longer than this to plan.", (0.01, 600, "s"), live=True
    )

    robot_description: str = declared(
        "",
        "The arm's URDF or xacro file. On ROS, if rest_joints is given, empty is the "
        "/robot_description topic.",
    )
    robot_semantics: str = declared(
        "", "An SRDF file, for the pairs of links that may touch. Sampling finds any others."
    )
    rest_joints: tuple[float, ...] = declared(
        (),
        "The described arm's positions at rest, from the base outwards, in radians or metres.",
        (-100, 100, ""),
        counts=(0, 5, 6, 7),
    )
    gripper_joint: str = declared("", "The description's driven finger joint. Empty: its first.")
    joint_speed: float = declared(
        0.25, "The share of the description's velocity limits to use.", (0.01, 1, ""), live=True
    )
    arm_action: str = declared(
        "", "The controller's FollowJointTrajectory action. Empty: stream poses to arm_topic."
    )
    joint_states: str = declared("/joint_states", "The arm's and the gripper's JointState topic.")
    block_shapes: tuple[str, ...] = declared(
        (),
        "Each kind of block that is no cube, as box:0.075x0.025x0.015 or cylinder:0.03x0.06 "
        "(diameter, then length). Any other shape is an obstacle.",
        live=True,
        then=_shapes,
    )
    depth_scale: float = declared(
        0.001, "For each step of a 16-bit depth_image, live or in a bag.", (1e-6, 0.1, "m")
    )

    def __post_init__(self) -> None:
        check_fields(self)

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """A copy with some settings replaced. A misspelt name gets the nearest right one."""
        check_names(Settings, changes, "setting")
        return replace(self, **changes)

    @property
    def placement_file(self) -> str:
        """The name of the placement model's weights."""
        if self.placement == "paper":
            return "paper_flat" if self.flat else "paper"
        return "placement"

    @property
    def robot(self) -> Robot:
        """Without its described arm, which `motion.robots` adds."""
        limits = (one.name for one in fields(Robot) if hasattr(self, one.name))
        return Robot(**{name: getattr(self, name) for name in limits})

    def applied_to(self, scene: Scene) -> Scene:
        """With the supply, if one is set."""
        return (
            replace(scene, supply=Zone.on_table(self.supply, scene.table)) if self.supply else scene
        )

    def check_can_drive(self) -> None:
        """An arm is not driven on guesses."""
        sizes = "gripper_opening", "finger_size", "reach"
        needed = "target_frame", *(["rest_joints"] if self.arm_action else sizes)
        if missing := [name for name in needed if not getattr(self, name)]:
            raise InputError(f"driving the arm needs {', '.join(missing)}; see docs/arm.md")

    def check_policy(self) -> None:
        if self.policy == "nsif" and not self.execute:
            raise InputError("policy nsif chooses the arm node's primitives, so it needs execute")

    @property
    def known_sizes(self) -> tuple[float, ...]:
        listed = {entry.size for entry in self.catalogue if entry.size is not None}
        return tuple(sorted({*self.block_size, *listed}))

    @property
    def known_shapes(self) -> tuple[Shape, ...]:
        """Those of `block_shapes`, in each way that they can rest."""
        return tuple(way for shape in self.block_shapes for way in ways_to_rest(shape))


PARAMETERS = [setting for setting in fields(Settings) if setting.name != "catalogue"]
"""The settings that are also flags, launch arguments and ROS parameters."""
LIVE = frozenset(setting.name for setting in PARAMETERS if setting.metadata["live"])
"""Those that `ros2 param set` may change on a running node."""


def reference_table() -> str:
    """The table in docs/settings.md."""
    lines = ["| Setting | Default | Takes | Live | Meaning |", "|---|---|---|---|---|"]
    for one in fields(Settings):
        default = "" if one.default in ("", ()) else f"`{json.dumps(one.default)}`"
        live, meaning = "yes" * (one.name in LIVE), one.metadata["meaning"]
        lines.append(f"| `{one.name}` | {default} | {takes(Settings, one)} | {live} | {meaning} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_table())
