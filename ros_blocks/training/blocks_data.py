"""Reads the Blocks corpus (Bisk et al. 2016, 2018) into the table frame."""

from __future__ import annotations

import gzip
import json
import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ros_blocks.io.files import naming
from ros_blocks.training.examples import Example
from ros_blocks.world.errors import InputError, MissingData
from ros_blocks.world.pose import cube_yaw
from ros_blocks.world.scene import NAMELESS, Block, Scene

LOGOS = (
    "adidas,bmw,burger king,coca cola,esso,heineken,hp,mcdonalds,mercedes benz,nvidia,pepsi,"
    "shell,sri,starbucks,stella artois,target,texaco,toyota,twitter,ups"
).split(",")
BOARD = (2.2, 2.2)
_SUFFIXES = {"v1": "", "v2": "_v2", "blank": "_blank"}


def find_file(folder: Path, version: str, split: str) -> Path:
    name = f"{split}set{_SUFFIXES[version]}.json"
    for place in (folder, folder / "blocks"):
        for path in (place / f"{name}.gz", place / name):
            if path.is_file():
                return path
    raise MissingData(f"{folder} has no {name} or {name}.gz; give the folder of the Blocks data")


def read_examples(folder: Path, version: str, split: str) -> list[Example]:
    """Every instruction for a single move. `version` is v1, v2 or blank."""
    path = find_file(folder, version, split)
    examples: list[Example] = []
    for line_number, structure in structures_in(path):
        try:
            examples += _examples_of(structure, flat=version == "v1")
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{path} line {line_number} is not Blocks data ({error!r})") from error
    if not examples:
        raise InputError(f"{path} holds no instructions")
    return examples


def structures_in(path: Path) -> Iterator[tuple[int, Any]]:
    with naming(path):
        data = path.read_bytes()
        try:
            lines = (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()
        except (EOFError, zlib.error) as error:
            raise InputError(f"the archive is damaged ({error})") from error
    for line_number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield line_number, json.loads(line)
            except ValueError as error:
                raise InputError(f"{path} line {line_number} is not JSON") from error


def _examples_of(structure: dict[str, Any], flat: bool) -> Iterator[Example]:
    for note in structure["notes"]:
        if note["type"] != "A0":
            continue
        size = structure["side_length"]
        # The corpus puts its table top at a different height from one structure to the next.
        ground = min(position[1] for position in structure["states"][note["start"]]) - size / 2
        before = _blocks(structure, note["start"], ground)
        after = _blocks(structure, note["finish"], ground)
        start, end = max(
            zip(before, after, strict=True),
            key=lambda pair: math.dist(pair[0].position, pair[1].position),
        )
        scene = Scene(before, workspace=BOARD)
        for instruction in note["notes"]:
            yield Example(scene, instruction, start, end.position, end.yaw, flat)


def _blocks(structure: dict[str, Any], state: int, ground: float) -> tuple[Block, ...]:
    blocks = []
    for index, (right, up, away) in enumerate(structure["states"][state]):
        yaw = 0.0
        if "rotations" in structure:
            x, y, z, w = structure["rotations"][state][index]
            yaw = cube_yaw(-math.atan2(2 * (x * z + w * y), 1 - 2 * (y * y + z * z)))
        labels = {"logo": LOGOS[index], "digit": str(index + 1)}
        label = labels.get(structure["decoration"], NAMELESS)
        position = (away, -right, up - ground)
        blocks.append(Block(index + 1, label, structure["side_length"], position, yaw))
    return tuple(blocks)
