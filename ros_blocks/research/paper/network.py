"""The paper's network: which argument, which operation, and which block moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from ros_blocks.research.paper.convolutions import CHANNELS, Convolutions
from ros_blocks.research.paper.grid import ID_WORDS, IDS, id_grid

OPERATIONS = 32
_WIDTH, _KEEP, _ATTENTION = 128, 0.7, 10.0
_PADDING, _UNKNOWN = 0, 1


@dataclass(frozen=True)
class Reading:
    """Logits, a row a sentence."""

    arguments: Tensor  # (B, IDS)
    operations: Tensor  # (B, OPERATIONS)
    source: Tensor  # (B, IDS)


class _Classifier(nn.Module):
    """A BiLSTM's two final states, then a linear layer."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.encoder = nn.LSTM(_WIDTH, _WIDTH, bidirectional=True, batch_first=True)
        self.dropout = nn.Dropout(1 - _KEEP)
        self.head = nn.Linear(2 * _WIDTH, classes)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        forwards, backwards = self.encoder(vectors)[0].split(_WIDTH, -1)
        last = forwards[torch.arange(len(lengths), device=lengths.device), lengths - 1]
        return self.head(self.dropout(torch.cat([last, backwards[:, 0]], -1)))


class PaperNetwork(nn.Module):
    def __init__(self, vocabulary: Sequence[str], layers: int = 4) -> None:
        super().__init__()
        self._row_of = {word: row for row, word in enumerate((*ID_WORDS, *vocabulary), 2)}
        self.embedding = nn.Embedding(len(self._row_of) + 2, _WIDTH, padding_idx=_PADDING)
        self.source_embedding = nn.Embedding(len(self._row_of) + 2, _WIDTH, padding_idx=_PADDING)
        self.argument_reader = _Classifier(IDS)
        self.operation_reader = _Classifier(OPERATIONS)
        self.source_reader = _Classifier(IDS)
        self.basis = nn.Parameter(0.3 * torch.randn(OPERATIONS, CHANNELS))
        self.convolutions = Convolutions(layers)

    @property
    def device(self) -> torch.device:
        return self.basis.device

    def read(self, sentences: Sequence[Sequence[str]], block_counts: Sequence[int]) -> Reading:
        """`sentences` are numbered, as `grid.numbered` leaves them."""
        longest = max(map(len, sentences))
        rows = [
            [self._row_of.get(word, _UNKNOWN) for word in words]
            + [_PADDING] * (longest - len(words))
            for words in sentences
        ]
        words = torch.tensor(rows, device=self.device)
        lengths, shared = (words != _PADDING).sum(1), self.embedding(words)
        absent = torch.arange(IDS, device=self.device) >= words.new_tensor(block_counts)[:, None]
        return Reading(
            self.argument_reader(shared, lengths).masked_fill(absent, -1e4),
            self.operation_reader(shared, lengths),
            self.source_reader(self.source_embedding(words), lengths).masked_fill(absent, -1e4),
        )

    def worlds(self, tables: Sequence[np.ndarray]) -> Tensor:
        """The ID tensors of `tables`, each the blocks of a Question."""
        grids = [id_grid(blocks, self.convolutions.layers) for blocks in tables]
        return torch.as_tensor(np.stack(grids), device=self.device)

    def forward(
        self, worlds: Tensor, arguments: Tensor, operations: Tensor, dense: bool = False
    ) -> Tensor:
        """x, y, z and yaw (B, 4), from weights over the ids and over the operations."""
        attention = pad(_ATTENTION * arguments, (1, 0)).gather(1, worlds.flatten(1))
        convolve = self.convolutions.dense if dense else self.convolutions.live
        return convolve(attention.view(worlds.shape), operations @ self.basis)
