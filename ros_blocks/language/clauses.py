"""Reads a long message a few clauses at a time, as the decoder loses its place in long lists."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from ros_blocks.language.readings import Reading
from ros_blocks.language.signatures import PROGRAM
from ros_blocks.language.terms import Term

JOINTS = frozenset({".", ";", ",", "and", "then"})
MOST_NAMES = 6
"""In one part."""
# A part that is read so surely is taken, and no shorter one is tried.
_SURE = 0.9
_NO_STEP = "incomplete", "vague", "cannot", "remark", "reply", "yes", "no"
Read = Callable[[Sequence[str]], Sequence[Reading]]


def read_in_parts(words: Sequence[str], names: Sequence[int], read: Read) -> Reading | None:
    """`names` are the places where names start. None unless every part is whole steps."""
    steps, chance, start = list[Term](), 1.0, 0
    while start < len(words):
        best: tuple[float, list[Term], int] = 0.0, [], 0
        for end in _ends(words, names, start):
            for places in _ways_to_say(words, names, range(start, end)):
                first, *_ = *read([words[place] for place in places]), None
                if first and not first.left_out and not first.program.has(*_NO_STEP):
                    found = [_moved(step, places) for step in first.program.parts]
                    best = max(best, (first.chance, found, end), key=lambda one: one[0])
            if best[0] > _SURE:
                break
        if not best[1]:
            return None
        chance, steps, start = chance * best[0], steps + best[1], best[2]
    return Reading(Term(PROGRAM, tuple(steps)), chance)


def _ends(words: Sequence[str], names: Sequence[int], start: int) -> list[int]:
    """Where a part may end, the furthest first. Each part has a name, and leaves one or none."""
    ahead = [place for place in names if place >= start]
    joints = [
        max((k + 1 for k in range(a, b) if words[k] in JOINTS), default=0)
        for a, b in pairwise(ahead[: MOST_NAMES + 1])
    ]
    return [end for end in [len(words)] * (len(ahead) <= MOST_NAMES) + joints[::-1] if end]


def _ways_to_say(words: Sequence[str], names: Sequence[int], part: range) -> Iterator[list[int]]:
    """By itself; and after the message's opening, which may say that these are all goals."""
    places = list(part)
    while words[places[-1]] in JOINTS - {"."}:
        places.pop()
    yield places
    if part.start:
        first = next(place for place in names if place >= part.start)
        shared = first - part.start
        if list(words[part.start : first]) == list(words[max(names[0] - shared, 0) : names[0]]):
            yield [*range(names[0] - shared), *places]


def _moved(term: Term, places: Sequence[int]) -> Term:
    """With its spans counted in the whole message."""
    span = term.span and range(places[term.span[0]], places[term.span[-1]] + 1)
    return replace(term, parts=tuple(_moved(part, places) for part in term.parts), span=span)
