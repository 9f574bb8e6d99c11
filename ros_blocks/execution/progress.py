"""NS-IF's subtask updater and progress monitor, grounded in what the camera sees.

The subtask under way is the first one whose goal is not seen to hold.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ros_blocks.io.settings import Settings
from ros_blocks.motion.robots import robot_of
from ros_blocks.planning import feasibility
from ros_blocks.planning.builder import PlanBuilder
from ros_blocks.planning.feasibility import move_to
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.support import SupportGraph
from ros_blocks.world.target import Target

# In a block's own lengths: within this of where it was, it has not been moved.
_IN_PLACE = 0.35
# In metres. The camera cannot tell whether a move shorter than this was made.
_VISIBLE = 0.002
# In tolerances. A block that is built in is measured less well than when it was put there.
_KNOCKED = 1.5
# In a cube's own lengths: how much higher it reaches, from plainly tipped to on its corner.
_TIPPED = 0.2, 0.75
_NO_MATCH = 1e3


class Progress:
    """Of one Plan. `scene` is the latest, in the Plan's table frame and with the Plan's ids."""

    def __init__(self, scene: Scene, targets: Sequence[Target], tolerance: float) -> None:
        self.scene = replace(scene, workspace=scene.extent())
        self.targets = list(targets)
        self.confirmed = 0
        """How many goals have been seen to hold. One of them may have been undone since."""
        self._known = {block.id: block for block in scene.blocks}
        self._tolerance = tolerance
        self._stacked: dict[int, Target] = {}
        """By id, the blocks last sent onto others, in this list of moves or an earlier one."""

    def see(self, scene: Scene, move: Move | None) -> None:
        """`move` is the one that may have been made since the last Scene."""
        if scene.frame_id != self.scene.frame_id:
            raise Refusal(Status.FAILED, f"The Scene's frame changed to {scene.frame_id}.")
        seen = scene.in_table(self.scene.table)
        known = list(self._known.values())
        covered = list(map(SupportGraph(seen.blocks).is_covered, seen.blocks))
        columns = list(zip(seen.blocks, covered, strict=True))
        costs = np.reshape(
            [[_cost(a, *b, move) for b in columns] for a in known], (len(known), len(columns))
        )
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        same_as = {column: known[row] for row, column in pairs if costs[row, column] < _NO_MATCH}
        blocks = [
            replace(block, id=same_as[column].id, label=same_as[column].label)
            if column in same_as
            else replace(block, id=max(self._known, default=0) + 1 + column)
            for column, block in enumerate(seen.blocks)
        ]
        self._known |= {block.id: block for block in blocks}
        blocks = [one for one in blocks if not (move and _is_tipped(one, move, seen.obstacles))]
        self.scene = replace(self.scene, blocks=tuple(blocks), obstacles=seen.obstacles)

    def restart(self, targets: Sequence[Target]) -> None:
        self.targets, self.confirmed = list(targets), 0

    def aim(self, step: int, move: Move) -> None:
        """Takes the pose that `move` goes to as the step's goal, since it may have been nudged."""
        target = self.targets[step].on(self.scene)
        self.targets[step] = replace(
            target, block=replace(target.block, position=move.to, yaw=move.yaw)
        )
        self._stacked.pop(move.block, None)
        if target.stacked:
            self._stacked[move.block] = self.targets[step]

    def is_made(self, step: int, move: Move, reported: bool) -> bool:
        """Whether the camera confirms `move`. `reported`: a controller has called it done."""
        block = self.scene.block(move.block)
        if block is None or (block.inferred and not reported):
            return False
        try:
            wanted = self.targets[step].on(self.scene).block
            if not reported:
                # The gripper may be holding it there.
                feasibility.check_pick(self.scene, block)
        except Refusal:
            return False
        start = replace(block, position=move.start, yaw=move.start_yaw)
        if block.inferred:
            # Perception has it there only if it has left its start, and is seen nowhere else.
            return _apart(block, wanted) < _IN_PLACE * block.size < _apart(block, start)
        if _apart(start, wanted) < _VISIBLE:
            return reported and _apart(block, wanted) <= self._tolerance
        return _apart(block, wanted) <= min(self._tolerance, _apart(block, start))

    def next_step(self) -> int | None:
        """An earlier goal that has come undone, or else the next one. None when all hold."""
        undone = (step for step in range(self.confirmed) if not self._still_holds(step))
        return next(undone, self.confirmed if self.confirmed < len(self.targets) else None)

    def move_for(self, step: int, planned: Move, robot: Robot) -> Move:
        """Planned again on the latest Scene. Raises Refusal if it can no longer be made."""
        target = self.targets[step].on(self.scene)
        block = self.scene.block(planned.block)
        if block and target.turn is not None:
            # A block that was dropped has turned by some unknown part of what was asked.
            untouched = math.dist(block.position, planned.start) < _IN_PLACE * block.size
            untouched &= abs(block.form.turn(block.yaw - planned.start_yaw)) < 0.1
            whole = target.turn * untouched
            target = replace(
                target, turn=whole + block.form.turn(target.block.yaw - block.yaw - whole)
            )
        return move_to(target, self.scene, robot, planned.confidence)

    def plan_again(
        self, goal: Goal, settings: Settings, allowed: Collection[int], step: int | None
    ) -> PlanBuilder:
        """The moves that `goal` still takes. `step` is one that cannot be made as planned."""
        if step is not None and any(target.turn for target in self.targets[self.confirmed :]):
            raise Refusal(Status.FAILED, "A turn leaves no trace to plan again by.")
        make_way, tolerance = settings.make_way == "always", 1.1 * self._tolerance
        builder = PlanBuilder(self.scene, robot_of(settings), make_way, settings.planning_time)
        goal = replace(goal, tolerance=max(goal.tolerance, tolerance + settings.clearance))
        slacks = [(target, _KNOCKED * self._tolerance) for target in self._stacked.values()]
        slacks += [] if step is None else [(self.targets[step], self._tolerance)]
        askew = {target.block.id for target, slack in slacks if self._is_askew(target, slack)}
        builder.achieve(goal, allowed, askew)
        return builder

    def _is_askew(self, target: Target, slack: float) -> bool:
        """The Goal may take a block for placed that place_tolerance does not."""
        block = self.scene.block(target.block.id)
        with suppress(Refusal):
            wanted = target.on(self.scene).block
            if block and target.anchors and not block.inferred:
                return slack < _apart(block, wanted) < wanted.size
        return False

    def _still_holds(self, step: int) -> bool:
        target = self.targets[step]
        moved_since = {later.block.id for later in self.targets[step + 1 : self.confirmed]}
        if moved_since & {target.block.id, *(anchor.id for anchor in target.anchors)}:
            return True
        block = self.scene.block(target.block.id)
        try:
            wanted = target.on(self.scene).block
        except Refusal:
            return False
        # One that is hidden by now is only known roughly.
        slack = _IN_PLACE * wanted.size if block and block.inferred else 1.1 * self._tolerance
        return block is not None and _apart(block, wanted) <= max(slack, self._tolerance)


