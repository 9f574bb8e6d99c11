"""Pools the networks' candidate places into one answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ros_blocks.inference.networks.placement import geometry
from ros_blocks.inference.networks.placement.batch import Batch, take
from ros_blocks.inference.networks.placement.network import (
    Candidates,
    Encoding,
    OperationBasisNetwork,
)
from ros_blocks.inference.questions import UNLINKED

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


def answer(
    networks: Sequence[OperationBasisNetwork],
    batch: Batch,
    spelt: Sequence[Tensor] = (),
    given: Tensor | None = None,
) -> tuple[Predictions, list[Encoding], list[Candidates]]:
    """`given` holds each question's source, or UNLINKED where the networks are to choose it."""
    encodings = [network.encode(batch, spelt) for network in networks]
    chances = torch.stack([encoding.source_logits.softmax(1) for encoding in encodings]).mean(0)
    source = chances.argmax(1)
    source = source if given is None else torch.where(given == UNLINKED, source, given)
    proposals = [
        network.propose(batch, encoding, source)
        for network, encoding in zip(networks, encodings, strict=True)
    ]
    return _pooled(batch, source, chances, proposals), encodings, proposals


def _pooled(
    batch: Batch, source: Tensor, chances: Tensor, proposals: Sequence[Candidates]
) -> Predictions:
    """`chances` holds each block's, of being the source."""

    def pooled(name: str) -> Tensor:
        return torch.cat([getattr(proposal, name) for proposal in proposals], 1)

    weight = pooled("log_weight").exp() / len(proposals)
    weight, kept = weight.topk(min(_LIKELIEST * len(proposals), weight.shape[1]))
    position, spread = take(pooled("position"), kept), take(pooled("spread"), kept)
    # ONNX Runtime is slow along a last axis of three.
    axes = position.transpose(1, 2)
    distance = (axes[..., None] - axes[:, :, None]).square().sum(1).sqrt()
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
