"""How many blocks go on which of a site's spots, for towers and where no shape is said."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.copies import copy_of_a_corner
from ros_blocks.grounding.job import Job, unclear
from ros_blocks.grounding.layout import cells_for, foremost, highest, laid_out, target_of
from ros_blocks.grounding.piles import xy
from ros_blocks.grounding.sites import ALL_ROUND, Site, Spot
from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal

_USUAL_HEIGHT = 3


def shared_out(job: Job, site: Site, count: int | None) -> list[Spot]:
    """With no shape said."""
    if not site.spots:
        raise Refusal.because(Cause.NO_ROOM, "a block there")
    if job.step.has("upto", "high") or (not count and site.kind == "between"):
        return stacked(job, site, site.spots, None)
    if not count or count == len(site.spots):
        return list(site.spots)
    return _SHARERS.get(site.kind, _on_the_table)(job, site, count)


def _on_top(job: Job, site: Site, count: int) -> list[Spot]:
    spots, uppermost = list(site.spots), highest(job, site.spots)
    if count == len(uppermost) > 1:
        return uppermost
    if site.is_plural and not job.material.is_definite:
        return evenly(spots, count) or spots * count
    if uppermost[1:] and job.from_spares and (layers := evenly(uppermost, count)):
        return layers
    return [foremost(job, site)] * count


def _at_the_side(job: Job, site: Site, count: int) -> list[Spot]:
    spots = list(site.spots)
    if count == 1:
        is_by_each = site.is_plural and len(spots) == len(site.anchor)
        return spots if is_by_each else [foremost(job, site)]
    inward = -site.outward * site.facing * job.pitch
    # One against each block of the face.
    cover = [s for s in spots for b in site.anchor if abs(xy(b) - s.at - inward) < job.size / 2]
    if count == len(cover) == len(site.anchor):
        return cover
    return _outwards(job, site, count)


def _outwards(job: Job, site: Site, count: int) -> list[Spot]:
    """Lines that run away from the face: one from each spot, or else just one."""
    starts = [foremost(job, site)] if count % len(site.spots) else site.spots
    step = site.outward * site.facing * job.pitch
    return [s._replace(at=s.at + k * step) for k in range(count // len(starts)) for s in starts]


def _all_round(job: Job, site: Site, count: int) -> list[Spot]:
    spots = list(site.spots)
    if count == 1:
        return spots
    touching = [s for s in spots if min(abs(s.at - xy(b)) for b in site.anchor) < 1.2 * job.pitch]
    tops = [Spot(xy(top), top.top) for top in choose.tops(site.anchor)]
    if site.kind == "sides" and count == len(spots) + len(tops):
        return spots + tops
    if layers := evenly(spots, count) or evenly(touching, count):
        return layers
    job.guess()
    return _round_and_round(touching if count < len(touching) else spots, count)


def _instead(job: Job, site: Site, count: int) -> list[Spot]:
    """For another number of blocks than were there."""
    bases = bases_of(site)
    job.guess(not job.from_spares)
    if not bases[1:] or count == len(bases):
        return evenly(bases, count)
    if count == 1 and _has_one_peak(site):
        return [foremost(job, site)]
    if count == 1:
        return list(site.spots)
    job.guess()
    return evenly(bases, count) or _round_and_round(site.spots, count)


def _in_the_gap(job: Job, site: Site, count: int) -> list[Spot]:
    spots = list(site.spots)
    if layers := evenly(spots, count):
        return layers
    if count == 1:
        return [foremost(job, site)]
    spare = len(spots) - count
    job.guess(spare < 0 or (spare % 2 and job.from_spares))
    return spots[spare // 2 :][:count] if spare > 0 else _round_and_round(spots, count)


def _on_the_table(job: Job, site: Site, count: int) -> list[Spot]:
    if job.from_spares and site.is_a_corner:
        return copy_of_a_corner(job, site, count) or _in_a_corner(job, site, count)
    if job.from_spares and site.kind == "centre":
        job.guess()
        return list(site.spots) * count
    return laid_out(job, site, cells_for(job, site, count))


def _in_a_corner(job: Job, site: Site, count: int) -> list[Spot]:
    """The nearest cells. Only some numbers fill those alike along both edges."""
    cells = [complex(a, b) for a in range(count) for b in range(count)]
    cells.sort(key=abs)
    job.guess(abs(cells[count]) == abs(cells[count - 1]))
    way, corner = site.outward * job.pitch, site.spots[0].at
    return [Spot(corner + complex(z.real * way.real, z.imag * way.imag)) for z in cells[:count]]


_SHARERS: dict[str, Callable[[Job, Site, int], list[Spot]]] = {
    "on": _on_top,
    "side": _at_the_side,
    "beside": _at_the_side,
    "instead": _instead,
    "between": _in_the_gap,
    "across": _in_the_gap,
    **dict.fromkeys(ALL_ROUND, _all_round),
}


def evenly(spots: Sequence[Spot], count: int) -> list[Spot]:
    """In whole layers. Empty if the count makes none."""
    return list(spots) * (count // len(spots)) if spots and count % len(spots) == 0 else []


def _round_and_round(spots: Sequence[Spot], count: int) -> list[Spot]:
    return [spots[k % len(spots)] for k in range(count)]


def bases_of(site: Site) -> list[Spot]:
    """Of the anchor's columns, wherever the site has been shifted."""
    bases = choose.bases(site.anchor)
    return [spot for spot, block in zip(site.spots, site.anchor, strict=True) if block in bases]


