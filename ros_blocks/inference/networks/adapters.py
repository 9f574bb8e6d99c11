"""Low-rank adapters (Hu et al. 2021), which tune a frozen encoder with few weights of our own."""

from __future__ import annotations

import torch
from torch import Tensor, nn


class Adapted(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, rank, bias=False)
        self.up = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, values: Tensor) -> Tensor:
        # In place, since a pass over the outputs costs more than the adapter itself.
        rows = values.flatten(0, -2)
        lower = self.down(rows)
        adapted = self.frozen(rows).addmm_(lower, self.up.weight.T.to(lower.dtype))
        return adapted.unflatten(0, values.shape[:-1])


def add_adapters(encoder: nn.Module, rank: int) -> None:
    """Freezes the encoder, and gives each of its linear layers an adapter."""
    encoder.requires_grad_(False)
    for path, layer in list(encoder.named_modules()):
        if isinstance(layer, nn.Linear) and "pooler" not in path:
            replace_layer(encoder, path, Adapted(layer, rank))


@torch.no_grad()
def merge_adapters(encoder: nn.Module) -> None:
    """Folds the adapters into their layers, after which they cost no time."""
    for path, layer in list(encoder.named_modules()):
        if isinstance(layer, Adapted):
            merged = layer.frozen.weight + layer.up.weight @ layer.down.weight
            layer.frozen.weight = nn.Parameter(merged, requires_grad=False)
            replace_layer(encoder, path, layer.frozen)


def replace_layer(encoder: nn.Module, path: str, layer: nn.Module) -> None:
    """torch 2.4 has no `set_submodule`."""
    parent, _, name = path.rpartition(".")
    setattr(encoder.get_submodule(parent), name, layer)
