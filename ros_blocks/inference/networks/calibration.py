"""Turns a model's own chances into a confidence."""

from __future__ import annotations

import torch
from torch import Tensor, nn


class Calibration(nn.Module):
    """Logistic regression from a model's own chances to the share of its answers that are right."""

    def __init__(self, chances: int) -> None:
        super().__init__()
        self.slopes = nn.Parameter(torch.full((chances,), 1 / chances))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, chances: Tensor) -> Tensor:
        return (chances.logit(1e-4) @ self.slopes + self.bias).sigmoid()
