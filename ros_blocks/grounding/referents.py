"""Settles on the block for each description in a step, or says why that cannot be done."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.asking import Ambiguity
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.language.labels import Meaning, Role
from ros_blocks.language.program import Description
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile

Answers = Mapping[int, int]
"""What replies have settled: a block's id, by the place of its description's first word."""
Referents = dict[Description, list[Block]]
"""One block for each description, or several for "all the red ones". A tower's is its top."""


def referents_of(
    descriptions: Sequence[Description], resolver: Resolver, answers: Answers
) -> Referents:
    fitting = {one: _fitting(one, resolver, answers) for one in descriptions}
    referents: Referents = {}
    # The surest first: one block cannot play two parts, so each narrows down the rest.
    for one in sorted(
        descriptions, key=lambda d: (Meaning.OTHER in d.meanings, len(fitting[d]) > 1)
    ):
        piles, taken = fitting[one], [block for some in referents.values() for block in some]
        if Meaning.OTHER in one.meanings:
            piles = _the_others(piles, one, taken, resolver)
        piles = [pile for pile in piles if pile[-1] not in taken] or piles
        if one.meanings & {Meaning.ALL, Meaning.THEM}:
            referents[one] = [pile[-1] for rank in choose.by_size(piles) for pile in rank]
            continue
        if Meaning.ANY in one.meanings:
            piles = sorted(piles, key=lambda pile: resolver.supports.is_covered(pile[-1]))[:1]
        if len(piles) > 1:
            raise Ambiguity(one, piles)
        referents[one] = [_block_of(piles[0], one)]
    return {one: referents[one] for one in descriptions}


def _fitting(description: Description, resolver: Resolver, answers: Answers) -> list[Pile]:
    piles = resolver.fitting(description)
    if description.places[0] in answers:
        wanted = answers[description.places[0]]
        # The table may have changed since the question, but the answer stands.
        whole = resolver.supports.towers if Meaning.TOWER in description.meanings else []
        piles = [pile for pile in whole or [(b,) for b in resolver.blocks] if pile[-1].id == wanted]
    if piles:
        return piles
    if description.meanings & {Meaning.IT, Meaning.THEM} and not description.name:
        raise Refusal(
            Status.NOT_UNDERSTOOD,
            f'No earlier move says what "{description.text}" means. Name the block.',
        )
    raise Refusal(
        Status.NOT_FOUND, f'Nothing in view fits "{description.text}". {_in_view(resolver.blocks)}'
    )


def _the_others(
    piles: list[Pile], description: Description, taken: Sequence[Block], resolver: Resolver
) -> list[Pile]:
    """Other than a block of this step or, failing that, of the step before."""
    towers = resolver.supports.towers if Meaning.TOWER in description.meanings else []
    for contrasted in (taken, resolver.recent[:1], resolver.recent):
        labels = {block.label for block in contrasted}
        alike = [p for p in piles if description.name or towers or p[-1].label in labels]
        others = [pile for pile in alike if not set(pile) & set(contrasted)]
        if 0 < len(others) < len(alike):
            return others
    if len(piles) == 1 and set(piles[0]) & {*taken, *resolver.recent}:
        raise Refusal(Status.NOT_FOUND, f'Nothing else in view fits "{description.text}".')
    return piles


def _block_of(pile: Pile, description: Description) -> Block:
    if len(pile) > 1 and description.role is Role.MOVED:
        raise Refusal(
            Status.INFEASIBLE,
            'The arm moves one block at a time. Say "the top block of the tower".',
        )
    return pile[-1]


def _in_view(blocks: Sequence[Block], at_most: int = 24) -> str:
    names = list(Counter(block.name for block in blocks))
    if not names:
        return "No blocks are seen at all; check the camera and block_size."
    return f"In view: {', '.join(names[:at_most])}{', ...' * (len(names) > at_most)}."
