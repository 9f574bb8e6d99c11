"""What a step may do with an everyday object: set a block down beside it."""

from __future__ import annotations

from collections.abc import Sequence

from ros_blocks.language.terms import Term
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block, Scene

_BY_AN_OBJECT = ("side", "beside", "between", "toward", "away", "shift")


def check_objects(step: Term, moved: Sequence[Block], named: Sequence[Block], scene: Scene) -> None:
    """Refuses any other use of one."""
    for thing in (block for block in named if not scene.block(block.id)):
        name = thing.label
        if thing in moved or step.symbol not in ("put", "be"):
            raise Refusal(
                Status.INFEASIBLE, f'The robot places only blocks. It can "pick up the {name}".'
            )
        if len(moved) != 1 or any(
            p.symbol not in _BY_AN_OBJECT for p in step.all("place", "shape")
        ):
            raise Refusal(
                Status.INFEASIBLE,
                f'A block can go only beside {name}. Say it as in "to the left of the {name}".',
            )
