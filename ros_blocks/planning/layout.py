"""Which blocks have to be lifted, and where each of them ends. It says nothing of the order.

A block is lifted only for a reason: a condition on it fails, it stands on one that is lifted, or it
is in the way of one. So no plan moves fewer blocks.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np

from ros_blocks.motion.grasping import grasp_yaws, in_the_way, with_grasp
from ros_blocks.planning.feasibility import settled, things_over
from ros_blocks.planning.limits import Limits, check_count
from ros_blocks.planning.parking import clear_places
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Condition, Goal
from ros_blocks.world.places import Apart, Area, At, On, OnTable
from ros_blocks.world.plan import Move, Refusal
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.support import SupportGraph, apart
from ros_blocks.world.target import Target

_IN_THE_WAY = Cause.PLACE_TAKEN, Cause.NO_ROOM_TO_PICK, Cause.NO_ROOM_TO_PLACE
_WHATEVER_THE_PLACE = Cause.NO_ROOM_TO_PICK, Cause.TOO_WIDE


class Layout:
    """Raises Refusal if there is none."""

    def __init__(self, scene: Scene, goal: Goal, limits: Limits) -> None:
        self._scene, self._goal, self._limits = scene, goal, limits
        self._start = {block.id: block for block in scene.blocks}
        self._supports = SupportGraph(scene.blocks)
        self.things_over = cache(partial(things_over, scene))
        self._conditions: dict[int, list[Condition]] = defaultdict(list)
        for condition in sorted(goal.conditions, key=lambda one: isinstance(one.place, Area)):
            self._conditions[condition.block].append(condition)
        self.lifted: dict[int, Block] = {}
        """Where each starts."""
        self.targets: dict[int, Target] = {}
        """Where each ends. A block comes after those that it is measured from."""
        self._table: dict[int, Block] = {}
        """What stays, and what has been given its end."""
        self._lift_the_obvious()
        while not self._lay_out():
            check_count(len(self.lifted))
        self._check_all_holds()

    def _lift_the_obvious(self) -> None:
        """This needs no geometry, and spares `_lay_out` most of its second tries."""
        for one in self._goal.conditions:
            place, block = one.place, self._start[one.block]
            # Its anchor may yet come to it, or its neighbours go.
            may_come_true = isinstance(place, Apart) or (
                not isinstance(place, On) and any(a in self._conditions for a in place.anchors)
            )
            if may_come_true or one.holds(self._scene, self._goal.tolerance):
                continue
            self._lift(block)
            if isinstance(place, On) and len(place.anchors) == 1 and not any(one.offset):
                anchor = self._start[place.anchors[0]]
                for above in self._supports.above(anchor):
                    if apart(above, anchor) < On.slack * above.width:
                        with suppress(Refusal):
                            self._lift(above)
        for block in filter(lambda block: block.id in self._limits.misplaced, self._scene.blocks):
            beneath = self._supports.beneath(block)
            self._lift(
                block, Refusal.because(Cause.COVERED, beneath[0], block) if beneath else None
            )

    def _lift(self, block: Block, why: Refusal | None = None) -> None:
        """With all that is on it, or else not at all. `why` is raised if it may not be moved."""
        pile = {block.id: block}
        waiting = [(block, why)]
        for lower, reason in waiting:
            if lower.id in self.lifted:
                continue
            if lower.id in self._goal.keep:
                raise Refusal.because(Cause.KEPT, lower)
            if lower.id not in self._limits.movable:
                raise reason or Refusal.because(Cause.PLACE_TAKEN, "that", lower)
            self._supports.check_seen(lower)
            for thing in self.things_over(lower):
                if not isinstance(thing, Block):
                    raise Refusal.because(Cause.COVERED, lower)
                if thing.id not in pile:
                    pile[thing.id] = thing
                    waiting.append((thing, Refusal.because(Cause.COVERED, lower, thing)))
        for one in pile.keys() - self.lifted.keys():
            self._table.pop(one, None)
        self.lifted |= pile

    def _lay_out(self) -> bool:
        """False if more had to be lifted meanwhile, which may spoil what was laid out before."""
        count, refusals = len(self.lifted), []
        self._table = {one: block for one, block in self._start.items() if one not in self.lifted}
        self.targets = {}
        for one in self._anchors_first():
            self._limits.check_time()
            try:
                if one not in self.lifted and not self._holds(self._start[one]):
                    self._lift(self._start[one])
                if one in self.lifted:
                    self.targets[one] = self._place(self._start[one])
                    self._table[one] = self.targets[one].block
            except Refusal as refusal:
                refusals.append(refusal)
        if refusals and len(self.lifted) == count:
            raise refusals[0]
        return len(self.lifted) == count

    def _anchors_first(self) -> list[int]:
        """Otherwise those with the least choice come first, so that no other takes their place."""

        def choice(one: int) -> tuple[int, float]:
            place = self._leading(one).place
            if isinstance(place, At):
                return 2 * (place.position[2] > self._start[one].size), round(place.position[2], 2)
            return (3 + (one not in self._conditions), 0) if isinstance(place, Area) else (1, 0)

        order: list[int] = []
        wanted = dict.fromkeys([*self._conditions, *self.lifted])

        def visit(one: int) -> None:
            if one in wanted:
                del wanted[one]
                for condition in self._conditions.get(one, ()):
                    for anchor in condition.place.anchors:
                        visit(anchor)
                order.append(one)

        for one in sorted(wanted, key=choice):
            visit(one)
        return order

    def _leading(self, one: int) -> Condition:
        """The condition that gives its place. A block that only makes way goes onto the table."""
        return next(iter(self._conditions.get(one, ())), None) or Condition(one, OnTable())

    def _scene_with(self, block: Block) -> Scene:
        return replace(self._scene, blocks=tuple({**self._table, block.id: block}.values()))

    def _is_judgeable(self, condition: Condition) -> bool:
        return all(a in self._table or a not in self._start for a in condition.place.anchors)

    def _holds(self, block: Block, but: Condition | None = None) -> bool:
        some = [one for one in self._conditions.get(block.id, ()) if one is not but]
        scene, tolerance = self._scene_with(block) if some else self._scene, self._goal.tolerance
        return all(one.holds(scene, tolerance) for one in some if self._is_judgeable(one))

    def _place(self, block: Block) -> Target:
        """At the first place that will do; failing that, at the first that can be cleared."""
        condition, refusals = self._leading(block.id), list[Refusal]()
        place, scene = condition.place, self._scene_with(block)
        # An absolute place that was read from its anchors means nothing once they have left.
        is_adrift = isinstance(place, At) and self.lifted.keys() & place.anchors
        if is_adrift or not (isinstance(place, Area) or self._is_judgeable(condition)):
            raise Refusal.because(Cause.CONTRADICTORY, block)
        for target in condition.targets(scene, self._clear_places(block, scene)):
            try:
                return self._checked(target, condition, scene)
            except Refusal as refusal:
                refusals.append(refusal)
                if refusal.failure and refusal.failure.cause in _WHATEVER_THE_PLACE:
                    break
        for reason in refusals:
            if self._clear(reason, condition):
                return self._place(block)
        raise refusals[0] if refusals else Refusal.because(Cause.NO_ROOM, block)

    def _clear_places(self, block: Block, scene: Scene) -> Iterator[np.ndarray]:
        """Best are those that it can go to at once, before any other block has left."""
        places = (one.place for one in self._conditions.get(block.id, ()))
        areas, robot = [place for place in places if isinstance(place, Area)], self._limits.robot
        starts = [start for start in self.lifted.values() if not (areas and start == block)]
        later = clear_places(block, scene, (), robot, areas) if areas else ()
        return chain(clear_places(block, scene, starts, robot, areas), later)

    def _checked(self, target: Target, condition: Condition, scene: Scene) -> Target:
        robot, before = self._limits.robot, self._start[target.block.id]
        after = settled(target, scene, robot)
        if not self._holds(after, but=condition):
            raise Refusal.because(Cause.CONTRADICTORY, before)
        if robot.gripper_opening or robot.reach or robot.keep_out:
            # Those that are lifted can go before or after it, so only the rest are in its way.
            staying = (b for b in scene.blocks if b.id not in self.targets)
            move = Move(before.id, before.position, after.position, after.yaw, 1, before.yaw)
            with_grasp(
                replace(move, turn=target.turn),
                replace(scene, blocks=tuple(staying)),
                replace(robot, joints=()),
            )
            # Those that it is measured from, though, will be there.
            there = [b for b in scene.blocks if b.id not in self.lifted or b in target.anchors]
            yaws = grasp_yaws(after, robot)
            found = (in_the_way(after.position, yaw, after, there, robot) for yaw in yaws)
            if len(hit := list(filter(None, found))) == len(yaws):
                thing = hit[-1] if hit[0] in target.anchors else hit[0]
                raise Refusal.because(Cause.NO_ROOM_TO_PLACE, before, thing)
        return replace(target, block=after)

    def _clear(self, refusal: Refusal, condition: Condition) -> bool:
        """Lifts the block that `refusal` finds in the way, if that is allowed."""
        failure = refusal.failure
        if not failure or failure.cause not in _IN_THE_WAY or not failure.others:
            return False
        (other,) = failure.others
        if other.id in self.lifted and not condition.commanded:
            raise Refusal.because(Cause.CONTRADICTORY, failure.block, other)
        if other.id in self.lifted or other.id in condition.place.anchors:
            return False
        with suppress(Refusal):
            self._lift(other, refusal)
        return other.id in self.lifted

    def _check_all_holds(self) -> None:
        """Conditions that refer to each other in a circle were each met with only some in view."""
        scene = replace(self._scene, blocks=tuple(self._table.values()))
        for one in self._goal.conditions:
            is_met = one.block in self.targets and one is self._leading(one.block)
            if (is_met and not isinstance(one.place, Area)) or one.commanded:
                continue
            if not replace(one, turn=None).holds(scene, self._goal.tolerance):
                raise Refusal.because(Cause.CONTRADICTORY, self._start[one.block])
