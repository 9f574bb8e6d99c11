"""The layers that the default network is built of."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.placement import geometry

HEADS = 4
NEVER = -1e4


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class SharedDropout(nn.Module):
    """Drops the same channels at every word or block. Drawing a full mask is a tenth of a step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        return values * nn.functional.dropout(torch.ones_like(values[:, :1]), self.rate)


class BlockAttention(nn.Module):
    """Blocks attend to the words and to each other, and learn where those others lie."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.word_norm, self.block_norm, self.last_norm = (nn.LayerNorm(width) for _ in range(3))
        self.word_query, self.word_merge = nn.Linear(width, width), nn.Linear(width, width)
        self.project = nn.Linear(width, 3 * width + HEADS * geometry.PAIR_FEATURES)
        self.merge = nn.Linear(width + HEADS * geometry.PAIR_FEATURES, width)
        self.think = perceptron(width, 2 * width, width)
        self.dropout = SharedDropout(dropout)

    def forward(self, blocks: Tensor, reading: Reading, present: Tensor) -> Tensor:
        width = blocks.shape[-1] // HEADS
        # Written out: torch's fused attention is several times slower to train on a CPU.
        asked = self.word_query(self.word_norm(blocks)).unflatten(-1, (HEADS, -1)).transpose(1, 2)
        scores = asked @ reading.keys.transpose(2, 3) / math.sqrt(width)
        heard = (
            scores.masked_fill(~reading.is_word[:, None, None], NEVER).softmax(-1) @ reading.values
        )
        blocks = blocks + self.dropout(self.word_merge(heard.transpose(1, 2).flatten(2)))

        projected = self.project(self.block_norm(blocks)).unflatten(-1, (HEADS, -1))
        query, key, value, sought = projected.split([width] * 3 + [geometry.PAIR_FEATURES], -1)
        scores = query.transpose(1, 2) @ key.permute(0, 2, 3, 1) / math.sqrt(width)
        scores = scores.transpose(1, 2) + sought @ reading.pairs.transpose(2, 3)
        weights = scores.masked_fill(~present[:, None, None], NEVER).softmax(-1)
        gathered = (weights.transpose(1, 2) @ value.transpose(1, 2)).transpose(1, 2)
        seen = torch.cat([gathered, weights @ reading.pairs], -1)
        blocks = blocks + self.dropout(self.merge(seen.flatten(2)))
        return blocks + self.dropout(self.think(self.last_norm(blocks)))


@dataclass(frozen=True)
class Reading:
    """The encoded sentence, and the blocks' offsets from each other."""

    keys: Tensor
    values: Tensor
    is_word: Tensor
    pairs: Tensor