def _apart(a: Block, b: Block) -> float:
    """In metres; a turn counts as the arc that it makes over one block length."""
    return max(math.dist(a.position, b.position), a.length * abs(a.form.turn(a.yaw - b.yaw)))


def _is_tipped(block: Block, move: Move, obstacles: Sequence[Obstacle]) -> bool:
    """A cube that leans is seen as no cube, but as hidden in its place by something too high."""
    if not block.inferred or math.dist(block.position, move.to) > _IN_PLACE * block.size:
        return False
    over = [
        one for one in obstacles if math.dist(one.position[:2], block.position[:2]) < block.size / 2
    ]
    rise = max((one.top for one in over), default=0) - block.top
    return _TIPPED[0] < rise / block.size < _TIPPED[1]


def _cost(known: Block, seen: Block, covered: bool, move: Move | None) -> float:
    """Perception's ids may swap between like blocks while the arm hides them, so match afresh."""
    distance = math.dist(known.position, seen.position)
    in_place = distance < _IN_PLACE * known.size
    # A shadow may change the colour of a block that has stayed where it was, and one that shows
    # only its dim sides may be misnamed.
    excused = in_place or covered
    if not seen.form.is_like(known.form) or (known.label != seen.label and not excused):
        return _NO_MATCH
    if move and known.id == move.block:
        distance = min(distance, math.dist(move.to, seen.position))
    return math.sqrt(distance) + 0.5 * (known.label != seen.label) + 0.01 * (known.id != seen.id)
