"""Turns a shape's size into blocks where it is said as a length: "a tower 12 cm tall"."""

from __future__ import annotations

from ros_blocks.grounding.piles import blocks_of
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.language.english import in_english
from ros_blocks.language.orders import unclear
from ros_blocks.language.signatures import LENGTH, NUMBER, SET
from ros_blocks.language.terms import Term

# In blocks: how far from a whole number of them the length may be.
_SLACK = 0.25


def with_lengths_counted(step: Term, resolver: Resolver) -> Term:
    lengths = [size for size in step.all("high", "long", "deep") if size.has(LENGTH)]
    if not lengths:
        return step
    named = blocks_of(pile for one in step.all(SET) for pile in resolver.fitting(one))
    edges = [block.size for block in named or (*resolver.spares, *resolver.blocks)]

    def counted(size: Term) -> Term:
        (length,) = size.parts
        counts = [length.value / edge for edge in edges]
        count = round(counts[0]) if counts and not step.has("gap") else 0
        if not count or any(abs(one - count) > _SLACK for one in counts):
            said = in_english(length)
            raise unclear(f"{said} is no one whole number of these blocks. Say how many blocks.")
        return Term(size.symbol, (Term(NUMBER, value=count),))

    return Term(step.symbol, tuple(counted(one) if one in lengths else one for one in step.parts))
