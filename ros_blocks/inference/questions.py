"""A sentence and a scene as the placement networks read them: no names, ids or units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.world.scene import Block, Scene

BLOCK_WORD = "<block>"
UNLINKED = -1
ARGUMENTS = 5
"""The default network applies its operations to this many blocks, present or not."""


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


def table_arrays(questions: Sequence[Question], fewest_blocks: int = 0) -> tuple[np.ndarray, ...]:
    """The mentions, blocks, half extents and flatness of a Batch."""
    most_blocks = max(fewest_blocks, *(len(question.blocks) for question in questions))
    most_words = max(len(question.words) for question in questions)
    blocks = np.zeros((len(questions), most_blocks, 5), np.float32)
    mentions = np.zeros((len(questions), most_blocks, most_words), np.float32)
    for index, question in enumerate(questions):
        blocks[index, : len(question.blocks)] = question.blocks
        for place, row in enumerate(question.links):
            if row != UNLINKED:
                mentions[index, row, place] = 1
    extents = np.array([question.half_extent for question in questions], np.float32)
    return mentions, blocks, extents, np.array([question.flat for question in questions])
