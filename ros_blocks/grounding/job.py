"""What every part of building one step needs to know, and the guesses that they make."""

from __future__ import annotations

from dataclasses import dataclass

from ros_blocks.grounding.draft import Draft
from ros_blocks.grounding.material import Material
from ros_blocks.grounding.piles import way_of
from ros_blocks.grounding.referents import Referents
from ros_blocks.grounding.shapes import size_in
from ros_blocks.language.terms import Term
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.support import Pile


@dataclass
class Job:
    step: Term
    draft: Draft
    referents: Referents
    material: Material
    size: float
    """Of the largest block."""
    pitch: float
    from_spares: bool
    """Blocks from the supply are counted out on a grid, and there is no natural end to them."""
    shape: str = ""
    model: Pile = ()
    """What a copy is of."""
    guesses: int = 0

    def guess(self, is_open: object = True) -> None:
        """Notes that the words would allow another build too."""
        self.guesses += bool(is_open)

    def said(self, options: str) -> int | None:
        """The first of these sizes that is given."""
        return size_in(self.step, options)

    @property
    def going(self) -> complex:
        """0 unless a level way is said."""
        going = self.step.one("going")
        return way_of(way.symbol for way in going.parts) if going else 0

    def levels(self, height: float) -> int:
        return round(height / self.size)


def unclear(what: str) -> Refusal:
    return Refusal(Status.NOT_UNDERSTOOD, f"It is unclear {what}. Say it another way.")
