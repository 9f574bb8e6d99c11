"""What blocks that touch tell about each other. In a row of one colour, only its ends show."""

from __future__ import annotations

import math

from ros_blocks.perception.fitting.inspection import OPEN
from ros_blocks.perception.fitting.solids import Nearby, Solid
from ros_blocks.perception.table.height_image import HeightImage, kernel, stopped_at
from ros_blocks.world.pose import QUARTER_TURN, cube_yaw

# Each round passes a push on along a row. They end early once overlaps are under 0.1 mm.
_ROUNDS = 12
# In radians: neighbours that are turned alike.
_SQUARE_ON = math.radians(8)
# A block whose place is not known to a sixtieth of its length shows no end there.
_FIRM = 60**2
# A row is walked in strides of this share of a block, for at most this many.
_STRIDE, _MOST_STRIDES = 0.2, 150


def row_ends(image: HeightImage, solid: Solid) -> list[tuple[float, float]]:
    """If it could slide along a row, the places of that row's first and last blocks."""
    assert solid.fit is not None
    firmness = solid.fit.firmness
    axis = int(firmness[1] < firmness[0])
    abuts = max(solid.fit.seamless[2 * axis : 2 * axis + 2]) > OPEN
    if abuts or solid.fit.runs_on[axis] < OPEN + (firmness[axis] > _FIRM):
        return []
    ways = [solid.yaw + (axis + turn) * math.pi / 2 for turn in (0, 2)]
    return [_last_place(image, solid.x, solid.y, solid.top, solid.sides[axis], way) for way in ways]


@kernel
def _last_place(
    image: HeightImage, x: float, y: float, top: float, length: float, direction: float
) -> tuple[float, float]:
    cos, sin = math.cos(direction) * length, math.sin(direction) * length
    along, misses = 0.0, 0
    for stride in range(1, _MOST_STRIDES):
        reach = stride * _STRIDE
        if abs(stopped_at(image, x + reach * cos, y + reach * sin, top)[0] - top) < image.tolerance:
            along, misses = reach, 0
        elif (misses := misses + 1) == 2:
            break
    along += _STRIDE / 2 - 0.5
    return x + along * cos, y + along * sin


def places_beside(image: HeightImage, solid: Solid) -> list[tuple[float, float]]:
    """For a like block, the places touching each side where the same top goes on."""
    ways = ((solid.sides[side % 2], solid.yaw + side * math.pi / 2) for side in range(4))
    places = [(solid.x + far * math.cos(way), solid.y + far * math.sin(way)) for far, way in ways]
    return [
        place
        for place in places
        if abs(stopped_at(image, *place, solid.top)[0] - solid.top) < image.tolerance
    ]


def _joint(solid: Solid, other: Solid) -> tuple[int, float, float] | None:
    """If they are face to face: which of its sides that is, the way out from it, and the gap."""
    cos, sin, dx, dy = (
        math.cos(solid.yaw),
        math.sin(solid.yaw),
        other.x - solid.x,
        other.y - solid.y,
    )
    offsets, turn = (dx * cos + dy * sin, dy * cos - dx * sin), other.yaw - solid.yaw
    axis = int(abs(offsets[1]) / solid.sides[1] > abs(offsets[0]) / solid.sides[0])
    theirs = other.sides[(axis + round(turn / QUARTER_TURN)) % 2]
    gap = abs(offsets[axis]) - (solid.sides[axis] + theirs) / 2
    # In its own lengths: another layer, or a diagonal neighbour, would be off by 1.
    is_level = abs(other.top - solid.top) < 0.3 * solid.size
    if (
        is_level
        and abs(offsets[1 - axis]) < 0.6 * solid.sides[1 - axis]
        and gap < solid.sides[1] / 2
    ):
        is_ahead = offsets[axis] > 0
        return 2 * axis + is_ahead, solid.yaw + axis * QUARTER_TURN + math.pi * (not is_ahead), gap
    return None


def misjoint(solid: Solid, other: Solid) -> float:
    """Where no seam shows between them, by what share of a length they overlap or stand apart."""
    if not solid.fit or not (joint := _joint(solid, other)):
        return 0.0
    return abs(joint[2]) / solid.sides[1] * solid.fit.seamless[joint[0]]


def is_seamless(solid: Solid, other: Solid) -> bool:
    joint = None if other is solid else _joint(solid, other)
    return bool(joint and solid.fit and solid.fit.seamless[joint[0]] > OPEN)


def abut(solid: Solid, neighbours: list[Solid]) -> None:
    """One that shows no end of its own is put against the neighbour that it runs on from."""
    for side, way, gap in filter(None, (_joint(solid, other) for other in neighbours)):
        if solid.fit and solid.fit.seamless[side] > OPEN and solid.fit.firmness[side // 2] < _FIRM:
            _push(solid, way, gap)
            return


def part_overlaps(solids: list[Solid], reach: float) -> None:
    """Pushes apart neighbours that overlap. The one whose place is less sure gives way."""
    near, pairs = Nearby[Solid]((), reach), []
    for solid in solids:
        for other in near(solid.x, solid.y):
            ours, theirs = _joint(solid, other), _joint(other, solid)
            if ours and theirs and abs(cube_yaw(solid.yaw - other.yaw)) < _SQUARE_ON:
                own = solid.fit.firmness[ours[0] // 2] if solid.fit else 1.0
                their = other.fit.firmness[theirs[0] // 2] if other.fit else 1.0
                pairs += [(solid, other, their / (own + their))] * (min(own, their) < _FIRM)
        near.add(solid)
    for _ in range(_ROUNDS):
        deepest = 0.0
        for solid, other, share in pairs:
            _, way, gap = _joint(solid, other) or (0, 0.0, 0.0)
            _push(solid, way, share * min(gap, 0))
            _push(other, way, (share - 1) * min(gap, 0))
            deepest = min(deepest, gap)
        if deepest > -1e-4:
            return


def _push(solid: Solid, way: float, length: float) -> None:
    solid.x, solid.y = solid.x + length * math.cos(way), solid.y + length * math.sin(way)
