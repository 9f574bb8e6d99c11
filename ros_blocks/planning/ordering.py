"""The order of the moves that turn the table into a Layout.

Each lifted block leaves once and arrives once. Those that cannot do both in one move are parked.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter

from ros_blocks.motion.grasping import Thing, grasp_yaws, hit_by_gripper
from ros_blocks.planning.deadlocks import Waits, fewest_to_park
from ros_blocks.planning.layout import Layout
from ros_blocks.world.failure import Cause
from ros_blocks.world.footprint import Footprints, near
from ros_blocks.world.plan import Refusal
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Scene

Poses = Mapping[int, Block]


def moves_in_order(layout: Layout, scene: Scene, robot: Robot) -> Iterator[tuple[int, bool]]:
    """Each move's block, and whether it goes to its end. If not, it is parked."""
    starts, ends = layout.lifted, {one: target.block for one, target in layout.targets.items()}
    leaves_after, arrives_after, needs_gone = _precedence(layout, scene, robot)
    parked = fewest_to_park(_waits(leaves_after, arrives_after, needs_gone))
    unmoved, unplaced = set(starts), dict.fromkeys(ends)
    beside = {one: _overlapping(end, ends, end.size / 2) for one, end in ends.items() if robot.arm}

    def delay(one: int) -> tuple[bool, bool]:
        """A row grows from one end: a block that is lowered between two may catch on either."""
        is_awaited = any(one in needs_gone[other] for other in beside[one] & unplaced.keys())
        return not is_awaited, beside[one] <= unplaced.keys()

    while unplaced:
        ready = (
            one
            for one in unplaced
            if unmoved.isdisjoint(needs_gone[one] | leaves_after[one])
            and unplaced.keys().isdisjoint(arrives_after[one])
        )
        block = min(ready, key=delay, default=None) if robot.arm else next(ready, None)
        if block is not None:
            del unplaced[block]
        else:
            block = min(one for one in parked & unmoved if unmoved.isdisjoint(leaves_after[one]))
        unmoved.discard(block)
        yield block, block not in unplaced


def _precedence(layout: Layout, scene: Scene, robot: Robot) -> tuple[Waits, Waits, Waits]:
    """Who must leave before each leaves, arrive before it arrives, and leave before it arrives."""
    starts, ends = layout.lifted, {one: target.block for one, target in layout.targets.items()}
    leaves_after = {
        one: {thing.id for thing in layout.things_over(start) if isinstance(thing, Block)}
        for one, start in starts.items()
    }
    needs_gone = {one: _overlapping(end, starts, robot.clearance) for one, end in ends.items()}
    arrives_after = {
        one: {
            other for other in _overlapping(end, ends, -1e-4) if ends[other].top < end.position[2]
        }
        | {anchor.id for anchor in layout.targets[one].anchors if ends.get(anchor.id) == anchor}
        for one, end in ends.items()
    }
    if not robot.gripper_opening or len(starts) < 2:
        return leaves_after, arrives_after, needs_gone
    fixed: list[Thing] = [*(b for b in scene.blocks if b.id not in starts), *scene.obstacles]
    picks = grasps(starts, leaves_after, fixed, ends, robot, Cause.NO_ROOM_TO_PICK)
    for one, (at_start, at_end) in picks.items():
        leaves_after[one] |= at_start
        for other in at_end:
            needs_gone[other].add(one)
    # Building is taking apart, backwards.
    later = {one: {other for other in ends if one in arrives_after[other]} for one in ends}
    places = grasps(ends, later, fixed, starts, robot, Cause.NO_ROOM_TO_PLACE)
    for one, (at_end, at_start) in places.items():
        needs_gone[one] |= at_start
        for other in at_end:
            arrives_after[other].add(one)
    return leaves_after, arrives_after, needs_gone


def grasps(
    poses: Poses, after: Waits, fixed: Sequence[Thing], others: Poses, robot: Robot, cause: Cause
) -> dict[int, tuple[set[int], set[int]]]:
    """Takes `poses` apart in thought, each `after` some, and refuses if the gripper cannot.

    For each block, it gives those of `poses` and of `others` that its chosen grasp would hit.
    """

    def hit(block: Block, yaw: float, some: Poses) -> set[int]:
        things = [other for other in some.values() if other.id != block.id]
        found = hit_by_gripper(block.position, yaw, block, things, robot)
        return {thing.id for thing in found if isinstance(thing, Block)}

    options = {
        one: [
            (hit(block, yaw, poses), hit(block, yaw, others))
            for yaw in grasp_yaws(block, robot)
            if not any(hit_by_gripper(block.position, yaw, block, fixed, robot))
        ]
        for one, block in poses.items()
    }
    chosen: dict[int, tuple[set[int], set[int]]] = {}
    while left := poses.keys() - chosen.keys():
        tops = sorted(one for one in left if left.isdisjoint(after[one]))
        free = {one: [hits for hits in options[one] if left.isdisjoint(hits[0])] for one in tops}
        if not any(free.values()):
            block = poses[tops[0]]
            hemming: list[Thing] = [poses[min(hits & left)] for hits, _ in options[block.id]]
            hemming += hit_by_gripper(block.position, block.yaw, block, fixed, robot)
            raise Refusal.because(cause, block, *hemming[:1])
        for one in filter(free.get, tops):
            chosen[one] = min(free[one], key=lambda hits: len(hits[0]) + len(hits[1]))
    return chosen


def _overlapping(block: Block, poses: Poses, gap: float) -> set[int]:
    """Seen from above: the others that are less than `gap` from it."""
    others = [
        b for b in near(poses.values(), block.position, block.length + gap) if b.id != block.id
    ]
    if not others:
        return set()
    gaps = Footprints.of(others).gaps([block.position], block.sides, block.yaw)[0]
    return {other.id for other, own in zip(others, gaps, strict=True) if own < gap}


def _waits(leaves_after: Waits, arrives_after: Waits, needs_gone: Waits) -> Waits:
    """All that must have left before each block arrives, however indirectly."""
    over: Waits = {}
    for one in TopologicalSorter(leaves_after).static_order():
        over[one] = leaves_after[one].union(*(over[other] for other in leaves_after[one]))
    waits: Waits = {}
    for one in TopologicalSorter(arrives_after).static_order():
        waits[one] = over[one].union(
            needs_gone[one],
            arrives_after[one],
            *(over[other] for other in needs_gone[one]),
            *(waits[other] for other in arrives_after[one]),
        )
    return waits
