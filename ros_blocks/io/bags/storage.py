"""What every storage format gives: topics, and their messages in the order of recording."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol


class Record(NamedTuple):
    time: int
    """When it was recorded, in nanoseconds."""
    topic: str
    data: bytes | memoryview


class Topic(NamedTuple):
    type: str
    encoding: str
    """cdr for ROS 2, and ros1 for ROS 1."""


class Storage(Protocol):
    topics: dict[str, Topic]

    def records(self, topics: Collection[str]) -> Iterator[Record]: ...


class DamagedBag(UserWarning):
    """Part of a bag cannot be read. What comes before the damage is still used."""
