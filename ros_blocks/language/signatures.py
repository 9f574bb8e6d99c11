"""The grammar of programs: each symbol's kind, and what it takes. docs/programs.md says more."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

PROGRAM, SET, NAME = "program", "set", "name"
NUMBER, LENGTH, ANGLE = "number", "length", "angle"
_MANY = 64

# A line is some symbols of a kind, and then their slots. A slot lists the kinds that it takes, and
# ends in ?, * or + unless it takes exactly one.
_GRAMMAR = {
    "root": "program: step+",
    "step": """
        put: set* shape? option* place* turn*
        be: set+ place+
        remove keep swap: set+
        unstack: set*
        reverse pick reply count which where height size: set
        whether: set place?
        distance: set+
        again: set?
        undo: number?
        more less: amount|angle?
        see help restart resume home otherside yes no stop incomplete vague remark cannot:
    """,
    "set": "set: reference* name* grouping? trait|place* ranking|way* ordinal? quantifier? number?",
    "reference": "it them other new old gone spare:",
    "grouping": "tower row structure:",
    "trait": """
        alone free ground:
        high level: number
        sized: length
        not in with over like: set+
    """,
    "ranking": """
        small large medium middle tall short outer final:
        nearest farthest: set
    """,
    "ordinal": "nth: number",
    "quantifier": "all each some:",
    "way": "left right front back top bottom:",
    "place": """
        on across under above below between around sides faces ends instead complete: set+
        near far: set+
        beside: set+ spacing?
        side: way+ set+ spacing*
        toward away: set amount?
        shift: way+ amount?
        edge half: way+
        was: set?
        described: set*
        centre corner corners table there:
    """,
    "spacing": "gap steps: way? amount",
    "amount": "little lot:",
    "shape": """
        tower row wall grid frame stairs pyramid triangle cross ring bridge group:
        letter_l letter_t letter_u letter_h letter_x:
        like: set+
    """,
    "option": """
        high long deep: number|length
        times: number
        upto: number|set
        going: way+
        gap: way? amount
        first last: set+
        topdown alternate matching per_colour per_size:
        largest_first smallest_first ascending descending rainbow:
    """,
    "turn": """
        cw ccw: angle|amount
        heading: angle
        aligned: set
        square:
    """,
}


@dataclass(frozen=True)
class Slot:
    kinds: str
    symbols: frozenset[str]
    least: int
    most: int


def _lines() -> list[tuple[str, str, list[str]]]:
    return [
        (kind, symbol, line.partition(":")[2].split())
        for kind, text in _GRAMMAR.items()
        for line in text.strip().splitlines()
        for symbol in line.partition(":")[0].split()
    ]


@cache
def of_kind(kind: str) -> frozenset[str]:
    leaves = {NUMBER, LENGTH} if kind == "amount" else {kind} & {NAME, NUMBER, LENGTH, ANGLE}
    return frozenset(leaves | {symbol for its, symbol, _ in _lines() if its == kind})


def _slot(text: str) -> Slot:
    kinds = text.rstrip("?*+")
    symbols = frozenset().union(*map(of_kind, kinds.split("|")))
    return Slot(kinds, symbols, int(text[-1] not in "?*"), _MANY if text[-1] in "*+" else 1)


SIGNATURES = {symbol: tuple(map(_slot, slots)) for _, symbol, slots in _lines()}
