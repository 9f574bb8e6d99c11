"""ROS 1 bags, through rosbags."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from rosbags.rosbag1 import Reader, ReaderError

from ros_blocks.errors import InputError
from ros_blocks.io.bags.storage import Record, Topic


class Ros1Storage:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as reader:
            self.topics = {link.topic: Topic(link.msgtype, "ros1") for link in reader.connections}

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        with self._open() as reader:
            wanted = [link for link in reader.connections if link.topic in topics]
            for link, time, data in reader.messages(wanted) if wanted else ():
                yield Record(time, link.topic, data)

    @contextmanager
    def _open(self) -> Iterator[Reader]:
        try:
            with Reader(self._path) as reader:
                yield reader
        except (ReaderError, ValueError, RuntimeError, EOFError) as error:
            raise InputError(f"the ROS 1 bag is damaged; try `rosbag reindex` ({error})") from error
