"""Places that the words give exactly: a plain relation to a block, a stated length or angle."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.language.labels import SHIFTS, SIDES, TURNS, Action, Meaning, Relation, Role, Use
from ros_blocks.language.quantities import Unit
from ros_blocks.language.steps import Measure, Step
from ros_blocks.selection.piles import WAYS
from ros_blocks.world.feasibility import resting_on
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.pose import cube_yaw, vector
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.wishes import Wish, at_a_gap

_GAPS = (Use.GAP, Use.CENTRES, Use.SIDE_GAP, Use.DEPTH_GAP)
_ANCHORS = {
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

    @property
    def is_plain(self) -> bool:
        return len(self.anchors) in _ANCHORS.get(self.step.relation, ())

    def on(self, scene: Scene) -> Request:
        """With its blocks where they stand in `scene`."""
        moved, *anchors = (scene.block(b.id) or b for b in (self.moved, *self.anchors))
        return replace(self, moved=moved, anchors=anchors)


def needs_to_be_plain(step: Step) -> bool:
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


def wishes_for(request: Request, scene: Scene, past: Sequence[Move]) -> list[Wish]:
    """The poses that would do, best first. `past` holds the earlier moves, the latest last."""
    step, moved, anchors = request.step, request.moved, request.anchors
    if moved in anchors and step.relation is not Relation.WHERE_IT_WAS:
        raise Refusal(Status.INFEASIBLE, f"{moved.name} cannot go by itself. Name another block.")
    _check_measures(request)
    lined_up = step.relation in (Relation.ON, Relation.BESIDE, *SIDES)
    yaw = anchors[0].yaw if lined_up else moved.yaw
    if step.relation in (Relation.BETWEEN, Relation.ACROSS):
        yaw = _shared_yaw(anchors, moved)
    yaw, turn = turned(request, yaw)
    moved = replace(moved, yaw=yaw)
    shift = _shift(request)
    exact = bool(step.measured(*_GAPS)) or bool(shift.any()) or step.relation is Relation.NONE
    stacked = step.relation in (Relation.ON, Relation.ACROSS)
    others = [block for block in scene.blocks if block.id != moved.id]
    relative_to = () if step.relation in (Relation.NONE, Relation.WHERE_IT_WAS) else anchors
    # The follower tracks blocks, and a place by an object is fixed.
    relative_to = relative_to if all(scene.block(one.id) for one in relative_to) else ()
    wishes = []
    for place in _places(replace(request, moved=moved), scene, past):
        wanted = replace(moved, position=vector(place + shift))
        if not stacked and not resting_on(wanted, others):
            wanted = replace(wanted, position=(*wanted.position[:2], moved.size / 2))
        wishes.append(Wish(wanted, exact, turn, relative_to, stacked))
    return wishes


def turned(request: Request, yaw: float) -> tuple[float, float | None]:
    """The yaw after the step's turns, from `yaw` without them; and the turn, if one is stated."""
    step, own = request.step, request.moved.yaw
    yaw = request.model.yaw if request.model else 0.0 if step.says(Meaning.SQUARE) else yaw
    angles = step.measured(*TURNS)
    # Lining up is the shortest way round, whereas a stated turn is made in full.
    turn = cube_yaw(yaw - own)
    for angle in angles:
        if angle.use is Use.HEADING:
            turn = cube_yaw(angle.quantity.value - own)
        else:
            turn += angle.quantity.value * (-1 if angle.use is Use.CLOCKWISE else 1)
    turn = math.remainder(turn, 2 * math.pi)
    return (own + turn, turn) if angles else (yaw, None)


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


def _shift(request: Request) -> np.ndarray:
    moved, shift = request.moved, np.zeros(3)
    for measure in request.step.measured(*SHIFTS, Use.TOWARDS, Use.AWAY):
        if measure.use in SHIFTS:
            way = np.array(SHIFTS[measure.use], float)
        else:
            way = np.subtract(request.anchors[0].position, moved.position)[:2]
            way *= (1 if measure.use is Use.TOWARDS else -1) / max(float(np.hypot(*way)), 1e-9)
        shift[:2] += way * measure.quantity.metres(moved.size)
    return shift


def _shared_yaw(anchors: Sequence[Block], moved: Block) -> float:
    a, b = anchors
    return a.yaw + cube_yaw(b.yaw - a.yaw) / 2 if abs(cube_yaw(b.yaw - a.yaw)) < 0.2 else moved.yaw


def _places(request: Request, scene: Scene, past: Sequence[Move]) -> list[np.ndarray]:
    """Centres, at the level that is meant if anything there would hold the block up."""
    relation, moved, anchors = request.step.relation, request.moved, request.anchors
    half = moved.size / 2
    if relation in SIDES:
        return [_beside(request, SIDES[relation])]
    if relation is Relation.BESIDE:
        places = [_beside(request, way) for way in list(SIDES.values())[:4]]
        nearer_first = sorted(places[:2], key=lambda place: math.dist(place, moved.position))
        return nearer_first + places[2:]
    if relation in (Relation.ON, Relation.ACROSS, Relation.BETWEEN):
        x, y, _ = np.mean([anchor.position for anchor in anchors], 0)
        between = relation is Relation.BETWEEN
        floor = min(a.bottom for a in anchors) if between else max(a.top for a in anchors)
        return [np.array([x, y, floor + half])]
    if relation is Relation.CENTRE:
        return [np.array([0, 0, half])]
    if relation is Relation.TABLE:
        return _free_places(moved, scene)
    if relation is Relation.EDGE:
        return [_at_the_edge(request, scene)]
    if relation is Relation.NONE:
        return [np.array(moved.position)]
    return [_remembered(request, scene, past)]


def _beside(request: Request, way: tuple[int, int]) -> np.ndarray:
    step, moved, (anchor,) = request.step, request.moved, request.anchors
    contact = (moved.size + anchor.size) / 2
    lengths = {gap.use: gap.quantity.metres(moved.size) for gap in step.measured(*_GAPS)}
    gap = lengths.get(Use.GAP, lengths.get(Use.CENTRES, contact) - contact)
    gaps = np.array([lengths.get(Use.DEPTH_GAP, gap), lengths.get(Use.SIDE_GAP, gap)])
    place = np.array([*anchor.position[:2], anchor.bottom + moved.size / 2])
    place[:2] += (contact + gaps) * way
    if Use.CENTRES not in lengths and not all(way):
        place[:2] = at_a_gap(anchor, np.array(way), moved.size, moved.yaw, gaps @ np.abs(way))
    return place


def _free_places(moved: Block, scene: Scene) -> list[np.ndarray]:
    """The nearest few on the table with a block's length of room all round."""
    steps = np.arange(-6, 7) * moved.size
    places = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    places = places[np.argsort(np.hypot(*places.T), kind="stable")] + moved.position[:2]
    things = Footprints.of([*scene.blocks, *scene.obstacles])
    roomy = things.gaps(places, moved.size, moved.yaw).min(1) >= 0.9 * moved.size
    inside = (np.abs(places) + moved.size < np.array(scene.extent()) / 2).all(1)
    if not (roomy & inside).any():
        raise Refusal(Status.INFEASIBLE, f"There is no free place near {moved.name}. Name one.")
    return [np.array([*place, moved.size / 2]) for place in places[roomy & inside][:16]]


def _at_the_edge(request: Request, scene: Scene) -> np.ndarray:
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
    return np.array([*np.where(way, way * inset, moved.position[:2]), moved.size / 2])


def _remembered(request: Request, scene: Scene, past: Sequence[Move]) -> np.ndarray:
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
    return np.array([x, y, floor + moved.size / 2])
