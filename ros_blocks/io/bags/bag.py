"""Opens a bag of any supported kind: a rosbag2 folder, one of its files, or a ROS 1 bag."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import zstandard

from ros_blocks.io.bags import mcap
from ros_blocks.io.bags.ros1 import Ros1Storage
from ros_blocks.io.bags.sqlite import SqliteStorage
from ros_blocks.io.bags.storage import LARGEST_PIECE, Record, Storage, Topic, warn_of_damage
from ros_blocks.io.bags.types import typestore
from ros_blocks.io.bags.viewer import ViewerStorage, is_the_viewers
from ros_blocks.io.files import naming
from ros_blocks.world.errors import InputError

BAG_SUFFIXES = (".db3", ".mcap", ".bag", ".zstd")
_ZSTD = b"\x28\xb5\x2f\xfd"


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in BAG_SUFFIXES or path.name == "metadata.yaml"


class Bag:
    """Use it in a `with` block: compressed files are unpacked into a temporary folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._scratch = tempfile.TemporaryDirectory(prefix="ros_blocks_")
        try:
            self._storages = list(self._open_all(_files_of(path)))
        except BaseException:
            self._scratch.cleanup()
            raise
        self.topics: dict[str, Topic] = {
            name: topic._replace(type=_todays_name(topic.type))
            for storage in self._storages
            for name, topic in storage.topics.items()
        }
        self.first = lru_cache(None)(self._first)

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._scratch.cleanup()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        with naming(self.path):
            for storage in self._storages:
                for record in storage.records(topics):
                    yield record._replace(data=_unpacked(record.data))

    def _first(self, topic: str) -> Record | None:
        return next(self.records([topic]), None)

    def decode(self, record: Record) -> Any:
        """The message, with its arrays as views into the record."""
        topic = self.topics[record.topic]
        store = typestore(topic.encoding)
        decode = store.deserialize_ros1 if topic.encoding == "ros1" else store.deserialize_cdr
        try:
            return decode(record.data, topic.type)
        except Exception as error:
            # The generated decoders pass on whatever struct or NumPy raises.
            raise InputError(f"a message on {record.topic} is no valid {topic.type}") from error

    def as_cdr(self, record: Record) -> bytes:
        """The message as ROS 2 sends it."""
        topic = self.topics[record.topic]
        if topic.encoding != "ros1":
            return bytes(record.data)
        return bytes(typestore("ros1").ros1_to_cdr(record.data, topic.type))

    def named(self, message_type: str) -> list[str]:
        """The topics of a type that can be decoded."""
        return sorted(
            name
            for name, topic in self.topics.items()
            if topic.type == message_type and topic.encoding in ("cdr", "ros1")
        )

    def listing(self) -> str:
        topics = [f"{name} ({topic.type})" for name, topic in sorted(self.topics.items())]
        return f"its topics are {', '.join(topics)}" if topics else "it has no topics"

    def _open_all(self, files: list[Path]) -> Iterator[Storage]:
        """After a power loss, the last part of a split recording may hold nothing at all."""
        for file in files:
            try:
                yield self._open(file)
            except InputError as error:
                if file is files[0] or file is not files[-1]:
                    raise
                warn_of_damage(self.path, error)

    def _open(self, path: Path) -> Storage:
        with naming(path):
            if _start_of(path).startswith(_ZSTD):
                path = self._unpack_file(path)
                if not path.stat().st_size:
                    raise InputError("the compressed file is cut off before its first whole block")
            start = _start_of(path)
            if start.startswith(mcap.MAGIC):
                return mcap.McapStorage(path)
            if start.startswith(b"SQLite format 3"):
                return SqliteStorage(path)
            if start.startswith(b"#ROSBAG"):
                storage = Ros1Storage(path)
                return ViewerStorage(storage) if is_the_viewers(storage) else storage
            raise InputError(
                "it is no MCAP, sqlite3 or ROS 1 bag" if start else "the file is empty"
            )

    def _unpack_file(self, path: Path) -> Path:
        unpacked = Path(self._scratch.name) / path.stem
        try:
            with zstandard.open(path) as source, unpacked.open("wb") as sink:
                shutil.copyfileobj(source, sink)
        except zstandard.ZstdError as error:
            if not unpacked.stat().st_size:
                raise InputError(f"the compressed file is damaged ({error})") from error
            warn_of_damage(path, error)
        return unpacked


def _todays_name(kind: str) -> str:
    """Only the names have changed: early bags lack /msg/, and tf came before tf2."""
    kind = kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
    return "tf2_msgs/msg/TFMessage" if kind == "tf/msg/tfMessage" else kind


def _files_of(path: Path) -> list[Path]:
    """Found by name, since a recording that was cut off has no metadata.yaml."""
    folder = path.parent if path.name == "metadata.yaml" else path
    if not folder.is_dir():
        return [path]
    with naming(folder):
        files = [file for file in folder.iterdir() if file.suffix.lower() in BAG_SUFFIXES]
        # A compressed file may lie beside its unpacked copy.
        files = [file for file in files if file.with_suffix("") not in files]
        if not files:
            raise InputError("the folder holds no .db3 or .mcap file, so it is no bag")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _unpacked(data: bytes | memoryview) -> bytes | memoryview:
    """rosbag2 can also compress message by message."""
    if data[:4] != _ZSTD:
        return data
    try:
        if zstandard.frame_content_size(data) > LARGEST_PIECE:
            raise InputError("a compressed message claims to be over 1 GB")
        return zstandard.decompress(data, LARGEST_PIECE)
    except zstandard.ZstdError as error:
        raise InputError(f"a compressed message is damaged ({error})") from error
