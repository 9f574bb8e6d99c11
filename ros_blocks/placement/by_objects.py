"""What a step may do with an everyday object: set a block down beside it."""

from __future__ import annotations

from ros_blocks.language.labels import SIDES, Action, Relation, Role
from ros_blocks.language.steps import Step
from ros_blocks.selection.casting import Cast
from ros_blocks.world.picking import stand_in
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block, Scene

_BY_AN_OBJECT = (*SIDES, Relation.BESIDE, Relation.BETWEEN, Relation.NONE)


def measured_from(cast: Cast, step: Step, scene: Scene, is_plain: bool) -> Cast:
    """With each object as wide as it is on the side that is meant. Refuses any other use of one."""
    things = {thing.id: thing for thing in scene.objects}

    def measured(block: Block, role: Role) -> Block:
        if block.id not in things:
            return block
        name = block.label
        if role is not Role.ANCHOR or step.action is not Action.MOVE:
            raise Refusal(
                Status.INFEASIBLE, f'The robot places only blocks. It can "pick up the {name}".'
            )
        if not is_plain or step.relation not in _BY_AN_OBJECT:
            raise Refusal(
                Status.INFEASIBLE,
                f'A block can go only beside {name}. Say it as in "to the left of the {name}".',
            )
        return stand_in(things[block.id], SIDES.get(step.relation, (1, 1)))

    return {one: [measured(block, one.role) for block in blocks] for one, blocks in cast.items()}
