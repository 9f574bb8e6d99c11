"""Turns the networks' candidate places into one answer with a confidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from ros_blocks.placement import geometry
from ros_blocks.placement.base import Calibration, Parts, Placement, Placer
from ros_blocks.placement.inputs import Batch, Units, ask, take
from ros_blocks.placement.lockstep import in_lockstep
from ros_blocks.placement.network import Candidates, OperationBasisNetwork
from ros_blocks.world.pose import Vector, cube_yaw, vector
from ros_blocks.world.scene import Block, Scene

_LIKELIEST = 48
# Candidates this close to the answer, in block lengths, count as agreeing with it.
_AGREEING = 0.8
_LINING_UP = 20.0
_UNLIKELY, _SURE = 0.15, 0.6


@dataclass(frozen=True)
class Answers:
    """A batch of answers, in block lengths."""

    source: Tensor
    position: Tensor
    yaw: Tensor
    chances: Tensor
    """(B, 2): of the source, and of the place. `Calibration` makes one confidence of them."""


class PlacementModel(Placer):
    """The default model: networks trained from different seeds, whose candidates are pooled."""

    def __init__(
        self,
        vocabulary: Sequence[str],
        width: int = 96,
        members: int = 1,
        places: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.places = tuple(places)
        self.networks = [OperationBasisNetwork(vocabulary, width) for _ in range(members)]
        self.members = nn.ModuleList(self.networks)
        self.calibration = Calibration(2)

    @property
    def operation_count(self) -> int:
        return len(self.networks[0].operations.basis)

    @cached_property
    def _together(self) -> OperationBasisNetwork:
        """Made on first use, by when the weights are loaded and on their device."""
        return in_lockstep(self.networks)

    def _place(self, parts: Parts, scene: Scene, flat: bool, source: Block | None) -> Placement:
        device = self.networks[0].device
        question, count = ask(parts, scene, flat), len(self.networks)
        batch, repeated = Batch.of([question], device), Batch.of([question] * count, device)
        encoding = self._together.encode(repeated)
        chances = encoding.source_logits.softmax(1).mean(0, keepdim=True)
        row = scene.blocks.index(source) if source else int(chances.argmax())
        moved = torch.full((count,), row, device=device)
        candidates = vars(self._together.propose(repeated, encoding, moved)).values()
        proposals = [Candidates(*(part[k : k + 1] for part in candidates)) for k in range(count)]
        answers = _pooled(batch, moved[:1], chances, proposals)
        wishes = self._together.wording_head(encoding.said).mean(0)
        # Only the operations on one argument form a basis; the rest of the weight is left out.
        weights = torch.zeros(len(scene.blocks), self.operation_count, device=device)
        for proposal in proposals:
            rows = proposal.arguments[0]
            shares = proposal.log_weight[0, : len(rows) * self.operation_count].exp()
            weights[rows] += shares.view(len(rows), -1) / len(self.networks)
        units, worded = Units.of(scene), self._against_the_words(batch, answers, wishes)
        return Placement(
            block=scene.blocks[int(answers.source)],
            position=vector(units.to_metres(answers.position[0].tolist())),
            yaw=cube_yaw(float(answers.yaw)),
            confidence=float(self.calibration(answers.chances)),
            arguments=dict(zip((b.id for b in scene.blocks), weights.sum(1).tolist(), strict=True)),
            operations=weights.sum(0).tolist(),
            worded_position=vector(units.to_metres(worded)) if worded else None,
        )

    def _against_the_words(
        self, batch: Batch, answers: Answers, wishes: Tensor
    ) -> list[float] | None:
        """The place by the words alone, if they make the answer unlikely from every named block."""
        references = batch.named[0].clone()
        references[answers.source] = False
        if not references.any():
            return None
        centres = batch.position[0, references]
        contact = (batch.size[0, references, None] + batch.size[0, answers.source]) / 2
        offsets = (answers.position - centres) / contact
        wished = wishes[references]
        chances, likeliest = geometry.as_worded(offsets, wished)
        sure, _ = geometry.as_worded(likeliest, wished)
        # Words such as "between" leave the offset open, and so contradict none.
        if not ((chances < _UNLIKELY) & (sure > _SURE)).any(1).all():
            return None
        return (centres + contact * likeliest)[sure.amin(1).argmax()].tolist()

    def _apply_operations(
        self, scene: Scene, arguments: list[float], operations: list[float]
    ) -> Vector:
        basis = torch.stack([network.operations.basis for network in self.networks]).mean(0)
        question = ask([], scene, False)
        # A further block of the usual size stands in for the one that moves.
        question = replace(question, blocks=np.vstack([question.blocks, (0, 0, 0.5, 1, 0)]))
        batch = Batch.of([question], basis.device)
        shares, blend = basis.new_tensor([*arguments, 0]), basis.new_tensor(operations)
        centre, size = shares @ batch.position[0], shares @ batch.size[0]
        place = centre[:2] + (size + 1) / 2 * blend @ basis
        headroom = blend @ self.networks[0].operations.headroom
        ceiling = centre[2] + size * (headroom - 0.5) + 0.25
        source = torch.tensor([len(arguments)], device=basis.device)
        landing = geometry.land(batch, source, place[None, None], ceiling[None, None])
        return vector(Units.of(scene).to_metres(landing.position[0, 0].tolist()))


@torch.no_grad()
def answer(networks: Sequence[OperationBasisNetwork], batch: Batch) -> Answers:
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
) -> Answers:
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
    return Answers(
        source=source,
        position=take(position, best),
        yaw=take(yaws, (turn @ yaw_weight[..., None])[..., 0].argmin(1)),
        chances=torch.stack([take(chances, source), (agreeing * within_one).sum(1)], 1),
    )
