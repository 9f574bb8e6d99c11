"""Word vectors that degrade gently: a misspelt word keeps most of its letter groups."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn

PADDING, UNKNOWN = "<pad>", "<unknown>"
_LETTER_BUCKETS = 2048


@lru_cache(maxsize=65536)
def _letter_groups(word: str) -> tuple[int, ...]:
    marked = f"^{word}$"
    # crc32, because Python's own hash differs from one run to the next.
    return tuple(
        zlib.crc32(marked[start : start + 3].encode(errors="replace")) % _LETTER_BUCKETS
        for start in range(len(marked) - 2)
    )


class WordEmbedding(nn.Module):
    """A word's own vector, if it is in the vocabulary, plus the mean of its letter triples'."""

    def __init__(self, vocabulary: Sequence[str], width: int) -> None:
        super().__init__()
        self._row_of = {word: row for row, word in enumerate((UNKNOWN, PADDING, *vocabulary))}
        self.words = nn.Embedding(len(self._row_of), width)
        self.letters = nn.EmbeddingBag(_LETTER_BUCKETS, width, mode="mean")
        nn.init.normal_(self.words.weight, std=0.3)
        nn.init.normal_(self.letters.weight, std=0.3)

    def forward(self, sentences: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        """Vectors (batch, words, width), and a mask that is false on padding."""
        device = self.words.weight.device
        length = max(map(len, sentences))
        distinct = {PADDING: 0}
        places = [
            [distinct.setdefault(word, len(distinct)) for word in sentence]
            + [0] * (length - len(sentence))
            for sentence in sentences
        ]
        groups: list[int] = []
        starts = []
        for word in distinct:
            starts.append(len(groups))
            groups += _letter_groups(word)
        rows = torch.tensor([self._row_of.get(word, 0) for word in distinct], device=device)
        table = self.words(rows) + self.letters(
            torch.tensor(groups, device=device), torch.tensor(starts, device=device)
        )
        index = torch.tensor(places, device=device)
        return nn.functional.embedding(index, table), index > 0
