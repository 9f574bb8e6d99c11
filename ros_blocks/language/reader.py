"""Reads a sentence: what kind of request it is, and which of its words name blocks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import torch
from torch import Tensor, nn

from ros_blocks.language.embedding import WordEmbedding

HINTS_PER_WORD = 4


class Action(Enum):
    MOVE = 0
    ROTATE = 1
    STOP = 2
    SEVERAL_MOVES = 3
    NO_DESTINATION = 4
    NOT_AN_ORDER = 5


class Tag(Enum):
    """A word's part in naming a block. Those after the name's own tell like blocks apart."""

    OTHER = 0
    NAME = 1
    NAME_GOES_ON = 2
    SMALL = 3
    LARGE = 4
    LEFT = 5
    RIGHT = 6
    NEAR = 7
    FAR = 8


@dataclass(frozen=True)
class Mention:
    """The words that name one block, such as "burger king" or "small red"."""

    name: tuple[str, ...]
    qualifiers: tuple[Tag, ...] = ()

    def __str__(self) -> str:
        return " ".join([*(tag.name.lower() for tag in self.qualifiers), *self.name])


@dataclass(frozen=True)
class Step:
    action: Action
    confidence: float
    parts: tuple[str | Mention, ...]
    """The sentence, with a Mention in place of each block's name."""

    @property
    def mentions(self) -> list[Mention]:
        return [part for part in self.parts if isinstance(part, Mention)]


class Reader(nn.Module):
    """A BiLSTM with an action head on the sentence and an argument head on each word.

    Beside each word it reads hints: how much the word resembles a label in the scene. So
    a name needs no training, and a name-like word with no such label is still marked.
    """

    def __init__(self, vocabulary: Sequence[str], width: int = 96) -> None:
        super().__init__()
        self.embedding = WordEmbedding(vocabulary, width)
        self.hint_embedding = nn.Linear(HINTS_PER_WORD, width)
        self.dropout = nn.Dropout(0.2)
        self.encoder = nn.LSTM(width, width, num_layers=2, bidirectional=True, batch_first=True)
        self.action_head = nn.Linear(2 * width, len(Action))
        self.argument_head = nn.Linear(2 * width, len(Tag))

    def forward(self, sentences: Sequence[Sequence[str]], hints: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of the action (batch, actions) and of the tags (batch, words, tags)."""
        vectors, is_word = self.embedding(sentences)
        states, _ = self.encoder(self.dropout(vectors) + self.hint_embedding(hints))
        states = self.dropout(states)
        sentence = states.masked_fill(~is_word[..., None], -1).amax(1)
        return self.action_head(sentence), self.argument_head(states)

    @torch.inference_mode()
    def read(self, words: Sequence[str], hints: Tensor) -> Step:
        action_logits, tag_logits = self([words], hints[None])
        confidence, action = action_logits[0].softmax(0).max(0)
        tags = [Tag(tag) for tag in tag_logits[0].argmax(1).tolist()]
        # A name's own word is no qualifier, as "left" is none in a block called "left bracket".
        starts, continues = hints[:, :2].T.tolist()
        for place in range(1, len(words)):
            if continues[place] and tags[place] is not Tag.OTHER:
                tags[place] = Tag.NAME_GOES_ON
                tags[place - 1] = Tag.NAME if starts[place - 1] else Tag.NAME_GOES_ON
        return Step(Action(int(action)), float(confidence), gather_mentions(words, tags))


def gather_mentions(words: Sequence[str], tags: Sequence[Tag]) -> tuple[str | Mention, ...]:
    """Joins each name's words, and the qualifiers just before it, into one Mention."""
    parts: list[str | Mention] = []
    waiting: list[tuple[str, Tag]] = []
    for word, tag in zip(words, tags, strict=True):
        last = parts[-1] if parts and not waiting else None
        if tag is Tag.NAME_GOES_ON and isinstance(last, Mention):
            parts[-1] = Mention((*last.name, word), last.qualifiers)
        elif tag in (Tag.NAME, Tag.NAME_GOES_ON):
            parts.append(Mention((word,), tuple(dict.fromkeys(tag for _, tag in waiting))))
            waiting = []
        elif tag is Tag.OTHER:
            parts += [*(held for held, _ in waiting), word]
            waiting = []
        else:
            waiting.append((word, tag))
    return (*parts, *(held for held, _ in waiting))
