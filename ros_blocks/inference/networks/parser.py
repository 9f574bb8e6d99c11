"""The semantic parser: an adapted encoder, and a small decoder that writes and copies symbols."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.adapters import add_adapters
from ros_blocks.inference.networks.encoder import OnABase
from ros_blocks.inference.networks.understanding import HINTS, both_ways
from ros_blocks.inference.networks.words import WordEmbedding, example_words

TAGS = 4
WIDTH = 224
_HEADS, _LETTERS, _DROPOUT = 4, 32, 0.15


class Attention(nn.Module):
    """Its keys and values are made once for a message, and not at every step."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.norm = nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, barred: Tensor) -> Tensor:
        # As plain numbers, they are constants of the export, which only ever takes one step.
        batch, steps = map(int, states.shape[:2])
        queries = self.query(states).view(batch, steps, _HEADS, -1).transpose(1, 2)
        scores = queries @ keys * (WIDTH / _HEADS) ** -0.5 + barred[:, None]
        return self.norm((scores.softmax(3) @ values).transpose(1, 2).reshape(batch, steps, WIDTH))


class Decoder(nn.Module):
    """Two LSTMs, each of which then attends. A step costs the same however long the program is."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.second = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.attentions = nn.ModuleList([Attention(), Attention()])
        self.mix, self.norm = nn.Linear(2 * WIDTH, WIDTH), nn.LayerNorm(WIDTH)
        self.out = nn.Sequential(nn.Linear(3 * WIDTH, WIDTH), nn.GELU(), nn.LayerNorm(WIDTH))
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(
        self, inputs: Tensor, state: Tensor, keys: Tensor, values: Tensor, barred: Tensor
    ) -> tuple[Tensor, Tensor]:
        (keys_1, keys_2), (values_1, values_2) = (
            keys.split(_HEADS, 1),
            values.split(_HEADS, 1),
        )
        hidden_1, cell_1, hidden_2, cell_2 = state.split(1)
        lower, after_1 = self.first(self.dropout(inputs), (hidden_1, cell_1))
        seen = self.attentions[0](lower, keys_1, values_1, barred)
        mixed = self.norm(self.mix(torch.cat([lower, seen], 2)) + inputs)
        upper, after_2 = self.second(self.dropout(mixed), (hidden_2, cell_2))
        seen = self.attentions[1](upper, keys_2, values_2, barred)
        outputs = self.out(self.dropout(torch.cat([mixed, upper, seen], 2)))
        return outputs, torch.cat([*after_1, *after_2])


class ParserNetwork(OnABase):
    """`symbols` names the rows of its output. It uses the first `layers` of its base, 0 for all."""

    in_int8 = "base", "decoder"

    def __init__(
        self,
        base: str,
        symbols: Sequence[str],
        rank: int,
        layers: int = 0,
        signature: float | None = None,
    ) -> None:
        super().__init__(base, signature, layers)
        if rank:
            add_adapters(self.base, rank)
        self.leave_out_frozen()
        self.hint_embedding = nn.Linear(HINTS, self.base.width, bias=False)
        nn.init.normal_(self.hint_embedding.weight, std=0.01)
        self.letters = WordEmbedding((), _LETTERS)
        self.narrow = nn.Linear(self.base.width + _LETTERS + HINTS, WIDTH)
        self.sequence = nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True, batch_first=True)
        self.norm, self.dropout = nn.LayerNorm(WIDTH), nn.Dropout(_DROPOUT)
        self.word_head = nn.Linear(WIDTH, TAGS + len(symbols))
        self.memory = nn.Linear(WIDTH, 6 * WIDTH)
        self.summary = nn.Linear(WIDTH, 2 * WIDTH, bias=False)
        nn.init.zeros_(self.summary.weight)
        self.symbol_embedding = nn.Embedding(len(symbols), WIDTH)
        self.parent_embedding = nn.Embedding(len(symbols), WIDTH)
        self.decoder = Decoder()
        self.symbol_head = nn.Linear(WIDTH, len(symbols))

    def examples(self, size: int) -> dict[str, tuple[np.ndarray, ...]]:
        words, hints = [example_words(size)], np.eye(size, HINTS, dtype=np.float32)[None]
        read = hints, *self.base.pieces.arrays(words), *self.letters.vocabulary.arrays(words)
        with torch.no_grad():
            _, _, *memory = self.read(*map(torch.as_tensor, read))
        written = np.array([[[3, 5]]]), hints[None, ..., 0]
        return {"read": read, "write": (*written, *(part.numpy() for part in memory))}

    def read(self, hints: Tensor, *spelt: Tensor) -> tuple[Tensor, ...]:
        """For one message: the chances of each word's tags and symbols, and `write`'s memory."""
        tags, evoked, *memory = self.encode(hints, *spelt)
        return tags[0].softmax(1), evoked[0].sigmoid(), *memory

    def write(self, last: Tensor, copied: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        """One step: the chances of each symbol and of each word to copy, and the next state."""
        symbols, words, state = self.decode(last, copied, *memory)
        return symbols[0, 0].softmax(0), words[0, 0].softmax(0), state

    def encode(self, hints: Tensor, ids: Tensor, owners: Tensor, *spelt: Tensor) -> list[Tensor]:
        """Each word's logits for its tag, and for the symbols that it calls for; and the memory."""
        places = torch.arange(hints.shape[1], device=hints.device)
        states = self.base(ids, owners, places, self.hint_embedding(hints))
        letters, is_word = self.letters(*spelt)
        inputs = self.narrow(self.dropout(torch.cat([states, letters, hints], -1)))
        # Training sorts by the program's length too, so padding would give that length away.
        in_sequence = both_ways(self.sequence, inputs, [row[row] for row in is_word])
        states = self.dropout(self.norm(inputs + in_sequence))
        logits, barred = self.word_head(states), (is_word.float()[:, None] - 1) * 1e4
        attended, targets, copies = self.memory(states).split([4 * WIDTH, WIDTH, WIDTH], 2)
        keys, values = attended.unflatten(2, (4 * _HEADS, -1)).transpose(1, 2).chunk(2, 1)
        # The first symbol says whether it is an order at all, and any one word may decide that.
        cells = (
            self.summary((states + barred.transpose(1, 2)).amax(1))
            .float()
            .unflatten(1, (2, -1))
            .transpose(0, 1)
        )
        state = torch.stack([torch.zeros_like(cells), cells], 1).flatten(0, 1)
        memory = keys.transpose(2, 3), values, barred, targets.transpose(1, 2), copies
        return [logits[..., :TAGS], logits[..., TAGS:], state, *memory]

    def decode(self, last: Tensor, copied: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        """For each step, `last` has the symbol before and the open one, and `copied` the words."""
        state, keys, values, barred, targets, copies = memory
        inputs = self.symbol_embedding(last[..., 0]) + self.parent_embedding(last[..., 1])
        outputs, state = self.decoder(inputs + copied @ copies, state, keys, values, barred)
        return self.symbol_head(outputs), outputs @ targets * WIDTH**-0.5 + barred, state
