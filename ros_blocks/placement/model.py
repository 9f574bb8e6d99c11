"""Turns the networks' candidate places into one answer with a confidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from ros_blocks.placement.inputs import Batch, Units, ask, take
from ros_blocks.placement.network import OperationBasisNetwork
from ros_blocks.world.pose import Vector, cube_yaw, vector
from ros_blocks.world.scene import Block, Scene

# Attention costs the square of this, and the training scenes hold no more.
MOST_BLOCKS = 20
_LIKELIEST = 48
# Candidates this close to the answer, in block lengths, count as agreeing with it.
_AGREEING = 0.8


@dataclass(frozen=True)
class Placement:
    """The model's answer, in metres, before any physical check."""

    block: Block
    position: Vector
    yaw: float
    confidence: float

    @property
    def moved(self) -> Block:
        return replace(self.block, position=self.position, yaw=self.yaw)


@dataclass(frozen=True)
class Answers:
    """A batch of answers, in block lengths."""

    source: Tensor
    position: Tensor
    yaw: Tensor
    confidence: Tensor


class PlacementModel(nn.Module):
    """Networks trained from different seeds, whose candidates are pooled."""

    def __init__(self, vocabulary: Sequence[str], width: int = 96, members: int = 1) -> None:
        super().__init__()
        self.networks = [OperationBasisNetwork(vocabulary, width) for _ in range(members)]
        self.members = nn.ModuleList(self.networks)

    def place(self, parts: Sequence[str | Block | None], scene: Scene, flat: bool) -> Placement:
        """`parts` is the sentence with each name replaced by its block, or by None if absent."""
        scene = _named_and_nearest(scene, [part for part in parts if isinstance(part, Block)])
        device = self.networks[0].basis.device
        answers = answer(self.networks, Batch.of([ask(parts, scene, flat)], device))
        return Placement(
            block=scene.blocks[int(answers.source)],
            position=vector(Units.of(scene).to_metres(answers.position[0].tolist())),
            yaw=cube_yaw(float(answers.yaw)),
            confidence=float(answers.confidence),
        )


@torch.inference_mode()
def answer(networks: Sequence[OperationBasisNetwork], batch: Batch) -> Answers:
    encodings = [network.encode(batch) for network in networks]
    chances = torch.stack([encoding.source_logits.softmax(1) for encoding in encodings])
    source_chance, source = chances.mean(0).max(1)
    proposals = [
        network.propose(batch, encoding, source)
        for network, encoding in zip(networks, encodings, strict=True)
    ]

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
    yaw_weight, likeliest = yaw_weight.topk(min(_LIKELIEST, yaws.shape[1]))
    yaws = take(yaws, likeliest)
    turn = torch.sin(2 * (yaws[:, :, None] - yaws[:, None])).abs()
    return Answers(
        source=source,
        position=take(position, best),
        yaw=take(yaws, (turn @ yaw_weight[..., None])[..., 0].argmin(1)),
        confidence=source_chance * (agreeing * within_one).sum(1),
    )


def _named_and_nearest(scene: Scene, named: Sequence[Block]) -> Scene:
    if len(scene.blocks) <= MOST_BLOCKS:
        return scene
    positions = np.array([block.position for block in scene.blocks])
    centres = np.array([block.position for block in named] or [(0, 0, 0)])
    distance = np.linalg.norm(positions[:, None] - centres, axis=2).min(1)
    named_ids = {block.id for block in named}
    distance[[block.id in named_ids for block in scene.blocks]] = -1
    kept = np.argsort(distance, kind="stable")[: max(MOST_BLOCKS, len(named_ids))]
    return replace(scene, blocks=tuple(scene.blocks[row] for row in kept), workspace=scene.extent())
