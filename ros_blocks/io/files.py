"""Reading text as editors save it, and writing files whole or not at all."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ros_blocks.world.errors import InputError

LONGEST_JSON = 16 * 2**20
"""In bytes. A Scene of a thousand blocks has a hundredth of that."""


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


def read_text(path: Path, longest: int = LONGEST_JSON) -> str:
    with path.open("rb") as file:
        data = file.read(longest + 1)
    check_length(len(data), longest)
    return decode_text(data)


def check_length(length: int, longest: int = LONGEST_JSON) -> None:
    if length > longest:
        raise InputError(f"it is longer than the limit of {longest >> 20} MB")


def parse_json(text: str) -> Any:
    check_length(len(text))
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
    return parse_json(read_text(path))


def check_writable(path: Path) -> None:
    """So that a wrong name is refused before the work, and not after it."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is missing, or is not writable")


@contextmanager
def whole_file(path: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A reader sees the old file or the new one, even if we are killed halfway."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")

    def check_is_new() -> None:
        if not overwrite and os.path.lexists(path):
            raise InputError(f"{path} exists already; give another name")

    check_is_new()
    try:
        with partial.open("wb") as file:
            yield file
        check_is_new()
        partial.replace(path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)
