"""What a message asks for, before anything in it is matched to a block: a tree of terms."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from ros_blocks.language.quantities import Unit, find_numbers
from ros_blocks.language.signatures import (
    ANGLE,
    LENGTH,
    NAME,
    NUMBER,
    PROGRAM,
    SET,
    SIGNATURES,
    of_kind,
)
from ros_blocks.language.words import split_words

SYMBOL_OF = {Unit.BLOCKS: NUMBER, Unit.METRES: LENGTH, Unit.RADIANS: ANGLE}
_TOKEN = re.compile(r'"[^"]*"|<[^<>]*>|[\w.]+\(?|\S')
# The order of these says something, as in "the second largest on the left".
_IN_THE_ORDER_SAID = frozenset({"step", "set", "name", "place", "turn", "number|set"})


@dataclass(frozen=True)
class Term:
    symbol: str
    parts: tuple[Term, ...] = ()
    words: tuple[str, ...] = ()
    """Of a name."""
    value: float = 0.0
    """Of a number, a length in metres, or an angle in radians. NaN if the words give no one."""
    span: range = field(default=range(0), compare=False)
    """Where in the message a name or an amount stands."""

    def all(self, *kinds: str) -> list[Term]:
        """The parts that have one of these symbols, or else are of one of these kinds."""
        wanted = _symbols_of(kinds)
        return [part for part in self.parts if part.symbol in wanted]

    def one(self, *kinds: str) -> Term | None:
        return next(iter(self.all(*kinds)), None)

    def has(self, *symbols: str) -> bool:
        return any(part.symbol in symbols for part in self.parts)

    def without(self, *symbols: str) -> Term:
        return Term(self.symbol, tuple(part for part in self.parts if part.symbol not in symbols))

    def walk(self) -> Iterator[Term]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def __str__(self) -> str:
        inner = " ".join(map(str, self.parts))
        if self.symbol == NAME:
            return f'"{" ".join(self.words)}"'
        if self.symbol in (NUMBER, LENGTH, ANGLE):
            unit = {LENGTH: " m", ANGLE: " rad"}.get(self.symbol, "")
            return f"<{self.value:g}{unit}>" if unit else f"{self.value:g}"
        if self.symbol == SET:
            return inner if [part.symbol for part in self.parts] == [NAME] else f"[{inner}]"
        if self.symbol == PROGRAM:
            return inner
        return f"{self.symbol}({inner})" if inner else self.symbol


@cache
def _symbols_of(kinds: tuple[str, ...]) -> set[str]:
    return {one for kind in kinds for one in ((kind,) if kind in SIGNATURES else of_kind(kind))}


IT = Term(SET, (Term("it"),))


def term(symbol: str, parts: Iterable[Term] = ()) -> Term:
    """Puts the parts in the grammar's order. Raises ValueError if they do not fit it."""
    if symbol not in SIGNATURES:
        raise ValueError(f"there is no {symbol}")
    slots = SIGNATURES[symbol]
    filled: list[list[Term]] = [[] for _ in slots]
    for part in parts:
        part = Term(SET, (part,)) if part.symbol == NAME and symbol != SET else part
        rows = [row for row, slot in enumerate(slots) if part.symbol in slot.symbols]
        if not rows:
            raise ValueError(f"{symbol} takes no {part}")
        filled[rows[0]].append(part)
    for slot, some in zip(slots, filled, strict=True):
        if slot.kinds not in _IN_THE_ORDER_SAID:
            some[:] = sorted(dict.fromkeys(some), key=lambda part: part.symbol)
        if not slot.least <= len(some) <= slot.most:
            raise ValueError(f"{symbol} has {len(some)} of {slot.kinds}")
    return Term(symbol, tuple(part for some in filled for part in some))


def parse_program(text: str) -> Term:
    """The reverse of `str`. An amount may be in any words, between < and >."""
    open_terms: list[tuple[str, list[Term]]] = [(PROGRAM, [])]
    for token in _TOKEN.findall(text):
        if token == "[" or token.endswith("("):
            open_terms.append((token[:-1] or SET, []))
        elif token in ")]":
            symbol, parts = open_terms.pop()
            if not open_terms or (symbol == SET) != (token == "]"):
                raise ValueError(f"a {token} closes nothing")
            open_terms[-1][1].append(term(symbol, parts))
        else:
            open_terms[-1][1].append(_leaf(token))
    if open_terms[1:]:
        raise ValueError(f"{open_terms[-1][0]} is not closed")
    return term(*open_terms[0])


def _leaf(token: str) -> Term:
    if token[0] == '"':
        return Term(NAME, words=split_words(token[1:-1]))
    if token[0] != "<" and not token[0].isdigit():
        return term(token)
    found = find_numbers(split_words(token.strip("<>")))
    if not found:
        raise ValueError(f"{token} is no amount")
    return Term(SYMBOL_OF[found[-1].unit], value=found[-1].value)
