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
    is_placed = step.all("place") or step.has("like")
    if step.symbol not in ("put", "be") or not is_placed or step.all("turn", "described"):
        return False
    if step.all("shape") or step.has(*_ON_A_LATTICE) or not step.has(SET):
        return True
    sets = step.all(SET)
    if any(map(is_indefinite, sets)):
        return bool(resolver.spares) or not _is_just_one(step)
    piles = [pile for one in sets for pile in resolver.fitting(one)]
    is_a_whole = any(pile[1:] for pile in piles) and not step.has("table", "was")
    is_several = (sets[1:] or sets[0].has("all", "each", "them")) and piles[1:]
    is_to_come = not piles and resolver.spares
    return bool(is_a_whole or is_to_come or (is_several and step.has(*_FOR_SEVERAL)))


def _is_just_one(step: Term) -> bool:
    """Whether any one block is to go to one place."""
    counts = [part.value for one in step.all(SET) for part in one.all(NUMBER, "some")]
    anchors = [one for place in step.all("place") for one in place.all(SET)]
    is_for_each = any(one.has("each", "all", "them") for one in anchors) and not step.has(
        "between", "across"
    )
    places = [place for place in step.all("place") if place.symbol != "shift"]
    return (
        counts == [1]
        and not is_for_each
        and not places[1:]
        and not step.has("corners", "around", "ends")
    )
