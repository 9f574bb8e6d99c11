"""NS-IF's semantic understanding: a transformers encoder with an action and an argument head.

Further heads mark where steps start, which words describe which block, and what each stated
quantity measures.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from ros_blocks.inference.networks.adapters import add_adapters
from ros_blocks.inference.networks.encoder import OnABase
from ros_blocks.inference.networks.words import WordEmbedding, example_words, tensors
from ros_blocks.inference.tokens import Passages

# Stored weights have these sizes. language/labels.py and hints.py name the rows.
HINTS, ACTIONS, RELATIONS = 7, 18, 20
WORD_HEADS = {"link": 3, "meaning": 29, "role": 18, "start": 2, "use": 16}
"""`start` tells the first word of a block's description from the rest."""
_WIDTH, _CONTEXT = 128, 192
Span = tuple[int, int, int]
"""A step: its passage's row, its first word, and the end of its words."""


@dataclass(frozen=True)
class Verdicts:
    """Logits, a row for each step."""

    action: Tensor
    argument: Tensor
    relation: Tensor


class Understanding(OnABase):
    """`arguments` are the classes that ALFRED's actions apply to. Rank 0 tunes the whole base."""

    in_int8 = True

    def __init__(
        self, base: str, arguments: Sequence[str], rank: int, signature: float | None = None
    ) -> None:
        super().__init__(base, signature)
        self.arguments = tuple(arguments)
        if rank:
            add_adapters(self.base, rank)
        self.leave_out_frozen()
        self.hint_embedding = nn.Linear(HINTS, self.base.width, bias=False)
        nn.init.normal_(self.hint_embedding.weight, std=0.01)
        self.letters = WordEmbedding((), 32)
        self.narrow = nn.Linear(self.base.width + 32 + HINTS, _WIDTH)
        self.sequence = nn.LSTM(_WIDTH, _WIDTH, bidirectional=True, batch_first=True)
        states = self.base.width + 2 * _WIDTH
        self.word_head = nn.Linear(states, sum(WORD_HEADS.values()))
        self.action_head = nn.Linear(2 * states, ACTIONS)
        self.argument_head = nn.Linear(2 * states, len(arguments))
        self.relation_head = nn.Linear(2 * states, RELATIONS)
        # Foretelling the neighbours' arguments keeps in a step's vector what TaskContext needs.
        self.neighbours_head = nn.Linear(2 * states, 2 * len(arguments))
        self.context = TaskContext(2 * states, len(arguments))

    @property
    def device(self) -> torch.device:
        return self.narrow.weight.device

    def examples(self, size: int) -> dict[str, tuple[np.ndarray, ...]]:
        words, rng = [example_words(size)], np.random.default_rng(0)
        hints, width = np.eye(size, HINTS, dtype=np.float32)[None], self.word_head.in_features
        spelt = *self.base.pieces.arrays(words), *self.letters.vocabulary.arrays(words)
        return {
            "read": (hints, *spelt),
            "judge": (rng.random((1, size, width), np.float32), np.tri(size - 2, size, 2) > 0),
            "correct": (rng.random((size, 2 * width), np.float32),),
        }

    def read(self, hints: Tensor, *spelt: Tensor) -> tuple[Tensor, ...]:
        """For one passage: its words' states, and each word head's chances."""
        states = self._states(hints, spelt, [])
        return states, *(logits[0].softmax(1) for logits in self.of_words(states).values())

    def judge(self, states: Tensor, inside: Tensor) -> tuple[Tensor, ...]:
        """Each step's vector and Verdicts. `inside` (steps, words) tells which words are its."""
        vectors = _pooled(states, inside)
        return vectors, *vars(self.of_steps(vectors)).values()

    def correct(self, task: Tensor) -> tuple[Tensor, ...]:
        """Each step's action and argument logits. `task` has the goal's vector, and the steps'."""
        return tuple(
            part[0] for part in self.context.of_padded(task[None], self.alone(task)[None], [])
        )

    def alone(self, task: Tensor) -> Tensor:
        """For each of a task's vectors, its action logits and then its argument logits."""
        return torch.cat([self.action_head(task), self.argument_head(task)], 1)

    def encode(self, passages: Passages, hints: Sequence[np.ndarray]) -> Tensor:
        """(passages, words, states). Each word's state has seen its whole passage."""
        flags = pad_sequence(tensors(hints, self.device), batch_first=True)
        pieces = tensors(self.base.pieces.arrays(passages), self.device)
        return self._states(flags, [*pieces, *self.letters.spelt(passages)], passages)

    def _states(self, hints: Tensor, spelt: Sequence[Tensor], passages: Passages) -> Tensor:
        ids, owners, *letters = spelt
        places = torch.arange(hints.shape[1], device=hints.device)
        states = self.base(ids, owners, places, self.hint_embedding(hints))
        inputs = self.narrow(torch.cat([states, self.letters(*letters)[0], hints], -1))
        return torch.cat([states, both_ways(self.sequence, inputs, passages)], -1)

    def of_words(self, states: Tensor) -> dict[str, Tensor]:
        logits = self.word_head(states).split(list(WORD_HEADS.values()), -1)
        return dict(zip(WORD_HEADS, logits, strict=True))

    def pooled(self, states: Tensor, spans: Sequence[Span]) -> Tensor:
        """A vector for each step."""
        rows, starts, ends = torch.tensor(spans, device=self.device).unbind(1)
        places = torch.arange(states.shape[1], device=self.device)
        return _pooled(states[rows], (places >= starts[:, None]) & (places < ends[:, None]))

    def of_steps(self, vectors: Tensor) -> Verdicts:
        return Verdicts(
            self.action_head(vectors), self.argument_head(vectors), self.relation_head(vectors)
        )


