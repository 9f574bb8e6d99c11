"""The block that may be in the gripper, after "pick it up" or a move that was cut short.

The next order is planned as if the block were back where it was picked up, and begins by putting it
there. The camera, which the arm then no longer blocks, has a say in every move that follows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import count

from ros_blocks.pipeline.achieving import Decision
from ros_blocks.world.failure import Cause, Failure
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.support import SupportGraph

_BY_HAND = "Put that right by hand or, if all is well there, call the park service."


@dataclass(frozen=True)
class Held:
    block: int
    before: Scene
    """The last Scene before the arm came for it."""
    is_sure: bool = False
    """The camera has seen it picked up."""

    def renumbered(self, scene: Scene) -> Held:
        """Perception that has restarted gives the old ids to other blocks, even the held one's."""
        before = self.before.in_table(scene.table)
        ids = {
            old.id: new.id
            for old in before.blocks
            for new in scene.blocks
            if old.id != self.block and math.dist(old.position, new.position) < old.size / 4
        }
        taken = set(ids.values())
        unused = count(1 + max(block.id for block in (*before.blocks, *scene.blocks)))
        for old in before.blocks:
            if old.id not in ids:
                ids[old.id] = next(unused) if old.id in taken else old.id
        blocks = tuple(replace(block, id=ids[block.id]) for block in before.blocks)
        return replace(self, block=ids[self.block], before=replace(before, blocks=blocks))

    def is_released(self, scene: Scene) -> bool:
        """Whether it is seen to stand somewhere. After a long absence it has a new id."""
        label, supports = self._on(scene).label, SupportGraph(scene.blocks)
        alike = {block.id for block in self.before.blocks if block.label == label}
        return any(
            (block.id == self.block or (block.label == label and block.id not in alike))
            and not block.inferred
            # Perception may imagine a pile beneath a block that is in the air.
            and (_is_on_the_table(block) or any(map(self._is_real, supports.beneath(block))))
            for block in scene.blocks
        )

    def put_back(self, scene: Scene) -> Scene:
        """As it will be once the block is back, and the arm no longer hides or looms over any."""
        before = self.before.in_table(scene.table)
        others = (
            (before.block(block.id) or block) if block.inferred else block
            for block in scene.blocks
            if block.id != self.block and self._is_real(block)
        )
        return replace(scene, blocks=(*others, self._on(scene)), obstacles=before.obstacles)

    def amended(self, decision: Decision, scene: Scene, is_our_arm: bool) -> Decision:
        """`decision` was made on `scene`, which `put_back` gave. Raises Refusal."""
        plan, block = decision.plan, self._on(scene)
        holds = f"The gripper {'holds' if self.is_sure else 'may hold'} {block.name}"
        if plan.status is Status.ANSWERED:
            note = f"{holds}, which is counted where it was picked up."
            return replace(decision, plan=replace(plan, message=f"{plan.message} {note}"))
        # "Put it down" and "put it back" name the place where it is counted already.
        asks_no_more = plan.failure == Failure(Cause.ALREADY_THERE, block)
        if not plan.ok and not asks_no_more:
            return decision
        if not is_our_arm:
            why = "which only the arm node can be told to set down. Put it on the table first."
            raise Refusal(Status.INFEASIBLE, f"{holds}, {why}")
        if plan.selected:
            raise Refusal(Status.INFEASIBLE, f'{holds}. Say "put it back" first.')
        if trouble := _no_room(block, scene):
            why = f"which must first go back where it was picked up, and {trouble}"
            raise Refusal(Status.INFEASIBLE, f"{holds}, {why}. {_BY_HAND}")
        back = f"{block.name} back where it was picked up"
        back += "" if self.is_sure else ", if the arm holds it"
        onward = plan.message if plan.moves else "the arm goes to its rest pose"
        plan = replace(plan, status=Status.OK, message=f"{back}, then {onward}", failure=None)
        return replace(decision, plan=plan)

    def _on(self, scene: Scene) -> Block:
        block = self.before.in_table(scene.table).block(self.block)
        assert block is not None
        return replace(block, inferred=False)

    def _is_real(self, block: Block) -> bool:
        return not block.inferred or self.before.block(block.id) is not None


def _is_on_the_table(block: Block) -> bool:
    return block.bottom < block.size / 4


def _no_room(block: Block, scene: Scene) -> str:
    for other in scene.blocks:
        apart = math.dist(other.position, block.position)
        if other.id != block.id and apart < 0.45 * (other.size + block.size):
            return f"{other.name} is there now"
    stands = _is_on_the_table(block) or SupportGraph(scene.blocks).beneath(block)
    # Perception that has started anew knows nothing of what the arm hides.
    return "" if stands else "what it stood on has gone, or is hidden"
