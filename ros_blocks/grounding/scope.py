"""What a description is read against."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.language.terms import Term
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile, SupportGraph


@dataclass
class Mentions:
    """What the steps so far have done."""

    placed: Sequence[int] = ()
    """By the last step; or removed by it."""
    anchors: Sequence[int] = ()
    new: set[int] = field(default_factory=set)
    """Placed by any step of this order."""
    gone: list[Block] = field(default_factory=list)
    """Removed by this order, as they stood."""
    meant: dict[Term, set[int]] = field(default_factory=dict)
    """What each description of an anchor was last taken for."""

    @property
    def follows_a_removal(self) -> bool:
        return bool(self.placed) and {block.id for block in self.gone}.issuperset(self.placed)


@dataclass(frozen=True)
class Scope(ABC):
    """`blocks` are those in play, and `extent` is the workspace's."""

    selector: ObjectSelector
    blocks: Sequence[Block]
    spares: Sequence[Block] = ()
    extent: tuple[float, float] = (1.0, 1.0)
    mentions: Mentions = field(default_factory=Mentions)

    @cached_property
    def supports(self) -> SupportGraph:
        return SupportGraph(self.blocks)

    @abstractmethod
    def marks(self, trait: Term) -> list[Pile]:
        """A trait's landmarks are descriptions too."""

    @abstractmethod
    def wholes(self, trait: Term) -> list[Pile]: ...
