"""What earlier instructions leave for the next one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ros_blocks.world.plan import Move


@dataclass(frozen=True)
class Context:
    """What "it", "there" and a reply refer to. A Conversation keeps this between instructions."""

    moves: tuple[Move, ...] = ()
    recent: tuple[int, ...] = ()
    """The ids of the last step's blocks, the moved one first."""
    answers: Mapping[int, int] = field(default_factory=dict)
    """For the place of a description in the order, the id that a reply chose."""
    allowed: tuple[int, ...] = ()
    """The ids of the blocks that a "yes" has allowed to be moved out of the way."""
