"""Where a place says that new blocks may go, on the lattice of the blocks that it names."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.draft import Draft
from ros_blocks.grounding.piles import WAYS, along, blocks_of, centre_of, way_of, xy
from ros_blocks.grounding.referents import Referents
from ros_blocks.language.signatures import LENGTH, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.pose import cube_yaw
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile

CORNERS = (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)
VAGUE = {"little": 0.5, "lot": 4.0}
"""In block lengths."""
Spot = tuple[complex, float]
"""A place, and the least height of a block's underside there."""


@dataclass(frozen=True)
class Site:
    kind: str
    """The symbol of the place that it comes from."""
    spots: Sequence[Spot]
    anchor: Pile = ()
    outward: complex = 0
    """Away from the anchor's side, or from the table's edge."""

    @property
    def facing(self) -> complex:
        """Turns the table's axes into the anchor's."""
        return _facing(self.anchor)


def _facing(pile: Sequence[Block]) -> complex:
    return cmath.rect(1, cube_yaw(pile[0].yaw)) if pile else 1


def amount_in(term: Term, unit: float, default: float = 0.0) -> float:
    """In metres. `unit` is what a block length counts for."""
    amount = term.one("amount")
    if amount is None:
        return default
    return (
        amount.value if amount.symbol == LENGTH else VAGUE.get(amount.symbol, amount.value) * unit
    )


