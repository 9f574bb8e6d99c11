"""How the arm makes a move: which way round it grasps, and how high it carries."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from ros_blocks.world.failure import Cause
from ros_blocks.world.footprint import Footprints, axes_of, near
from ros_blocks.world.plan import GraspPlan, Move, Refusal, Status
from ros_blocks.world.pose import Pose, least_turn
from ros_blocks.world.robot import HAND_ROOM, Robot, along
from ros_blocks.world.scene import Block, Obstacle, Scene

Thing = Block | Obstacle
# The tool's yaws at the pick and the place, with what leaves the gripper no room at them.
Cramped = dict[tuple[float, float], tuple[Cause, Thing]]
# In metres: between a carried block's underside and what it passes over.
_HEADROOM = 0.04


def with_grasp(move: Move, scene: Scene, robot: Robot) -> Move:
    """Refuses a move that the robot cannot make. `scene` may have the block anywhere."""
    (block,) = (block for block in scene.blocks if block.id == move.block)
    things: list[Thing] = [
        *(other for other in scene.blocks if other.id != block.id),
        *scene.obstacles,
    ]
    move = replace(move, period=block.form.period)
    cramped: Cramped = {}
    grasps = _grasps(move, block, things, scene, robot, cramped)
    first = next(grasps)
    carry, travel = heights(move, block, things, scene, robot)

    def way(yaws: tuple[float, float]) -> Move:
        return replace(move, handling=GraspPlan(*yaws, carry, travel))

    if not (arm := robot.arm):
        return way(first)
    try:
        return arm.handled(map(way, chain([first], grasps)), block, things, scene, robot)
    except Refusal as refusal:
        if not cramped or not refusal.failure or refusal.failure.cause is not Cause.OUT_OF_REACH:
            raise
        # A wrist that cannot turn to the grasps that have room may well reach one that has none.
        made = arm.handled(map(way, cramped), block, [], scene, replace(robot, joints=())).handling
        assert made
        cause, thing = cramped[made.grasp, made.release]
        raise Refusal.because(cause, block, thing) from None


def check_fits(block: Block, robot: Robot) -> None:
    if robot.gripper_opening and block.width >= robot.gripper_opening:
        widths = 1000 * block.width, 1000 * robot.gripper_opening
        raise Refusal.because(Cause.TOO_WIDE, block, figures=widths)
    if robot.finger_size and block.extent and block.size / 2 >= robot.finger_size[2]:
        message = f"The fingers are too short for {block.name} as it stands. Lay it down."
        raise Refusal(Status.INFEASIBLE, message)


def _yaw_at_rest(table: Pose, robot: Robot) -> float:
    if robot.arm:
        return robot.arm.yaw_at_rest(table)
    # With a reach, the output frame is the robot's, and the wrist rests along its x axis.
    x, y, _ = Pose(orientation=table.orientation).inverse().apply([1, 0, 0])
    return math.atan2(y, x) if robot.reach else 0.0


def _grasps(
    move: Move, block: Block, things: Sequence[Thing], scene: Scene, robot: Robot, cramped: Cramped
) -> Iterator[tuple[float, float]]:
    """The tool's yaws at both ends that leave room for the gripper. Refuses if there are none.

    The others are added to `cramped`.
    """
    check_fits(block, robot)
    rest = _yaw_at_rest(scene.table, robot)
    first = rest + least_turn(move.start_yaw - rest, move.period)
    # Unless a turn was asked for, a block may as well arrive further round, looking the same.
    # Half a turn helps only where joints have limits, or where the jaws differ.
    extras = (0, 1, -1, *[2] * bool(robot.arm)) if move.turn is None else (0,)
    pairs = [
        (grasp, grasp + move.whole_turn + extra * move.period)
        for grasp in (first + k * move.period for k in (0, 1, -1, 2) if k * move.period <= math.pi)
        for extra in extras
        if abs(extra * move.period) <= math.pi
    ]
    pairs.sort(key=lambda p: (round(abs(p[1] - p[0]), 6), max(abs(yaw - rest) for yaw in p)))
    for grasp, release in pairs:
        if thing := in_the_way(move.start, grasp, block, things, robot):
            cramped[grasp, release] = Cause.NO_ROOM_TO_PICK, thing
        elif thing := in_the_way(move.to, release, block, things, robot):
            cramped[grasp, release] = Cause.NO_ROOM_TO_PLACE, thing
        else:
            yield grasp, release
    if len(cramped) == len(pairs):
        # The pick is to blame only if no grasp has room there.
        cause, thing = min(cramped.values(), key=lambda one: one[0] is Cause.NO_ROOM_TO_PICK)
        raise Refusal.because(cause, block, thing)


def grasp_yaws(block: Block, robot: Robot) -> list[float]:
    """A described gripper's jaws may differ, so half a turn counts too."""
    count = round((math.tau if robot.arm else math.pi) / block.form.period)
    return [block.yaw + turns * block.form.period for turns in range(count)]


