"""Questions as tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ros_blocks.inference.networks.words import tensors
from ros_blocks.inference.questions import Question, table_arrays


@dataclass(frozen=True)
class Batch:
    """Questions padded to one shape. B questions, T words, N blocks."""

    words: list[tuple[str, ...]]
    mentions: Tensor  # (B, N, T): 1 where the word names the block
    position: Tensor  # (B, N, 3)
    size: Tensor  # (B, N)
    yaw: Tensor  # (B, N)
    present: Tensor  # (B, N): false on padding
    half_extent: Tensor  # (B, 2)
    flat: Tensor  # (B,)

    @classmethod
    def of(cls, questions: Sequence[Question], device: torch.device | str) -> Batch:
        table = cls.of_table(*tensors(table_arrays(questions), device))
        return replace(table, words=[question.words for question in questions])

    @classmethod
    def of_table(cls, mentions: Tensor, blocks: Tensor, half_extent: Tensor, flat: Tensor) -> Batch:
        position, size, yaw = blocks[..., :3], blocks[..., 3], blocks[..., 4]
        return cls([], mentions, position, size.clamp(min=0.01), yaw, size > 0, half_extent, flat)

    @property
    def named(self) -> Tensor:
        return self.mentions.sum(2) > 0

    def is_row(self, rows: Tensor) -> Tensor:
        """(B, N): true at each question's own one of `rows` (B,)."""
        return torch.arange(self.size.shape[1], device=rows.device) == rows[:, None]

    def offsets_to(self, place: Tensor, source: Tensor) -> Tensor:
        """(B, N, 3): from each block to `place` (B, 3). At 1, block `source` would touch it."""
        contact = (self.size + take(self.size, source)[:, None]) / 2
        return (place[:, None] - self.position) / contact[..., None]


def take(table: Tensor, rows: Tensor) -> Tensor:
    """For each question b, `table[b, rows[b]]`."""
    questions = torch.arange(len(table), device=table.device)
    return table[questions.view(-1, *[1] * (rows.dim() - 1)), rows]
