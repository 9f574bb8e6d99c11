"""Places that the words give exactly: a plain relation to a block, a stated length or angle."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.grounding.piles import WAYS
from ros_blocks.language.labels import SHIFTS, SIDES, TURNS, Action, Meaning, Relation, Role, Use
from ros_blocks.language.program import Measure, Step
from ros_blocks.language.quantities import Unit
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Condition
from ros_blocks.world.places import ANY_SIDE, At, Beside, Between, On, OnTable, Place
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.pose import Vector, vector
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import stand_in
from ros_blocks.world.support import SupportGraph

_GAPS = (Use.GAP, Use.CENTRES, Use.SIDE_GAP, Use.DEPTH_GAP)
ANCHOR_COUNTS = {
    **dict.fromkeys((Relation.ON, Relation.BESIDE, *SIDES), (1,)),
    **dict.fromkeys((Relation.BETWEEN, Relation.ACROSS), (2,)),
    **dict.fromkeys((Relation.THERE, Relation.CENTRE, Relation.TABLE, Relation.EDGE), (0,)),
    **dict.fromkeys((Relation.NONE, Relation.WHERE_IT_WAS), (0, 1)),
}
"""How many anchors each plain relation may have."""


@dataclass(frozen=True)
class Request:
    """A step, for one moved block, with its descriptions settled."""

    step: Step
    moved: Block
    anchors: Sequence[Block] = ()
    model: Block | None = None


def condition_of(request: Request, scene: Scene, past: Sequence[Move]) -> Condition:
    """`past` holds the earlier moves, the latest last."""
    step, moved = request.step, request.moved
    if moved in request.anchors and step.relation is not Relation.WHERE_IT_WAS:
        raise Refusal.because(Cause.CONTRADICTORY, moved)
    _check_measures(request)
    place, offset = _place(request, scene, past), _shift(request)
    exact = bool(step.measured(*_GAPS)) or any(offset) or step.relation is Relation.NONE
    if isinstance(place, At):
        shifted = replace(moved, position=vector(np.add(place.position, (*offset, 0))))
        place, offset = At(position=SupportGraph(scene.blocks).lowered(shifted).position), (0, 0)
    yaw, turn = turning(step, request.model.yaw if request.model else None)
    return Condition(moved.id, place, offset, yaw, turn, exact, commanded=True)


def turning(step: Step, yaw: float | None) -> tuple[float | None, float | None]:
    """A Condition's yaw and turn. `yaw` holds unless the step gives one."""
    if yaw is None and step.says(Meaning.SQUARE):
        yaw = 0.0
    angles, turn = step.measured(*TURNS), 0.0
    for angle in angles:
        if angle.use is Use.HEADING:
            yaw, turn = angle.quantity.value, 0.0
        else:
            turn += angle.quantity.value * (-1 if angle.use is Use.CLOCKWISE else 1)
    return yaw, turn if angles else None


def needs_geometry(step: Step) -> bool:
    """Whether it asks for something that the placement networks were never taught."""
    return (
        step.action is not Action.MOVE
        or step.relation in (Relation.THERE, Relation.WHERE_IT_WAS, Relation.TABLE)
        or any(measure.quantity.unit is Unit.METRES for measure in step.measures)
    )


def unclear_place(stated: Sequence[Measure]) -> Refusal:
    example = "2 cm to the left of blue" if stated else "to the left of blue"
    return Refusal(
        Status.NOT_UNDERSTOOD,
        f'It is unclear which block goes where. Say it as in "Put red {example}."',
    )


def check_amounts(step: Step) -> None:
    """Refuses a step unless each length and angle in it has one value and a clear use."""
    for measure in step.measures:
        quantity, use = measure.quantity, measure.use
        if quantity.unit is Unit.BLOCKS and use is Use.NONE:
            continue
        if not math.isfinite(quantity.value):
            raise _unclear(measure, 'Give one amount, as in "2.5 cm" or "1500 mm".')
        if use in (Use.NONE, Use.AIMLESS) or (use in TURNS) != (quantity.unit is Unit.RADIANS):
            raise _unclear(measure, 'Say which way: left, right, "towards me" or "away from me".')


def _unclear(measure: Measure, advice: str) -> Refusal:
    return Refusal(Status.NOT_UNDERSTOOD, f'It is unclear what "{measure.text}" means. {advice}')


