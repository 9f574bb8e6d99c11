"""Several named blocks that go to one place: onto others, or round them."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ros_blocks.grounding.draft import Draft
from ros_blocks.grounding.piles import centre_of, columns, xy
from ros_blocks.language.english import in_english
from ros_blocks.language.orders import unclear
from ros_blocks.language.signatures import SET
from ros_blocks.language.terms import Term
from ros_blocks.world.goal import Condition
from ros_blocks.world.places import At, On
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block
from ros_blocks.world.support import SupportGraph


def without(draft: Draft, blocks: Sequence[Block]) -> Draft:
    return Draft(replace(draft.scene, blocks=tuple(b for b in draft.blocks if b not in blocks)))


@dataclass(frozen=True)
class Several:
    step: Term
    moved: Sequence[Block]
    draft: Draft

    def conditions(self, place: Term, anchors: Sequence[Block]) -> list[Condition]:
        if place.symbol == "around":
            return self._ring(anchors)
        tops = [column[-1] for column in columns(anchors)]
        if place.symbol not in ("on", "above") or not tops:
            raise unclear(f'It is unclear how several blocks go "{in_english(place)}".')
        piles = (self._pile(top, blocks) for top, blocks in self._shared(tops).items())
        return [Condition(b.id, On((a.id,))) for pile in piles for a, b in pairwise(pile)]

    def _pile(self, base: Block, blocks: Sequence[Block]) -> list[Block]:
        """Those that stand there already stay. The rest go as listed, or else the largest first."""
        supports, pile = SupportGraph(self.draft.blocks), [base]
        while staying := [block for block in supports.above(pile[-1]) if block in blocks]:
            pile.append(staying[0])
        rest = [block for block in blocks if block not in pile]
        if len(self.step.all(SET)) == 1:
            rest.sort(key=lambda block: (-round(block.size, 3), -block.top))
        return pile + rest

    def _shared(self, tops: Sequence[Block]) -> dict[Block, list[Block]]:
        """Which blocks go onto which anchor."""
        shares: dict[Block, list[Block]] = {top: [] for top in tops}
        is_matching, each = self.step.has("matching"), math.ceil(len(self.moved) / len(tops))
        is_in_turn = len(self.step.all(SET)) == len(tops)
        if not is_matching and len(self.moved) % len(tops) and each > 1:
            raise unclear(f"{len(self.moved)} blocks cannot be shared among {len(tops)}.")
        for block in self.moved:
            if is_matching:
                open_ones = [top for top in tops if top.label == block.label]
            else:
                open_ones = [top for top in tops if len(shares[top]) < each]
            if not open_ones:
                raise Refusal(Status.NOT_FOUND, f"Nothing matches {block.name}.")
            nearest = min(open_ones, key=lambda top: abs(xy(top) - xy(block)))
            shares[open_ones[0] if is_in_turn else nearest].append(block)
        return shares

    def _ring(self, anchors: Sequence[Block]) -> list[Condition]:
        """The tightest that is clear, or else the one with most clear places."""
        count, size = len(self.moved), max(block.size for block in self.moved)
        centre, others = centre_of(anchors), without(self.draft, self.moved)
        inner = max(abs(xy(block) - centre) + block.size / 2 for block in anchors)
        least = max(inner + 1.05 * size, size * math.sqrt(0.55) / math.sin(math.pi / count))
        step = 2 * math.pi / count
        rings = (
            [centre + 1j * cmath.rect(least * wider, step * (k + turn / 8)) for k in range(count)]
            for wider in (1, 1.2, 1.4)
            for turn in range(8)
        )
        ring = max(rings, key=lambda ring: sum(others.is_free(at, size) for at in ring))
        conditions = []
        for block in self.moved:
            ring.remove(at := min(ring, key=lambda at: abs(at - xy(block))))
            place = At(position=(at.real, at.imag, block.size / 2))
            conditions.append(Condition(block.id, place, yaw=0))
        return conditions
