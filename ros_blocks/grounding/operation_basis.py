"""The default placement model: the networks' answer, in metres and with a confidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from ros_blocks.grounding.placer import Calibration, Parts, Placement, Placer
from ros_blocks.inference.networks.placement import geometry
from ros_blocks.inference.networks.placement.batch import Batch, Units, ask
from ros_blocks.inference.networks.placement.ensemble import Ensemble, Predictions
from ros_blocks.inference.networks.placement.network import OperationBasisNetwork
from ros_blocks.world.pose import Vector, cube_yaw, vector
from ros_blocks.world.scene import Block, Scene

_UNLIKELY, _SURE = 0.15, 0.6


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
    def ensemble(self) -> Ensemble:
        """Made on first use, by when the weights are loaded and on their device."""
        return Ensemble(self.networks)

    def _place(self, parts: Parts, scene: Scene, flat: bool, source: Block | None) -> Placement:
        question, row = ask(parts, scene, flat), scene.blocks.index(source) if source else None
        answers, wishes, weights = self.ensemble(question, row)
        batch = Batch.of([question], wishes.device)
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
        self, batch: Batch, answers: Predictions, wishes: Tensor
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
