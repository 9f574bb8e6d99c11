"""Answers questions about the table."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence

from ros_blocks.grounding.piles import blocks_of, centre_of, columns, xy
from ros_blocks.grounding.referents import Referents, count_of
from ros_blocks.language.english import in_english, listed
from ros_blocks.language.signatures import NUMBER, SET
from ros_blocks.language.terms import Term, term
from ros_blocks.world.objects import FIRST_OBJECT_ID
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import NAMELESS, Block
from ros_blocks.world.support import Pile, SupportGraph

QUESTIONS = ("count", "which", "where", "whether", "height", "size", "distance", "see", "help")
_HELP = (
    'I move blocks ("Put red on blue"), build ("Make a pyramid of the green ones"), sort, swap and '
    'take apart, and answer questions about the table. "Undo" takes the last order back.'
)


class Answer(Refusal):
    """Like a refusal, it ends the order with no moves."""

    def __init__(self, message: str, about: Sequence[Block]) -> None:
        super().__init__(Status.ANSWERED, message)
        self.blocks, self.about = about, tuple(dict.fromkeys(block.id for block in about))


def answer(questions: Sequence[Term], referents: Callable[[], Referents]) -> Answer:
    answers = [_answer(question, referents()) for question in questions]
    about = (block for one in answers for block in one.blocks)
    return Answer(" ".join(map(str, answers)), list(about))


def _answer(question: Term, referents: Referents) -> Answer:
    resolver, sets = referents.resolver, question.all(SET)
    match question.symbol:
        case "help":
            return Answer(_HELP, ())
        case "see":
            towers = [_pile(tower) for tower in resolver.supports.towers]
            text = f"I see {_tally(resolver.blocks)}." + "".join(f" There is {t}." for t in towers)
            spares = f" The supply has {_tally(resolver.spares)}." * bool(resolver.spares)
            return Answer(text + spares, resolver.blocks)
        case "count" | "which":
            return _those_that_fit(question, referents)
        case "whether":
            return _whether(question, referents)
        case "where":
            piles = resolver.fitting(sets[0]) or referents.piles(*sets)
            return Answer(_whereabouts(piles, resolver.supports), blocks_of(piles))
    piles = referents.piles(*sets)
    if question.symbol == "distance":
        if len(piles) != 2:
            raise Refusal(Status.NOT_UNDERSTOOD, "Name the two blocks to measure between.")
        distance = 100 * abs(centre_of(piles[0]) - centre_of(piles[1]))
        return Answer(f"Their centres are {distance:.1f} cm apart.", blocks_of(piles))
    return Answer(" ".join(map(_size, piles)), blocks_of(piles))


def _those_that_fit(question: Term, referents: Referents) -> Answer:
    (description,) = question.parts
    is_the_rest = description.has("other")
    piles = referents.piles(description) if is_the_rest else referents.resolver.fitting(description)
    if not piles:
        return Answer(f'None. Nothing in view fits "{in_english(description)}".', ())
    blocks, is_of_wholes = blocks_of(piles), description.all("grouping")
    found = listed(list(map(_pile, piles))) if is_of_wholes else _tally(blocks)
    if question.symbol == "which":
        text = _sentence(f"that is {_named(blocks[0])}" if not blocks[1:] else f"I see {found}")
    elif is_of_wholes or len(set(map(_noun, blocks))) > 1:
        text = f"I count {len(piles)}: {found}."
    else:
        text = f"I count {found}."
    return Answer(text, blocks)


def _whether(question: Term, referents: Referents) -> Answer:
    (description,), place = question.all(SET), question.one("place")
    resolver = referents.resolver
    is_definite = place and not description.has(NUMBER, "some")
    any_such = description.without(NUMBER)
    subjects = referents.piles(description) if is_definite else resolver.fitting(any_such)
    holding = blocks_of(resolver.fitting(term(SET, [place, Term("all")])) if place else subjects)
    found = [pile for pile in subjects if any(block in holding for block in pile)]
    is_so = len(found) >= (len(subjects) if is_definite else count_of(description) or 1)
    about = subjects if is_definite else found
    text = f"{'Yes' if is_so else 'No'}. {_whereabouts(about, resolver.supports)}"
    return Answer(text.strip(), blocks_of(about))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _noun(block: Block) -> str:
    if block.id >= FIRST_OBJECT_ID:
        return block.label
    noun = next(iter(block.form.words), "block")
    return noun if block.label == NAMELESS else f"{block.label} {noun}"


def _named(block: Block) -> str:
    return block.name if block.label == NAMELESS else f"the {_noun(block)}"


def _tally(blocks: Sequence[Block]) -> str:
    counts = Counter(map(_noun, blocks))
    return listed([f"{n} {noun}{'s' * (n > 1)}" for noun, n in counts.items()]) or "no blocks"


def _pile(pile: Pile, article: str = "a") -> str:
    kind = "tower" if len(columns(pile)) == 1 else "group"
    names = listed([block.name for block in pile])
    return f"{article} {kind} of {names}" if pile[1:] else _named(pile[0])


def _size(pile: Pile) -> str:
    if not pile[1:] and pile[0].extent:
        lengths = " by ".join(f"{100 * length:.1f}" for length in pile[0].extent)
        return _sentence(f"{_named(pile[0])} is {lengths} cm")
    if not pile[1:]:
        return f"The edge of {_named(pile[0])} is {100 * pile[0].size:.1f} cm."
    height = 100 * max(block.top for block in pile)
    return _sentence(f"{_pile(pile, 'the')} has {len(pile)} blocks, and is {height:.1f} cm high")


def _whereabouts(piles: Sequence[Pile], supports: SupportGraph) -> str:
    return " ".join(_sentence(f"{_pile(p, 'the')} is {_where(p[0], supports)}") for p in piles)


def _where(block: Block, supports: SupportGraph) -> str:
    if beneath := supports.beneath(block):
        return f"on {listed([support.name for support in beneath])}"
    x, y = xy(block).real, xy(block).imag
    ways = [
        f"{100 * abs(length):.0f} cm {ways[length > 0]}"
        for length, ways in ((y, ("right of", "left of")), (x, ("in front of", "behind")))
        if abs(length) >= 0.005
    ]
    place = f"{listed(ways)} the middle" if ways else "in the middle"
    others = [other for other in supports.blocks if abs(xy(other) - xy(block)) > block.size / 2]
    nearest = min(others, key=lambda other: math.dist(other.position, block.position), default=None)
    return f"on the table, {place}" + (f", nearest to {nearest.name}" if nearest else "")
