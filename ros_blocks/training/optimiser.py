"""AdamW, with Muon's orthogonalised steps for the hidden matrices.

torch has a Muon of its own only from 2.9, and that one computes in bfloat16, which is slow on
most CPUs.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

_DECAY, _MOMENTUM = 0.08, 0.95
# Embeddings, outputs and the basis have rows that mean something alone, so they keep to Adam.
_NOT_HIDDEN = ("embedding", "head", "basis")


class Optimiser(torch.optim.AdamW):
    def __init__(self, network: nn.Module, plain_adam: bool = False) -> None:
        hidden, decayed, plain = [], [], []
        for name, parameter in network.named_parameters():
            if not parameter.requires_grad:
                continue
            if plain_adam or parameter.dim() < 2 or name.endswith("basis"):
                plain.append(parameter)
            elif parameter.dim() == 2 and not any(part in name for part in _NOT_HIDDEN):
                hidden.append(parameter)
            else:
                decayed.append(parameter)
        groups = [
            {"params": hidden, "weight_decay": _DECAY},
            {"params": decayed, "weight_decay": _DECAY},
            {"params": plain, "weight_decay": 0.0},
        ]
        super().__init__(groups, betas=(0.9, 0.98), fused=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        hidden = self.param_groups[0]
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for parameter in hidden["params"]:
            if parameter.grad is not None:
                momentum = self.state[parameter].setdefault("momentum", torch.zeros_like(parameter))
                # AdamW refuses to load a state without this.
                self.state[parameter].setdefault("step", torch.zeros(()))
                momentum.lerp_(parameter.grad, 1 - _MOMENTUM)
                by_shape[parameter.shape].append(
                    (parameter, parameter.grad.lerp(momentum, _MOMENTUM))
                )
                # AdamW passes over a parameter that has no gradient.
                parameter.grad = None
        for shape, members in by_shape.items():
            # This factor makes a step about as large as Adam's, so that both take one rate.
            rate = hidden["lr"] * 0.2 * max(shape) ** 0.5
            steps = _orthogonalised(torch.stack([direction for _, direction in members]))
            for (parameter, _), step in zip(members, steps, strict=True):
                parameter.mul_(1 - hidden["lr"] * _DECAY).sub_(step, alpha=rate)
        super().step()


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1 (Jordan et al. 2024)."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(4):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices
