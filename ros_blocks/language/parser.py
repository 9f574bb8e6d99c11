"""Reads a message into its best few programs."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np

from ros_blocks.inference.runtime import Network
from ros_blocks.inference.tokens import Vocabulary
from ros_blocks.inference.weights import share_a_base
from ros_blocks.io.settings import Settings
from ros_blocks.language.clauses import MOST_NAMES, read_in_parts
from ros_blocks.language.derivation import COPIED, Derivation
from ros_blocks.language.hints import hints_for
from ros_blocks.language.quantities import find_numbers
from ros_blocks.language.readings import Parse, Reading, as_one_move, is_described
from ros_blocks.language.signatures import NAME, NUMBER, PROGRAM
from ros_blocks.language.terms import SYMBOL_OF, Term

# A rival is followed to its end if it is at least this share as likely as the best reading.
_RIVAL, _MOST_READINGS = 0.02, 8
# A word that is this sure to call for a symbol must get it.
_CALLS_FOR = 0.95
# A message with so many names is also read in parts, unless its best reading is this sure.
_LONG, _SURE = 5, 0.9


class Tag(IntEnum):
    NONE = 0
    STARTS_A_NAME = 1
    CONTINUES_A_NAME = 2
    AMOUNT = 3


class Parser:
    def __init__(self, settings: Settings) -> None:
        definition = "ros_blocks.inference.networks.parser:ParserNetwork"
        # A user's own `names` may stand on another encoder, and language_base is then that one.
        base = settings.language_base if share_a_base("parser", "names", settings.models) else ""
        self.network = Network(definition, "parser", settings, base)
        self.symbols: list[str] = self.network.arguments["symbols"]
        self.row_of = {symbol: row for row, symbol in enumerate(self.symbols)}
        self.mask_of = lru_cache(4096)(
            lambda some: np.array([s in some for s in self.symbols], "f")
        )

    def parse(self, words: Sequence[str], labels: Sequence[str]) -> Parse:
        """`labels` are the names of the blocks in view."""
        search = self._search(words, labels)
        names = [name.span[0] for name in search.names]
        readings = search.readings() if len(names) <= 2 * MOST_NAMES else ()
        chance = max((one.chance for one in readings if not one.left_out), default=0)
        # Talking one block to its place repeats a few names, and is no list.
        is_one_move = any(is_described(one.program) for one in readings[:1])
        if len(set(search.names) if is_one_move else names) >= _LONG and chance < _SURE:
            in_parts = read_in_parts(words, names, lambda w: self._search(w, labels).readings())
            readings = (in_parts,) if in_parts and in_parts.chance > chance else readings
        return Parse(tuple(words), search.names, readings)

    def _search(self, words: Sequence[str], labels: Sequence[str]) -> _Search:
        spelt = *self.network.pieces.arrays([words]), *Vocabulary(()).arrays([words])
        outputs = self.network.run("read", hints_for(words, labels)[None], *spelt)
        return _Search(self, tuple(words), *outputs)


@dataclass(frozen=True)
class _Choice:
    """What may be written next, and the chance of all that is then written."""

    chance: float
    after: Derivation
    written: str | Term
    copied: np.ndarray
    state: np.ndarray


class _Search:
    """Writes the likeliest program to its end, and then starts again from the best choice left."""

    def __init__(
        self,
        parser: Parser,
        words: tuple[str, ...],
        tags: np.ndarray,
        evoked: np.ndarray,
        state: np.ndarray,
        *memory: np.ndarray,
    ) -> None:
        self._parser, self._words, self._evoked = parser, words, evoked
        self._tags: list[int] = tags.argmax(1).tolist()
        self._state, self._memory = state, memory
        self._nothing = np.zeros((1, 1, len(words)), np.float32)
        self._amounts = {
            found.end - 1: Term(
                SYMBOL_OF[found.unit], value=found.value, span=range(found.start, found.end)
            )
            for found in find_numbers(words)
        }
        starts = (place for place, tag in enumerate(self._tags) if tag == Tag.STARTS_A_NAME)
        self.names = tuple(map(self._name_at, starts))

    def readings(self) -> tuple[Reading, ...]:
        found: dict[Term, float] = defaultdict(float)
        waiting: list[tuple[float, int, _Choice | None]] = [(-1.0, 0, None)]
        serials = itertools.count(1)
        for _ in range(_MOST_READINGS):
            least = _RIVAL * max(found.values(), default=0)
            if not waiting or -waiting[0][0] < least:
                break
            choice = heapq.heappop(waiting)[2]
            for _ in range(24 + 3 * len(self._words)):
                derivation = choice.after.then(choice.written) if choice else Derivation()
                if isinstance(derivation, Term):
                    found[as_one_move(derivation)] += choice.chance if choice else 0
                    break
                choice, *others = sorted(self._next(choice, derivation), key=lambda c: -c.chance)
                for other in others:
                    heapq.heappush(waiting, (-other.chance, next(serials), other))
                if choice.chance < least:
                    break
        best = sorted(found.items(), key=lambda pair: -pair[1])
        return tuple(Reading(program, chance, self._left_out(program)) for program, chance in best)

    def _next(self, last: _Choice | None, derivation: Derivation) -> Iterator[_Choice]:
        parser, written = self._parser, last.written if last else PROGRAM
        rows = [
            parser.row_of[getattr(written, "symbol", written)],
            parser.row_of[derivation.symbol],
        ]
        before = (last.copied, last.state) if last else (self._nothing, self._state)
        symbols, words, state = parser.network.run(
            "write", np.array([[rows]]), *before, *self._memory
        )
        symbols = (symbols + 1e-9) * parser.mask_of(derivation.allowed)
        so_far = last.chance if last else 1.0
        for row in (symbols >= _RIVAL * symbols.max()).nonzero()[0].tolist():
            symbol, chance = parser.symbols[row], so_far * float(symbols[row])
            if symbol not in COPIED:
                yield _Choice(chance, derivation, symbol, self._nothing, state)
                continue
            # A name that is said twice is the same name, whichever mention is pointed at.
            places = defaultdict(list)
            for place in (words >= _RIVAL * words.max()).nonzero()[0].tolist():
                places[self._leaf(symbol, place)].append(place)
            for leaf, some in places.items():
                copied, share = np.zeros_like(self._nothing), float(words[some].sum())
                copied[0, 0, some] = words[some] / share
                likeliest = self._leaf(symbol, int(copied.argmax()))
                yield _Choice(
                    chance * share * bool(leaf.span), derivation, likeliest, copied, state
                )

    def _leaf(self, symbol: str, place: int) -> Term:
        """With no span, if no such thing stands there."""
        leaf = self._name_at(place) if symbol == NAME else self._amounts.get(place)
        return leaf if leaf and leaf.symbol == symbol else Term(symbol)

    def _name_at(self, start: int) -> Term:
        end = start + 1
        while self._tags[end : end + 1] == [Tag.CONTINUES_A_NAME]:
            end += 1
        return Term(NAME, words=self._words[start:end], span=range(start, end))

    def _left_out(self, program: Term) -> str:
        """Heads that never saw the program say which names, amounts and symbols it must have."""
        terms = list(program.walk())
        amounts = (
            amount
            for place, amount in self._amounts.items()
            if amount.symbol != NUMBER or self._tags[place] == Tag.AMOUNT
        )
        named = {place for name in self.names for place in name.span}
        for leaf in (*self.names, *(one for one in amounts if one.span[-1] not in named)):
            if leaf not in terms:
                return " ".join(self._words[place] for place in leaf.span)
        if amount := self._crossed(terms):
            return " ".join(self._words[place] for place in amount.span)
        absent = 1 - self._parser.mask_of(frozenset({one.symbol for one in terms}))
        unmet = (self._evoked * absent).max(1)
        return self._words[unmet.argmax()] if unmet.max() > _CALLS_FOR else ""

    def _crossed(self, terms: Sequence[Term]) -> Term | None:
        """An amount that has another's part. In "3 wide, 2 high", both come in the same order."""
        for parent in terms:
            said = []
            for part in parent.parts:
                evoked = self._evoked[:, self._parser.row_of[part.symbol]]
                if [one.symbol for one in part.parts] == [NUMBER] and (evoked > 0.5).sum() == 1:
                    said.append((evoked.argmax(), part.parts[0]))
            for (word, amount), (later, other) in itertools.permutations(said, 2):
                if word < later and amount != other and amount.span.start > other.span.start:
                    return amount
        return None
