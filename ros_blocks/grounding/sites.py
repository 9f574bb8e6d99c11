"""Where a place says that new blocks may go, on the lattice of the blocks that it names."""

from __future__ import annotations

import cmath
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.descriptions import is_for_each, means_several
from ros_blocks.grounding.draft import Draft
from ros_blocks.grounding.gaps import Gaps
from ros_blocks.grounding.piles import WAYS, along, blocks_of, centre_of, way_of, xy
from ros_blocks.grounding.referents import Referents
from ros_blocks.language.signatures import LENGTH, NUMBER, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.pose import cube_yaw
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile

CORNERS = (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)
VAGUE = {"little": 0.5, "lot": 4.0}
"""In block lengths."""
ALL_ROUND = ("sides", "faces", "around")


class Spot(NamedTuple):
    at: complex
    floor: float = 0.0
    """The least height of a block's underside there."""
    label: str = ""
    """Of the block that it is a copy of."""


@dataclass(frozen=True)
class Site:
    kind: str
    """The symbol of the place that it comes from."""
    spots: Sequence[Spot]
    anchor: Pile = ()
    outward: complex = 0
    """Away from the anchor's side, or from the table's edge."""
    is_plural: bool = False
    """Whether the anchor is named as several blocks, and not as one thing."""

    @property
    def facing(self) -> complex:
        """Turns the table's axes into the anchor's."""
        return _facing(self.anchor)

    @property
    def is_a_corner(self) -> bool:
        return self.kind == "edge" and bool(self.outward.real and self.outward.imag)

    @property
    def is_a_rim(self) -> bool:
        return self.kind == "edge" and not self.is_a_corner


def _facing(pile: Sequence[Block]) -> complex:
    return cmath.rect(1, cube_yaw(pile[0].yaw)) if pile else 1


def _way_on_the_table(place: Term) -> complex:
    return way_of(choose.on_a_map(way.symbol for way in place.all("way")))


def amount_in(term: Term, unit: float, default: float = 0.0) -> float:
    """In metres. `unit` is what a block length counts for."""
    amount = term.one("amount")
    if amount is None:
        return default
    if amount.symbol == LENGTH:
        return amount.value
    return VAGUE.get(amount.symbol, amount.value) * unit


def lengthways(anchor: Pile) -> complex:
    """The anchor's own axis along which it reaches farthest; from right to left if neither."""
    places = [xy(block) / _facing(anchor) for block in anchor]
    depth, width = (max(along(a - b, way) for a in places for b in places) for way in (1, 1j))
    return 1 if depth > width + anchor[0].size / 2 else 1j