def _check_measures(request: Request) -> None:
    step = request.step
    gaps, along = step.measured(*_GAPS), step.measured(Use.TOWARDS, Use.AWAY)
    diagonal = all(SIDES.get(step.relation, (0, 0)))
    unusable = gaps[1 + diagonal :] if step.relation in (*SIDES, Relation.BESIDE) else gaps
    unusable += [gap for gap in gaps if gap.quantity.value < 0]
    unusable += along if len(request.anchors) != 1 or step.relation is not Relation.NONE else []
    if unusable:
        raise _unclear(unusable[0], 'Say it as in "2 cm to the left of blue".')
    if step.relation is Relation.NONE and request.anchors and not along:
        raise Refusal(
            Status.NOT_UNDERSTOOD, f"It is unclear what {request.anchors[0].name} is for."
        )


def _shift(request: Request) -> tuple[float, float]:
    moved, shift = request.moved, np.zeros(2)
    for measure in request.step.measured(*SHIFTS, Use.TOWARDS, Use.AWAY):
        if measure.use in SHIFTS:
            way = np.array(SHIFTS[measure.use], float)
        else:
            way = np.subtract(request.anchors[0].position, moved.position)[:2]
            way *= (1 if measure.use is Use.TOWARDS else -1) / max(float(np.hypot(*way)), 1e-9)
        shift += way * measure.quantity.metres(moved.size)
    return float(shift[0]), float(shift[1])


def _place(request: Request, scene: Scene, past: Sequence[Move]) -> Place:
    relation, moved = request.step.relation, request.moved
    anchors = tuple(anchor.id for anchor in request.anchors)
    match relation:
        case Relation.ON | Relation.ACROSS:
            return On(anchors)
        case Relation.BETWEEN:
            return Between(anchors)
        case Relation.TABLE:
            return OnTable()
        case Relation.CENTRE:
            return At(position=(0, 0, moved.size / 2))
        case Relation.EDGE:
            return At(position=_at_the_edge(request, scene))
        case Relation.NONE:
            return At(position=moved.position)
        case Relation.THERE | Relation.WHERE_IT_WAS:
            return At(position=_remembered(request, scene, past))
    return _beside(request, scene)


def _beside(request: Request, scene: Scene) -> Beside:
    step, moved, (anchor,) = request.step, request.moved, request.anchors
    sides = (SIDES[step.relation],) if step.relation in SIDES else ANY_SIDE
    for thing in scene.objects:
        anchor = (
            stand_in(thing, SIDES.get(step.relation, (1, 1))) if thing.id == anchor.id else anchor
        )
    contact = (moved.size + anchor.size) / 2
    lengths = {gap.use: gap.quantity.metres(moved.size) for gap in step.measured(*_GAPS)}
    gap = lengths.get(Use.GAP, lengths.get(Use.CENTRES, contact) - contact)
    gaps = lengths.get(Use.DEPTH_GAP, gap), lengths.get(Use.SIDE_GAP, gap)
    return Beside((anchor.id,), sides, gaps, by_centres=Use.CENTRES in lengths)


def _at_the_edge(request: Request, scene: Scene) -> Vector:
    moved = request.moved
    said = {
        meaning for region in request.step.described(Role.REGION) for meaning in region.meanings
    }
    way = np.sum([(0, 0), *(WAYS[meaning] for meaning in said if meaning in WAYS)], 0)
    if not way.any():
        raise Refusal(
            Status.NOT_UNDERSTOOD, 'Say which edge or corner, as in "the far left corner".'
        )
    inset = np.array(scene.extent()) / 2 - moved.size
    return vector([*np.where(way, way * inset, moved.position[:2]), moved.size / 2])


def _remembered(request: Request, scene: Scene, past: Sequence[Move]) -> Vector:
    moved, there = request.moved, request.step.relation is Relation.THERE
    whose = next(iter(request.anchors), moved)
    moves = [move for move in past if there or move.block == whose.id]
    if not moves:
        word = '"there"' if there else f"where {whose.name} was"
        raise Refusal(
            Status.NOT_UNDERSTOOD, f"No earlier move says what {word} means. Name the place."
        )
    last = scene.block(moves[-1].block) or moved
    x, y, z = moves[-1].to if there else moves[-1].start
    floor = z - last.size / 2
    # After a block is stacked, "there too" is the top of that stack.
    if there and last.id != moved.id and floor > last.size / 2:
        floor = last.top if math.dist(last.position, (x, y, z)) < last.size / 2 else floor
    return x, y, floor + moved.size / 2
