"""Scene files, and batches of scenes with instructions."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ros_blocks.io.files import (
    LONGEST_JSON,
    check_length,
    decode_text,
    naming,
    parse_json,
    read_json,
    read_text,
)
from ros_blocks.io.requests import GoalText
from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.scene import Scene


def read_scene(path: str | os.PathLike[str]) -> Scene:
    with naming(path):
        return Scene.from_json(read_json(Path(path)))


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, one at a time, so that a long file takes little memory."""
    with naming(path), path.open("rb") as file:
        if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            file_lines = iter([read_text(path, 16 * LONGEST_JSON).encode()])
        else:
            file_lines = iter(partial(file.readline, LONGEST_JSON + 1), b"")
        lines = (line for chunk in file_lines for line in chunk.splitlines())
        for number, line in enumerate(lines, 1):
            with naming(f"line {number}"):
                check_length(len(line))
            if (text := decode_text(line)).strip():
                yield number, text


def parse_request(line: str) -> tuple[Scene, str, dict[str, Any]]:
    """One line's scene, its instruction or goal, and all of its fields."""
    fields = values.record(parse_json(line), "the line", ("scene",))
    if "goal" in fields and "instruction" not in fields:
        return Scene.from_json(fields["scene"]), GoalText(json.dumps(fields["goal"])), fields
    values.record(fields, "the line", ("instruction",))
    if not isinstance(fields["instruction"], str):
        raise InputError(f"instruction must be text, not {values.shown(fields['instruction'])}")
    return Scene.from_json(fields["scene"]), fields["instruction"], fields
