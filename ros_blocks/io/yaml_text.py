"""YAML as people type it and as ROS's tools dump it."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import Any

import yaml

from ros_blocks.world.errors import InputError

LONGEST_YAML = 2**20
"""In bytes."""
# Aliases let a few lines stand for billions of values.
_MOST_VALUES = 200_000


class _Loader(yaml.SafeLoader):
    """Keeps scalars as typed, so that a block named "no" or "007" is not changed on the way in."""

    def construct_document(self, node: yaml.Node) -> Any:
        @cache
        def count(one: yaml.Node) -> int:
            if isinstance(one, yaml.MappingNode):
                return 1 + sum(count(key) + count(value) for key, value in one.value)
            return 1 + sum(map(count, one.value if isinstance(one, yaml.SequenceNode) else ()))

        if count(node) > _MOST_VALUES:
            raise InputError(f"it stands for more than {_MOST_VALUES:,} values")
        return super().construct_document(node)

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
# Older releases of `ros2 param dump` write a list as a type code and its items.
_Loader.add_constructor(
    "tag:yaml.org,2002:python/object/apply:array.array",
    lambda loader, node: (
        loader.construct_object(node.value[-1], deep=True)
        if isinstance(node, yaml.SequenceNode) and node.value
        else None
    ),
)


def parse_yaml(text: str) -> Any:
    try:
        # Text pasted from a web page brings spaces that YAML does not know as such.
        return yaml.load(text.replace("\N{NO-BREAK SPACE}", " "), _Loader)
    except yaml.MarkedYAMLError as error:
        where = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"not valid YAML{where}: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError("not a YAML text file, or nested too deeply") from error
