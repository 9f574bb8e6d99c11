"""A program as the decoder writes it: a symbol at a time, and only what the grammar allows next."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ros_blocks.language.signatures import (
    ANGLE,
    LENGTH,
    NAME,
    NUMBER,
    PROGRAM,
    SET,
    SIGNATURES,
)
from ros_blocks.language.terms import Term, term

CLOSE = ")"
COPIED = (NAME, NUMBER, LENGTH, ANGLE)
"""These point at a word of the message."""
IMPLIED = ("1", "2", "3", "4")
"""Numbers that need not be in the message, as in "a" and "both"."""
SYMBOLS = (CLOSE, *COPIED, *IMPLIED, *SIGNATURES)


@dataclass(frozen=True)
class Derivation:
    """The innermost term that is still open. `filled` of its parts are in its `slot`."""

    symbol: str = PROGRAM
    parts: tuple[Term, ...] = ()
    slot: int = 0
    filled: int = 0
    outer: Derivation | None = None

    @property
    def allowed(self) -> frozenset[str]:
        return _allowed(self.symbol, self.slot, self.filled)

    def then(self, next_one: str | Term) -> Derivation | Term:
        """After a symbol, or a copied leaf. Once the program is closed, the program."""
        if isinstance(next_one, Term):
            return self._with(next_one)
        if next_one in IMPLIED:
            return self._with(Term(NUMBER, value=int(next_one)))
        if next_one != CLOSE and SIGNATURES[next_one]:
            return Derivation(next_one, outer=self)
        if next_one != CLOSE:
            return self._with(Term(next_one))
        closed = term(self.symbol, self.parts)
        return self.outer._with(closed) if self.outer else closed

    def _with(self, part: Term) -> Derivation | Term:
        symbol = SET if part.symbol == NAME and self.symbol != SET else part.symbol
        slot = next(k for k, one in enumerate(SIGNATURES[self.symbol]) if symbol in one.symbols)
        filled = 1 + self.filled * (slot == self.slot)
        longer = Derivation(self.symbol, (*self.parts, part), slot, filled, self.outer)
        return longer.then(CLOSE) if longer.allowed == {CLOSE} else longer


@cache
def _allowed(symbol: str, slot: int, filled: int) -> frozenset[str]:
    allowed: set[str] = set()
    for one in SIGNATURES[symbol][slot:]:
        allowed |= one.symbols if filled < one.most else set()
        if filled < one.least:
            break
        filled = 0
    else:
        allowed.add(CLOSE)
    # A name by itself stands for the set that has only that name.
    return frozenset(allowed.union([NAME] * (SET in allowed), IMPLIED * (NUMBER in allowed)))


def steps_of(program: Term) -> Iterator[tuple[str, str | Term]]:
    """What the decoder must write, each with the symbol of the term that it is written in."""
    derivation: Derivation | Term = Derivation()

    def written(one: Term) -> Iterator[tuple[str, str | Term]]:
        nonlocal derivation
        assert isinstance(derivation, Derivation)
        one = one.parts[0] if one.symbol == SET and [p.symbol for p in one.parts] == [NAME] else one
        outer, head = derivation, one if one.symbol in COPIED else one.symbol
        if one is not program:
            yield outer.symbol, head
            derivation = outer.then(head)
        for part in one.parts:
            yield from written(part)
        is_open = isinstance(derivation, Derivation) and (
            derivation.outer is outer or one is program
        )
        if is_open and isinstance(derivation, Derivation):
            yield derivation.symbol, CLOSE
            derivation = derivation.then(CLOSE)

    return written(program)
