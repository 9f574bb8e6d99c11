"""ROS 1 bags. One with an index is read by rosbags, and one that was cut off is walked here."""

from __future__ import annotations

import bz2
import io
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

import lz4.frame
from rosbags.rosbag1 import Reader
from rosbags.typesys.msg import normalize_msgtype

from ros_blocks.io.bags.storage import LARGEST_PIECE, Record, Topic, warn_of_damage
from ros_blocks.world.errors import InputError

_MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"
_DAMAGE = (struct.error, ValueError, RuntimeError, OSError, EOFError, KeyError)
_UNPACKERS = {b"bz2": bz2.BZ2Decompressor, b"lz4": lz4.frame.LZ4FrameDecompressor}


class Ros1Storage:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.topics: dict[str, Topic] = {}
        self._indexed = True
        try:
            with Reader(path) as reader:
                self.topics = {one.topic: Topic(one.msgtype, "ros1") for one in reader.connections}
        # rosbags passes on whatever its own parsing raises.
        except Exception as error:
            self._indexed = False
            if not sum(1 for _ in self._walk()):
                raise InputError(f"the ROS 1 bag is damaged or cut off ({error})") from error
            warn_of_damage(path, "it has no index")

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if not self._indexed:
            yield from (record for record in self._walk() if record.topic in topics)
            return
        try:
            with Reader(self._path) as reader:
                wanted = [link for link in reader.connections if link.topic in topics]
                for link, time, data in reader.messages(wanted) if wanted else ():
                    yield Record(time, link.topic, data)
        except Exception as error:
            warn_of_damage(self._path, str(error))

    def _walk(self) -> Iterator[Record]:
        """In the order of writing, up to the damage. It notes each topic that it meets."""
        names: dict[bytes, str] = {}
        with self._path.open("rb") as file:
            file.seek(len(_MAGIC))
            try:
                for header, data in _records_in(file):
                    if header[b"op"] == _CONNECTION:
                        name = names[header[b"conn"]] = header[b"topic"].decode()
                        kind = normalize_msgtype(_fields(data)[b"type"].decode())
                        self.topics[name] = Topic(kind, "ros1")
                    elif header[b"op"] == _MESSAGE:
                        seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                        yield Record(seconds * 10**9 + nanoseconds, names[header[b"conn"]], data)
            except _DAMAGE:
                return


def _records_in(file: IO[bytes]) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    """With each chunk's records in its place."""
    while length := file.read(4):
        header = _fields(_piece(file, length))
        if header[b"op"] != _CHUNK:
            yield header, _piece(file, file.read(4))
        elif header[b"compression"] == b"none":
            # Its records follow as they are, even where its length was never filled in.
            file.read(4)
        else:
            unpacker = _UNPACKERS[header[b"compression"]]()
            data = unpacker.decompress(_piece(file, file.read(4)), LARGEST_PIECE)
            yield from _records_in(io.BytesIO(data))


def _piece(file: IO[bytes], length: bytes) -> bytes:
    (size,) = struct.unpack("<I", length)
    if size > LARGEST_PIECE or len(data := file.read(size)) < size:
        raise EOFError
    return data


def _fields(data: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(data), {}
    while length := file.read(4):
        name, _, value = _piece(file, length).partition(b"=")
        fields[name] = value
    return fields
