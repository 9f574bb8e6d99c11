"""What the parser trains on: words, the program that they say, and where its leaves stand."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ros_blocks.inference.tokens import Pieces, Vocabulary
from ros_blocks.language.derivation import CLOSE, COPIED, IMPLIED, SYMBOLS, steps_of
from ros_blocks.language.hints import HINTS, hints_for
from ros_blocks.language.parser import Tag
from ros_blocks.language.quantities import find_numbers
from ros_blocks.language.signatures import NAME, NUMBER, PROGRAM, SET
from ros_blocks.language.terms import SYMBOL_OF, Term

PADDING = -1
_ROW_OF = {symbol: row for row, symbol in enumerate(SYMBOLS)}
# No one word calls for these.
_OF_NO_WORD = {CLOSE, *COPIED, *IMPLIED, PROGRAM, SET}


@dataclass
class Word:
    text: str
    name: tuple[str, ...] = ()
    """What the program calls the name that this is part of."""
    starts: bool = False


@dataclass(frozen=True)
class Sample:
    words: tuple[str, ...]
    labels: Sequence[str]
    """The names of the blocks in view."""
    tags: list[Tag]
    steps: list[tuple[int, int, list[int]]]
    """The open symbol, the one to write, and the places of the words that it may copy."""


def sample_of(words: Sequence[Word], program: Term, labels: Sequence[str]) -> Sample | None:
    """None if the words lack something that the program copies."""
    texts, tags, steps = tuple(word.text for word in words), [Tag.NONE] * len(words), []
    written = list(steps_of(program))
    needed, met = Counter(str(one) for _, one in written), Counter[str]()
    amounts = [one for one in find_numbers(texts) if not words[one.start].name]
    for parent, one in written:
        symbol, places = one.symbol if isinstance(one, Term) else one, []
        if isinstance(one, Term) and symbol == NAME:
            for place, word in enumerate(words):
                if word.name == one.words:
                    tags[place] = Tag.STARTS_A_NAME if word.starts else Tag.CONTINUES_A_NAME
                    places += [place] * word.starts
        elif isinstance(one, Term):
            places = [
                found.end - 1
                for found in amounts
                if SYMBOL_OF[found.unit] == symbol and _are_equal(found.value, one.value)
                # "A" and "one" are seldom numbers, so no word is held to account for a 1.
                if (symbol, one.value) != (NUMBER, 1)
            ]
            for place in places:
                tags[place] = Tag.AMOUNT
            symbol = str(one) if not places and str(one) in IMPLIED else symbol
        if symbol in COPIED and not places:
            return None
        # As many mentions as uses are mostly in the same order.
        places = [places[met[str(one)]]] if len(places) == needed[str(one)] else places
        met[str(one)] += 1
        steps.append((_ROW_OF[parent], _ROW_OF[symbol], places))
    return Sample(texts, labels, tags, steps) if words else None


def _are_equal(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-4) or (math.isnan(a) and math.isnan(b))


def arrays_of(samples: Sequence[Sample], pieces: Pieces) -> list[np.ndarray]:
    """The tags, the symbols called for, the decoder's inputs, its answers, and what it copies;
    and then the encoder's inputs."""
    passages, count = [sample.words for sample in samples], len(samples)
    words, steps = max(map(len, passages)), max(len(sample.steps) for sample in samples)
    hints, tags = np.zeros((count, words, HINTS), np.float32), np.full((count, words), PADDING)
    called_for = np.zeros((count, len(SYMBOLS)), np.float32)
    last, answers = np.zeros((count, steps, 2), np.int64), np.full((count, steps), PADDING)
    copied = np.zeros((count, steps, words), bool)
    for row, sample in enumerate(samples):
        hints[row, : len(sample.words)] = hints_for(sample.words, sample.labels)
        tags[row, : len(sample.words)] = sample.tags
        parents, symbols, places = zip(*sample.steps, strict=True)
        answers[row, : len(symbols)] = symbols
        last[row, : len(symbols)] = list(zip((_ROW_OF[PROGRAM], *symbols), parents, strict=False))
        called_for[row, [one for one in symbols if SYMBOLS[one] not in _OF_NO_WORD]] = 1
        for step, some in enumerate(places):
            if some:
                copied[row, step, some] = True
    *letters, shares = Vocabulary(()).arrays(passages)
    # The shares are megabytes, too much to send between processes, and follow from their counts.
    spelt = *pieces.arrays(passages), *letters, np.count_nonzero(shares, 1)
    return [tags, called_for, last, answers, copied, hints, *spelt]
