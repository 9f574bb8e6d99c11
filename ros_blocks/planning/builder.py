"""Makes moves in thought, so that each is checked on the Scene that the earlier ones leave."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ros_blocks.motion.grasping import with_grasp
from ros_blocks.motion.lifting import pick_of
from ros_blocks.planning.feasibility import move_to
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Goal
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.plan import Move, Refusal
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import box_of, stand_in
from ros_blocks.world.support import SupportGraph
from ros_blocks.world.target import Target


class PlanBuilder:
    def __init__(self, scene: Scene, robot: Robot) -> None:
        # Moving a block must not move the edge of a workspace that was only implied.
        obstacles = (*scene.obstacles, *map(box_of, scene.objects))
        self.scene = replace(scene, workspace=scene.extent(), obstacles=obstacles)
        self.moves: list[Move] = []
        self.targets: list[Target] = []
        """For each move, what it is to achieve, by which it can be planned again."""
        self.selected: SceneObject | None = None
        self._robot = robot
        self._staying: Block

    def achieve(self, goal: Goal) -> None:
        """Adds the moves that make `goal` hold, or raises Refusal."""
        for condition in goal.conditions:
            self._meet(condition.targets(self.scene), goal.confidence)
        for thing in self.scene.objects:
            if thing.id == goal.held:
                self.selected = thing
                self.moves.append(pick_of(thing, self.scene, self._robot, goal.confidence))
                self.targets.append(Target(stand_in(thing)))

    def check_something_moves(self) -> None:
        if not self.moves:
            raise Refusal.because(Cause.ALREADY_THERE, self._staying)

    def _meet(self, targets: Sequence[Target], confidence: float) -> None:
        """Takes the first target that can be met; if none can, the refusal is the first one's."""
        before = self.scene.block(targets[0].block.id)
        assert before is not None
        SupportGraph(self.scene.blocks).check_seen(before)
        if any(target.is_met_by(before) for target in targets):
            self._staying = before
            return None
        refusals = []
        for target in targets:
            try:
                move = move_to(target, self.scene, self._robot, confidence)
            except Refusal as refusal:
                refusals.append(refusal)
            else:
                return self._record(before, target, move)
        raise refusals[0]

    def _record(self, before: Block, target: Target, move: Move) -> None:
        after = replace(before, position=move.to, yaw=move.yaw)
        if self.moves and self.moves[-1].block == move.block:
            self.targets.pop()
            move = with_grasp(_merged(self.moves.pop(), move), self.scene, self._robot)
        self.scene = self.scene.with_block(after)
        target = replace(target, block=after, turn=move.turn)
        if target.is_met_by(replace(after, position=move.start, yaw=move.start_yaw)):
            self._staying = before
            return
        self.moves.append(move)
        self.targets.append(target)


def _merged(first: Move, second: Move) -> Move:
    turn = None
    if first.turn is not None or second.turn is not None:
        turn = math.remainder(first.whole_turn + second.whole_turn, 2 * math.pi)
    confidence = min(first.confidence, second.confidence)
    return replace(
        second, start=first.start, start_yaw=first.start_yaw, confidence=confidence, turn=turn
    )