def in_the_way(
    centre: Sequence[float], yaw: float, block: Block, things: Sequence[Thing], robot: Robot
) -> Thing | None:
    return next(hit_by_gripper(centre, yaw, block, things, robot), None)


def hit_by_gripper(
    centre: Sequence[float], yaw: float, block: Block, things: Sequence[Thing], robot: Robot
) -> Iterator[Thing]:
    """What the open fingers or the hand would hit, coming straight down."""
    if not robot.gripper_opening:
        return
    parts = robot.parts(block.width, block.size)
    radii = [math.hypot(*part.middle) + math.hypot(*part.extent) / 2 for part in parts]
    things = near(things, centre, max(radii) + robot.clearance)
    for (offset, extent, height), radius in zip(parts, radii, strict=True):
        lowest, close = centre[2] + height, near(things, centre, radius + robot.clearance)
        if not (tall := [t for t in close if t.top > lowest and t.bottom < lowest + HAND_ROOM]):
            continue
        middle = centre[:2] + offset @ axes_of(yaw)
        gaps = Footprints.of(tall).gaps([middle], extent, yaw)[0]
        yield from (
            tall[k] for k in np.argsort(gaps, kind="stable") if gaps[k] < robot.clearance / 2
        )


def heights(
    move: Move, block: Block, things: Sequence[Thing], scene: Scene, robot: Robot
) -> tuple[float, float]:
    """Of the tool while it carries, and while it comes and goes."""
    span = max(2 * block.length, *robot.hand_size, robot.gripper_opening + 0.04)
    line = along(move.start[:2], move.to[:2])
    by_the_way = near(things, line[len(line) // 2], math.dist(line[0], line[-1]) / 2 + span + 0.01)
    passed = Footprints.of(by_the_way).gaps(line, span, 0).min(0) < 0

    def above(some: Sequence[Thing]) -> float:
        floor = max(move.start[2], move.to[2]) + block.size / 2
        for thing in sorted(some, key=lambda thing: thing.bottom):
            # What hangs well above the way, as a resting arm may, is not on it.
            if thing.bottom < floor + block.size + HAND_ROOM:
                floor = max(floor, thing.top)
        return floor + _HEADROOM + block.size / 2

    carry = above(list(compress(by_the_way, passed)))
    travel = above(things)
    if not robot.keep_out and not robot.reach:
        return carry, max(carry, travel)
    for height in carry + np.arange(0, 0.5, 0.02):
        path = along(move.start, (*move.start[:2], height), (*move.to[:2], height), move.to)
        ends = [(*end[:2], max(height, travel)) for end in (move.start, move.to)]
        path = np.vstack([path, along(move.start, ends[0]), along(move.to, ends[1])])
        zone = robot.zone_entered(scene.table.apply(path), span / 2)
        if zone is None:
            break
    if zone:
        raise Refusal.because(Cause.KEEP_OUT, block, figures=(zone,))
    # The commanded frame is above the point between the fingers.
    if not robot.reaches(scene.table.apply(path + np.array([0, 0, robot.tool_offset[2]]))):
        raise Refusal.because(Cause.OUT_OF_REACH, block, figures=robot.reach)
    return float(height), max(float(height), travel)
