"""NS-IF's language encoder, subtask updater, action decoder and progress monitor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from ros_blocks.inference.networks.understanding import both_ways
from ros_blocks.inference.networks.words import WordEmbedding, example_words
from ros_blocks.inference.tokens import Passages
from ros_blocks.research.nsif.choices import DECODER, Primitive, Task

_WORD, _LANGUAGE, _FEATURES = 32, 100, 512
_SYMBOL, _NARROW = 16, 64


@dataclass(frozen=True)
class State:
    """Of a batch of errands, between two decisions."""

    words: Tensor
    is_word: Tensor
    high_level: Tensor
    """(errands, subtasks, symbol): E(b)."""
    last_subtask: Tensor
    subtask: Tensor
    """(errands, subtasks): p(s)."""
    memory: tuple[Tensor, Tensor]
    primitive: Tensor
    """The last one chosen."""


@dataclass(frozen=True)
class Outputs:
    primitive: Tensor
    progress: Tensor
    """t/T, and the share of subtasks done."""
    wanted: Tensor
    """Without symbols: the word vector of the block to select."""
    shift: Tensor
    """The updater's logits: the subtask falls back by one, stays, or goes on by one."""


class PolicyNetwork(nn.Module):
    """Without `symbolic` it is the baseline, which gets no subtask, action or argument."""

    def __init__(self, vocabulary: Sequence[str], symbolic: bool) -> None:
        super().__init__()
        self.symbolic = symbolic
        self.word_embedding = WordEmbedding(vocabulary, _WORD)
        self.encoder = nn.LSTM(_WORD, _LANGUAGE, bidirectional=True, batch_first=True)
        self.narrow = nn.Linear(2 * _LANGUAGE + _WORD, _NARROW)
        self.query = nn.Linear(DECODER, _NARROW)
        # Training sets these, since views differ little beside what they all share.
        self.feature_mean = nn.Parameter(torch.zeros(_FEATURES), requires_grad=False)
        self.feature_spread = nn.Parameter(torch.ones(_FEATURES), requires_grad=False)
        self.sight = nn.Sequential(nn.Dropout(0.3), nn.Linear(_FEATURES, _NARROW), nn.GELU())
        self.primitive_embedding = nn.Embedding(len(Primitive) + 1, _SYMBOL)
        self.high_level_embedding = nn.Embedding(len(Primitive), _SYMBOL)
        self.updater = nn.Sequential(
            nn.Linear(_NARROW + 2 * _SYMBOL, _NARROW), nn.GELU(), nn.Linear(_NARROW, 3)
        )
        self.decoder = nn.LSTMCell(2 * _SYMBOL + 2 * _NARROW, DECODER)
        self.dropout = nn.Dropout(0.3)
        self.primitive_head = nn.Linear(DECODER, len(Primitive))
        self.progress_heads = nn.Linear(DECODER, 2)
        self.wanted_head = nn.Linear(_NARROW, _WORD)

    def examples(self, size: int) -> dict[str, tuple[np.ndarray, ...]]:
        spelt = self.word_embedding.vocabulary.arrays
        subtask, seen = np.eye(1, size, dtype=np.float32), np.ones((1, _FEATURES), np.float32)
        state = subtask, np.zeros((2, 1, DECODER), np.float32), np.array([len(Primitive)])
        words = *spelt([example_words(size)]), *spelt([example_words(size - 2)])
        return {"decide": (*state, seen, 0 * subtask, *words)}

    def decide(
        self,
        subtask: Tensor,
        memory: Tensor,
        primitive: Tensor,
        features: Tensor,
        given: Tensor,
        *spelt: Tensor,
    ) -> tuple[Tensor, ...]:
        """One decision of one task: the next three inputs, the progress and the labels' scores.

        `spelt` holds the instruction and then the labels. `given` is all 0, or the true subtask.
        """
        start = self._begin(spelt[:4], [], torch.ones_like(subtask).sum(1).long() - 1, subtask)
        state = replace(start, memory=(memory[0], memory[1]), primitive=primitive)
        state, outputs = self.step(state, features, given)
        carried = state.subtask, torch.stack(state.memory), outputs.primitive.argmax(1)
        return *carried, outputs.progress[0], self.label_scores(outputs.wanted, spelt[4:])[0]

    def begin(self, tasks: Sequence[Task]) -> State:
        sentences, counts = [task.words for task in tasks], [len(task.arguments) for task in tasks]
        last = torch.tensor(counts, device=self.query.weight.device)
        first = one_hot(torch.zeros_like(last), max(counts) + 1).float()
        return self._begin(self.word_embedding.spelt(sentences), sentences, last, first)

    def _begin(
        self, spelt: Sequence[Tensor], sentences: Passages, last: Tensor, subtask: Tensor
    ) -> State:
        vectors, is_word = self.word_embedding(*spelt)
        encoded = both_ways(self.encoder, self.dropout(vectors), sentences)
        places = torch.arange(subtask.shape[1], device=last.device)
        actions = torch.where(places < last[:, None], places % 2, int(Primitive.STOP))
        words, blank = (
            self.narrow(torch.cat([encoded, vectors], -1)),
            vectors.new_zeros(len(last), DECODER),
        )
        none_yet = torch.full_like(last, len(Primitive))
        return State(
            words,
            is_word,
            self.high_level_embedding(actions),
            last,
            subtask,
            (blank, blank),
            none_yet,
        )

    def step(
        self, state: State, features: Tensor, given: Tensor | None = None
    ) -> tuple[State, Outputs]:
        """`given` holds true subtasks, one-hot. The decoder then gets those, not the updater's."""
        seen = self.sight((features - self.feature_mean) / self.feature_spread)
        done = self.primitive_embedding(state.primitive)
        under_way = (state.subtask[..., None] * state.high_level).sum(1)
        shift = self.updater(torch.cat([seen, done, under_way], -1))
        subtask = believed = _shifted(state, shift.softmax(1))
        if given is not None:
            believed = given + subtask * (1 - given.sum(1, keepdim=True))
        symbol = (believed[..., None] * state.high_level).sum(1) * float(self.symbolic)
        inputs = torch.cat([done, symbol, seen, self._attended(state, state.memory[0])], -1)
        memory = self.decoder(inputs, state.memory)
        hidden = self.dropout(memory[0])
        outputs = Outputs(
            self.primitive_head(hidden),
            self.progress_heads(hidden).sigmoid(),
            self.wanted_head(self._attended(state, hidden)),
            shift,
        )
        return replace(state, subtask=subtask, memory=memory), outputs

    def label_scores(self, wanted: Tensor, labels: Sequence[Tensor]) -> Tensor:
        """The baseline's selection: logits over each task's labels, which are spelt."""
        vectors, is_label = self.word_embedding(*labels)
        return (vectors @ wanted[..., None])[..., 0].masked_fill(~is_label, -1e4)

    def _attended(self, state: State, hidden: Tensor) -> Tensor:
        scores = (state.words @ self.query(hidden)[..., None])[..., 0]
        weights = scores.masked_fill(~state.is_word, -1e4).softmax(1)
        return (weights[..., None] * state.words).sum(1)


def _shifted(state: State, chances: Tensor) -> Tensor:
    places = torch.arange(state.subtask.shape[1], device=chances.device)
    subtask = torch.zeros_like(state.subtask)
    for shift, chance in zip((-1, 0, 1), chances.unbind(1), strict=True):
        to = (places + shift).clamp(min=0).minimum(state.last_subtask[:, None])
        subtask = subtask.scatter_add(1, to, state.subtask * chance[:, None])
    return subtask
