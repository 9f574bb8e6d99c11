"""NS-IF's semantic understanding: a transformers encoder with an action and an argument head."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from ros_blocks.inference.networks.adapters import add_adapters
from ros_blocks.inference.networks.encoder import OnABase
from ros_blocks.inference.networks.words import WordEmbedding, example_words, tensors
from ros_blocks.inference.tokens import Passages

# Stored weights have these sizes. language/labels.py and hints.py name the rows.
HINTS, ACTIONS = 7, 18
_WIDTH, _CONTEXT = 128, 192
# Weights that were also trained on orders about blocks hold these heads, which nothing reads.
_UNUSED_HEADS = ("word_head.", "relation_head.")


@dataclass(frozen=True)
class Verdicts:
    """Logits, a row for each step."""

    action: Tensor
    argument: Tensor


class Understanding(OnABase):
    """`arguments` are the classes that ALFRED's actions apply to. Rank 0 tunes the whole base."""

    in_int8 = ("base",)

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
        self.action_head = nn.Linear(2 * states, ACTIONS)
        self.argument_head = nn.Linear(2 * states, len(arguments))
        # Foretelling the neighbours' arguments keeps in a step's vector what TaskContext needs.
        self.neighbours_head = nn.Linear(2 * states, 2 * len(arguments))
        self.context = TaskContext(2 * states, len(arguments))

    @property
    def device(self) -> torch.device:
        return self.narrow.weight.device

    def load_state_dict(self, state_dict: Any, strict: bool = True, assign: bool = False) -> Any:
        used = {name: v for name, v in state_dict.items() if not name.startswith(_UNUSED_HEADS)}
        return super().load_state_dict(used, strict, assign)

    def examples(self, size: int) -> dict[str, tuple[np.ndarray, ...]]:
        words, rng = [example_words(size)], np.random.default_rng(0)
        spelt = *self.base.pieces.arrays(words), *self.letters.vocabulary.arrays(words)
        return {
            "read": (np.eye(size, HINTS, dtype=np.float32)[None], *spelt),
            "correct": (rng.random((size, self.action_head.in_features), np.float32),),
        }

    def read(self, hints: Tensor, *spelt: Tensor) -> tuple[Tensor, ...]:
        """For one sentence: its vector, and its Verdicts."""
        vectors = self._vectors(hints, spelt, [])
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
        """A vector for each sentence."""
        flags = pad_sequence(tensors(hints, self.device), batch_first=True)
        pieces = tensors(self.base.pieces.arrays(passages), self.device)
        return self._vectors(flags, [*pieces, *self.letters.spelt(passages)], passages)

    def _vectors(self, hints: Tensor, spelt: Sequence[Tensor], passages: Passages) -> Tensor:
        ids, owners, *groups = spelt
        places = torch.arange(hints.shape[1], device=hints.device)
        states = self.base(ids, owners, places, self.hint_embedding(hints))
        letters, is_word = self.letters(*groups)
        inputs = self.narrow(torch.cat([states, letters, hints], -1))
        return _pooled(torch.cat([states, both_ways(self.sequence, inputs, passages)], -1), is_word)

    def of_steps(self, vectors: Tensor) -> Verdicts:
        return Verdicts(self.action_head(vectors), self.argument_head(vectors))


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
