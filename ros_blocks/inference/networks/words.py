"""Word vectors that degrade gently: a misspelt word keeps most of its letter groups."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ros_blocks.inference.tokens import LETTER_BUCKETS, Passages, Vocabulary


class WordEmbedding(nn.Module):
    """A word's own vector, if it is in the vocabulary, plus the mean of its letter triples'."""

    def __init__(self, vocabulary: Sequence[str], width: int) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(vocabulary)
        self.words = nn.Embedding(len(self.vocabulary.row_of), width)
        self.letters = nn.Embedding(LETTER_BUCKETS, width)
        nn.init.normal_(self.words.weight, std=0.3)
        nn.init.normal_(self.letters.weight, std=0.3)

    def spelt(self, passages: Passages) -> list[Tensor]:
        """The inputs of `forward`."""
        return tensors(self.vocabulary.arrays(passages), self.words.weight.device)

    def forward(
        self, places: Tensor, rows: Tensor, groups: Tensor, shares: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Vectors (passages, words, width), and a mask that is false on padding."""
        table = self.words(rows) + shares @ self.letters(groups)
        return nn.functional.embedding(places, table), places > 0


def example_words(size: int) -> tuple[str, ...]:
    """For a network's `examples`."""
    return tuple("put the crimson cube slightly to the left of blue".split()[:size])


def tensors(arrays: Iterable[np.ndarray], device: torch.device | str) -> list[torch.Tensor]:
    return [torch.as_tensor(array, device=device) for array in arrays]
