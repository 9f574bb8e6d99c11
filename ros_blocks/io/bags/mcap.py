"""MCAP storage.

The mcap package copies each message three times, which for a cloud costs more than perceiving
it, and needs the summary that a cut-off recording lacks. So the records are walked here.
"""

from __future__ import annotations

import heapq
import itertools
import struct
import zlib
from collections.abc import Collection, Iterator
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

import lz4.frame
import numpy as np
import zstandard

from ros_blocks.io.bags.storage import LARGEST_PIECE, Record, Topic, warn_of_damage
from ros_blocks.world.errors import InputError

MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6
_RECORD = struct.Struct("<BQ")
_MESSAGE_HEAD = struct.Struct("<HIQQ")
_CHUNK_HEAD = struct.Struct("<QQQI")
_DAMAGE = (struct.error, ValueError, RuntimeError, zstandard.ZstdError)


class _Span(NamedTuple):
    """A chunk, or a message outside any, with the time at which it starts."""

    time: int
    offset: int
    length: int


class McapStorage:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.topics: dict[str, Topic] = {}
        self._schemas: dict[int, str] = {}
        self._channels: dict[int, str] = {}
        with path.open("rb") as file:
            self._spans, whole = self._scan(file)
            # Without a summary, channels are declared only inside the chunks.
            if not (whole and self._channels):
                self._spans = list(self._declaring(file, self._spans))
        if not whole:
            if not self._spans:
                raise InputError("it is cut off before its first whole message")
            warn_of_damage(self._path, "it has no end")
        self._spans.sort()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Chunks may overlap in time, so a message waits until no earlier one can come."""
        waiting: list[tuple[int, int, Record]] = []
        order = itertools.count()
        with self._path.open("rb") as file:
            for span in self._spans:
                while waiting and waiting[0][0] <= span.time:
                    yield heapq.heappop(waiting)[2]
                try:
                    for record in self._messages(file, span):
                        if record.topic in topics:
                            heapq.heappush(waiting, (record.time, next(order), record))
                except _DAMAGE as error:
                    warn_of_damage(self._path, str(error))
                    break
        yield from (record for _, _, record in sorted(waiting))

    def _scan(self, file: BufferedReader) -> tuple[list[_Span], bool]:
        """Steps over the top-level records. Also says whether the file has its end."""
        spans: list[_Span] = []
        offset, size = len(MAGIC), self._path.stat().st_size
        try:
            while True:
                file.seek(offset)
                kind, length = _RECORD.unpack(file.read(_RECORD.size))
                length += _RECORD.size
                if kind in (0, _FOOTER) or offset + length > size:
                    return spans, kind == _FOOTER
                if kind in (_SCHEMA, _CHANNEL):
                    self._declare(kind, memoryview(file.read(length - _RECORD.size)))
                elif kind in (_MESSAGE, _CHUNK):
                    (time,) = struct.unpack_from("<Q", file.read(14), 6 if kind == _MESSAGE else 0)
                    spans.append(_Span(time, offset, length))
                offset += length
        except _DAMAGE:
            return spans, False

    def _declaring(self, file: BufferedReader, spans: list[_Span]) -> Iterator[_Span]:
        for span in spans:
            try:
                list(self._messages(file, span))
            except _DAMAGE as error:
                warn_of_damage(self._path, str(error))
                return
            yield span

    def _messages(self, file: BufferedReader, span: _Span) -> Iterator[Record]:
        file.seek(span.offset)
        # NumPy asks for huge pages, which spares a large cloud most of its page faults.
        data = np.empty(span.length, np.uint8).data
        data = data[: file.readinto(data)].toreadonly()
        if data[0] == _CHUNK:
            data = _unpacked(data[_RECORD.size :])
        while data:
            kind, length = _RECORD.unpack_from(data)
            body, data = data[_RECORD.size : _RECORD.size + length], data[_RECORD.size + length :]
            if kind == _MESSAGE:
                channel, _, time, _ = _MESSAGE_HEAD.unpack_from(body)
                yield Record(time, self._channels.get(channel, ""), body[_MESSAGE_HEAD.size :])
            elif kind in (_SCHEMA, _CHANNEL):
                self._declare(kind, body)

    def _declare(self, kind: int, body: memoryview) -> None:
        if kind == _SCHEMA:
            self._schemas[struct.unpack_from("<H", body)[0]] = _text(body[2:])[0]
            return
        channel, schema = struct.unpack_from("<HH", body)
        name, rest = _text(body[4:])
        self._channels[channel] = name
        self.topics[name] = Topic(self._schemas.get(schema, "unknown"), _text(rest)[0])


def _text(data: memoryview) -> tuple[str, memoryview]:
    (length,) = struct.unpack_from("<I", data)
    return bytes(data[4 : 4 + length]).decode(), data[4 + length :]


def _unpacked(chunk: memoryview) -> memoryview:
    _, _, size, checksum = _CHUNK_HEAD.unpack_from(chunk)
    compression, rest = _text(chunk[_CHUNK_HEAD.size :])
    data = rest[8:]
    if size > LARGEST_PIECE:
        raise ValueError(f"a chunk claims {size:,} bytes")
    if compression == "zstd":
        data = memoryview(
            zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(size)
        )
    elif compression == "lz4":
        data = memoryview(lz4.frame.LZ4FrameDecompressor().decompress(data, size))
    elif compression:
        raise ValueError(f"{compression} compression is not supported")
    if len(data) != size or (checksum and zlib.crc32(data) != checksum):
        raise ValueError("a chunk fails its checksum")
    return data
