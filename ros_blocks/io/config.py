"""The YAML config: settings by name, or a ROS parameter file that holds them."""

from __future__ import annotations

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from ros_blocks.io.files import decode_text, naming
from ros_blocks.io.settings import Settings
from ros_blocks.world import values
from ros_blocks.world.errors import InputError

CONFIG_FORMAT = 1
_PATHS = ("models", "calibration", "arm_state", "cache", "robot_description", "robot_semantics")


class _Loader(yaml.SafeLoader):
    """Keeps scalars as typed, so that a block named "no" or "007" is not changed on the way in."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            name = str(key.value).lower()
            if name in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {name} is given twice")
            seen.add(name)
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def parse_yaml(text: str) -> Any:
    try:
        # Text pasted from a web page brings spaces that YAML does not know as such.
        return yaml.load(text.replace("\N{NO-BREAK SPACE}", " "), _Loader)
    except yaml.MarkedYAMLError as error:
        where = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"not valid YAML{where}: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError("not a YAML text file") from error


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
    data = parse_yaml(decode_text(file.read_bytes()))
    if data is None:
        raise InputError("it is empty")
    fields = _parameters(data)
    values.check_format(fields, CONFIG_FORMAT, "the config")
    fields.pop("format", None)
    return fields


def _parameters(data: Any) -> dict[str, Any]:
    """Flattens `node name: ros__parameters: ...`; every node gets every setting."""
    fields: dict[str, Any] = {}
    for key, value in values.record(data, "the config").items():
        nested = key == "ros__parameters" or _holds_parameters(value)
        fields |= _parameters(value) if nested else {key: value}
    return fields


def _holds_parameters(value: Any, depth: int = 8) -> bool:
    if not isinstance(value, dict) or depth == 0:
        return False
    return "ros__parameters" in value or any(
        _holds_parameters(v, depth - 1) for v in value.values()
    )
