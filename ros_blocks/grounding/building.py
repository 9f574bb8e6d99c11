"""A step that builds at a place: which cells it fills at each site, and with which blocks."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.draft import Draft, moved_to
from ros_blocks.grounding.material import Material
from ros_blocks.grounding.piles import blocks_of, centre_of, way_of, xy
from ros_blocks.grounding.referents import Referents
from ros_blocks.grounding.shapes import Cell, cells_of, size_in, turned
from ros_blocks.grounding.sites import Site, Sites, Spot, amount_in
from ros_blocks.language.english import in_english
from ros_blocks.language.signatures import NUMBER, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile

_AREAS = ("half", "table", "far", "away", "near")
_ALL_ROUND = ("sides", "faces", "around", "instead", "was", "across")


class Building:
    """Puts the step's blocks in the Draft. `guesses` counts where the numbers did not add up."""

    def __init__(self, step: Term, draft: Draft, referents: Referents, clearance: float) -> None:
        self._step, self._draft, self._referents = step, draft, referents
        self.placed: list[Block] = []
        self.guesses = 0
        shape, places = step.one("shape"), step.all("place")
        self._shape = shape.symbol if shape else ""
        self.anchors = referents.anchors(places)
        self._model = max(referents.piles(*shape.parts), key=len) if shape and shape.parts else ()
        self._material = Material(step, referents)
        if not self._material.at_hand:
            raise Refusal.because(Cause.TOO_FEW, "blocks", figures=(1, 0))
        self._size = max(block.size for block in self._material.at_hand)
        self._pitch = self._size + clearance
        self._sites = Sites(draft, referents, self._size, self._pitch)
        self._from_spares = any(block in draft.spares for block in self._material.at_hand)

    def build(self) -> None:
        step, draft, material = self._step, self._draft, self._material
        moved = [block for lot in material.lots if lot.is_definite for block in lot.blocks]
        if not self._shape and len(choose.structures(moved)) == 1 and self._is_a_whole():
            self._shape, self._model = "like", choose.as_pile(moved)
        draft.lift(moved)
        sites = self._all_sites(moved)
        for site in sites:
            if site.kind == "instead":
                standing = [block for block in site.anchor if block in draft.blocks]
                self._referents.resolver.mentions.gone += standing
                draft.remove(standing)
        for site, count in zip(sites, self._counts(sites), strict=True):
            self._fill(site, self._spots(site, count))
        if missed := [b for b in moved if b.id not in {one.id for one in self.placed}]:
            raise _unclear(f"where {missed[0].name} goes")
        if not self.placed:
            raise _unclear(f'what is to be added by "{in_english(step)}"')

    def _is_a_whole(self) -> bool:
        """Whether a tower or the like is moved, which then keeps its form."""
        return all(one.all("grouping", "it") for one in self._step.all(SET))

    def _all_sites(self, moved: Sequence[Block]) -> list[Site]:
        places, sites = self._step.all("place"), []
        shifts = [place for place in places if place.symbol == "shift"]
        places = [place for place in places if place not in shifts]
        if not places and not (shifts and moved):
            places = [Term("table")] if not shifts else []
        if any(place.symbol == "complete" for place in places):
            places = self._step.all("complete")
        for place in places:
            found = self._sites.of(place) if place.symbol != "near" or not self._shape else []
            if place.symbol in _AREAS and not found:
                cells = self._cells(Site("free", [(0, 0)]), self._material.count)
                found = self._sites.free(place, [place for place, _ in cells])
                if not found:
                    raise Refusal.because(Cause.NO_ROOM, "the structure")
            if not found:
                raise _unclear(f'where "{in_english(place)}" is')
            sites += self._choice_of(found, place)
        sites = sites or [Site("free", [(centre_of(moved), 0)])] * bool(moved)
        if not sites:
            raise _unclear("what that is measured from")
        ways = [way_of(way.symbol for way in shift.parts) for shift in shifts]
        shift = sum(
            w * amount_in(s, self._pitch, self._pitch) for w, s in zip(ways, shifts, strict=True)
        )
        return [replace(s, spots=[(at + shift, z) for at, z in s.spots]) for s in sites]

    def _choice_of(self, sites: list[Site], place: Term) -> list[Site]:
        """Where any one side or corner would do."""
        if place.symbol == "corner":
            return sites[:1]
        if sites[0].kind != "beside":
            return sites
        chosen = []
        for _, sides in itertools.groupby(sites, lambda site: site.anchor):
            free = [site for site in sides if all(self._sites.is_open(at) for at, _ in site.spots)]
            count = self._material.count
            if not self._shape and count == len(free) > 1:
                chosen += free
            else:
                chosen += sorted(free, key=lambda site: len(site.spots) != count)[:1]
        if not chosen:
            raise Refusal.because(Cause.NO_ROOM, "a block beside that")
        return chosen

    def _counts(self, sites: Sequence[Site]) -> list[int | None]:
        """How many blocks each site gets. A number is for each, unless it is plainly for all."""
        count, material = self._material.count, self._material
        is_for_each = any(one.has("each") for p in self._step.all("place") for one in p.all(SET))
        if count and sites[1:] and (material.is_definite or not (is_for_each or self._shape)):
            if count == sum(len(site.spots) for site in sites):
                return [len(site.spots) for site in sites]
            if count % len(sites) == 0:
                return [count // len(sites)] * len(sites)
        if len(sites) < (size_in(self._step, "times") or 1):
            raise _unclear("where each of them goes")
        return [count] * len(sites)

    def _spots(self, site: Site, count: int | None) -> list[Spot]:
        """One for each block, in the order in which they are laid."""
        step, shape, spots = self._step, self._shape, list(site.spots)
        if site.kind == "complete":
            return self._completing(site, count)
        is_a_face = bool(spots[1:]) and site.kind != "instead"
        width = size_in(step, "long")
        if shape in ("wall", "grid", "row", "bridge") and is_a_face:
            total = count or (width and width * (size_in(step, "high deep") or 1))
            is_along = not step.has("going") or site.kind != "side"
            if is_along and (not total or total == len(spots)) and shape != "grid":
                return self._stacked(site, spots, None if shape == "wall" else 1)
            if (
                is_along
                and total
                and total % len(spots) == 0
                and (shape != "row" or site.kind != "side")
            ):
                if site.kind != "side" or shape == "wall":
                    return spots * (total // len(spots))
            if shape == "grid" and not total and site.kind != "side":
                return spots * (len(spots) if site.kind == "between" else 1)
        if shape == "tower":
            if site.kind not in (*_ALL_ROUND, "on") or not self._is_plural(site):
                spots = spots if site.kind in _ALL_ROUND[:3] else self._foremost(site)
            if site.kind in ("instead", "was"):
                spots = [
                    (xy(column[0]), column[0].bottom) for column in choose.columns(site.anchor)
                ]
            if self._material.is_definite and count:
                spots = spots if count % len(spots) == 0 else spots[:1]
                count //= len(spots)
            return self._stacked(site, spots, count)
        if shape or site.kind == "free":
            return self._laid_out(site, self._cells(site, count))
        if step.has("upto", "high") or (not count and site.kind == "between"):
            return self._stacked(site, spots, None)
        return self._shared_out(site, count or len(spots))

    def _is_plural(self, site: Site) -> bool:
        named = (one for place in self._step.all("place") for one in place.all(SET))
        return any(one.has("all", "each", "them", "it") or one.has("row") for one in named)

    def _foremost(self, site: Site) -> list[Spot]:
        """The one spot that is meant: the highest, or else the middle one."""
        highest = max(floor for _, floor in site.spots)
        spots = [spot for spot in site.spots if spot[1] > highest - self._size / 2]
        middle = sum(at for at, _ in spots) / len(spots)
        if site.kind == "side" and spots[1:]:
            tallest = choose.by_height(choose.columns(site.anchor))[0]
            middle = centre_of(blocks_of(tallest))
        spots.sort(key=lambda spot: abs(spot[0] - middle))
        is_a_tie = spots[1:] and abs(spots[1][0] - middle) - abs(spots[0][0] - middle) < 1e-3
        self.guesses += bool(is_a_tie)
        return spots[:1]

    def _shared_out(self, site: Site, count: int) -> list[Spot]:
        """With no shape said."""
        spots = list(site.spots)
        if site.kind == "around" and count < len(spots):
            spots = [
                s for s in spots if min(abs(s[0] - xy(b)) for b in site.anchor) < 1.2 * self._pitch
            ]
        if site.kind == "sides" and count > len(spots):
            tops = [(xy(column[-1]), column[-1].top) for column in choose.columns(site.anchor)]
            spots += tops if count == len(spots) + len(tops) else []
        if not spots:
            raise Refusal.because(Cause.NO_ROOM, "a block there")
        if count == len(spots) or (count == 1 and site.kind in _ALL_ROUND[:3]):
            return spots
        if site.kind in ("side", "beside"):
            if count == 1:
                return (
                    spots
                    if self._is_plural(site) and site.anchor[1:] and len(spots) == len(site.anchor)
                    else self._foremost(site)
                )
            if count == len(site.anchor):
                return [
                    s
                    for s in spots
                    for _ in self._draft.at(
                        s[0] - site.outward * site.facing * self._pitch, self._size
                    )
                ] or spots * count
            spots = spots if count % len(spots) == 0 else self._foremost(site)
            step = site.outward * site.facing * self._pitch
            return [(at + k * step, z) for k in range(count // len(spots)) for at, z in spots]
        if site.kind == "instead":
            is_for_each = count == 1 and len(choose.columns(site.anchor)) > 1
            self.guesses += not is_for_each
            return spots if is_for_each else (spots * count)[:count]
        if site.kind == "on" and self._is_plural(site) and not self._material.is_definite:
            return spots * (count // len(spots) if count % len(spots) == 0 else count)
        if spots[1:] and count % len(spots) == 0 and site.kind != "on":
            return spots * (count // len(spots))
        if site.kind in ("edge", "centre") and count > 1:
            return self._laid_out(site, self._cells(site, count))
        if site.kind == "between" and 1 < count < len(spots):
            return spots[(len(spots) - count) // 2 :][:count]
        self.guesses += site.kind in _ALL_ROUND
        return spots[:count] if site.kind in _ALL_ROUND else self._foremost(site) * count

    def _stacked(self, site: Site, spots: Sequence[Spot], count: int | None) -> list[Spot]:
        """So many on each spot, or else up to the height that is said or implied."""
        step, size = self._step, self._size
        count = count if count and not step.has("upto") else size_in(step, "high") or count
        if step.has("upto") or not count:
            height = self._upto(lambda pile: round(pile[-1].top / size))
            if not height and site.anchor and site.kind != "on":
                ends = choose.structures(site.anchor)
                height = min(round(max(block.top for block in end) / size) for end in ends)
            if height:
                floors = [round(self._draft.floor(at, size, z) / size) for at, z in spots]
                return [
                    s for s, floor in zip(spots, floors, strict=True) for _ in range(height - floor)
                ]
            self.guesses += self._from_spares
            count = 3 if self._from_spares else len(self._material.at_hand) // len(spots)
        return [spot for spot in spots for _ in range(count)]

    def _upto(self, measure: object) -> int | None:
        upto = self._step.one("upto")
        if upto and upto.has(SET):
            return max(map(measure, [choose.as_pile(self._referents.blocks(*upto.parts))]))  # type: ignore[call-overload]
        return size_in(self._step, "upto") if upto and upto.has(NUMBER) else None

    def _cells(self, site: Site, count: int | None) -> list[Cell]:
        step, shape, going = self._step, self._shape or "group", self._step.one("going")
        if shape == "like":
            origin, floor = xy(self._model[0]), self._model[0].bottom
            cells = [
                ((xy(b) - origin) / self._pitch, round((b.bottom - floor) / b.size))
                for b in self._model
            ]
            if site.kind == "edge":
                # A copy hugs its corner as the model hugs its own.
                mirror_x, mirror_y = (
                    a * b > 0
                    for a, b in ((origin.real, site.outward.real), (origin.imag, site.outward.imag))
                )
                cells = [
                    (complex(-z.real if mirror_x else z.real, -z.imag if mirror_y else z.imag), k)
                    for z, k in cells
                ]
            return cells
        way = way_of(one.symbol for one in going.parts) if going else 0
        if going and not way:
            return cells_of("tower", step, count, None)
        is_an_edge = site.kind == "edge" and not (site.outward.real and site.outward.imag)
        if not way and shape in ("row", "wall", "group"):
            is_across = is_an_edge or (shape == "wall" and site.spots[1:])
            way = site.outward * (1j if is_across else 1) if is_across or site.kind != "edge" else 0
        if shape == "row" and not count and not step.has("long", "deep"):
            count = self._row_length(site, way or -1j, is_an_edge)
        if shape == "group" and is_an_edge:
            shape = "row"
        cells = cells_of(
            shape, step, count, None if self._from_spares else len(self._material.at_hand)
        )
        gap = step.one("gap")
        spread = 1 + (amount_in(gap, self._pitch) / self._pitch if gap else 0)
        return turned(((place * spread, level) for place, level in cells), way or -1j)

    def _row_length(self, site: Site, way: complex, is_an_edge: bool) -> int | None:
        upto = self._step.one("upto")
        if length := self._upto(lambda pile: len(choose.columns(pile))):
            return length - (
                len(site.anchor) if upto and upto.has(NUMBER) and site.kind == "side" else 0
            )
        if not self._from_spares:
            return None
        if not (is_an_edge or self._step.has("going")):
            self.guesses += 1
            return len(choose.columns(site.anchor)) or None
        reach = range(-50 * is_an_edge, 50)
        return sum(self._sites.is_open(site.spots[0][0] + k * way * self._pitch) for k in reach)

    def _laid_out(self, site: Site, cells: Sequence[Cell]) -> list[Spot]:
        """A shape grows away from what it stands against, and is otherwise centred."""
        going = self._step.one("going")
        outward = site.outward + (way_of(way.symbol for way in going.parts) if going else 0)
        if site.kind == "edge" and site.outward.real and site.outward.imag:
            outward = site.outward
        places, spots = [place for place, _ in cells], [(at / site.facing) for at, _ in site.spots]
        origin = 0j
        for axis in (1, 1j):
            own, there = ([choose.along(z, axis) for z in some] for some in (places, spots))
            sign = choose.along(outward, axis)
            if sign:
                start = (
                    (max(there) if sign > 0 else min(there))
                    if site.kind == "side" and choose.along(site.outward, axis)
                    else (min(there) if sign > 0 else max(there))
                )
                shift = start - self._pitch * (min(own) if sign > 0 else max(own))
            else:
                middle = (min(there) + max(there)) / 2 - self._pitch * (min(own) + max(own)) / 2
                # Among spares, blocks are counted out on a grid, and a shape keeps to it.
                off = (middle + self._pitch * own[0] - there[0]) / self._pitch
                is_off = self._from_spares and abs(off - round(off)) > 0.25
                self.guesses += is_off
                shift = middle + self._pitch / 2 * is_off
            origin += axis * shift
        floor = min(z for _, z in site.spots)
        return [((origin + at * self._pitch) * site.facing, floor) for at in places]

    def _completing(self, site: Site, count: int | None) -> list[Spot]:
        """The shape, laid so that it has every block of the anchor, less those."""
        anchor, size = site.anchor, self._size
        if not self._shape:
            raise _unclear("what shape that is to be")
        has = [
            ((xy(b) - xy(anchor[0])) / site.facing / self._pitch, round(b.bottom / size))
            for b in anchor
        ]
        is_sized = self._step.has("high", "long", "deep", "upto")
        total = self._upto(len) or (
            count + len(anchor) if count and (not is_sized or self._material.is_definite) else None
        )
        cells, found = self._cells(replace(site, spots=site.spots[:1]), total), {}
        for turn, mirror in itertools.product((1, 1j, -1, -1j), (False, True)):
            laid = [((z.conjugate() if mirror else z) * turn, level) for z, level in cells]
            for origin in (z for z, level in laid if level == has[0][1]):
                rest = [
                    (z - origin, k)
                    for z, k in laid
                    if not any(abs(z - origin - a) < 0.3 and k == j for a, j in has)
                ]
                spots = [(xy(anchor[0]) + z * self._pitch * site.facing, k * size) for z, k in rest]
                is_clear = all(
                    self._draft.is_inside(at, size)
                    and self._draft.floor(at, size, z) < z + size / 2
                    for at, z in spots
                )
                if is_clear and len(rest) == len(cells) - len(has):
                    found[frozenset((round(z.real), round(z.imag), k) for z, k in rest)] = spots
        if not found:
            raise _unclear("how those blocks are part of that shape")
        self.guesses += len(found) > 1 and self._from_spares
        return [(at, 0) for at, _ in next(iter(found.values()))]

    def _fill(self, site: Site, spots: Sequence[Spot]) -> None:
        draft, step = self._draft, self._step
        if self._shape == "like" and not step.has(SET):
            blocks = [self._material.take(1, block.label)[0] for block in self._model[: len(spots)]]
            self.guesses += [b.label for b in blocks] != [b.label for b in self._model]
        else:
            recent = self._referents.resolver.by_ids(self._referents.resolver.mentions.placed)
            like: Pile = site.anchor or tuple(recent)
            blocks = self._material.take(
                len(spots), like[-1].label if like and self._from_spares else ""
            )
        for block, (at, least) in zip(blocks, spots, strict=True):
            if not draft.is_inside(at, block.size):
                raise Refusal.because(Cause.OUTSIDE_WORKSPACE, block)
            # On the bare table, what is there already is in the way, and no thing to build on.
            is_bare = not site.anchor and not self._from_spares
            floor = draft.floor(at, block.size, least, self.placed if is_bare else None)
            yaw = site.anchor[0].yaw if site.anchor else 0.0
            self.placed.append(moved_to(block, at, floor, yaw))
            draft.put(self.placed[-1])


def _unclear(what: str) -> Refusal:
    return Refusal(Status.NOT_UNDERSTOOD, f"It is unclear {what}. Say it another way.")
