"""Keeps each network's ONNX export on disk, and runs it from there."""

from __future__ import annotations

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ros_blocks.inference.session import PIECES, RUNTIME_VERSION, Session
from ros_blocks.inference.tokens import Pieces
from ros_blocks.inference.weights import Source
from ros_blocks.io.files import naming, read_json
from ros_blocks.world.errors import InputError

_CHECKSUMS = "checksums.json"
_PACKAGE = Path(__file__).parents[1]
# What transformers reads of a model's folder.
_READ = (".json", ".model", ".safetensors", ".txt")


def cache_folder(setting: str) -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "ros_blocks"
    return Path(os.path.expanduser(setting or usual))  # noqa: PTH111 (Path's raises with no home)


class Exported:
    """An entry is a folder: a file for each graph, and their checksums, which are written last.

    A graph is checked and opened when it is first run.
    """

    def __init__(self, source: Source, folder: str) -> None:
        self._source, self._sessions = source, dict[str, Session]()
        name = source.definition.partition(":")[2]
        self._folder = cache_folder(folder) / f"{name}-{_fingerprint(source)}"
        self._export_unless(lambda: os.access(self._folder / _CHECKSUMS, os.R_OK))

    def run(self, graph: str, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        if graph not in self._sessions:
            self._sessions[graph] = Session(self._whole(f"{graph}.ort"))
        return self._sessions[graph].run(inputs)

    def pieces(self) -> Pieces:
        return Pieces(**json.loads(self._whole(PIECES).read_bytes()))

    def _whole(self, name: str) -> Path:
        def is_whole() -> bool:
            try:
                return read_json(self._folder / _CHECKSUMS)[name] == _checksum(self._folder / name)
            except (InputError, OSError, KeyError, TypeError):
                return False

        self._export_unless(is_whole)
        return self._folder / name

    def _export_unless(self, is_there: Callable[[], bool]) -> None:
        if is_there():
            return
        from filelock import FileLock

        from ros_blocks.inference.export import export

        with self._writing():
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / "lock"), TemporaryDirectory(dir=self._folder) as scratch:
                # Another node may have written it while this one waited.
                if not is_there():
                    export(self._source, Path(scratch))
                    checksums = {file.name: _checksum(file) for file in Path(scratch).iterdir()}
                    Path(scratch, _CHECKSUMS).write_text(json.dumps(checksums))
                    for name in (*checksums, _CHECKSUMS):
                        Path(scratch, name).replace(self._folder / name)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"the networks cannot be cached in {self._folder.parent} ({error.strerror}); set "
                "cache, or XDG_CACHE_HOME, to a folder that can be written"
            ) from error


def _chunks(path: Path) -> Iterator[bytes]:
    with naming(path), path.open("rb") as file:
        yield from iter(lambda: file.read(2**20), b"")


def _checksum(path: Path) -> int:
    return reduce(lambda checksum, chunk: zlib.crc32(chunk, checksum), _chunks(path), 0)


def _fingerprint(source: Source) -> str:
    """Of the weights, the pretrained base, and the code that defines and exports the network."""
    base = source.arguments.get("base", "")
    home = _PACKAGE.parent.joinpath(*source.definition.partition(":")[0].split(".")).parent
    files = sorted({*home.glob("*.py"), *(_PACKAGE / "inference").rglob("*.py")})
    if base and (folder := Path(base).expanduser()).is_dir():
        base, files = "", files + sorted(path for path in folder.iterdir() if path.suffix in _READ)
    digest = hashlib.sha256(f"{base} {RUNTIME_VERSION}".encode(errors="replace"))
    for path in [*files, source.weights] if source.weights else files:
        for chunk in _chunks(path):
            digest.update(chunk)
    return digest.hexdigest()[:20]
