"""Reading text as editors save it, and writing files whole or not at all."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ros_blocks.errors import InputError


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts a file's name, or a line's, in front of any error about it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from error
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from error


def decode_text(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def parse_json(text: str) -> Any:
    if not text.strip():
        raise InputError("it is empty")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, " * ("\n" in text.strip()) + f"column {error.colno}"
        raise InputError(f"not valid JSON at {where}: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError("not usable JSON: nested too deeply, or a number is too long") from error


def read_json(path: Path) -> Any:
    return parse_json(decode_text(path.read_bytes()))


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, even if we are killed halfway."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with naming(f"cannot write {path}"):
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
