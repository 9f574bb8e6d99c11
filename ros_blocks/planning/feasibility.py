"""Physical checks on one move. Other blocks are taken as measured, overlaps and all."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.motion.grasping import with_grasp
from ros_blocks.planning.loads import check_loads
from ros_blocks.world.failure import Cause
from ros_blocks.world.footprint import Footprints, axes_of, corners_of, depth_inside, near
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.pose import cube_yaw, vector
from ros_blocks.world.robot import HAND_ROOM, Robot
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.support import SupportGraph
from ros_blocks.world.target import MOST_LEEWAY, Target

# All of these are in lengths of the moved block.
_SAME_LEVEL = 0.25
# Measured neighbours may seem to overlap by this much without one resting on the other.
_GRAZING = 0.06
# The supports must reach this far past the block's centre on every side.
_BALANCE_MARGIN = 0.1
# A support lower than the highest by more than this carries nothing.
_LEVEL_SUPPORTS = 0.08


def _directions(count: int) -> np.ndarray:
    angles = np.arange(count) * 2 * math.pi / count
    return np.stack([np.cos(angles), np.sin(angles)], 1).round(12)


_AROUND = _directions(16)
_NUDGES = np.vstack([np.zeros((1, 2)), *(_AROUND * step / 120 for step in range(1, 61))])
"""Every correction that is allowed, smallest first, up to half a block."""
_NUDGE_LENGTHS = np.hypot(*_NUDGES.T).round(9)
_UNDERSIDE = np.stack(np.meshgrid(*[np.linspace(-0.46, 0.46, 9)] * 2), -1).reshape(-1, 2)


def things_over(scene: Scene, block: Block) -> list[Block | Obstacle]:
    """What is on a block, or hangs over it."""
    over: list[Block | Obstacle] = [
        *(b for b in scene.blocks if b.bottom > block.top - _SAME_LEVEL * block.size),
        *(o for o in scene.obstacles if _looms(o, block.top + _SAME_LEVEL * block.size, block.top)),
    ]
    if not (over := near(over, block.position, block.length)):
        return []
    gaps = Footprints.of(over).gaps([block.position], block.sides, block.yaw)[0]
    return [
        thing
        for thing, gap in zip(over, gaps, strict=True)
        if gap < -(_GRAZING if isinstance(thing, Block) else 0.3) * block.width
    ]


def check_pick(scene: Scene, block: Block) -> None:
    if over := things_over(scene, block):
        raise Refusal.because(Cause.COVERED, block, over[0])


def settle(
    scene: Scene,
    wanted: Block,
    clearance: float,
    exact: bool = False,
    fixed_yaw: bool = False,
    leeway: float = MOST_LEEWAY,
) -> Block:
    """The block at the nearest pose that is on the table, free and supported.

    `wanted` is a block of the scene at the pose that was asked for. It keeps its level and its
    main support, and shifts by at most `leeway` of its size, beside the clearance. An `exact` one
    neither shifts nor turns, and may touch its neighbours.
    """
    clearance = -1e-6 if exact else clearance
    others = [
        block
        for block in scene.blocks
        if block.id != wanted.id
        and math.dist(block.position[:2], wanted.position[:2])
        < block.length + 1.5 * wanted.length + clearance
    ]
    supports = _supports(wanted, others)
    if supports and (roller := next((b for b in (wanted, *supports) if b.form.rolls), None)):
        raise Refusal(Status.INFEASIBLE, f"On its side, {roller.name} would roll. Stand it up.")
    floor = max((support.top for support in supports), default=0.0)
    # The hand comes from above, so whatever hangs over the place is in the way too.
    in_the_way: list[Block | Obstacle] = [
        *(block for block in others if block.top > floor + _LEVEL_SUPPORTS * wanted.size),
        *(obstacle for obstacle in scene.obstacles if _looms(obstacle, floor, wanted.top)),
    ]
    footprints = Footprints.of(in_the_way)
    most = leeway + max(clearance, 0) / wanted.width + 1e-9
    nudges = _NUDGES[: 1 if exact else _NUDGE_LENGTHS.searchsorted(most)]
    # No correction, or one of the smallest, nearly always does, so those are tried by themselves.
    batches = [batch for batch in (nudges[:1], nudges[1:160], nudges[160:]) if len(batch)]
    yaws = [wanted.yaw] if exact or fixed_yaw else _yaws_to_try(wanted, others)
    for yaw, batch in itertools.product(yaws, batches):
        places = wanted.position[:2] + batch * wanted.width
        if supports:
            places = places[_surrounded(places, wanted.width, supports)]
        places = places[(footprints.gaps(places, wanted.sides, yaw) >= clearance - 1e-9).all(1)]
        allowed = places[on_table(scene, places, wanted.sides, yaw)] if len(places) else places
        for some in (allowed[start : start + 16] for start in range(0, len(allowed), 16)):
            held = some[_balanced(some, wanted.sides, yaw, supports)] if supports else some
            if len(held):
                return replace(
                    wanted, position=vector((*held[0], floor + wanted.size / 2)), yaw=yaw
                )
    raise _why_not(scene, wanted, in_the_way, clearance)


def _looms(obstacle: Obstacle, floor: float, top: float) -> bool:
    return obstacle.top > floor and obstacle.bottom < top + HAND_ROOM


def _supports(wanted: Block, others: list[Block]) -> list[Block]:
    """Empty for a place on the table itself."""
    beneath = SupportGraph(others).beneath(wanted, overlap=0)
    if not beneath:
        if abs(wanted.bottom) > wanted.size / 2:
            raise Refusal.because(Cause.UNSUPPORTED, wanted)
        return []
    return [b for b in beneath if abs(b.top - beneath[0].top) < _LEVEL_SUPPORTS * wanted.size]


def _yaws_to_try(wanted: Block, others: list[Block]) -> list[float]:
    """The yaw asked for; then, to fit a tight place, square to the nearest block."""
    nearest = min(others, key=lambda b: math.dist(b.position, wanted.position), default=wanted)
    square = wanted.yaw + cube_yaw(nearest.yaw - wanted.yaw) if wanted.extent else nearest.yaw
    return list(dict.fromkeys([wanted.yaw, square]))


def on_table(scene: Scene, places: np.ndarray, size: ArrayLike, yaw: float) -> np.ndarray:
    """Whether a block at each place is wholly in the workspace, or in the supply."""
    corners = places[:, None] + corners_of((0, 0), size, yaw)
    inside = (np.abs(corners) <= np.array(scene.extent()) / 2 + 1e-9).all((1, 2))
    if scene.outline:
        inside &= (depth_inside(scene.outline, corners) >= 0).all(1)
    return inside | scene.supply.holds(corners).all(1) if scene.supply else inside


def _surrounded(places: np.ndarray, size: float, supports: list[Block]) -> np.ndarray:
    """Whether the supports reach past each place on every side: a quick sieve for `_balanced`."""
    corners = np.vstack([corners_of(one.position, one.sides, one.yaw) for one in supports])
    reach = (corners @ _AROUND.T).max(0) - places @ _AROUND.T
    return (reach >= _BALANCE_MARGIN * size - 1e-9).all(1)


def _balanced(places: np.ndarray, size: ArrayLike, yaw: float, supports: list[Block]) -> np.ndarray:
    """Whether the first support is touched, and the contact surrounds the block's centre."""
    underside = _UNDERSIDE * np.asarray(size) @ axes_of(yaw)
    contact = Footprints.of(supports).hold(places[:, None] + underside)
    reach = np.where(contact.any(2, keepdims=True), underside @ _AROUND.T, -1).max(1)
    return contact[..., 0].any(1) & (reach >= _BALANCE_MARGIN * np.min(size)).all(1)


