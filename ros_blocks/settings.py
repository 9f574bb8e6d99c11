"""Every setting, declared once. Flags, ROS parameters, the config and its page come from here."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ros_blocks import setting_kinds as kinds
from ros_blocks import values
from ros_blocks.errors import InputError
from ros_blocks.setting_kinds import CATALOGUE, SWITCH, TEXT, Kind
from ros_blocks.world.catalogue import Entry
from ros_blocks.world.robot import Robot

NAMESPACE = "/ros_blocks"
LIVE = frozenset(
    "tf_timeout block_size workspace viewpoint still_time search_period min_confidence "
    "clearance stale_after move_timeout reply_timeout place_tolerance retries keep_out max_speed "
    "max_turn_speed arm_tolerance gripper_time".split()
)
"""The settings that `ros2 param set` may change on a running node."""


def _setting(default: Any, kind: Kind, meaning: str) -> Any:
    return field(default=default, metadata={"kind": kind, "meaning": meaning})


@dataclass(frozen=True)
class Settings:
    """Checked when made: `Settings(block_size=[0.04], device="cpu")`."""

    points: str = _setting("points", TEXT, "The camera's PointCloud2 topic.")
    depth_image: str = _setting(
        "", TEXT, "A depth Image topic, to use in place of points. Needs camera_info."
    )
    color_image: str = _setting("", TEXT, "The colour Image that depth_image is registered to.")
    camera_info: str = _setting("", TEXT, "The CameraInfo topic of depth_image.")
    qos: str = _setting(
        "auto",
        kinds.choice("auto", "reliable", "best_effort"),
        "Reliability towards the camera. auto is reliable wherever the camera offers it.",
    )
    target_frame: str = _setting(
        "", TEXT, "The frame of all outputs. Empty: the cloud's own, and TF is not needed."
    )
    tf_timeout: float = _setting(
        0.5, kinds.quantity(0, 30, "s"), "How long a cloud waits for its transform."
    )
    block_size: tuple[float, ...] = _setting(
        (),
        Kind("list, 0.01 to 0.3 m", kinds.sizes_of, several=True),
        "The edge of each kind of cube. Empty: the catalogue's sizes, or else an estimate.",
    )
    workspace: tuple[float, ...] = _setting(
        (),
        Kind("4 or 6 numbers, m", kinds.bounds_of),
        "x min, x max, y min, y max, and perhaps z min, z max, in the output frame. "
        "Empty: all of the table that is seen.",
    )
    viewpoint: str = _setting(
        "camera",
        Kind("camera, robot, opposite, or degrees", kinds.viewpoint_of),
        "Where the speaker stands. robot is the output frame's origin, and opposite faces it. "
        "Degrees go counter-clockwise round the table from the camera.",
    )
    catalogue: tuple[Entry, ...] = _setting(
        (), CATALOGUE, "Names for particular blocks. In the config file only."
    )
    still_time: float = _setting(
        0.3, kinds.quantity(0, 10, "s"), "A Scene is still once nothing has moved for this long."
    )
    search_period: float = _setting(
        0.2,
        kinds.quantity(0, 2, "s"),
        "While a glance shows no change, search for cubes only this often. 0: in every cloud.",
    )
    device: str = _setting("auto", kinds.choice("auto", "cpu", "cuda"), "Where the networks run.")
    placement: str = _setting(
        "default",
        kinds.choice("default", "paper"),
        "The placement model: ours, or the published one.",
    )
    models: str = _setting(
        "", TEXT, "A folder written by `ros-blocks train`. Empty: the shipped weights."
    )
    language_base: str = _setting(
        "",
        TEXT,
        "The pretrained encoder's folder or hub name. Empty: the one that the weights name.",
    )
    policy: str = _setting(
        "default",
        kinds.choice("default", "nsif"),
        "The follower. nsif is the learned one, and needs execute.",
    )
    vision_base: str = _setting(
        "", TEXT, "The folder or hub name of policy nsif's ResNet-18. Empty: microsoft/resnet-18."
    )
    detector: str = _setting(
        "", TEXT, "A transformers detection or segmentation model, by hub name or folder."
    )
    detector_threshold: float = _setting(
        0.7, kinds.quantity(0.01, 1), "Leave out an object whose score is below this."
    )
    flat: bool = _setting(False, SWITCH, "Blocks are never stacked.")
    min_confidence: float = _setting(
        0.7,
        kinds.quantity(0, 1),
        "Refuse a move whose chance of being the one meant is below this.",
    )
    clearance: float = _setting(
        0.002, kinds.quantity(0, 0.05, "m"), "The gap left between blocks that would touch."
    )
    stale_after: float = _setting(
        2.0,
        kinds.quantity(0.05, 86400, "s"),
        "Refuse instructions when the newest Scene is this old.",
    )
    move_timeout: float = _setting(
        120.0,
        kinds.quantity(0.1, 86400, "s"),
        "Withdraw a move that is not seen made within this time.",
    )
    reply_timeout: float = _setting(
        30.0,
        kinds.quantity(0, 3600, "s"),
        "How long a short reply may complete an ambiguous order.",
    )
    tool_offset: tuple[float, float, float] = _setting(
        (0.0, 0.0, 0.0),
        Kind("1 or 3 numbers, m", kinds.offset_of),
        "From the commanded frame to the point between the fingers, along that frame's own axes. "
        "One number is z: 0.1 puts the poses 10 cm above the block's centre.",
    )
    gripper_opening: float = _setting(
        0.0, kinds.quantity(0, 0.5, "m"), "Between the open fingers. 0: grasps are not checked."
    )
    finger_size: tuple[float, ...] = _setting(
        (),
        kinds.so_many("width, thickness, length", 3, 0.001, 0.5),
        "Of one finger. Its length is from the point between the fingers up to the hand.",
    )
    hand_size: tuple[float, ...] = _setting(
        (),
        kinds.so_many("x, y", 2, 0.001, 1),
        "What is above the fingers, along the tool's axes. Empty: as wide as the open fingers.",
    )
    reach: tuple[float, ...] = _setting(
        (),
        Kind("1 or 2 numbers, m", kinds.reach_of),
        "The tool's least and greatest distance from the output frame's origin.",
    )
    keep_out: tuple[float, ...] = _setting(
        (),
        Kind("6 numbers a zone, m", kinds.zones_of),
        "Boxes that the gripper stays out of, each as for workspace.",
    )
    place_tolerance: float = _setting(
        0.01,
        kinds.quantity(0.001, 0.1, "m"),
        "A block seen this near its target has arrived. A turn counts by its arc over one edge.",
    )
    retries: int = _setting(
        2,
        Kind("0 to 10", kinds.count_of),
        "How often a missed move is sent again, to a controller that reports.",
    )
    execute: bool = _setting(
        False, SWITCH, "Start the arm node. Needs target_frame, reach and the gripper's sizes."
    )
    tool_frame: str = _setting("tool0", TEXT, "The TF frame that the arm's controller moves.")
    arm_topic: str = _setting("arm_target", TEXT, "The controller's PoseStamped topic.")
    max_speed: float = _setting(0.1, kinds.quantity(0.005, 1, "m/s"), "Of the tool.")
    max_turn_speed: float = _setting(0.8, kinds.quantity(0.02, 6, "rad/s"), "Of the tool.")
    arm_tolerance: float = _setting(
        0.002, kinds.quantity(0.0001, 0.02, "m"), "The tool must be this near a grasp or a release."
    )
    rest_position: tuple[float, ...] = _setting(
        (),
        kinds.so_many("x, y, z", 3, -10, 10),
        "Where the fingers wait, out of the camera's view. Empty: where the arm first was.",
    )
    gripper_action: str = _setting(
        "", TEXT, "A control_msgs GripperCommand action. Empty: use gripper_topic."
    )
    gripper_topic: str = _setting("gripper_target", TEXT, "A Float64 topic of gripper positions.")
    gripper_positions: tuple[float, ...] = _setting(
        (),
        kinds.so_many("open, closed", 2, -1000, 1000, ""),
        "In the gripper's own units. Empty: gripper_opening and 0.",
    )
    gripper_effort: float = _setting(20.0, kinds.quantity(0, 500, "N"), "For gripper_action.")
    gripper_time: float = _setting(
        1.0, kinds.quantity(0.05, 10, "s"), "How long the gripper takes to open or close."
    )
    calibration: str = _setting(
        "", TEXT, "A file from `ros-blocks calibrate`, whose camera pose is published on TF."
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = setting.metadata["kind"].parse(getattr(self, setting.name), setting.name)
            object.__setattr__(self, setting.name, value)

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """A copy with some settings replaced. A misspelt name gets the nearest right one."""
        names = [setting.name for setting in fields(self)]
        for name in changes:
            if name not in names:
                (nearest,) = difflib.get_close_matches(name, names, 1, 0)
                raise InputError(f"{values.shown(name)} is no setting; the nearest is {nearest}")
        return replace(self, **changes)

    @property
    def placement_file(self) -> str:
        """The name of the placement model's weights."""
        if self.placement == "paper":
            return "paper_flat" if self.flat else "paper"
        return "placement"

    @property
    def robot(self) -> Robot:
        return Robot(**{limit.name: getattr(self, limit.name) for limit in fields(Robot)})

    def check_can_drive(self) -> None:
        """An arm is not driven on guesses."""
        needed = "target_frame", "gripper_opening", "finger_size", "reach"
        if missing := [name for name in needed if not getattr(self, name)]:
            raise InputError(f"driving the arm needs {', '.join(missing)}; see docs/arm.md")

    def check_policy(self) -> None:
        if self.policy == "nsif" and not self.execute:
            raise InputError("policy nsif chooses the arm node's primitives, so it needs execute")

    @property
    def known_sizes(self) -> tuple[float, ...]:
        listed = {entry.size for entry in self.catalogue if entry.size is not None}
        return tuple(sorted({*self.block_size, *listed}))


def reference_table() -> str:
    """The table in docs/settings.md."""
    lines = ["| Setting | Default | Takes | Live | Meaning |", "|---|---|---|---|---|"]
    for setting in fields(Settings):
        default = "" if setting.default in ("", ()) else f"`{json.dumps(setting.default)}`"
        kind, meaning = setting.metadata["kind"].described, setting.metadata["meaning"]
        live = "yes" * (setting.name in LIVE)
        lines.append(f"| `{setting.name}` | {default} | {kind} | {live} | {meaning} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_table())
