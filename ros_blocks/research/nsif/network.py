"""NS-IF's language encoder, subtask updater, action decoder and progress monitor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from ros_blocks.inference.networks.understanding import both_ways
from ros_blocks.inference.networks.words import WordEmbedding
from ros_blocks.research.nsif.choices import Primitive, Task

_WORD, _LANGUAGE, _DECODER, _FEATURES = 32, 100, 512, 512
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
        self.query = nn.Linear(_DECODER, _NARROW)
        # Training sets these, since views differ little beside what they all share.
        self.feature_mean = nn.Parameter(torch.zeros(_FEATURES), requires_grad=False)
        self.feature_spread = nn.Parameter(torch.ones(_FEATURES), requires_grad=False)
        self.sight = nn.Sequential(nn.Dropout(0.3), nn.Linear(_FEATURES, _NARROW), nn.GELU())
        self.primitive_embedding = nn.Embedding(len(Primitive) + 1, _SYMBOL)
        self.high_level_embedding = nn.Embedding(len(Primitive), _SYMBOL)
        self.updater = nn.Sequential(
            nn.Linear(_NARROW + 2 * _SYMBOL, _NARROW), nn.GELU(), nn.Linear(_NARROW, 3)
        )
        self.decoder = nn.LSTMCell(2 * _SYMBOL + 2 * _NARROW, _DECODER)
        self.dropout = nn.Dropout(0.3)
        self.primitive_head = nn.Linear(_DECODER, len(Primitive))
        self.progress_heads = nn.Linear(_DECODER, 2)
        self.wanted_head = nn.Linear(_NARROW, _WORD)

    def begin(self, tasks: Sequence[Task]) -> State:
        sentences = [task.words for task in tasks]
        vectors, is_word = self.word_embedding(sentences)
        encoded = both_ways(self.encoder, self.dropout(vectors), sentences)
        device, counts = vectors.device, [len(task.arguments) for task in tasks]
        last = torch.tensor(counts, device=device)
        places = torch.arange(max(counts) + 1, device=device)
        actions = torch.where(places < last[:, None], places % 2, Primitive.STOP)
        blank = vectors.new_zeros(len(tasks), _DECODER)
        return State(
            self.narrow(torch.cat([encoded, vectors], -1)),
            is_word,
            self.high_level_embedding(actions),
            last,
            one_hot(torch.zeros_like(last), len(places)).float(),
            (blank, blank),
            torch.full_like(last, len(Primitive)),
        )

    def step(
        self, state: State, features: Tensor, given: Tensor | None = None
    ) -> tuple[State, Outputs]:
        """`given` holds true subtasks, which the decoder then gets in place of the updater's."""
        seen = self.sight((features - self.feature_mean) / self.feature_spread)
        done = self.primitive_embedding(state.primitive)
        under_way = (state.subtask[..., None] * state.high_level).sum(1)
        shift = self.updater(torch.cat([seen, done, under_way], -1))
        subtask = believed = _shifted(state, shift.softmax(1))
        if given is not None:
            believed = one_hot(given, subtask.shape[1]).float()
        symbol = (believed[..., None] * state.high_level).sum(1) * self.symbolic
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

    def label_scores(self, wanted: Tensor, labels: Sequence[Sequence[str]]) -> Tensor:
        """The baseline's selection: logits over each errand's labels."""
        vectors, is_label = self.word_embedding(labels)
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
