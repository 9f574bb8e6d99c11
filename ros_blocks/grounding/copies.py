"""Copies of a structure: which one is the model, and how its image stands at a site."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.descriptions import means_several
from ros_blocks.grounding.job import Job, unclear
from ros_blocks.grounding.layout import cells_in, laid_out
from ros_blocks.grounding.piles import along, blocks_of, centre_of, xy
from ros_blocks.grounding.shapes import Cell, orientations
from ros_blocks.grounding.sites import CORNERS, Site, Spot
from ros_blocks.language.terms import Term
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile

# In block lengths: groups that are farther apart than this are no parts of one model.
_ONE_MODEL = 4.5
# Of the way from the table's centre to its rim: what stands beyond this belongs to that side.
_OUTER = 0.6


def model_of(job: Job, like: Term, unfinished: Sequence[Block]) -> Pile:
    """`unfinished` is what the copy is to be made of, and so is no model for it."""
    models = [model for one in like.parts for model in _models(job, one)]
    models = [model for model in models if set(model).isdisjoint(unfinished)]
    if not models:
        raise unclear("what is to be copied")
    if len(like.parts) > 1 and len(choose.structures(blocks_of(models))) == 1:
        return choose.as_pile(blocks_of(models))
    count, forms = job.material.count, {model: _form(job, model) for model in models}
    copies = Counter(forms.values())

    def merit(model: Pile) -> tuple[bool, int, bool, int]:
        """An odd one out is likely unfinished, or has had something put on it."""
        is_plain = len({block.label for block in model}) == 1
        return len(model) - len(unfinished) == count, copies[forms[model]], is_plain, len(model)

    best = max(models, key=merit)
    job.guess(any(merit(one) == merit(best) and forms[one] != forms[best] for one in models))
    return best


def _models(job: Job, description: Term) -> list[Pile]:
    referents = job.referents
    piles = (
        referents.candidates(description) if referents.is_loose else referents.piles(description)
    )
    if description.all("grouping") and not means_several(description):
        return piles
    groups = choose.structures(blocks_of(piles))
    is_close = all(choose.distance(groups[0], one) < _ONE_MODEL * job.size for one in groups)
    is_one = is_close and (means_several(description) or description.has("it"))
    return [choose.as_pile(blocks_of(groups))] if is_one else groups


def _form(job: Job, model: Pile) -> tuple[tuple[int, int, int], ...]:
    """The same for all its turns and mirror images."""

    def normal(cells: list[Cell]) -> tuple[tuple[int, int, int], ...]:
        x, y = min(z.real for z, _ in cells), min(z.imag for z, _ in cells)
        return tuple(sorted((round(z.real - x), round(z.imag - y), level) for z, level in cells))

    return min(map(normal, orientations(cells_in(job, model))))


def copy_at(job: Job, site: Site) -> list[Spot]:
    """One spot for each block of the model that is not there yet."""
    model = job.model
    spots = _mirrored_onto(job, site) if site.kind == "instead" else []
    spots = spots or laid_out(job, _facing_the_model(job, site), _cells_at(job, site))
    spots = [spot._replace(label=block.label) for spot, block in zip(spots, model, strict=True)]
    if site.kind != "edge" or not job.from_spares:
        return spots
    # A copy has been begun there already.
    heights = (block.bottom - model[0].bottom + job.size / 2 for block in model)
    pairs = zip(spots, heights, strict=True)
    return [spot for spot, height in pairs if job.draft.floor(spot.at, job.size) < height]


def _cells_at(job: Job, site: Site) -> list[Cell]:
    """A copy hugs its corner as the model hugs its own. What is only moved is not mirrored."""
    cells = cells_in(job, job.model)
    if site.kind != "edge" or job.material.is_definite:
        return cells
    side = _side_of(job, job.model)
    x, y = (-1 if along(side, axis) * along(site.outward, axis) > 0 else 1 for axis in (1, 1j))
    return [(complex(x * z.real, y * z.imag), level) for z, level in cells]


def _facing_the_model(job: Job, site: Site) -> Site:
    """At a rim, a copy stands straight across from its model."""
    if not site.is_a_rim or not job.from_spares:
        return site
    axis, rim = site.outward * 1j, site.spots[0].at
    return replace(site, spots=[Spot(rim + axis * along(xy(b), axis)) for b in job.model])


def _side_of(job: Job, pile: Pile) -> complex:
    """The ways in which it stands at the table's rim."""
    centre, (depth, width) = centre_of(pile), job.draft.scene.extent()
    shares = 2 * centre.real / depth, 2 * centre.imag / width
    return complex(*((share > _OUTER) - (share < -_OUTER) for share in shares))


def images(job: Job) -> Iterator[list[Cell]]:
    """The model, and its mirror images across the table's middle lines. Places are in metres."""
    for flip in CORNERS:
        yield [
            (complex(xy(b).real * flip.real, xy(b).imag * flip.imag), job.levels(b.bottom))
            for b in job.model
        ]


def _mirrored_onto(job: Job, site: Site) -> list[Spot]:
    """The image that covers the site, as it does where both are corners."""
    for image in images(job):
        if all(any(abs(at - spot.at) < job.size / 2 for at, _ in image) for spot in site.spots):
            return [Spot(at, min(spot.floor for spot in site.spots)) for at, _ in image]
    return []


def copy_of_a_corner(job: Job, site: Site, count: int) -> list[Spot]:
    """So many blocks in a corner follow the pattern of just so many in other corners."""
    groups = choose.structures(job.draft.blocks)
    models = [one for one in groups if len(one) == count and _side_of(job, one) in CORNERS]
    if len({_form(job, model) for model in models}) != 1:
        return []
    return laid_out(job, site, _cells_at(replace(job, model=models[0]), site))
