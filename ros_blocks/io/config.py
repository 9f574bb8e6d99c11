"""The YAML config: settings by name, or a ROS parameter file that holds them."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ros_blocks.io.files import naming, read_text
from ros_blocks.io.settings import NAMESPACE, Settings
from ros_blocks.io.yaml_text import LONGEST_YAML, parse_yaml
from ros_blocks.world import values
from ros_blocks.world.errors import InputError

CONFIG_FORMAT = 1
_PATHS = ("models", "calibration", "arm_state", "cache", "robot_description", "robot_semantics")
_NODES = "perception", "planner", "arm", "detector", "*", "**"
_SETTINGS = {*Settings.__dataclass_fields__, "format", "training"}
# The parameters that our nodes have beside the settings, ROS's own among them.
_NO_SETTINGS = set(
    "added autostart bag camera_tf config cubes film gripper_type loop qos_overrides seed "
    "start_type_description_service use_sim_time window".split()
)


def load_settings(path: str | os.PathLike[str]) -> Settings:
    given = settings_in(path)
    with naming(path):
        return Settings().changed(given)


def settings_in(path: str | os.PathLike[str]) -> dict[str, Any]:
    """As they are written, and not yet checked."""
    with naming(path):
        file = Path(path).expanduser()
        fields = _fields_in(file)
        fields.pop("training", None)
        # ROS reads this one itself.
        fields.pop("use_sim_time", None)
        # A node's dump has all of its settings but the catalogue, and names the file that has that.
        if source := fields.pop("config", ""):
            with naming(source):
                inner = _fields_in(file.parent / Path(str(source)).expanduser())
            fields = {key: inner[key] for key in inner.keys() & {"catalogue"}} | fields
        # A path is relative to the config file, though a base may also be a hub name.
        for name in (*_PATHS, "language_base", "vision_base", "detector"):
            beside = file.parent / Path(str(fields.get(name))).expanduser()
            if fields.get(name) and (name in _PATHS or beside.is_dir()):
                fields[name] = beside
        return {key.replace("-", "_"): value for key, value in fields.items()}


def load_training(path: Path) -> dict[str, Any]:
    """The `training` section, which only `ros-blocks train` reads."""
    with naming(path):
        section = values.record(_fields_in(path.expanduser()).get("training", {}), "training")
    return {key.replace("-", "_"): value for key, value in section.items()}


def _fields_in(file: Path) -> dict[str, Any]:
    data = parse_yaml(read_text(file, LONGEST_YAML))
    if data is None:
        raise InputError("it is empty")
    sections = dict(_sections(data, ""))
    fields = sections.pop("") | _of_our_nodes(sections)
    values.check_format(fields, CONFIG_FORMAT, "the config")
    fields.pop("format", None)
    return fields


def _sections(data: Any, node: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's `ros__parameters` by its whole name, and under "" what is in no such section."""
    rest = {}
    for key, value in values.record(data, "the config").items():
        if key == "ros__parameters":
            yield node or "/**", values.record(value, f"{node} ros__parameters")
        elif _holds_parameters(value):
            yield from _sections(value, f"{node}/{key.strip('/')}")
        else:
            rest[key] = value
    if not node:
        yield "", rest


def _holds_parameters(value: Any) -> bool:
    return isinstance(value, dict) and (
        "ros__parameters" in value or any(map(_holds_parameters, value.values()))
    )


def _of_our_nodes(sections: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Every one of our nodes gets every setting. Other nodes have parameters of the same names."""

    def is_ours(node: str) -> bool:
        names = sections[node].keys() - _NO_SETTINGS
        is_plausible = 2 * len(names & _SETTINGS) > len(names)
        return len(sections) == 1 or (node.rpartition("/")[2] in _NODES and is_plausible)

    for_all = [node for node in sections if re.fullmatch(r"(/\*\*?)+", node)]
    named = [node for node in sections if "ros_blocks" in node]
    others = [node for node in sections if node not in for_all + named and is_ours(node)]
    anywhere = [node for node in others if node.startswith("/*")]
    ours = anywhere + (named or [node for node in others if node not in anywhere])
    spaces = sorted({node.rpartition("/")[0] for node in ours if node not in anywhere} - {""})
    if spaces[1:]:
        raise InputError(f"it has settings under both {spaces[0]} and {spaces[1]}; keep one")
    if sections and not ours + for_all:
        raise InputError(f"none of its sections is for our nodes; add one for {NAMESPACE}/**")
    fields: dict[str, Any] = {}
    for node in for_all + ours:
        for key, value in sections[node].items():
            # What is for all nodes may be for others, unless it looks like a slip of the finger.
            is_meant = node in ours or difflib.get_close_matches(key, _SETTINGS, 1, 0.85)
            if is_meant and (key == "config" or key.partition(".")[0] not in _NO_SETTINGS):
                fields[key] = value
    return fields
