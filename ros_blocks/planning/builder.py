"""Makes moves in thought, so that each is checked on the Scene that the earlier ones leave."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from ros_blocks.motion.grasping import with_grasp
from ros_blocks.motion.lifting import lift_of, pick_of
from ros_blocks.planning.feasibility import check_pick, move_to
from ros_blocks.planning.layout import Layout
from ros_blocks.planning.limits import Limits, check_count
from ros_blocks.planning.ordering import moves_in_order
from ros_blocks.planning.parking import clear_places
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Condition, Goal
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.places import AsPlanned, OnTable
from ros_blocks.world.plan import Move, Refusal
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import as_object, box_of, everything_in, stand_in
from ros_blocks.world.support import SupportGraph
from ros_blocks.world.target import Target
from ros_blocks.world.visibility import are_hidden

# Once one site will do, others are tried until this many moves have been made in thought.
_MOST_TRIED = 150


@dataclass(frozen=True)
class _Step:
    target: Target
    move: Move
    blind: bool
    """By then, what has been built hides the block from the camera."""


class PlanBuilder:
    """With `make_way`, any block may be moved out of the way. `seconds` is for each Goal."""

    def __init__(
        self, scene: Scene, robot: Robot, make_way: bool = False, seconds: float = math.inf
    ) -> None:
        # A block that holds up another is surely there, and will be seen once that has gone.
        supports = SupportGraph(scene.blocks)
        blocks = tuple(
            replace(block, inferred=False)
            if block.inferred and supports.is_covered(block)
            else block
            for block in scene.blocks
        )
        # Moving a block must not move the edge of a workspace that was only implied.
        obstacles = (*scene.obstacles, *map(box_of, scene.objects))
        self.scene = replace(scene, blocks=blocks, workspace=scene.extent(), obstacles=obstacles)
        self.moves: list[Move] = []
        self.targets: list[Target] = []
        """For each move, what it is to achieve, by which it can be planned again."""
        self.selected: SceneObject | None = None
        self.made_way: list[Block] = []
        """The blocks that are moved, though no Goal names them."""
        self._at_first, self._make_way, self._seconds = robot, make_way, seconds
        self._subjects: list[int] = []

    @property
    def _robot(self) -> Robot:
        return self._at_first.after(self.moves[-1]) if self.moves else self._at_first

    def achieve(
        self, goal: Goal, allowed: Collection[int] = (), misplaced: Collection[int] = ()
    ) -> list[int]:
        """Adds the moves that make `goal` hold, or raises Refusal.

        `allowed` may be moved, and `misplaced` must be, beside what the Goal says. It returns the
        ids of the blocks that fill its structures.
        """
        check_count(
            max(len({c.block for c in goal.conditions}), sum(len(s.slots) for s in goal.structures))
        )
        self._check_is_in_view(goal)
        anyone = (block.id for block in self.scene.blocks if self._make_way)
        movable = frozenset((*goal.named, *allowed, *anyone))
        limits = Limits(self._robot, movable, frozenset(misplaced), self._seconds)
        given = len(goal.conditions)
        if goal.structures:
            goal, steps = self._at_the_best_site(goal, limits)
        else:
            steps = self._steps(goal, limits)
        self._subjects += [condition.block for condition in goal.conditions]
        moved, named = {step.move.block for step in steps}, goal.named
        self.made_way += [b for b in self.scene.blocks if b.id in moved and b.id not in named]
        for step in steps:
            self._record(step.target, step.move)
        if goal.held is not None:
            self._pick_up(goal.held, goal.confidence)
        return [condition.block for condition in goal.conditions[: len(goal.conditions) - given]]

    def _pick_up(self, one: int, confidence: float) -> None:
        scene, block = self.scene, self.scene.block(one)
        thing = self.selected = (
            as_object(block) if block else next(o for o in scene.objects if o.id == one)
        )
        if block:
            check_pick(scene, block)
            self.moves.append(lift_of(block, scene, self._robot, confidence))
        else:
            self.moves.append(pick_of(thing, scene, self._robot, confidence))
        self.targets.append(Target(block or stand_in(thing)))

    def check_something_moves(self) -> None:
        if not self.moves:
            raise Refusal.because(Cause.ALREADY_THERE, self._block(self._subjects[-1]))

    def as_planned(self) -> Goal:
        """Where the moves leave the blocks that they were for. This stands for a list of orders."""
        conditions = {}
        for target in self.targets:
            if (one := target.block.id) in self._subjects:
                # An anchor that moved afterwards says nothing of where this one belongs.
                if any(anchor != self.scene.block(anchor.id) for anchor in target.anchors):
                    target = replace(target, anchors=(), stacked=False)
                place = AsPlanned(tuple(anchor.id for anchor in target.anchors), target=target)
                conditions[one] = Condition(one, place, exact=target.exact, restores=True)
        return Goal(tuple(conditions.values()))

    def _block(self, one: int) -> Block:
        block = self.scene.block(one)
        assert block is not None
        return block

    def _check_is_in_view(self, goal: Goal) -> None:
        blocks, things = ({b.id for b in s} for s in (self.scene.blocks, everything_in(self.scene)))
        anchors = {one for condition in goal.conditions for one in condition.place.anchors}
        subjects = {one.block for one in goal.conditions} | (goal.named - anchors)
        if absent := (subjects - blocks) | (anchors - things):
            raise Refusal.because(Cause.NOT_IN_VIEW, f"block {min(absent)}")

    def _at_the_best_site(self, goal: Goal, limits: Limits) -> tuple[Goal, list[_Step]]:
        """The Goal as conditions alone, and its moves."""
        # Imported late, since SciPy would be a third of the start of a command that needs none.
        from ros_blocks.planning.structures import choices

        def cost(steps: list[_Step]) -> tuple[int, int]:
            return sum(step.blind for step in steps), len(steps)

        found: list[tuple[Goal, list[_Step]]] = []
        limits, refusals, tried = replace(limits, started=time.monotonic()), [], 0
        for choice in choices(self.scene, goal, limits):
            is_no_better = found and cost(found[0][1]) <= (0, choice.moves)
            tried += _MOST_TRIED // 4 if is_no_better else max(choice.moves % 100, 1)
            # An arm's trajectories take too long to be planned for a second site.
            if found and (tried > _MOST_TRIED or not found[0][1] or limits.robot.arm):
                break
            if is_no_better:
                continue
            plain = replace(goal, conditions=choice.conditions + goal.conditions, structures=())
            evicted = choice.evicted - {one.block for one in plain.conditions}
            try:
                movable, lifted = limits.movable | plain.named, limits.misplaced | evicted
                steps = self._steps(plain, replace(limits, movable=movable, misplaced=lifted))
            except Refusal as refusal:
                refusals.append(refusal)
                if not found:
                    limits.check_time()
                    tried = 0
            else:
                found = sorted([*found, (plain, steps)], key=lambda pair: cost(pair[1]))
        if not found:
            # What stands in the way at most sites is what the user should move.
            counts = Counter(map(str, refusals))
            raise max(refusals, key=lambda refusal: counts[str(refusal)])
        return found[0]

    def _steps(self, goal: Goal, limits: Limits) -> list[_Step]:
        scene, robot, steps = self.scene, self._robot, []
        layout = Layout(scene, goal, limits)
        ends = dict(layout.targets)
        for one, arrives in moves_in_order(layout, scene, robot):
            limits.check_time()
            block = scene.block(one)
            assert block is not None
            targets: Iterable[Target] = [ends.pop(one)] if arrives else []
            if not arrives:
                places = clear_places(
                    block, scene, [block, *(t.block for t in ends.values())], robot
                )
                targets = Condition(one, OnTable()).targets(scene, places)
            target, move = _first_possible(block, targets, scene, robot, goal.confidence)
            top = (*block.position[:2], block.top)
            blind = bool(scene.camera and are_hidden(top, scene.blocks, scene.camera)[0])
            steps.append(_Step(target, move, blind))
            robot = robot.after(move)
            scene = scene.with_block(replace(block, position=move.to, yaw=move.yaw))
        return steps

    def _record(self, target: Target, move: Move) -> None:
        after = replace(self._block(move.block), position=move.to, yaw=move.yaw)
        if self.moves and self.moves[-1].block == move.block:
            self.targets.pop()
            move = _merged(self.moves.pop(), move)
            move = with_grasp(move, self.scene, self._robot)
        elif move.trajectory and move.trajectory.start != self._robot.joints:
            move = with_grasp(move, self.scene, self._robot)
        self.scene = self.scene.with_block(after)
        target = replace(target, block=after, turn=move.turn)
        if not target.is_met_by(replace(after, position=move.start, yaw=move.start_yaw)):
            self.moves.append(move)
            self.targets.append(target)


def _first_possible(
    block: Block, targets: Iterable[Target], scene: Scene, robot: Robot, confidence: float
) -> tuple[Target, Move]:
    """If none is, the refusal is the first one's."""
    refusals = []
    for target in targets:
        try:
            return target, move_to(target, scene, robot, confidence)
        except Refusal as refusal:
            refusals.append(refusal)
    raise refusals[0] if refusals else Refusal.because(Cause.NO_ROOM, block)


def _merged(first: Move, second: Move) -> Move:
    turn = None
    if first.turn is not None or second.turn is not None:
        turn = math.remainder(first.whole_turn + second.whole_turn, 2 * math.pi)
    confidence = min(first.confidence, second.confidence)
    return replace(
        second, start=first.start, start_yaw=first.start_yaw, confidence=confidence, turn=turn
    )
