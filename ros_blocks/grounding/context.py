"""What earlier instructions leave for the next one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ros_blocks.language.terms import Term
from ros_blocks.world.plan import Move


@dataclass(frozen=True)
class PastOrder:
    moves: tuple[Move, ...]
    program: Term | None = None
    """None for a Goal."""


@dataclass(frozen=True)
class Context:
    """What "it", "there" and a reply refer to. A Conversation keeps this between instructions."""

    moves: tuple[Move, ...] = ()
    recent: tuple[int, ...] = ()
    """The ids of the last step's blocks, the moved ones first."""
    answers: Mapping[int, int] = field(default_factory=dict)
    """For the number of a description in the order, the id that a reply chose."""
    allowed: tuple[int, ...] = ()
    """The ids of the blocks that a "yes" has allowed to be moved out of the way."""
    placed: int = 1
    """How many of `recent` were moved."""
    history: tuple[PastOrder, ...] = ()
    """The orders that have not been undone, the latest last."""
    confirmed: bool = False
    """A "yes" has said that the order is read right."""

    def after(
        self,
        moves: Sequence[Move],
        placed: Sequence[int],
        anchors: Sequence[int] = (),
        program: Term | None = None,
    ) -> Context:
        history = (*self.history, PastOrder(tuple(moves), program)) if moves else self.history
        return Context((*self.moves, *moves), (*placed, *anchors), {}, (), len(placed), history)
