"""The spots that a step's shape fills at one site, in the order in which they are laid."""

from __future__ import annotations

import math
from dataclasses import replace

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.completing import completed
from ros_blocks.grounding.copies import copy_at
from ros_blocks.grounding.job import Job, unclear
from ros_blocks.grounding.layout import cells_for, foremost, highest, laid_out, target_of
from ros_blocks.grounding.piles import along, xy
from ros_blocks.grounding.shapes import Cell, cells_of
from ros_blocks.grounding.sharing import bases_of, evenly, shared_out, stacked, towers
from ros_blocks.grounding.sites import Site, Spot
from ros_blocks.language.signatures import NUMBER
from ros_blocks.language.terms import Term

_LINES = ("row", "wall", "bridge")
_LOOPS = ("ring", "frame", "group")


def spots_at(job: Job, site: Site, count: int | None, times: int) -> list[Spot]:
    """For so many `times` the shape."""
    if site.kind == "complete":
        return completed(job, site, count)
    if job.shape == "tower":
        return towers(job, site, count, times)
    if count and job.material.is_definite and count % times == 0:
        count //= times
    return _repeated(job, site, _once(job, site, count), times)


def _once(job: Job, site: Site, count: int | None) -> list[Spot]:
    if job.shape == "like":
        return copy_at(job, site)
    if not job.shape and site.kind != "free":
        return shared_out(job, site, count)
    if wall := _upright(job, site, count):
        spots = _once(wall, site, count)
        job.guess(wall.guesses)
        return spots
    return _over_the_site(job, site, count) or _free_standing(job, site, count)


def _upright(job: Job, site: Site, count: int | None) -> Job | None:
    """A square that is put by an upright one of its own height stands upright too, as a wall."""
    if job.shape != "grid" or site.kind not in ("side", "beside") or not job.from_spares:
        return None
    if job.step.has("high", "going") or not choose.is_a_line(site.anchor):
        return None
    places = [place for place, _ in cells_of("grid", job.step, count, None)]
    depth = len({place.real for place in places})
    if {len(column) for column in choose.columns(site.anchor)} != {depth}:
        return None
    sizes = (("long", len(places) // depth), ("high", depth))
    options = tuple(Term(option, (Term(NUMBER, value=size),)) for option, size in sizes)
    step = Term(job.step.symbol, (*job.step.without("long", "deep").parts, *options))
    return replace(job, step=step, shape="wall", guesses=0)


def _over_the_site(job: Job, site: Site, count: int | None) -> list[Spot]:
    """Where the site's own spots are the shape, or its layers. Else empty."""
    if not site.spots[1:] or job.shape not in (*_LINES, *_LOOPS, "grid"):
        return []
    total = count or _blocks_said(job)
    if site.kind == "instead":
        return _in_its_place(job, site, total)
    if site.kind in ("side", "beside"):
        return _along_a_face(job, site, total)
    if job.shape in _LOOPS and site.kind != "around":
        return []
    spots = list(site.spots)
    if site.kind == "on" and total and total % len(spots):
        spots = highest(job, spots)
    if job.shape == "wall" and not count and total in (None, len(spots)):
        return stacked(job, site, spots, None)
    if not total:
        # A square that fills a gap stands upright.
        return spots * (len(spots) if job.shape == "grid" and site.kind == "between" else 1)
    if job.shape == "row" and site.kind in ("between", "across") and job.from_spares:
        return shared_out(job, site, total)
    return evenly(spots, total) if spots[1:] else []


def _blocks_said(job: Job) -> int | None:
    """By the sizes alone."""
    if job.shape == "row" and job.step.has("upto"):
        return target_of(job, lambda pile: len(choose.columns(pile)))
    width = job.said("long")
    return width and width * (job.said("high deep") or 1)


def _in_its_place(job: Job, site: Site, total: int | None) -> list[Spot]:
    """A row takes the place of the lowest blocks, and another shape of them all."""
    spots = bases_of(site) if job.shape == "row" else list(site.spots)
    return spots if spots[1:] and total in (None, len(spots)) else []


def _along_a_face(job: Job, site: Site, total: int | None) -> list[Spot]:
    if job.shape not in _LINES or job.going:
        return []
    for spots in list(site.spots), _span(job, site):
        if total in (None, len(spots)):
            return stacked(job, site, spots, None) if job.shape == "wall" else spots
        if job.shape == "wall" and total and (layers := evenly(spots, total)):
            return layers
    return []


def _span(job: Job, site: Site) -> list[Spot]:
    """The unbroken line along a face that has gaps or steps in it."""
    out, across = site.outward * site.facing, site.outward * site.facing * 1j
    reach = max(along(spot.at, out) for spot in site.spots)
    offsets = [along(spot.at, across) for spot in site.spots]
    length = round((max(offsets) - min(offsets)) / job.pitch) + 1
    line = (Spot(out * reach + across * (min(offsets) + k * job.pitch)) for k in range(length))
    return sorted(line, key=lambda spot: (-round(spot.at.imag, 6), spot.at.real))


def _free_standing(job: Job, site: Site, count: int | None) -> list[Spot]:
    if not site.spots:
        raise unclear("where there is room for that")
    cells = cells_for(job, site, count)
    if site.kind == "around":
        return _round_the_anchor(job, site, cells)
    if site.kind == "instead":
        # What is gone no longer shows which way its successor lies, or where it starts.
        job.guess(job.from_spares and not job.going)
        return _on_the_table(job, laid_out(job, site, cells))
    if job.shape == "row" and along(cells[-1][0] - cells[0][0], site.outward):
        site = replace(site, spots=[foremost(job, site)])
    return laid_out(job, site, cells)


def _round_the_anchor(job: Job, site: Site, cells: list[Cell]) -> list[Spot]:
    """Where the shape has a middle, that is the anchor itself."""
    middle = [xy(block) for block in site.anchor]
    spots = laid_out(job, replace(site, spots=[Spot(at) for at in middle]), cells)
    return [spot for spot in spots if all(abs(spot.at - at) > job.size / 2 for at in middle)]


def _on_the_table(job: Job, spots: list[Spot]) -> list[Spot]:
    """Slid by whole cells, so that nothing hangs over an edge."""
    shift, (depth, width) = 0j, job.draft.scene.extent()
    for way, side in (1, depth), (-1, depth), (1j, width), (-1j, width):
        overhang = max(along(spot.at, way) for spot in spots) + (job.size - side) / 2
        shift -= way * job.pitch * max(math.ceil(overhang / job.pitch), 0)
    return [spot._replace(at=spot.at + shift) for spot in spots]


def _repeated(job: Job, site: Site, spots: list[Spot], times: int) -> list[Spot]:
    """Each on the one before, or beyond it."""
    if times == 1 or site.kind in ("on", "between", "across"):
        return spots * times
    if not site.outward or site.is_a_corner:
        raise unclear("where each of them goes")
    way = site.outward * site.facing
    reaches = [along(spot.at, way) for spot in spots]
    step = way * (max(reaches) - min(reaches) + job.pitch)
    # Two rows that run outward would sooner lie side by side than end to end.
    job.guess(job.shape == "row" and abs(step) > 1.5 * job.pitch)
    return [spot._replace(at=spot.at + k * step) for k in range(times) for spot in spots]
