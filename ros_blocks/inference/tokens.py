"""Words as the arrays that the networks read."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

PADDING, UNKNOWN = "<pad>", "<unknown>"
LETTER_BUCKETS = 2048
_PIECES_A_WORD = 6
Passages = Sequence[Sequence[str]]


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.row_of = {word: row for row, word in enumerate((UNKNOWN, PADDING, *words))}

    def arrays(self, passages: Passages) -> tuple[np.ndarray, ...]:
        """Each word's place among the distinct ones, 0 on padding; those words' rows; their letter
        groups; and the share that each group has in each of those words."""
        distinct = {PADDING: 0}
        places = np.zeros((len(passages), max(map(len, passages))), np.int64)
        for row, words in zip(places, passages, strict=True):
            row[: len(words)] = [distinct.setdefault(word, len(distinct)) for word in words]
        groups = list(map(_letter_groups, distinct))
        counts = np.array(list(map(len, groups)))
        shares = np.repeat(np.diag(1 / counts.clip(1)).astype(np.float32), counts, 1)
        rows = np.array([self.row_of.get(word, 0) for word in distinct])
        return places, rows, np.array([group for some in groups for group in some]), shares


@lru_cache(maxsize=65536)
def _letter_groups(word: str) -> tuple[int, ...]:
    marked = f"^{word}$"
    # crc32, because Python's own hash differs from one run to the next.
    return tuple(
        zlib.crc32(marked[start : start + 3].encode(errors="replace")) % LETTER_BUCKETS
        for start in range(len(marked) - 2)
    )


class Pieces:
    """A pretrained encoder's tokenizer. It puts `opening` and `closing` round a passage."""

    def __init__(
        self, tokenizer: str, opening: list[int], closing: list[int], unknown: int, longest: int
    ) -> None:
        self.stored = {name: value for name, value in locals().items() if name != "self"}
        self._tokenizer = Tokenizer.from_str(tokenizer)
        self._tokenizer.no_padding()
        self._opening, self._closing = opening, closing
        self._unknown, self._longest = unknown, longest
        self._pieces: dict[str, list[int]] = {}

    def arrays(self, passages: Passages) -> tuple[np.ndarray, np.ndarray]:
        """(passages, pieces): each piece's id, and its word's place; -1 for none, -2 on padding."""
        rows = [self._row(words) for words in passages]
        length = max(len(ids) for ids, _ in rows)
        ids = np.array([ids + [0] * (length - len(ids)) for ids, _ in rows])
        return ids, np.array([owners + [-2] * (length - len(owners)) for _, owners in rows])

    def is_a_word(self, word: str) -> bool:
        """Whether it is common enough to be in the base's vocabulary."""
        return len(self._pieces_of(word)) == 1

    def length_of(self, words: Sequence[str]) -> int:
        """In pieces, which is what takes time."""
        return len(self._row(words)[0])

    def words(self) -> list[str]:
        """The plain words in its vocabulary."""
        pieces = self._tokenizer.get_vocab()
        return sorted(
            word for word in pieces if word.isascii() and word.isalpha() and len(word) > 2
        )

    def _row(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """Piece ids, and for each the place of its word, or -1."""
        # A passage that is too long in pieces keeps every word, and fewer pieces of each.
        for most in range(_PIECES_A_WORD, 0, -1):
            pieces = [self._pieces_of(word)[:most] for word in words]
            ids = [*self._opening, *(piece for some in pieces for piece in some), *self._closing]
            if len(ids) <= self._longest:
                break
        owners = [place for place, some in enumerate(pieces) for _ in some]
        return ids, [-1] * len(self._opening) + owners + [-1] * len(self._closing)

    def _pieces_of(self, word: str) -> list[int]:
        if word not in self._pieces:
            if len(self._pieces) > 100_000:
                self._pieces.clear()
            pieces = self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
            self._pieces[word] = pieces or [self._unknown]
        return self._pieces[word]
