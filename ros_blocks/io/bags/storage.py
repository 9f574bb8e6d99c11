"""What every storage format gives: topics, and their messages in the order of recording."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

LARGEST_PIECE = 1 << 30
"""In bytes. A message or a chunk that claims more is damaged."""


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


def warn_of_damage(path: Path, cause: object) -> None:
    text = f"{path} is cut off or damaged ({cause}); it was read up to there"
    warnings.warn(text, DamagedBag, stacklevel=2)
