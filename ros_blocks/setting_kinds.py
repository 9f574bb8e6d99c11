"""What a setting may be, and the functions that check and convert one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ros_blocks import values
from ros_blocks.errors import InputError
from ros_blocks.world.catalogue import parse_catalogue


@dataclass(frozen=True)
class Kind:
    """What a setting may be, in words, and the function that checks and converts it."""

    described: str
    parse: Callable[[Any, str], Any]
    several: bool = False
    """Whether its flag may be repeated."""


def choice(*choices: str) -> Kind:
    def parse(value: Any, name: str) -> str:
        word = str(value).strip().lower().replace("-", "_")
        if word not in choices:
            raise InputError(f"{name} must be {' or '.join(choices)}, not {values.shown(value)}")
        return word

    return Kind(", ".join(choices), parse)


def quantity(least: float, most: float, unit: str = "") -> Kind:
    return Kind(
        f"{least:g} to {most:g} {unit}".strip(),
        lambda value, name: values.within(value, name, least, most, unit),
    )


def sizes_of(value: Any, name: str) -> tuple[float, ...]:
    return tuple(sorted({values.cube_size(size, name) for size in values.listed(value)}))


def bounds_of(value: Any, name: str) -> tuple[float, ...]:
    bounds = tuple(values.within(item, name, -50, 50, "m") for item in values.listed(value))
    if len(bounds) not in (0, 4, 6):
        raise InputError(f"{name} must be x min, x max, y min, y max, and perhaps z min, z max")
    for axis, low, high in zip("xyz", bounds[::2], bounds[1::2], strict=False):
        if low >= high:
            raise InputError(f"{name}: {axis} min ({low:g}) must be below {axis} max ({high:g})")
    return bounds


def offset_of(value: Any, name: str) -> tuple[float, ...]:
    offset = tuple(values.within(item, name, -1, 1, "m") for item in values.listed(value))
    if len(offset) not in (1, 3):
        raise InputError(f"{name} must be x, y and z, or z alone")
    return (0.0, 0.0, *offset)[-3:]


def so_many(described: str, count: int, least: float, most: float, unit: str = "m") -> Kind:
    """None, or exactly `count`."""

    def parse(value: Any, name: str) -> tuple[float, ...]:
        numbers = tuple(
            values.within(item, name, least, most, unit) for item in values.listed(value)
        )
        if len(numbers) not in (0, count):
            raise InputError(f"{name} must be {count} numbers: {described}")
        return numbers

    return Kind(f"{described}, {unit}".rstrip(", "), parse)


def count_of(value: Any, name: str) -> int:
    return int(values.within(values.whole_number(value, name), name, 0, 10))


def reach_of(value: Any, name: str) -> tuple[float, ...]:
    reach = tuple(values.within(item, name, 0, 10, "m") for item in values.listed(value))
    reach = (0.0, *reach) if len(reach) == 1 else reach
    if reach and (len(reach) != 2 or reach[0] >= reach[1]):
        raise InputError(f"{name} must be the least distance and a greater one, or that alone")
    return reach


def zones_of(value: Any, name: str) -> tuple[float, ...]:
    """Flat, as a ROS parameter must be, though a file may give a list for each zone."""
    numbers = [number for zone in values.listed(value) for number in values.listed(zone)]
    if len(numbers) % 6:
        raise InputError(f"{name} needs 6 numbers a zone: x min, x max, y min, y max, z min, z max")
    zones = (bounds_of(numbers[row : row + 6], name) for row in range(0, len(numbers), 6))
    return tuple(number for zone in zones for number in zone)


def viewpoint_of(value: Any, name: str) -> str:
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
