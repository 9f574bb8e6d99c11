"""Spells out what "each" leaves to the table: how many blocks, and of which colours."""

from __future__ import annotations

from ros_blocks.grounding.descriptions import number_in
from ros_blocks.grounding.referents import is_indefinite
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.language.orders import unclear
from ros_blocks.language.signatures import NAME, NUMBER, SET
from ros_blocks.language.terms import Term, term
from ros_blocks.language.words import split_words
from ros_blocks.world.scene import NAMELESS


def with_each_counted(step: Term, resolver: Resolver) -> Term:
    sets, place = step.all(SET), step.one("on")
    if len(sets) != 1 or not sets[0].has("each"):
        return step
    if number := sets[0].one(NUMBER):
        return term(step.symbol, [*_of_each_colour(number, resolver), *step.without(SET).parts])
    if not place or not all(is_indefinite(one) and number_in(one) == 1 for one in place.parts):
        return step
    # "Put each red block on a blue one" takes a blue one for each.
    count = Term(NUMBER, value=len(resolver.fitting(sets[0])) or 1)
    anchors = (term(SET, [*one.without(NUMBER).parts, count]) for one in place.parts)
    return term(step.symbol, [*step.without("on").parts, term("on", anchors)])


def _of_each_colour(number: Term, resolver: Resolver) -> list[Term]:
    labels = dict.fromkeys(block.label for block in (*resolver.spares, *resolver.blocks))
    if not labels or NAMELESS in labels:
        raise unclear("Not every block's colour is known. Name the blocks.")
    return [Term(SET, (Term(NAME, words=split_words(label)), number)) for label in labels]
