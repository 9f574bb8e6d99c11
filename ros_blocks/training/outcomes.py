"""A placement model's answers to held-out samples: their scores, and the calibration they give."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from ros_blocks.inference.networks.calibration import Calibration
from ros_blocks.training.examples import Sample
from ros_blocks.training.loop import batches_by_length

Answer = Callable[[Sequence[Sample]], tuple[Tensor, Tensor, Tensor]]
"""Gives the source's row, the place, and the model's own chances."""


@dataclass(frozen=True)
class Outcomes:
    source_right: Tensor
    errors: Tensor
    chances: Tensor

    @classmethod
    @torch.no_grad()
    def of(cls, answer: Answer, samples: Sequence[Sample]) -> Outcomes:
        parts = []
        for batch in batches_by_length(list(samples), length_of, 32, random.Random(0)):
            source, place, chances = (tensor.cpu() for tensor in answer(batch))
            targets = torch.as_tensor(np.stack([sample.target[:3] for sample in batch]))
            right = source == torch.tensor([sample.source for sample in batch])
            parts.append((right, (place - targets).norm(dim=1), chances))
        return cls(*(torch.cat(column) for column in zip(*parts, strict=True)))

    def __str__(self) -> str:
        right = self.source_right.float().mean()
        return (
            f"source {right:.1%}, mean {self.errors.mean():.3f}, median {self.errors.median():.3f}"
        )


def summary(by_version: Mapping[str, Outcomes]) -> str:
    return "; ".join(f"{version} dev {result}" for version, result in by_version.items())


def length_of(sample: Sample) -> int:
    return len(sample.question.words)


def calibrate(calibration: Calibration, outcomes: Sequence[Outcomes]) -> None:
    device = calibration.bias.device
    chances = torch.cat([part.chances for part in outcomes]).to(device)
    right = (
        torch.cat([part.source_right & (part.errors <= 1) for part in outcomes]).float().to(device)
    )
    optimiser = torch.optim.LBFGS(
        calibration.parameters(), max_iter=50, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        # The penalty keeps a handful of samples, all right or all wrong, from giving certainty.
        penalty = (calibration.slopes.square().sum() + calibration.bias.square()) / len(right)
        total = binary_cross_entropy(calibration(chances), right) + penalty
        total.backward()
        return total

    optimiser.step(loss)
