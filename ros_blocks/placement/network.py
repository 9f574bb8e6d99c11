"""The default operation-basis network.

It picks the block to move, then a few argument blocks. Each argument applies every operation
of a learned basis of offsets, and pairs of arguments add midpoints, mirror images and
crossings. The result is a mixture over these candidate places, not one averaged point.

Most operations lower the block onto whatever is there. A few keep to their argument's level
even when that place is taken, so that "left of blue" never turns into "on top of whatever is
left of blue": the model names the place that was asked for, and feasibility refuses it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ros_blocks.language.embedding import WordEmbedding
from ros_blocks.placement import geometry
from ros_blocks.placement.inputs import Batch, take

ARGUMENTS, PAIRED_ARGUMENTS, PAIR_OPERATIONS = 5, 4, 4
YAW_CHOICES = 5
_HEADS = 4
_NEVER = -1e4
_ANY_HEIGHT = 100.0
_TABLE_PLACES = [(x, y) for x in (-1.0, 0.0, 1.0) for y in (-1.0, 0.0, 1.0)]


def _starting_operations() -> Tensor:
    """Rows of x and y offset, and how far above the argument's underside the block may rest."""
    halves = (-1, -0.5, 0, 0.5, 1)
    wholes = (-2, -1, 0, 1, 2)
    rows = {(x, y, _ANY_HEIGHT) for steps in (halves, wholes) for x in steps for y in steps}
    for length in (-4, -3, -1.5, 1.5, 3, 4):
        rows |= {(length, 0, _ANY_HEIGHT), (0, length, _ANY_HEIGHT)}
    rows |= {(x, y, float(x == y == 0)) for x in (-1, 0, 1) for y in (-1, 0, 1)}
    for length in (-3, -2, 2, 3):
        rows |= {(length, 0, 0), (0, length, 0)}
    return torch.tensor(sorted(rows))


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class SharedDropout(nn.Module):
    """Drops the same channels at every word or block. Drawing a full mask is a tenth of a step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        return values * nn.functional.dropout(torch.ones_like(values[:, :1]), self.rate)


class BlockAttention(nn.Module):
    """Blocks attend to the words and to each other, and learn where those others lie."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.word_norm, self.block_norm, self.last_norm = (nn.LayerNorm(width) for _ in range(3))
        self.word_query, self.word_merge = nn.Linear(width, width), nn.Linear(width, width)
        self.project = nn.Linear(width, 3 * width + _HEADS * geometry.PAIR_FEATURES)
        self.merge = nn.Linear(width + _HEADS * geometry.PAIR_FEATURES, width)
        self.think = _perceptron(width, 2 * width, width)
        self.dropout = SharedDropout(dropout)

    def forward(self, blocks: Tensor, reading: Reading, present: Tensor) -> Tensor:
        width = blocks.shape[-1] // _HEADS
        # Written out: torch's fused attention is several times slower to train on a CPU.
        asked = self.word_query(self.word_norm(blocks)).unflatten(-1, (_HEADS, -1)).transpose(1, 2)
        scores = asked @ reading.keys.transpose(2, 3) / math.sqrt(width)
        heard = (
            scores.masked_fill(~reading.is_word[:, None, None], _NEVER).softmax(-1) @ reading.values
        )
        blocks = blocks + self.dropout(self.word_merge(heard.transpose(1, 2).flatten(2)))

        projected = self.project(self.block_norm(blocks)).unflatten(-1, (_HEADS, -1))
        query, key, value, sought = projected.split([width] * 3 + [geometry.PAIR_FEATURES], -1)
        scores = torch.einsum("bihd,bjhd->bihj", query, key) / math.sqrt(width)
        scores = scores + sought @ reading.pairs.transpose(2, 3)
        weights = scores.masked_fill(~present[:, None, None], _NEVER).softmax(-1)
        seen = torch.cat(
            [torch.einsum("bihj,bjhd->bihd", weights, value), weights @ reading.pairs], -1
        )
        blocks = blocks + self.dropout(self.merge(seen.flatten(2)))
        return blocks + self.dropout(self.think(self.last_norm(blocks)))


@dataclass(frozen=True)
class Reading:
    """The encoded sentence, and the blocks' offsets from each other."""

    keys: Tensor
    values: Tensor
    is_word: Tensor
    pairs: Tensor


@dataclass(frozen=True)
class Encoding:
    reading: Reading
    blocks: Tensor
    source_logits: Tensor  # (B, N)


@dataclass(frozen=True)
class Candidates:
    """A mixture over C places, each with its own choice of yaws."""

    position: Tensor  # (B, C, 3)
    log_weight: Tensor  # (B, C)
    spread: Tensor  # (B, C): the Laplace scale
    yaw: Tensor  # (B, C, YAW_CHOICES)
    yaw_log_weight: Tensor  # (B, C, YAW_CHOICES)
    argument_logits: Tensor  # (B, N)


