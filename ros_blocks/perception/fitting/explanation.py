"""From a height image to blocks: propose, search, and then drop what is part of something else."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ros_blocks.perception.fitting import tops
from ros_blocks.perception.fitting.contacts import is_seamless, part_overlaps
from ros_blocks.perception.fitting.piles import SHARP, Heights, supports_of, trust_heights
from ros_blocks.perception.fitting.scoring import UNSEEN, misfit, misses_among, misses_of
from ros_blocks.perception.fitting.search import COVERED, Search, Spot, fitted
from ros_blocks.perception.fitting.solids import Nearby, Solid, rows_of
from ros_blocks.perception.table.height_image import HeightImage, ground_at
from ros_blocks.world.shapes import Shape

# A first fit stands if neighbours account for less of its misfit, or hide a smaller share of it.
_NEGLIGIBLE = 0.05
# As a share of the misfit that is allowed: a fit that is nearer to failing than to perfect.
_POOR = 0.5
# In unseen supports, how unusual these are: a block that is on a narrower one or of a piece with
# another shape; one that carries nothing, yet hardly shows its top; and one with no seam beneath.
_ODD, _TOPLESS, _ONE_PAINT = 3, 1.5, 1


def find_blocks(
    image: HeightImage, points: np.ndarray, shapes: Sequence[Shape], most: int | None = None
) -> list[Solid]:
    """`points` are the image's raised points, and `most` the places to try. Lowest come first."""
    if not shapes:
        return []
    heights = Heights.of(shapes, image)
    spots = _spots(image, points, heights)
    if most:
        # Whole tops come first, and the first shape's.
        spots.sort(key=lambda spot: (spot.shape != shapes[0], spot.reach, spot.top))
        del spots[most:]
    beneath = _pruned(image, Search(image, heights, spots).run(), heights)
    part_overlaps(list(beneath), heights.reach)
    if image.blur < SHARP:
        trust_heights(beneath)
    return list(beneath)


def blocks_in(image: HeightImage, shapes: Sequence[Shape]) -> list[Solid]:
    """`find_blocks`, for callers that have no other use for the raised points."""
    return find_blocks(image, tops.raised_points(image, tops.step_for(image, shapes)), shapes)


def _spots(image: HeightImage, points: np.ndarray, heights: Heights) -> list[Spot]:
    # Blur lowers a top, so it need be only 0.6 as high as the lowest block.
    patches, spots = tops.level_patches(points, 0.6 * heights.lowest, 1.2 * image.tolerance), []
    for shape in heights.shapes:
        long, wide, high = shape.extent
        # In its own lengths: a patch that is one whole top has its block's middle within 0.3, and
        # any other within 0.6. One that is under a quarter as wide is an edge.
        level = [
            Spot(x, y, top, shape, long * (0.3 if parts == 1 and width > 0.55 * long else 0.6))
            for x, y, top, width, parts in tops.spots_of(*patches, long).tolist()
            if width > 0.25 * wide
        ]
        near = Nearby(level, 0.6 * long)
        summits = [
            Spot(x, y, top, shape, 0.6 * long)
            for x, y, top in tops.summits(image, points, long)
            if not any(abs(top - spot.top) < 0.5 * high for spot in near(x, y))
        ]
        spots += [
            spot
            for spot in level + summits
            if heights.allow(spot.top - ground_at(image, spot.x, spot.y), high)
        ]
    return spots


def _pruned(image: HeightImage, solids: list[Solid], heights: Heights) -> dict[Solid, list[Solid]]:
    """Fits each again among its neighbours, and gives what each that is left rests on."""
    beneath = supports_of(solids, heights)
    suspects = {solid: _is_crowded(solid) for solid in beneath}
    while suspects:
        rows, near, dropped = rows_of(beneath), Nearby(beneath, heights.reach), set[Solid]()
        carrying = {support for supports in beneath.values() for support in supports}
        for row, (solid, doubt) in enumerate(_doubts(beneath, near)):
            if not solid.fit or solid not in suspects:
                continue
            again = _among(image, np.delete(rows, row, 0), solid) if suspects[solid] else solid
            among = misses_among(again, [one for one in near(solid.x, solid.y) if one is not solid])
            doubt += _TOPLESS * (again.rays.top < COVERED and solid not in carrying)
            # Two shapes that each fit badly, one on the other, are likelier one of a third shape.
            unlike = (one for one in beneath[solid] if one.fit and one.shape != solid.shape)
            misfits = (misfit(misses_of(image, one, heights)) for one in unlike)
            doubt += sum(share for share in misfits if share > _POOR)
            if misfit(misses_of(image, again, heights) | among) * (1 + doubt / UNSEEN) <= 1:
                vars(solid).update(vars(again))
            elif solid in carrying and among["runs on"] < 1:
                # Too little of it shows to fit it, but it still holds up another.
                solid.fit = None
            else:
                dropped.add(solid)
        left = supports_of([solid for solid in beneath if solid not in dropped], heights)
        gone = Nearby(beneath.keys() - left.keys(), heights.reach)
        # What hid a block may have stood some way in front of it.
        in_front = Nearby(beneath.keys() - left.keys(), 3 * heights.reach)
        beneath = left
        suspects = {
            solid: True
            for solid in left
            if (in_front if solid.rays.behind_blocks > _NEGLIGIBLE else gone)(solid.x, solid.y)
        }
    return beneath


def _doubts(
    beneath: dict[Solid, list[Solid]], near: Nearby[Solid]
) -> Iterator[tuple[Solid, float]]:
    """How unusual the pile up to each is, in unseen supports, as those beneath are by then."""
    doubts, narrowest = dict[Solid, float](), dict[Solid, float]()
    for solid, supports in beneath.items():
        narrowest[solid] = min(solid.sides[0], sum(map(narrowest.__getitem__, supports)) or 1)
        # One paint that runs on without a seam does not go with a block of another shape.
        unlike = (one for one in near(solid.x, solid.y) if one.shape != solid.shape)
        joined = [one for one in unlike if is_seamless(solid, one) or is_seamless(one, solid)]
        is_one_paint = bool(solid.fit and solid.fit.seamless[-1])
        joined += supports * is_one_paint
        is_odd = narrowest[solid] < solid.sides[1] or any(o.shape != solid.shape for o in joined)
        inherited = (doubts[o] + (o.rays.seen < COVERED / 2 or not o.fit) for o in supports)
        doubts[solid] = min(inherited, default=0) + _ODD * is_odd + _ONE_PAINT * is_one_paint
        yield solid, doubts[solid]


def _is_crowded(solid: Solid) -> bool:
    hidden = solid.rays.behind_blocks
    return bool(solid.fit and max(misfit(misses_among(solid, ())), hidden) > _NEGLIGIBLE)


def _among(image: HeightImage, others: np.ndarray, solid: Solid) -> Solid:
    """If only what is lower was unexplained, then its own pose and shape are as first fitted."""
    first = solid.fit
    assert first is not None
    is_vague = image.blur > SHARP and solid.rays.top < COVERED
    if (
        max(*first.runs_on, 1 - solid.rays.seen - solid.rays.missing) > 4 * _NEGLIGIBLE
        and not is_vague
    ):
        return fitted(image, others, solid)
    again = fitted(image, others, solid, moves=False)
    assert again.fit is not None
    around = {name: getattr(again.fit, name) for name in ("runs_on", "crowded")}
    return replace(again, fit=first._replace(**around))
