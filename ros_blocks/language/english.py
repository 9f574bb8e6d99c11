"""A program in plain words, to read an order back and to name a description in a reply."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ros_blocks.language.quantities import ordinal_word
from ros_blocks.language.signatures import ANGLE, LENGTH, NAME, NUMBER, PROGRAM, SET, of_kind
from ros_blocks.language.terms import Term

# {sets} are a term's descriptions, {ways} its ways, and {rest} its other parts.
_WORDS = dict(
    line.split(": ")
    for line in """
be: have {sets} {rest}; remove: remove {sets}; keep: leave {sets} alone; swap: swap {sets}
unstack: take apart {sets}; reverse: reverse {sets}; pick: pick up {sets}; reply: {sets}
undo: undo the last {rest} order; again: do that again {sets}; restart: put everything back
home: send the arm to rest; more: move it {rest} further; less: move it {rest} back
otherside: move it to the other side; not: except {sets}; with: that holds {sets}
over: above {sets}; like: like {sets}; high: {rest} high; long: {rest} long; deep: {rest} deep
level: on level {rest}; sized: of {rest}; alone: by itself; free: with nothing on it
ground: on the table; nearest: nearest to {sets}; farthest: farthest from {sets}; final: last
sides: on each side of {sets}; faces: on every face of {sets}; ends: at the ends of {sets}
instead: in place of {sets}; complete: to complete {sets}; far: far from {sets}
beside: beside {sets} {rest}; side: to the {ways} of {sets} {rest}; toward: {rest} towards {sets}
away: {rest} away from {sets}; shift: {rest} to the {ways}; edge: at the {ways} of the table
half: in the {ways} half; was: back where it was {sets}; centre: in the middle
described: where you said; corner: in a corner; corners: in each empty corner; table: on the table
gap: with a gap of {rest}; steps: {rest} spaces away; little: a little; lot: a long way
stairs: staircase; times: {rest} times; upto: up to {rest} {sets}; going: running to the {ways}
first: starting with {sets}; last: ending with {sets}; topdown: from the top down
alternate: in turns; matching: each by its own colour; per_colour: for each colour
per_size: for each size; ascending: in order; descending: in reverse order
rainbow: in rainbow order; cw: turned {rest} clockwise; ccw: turned {rest} counter-clockwise
heading: turned to {rest}; aligned: turned like {sets}; square: square to the table
""".replace("; ", "\n")
    .strip()
    .splitlines()
)
_ADJECTIVES = (of_kind("ranking") | of_kind("way") | of_kind("reference")) - {"nearest", "farthest"}


def listed(things: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(things[:-1])} {last} {things[-1]}" if things[1:] else "".join(things)


def in_english(term: Term) -> str:
    symbol = term.symbol
    if symbol in (NAME, NUMBER):
        return " ".join(term.words) or f"{term.value:g}"
    if symbol in (LENGTH, ANGLE):
        is_length = symbol == LENGTH
        return f"{100 * term.value:g} cm" if is_length else f"{math.degrees(term.value):g} degrees"
    if symbol == PROGRAM:
        return ", then ".join(map(in_english, term.parts))
    if symbol == SET:
        return _description(term)
    sets, ways, shape = term.all(SET), term.all("way"), symbol == "put" and term.one("shape")
    said = {
        "sets": listed(list(map(in_english, sets))),
        "ways": " ".join(way.symbol for way in ways),
        "rest": " ".join(in_english(p) for p in term.parts if p not in (*sets, *ways, shape)),
    }
    words = _WORDS.get(symbol, symbol.replace("_", " ") + " {sets} {rest}")
    if shape:
        kind = "shape " * (shape.symbol == "like") + in_english(shape)
        words = f"build a {kind} {'of {sets}' * bool(sets)} {{rest}}"
    return " ".join(words.format(**said).split())


def _description(term: Term) -> str:
    if [part.symbol for part in term.parts] in (["it"], ["them", "all"], ["them"]):
        return term.parts[0].symbol
    number, ordinal, grouping = term.one(NUMBER), term.one("nth"), term.one("grouping")
    if number and term.has("each"):
        return f"{in_english(term.without('each'))} of each colour"
    is_plural = term.has("all", "some") or (number and number.value != 1)
    opening = "each" if term.has("each") else "the" * (term.has("all") or not (is_plural or number))
    adjectives = [part for part in term.parts if part.symbol in _ADJECTIVES - {"it", "them"}]
    after = term.all("trait", "place", "nearest", "farthest")
    endings = [name.words[-1] for name in term.all(NAME)]
    has_a_noun = grouping or not (is_plural and any(word[-1] == "s" for word in endings))
    is_a_shape = not grouping and endings[-1:] in (["cube"], ["bar"], ["cylinder"])
    noun = grouping.symbol if grouping else endings[-1] if is_a_shape else "block"
    words = [
        opening,
        in_english(number) if number else "",
        ordinal_word(int(ordinal.parts[0].value))
        if ordinal and ordinal.parts[0].value >= 1
        else "",
        *map(in_english, [*adjectives, *term.all(NAME)[: -1 if is_a_shape else None]]),
        noun + "s" * bool(is_plural) if has_a_noun else "",
        *map(in_english, after),
    ]
    return " ".join(filter(None, words))