class OperationBasisNetwork(nn.Module):
    def __init__(self, vocabulary: Sequence[str], width: int = 96, dropout: float = 0.15) -> None:
        super().__init__()
        self.embedding = WordEmbedding(vocabulary, width)
        self.word_context = nn.Linear(3, width)
        self.encoder = nn.LSTM(width, width, num_layers=2, bidirectional=True, batch_first=True)
        self.dropout = SharedDropout(2 * dropout)
        self.word_states = nn.Linear(2 * width, 2 * width)
        self.sentence_start = nn.Linear(2 * width, width)
        self.block_start = nn.Linear(2 * width + geometry.BLOCK_FEATURES, width)
        self.before_source = BlockAttention(width, dropout)
        self.source_head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))
        self.from_source = nn.Linear(geometry.PAIR_FEATURES + 1, width)
        self.after_source = nn.ModuleList(BlockAttention(width, dropout) for _ in range(2))
        self.norm = nn.LayerNorm(width)
        self.argument_head = nn.Linear(width, 1)

        operations = _starting_operations()
        self.basis = nn.Parameter(operations[:, :2].clone())
        self.headroom: Tensor
        self.register_buffer("headroom", operations[:, 2].clone())
        # Blocks stand 1.09 apart in the flat data, and touch in the stacking data.
        self.flat_spacing = nn.Parameter(torch.tensor(1.09))
        self.argument_state = _perceptron(2 * width, 2 * width, width)
        self.operation_head = nn.Linear(width, 4 * len(self.basis))
        self.pair_head = _perceptron(2 * width, width, 4 * PAIR_OPERATIONS)
        self.table_head = nn.Linear(width, 4 * len(_TABLE_PLACES))
        self.relation_head = nn.Linear(width, geometry.WISHES)
        self.place_context = nn.Linear(width, 32)
        self.place_start = nn.Linear(geometry.PLACE_FEATURES + 2, 32)
        self.place_head = nn.Linear(32, 2 + YAW_CHOICES)
        self.yaw_head = nn.Linear(width, YAW_CHOICES + 1)
        for head in (self.operation_head, self.table_head, self.relation_head, self.yaw_head):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    def encode(self, batch: Batch) -> Encoding:
        """Reads the sentence and the blocks, and scores each block as the one to move."""
        vectors, is_word = self.embedding(batch.words)
        # With names gone, only these flags tell "A ... B ... A" from "A ... B ... C".
        times_named = (batch.mentions.cumsum(2) * batch.mentions).sum(1)
        names_first = (times_named > 0) & ((times_named > 0).cumsum(1) == 1)
        first_block = (batch.mentions * names_first[:, None]).sum(2, keepdim=True)
        flags = [
            (times_named > 1).float(),
            (batch.mentions * first_block).sum(1),
            batch.flat[:, None].expand_as(is_word).float(),
        ]
        states, _ = self.encoder(self.dropout(vectors) + self.word_context(torch.stack(flags, -1)))
        states = self.dropout(states)
        sentence = states.masked_fill(~is_word[..., None], -1).amax(1, keepdim=True)
        mentioned = (
            batch.mentions @ states / batch.mentions.sum(2, keepdim=True).clamp(min=1).sqrt()
        )
        keys, values = (
            self.word_states(states)
            .unflatten(-1, (2, _HEADS, -1))
            .permute(2, 0, 3, 1, 4)
            .contiguous()
        )
        reading = Reading(keys, values, is_word, geometry.pair_features(batch).to(keys.dtype))
        start = self.block_start(torch.cat([mentioned, geometry.block_features(batch)], -1))
        blocks = self.before_source(start + self.sentence_start(sentence), reading, batch.present)
        logits = self.source_head(blocks)[..., 0].masked_fill(~batch.present, _NEVER)
        return Encoding(reading, blocks, logits)

    def propose(self, batch: Batch, encoding: Encoding, source: Tensor) -> Candidates:
        """The places where the block in row `source` (B,) may go."""
        is_source = torch.arange(batch.size.shape[1], device=source.device) == source[:, None]
        seen_from_source = torch.cat(
            [take(encoding.reading.pairs, source), is_source[..., None]], -1
        )
        blocks = encoding.blocks + self.from_source(seen_from_source)
        for layer in self.after_source:
            blocks = layer(blocks, encoding.reading, batch.present)
        blocks = self.norm(blocks)
        moved = take(blocks, source)[:, None]

        argument_logits = self.argument_head(blocks)[..., 0].masked_fill(~batch.present, _NEVER)
        ranking = argument_logits.detach() + 20 * batch.named
        arguments = ranking.topk(min(ARGUMENTS, ranking.shape[1])).indices
        states = take(blocks, arguments)
        states = self.argument_state(torch.cat([states, moved.expand_as(states)], -1))
        prior = take(argument_logits, arguments)
        centres = take(batch.position, arguments)
        sizes = take(batch.size, arguments)
        contact = (sizes + take(batch.size, source)[:, None]) / 2
        level = centres[..., 2] - sizes / 2 + 0.25
        applied = [
            self._apply_basis(states, centres[..., :2], contact, prior, batch.flat, level, sizes),
            self._apply_pair_operations(states, centres[..., :2], prior, level),
            self._table_places(moved, batch.half_extent),
        ]
        places, logits, spread, ceiling = torch.cat(applied, 1).split([2, 1, 1, 1], -1)

        landing = geometry.land(batch, source, places.detach(), ceiling.detach()[..., 0])
        offsets = (landing.position[:, None] - centres[:, :, None]) / contact[..., None, None]
        wishes = self.relation_head(states) * take(batch.present, arguments)[..., None]
        agreement = geometry.agreement(offsets, wishes.float()).sum(1)[..., None]
        neighbour_yaw = take(batch.yaw, landing.neighbour)
        own_yaw = take(batch.yaw, source)[:, None].expand_as(neighbour_yaw)
        turned = torch.stack([torch.cos(4 * neighbour_yaw), torch.cos(4 * own_yaw)], -1)
        hidden = self.place_start(torch.cat([landing.features, turned], -1))
        fit, widening, yaw_logits = self.place_head(
            (hidden + self.place_context(moved)).relu()
        ).split([1, 1, YAW_CHOICES], -1)

        yaw_wish, free_yaw = self.yaw_head(moved).split([YAW_CHOICES, 1], -1)
        square = torch.zeros_like(own_yaw)
        yaws = [
            own_yaw,
            neighbour_yaw,
            square,
            square + math.pi / 4,
            square + free_yaw[..., 0].float(),
        ]
        return Candidates(
            position=torch.cat([places, landing.position[..., 2:]], -1),
            log_weight=(logits + agreement + fit)[..., 0].log_softmax(1),
            spread=0.03 + nn.functional.softplus(spread + widening - 1.5)[..., 0],
            yaw=torch.stack(yaws, -1),
            yaw_log_weight=(yaw_logits + yaw_wish).log_softmax(-1),
            argument_logits=argument_logits,
        )

    def _apply_basis(
        self,
        states: Tensor,
        centres: Tensor,
        contact: Tensor,
        prior: Tensor,
        flat: Tensor,
        level: Tensor,
        sizes: Tensor,
    ) -> Tensor:
        """Every operation on every argument: rows of x, y, logit, spread and ceiling."""
        outputs = self.operation_head(states).unflatten(-1, (-1, 4))
        residual, logit, spread = outputs.split([2, 1, 1], -1)
        step = contact * torch.where(flat, self.flat_spacing, 1.0)[:, None]
        places = centres[:, :, None] + step[..., None, None] * (self.basis + 0.1 * residual.float())
        ceiling = (level[..., None] + sizes[..., None] * self.headroom)[..., None]
        return torch.cat([places, logit + prior[..., None, None], spread, ceiling], -1).flatten(
            1, 2
        )

    def _apply_pair_operations(
        self, states: Tensor, centres: Tensor, prior: Tensor, level: Tensor
    ) -> Tensor:
        """Midpoint (level, or on top), mirror image and crossing of each two arguments."""
        count = min(PAIRED_ARGUMENTS, states.shape[1])
        pairs = [(a, b) for a in range(count) for b in range(count) if a != b] or [(0, 0)]
        first, second = torch.tensor(pairs, device=states.device).unbind(1)
        a, b = centres[:, first], centres[:, second]
        middle, crossing = (a + b) / 2, torch.stack([a[..., 0], b[..., 1]], -1)
        places = torch.stack([middle, middle, 2 * a - b, crossing], 2)
        ceiling = level[:, first, None] + level.new_tensor([0, *[_ANY_HEIGHT] * 3])
        outputs = self.pair_head(torch.cat([states[:, first], states[:, second]], -1))
        residual, logit, spread = outputs.unflatten(-1, (-1, 4)).split([2, 1, 1], -1)
        both = ((prior[:, first] + prior[:, second]) / 2)[..., None, None]
        rows = [places + 0.1 * residual.float(), logit + both, spread, ceiling[..., None]]
        return torch.cat(rows, -1).flatten(1, 2)

    def _table_places(self, moved: Tensor, half_extent: Tensor) -> Tensor:
        """The table's own centre, edges and corners, which need no argument."""
        outputs = self.table_head(moved[:, 0]).unflatten(-1, (-1, 4))
        residual, logit, spread = outputs.split([2, 1, 1], -1)
        places = half_extent.new_tensor(_TABLE_PLACES) * (half_extent[:, None] - 1)
        return torch.cat(
            [places + 0.1 * residual.float(), logit, spread, torch.full_like(logit, 0.25)], -1
        )
