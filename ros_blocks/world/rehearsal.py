"""Makes moves in thought, so that each is checked on the Scene that the earlier ones leave."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ros_blocks.world import feasibility
from ros_blocks.world.describing import describe_move
from ros_blocks.world.handling import handled
from ros_blocks.world.picking import box_of
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.wishes import Wish


class Rehearsal:
    def __init__(self, scene: Scene, robot: Robot) -> None:
        # Moving a block must not move the edge of a workspace that was only implied.
        self.scene = replace(scene, workspace=scene.extent())
        self.scene = replace(self.scene, obstacles=(*scene.obstacles, *map(box_of, scene.objects)))
        self.moves: list[Move] = []
        self.goals: list[Wish] = []
        """For each move, what it is to achieve, by which it can be planned again."""
        self.messages: list[str] = []
        self._robot = robot
        self._staying = ""

    def make(self, wishes: Sequence[Wish], confidence: float) -> None:
        """Makes the first wish that can be met; if none can, the refusal is the first one's."""
        before = self.scene.block(wishes[0].block.id)
        assert before is not None
        feasibility.check_seen(self.scene, before)
        if any(wish.is_met_by(before) for wish in wishes):
            self._staying = before.name
            return None
        refusals = []
        for wish in wishes:
            try:
                move = wish.move_on(self.scene, self._robot, confidence)
            except Refusal as refusal:
                refusals.append(refusal)
            else:
                return self._record(before, wish, move)
        raise refusals[0]

    def check_something_moves(self) -> None:
        if not self.moves:
            raise Refusal(
                Status.INFEASIBLE,
                f"{self._staying} would stay where it is. Name another place for it.",
            )

    def _record(self, before: Block, wish: Wish, move: Move) -> None:
        after = replace(before, position=move.to, yaw=move.yaw)
        if self.moves and self.moves[-1].block == move.block:
            self.messages.pop()
            self.goals.pop()
            move = handled(_merged(self.moves.pop(), move), self.scene, self._robot)
        self.scene = self.scene.with_block(after)
        goal = replace(wish, block=after, turn=move.turn)
        if goal.is_met_by(replace(after, position=move.start, yaw=move.start_yaw)):
            self._staying = before.name
            return
        self.moves.append(move)
        self.goals.append(goal)
        self.messages.append(describe_move(self.scene, move))


def _merged(first: Move, second: Move) -> Move:
    turn = None
    if first.turn is not None or second.turn is not None:
        turn = math.remainder(first.whole_turn + second.whole_turn, 2 * math.pi)
    confidence = min(first.confidence, second.confidence)
    return replace(
        second, start=first.start, start_yaw=first.start_yaw, confidence=confidence, turn=turn
    )
