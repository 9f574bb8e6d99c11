"""Pools the networks' candidate places into one answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.placement import geometry
from ros_blocks.inference.networks.placement.batch import (
    BLOCK_WORD,
    UNLINKED,
    Batch,
    Question,
    take,
)
from ros_blocks.inference.networks.placement.lockstep import in_lockstep
from ros_blocks.inference.networks.placement.network import (
    ARGUMENTS,
    Candidates,
    OperationBasisNetwork,
)
from ros_blocks.inference.tracing import Traced

_LIKELIEST = 48
# Candidates this close to the answer, in block lengths, count as agreeing with it.
_AGREEING = 0.8
_LINING_UP = 20.0


@dataclass(frozen=True)
class Predictions:
    """A batch of answers, in block lengths."""

    source: Tensor
    position: Tensor
    yaw: Tensor
    chances: Tensor
    """(B, 2): of the source, and of the place. `Calibration` makes one confidence of them."""


class Ensemble:
    """Answers one question at a time, as fast as it can, with a copy of the networks' weights."""

    def __init__(self, networks: Sequence[OperationBasisNetwork]) -> None:
        with torch.inference_mode(False):
            self._pool = _Pool(networks)
        samples = [self._pool.inputs(_made_up(*size), None) for size in ((6, 7), (9, 11))]
        self.traced = Traced(self._pool, *samples)

    def __call__(
        self, question: Question, source: int | None
    ) -> tuple[Predictions, Tensor, Tensor]:
        """The answer, each block's wishes, and each block's weight for each operation."""
        # The trace is of a scene with enough blocks for every argument.
        run = self.traced if len(question.blocks) >= ARGUMENTS else self._pool
        wishes, weights, *answered = run(*self._pool.inputs(question, source))
        return Predictions(*answered), wishes, weights


class _Pool(nn.Module):
    """Takes and gives tensors alone, so that it can be traced."""

    def __init__(self, networks: Sequence[OperationBasisNetwork]) -> None:
        super().__init__()
        self.together, self._count = in_lockstep(networks).requires_grad_(False), len(networks)

    def inputs(self, question: Question, source: int | None) -> list[Tensor]:
        device = self.together.device
        words, *table = vars(Batch.of([question] * self._count, device)).values()
        given = torch.tensor([UNLINKED if source is None else source], device=device)
        return [*self.together.embedding(words), given, *table]

    def forward(
        self, vectors: Tensor, is_word: Tensor, given: Tensor, *table: Tensor
    ) -> tuple[Tensor, ...]:
        repeated, count = Batch([], *table), self._count
        encoding = self.together.encode(repeated, (vectors, is_word))
        chances = encoding.source_logits.softmax(1).mean(0, keepdim=True)
        source = torch.where(given == UNLINKED, chances.argmax(1), given)
        candidates = vars(self.together.propose(repeated, encoding, source.repeat(count))).values()
        proposals = [Candidates(*(part[k : k + 1] for part in candidates)) for k in range(count)]
        answers = _pooled(Batch([], *(part[:1] for part in table)), source, chances, proposals)
        wishes = self.together.wording_head(encoding.said).mean(0)
        # Only the operations on one argument form a basis; the rest of the weight is left out.
        operations = len(self.together.operations.headroom)
        weights = wishes.new_zeros(wishes.shape[0], operations)
        for proposal in proposals:
            rows = proposal.arguments[0]
            shares = proposal.log_weight[0, : len(rows) * operations].exp()
            weights = weights.index_add(0, rows, shares.view(-1, operations) / count)
        return wishes, weights, *vars(answers).values()


def _made_up(blocks: int, words: int) -> Question:
    rows = np.random.default_rng(0).uniform((-6, -6, 0.5, 1, 0), (6, 6, 0.5, 1, 1), (blocks, 5))
    links = (0, 1, *[UNLINKED] * (words - 2))
    said = tuple("on" if link == UNLINKED else BLOCK_WORD for link in links)
    return Question(said, links, rows.astype(np.float32), (8, 8), False)


@torch.no_grad()
def answer(networks: Sequence[OperationBasisNetwork], batch: Batch) -> Predictions:
    """For many questions at once, as training needs."""
    encodings = [network.encode(batch) for network in networks]
    chances = torch.stack([encoding.source_logits.softmax(1) for encoding in encodings]).mean(0)
    source = chances.argmax(1)
    proposals = [
        network.propose(batch, encoding, source)
        for network, encoding in zip(networks, encodings, strict=True)
    ]
    return _pooled(batch, source, chances, proposals)


def _pooled(
    batch: Batch, source: Tensor, chances: Tensor, proposals: Sequence[Candidates]
) -> Predictions:
    """`chances` holds each block's, of being the source."""

    def pooled(name: str) -> Tensor:
        return torch.cat([getattr(proposal, name) for proposal in proposals], 1)

    weight = pooled("log_weight").exp() / len(proposals)
    weight, kept = weight.topk(min(_LIKELIEST * len(proposals), weight.shape[1]))
    position, spread = take(pooled("position"), kept), take(pooled("spread"), kept)
    distance = (position[:, :, None] - position[:, None]).norm(dim=-1)
    # The mean of "left or right of it" is inside the block, so answer with a candidate.
    best = (distance @ weight[..., None])[..., 0].argmin(1)
    agreeing = weight * (take(distance, best) < _AGREEING)
    # The share of a two-dimensional Laplace distribution within one block length.
    within_one = 1 - (1 + 1 / spread) * torch.exp(-1 / spread)

    yaws = take(pooled("yaw"), kept).flatten(1)
    yaw_weight = (take(pooled("yaw_log_weight"), kept).exp() * agreeing[..., None]).flatten(1)
    # The corpus has so few turned blocks that the networks are unsure of this, which nearly
    # always holds in it: a block set squarely on or against another is lined up with it.
    neighbour_yaw, squarely = geometry.squared_up(batch, source, take(position, best))
    lined_up = torch.sin(2 * (yaws - neighbour_yaw[:, None])).abs() < 0.05
    yaw_weight = yaw_weight * _LINING_UP ** (squarely[:, None] * lined_up)
    yaw_weight, likeliest = yaw_weight.topk(min(_LIKELIEST, yaws.shape[1]))
    yaws = take(yaws, likeliest)
    turn = torch.sin(2 * (yaws[:, :, None] - yaws[:, None])).abs()
    return Predictions(
        source=source,
        position=take(position, best),
        yaw=take(yaws, (turn @ yaw_weight[..., None])[..., 0].argmin(1)),
        chances=torch.stack([take(chances, source), (agreeing * within_one).sum(1)], 1),
    )
