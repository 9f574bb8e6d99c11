"""Scene files, and batches of scenes with instructions."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ros_blocks.io.files import decode_text, naming, parse_json, read_json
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
            file_lines = iter([decode_text(file.read()).encode()])
        else:
            file_lines = iter(file)
        lines = (decode_text(line) for chunk in file_lines for line in chunk.splitlines())
        yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def parse_request(line: str) -> tuple[Scene, str, dict[str, Any]]:
    """One line's scene, its instruction or goal, and all of its fields."""
    fields = values.record(parse_json(line), "the line", ("scene",))
    if "goal" in fields and "instruction" not in fields:
        return Scene.from_json(fields["scene"]), GoalText(json.dumps(fields["goal"])), fields
    values.record(fields, "the line", ("instruction",))
    if not isinstance(fields["instruction"], str):
        raise InputError(f"instruction must be text, not {values.shown(fields['instruction'])}")
    return Scene.from_json(fields["scene"]), fields["instruction"], fields
