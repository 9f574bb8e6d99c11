"""Turns a step that moves several blocks, such as a tower from a list, into single moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ros_blocks.grounding.geometric import Request
from ros_blocks.language.labels import SIDES, Action, Relation
from ros_blocks.language.program import Step
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block

STRUCTURES = (Action.TOWER, Action.ROW, Action.PYRAMID)
_PYRAMID_BASES = {3: 2, 6: 3, 10: 4}


def structure_requests(
    step: Step, base: Sequence[Block], listed: Sequence[Block], summit: Sequence[Block]
) -> list[Request]:
    """The first block stays where it is. Each request's anchors are as they stand now."""
    downwards = step.relation is Relation.TOP_DOWN
    middle = [block for block in listed if block not in (*base, *summit)]
    blocks = [*base, *(middle[::-1] if downwards else middle), *summit]
    if len(set(blocks)) < len(blocks):
        raise Refusal(Status.INFEASIBLE, "One block cannot be in two places. List each one once.")
    if len(blocks) < 2:
        raise Refusal(Status.NOT_UNDERSTOOD, 'List the blocks, as in "Stack red, green and blue."')

    def request(relation: Relation, moved: Block, *anchors: Block) -> Request:
        return Request(replace(step, relation=relation), moved, anchors)

    if step.action is Action.PYRAMID:
        if len(blocks) not in _PYRAMID_BASES:
            raise Refusal(Status.INFEASIBLE, "A pyramid takes 3, 6 or 10 blocks. List that many.")
        width = _PYRAMID_BASES[len(blocks)]
        level, rest = blocks[:width], blocks[width:]
        requests = [request(Relation.RIGHT, b, a) for a, b in pairwise(level)]
        while rest:
            above, rest = rest[: len(level) - 1], rest[len(level) - 1 :]
            requests += [
                request(Relation.ACROSS, b, *level[k : k + 2]) for k, b in enumerate(above)
            ]
            level = above
        return requests
    relation = step.relation if step.relation in SIDES else Relation.RIGHT
    relation = Relation.ON if step.action is Action.TOWER else relation
    return [request(relation, b, a) for a, b in pairwise(blocks)]
