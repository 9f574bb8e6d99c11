"""Finishes a shape: lays it so that it has the blocks that stand already, and adds the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.copies import images
from ros_blocks.grounding.job import Job, unclear
from ros_blocks.grounding.layout import cells_for, target_of
from ros_blocks.grounding.piles import along, centre_of, xy
from ros_blocks.grounding.shapes import Cell, orientations
from ros_blocks.grounding.sites import Site, Spot
from ros_blocks.world.support import Pile

_SIZES = ("high", "long", "deep", "upto")
Addition = list[Cell]
"""What one way of finishing adds. Places are in metres, and levels are from the table."""


def completed(job: Job, site: Site, count: int | None) -> list[Spot]:
    if not job.shape:
        raise unclear("what shape that is to be")
    # A flat shape may be finished under what is piled on it.
    lowest = choose.level_of(site.anchor[0])
    base = tuple(block for block in site.anchor if choose.level_of(block) == lowest)
    found = _additions(job, site, count) or _additions(job, replace(site, anchor=base), count)
    if not found:
        raise unclear("how those blocks are part of that shape")
    if job.going:
        start = centre_of(site.anchor)
        onward = [one for one in found if all(along(at - start, job.going) > 0 for at, _ in one)]
        found = onward or found
    is_endless = job.shape in ("row", "tower", "wall") and not count and not job.step.has(*_SIZES)
    job.guess(job.from_spares and (found[1:] or is_endless))
    return [Spot(at) for at, _ in found[0]]


def _additions(job: Job, site: Site, count: int | None) -> list[Addition]:
    """A copy that can be its model's mirror image across the table is that."""
    mirrored = _fitting(job, site.anchor, images(job)) if job.model else []
    return mirrored or _fitting(job, site.anchor, _placings(job, site, count))


def _placings(job: Job, site: Site, count: int | None) -> Iterator[list[Cell]]:
    """Every way of laying the shape with one of its lowest cells on the anchor's first block."""
    first = site.anchor[0]
    total = target_of(job, len)
    is_sized = job.step.has(*_SIZES)
    if count and not total and (job.material.is_definite or not is_sized):
        total = count + len(site.anchor)
    cells = cells_for(job, replace(site, spots=site.spots[:1]), total)
    for laid in orientations(cells):
        for origin in (z for z, level in laid if level == 0):
            yield [
                (xy(first) + (z - origin) * job.pitch * site.facing, level + choose.level_of(first))
                for z, level in laid
            ]


def _fitting(job: Job, anchor: Pile, placings: Iterable[list[Cell]]) -> list[Addition]:
    """The different additions by which those placings take in all of the anchor."""
    found: dict[frozenset[tuple[int, int, int]], Addition] = {}
    for cells in placings:
        rest = [cell for cell in cells if not _is_in(job, anchor, cell)]
        if len(rest) == len(cells) - len(anchor) and all(_is_clear(job, cell) for cell in rest):
            steps = (((at - xy(anchor[0])) / job.pitch, level) for at, level in rest)
            found.setdefault(frozenset((round(z.real), round(z.imag), k) for z, k in steps), rest)
    return list(found.values())


def _is_in(job: Job, anchor: Pile, cell: Cell) -> bool:
    at, level = cell
    return any(abs(xy(b) - at) < 0.3 * job.pitch and choose.level_of(b) == level for b in anchor)


def _is_clear(job: Job, cell: Cell) -> bool:
    at, height = cell[0], cell[1] * job.size
    is_empty = job.draft.floor(at, job.size, height) < height + job.size / 2
    return is_empty and job.draft.is_inside(at, job.size)