@dataclass(frozen=True)
class Sites:
    """For blocks of one `size`, which stand a `pitch` apart."""

    draft: Draft
    referents: Referents
    size: float
    pitch: float

    def of(self, place: Term) -> list[Site]:
        kind = place.symbol
        if kind in ("between", "across"):
            return self._spanning(kind, self.referents.piles(*place.all(SET)))
        if place.has(SET):
            return [site for anchor in self._anchors(place) for site in self._by(place, anchor)]
        if kind == "edge":
            return [self._at_the_edge(way_of(way.symbol for way in place.parts))]
        if kind in ("corner", "corners"):
            corners = list(map(self._at_the_edge, CORNERS))
            return [c for c in corners if not self.draft.at(c.spots[0][0], self.size)] or corners
        return [Site(kind, [(0, 0)])] if kind == "centre" else []

    def _anchors(self, place: Term) -> list[Pile]:
        """Blocks that are named together are one anchor, unless the step is for each."""
        anchors: list[Pile] = []
        for description in place.all(SET):
            piles = self.referents.piles(description)
            blocks = blocks_of(piles)
            if description.all("grouping"):
                anchors += piles
            elif description.has("each") and place.symbol != "around":
                anchors += choose.columns(blocks) if place.symbol == "on" else piles
            elif place.symbol in ("on", "instead"):
                anchors.append(choose.as_pile(blocks))
            else:
                anchors += choose.structures(blocks)
        return anchors

    def _by(self, place: Term, anchor: Pile) -> list[Site]:
        kind, plan = place.symbol, [column[0] for column in choose.columns(anchor)]
        if kind in ("on", "above"):
            return [Site("on", self._tops(anchor), anchor)]
        if kind in ("instead", "was", "complete"):
            return [Site(kind, [(xy(block), block.bottom) for block in anchor], anchor)]
        if kind == "side":
            return [self._side(anchor, way_of(way.symbol for way in place.all("way")), place)]
        if kind == "ends":
            spread = max((xy(a) - xy(b) for a in plan for b in plan), key=abs) / _facing(anchor)
            way = 1 if abs(spread.real) > abs(spread.imag) else 1j
            return [self._side(anchor, way * sign, place) for sign in (1, -1)]
        if kind in ("beside", "near"):
            ways = (WAYS[way] for way in ("right", "left", "front", "back"))
            sides = [self._side(anchor, way, place) for way in ways]
            return [Site("beside", side.spots, anchor, side.outward) for side in sides]
        if kind not in ("sides", "faces", "around"):
            return []
        steps = [*WAYS.values(), *(CORNERS if kind == "around" else ())]
        spots: list[Spot] = self._tops(anchor) if kind == "faces" else []
        for block in anchor if kind == "faces" and plan[1:] else plan:
            for spot in (xy(block) + step * self.pitch * _facing(anchor) for step in steps):
                is_new = all(abs(spot - other) > self.size / 2 for other, _ in spots)
                if is_new and self.is_open(spot):
                    spots.append((spot, 0))
        return [Site(kind, spots, anchor)]

    def is_open(self, place: complex) -> bool:
        return self.draft.is_inside(place, self.size) and not self.draft.floor(place, self.size)

    def _tops(self, anchor: Pile) -> list[Spot]:
        """Of a block that has been removed, its own place."""
        tops = [column[-1] for column in choose.columns(anchor)]
        return [(xy(top), top.top if top in self.draft.blocks else 0) for top in tops]

    def _side(self, anchor: Pile, way: complex, place: Term) -> Site:
        facing, plan = _facing(anchor), [column[0] for column in choose.columns(anchor)]
        step = self.pitch + (anchor[0].size - self.size) / 2
        for spacing in place.all("spacing"):
            amount = amount_in(spacing, self.pitch)
            step = amount if spacing.symbol == "steps" else step + amount
        if way.real and way.imag:
            outermost = [max(plan, key=lambda block: along(xy(block), way * facing))]
        else:
            steps = {(a, b): (xy(b) - xy(a)) / facing / way for a in plan for b in plan}
            outermost = [
                a
                for a in plan
                if not any(steps[a, b].real > self.size / 2 > abs(steps[a, b].imag) for b in plan)
            ]
        spots = [(xy(block) + way * facing * step, 0.0) for block in outermost]
        return Site("side", sorted(spots, key=lambda s: (-s[0].imag, s[0].real)), anchor, way)

    def _spanning(self, kind: str, piles: Sequence[Pile]) -> list[Site]:
        """The line from one to the other: between them or, for `across`, over them too."""
        blocks = blocks_of(piles)
        ends = choose.structures(blocks)
        if kind == "across" and len(ends) == 1:
            return [Site("on", self._tops(ends[0]), ends[0])]
        pairs = [
            (abs(xy(a) - xy(b)), a, b)
            for k, one in enumerate(ends if ends[1:] else choose.columns(blocks))
            for other in (ends[k + 1 :] if ends[1:] else choose.columns(blocks)[k + 1 :])
            for a in (column[0] for column in choose.columns(one))
            for b in (column[0] for column in choose.columns(other))
            if abs(xy(a) - xy(b)) > 1.5 * self.size
        ]
        spots: list[Spot] = []
        least = min((distance for distance, _, _ in pairs), default=0)
        for distance, a, b in (pair for pair in pairs if pair[0] < least + self.size / 10):
            count = max(int(distance / self.pitch + 0.2), 2)
            inner = range(count + 1) if kind == "across" else range(1, count)
            spots += [(xy(a) + (xy(b) - xy(a)) * k / count, 0) for k in inner]
        if kind == "between":
            spots = [spot for spot in spots if not self.draft.at(spot[0], self.size)] or spots
        return [Site(kind, spots, choose.as_pile(blocks))] if spots else []

    def _at_the_edge(self, way: complex) -> Site:
        depth, width = (side / 2 - self.size for side in self.draft.scene.extent())
        return Site("edge", [(complex(depth * way.real, width * way.imag), 0)], outward=-way)

    def free(self, place: Term, cells: Sequence[complex]) -> list[Site]:
        """For a place that is an area: the best free spot for a shape with those cells."""
        depth, width = self.draft.scene.extent()
        marks = self.referents.blocks(*place.all(SET))
        way = way_of(way.symbol for way in place.all("way"))
        aim = centre_of(marks) if marks else complex(depth * way.real, width * way.imag) / 4
        x, y = (
            range(-(k := min(int(side / self.pitch / 2), 30)), k + 1) for side in (depth, width)
        )
        spots = [complex(a, b) * self.pitch for a in x for b in y]
        spots.sort(key=lambda spot: abs(spot - aim), reverse=place.symbol in ("far", "away"))
        for spot in spots:
            places = [spot + cell * self.pitch for cell in cells]
            halves = [part for part in (way.real, way.imag * 1j) if part]
            is_within = all(along(p, half) > self.size / 2 for p in places for half in halves)
            if is_within and all(self.draft.is_free(one, self.size * 1.3) for one in places):
                return [Site("free", [(spot, 0)])]
        return []
