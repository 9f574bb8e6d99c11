"""What the parser makes of a message."""

from __future__ import annotations

from dataclasses import dataclass

from ros_blocks.language.signatures import LENGTH, PROGRAM, SET
from ros_blocks.language.terms import IT, Term, term


@dataclass(frozen=True)
class Reading:
    program: Term
    chance: float
    left_out: str = ""
    """Words that matter, and that the program does not account for."""


@dataclass(frozen=True)
class Parse:
    words: tuple[str, ...]
    names: tuple[Term, ...]
    """Every mention of a name, whatever its part."""
    readings: tuple[Reading, ...]
    """The likeliest first."""


def is_described(program: Term) -> bool:
    """Whether it leaves a place to a placement network."""
    return any(step.has("described") for step in program.parts)


def as_one_move(program: Term) -> Term:
    """Steps that talk one block to its place are one move, if any of them needs the network.

    The network was taught such messages whole, and makes no sense of "slide it until it lines up".
    """
    steps = program.parts
    sets = [one for step in steps for one in step.all(SET)]
    places = [one for step in steps for one in step.all("place")]
    if (
        not is_described(program)
        or any(step.symbol != "put" or len(step.all(SET)) != 1 for step in steps)
        or any(one not in (sets[0], IT) for one in sets)
        or len(sets) + len(places) != sum(len(step.parts) for step in steps)
        or any(one.symbol == LENGTH for one in program.walk())
    ):
        return program
    named = dict.fromkeys(one for place in places for one in place.all(SET))
    anchors = term("described", (one for one in named if one != sets[0]))
    return term(PROGRAM, [term("put", [sets[0], anchors])])
