"""Checked reading of the values that people type into JSON and YAML."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from ros_blocks.world.errors import InputError

# Far beyond any table, yet small enough that squares stay finite in float32.
LARGEST_NUMBER = 1e9


def shown(value: object) -> str:
    """A value as an error message quotes it: on one line, and short."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def number(value: Any, name: str, largest: float = LARGEST_NUMBER) -> float:
    """A finite number, which may be written in quotes."""
    try:
        result = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not abs(result) <= largest:
        raise InputError(f"{name} must be a finite number, not {shown(value)}")
    return result


def whole_number(value: Any, name: str) -> int:
    result = number(value, name)
    if not result.is_integer():
        raise InputError(f"{name} must be a whole number, not {shown(value)}")
    return int(result)


def numbers(value: Any, count: int, name: str) -> tuple[Any, ...]:
    if not isinstance(value, (list, tuple)) or len(value) != count:
        raise InputError(f"{name} must be a list of {count} numbers, not {shown(value)}")
    return tuple(number(item, name) for item in value)


def boolean(value: Any, name: str) -> bool:
    word = str(value).strip().lower()
    if word in ("true", "yes", "on", "1"):
        return True
    if word in ("false", "no", "off", "0"):
        return False
    raise InputError(f"{name} must be true or false, not {shown(value)}")


def items(value: Any, name: str) -> list[Any]:
    if not isinstance(value, (list, tuple)):
        raise InputError(f"{name} must be a list, not {shown(value)}")
    return list(value)


def record(value: Any, name: str, required: tuple[str, ...] = ()) -> dict[str, Any]:
    """A mapping with its keys in lower case. A null counts as left out."""
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be an object of names and values, not {shown(value)}")
    fields = {str(key).strip().lower(): item for key, item in value.items() if item is not None}
    for key in required:
        if key not in fields:
            raise InputError(f'{name} has no "{key}"')
    return fields


def check_format(fields: Mapping[str, Any], newest: int, name: str) -> None:
    """Refuse what a later release wrote, since we would misread it."""
    version = whole_number(fields.get("format", newest), "format")
    if not 1 <= version <= newest:
        raise InputError(
            f"{name} has format {version}, but this release reads up to format {newest}; "
            "upgrade ros_blocks"
        )


def within(value: Any, name: str, least: float, most: float, unit: str = "") -> float:
    result = number(value, name)
    if not least <= result <= most:
        problem = f"{name} is {result:g}, but must be {least:g} to {most:g} {unit}".strip()
        if unit == "m" and least <= result / 1000 <= most and abs(result) >= 1:
            problem += f"; for {result:g} mm, write {result / 1000:g}"
        raise InputError(problem)
    return result


def cube_size(value: Any, name: str) -> float:
    """The edge of a cube that a depth camera can make out."""
    return within(value, name, 0.01, 0.3, "m")


def text(value: Any, name: str) -> str:
    if isinstance(value, (list, tuple, Mapping)):
        raise InputError(f"{name} must be text, not {shown(value)}")
    return str(value).strip()


def listed(value: Any) -> list[Any]:
    """A list of numbers from a list, one number, or text as typed after a flag: "[1, 2]"."""
    if isinstance(value, str):
        return value.strip("[]() \t").replace(",", " ").split()
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return [
            item for part in value for item in (listed(part) if isinstance(part, str) else [part])
        ]
    return [value]


def texts(value: Any, name: str) -> tuple[str, ...]:
    """A list of words or phrases, or a single one."""
    parts = value if isinstance(value, (list, tuple)) else [value]
    return tuple(text(part, name) for part in parts)
