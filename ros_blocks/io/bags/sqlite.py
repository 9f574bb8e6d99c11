"""rosbag2's sqlite3 storage.

Read directly, because rosbags finds no messages where the QoS in metadata.yaml and in the
storage differ.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from ros_blocks.io.bags.storage import Record, Topic, warn_of_damage
from ros_blocks.world.errors import InputError


class SqliteStorage:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with closing(self._connect()) as database:
                query = "SELECT id, name, type, serialization_format FROM topics"
                rows = database.execute(query).fetchall()
        except sqlite3.Error as error:
            raise InputError(f"it is damaged, or is no rosbag2 database ({error})") from error
        self._name_of = {row: name for row, name, _, _ in rows}
        self.topics = {name: Topic(type_, encoding) for _, name, type_, encoding in rows}

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        wanted = [row for row, name in self._name_of.items() if name in topics]
        with closing(self._connect()) as database:
            try:
                for time, row, topic in self._index(database, wanted):
                    yield Record(time, self._name_of[topic], _data(database, row))
            except sqlite3.Error as error:
                warn_of_damage(self._path, error)

    def _index(
        self, database: sqlite3.Connection, wanted: list[int]
    ) -> Iterator[tuple[int, int, int]]:
        query = (
            "SELECT timestamp, id, topic_id FROM messages WHERE topic_id IN "
            f"({','.join('?' * len(wanted))})"
        )
        try:
            return database.execute(f"{query} ORDER BY timestamp, id", wanted)
        except sqlite3.DatabaseError:
            # The index may be lost with the end of the file, while earlier rows are whole.
            return database.execute(query.replace("messages", "messages NOT INDEXED"), wanted)

    def _connect(self) -> sqlite3.Connection:
        # Unless a write-ahead log holds part of the recording, nothing need be written beside it.
        has_log = self._path.with_name(f"{self._path.name}-wal").exists()
        address = f"{self._path.resolve().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
        database = sqlite3.connect(address, uri=True, check_same_thread=False)
        # Lets a file that is shorter than its header says be read as far as it goes.
        database.execute("PRAGMA writable_schema = ON")
        return database


def _data(database: sqlite3.Connection, row: int) -> bytes:
    # A blob is copied once, and a selected column twice. Python 3.10 has only the latter.
    if hasattr(database, "blobopen"):
        with database.blobopen("messages", "data", row, readonly=True) as blob:
            return blob.read()
    return bytes(database.execute("SELECT data FROM messages WHERE id = ?", [row]).fetchone()[0])
