"""What is particular to a table with bars or cylinders among its cubes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from ros_blocks.grounding.piles import blocks_of
from ros_blocks.grounding.referents import Referents, is_indefinite
from ros_blocks.grounding.resolver import ANY_CUBE
from ros_blocks.language.signatures import NAME, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.arrangements import bridge
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block
from ros_blocks.world.support import apart

_CUBES = frozenset({"cube", "cubes"})


def with_cubes(program: Term, words: Sequence[str]) -> Term:
    """The parser takes "cube" for "block". Among other shapes it narrows down, as a name does."""
    named = {one.span.stop for one in program.walk() if one.symbol == NAME}
    nouns = {word for place, word in enumerate(words) if place not in named}
    are_cubes = bool(nouns & _CUBES) and not nouns & {"block", "blocks"}

    def narrowed(one: Term) -> Term:
        # A placement network is given the words themselves.
        if one.has("described") or not one.parts:
            return one
        parts, names = tuple(map(narrowed, one.parts)), one.all(NAME)
        after = {word for name in names for word in words[name.span.stop :][:1]}
        is_said = bool(after & _CUBES) if names else are_cubes and not one.has("it", "them")
        is_narrowed = one.symbol == SET and is_said and not one.all("grouping")
        return replace(one, parts=(*parts, *[ANY_CUBE] * is_narrowed))

    return narrowed(program)


def check_are_square(blocks: Iterable[Block]) -> None:
    """Lattices and the placement network take every block for square, seen from above."""
    for block in blocks:
        if block.form.is_oblong:
            raise Refusal(
                Status.INFEASIBLE,
                f"That is laid out only with cubes, and not with {block.name}. Give it a plain "
                'place, as in "on red", "left of blue" or "across red and blue".',
            )


def bridge_of(step: Term, referents: Referents) -> Goal | None:
    """Two legs, and a bar across them. None unless that is asked for, and a bar will do."""
    resolver, last = referents.resolver, step.one("last")
    sets, tops = step.all(SET), last.all(SET) if last else []
    if not step.has("bridge") or step.without("bridge", "last", SET).parts:
        return None
    if not any(map(_is_a_bar, [*resolver.blocks, *resolver.spares])):
        return None
    named, pool = list[Block](), list[Block]()
    for one in (*sets, *tops):
        if is_indefinite(one) or (one.has("all") and not one.has(NAME)):
            pool += referents.stock(Term(SET, tuple(one.all(NAME))))
        else:
            named += blocks_of(referents.piles(one))
    # "Build a bridge with the bar" leaves the legs open, but "of red, blue and green" nothing.
    pool = pool or [b for b in referents.stock(Term(SET)) if len(named) < 3 and b not in named]
    free = [block for block in pool if not resolver.supports.is_covered(block)]
    bars = list(filter(_is_a_bar, named))
    decks = bars[-1:] or sorted(filter(_is_a_bar, free), key=lambda bar: -bar.length)
    for deck in decks:
        legs = [block for block in named if block != deck]
        pairs = [
            pair
            for pair in combinations([*legs, *(b for b in free if b != deck and b not in legs)], 2)
            if set(legs) <= set(pair) and _may_carry(pair, deck)
        ]
        if pairs:
            return bridge(min(pairs, key=lambda pair: (_oddness(pair), apart(*pair))), deck)
    if bars:
        raise Refusal(
            Status.INFEASIBLE,
            f"A bridge needs two legs of one height, which {bars[-1].name} can reach across.",
        )
    return None


def _is_a_bar(block: Block) -> bool:
    return block.length > 1.4 * max(block.width, block.size) and not block.form.rolls


def _may_carry(legs: Sequence[Block], deck: Block) -> bool:
    is_level = abs(legs[0].size - legs[1].size) < 0.001
    return is_level and all(not b.form.is_oblong and 1.6 * b.length < deck.length for b in legs)


def _oddness(legs: Sequence[Block]) -> int:
    """Cubes that stand on the table are the steadiest, and the least trouble."""
    return sum(bool(leg.extent) + (leg.bottom > leg.size / 4) for leg in legs)
