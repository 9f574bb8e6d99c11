"""The default operation-basis network.

It picks the block to move, then a few argument blocks, to which it applies the operations.
The result is a mixture over candidate places, not one averaged point.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.placement import geometry
from ros_blocks.inference.networks.placement.batch import Batch, take
from ros_blocks.inference.networks.placement.layers import (
    HEADS,
    NEVER,
    BlockAttention,
    Reading,
    SharedDropout,
    perceptron,
)
from ros_blocks.inference.networks.placement.operations import Arguments, Operations
from ros_blocks.inference.networks.words import WordEmbedding
from ros_blocks.inference.questions import ARGUMENTS

YAW_CHOICES = 5


@dataclass(frozen=True)
class Encoding:
    reading: Reading
    said: Tensor  # (B, N, width): what the words alone say of each block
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
    arguments: Tensor  # (B, A): the rows of the blocks that the operations were applied to


class OperationBasisNetwork(nn.Module):
    def __init__(self, vocabulary: Sequence[str], width: int = 96, dropout: float = 0.15) -> None:
        super().__init__()
        self.embedding = WordEmbedding(vocabulary, width)
        self.word_context = nn.Linear(3, width)
        self.encoder = nn.LSTM(width, width, num_layers=2, bidirectional=True, batch_first=True)
        self.dropout = SharedDropout(2 * dropout)
        self.word_states = nn.Linear(2 * width, 2 * width)
        self.sentence_start = nn.Linear(2 * width, width)
        self.wording = perceptron(2 * width, 2 * width, width)
        self.wording_head = nn.Linear(width, geometry.WISHES)
        self.block_start = nn.Linear(width + geometry.BLOCK_FEATURES, width)
        self.before_source = BlockAttention(width, dropout)
        self.source_head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))
        self.from_source = nn.Linear(geometry.PAIR_FEATURES + 1, width)
        self.after_source = nn.ModuleList(BlockAttention(width, dropout) for _ in range(2))
        self.norm = nn.LayerNorm(width)
        self.argument_head = nn.Linear(width, 1)

        self.argument_state = perceptron(3 * width, 2 * width, width)
        self.operations = Operations(width)
        self.relation_head = nn.Linear(width, geometry.WISHES)
        self.place_context = nn.Linear(width, 32)
        self.place_start = nn.Linear(geometry.PLACE_FEATURES + 2, 32)
        self.place_head = nn.Linear(32, 2 + YAW_CHOICES)
        self.yaw_head = nn.Linear(width, YAW_CHOICES + 1)
        for head in (self.relation_head, self.yaw_head):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    @property
    def device(self) -> torch.device:
        return self.norm.weight.device

    def encode(self, batch: Batch, spelt: Sequence[Tensor] = ()) -> Encoding:
        """Reads the sentence and the blocks, and scores each block as the one to move."""
        vectors, is_word = self.embedding(*spelt or self.embedding.spelt(batch.words))
        # With names gone, only these flags tell "A ... B ... A" from "A ... B ... C".
        times_named = (batch.mentions.cumsum(2) * batch.mentions).sum(1)
        names_first = (times_named > 0) & ((times_named > 0).long().cumsum(1) == 1)
        first_block = (batch.mentions * names_first[:, None]).sum(2, keepdim=True)
        flags = [
            (times_named > 1).float(),
            (batch.mentions * first_block).sum(1),
            batch.flat[:, None].expand_as(times_named).float(),
        ]
        states, _ = self.encoder(self.dropout(vectors) + self.word_context(torch.stack(flags, -1)))
        states = self.dropout(states)
        sentence = states.masked_fill(~is_word[..., None], -1).amax(1, keepdim=True)
        mentioned = (
            batch.mentions @ states / batch.mentions.sum(2, keepdim=True).clamp(min=1).sqrt()
        )
        keys, values = (
            self.word_states(states)
            .unflatten(-1, (2, HEADS, -1))
            .permute(2, 0, 3, 1, 4)
            .contiguous()
        )
        reading = Reading(keys, values, is_word, geometry.pair_features(batch))
        said = self.wording(mentioned) + self.sentence_start(sentence)
        start = self.block_start(torch.cat([said, geometry.block_features(batch)], -1))
        blocks = self.before_source(start, reading, batch.present)
        logits = self.source_head(blocks)[..., 0].masked_fill(~batch.present, NEVER)
        return Encoding(reading, said, blocks, logits)

    def propose(self, batch: Batch, encoding: Encoding, source: Tensor) -> Candidates:
        """The places where the block in row `source` (B,) may go."""
        is_source = batch.is_row(source)
        seen_from_source = torch.cat(
            [take(encoding.reading.pairs, source), is_source[..., None]], -1
        )
        blocks = encoding.blocks + self.from_source(seen_from_source)
        for layer in self.after_source:
            blocks = layer(blocks, encoding.reading, batch.present)
        blocks = self.norm(blocks)
        moved = take(blocks, source)[:, None]

        argument_logits = self.argument_head(blocks)[..., 0].masked_fill(~batch.present, NEVER)
        ranking = argument_logits.detach() + 20 * batch.named
        rows = ranking.topk(min(ARGUMENTS, ranking.shape[1])).indices
        states = take(blocks, rows)
        states = torch.cat([states, take(encoding.said, rows), moved.expand_as(states)], -1)
        sizes = take(batch.size, rows)
        arguments = Arguments(
            states=self.argument_state(states),
            logits=take(argument_logits, rows),
            centres=take(batch.position, rows),
            sizes=sizes,
            contact=(sizes + take(batch.size, source)[:, None]) / 2,
        )
        applied = self.operations(batch, arguments, blocks, source)
        places, logits, spread, ceiling = applied.split([2, 1, 1, 1], -1)

        landing = geometry.land(batch, source, places.detach(), ceiling.detach()[..., 0])
        offsets = landing.position.transpose(1, 2)[:, None] - arguments.centres[..., None]
        offsets = offsets / arguments.contact[..., None, None]
        wishes = self.relation_head(arguments.states) * take(batch.present, rows)[..., None]
        agreement = geometry.agreement(offsets, wishes).sum(1)[..., None]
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
            square + free_yaw[..., 0],
        ]
        return Candidates(
            position=torch.cat([places, landing.position[..., 2:]], -1),
            log_weight=(logits + agreement + fit)[..., 0].log_softmax(1),
            spread=0.03 + nn.functional.softplus(spread + widening - 1.5)[..., 0],
            yaw=torch.stack(yaws, -1),
            yaw_log_weight=(yaw_logits + yaw_wish).log_softmax(-1),
            argument_logits=argument_logits,
            arguments=rows,
        )