def _has_one_peak(site: Site) -> bool:
    is_one = len(choose.structures(site.anchor)) == 1
    return is_one and len(choose.by_height(choose.columns(site.anchor))[0]) == 1


def towers(job: Job, site: Site, count: int | None, times: int) -> list[Spot]:
    """`count` is a tower's height, but of particular blocks it is how many there are in all."""
    if not site.spots:
        raise Refusal.because(Cause.NO_ROOM, "a block there")
    height = job.said("high long")
    if count and height and count > height and count % height == 0:
        count, times = height, count // height
    elif count and job.material.is_definite:
        feet = _several_feet(job, site, times) if times > 1 else _feet(job, site, count)
        feet = feet[:1] if count % len(feet) else feet
        return stacked(job, site, feet, count // len(feet))
    feet = _several_feet(job, site, times) if times > 1 else _feet(job, site, count)
    return stacked(job, site, feet, count or height)


def _feet(job: Job, site: Site, count: int | None) -> list[Spot]:
    if site.kind in ALL_ROUND:
        return list(site.spots)
    if site.kind == "on" and site.is_plural:
        is_one = len(choose.structures(site.anchor)) == 1
        return highest(job, site.spots) if is_one else list(site.spots)
    if site.kind == "instead" and not (count and len(choose.structures(site.anchor)) == 1):
        return bases_of(site)
    return [foremost(job, site)]


def _several_feet(job: Job, site: Site, times: int) -> list[Spot]:
    """Towers stand where so many single blocks would, if that is side by side."""
    if site.kind in ("side", "beside"):
        return _outwards(job, site, times)
    if site.is_a_corner:
        return _in_a_corner(job, site, times)
    if not site.anchor:
        job.guess(job.from_spares)
        return laid_out(job, site, [(-1j * k, 0) for k in range(times)])
    spots = bases_of(site) if site.kind == "instead" else list(site.spots)
    for feet in spots, highest(job, spots):
        if len(feet) == times:
            return feet
    raise unclear("where each of them goes")


def stacked(job: Job, site: Site, spots: Sequence[Spot], count: int | None) -> list[Spot]:
    """So many on each spot, or else up to the height that is said or implied."""
    top = target_of(job, lambda pile: job.levels(pile[-1].top))
    count = count or job.said("high")
    if not top and not count:
        top = _implied_height(job, site)
    if top:
        floors = (job.levels(job.draft.floor(spot.at, job.size, spot.floor)) for spot in spots)
        return [s for s, floor in zip(spots, floors, strict=True) for _ in range(top - floor)]
    if not count:
        job.guess(job.from_spares)
        count = _USUAL_HEIGHT if job.from_spares else len(job.material.at_hand) // len(spots)
    if not count:
        raise Refusal.because(
            Cause.TOO_FEW, "blocks", figures=(len(spots), len(job.material.at_hand))
        )
    return [spot for spot in spots for _ in range(count)]


def _implied_height(job: Job, site: Site) -> int | None:
    """That of the lowest anchor. A tower by a single block is as the one just built."""
    if not site.anchor or site.kind == "on":
        return None
    height = min(job.levels(end[-1].top) for end in choose.structures(site.anchor))
    if height > 1 or job.shape not in ("tower", "wall"):
        return height
    resolver = job.referents.resolver
    last = max(map(len, choose.columns(resolver.by_ids(resolver.mentions.placed))), default=1)
    return last if last > 1 else None
