"""Lays a shape out at a site: which way it runs, how long it is, and where it starts."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.job import Job
from ros_blocks.grounding.piles import WAYS, along, blocks_of, centre_of, xy
from ros_blocks.grounding.shapes import Cell, cells_of, turned
from ros_blocks.grounding.sites import Site, Spot, amount_in, lengthways
from ros_blocks.language.signatures import NUMBER, SET
from ros_blocks.world.support import Pile

_LONGEST_ROW = 50


def highest(job: Job, spots: Sequence[Spot]) -> list[Spot]:
    return _best(job, spots, lambda spot: spot.floor)


def _best(job: Job, spots: Sequence[Spot], score: Callable[[Spot], float]) -> list[Spot]:
    most = max(map(score, spots))
    return [spot for spot in spots if score(spot) > most - job.size / 2]


def foremost(job: Job, site: Site) -> Spot:
    """The one spot that is meant: the highest or the farthest out, and of those the middle one."""
    spots = list(site.spots)
    if site.kind in ("side", "beside"):
        spots = _best(job, spots, lambda spot: along(spot.at, site.outward * site.facing))
        middle = centre_of(blocks_of(choose.by_height(choose.columns(site.anchor))[0]))
    else:
        spots = highest(job, spots)
        middle = sum(spot.at for spot in spots) / len(spots)
    first, *others = sorted(spots, key=lambda spot: abs(spot.at - middle))
    job.guess(others and abs(others[0].at - middle) - abs(first.at - middle) < 1e-3)
    if site.kind != "instead":
        return first
    column = (spot for spot in site.spots if abs(spot.at - first.at) < job.size / 2)
    return min(column, key=lambda spot: spot.floor)


def target_of(job: Job, measure: Callable[[Pile], int]) -> int | None:
    """What `upto` says: a number, or the measure of what it names."""
    upto = job.step.one("upto")
    if upto and upto.has(SET):
        return measure(choose.as_pile(job.referents.blocks(*upto.parts)))
    return job.said("upto")


def cells_for(job: Job, site: Site, count: int | None) -> list[Cell]:
    """The job's shape, turned as it stands at that site."""
    if job.shape == "like":
        return cells_in(job, job.model)
    step, shape = job.step, job.shape or "group"
    if shape == "group" and site.is_a_rim:
        shape = "row"
    way = job.going or _natural_way(site, shape)
    if shape == "row" and not count and not step.has("long", "deep"):
        count = _row_length(job, site, way)
    cells = cells_of(shape, step, count, None if job.from_spares else len(job.material.at_hand))
    gap = step.one("gap")
    spread = 1 + (amount_in(gap, job.pitch) / job.pitch if gap else 0)
    return turned(((place * spread, level) for place, level in cells), way)


def cells_in(job: Job, pile: Pile) -> list[Cell]:
    origin, floor = xy(pile[0]), pile[0].bottom
    return [((xy(b) - origin) / job.pitch, round((b.bottom - floor) / b.size)) for b in pile]


def _natural_way(site: Site, shape: str) -> complex:
    """A line runs along a rim or a face, and else away from its anchor."""
    if shape in ("row", "wall", "group") and site.outward and not site.is_a_corner:
        is_along = site.is_a_rim or (shape == "wall" and site.spots[1:])
        return site.outward * 1j if is_along else site.outward
    if shape == "row" and site.kind == "between":
        # It runs from one end to the other, but through a gap that holds just one block.
        is_sideways = (lengthways(site.anchor) == WAYS["left"]) == (len(site.spots) > 1)
        return WAYS["right" if is_sideways else "front"]
    return WAYS["right"]


def _row_length(job: Job, site: Site, way: complex) -> int | None:
    """With no number said. None for all the blocks at hand."""
    if length := target_of(job, lambda pile: len(choose.columns(pile))):
        is_extended = site.kind == "side" and job.step.all("upto")[0].has(NUMBER)
        return length - len(choose.columns(site.anchor)) * is_extended
    if not job.from_spares:
        return None
    if site.is_a_rim or (site.kind == "centre" and job.going):
        return _run(job, site, way) + _run(job, site, -way) - 1
    if job.going:
        return _run(job, site, way) or None
    job.guess()
    length = len(choose.columns(site.anchor))
    return length if length > 1 else None


def _run(job: Job, site: Site, way: complex) -> int:
    """How many open cells there are from the site that way, up to a block or the table's edge."""
    for length in range(_LONGEST_ROW):
        at = site.spots[0].at + length * way * job.pitch
        if not job.draft.is_inside(at, job.size) or job.draft.floor(at, job.size):
            return length
    return _LONGEST_ROW


def laid_out(job: Job, site: Site, cells: Sequence[Cell]) -> list[Spot]:
    """A shape grows away from what it stands against, and is otherwise centred."""
    places = [place * job.pitch for place, _ in cells]
    spots = [spot.at / site.facing for spot in site.spots]
    origin = sum(axis * _offset(job, site, axis, places, spots) for axis in (1, 1j))
    floor = min(spot.floor for spot in site.spots)
    return [Spot((origin + at) * site.facing, floor) for at in places]


def _offset(
    job: Job, site: Site, axis: complex, places: Sequence[complex], spots: Sequence[complex]
) -> float:
    """How far along one axis the shape's places must move to stand at the spots."""
    own, there = ([along(z, axis) for z in some] for some in (places, spots))
    outward = along(site.outward, axis)
    if growth := outward or along(job.going, axis):
        first, last = (min, max) if growth > 0 else (max, min)
        # It must clear all of the face that it stands against.
        start = last(there) if outward and site.anchor else first(there)
        return start - first(own)
    offset = (min(there) + max(there) - min(own) - max(own)) / 2
    pitches = (offset + own[0] - there[0]) / job.pitch
    is_off_the_grid = job.from_spares and abs(pitches - round(pitches)) > 0.25
    job.guess(is_off_the_grid)
    return offset + job.pitch / 2 * is_off_the_grid
