"""Shapes that are given no place. Planning chooses their sites."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import cos, sin

from ros_blocks.grounding.draft import Draft
from ros_blocks.grounding.material import ORDERS, Material
from ros_blocks.grounding.piles import way_of, xy
from ros_blocks.grounding.several import without
from ros_blocks.grounding.shapes import Cell, cells_of, size_in, yaw_of
from ros_blocks.grounding.sites import amount_in
from ros_blocks.language.terms import Term
from ros_blocks.world.arrangements import kinds_of
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Condition, Goal, Slot, Structure
from ros_blocks.world.places import Beside, On
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.pose import cube_yaw
from ros_blocks.world.scene import Block
from ros_blocks.world.support import SupportGraph


def free_standing(step: Term, shape: str, material: Material, draft: Draft) -> Goal:
    if step.has("per_colour", "per_size"):
        return _one_for_each_kind(step, shape, material)
    times, count, goal = size_in(step, "times") or 1, material.count, Goal()
    if material.is_definite and count:
        if count % times:
            raise Refusal(Status.INFEASIBLE, f"{count} blocks do not make {times} alike.")
        count //= times
    from_spares = any(block in draft.spares for block in material.at_hand)
    cells = cells_of(shape, step, count, None if from_spares else len(material.at_hand) // times)
    if len(cells) < 2 and shape != "group":
        raise Refusal.because(Cause.TOO_FEW, "blocks", figures=(2, len(cells)))
    for _ in range(times):
        if material.is_ordered or from_spares or times > 1:
            blocks = material.take(len(cells))
            goal &= _from_the_first(step, shape, blocks, material, draft) or Goal(
                structures=(_structure(step, cells, blocks, material.is_ordered),)
            )
        else:
            goal &= Goal(structures=(_structure(step, cells, _pool(material, len(cells), draft)),))
    return goal


def _one_for_each_kind(step: Term, shape: str, material: Material) -> Goal:
    blocks, in_order = material.at_hand, step.has(*ORDERS)
    blocks = material.take(len(blocks)) if in_order else blocks
    kinds = kinds_of(blocks, "colour" if step.has("per_colour") else "size")
    if shape != "group" and not any(kind[1:] for kind in kinds):
        raise Refusal.because(Cause.TOO_FEW, "blocks alike", figures=(2, 1))
    each = (_structure(step, cells_of(shape, step, len(k), None), k, in_order) for k in kinds)
    return Goal(structures=tuple(each))


def _pool(material: Material, needed: int, draft: Draft) -> list[Block]:
    """What has been built is left standing, if there are enough blocks without it."""
    (lot,) = material.lots
    loose = list(filter(SupportGraph(draft.blocks).is_alone, lot.blocks))
    if len(lot.blocks) < needed:
        material.take(needed)
    return loose if len(loose) >= needed else lot.blocks


def _structure(
    step: Term, cells: Sequence[Cell], blocks: Sequence[Block], in_order: bool = False
) -> Structure:
    ids, going, gap = [block.id for block in blocks], step.one("going"), step.one("gap")
    slots = (
        Slot((place.real, place.imag, level), ids[k] if in_order else None)
        for k, (place, level) in enumerate(cells)
    )
    is_a_column, yaw = len({place for place, _ in cells}) == 1, None
    if not is_a_column and (
        in_order or going or step.one("shape") not in (Term("row"), Term("group"))
    ):
        yaw = yaw_of(way_of(way.symbol for way in going.parts) or -1j) if going else 0.0
    return Structure(
        tuple(slots), tuple(ids), None, yaw, amount_in(gap, blocks[0].size) if gap else None
    )


def _from_the_first(
    step: Term, shape: str, blocks: Sequence[Block], material: Material, draft: Draft
) -> Goal | None:
    """A list of loose blocks is built from the first, which stays where it is if there is room."""
    supports, going, gap = SupportGraph(draft.blocks), step.one("going"), step.one("gap")
    is_a_list = all(lot.is_definite and lot.count == 1 for lot in material.lots)
    if not is_a_list or not all(map(supports.is_alone, blocks)):
        return None
    # A higher one is left to planning, which moves the first only if the top is out of reach there.
    if shape == "tower" and len(blocks) == 2:
        return Goal((Condition(blocks[1].id, On((blocks[0].id,)), commanded=True),))
    width = len(blocks) if shape == "row" else {3: 2, 6: 3, 10: 4}.get(len(blocks), 0)
    way = (way_of(way.symbol for way in going.parts) if going else 0) or -1j
    level, rest = list(blocks[:width]), list(blocks[width:])
    space = amount_in(gap, blocks[0].size) if gap else 0.0
    # They take the first one's yaw, and turned cubes stand further apart.
    first, yaw = blocks[0], abs(cube_yaw(blocks[0].yaw))
    pitch, span = 1.05 * first.length / cos(yaw) + space, first.length * (cos(yaw) + sin(yaw))
    # One that waits its turn on an earlier one's place would have to be parked.
    has_room = (
        without(draft, blocks[: k + 1]).is_free(xy(first) + way * k * pitch, span)
        for k in range(1, len(level))
    )
    if shape not in ("row", "pyramid") or not all(has_room):
        return None
    side = int(way.real), int(way.imag)
    conditions = [
        Condition(b.id, Beside((a.id,), (side,), (space, space)), exact=bool(gap), commanded=True)
        for a, b in pairwise(level)
    ]
    while rest:
        above, rest = rest[: len(level) - 1], rest[len(level) - 1 :]
        pairs = zip(above, pairwise(level), strict=True)
        conditions += [Condition(top.id, On((a.id, b.id)), commanded=True) for top, (a, b) in pairs]
        level = above
    return Goal(tuple(conditions))