def _why_not(
    scene: Scene, wanted: Block, in_the_way: list[Block | Obstacle], clearance: float
) -> Refusal:
    place = np.array([wanted.position[:2]])
    gaps = Footprints.of(in_the_way).gaps(place, wanted.sides, wanted.yaw)[0]
    if not on_table(scene, place, wanted.sides, wanted.yaw)[0]:
        return Refusal.because(Cause.OUTSIDE_WORKSPACE, wanted)
    if len(gaps) and gaps.min() < clearance:
        return Refusal.because(Cause.PLACE_TAKEN, wanted, in_the_way[int(gaps.argmin())])
    return Refusal.because(Cause.WOULD_NOT_STAND, wanted)


def settled(target: Target, scene: Scene, robot: Robot) -> Block:
    """Where the block would end. Refuses a place that is taken, or at which it would not stand."""
    for anchor in target.anchors:
        SupportGraph(scene.blocks).check_seen(anchor)
    fixed_yaw = target.turn is not None or target.leeway < MOST_LEEWAY
    after = settle(scene, target.block, robot.clearance, target.exact, fixed_yaw, target.leeway)
    beneath = SupportGraph(target.anchors).beneath(after)
    level = [block for block in beneath if abs(block.top - after.bottom) < 0.1 * after.size]
    if target.stacked and len(level) < len(target.anchors):
        raise Refusal.because(Cause.WOULD_NOT_STAND, after, *target.anchors)
    return after


def move_to(target: Target, scene: Scene, robot: Robot, confidence: float) -> Move:
    """From where the block is in `scene`. Refuses what cannot be done."""
    before = scene.block(target.block.id)
    if before is None:
        raise Refusal.because(Cause.NOT_IN_VIEW, target.block)
    SupportGraph(scene.blocks).check_seen(before)
    check_pick(scene, before)
    after = settled(target, scene, robot)
    check_loads(scene, before, after)
    move = Move(
        before.id, before.position, after.position, after.yaw, confidence, before.yaw, target.turn
    )
    return with_grasp(move, scene, robot)
