"""Chooses among the sites that a step's places offer, and how many blocks each one gets."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.descriptions import is_for_each
from ros_blocks.grounding.job import Job, unclear
from ros_blocks.grounding.layout import cells_for
from ros_blocks.grounding.piles import WAYS, blocks_of, way_of, xy
from ros_blocks.grounding.sites import Site, Sites, Spot, amount_in, lengthways
from ros_blocks.language.english import in_english
from ros_blocks.language.signatures import SET
from ros_blocks.language.terms import Term
from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import Block

_AREAS = ("half", "table", "far", "away", "near")


class Siting:
    def __init__(self, job: Job, places: Sequence[Term]) -> None:
        self._job, self._places = job, places
        self._sites = Sites(job.draft, job.referents, job.size, job.pitch)
        self._count = job.material.count
        self._is_for_each = any(map(is_for_each, places))

    def sites(self, moved: Sequence[Block]) -> list[Site]:
        """`moved` are the particular blocks that the step takes from the table."""
        shifts = [place for place in self._places if place.symbol == "shift"]
        places = [place for place in self._places if place not in shifts]
        places = [place for place in places if place.symbol == "complete"] or places
        if not self._places:
            places = [Term("table")]
        sites = [site for place in places for site in self._of(place)]
        sites = sites or [self._where_it_stands(moved)]
        shift, pitch = 0j, self._job.pitch
        for one in shifts:
            shift += way_of(way.symbol for way in one.parts) * amount_in(one, pitch, pitch)
        return [
            replace(site, spots=[spot._replace(at=spot.at + shift) for spot in site.spots])
            for site in sites
        ]

    def counts(self, sites: Sequence[Site]) -> list[int | None]:
        """A number is for each site, unless it is plainly for all."""
        job, count = self._job, self._count
        # "Two to the left and to the right" is two at each, but "red and blue" is one at each.
        is_by_place = job.step.all("side")[1:] and job.from_spares and not job.material.lots[1:]
        is_by_site = self._is_for_each or job.shape or is_by_place
        may_be_for_all = job.material.is_definite or not is_by_site
        if count and sites[1:] and may_be_for_all:
            if count == sum(len(site.spots) for site in sites):
                return [len(site.spots) for site in sites]
            if count % len(sites) == 0:
                return [count // len(sites)] * len(sites)
        return [count] * len(sites)

    def _where_it_stands(self, moved: Sequence[Block]) -> Site:
        """What a shift alone starts from."""
        if self._job.model:
            return Site("free", [Spot(xy(block)) for block in self._job.model])
        if not moved:
            raise unclear("what that is measured from")
        return Site("free", [Spot(choose.centre_of(moved))])

    def _of(self, place: Term) -> list[Site]:
        job = self._job
        is_an_area = place.symbol in _AREAS and (place.symbol != "near" or job.shape)
        if is_an_area:
            return self._in_an_area(place)
        if not (sites := self._sites.of(place, self._count)):
            raise unclear(f'where "{in_english(place)}" is')
        match place.symbol:
            case "corner" | "corners":
                return self._corners(sites, place)
            case "beside" | "near":
                by_anchor = itertools.groupby(sites, lambda site: site.anchor)
                return _some([one for _, sides in by_anchor for one in self._any_side(list(sides))])
            case "side" if sites[0].kind == "side":
                return _some(self._on_that_side(sites, place))
            case "on" if self._is_for_each and job.from_spares:
                return [site for site in sites if not self._has_them(site)] or sites
            case "sides":
                return _some([one for site in sites for one in self._each_side(site, place)])
        return sites

    def _has_them(self, site: Site) -> bool:
        """Builders often do the first one themselves, to show what they want on each."""
        job, top = self._job, site.anchor[-1]
        over = {block.label for block in job.draft.at(xy(top), job.size) if block.top > top.top}
        return over == {block.label for block in job.material.at_hand}

    def _in_an_area(self, place: Term) -> list[Site]:
        cells = cells_for(self._job, Site("free", [Spot(0)]), self._count)
        if not (sites := self._sites.free(place, [at for at, _ in cells])):
            raise Refusal.because(Cause.NO_ROOM, "the structure")
        return sites

    def _corners(self, corners: list[Site], place: Term) -> list[Site]:
        job = self._job
        empty = [one for one in corners if not job.draft.at(one.spots[0].at, job.size)]
        if place.symbol == "corner":
            return (empty or corners)[:1]
        number = job.said("times") if job.shape else self._count
        # "Corners" is not said of just one.
        is_every_one = number == len(corners) or (len(empty) == 1 and job.shape != "like")
        return corners if not empty or (job.from_spares and is_every_one) else empty

    def _any_side(self, sides: list[Site]) -> list[Site]:
        """Best is one of the right length, then one that is level with it, then in line with it."""
        job = self._job
        free = [side for side in sides if all(self._has_room(side, s) for s in side.spots)]
        in_line = [side for side in free if self._continues_a_line(side)]
        if not job.shape and self._count == len(free) > 1 and len(in_line) != 1:
            return free

        def faults(side: Site) -> tuple[bool, ...]:
            is_level = all(self._is_level(side, spot) for spot in side.spots)
            return len(side.spots) != self._count, not is_level, side not in in_line

        return sorted(free, key=faults)[:1]

    def _has_room(self, side: Site, spot: Spot) -> bool:
        is_a_ledge = self._job.from_spares and self._is_level(side, spot)
        is_inside = self._job.draft.is_inside(spot.at, self._job.size)
        return self._sites.is_open(spot.at) or (is_a_ledge and is_inside)

    def _is_level(self, side: Site, spot: Spot) -> bool:
        job = self._job
        return abs(job.draft.floor(spot.at, job.size) - side.anchor[0].bottom) < job.size / 2

    def _continues_a_line(self, side: Site) -> bool:
        job = self._job
        behind = side.spots[0].at - 2 * side.outward * side.facing * job.pitch
        return len(side.spots) == 1 and bool(job.draft.at(behind, job.size))

    def _on_that_side(self, sites: list[Site], place: Term) -> list[Site]:
        if self._is_for_each:
            return [site for site in sites if not self._is_walled_in(site)]
        if not sites[1:] or place.all(SET)[1:] or self._job.said("times") == len(sites):
            return sites
        anchor = choose.as_pile(blocks_of(site.anchor for site in sites))
        whole = self._sites.side(anchor, sites[0].outward, place)
        is_of_blocks = not place.all(SET)[0].all("grouping")
        is_one_shape = self._job.shape not in ("", "tower") and self._job.from_spares
        if is_one_shape and is_of_blocks:
            return [whole]
        # "To the left of the blocks" is not in among them.
        exposed = {spot.at for spot in whole.spots}
        outer = [site for site in sites if all(spot.at in exposed for spot in site.spots)]
        return outer if is_of_blocks and outer else sites

    def _is_walled_in(self, site: Site) -> bool:
        """A face that already has a block against it needs no other."""
        job, height = self._job, site.anchor[0].bottom
        floors = (job.draft.floor(spot.at, job.size, height) for spot in site.spots)
        return all(floor > height + job.size / 2 for floor in floors)

    def _each_side(self, site: Site, place: Term) -> list[Site]:
        """A line has two sides to speak of, its ends. A shape starts from each side by itself."""
        job, axis = self._job, lengthways(site.anchor)
        is_few = job.shape or (self._count and self._count < len(site.spots) - 1)
        if choose.is_a_line(site.anchor) and is_few and not self._is_for_each:
            ways = [axis, -axis]
        elif job.shape in ("", "tower"):
            return [site]
        else:
            ways = list(WAYS.values())
        sides = [self._sites.side(site.anchor, way, place) for way in ways]
        return [side for side in sides if all(self._sites.is_open(s.at) for s in side.spots)]


def _some(sites: list[Site]) -> list[Site]:
    if not sites:
        raise Refusal.because(Cause.NO_ROOM, "a block beside that")
    return sites
