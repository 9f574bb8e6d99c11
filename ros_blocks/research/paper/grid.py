"""The paper's world: a tensor of block ids over a board of 2 m, with blocks of 15.24 cm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ros_blocks.inference.questions import BLOCK_WORD, UNLINKED, Question

IDS, CELLS, OPERATIONS = 20, 64, 32
PADDING_ROW, _UNKNOWN_ROW = 0, 1
METRE = 1 / 0.1524
"""In block lengths."""
CELL, LAYER = 2 * METRE / CELLS, METRE / 2
CENTRES = ((np.arange(CELLS) + 0.5) * CELL - METRE).astype(np.float32)
ID_WORDS = tuple(f"<block {number}>" for number in range(1, IDS + 1))


class WordRows:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._row_of = {word: row for row, word in enumerate((*ID_WORDS, *vocabulary), 2)}
        self.count = len(self._row_of) + 2

    def of(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        """`sentences` are as `numbered` leaves them."""
        rows = np.full((len(sentences), max(map(len, sentences))), PADDING_ROW)
        for row, words in zip(rows, sentences, strict=True):
            row[: len(words)] = [self._row_of.get(word, _UNKNOWN_ROW) for word in words]
        return rows


def numbered(question: Question) -> tuple[Question, list[int]]:
    """Hands out the ids in order of mention, and puts each id's own word in place of its name.

    Also returns the row that each id had in `question`.
    """
    named = [row for row in question.links if row != UNLINKED]
    rows = list(dict.fromkeys([*named, *range(len(question.blocks))]))[:IDS]
    links = tuple(rows.index(row) if row in rows else UNLINKED for row in question.links)
    words = tuple(
        ID_WORDS[row] if word == BLOCK_WORD and row != UNLINKED else word
        for word, row in zip(question.words, links, strict=True)
    )
    return replace(question, words=words, links=links, blocks=question.blocks[rows]), rows


def id_grid(blocks: np.ndarray, layers: int) -> np.ndarray:
    """Layers × rows × columns. Row k of `blocks` has id k + 1, and a higher block overwrites."""
    ids = np.zeros((layers, CELLS, CELLS), np.int64)
    for row in np.argsort(blocks[:, 2], kind="stable").tolist():
        x, y, z, size, yaw = blocks[row].tolist()
        rows, columns = _span(x, size), _span(y, size)
        along, across = CENTRES[rows, None] - x, CENTRES[columns] - y
        cos, sin = math.cos(yaw), math.sin(yaw)
        reach = np.maximum(np.abs(along * cos + across * sin), np.abs(across * cos - along * sin))
        ids[min(max(int(z / LAYER), 0), layers - 1), rows, columns][reach < size / 2] = row + 1
    return ids


def board_centre(arguments: np.ndarray) -> np.ndarray:
    """A real table may be larger than the board, which then moves to the blocks that matter."""
    places = arguments[:, :2]
    if len(places) == 0 or np.abs(places).max() < METRE + 0.25:
        return np.zeros(2, np.float32)
    return (places.min(0) + places.max(0)) / 2


def _span(centre: float, size: float) -> slice:
    first, last = ((centre + METRE + side * 0.71 * size) / CELL for side in (-1, 1))
    return slice(max(0, int(first)), max(0, int(last) + 1))