def _pooled(states: Tensor, inside: Tensor) -> Tensor:
    weights = inside[..., None].float()
    mean = (states * weights).sum(1) / weights.sum(1)
    return torch.cat([mean, torch.where(inside[..., None], states, -10).amax(1)], -1)


class TaskContext(nn.Module):
    """Reads a task's goal and steps in turn, and corrects what each step says by itself."""

    def __init__(self, inputs: int, arguments: int) -> None:
        super().__init__()
        self.outputs = [ACTIONS, arguments]
        self.start = nn.Sequential(
            nn.LayerNorm(inputs), nn.Dropout(0.4), nn.Linear(inputs, _CONTEXT)
        )
        self.opinion = nn.Linear(sum(self.outputs), _CONTEXT)
        self.goal = nn.Linear(_CONTEXT, _CONTEXT)
        self.sequence = nn.LSTM(_CONTEXT, _CONTEXT, bidirectional=True, batch_first=True)
        self.head = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(3 * _CONTEXT, 2 * _CONTEXT),
            nn.GELU(),
            nn.Linear(2 * _CONTEXT, sum(self.outputs)),
        )

    def forward(self, tasks: Sequence[Tensor], alone: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Action and argument logits, each (tasks, steps, classes).

        A task has a vector for its goal and then for each step, and `alone` their own logits.
        """
        vectors, logits = (pad_sequence(list(part), batch_first=True) for part in (tasks, alone))
        return self.of_padded(vectors, logits, tasks)

    def of_padded(
        self, vectors: Tensor, logits: Tensor, tasks: Sequence[Tensor]
    ) -> tuple[Tensor, ...]:
        vectors = self.start(vectors)
        chances = torch.cat([part.softmax(-1) for part in logits.split(self.outputs, -1)], -1)
        vectors = vectors + 4 * self.opinion(chances)
        vectors = vectors + self.goal(vectors[:, :1])
        states = torch.cat([vectors, both_ways(self.sequence, vectors, tasks)], -1)
        return tuple(self.head(states)[:, 1:].split(self.outputs, -1))


def both_ways(layer: nn.LSTM, inputs: Tensor, rows: Sequence[Sequence | Tensor]) -> Tensor:
    """The layer's states, which padding must not reach. With no padding, `rows` may be []."""
    lengths = [len(row) for row in rows]
    if len(set(lengths)) < 2:
        return layer(inputs)[0]
    packed = pack_padded_sequence(inputs, torch.tensor(lengths), True, enforce_sorted=False)
    return pad_packed_sequence(layer(packed)[0], batch_first=True)[0]
