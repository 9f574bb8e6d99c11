"""The paper's network: which argument, which operation, and which block moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from ros_blocks.inference.networks.calibration import Calibration
from ros_blocks.inference.networks.words import example_words, tensors
from ros_blocks.research.paper.convolutions import CHANNELS, Convolutions
from ros_blocks.research.paper.grid import IDS, OPERATIONS, PADDING_ROW, WordRows, id_grid

_WIDTH, _KEEP, _ATTENTION = 128, 0.7, 10.0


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
        self.rows = WordRows(vocabulary)
        self.embedding = nn.Embedding(self.rows.count, _WIDTH, padding_idx=PADDING_ROW)
        self.source_embedding = nn.Embedding(self.rows.count, _WIDTH, padding_idx=PADDING_ROW)
        self.argument_reader = _Classifier(IDS)
        self.operation_reader = _Classifier(OPERATIONS)
        self.source_reader = _Classifier(IDS)
        self.basis = nn.Parameter(0.3 * torch.randn(OPERATIONS, CHANNELS))
        self.convolutions = Convolutions(layers)

    @property
    def device(self) -> torch.device:
        return self.basis.device

    def read(self, sentences: Sequence[Sequence[str]], block_counts: Sequence[int]) -> Reading:
        words = self.rows.of(sentences), np.array(block_counts)
        return self.read_rows(*tensors(words, self.device))

    def read_rows(self, words: Tensor, block_counts: Tensor) -> Reading:
        lengths, shared = (words != PADDING_ROW).sum(1), self.embedding(words)
        absent = torch.arange(IDS, device=self.device) >= block_counts[:, None]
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


class PaperModel(nn.Module):
    def __init__(self, vocabulary: Sequence[str], layers: int = 4) -> None:
        super().__init__()
        self.network = PaperNetwork(vocabulary, layers)
        self.calibration = Calibration(3)

    def examples(self, size: int) -> dict[str, tuple[np.ndarray, ...]]:
        world = id_grid(np.array([(size / 3, 0, 0.5, 1, 0)]), self.network.convolutions.layers)
        weights = (np.eye(1, count, dtype=np.float32) for count in (IDS, OPERATIONS))
        return {
            "read": (self.network.rows.of([example_words(size)]), np.array([size])),
            "pose": (world[None], *weights),
        }

    def read(self, words: Tensor, block_count: Tensor) -> tuple[Tensor, ...]:
        """For one sentence: the source, the two softmaxes and the confidence."""
        reading = self.network.read_rows(words, block_count)
        weights = reading.arguments[0].softmax(0), reading.operations[0].softmax(0)
        return reading.source[0].argmax(), *weights, self.calibration(chances_of(reading))[0]

    def pose(self, *inputs: Tensor) -> tuple[Tensor]:
        """The live form's shapes depend on the blocks, so it is the dense one that is exported."""
        return (self.network(*inputs, dense=True),)


def chances_of(reading: Reading) -> Tensor:
    """(B, 3): how sure each of the three classifiers is. The paper has no confidence of its own."""
    logits = reading.source, reading.arguments, reading.operations
    return torch.stack([part.softmax(1).amax(1) for part in logits], 1)
