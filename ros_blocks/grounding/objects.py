"""What a step may do with an everyday object: set a block down beside it."""

from __future__ import annotations

from ros_blocks.grounding.referents import Referents
from ros_blocks.language.labels import SIDES, Action, Relation, Role
from ros_blocks.language.program import Step
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Scene

_BY_AN_OBJECT = (*SIDES, Relation.BESIDE, Relation.BETWEEN, Relation.NONE)


def check_objects(referents: Referents, step: Step, scene: Scene, by_geometry: bool) -> None:
    """Refuses any other use of one."""
    for description, blocks in referents.items():
        for name in (block.label for block in blocks if not scene.block(block.id)):
            if description.role is not Role.ANCHOR or step.action is not Action.MOVE:
                raise Refusal(
                    Status.INFEASIBLE, f'The robot places only blocks. It can "pick up the {name}".'
                )
            if not by_geometry or step.relation not in _BY_AN_OBJECT:
                raise Refusal(
                    Status.INFEASIBLE,
                    f'A block can go only beside {name}. Say it as in "to the left of the {name}".',
                )
