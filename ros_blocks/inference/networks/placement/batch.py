"""A sentence and a scene as the placement network reads them: no names, ids or units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ros_blocks.world.scene import Block, Scene

BLOCK_WORD = "<block>"
UNLINKED = -1


@dataclass(frozen=True)
class Question:
    """Lengths are in block lengths, and heights start at the lowest block's underside."""

    words: tuple[str, ...]
    links: tuple[int, ...]
    """For each word, the row of `blocks` that it names, or UNLINKED."""
    blocks: np.ndarray
    """A row a block: x, y, z of its centre, its size and its yaw."""
    half_extent: tuple[float, float]
    flat: bool


@dataclass(frozen=True)
class Units:
    """Converts between a scene's metres and the network's block lengths."""

    length: float
    ground: float

    @classmethod
    def of(cls, scene: Scene) -> Units:
        return cls(
            float(np.median([block.size for block in scene.blocks])),
            min(block.bottom for block in scene.blocks),
        )

    def to_lengths(self, position: ArrayLike) -> np.ndarray:
        return (np.asarray(position) - (0, 0, self.ground)) / self.length

    def to_metres(self, position: ArrayLike) -> np.ndarray:
        return np.asarray(position) * self.length + (0, 0, self.ground)


def ask(parts: Sequence[str | Block | None], scene: Scene, flat: bool) -> Question:
    """`parts` is the sentence with each name replaced by its block, or by None if absent."""
    units = Units.of(scene)
    row_of = {block.id: row for row, block in enumerate(scene.blocks)}
    rows = np.array([(*block.position, block.size, block.yaw) for block in scene.blocks])
    rows[:, :3] = units.to_lengths(rows[:, :3])
    rows[:, 3] /= units.length
    depth, width = scene.extent()
    return Question(
        words=tuple(part if isinstance(part, str) else BLOCK_WORD for part in parts),
        links=tuple(row_of[part.id] if isinstance(part, Block) else UNLINKED for part in parts),
        blocks=rows.astype(np.float32),
        half_extent=(depth / 2 / units.length, width / 2 / units.length),
        flat=flat,
    )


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
    def of(cls, questions: Sequence[Question], device: torch.device) -> Batch:
        most_blocks = max(len(question.blocks) for question in questions)
        most_words = max(len(question.words) for question in questions)
        blocks = np.zeros((len(questions), most_blocks, 5), np.float32)
        mentions = np.zeros((len(questions), most_blocks, most_words), np.float32)
        for index, question in enumerate(questions):
            blocks[index, : len(question.blocks)] = question.blocks
            for place, row in enumerate(question.links):
                if row != UNLINKED:
                    mentions[index, row, place] = 1
        table = torch.as_tensor(blocks, device=device)
        extents = [question.half_extent for question in questions]
        return cls(
            words=[question.words for question in questions],
            mentions=torch.as_tensor(mentions, device=device),
            position=table[..., :3],
            size=table[..., 3].clamp(min=0.01),
            yaw=table[..., 4],
            present=table[..., 3] > 0,
            half_extent=torch.tensor(extents, dtype=torch.float32, device=device),
            flat=torch.tensor([question.flat for question in questions], device=device),
        )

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
