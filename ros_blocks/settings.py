"""Every setting, declared once. Flags, ROS parameters, the config and its page come from here."""

from __future__ import annotations

import difflib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ros_blocks import values
from ros_blocks.errors import InputError
from ros_blocks.world.catalogue import Entry, parse_catalogue

NAMESPACE = "/ros_blocks"


@dataclass(frozen=True)
class Kind:
    """What a setting may be, in words, and the function that checks and converts it."""

    described: str
    parse: Callable[[Any, str], Any]
    several: bool = False
    """Whether its flag may be repeated."""


def _choice(*choices: str) -> Kind:
    def parse(value: Any, name: str) -> str:
        word = str(value).strip().lower().replace("-", "_")
        if word not in choices:
            raise InputError(f"{name} must be {' or '.join(choices)}, not {values.shown(value)}")
        return word

    return Kind(", ".join(choices), parse)


def _quantity(least: float, most: float, unit: str = "") -> Kind:
    return Kind(
        f"{least:g} to {most:g} {unit}".strip(),
        lambda value, name: values.within(value, name, least, most, unit),
    )


def _sizes(value: Any, name: str) -> tuple[float, ...]:
    return tuple(sorted({values.cube_size(size, name) for size in values.listed(value)}))


def _bounds(value: Any, name: str) -> tuple[float, ...]:
    bounds = tuple(values.within(item, name, -50, 50, "m") for item in values.listed(value))
    if len(bounds) not in (0, 4, 6):
        raise InputError(f"{name} must be x min, x max, y min, y max, and perhaps z min, z max")
    for axis, low, high in zip("xyz", bounds[::2], bounds[1::2], strict=False):
        if low >= high:
            raise InputError(f"{name}: {axis} min ({low:g}) must be below {axis} max ({high:g})")
    return bounds


def _offset(value: Any, name: str) -> tuple[float, ...]:
    offset = tuple(values.within(item, name, -1, 1, "m") for item in values.listed(value))
    if len(offset) not in (1, 3):
        raise InputError(f"{name} must be x, y and z, or z alone")
    return (0.0, 0.0, *offset)[-3:]


def _viewpoint(value: Any, name: str) -> str:
    word = str(value).strip().lower()
    if word in ("camera", "robot", "opposite"):
        return word
    try:
        return f"{values.within(value, name, -360, 360):g}"
    except InputError:
        raise InputError(
            f"{name} must be camera, robot, opposite or degrees from -360 to 360, "
            f"not {values.shown(value)}"
        ) from None


TEXT = Kind("text", values.text)
SWITCH = Kind("true, false", values.boolean)
CATALOGUE = Kind("list of entries", parse_catalogue)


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
        _choice("auto", "reliable", "best_effort"),
        "Reliability towards the camera. auto is reliable wherever the camera offers it.",
    )
    target_frame: str = _setting(
        "", TEXT, "The frame of all outputs. Empty: the cloud's own, and TF is not needed."
    )
    tf_timeout: float = _setting(
        0.5, _quantity(0, 30, "s"), "How long a cloud waits for its transform."
    )
    block_size: tuple[float, ...] = _setting(
        (),
        Kind("list, 0.01 to 0.3 m", _sizes, several=True),
        "The edge of each kind of cube. Empty: the catalogue's sizes, or else an estimate.",
    )
    workspace: tuple[float, ...] = _setting(
        (),
        Kind("4 or 6 numbers, m", _bounds),
        "x min, x max, y min, y max, and perhaps z min, z max, in the output frame. "
        "Empty: all of the table that is seen.",
    )
    viewpoint: str = _setting(
        "camera",
        Kind("camera, robot, opposite, or degrees", _viewpoint),
        "Where the speaker stands. robot is the output frame's origin, and opposite faces it. "
        "Degrees go counter-clockwise round the table from the camera.",
    )
    catalogue: tuple[Entry, ...] = _setting(
        (), CATALOGUE, "Names for particular blocks. In the config file only."
    )
    still_time: float = _setting(
        0.3, _quantity(0, 10, "s"), "A Scene is still once nothing has moved for this long."
    )
    search_period: float = _setting(
        0.2,
        _quantity(0, 2, "s"),
        "While a glance shows no change, search for cubes only this often. 0: in every cloud.",
    )
    device: str = _setting("auto", _choice("auto", "cpu", "cuda"), "Where the networks run.")
    placement: str = _setting(
        "default", _choice("default", "paper"), "The placement model: ours, or the published one."
    )
    models: str = _setting(
        "", TEXT, "A folder written by `ros-blocks train`. Empty: the shipped weights."
    )
    flat: bool = _setting(False, SWITCH, "Blocks are never stacked.")
    min_confidence: float = _setting(
        0.7, _quantity(0, 1), "Refuse a move whose chance of being the one meant is below this."
    )
    clearance: float = _setting(
        0.002, _quantity(0, 0.05, "m"), "The gap left between blocks that would touch."
    )
    stale_after: float = _setting(
        2.0, _quantity(0.05, 86400, "s"), "Refuse instructions when the newest Scene is this old."
    )
    move_timeout: float = _setting(
        120.0, _quantity(0.1, 86400, "s"), "Withdraw a move that is not seen made within this time."
    )
    tool_offset: tuple[float, float, float] = _setting(
        (0.0, 0.0, 0.0),
        Kind("1 or 3 numbers, m", _offset),
        "From the commanded frame to the point between the fingers, along that frame's own axes. "
        "One number is z: 0.1 puts the poses 10 cm above the block's centre.",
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
    def known_sizes(self) -> tuple[float, ...]:
        listed = {entry.size for entry in self.catalogue if entry.size is not None}
        return tuple(sorted({*self.block_size, *listed}))


def reference_table() -> str:
    """The table in docs/settings.md."""
    lines = ["| Setting | Default | Takes | Meaning |", "|---|---|---|---|"]
    for setting in fields(Settings):
        default = "" if setting.default in ("", ()) else f"`{json.dumps(setting.default)}`"
        kind, meaning = setting.metadata["kind"].described, setting.metadata["meaning"]
        lines.append(f"| `{setting.name}` | {default} | {kind} | {meaning} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_table())