@dataclass(frozen=True)
class Sites:
    """For blocks of one `size`, which stand a `pitch` apart."""

    draft: Draft
    referents: Referents
    size: float
    pitch: float

    def of(self, place: Term, count: int | None) -> list[Site]:
        """`count` is how many blocks there are for it, which may tell one gap from another."""
        kind = place.symbol
        if kind in ("between", "across"):
            return self._spanning(place, count)
        if place.has(SET):
            return [site for one in place.all(SET) for site in self._by_each(place, one)]
        if kind == "edge":
            return [self._at_the_edge(_way_on_the_table(place))]
        if kind in ("corner", "corners"):
            return list(map(self._at_the_edge, CORNERS))
        return [Site(kind, [Spot(0)])] if kind == "centre" else []

    def is_open(self, place: complex) -> bool:
        return self.draft.is_inside(place, self.size) and not self.draft.floor(place, self.size)

    def _by_each(self, place: Term, description: Term) -> list[Site]:
        is_plural = means_several(description) or description.has("it")
        if description.all("grouping"):
            is_plural = description.has("row")
        anchors = self._anchors(place.symbol, description)
        return [
            replace(site, is_plural=is_plural)
            for anchor in anchors
            for site in self._by(place, anchor)
        ]

    def _anchors(self, kind: str, description: Term) -> list[Pile]:
        """Blocks that are named together are one anchor, unless the step is for each."""
        piles = self.referents.piles(description)
        blocks, is_grouped = blocks_of(piles), description.all("grouping")
        if kind in ("on", "above", "under", "below"):
            if is_grouped:
                return piles
            return choose.columns(blocks) if is_for_each(description) else [choose.as_pile(blocks)]
        if is_for_each(description) and kind not in ALL_ROUND:
            return piles
        if kind in ("instead", "was"):
            return piles if is_grouped else [choose.as_pile(blocks)]
        return choose.structures(blocks)

    def _by(self, place: Term, anchor: Pile) -> list[Site]:
        match kind := place.symbol:
            case "on" | "above":
                return [Site("on", self.tops(anchor), anchor)]
            case "under" | "below":
                return [Site("under", [Spot(xy(block)) for block in choose.bases(anchor)], anchor)]
            case "instead" | "was" | "complete":
                spots = [Spot(xy(block), block.bottom) for block in anchor]
                return [Site("instead" if kind == "was" else kind, spots, anchor)]
            case "side":
                way = way_of(way.symbol for way in place.all("way"))
                if not way and place.has("top", "bottom"):
                    return self._by(Term("on" if place.has("top") else "under"), anchor)
                return [self.side(anchor, way, place)] if way else []
            case "ends":
                return [self.side(anchor, lengthways(anchor) * sign, place) for sign in (1, -1)]
            case "beside" | "near":
                ways = (WAYS[way] for way in ("right", "left", "front", "back"))
                return [replace(self.side(anchor, way, place), kind="beside") for way in ways]
        return [Site(kind, self._all_round(kind, anchor), anchor)] if kind in ALL_ROUND else []

    def _all_round(self, kind: str, anchor: Pile) -> list[Spot]:
        steps = [*WAYS.values(), *(CORNERS if kind == "around" else ())]
        spots = self.tops(anchor) if kind == "faces" else []
        for block, step in itertools.product(choose.bases(anchor), steps):
            at = xy(block) + step * self.pitch * _facing(anchor)
            if self.is_open(at) and all(abs(at - spot.at) > self.size / 2 for spot in spots):
                spots.append(Spot(at))
        return spots

    def tops(self, anchor: Pile) -> list[Spot]:
        """Of a block that has been removed, its own place."""
        standing = self.draft.blocks
        return [Spot(xy(top), top.top if top in standing else 0) for top in choose.tops(anchor)]

    def side(self, anchor: Pile, way: complex, place: Term) -> Site:
        """A spot against each block that no other shields on that side."""
        facing, plan = _facing(anchor), choose.bases(anchor)

        def is_shielded(block: Block) -> bool:
            steps = ((xy(other) - xy(block)) / facing / way for other in plan)
            return any(step.real > self.size / 2 > abs(step.imag) for step in steps)

        if way.real and way.imag:
            outermost = [max(plan, key=lambda block: along(xy(block), way * facing))]
        else:
            outermost = [block for block in plan if not is_shielded(block)]
        step = way * facing * self._spacing(anchor, place)
        spots = [Spot(xy(block) + step) for block in outermost]
        return Site("side", sorted(spots, key=lambda s: (-s.at.imag, s.at.real)), anchor, way)

    def _spacing(self, anchor: Pile, place: Term) -> float:
        """Between centres."""
        step = self.pitch + (anchor[0].size - self.size) / 2
        for spacing in place.all("spacing"):
            amount = amount_in(spacing, self.pitch)
            # A builder who means no gap says "next to", so "one space away" leaves one.
            is_one = self.draft.spares and spacing.has(NUMBER) and amount == self.pitch
            step = step + amount if spacing.symbol == "gap" or is_one else amount
        return step

    def _spanning(self, place: Term, count: int | None) -> list[Site]:
        """The line from one to the other: between them or, for `across`, over them too."""
        named = [self.referents.blocks(one) for one in place.all(SET)]
        anchor = choose.as_pile(blocks_of(map(tuple, named)))
        if not anchor:
            return []
        if place.symbol == "across" and len(choose.structures(anchor)) == 1:
            return [Site("on", self.tops(anchor), anchor, is_plural=True)]
        gaps = Gaps(self.draft, self.size, self.pitch, _facing(anchor))
        places = gaps.across(named) if place.symbol == "across" else gaps.between(named, count)
        return [Site(place.symbol, [Spot(at) for at in places], anchor)] if places else []

    def _at_the_edge(self, way: complex) -> Site:
        depth, width = (side / 2 - self.size for side in self.draft.scene.extent())
        return Site("edge", [Spot(complex(depth * way.real, width * way.imag))], outward=-way)

    def free(self, place: Term, cells: Sequence[complex]) -> list[Site]:
        """For a place that is an area: the best free spot for a shape with those cells."""
        depth, width = self.draft.scene.extent()
        marks = self.referents.blocks(*place.all(SET))
        way = _way_on_the_table(place)
        aim = centre_of(marks) if marks else complex(depth * way.real, width * way.imag) / 4
        x, y = (min(int(side / self.pitch / 2), 30) for side in (depth, width))
        spots = [complex(a, b) * self.pitch for a in range(-x, x + 1) for b in range(-y, y + 1)]
        spots.sort(key=lambda spot: abs(spot - aim), reverse=place.symbol in ("far", "away"))
        halves = [part for part in (way.real, way.imag * 1j) if part]
        # A shape is centred on its site.
        middle = choose.middle_of(cells)
        for spot in spots:
            places = [spot + (cell - middle) * self.pitch for cell in cells]
            is_within = all(along(p, half) > self.size / 2 for p in places for half in halves)
            if is_within and all(self.draft.is_free(one, self.size * 1.3) for one in places):
                return [Site("free", [Spot(spot)])]
        return []
