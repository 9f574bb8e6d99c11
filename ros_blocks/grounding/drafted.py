"""Which steps are first laid out in a Draft, block by block, and not given to planning at once."""

from __future__ import annotations

from ros_blocks.grounding.referents import is_indefinite
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.language.signatures import NUMBER, SET
from ros_blocks.language.terms import Term

_ON_A_LATTICE = ("sides", "faces", "instead", "complete", "upto", "high", "times")
_FOR_SEVERAL = ("between", "across", "centre", "edge", "corner", "corners", "ends")


def is_drafted(step: Term, resolver: Resolver) -> bool:
    if step.symbol == "remove":
        return True
    if step.symbol not in ("put", "be") or step.all("turn", "described"):
        return False
    sets = step.all(SET)
    if not step.all("place") and not step.has("like"):
        return _adds_spares_nowhere(step, resolver)
    if step.all("shape") or step.has(*_ON_A_LATTICE) or not sets:
        return True
    if any(map(is_indefinite, sets)):
        return bool(resolver.spares) or not _is_just_one(step)
    piles = [pile for one in sets for pile in resolver.fitting(one)]
    is_a_whole = any(pile[1:] for pile in piles) and not step.has("table", "was")
    is_several = (sets[1:] or sets[0].has("all", "each", "them")) and piles[1:]
    is_to_come = not piles and resolver.spares
    return bool(is_a_whole or is_to_come or (is_several and step.has(*_FOR_SEVERAL)))


def _adds_spares_nowhere(step: Term, resolver: Resolver) -> bool:
    """They take the place of what was just removed. With no shape either, Building refuses."""
    sets = step.all(SET)
    if not resolver.spares or not sets or not all(map(is_indefinite, sets)):
        return False
    if step.has("per_colour", "per_size", "times"):
        return False
    return resolver.mentions.follows_a_removal or not step.all("shape")


def _is_just_one(step: Term) -> bool:
    """Whether any one block is to go to one place."""
    counts = [part.value for one in step.all(SET) for part in one.all(NUMBER, "some")]
    places = [place for place in step.all("place") if place.symbol != "shift"]
    if counts != [1] or places[1:] or step.has("corners", "around", "ends"):
        return False
    anchors = (one for place in places for one in place.all(SET))
    is_for_each = any(one.has("each", "all", "them") for one in anchors)
    return not is_for_each or step.has("between", "across")
