"""Answers questions about the table."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from ros_blocks.grounding.piles import blocks_of, centre_of, columns, xy
from ros_blocks.grounding.referents import Referents, count_of
from ros_blocks.language.english import in_english, listed
from ros_blocks.language.signatures import NUMBER, SET
from ros_blocks.language.terms import Term, term
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import NAMELESS, Block
from ros_blocks.world.support import Pile, SupportGraph

QUESTIONS = ("count", "which", "where", "whether", "height", "size", "distance", "see", "help")
_HELP = (
    'I move blocks ("Put red on blue"), build ("Make a pyramid of the green ones"), sort, swap and '
    'take apart, and answer questions about the table. "Undo" takes an order back, and "stop" stops.'
)


class Answer(Refusal):
    """Like a refusal, it ends the order with no moves."""

    def __init__(self, message: str, about: Sequence[Block]) -> None:
        super().__init__(Status.ANSWERED, message)
        self.about = tuple(dict.fromkeys(block.id for block in about))


def answer(question: Term, referents: Referents) -> Answer:
    resolver, sets = referents.resolver, question.all(SET)
    supports = resolver.supports
    match question.symbol:
        case "help":
            return Answer(_HELP, ())
        case "see":
            towers = [_pile(tower) for tower in supports.towers]
            text = f"I see {_tally(resolver.blocks)}" + f", with {listed(towers)}" * bool(towers)
            spares = f" The supply has {_tally(resolver.spares)}." * bool(resolver.spares)
            return Answer(f"{text}.{spares}", resolver.blocks)
        case "count" | "which":
            piles = resolver.fitting(sets[0])
            if sets[0].has("other"):
                piles = referents.piles(sets[0])
            what = in_english(sets[0].without("all", "each"))
            found = (
                listed(list(map(_pile, piles)))
                if sets[0].all("grouping")
                else _tally(blocks_of(piles))
            )
            text = f"{len(piles)}: {found}." if question.symbol == "count" else f"It is {found}."
            return Answer(text if piles else f'None: nothing fits "{what}".', blocks_of(piles))
        case "whether":
            return _whether(question, referents)
        case "where":
            piles = resolver.fitting(sets[0]) or referents.piles(*sets)
            places = (f"{_pile(pile)} is {_where(pile[0], supports)}" for pile in piles)
            return Answer(f"{'; '.join(places)}.", blocks_of(piles))
    piles = referents.piles(*sets)
    if question.symbol == "distance":
        if len(piles) != 2:
            raise Refusal(Status.NOT_UNDERSTOOD, "Name the two blocks to measure between.")
        distance = 100 * abs(centre_of(piles[0]) - centre_of(piles[1]))
        return Answer(f"Their centres are {distance:.1f} cm apart.", blocks_of(piles))
    sizes = (
        f"{_pile(pile)} is {len(pile)} blocks, and {100 * pile[-1].top:.1f} cm high"
        if pile[1:]
        else f"{pile[0].name} has an edge of {100 * pile[0].size:.1f} cm"
        for pile in piles
    )
    return Answer(f"{'; '.join(sizes)}.", blocks_of(piles))


def _whether(question: Term, referents: Referents) -> Answer:
    (description,), place = question.all(SET), question.one("place")
    wanted, resolver = count_of(description) or 1, referents.resolver
    is_definite = place and not description.has(NUMBER, "some")
    subjects = (
        referents.piles(description)
        if is_definite
        else resolver.fitting(description.without(NUMBER))
    )
    holding = resolver.fitting(term(SET, [place])) if place else subjects
    found = [pile for pile in subjects if any(set(pile) & set(other) for other in holding)]
    is_so = len(found) == len(subjects) if is_definite else len(found) >= wanted
    places = "; ".join(
        f"{_pile(pile)} is {_where(pile[0], resolver.supports)}" for pile in subjects[:6]
    )
    about = blocks_of(subjects if is_definite else found)
    return Answer(f"{'Yes' if is_so else 'No'}{': ' * bool(places)}{places}.", about)


def _tally(blocks: Sequence[Block]) -> str:
    counts = Counter(block.label for block in blocks)
    kinds = [
        f"{count} {'' if label == NAMELESS else label + ' '}block{'s' * (count > 1)}"
        for label, count in counts.items()
    ]
    return listed(kinds) or "no blocks"


def _pile(pile: Pile) -> str:
    kind = "tower" if len(columns(pile)) == 1 else "group"
    return f"a {kind} of {listed([block.name for block in pile])}" if pile[1:] else pile[0].name


def _where(block: Block, supports: SupportGraph) -> str:
    if beneath := supports.beneath(block):
        return f"on {listed([support.name for support in beneath])}"
    x, y = xy(block).real, xy(block).imag
    ways = [
        f"{100 * abs(length):.0f} cm {way}"
        for length, way in ((y, "left" if y > 0 else "right"), (x, "back" if x > 0 else "forward"))
        if abs(length) >= 0.005
    ]
    place = f"{listed(ways)} from the middle" if ways else "in the middle"
    others = [other for other in supports.blocks if abs(xy(other) - xy(block)) > block.size / 2]
    nearest = min(others, key=lambda other: math.dist(other.position, block.position), default=None)
    return f"on the table, {place}" + (f", nearest to {nearest.name}" if nearest else "")
