"""Turns linear layers into 8-bit ones, for a network's ONNX export.

A few of an encoder's channels are far larger than the rest, and would take up the whole range. A
Hadamard rotation of the inputs, undone in the weights, spreads them out first (as in QuaRot,
Ashkboos et al. 2024).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from ros_blocks.inference.networks.adapters import replace_layer
from ros_blocks.inference.networks.encoder import Base

_ROTATED_TOGETHER = 64
# Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(_context: Any, values: Tensor, weight: Tensor, *rest: Tensor) -> Tensor:
        scale, zero, bias = rest
        return values @ ((weight - zero) * scale) + bias

    @staticmethod
    def symbolic(graph: Any, values: Any, *rest: Any) -> Any:
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", values, *rest)
        return product.setType(values.type().with_sizes([None] * values.type().dim()))


class _Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, rotated_together: int) -> None:
        super().__init__()
        size = math.gcd(layer.in_features, rotated_together)
        self.rotation = torch.tensor(hadamard(size) / size**0.5).float()
        weight = self._rotated(layer.weight).T
        self.scale = weight.abs().amax(0).clamp(min=1e-12) / _LARGEST_WEIGHT
        self.weight = (weight / self.scale).round().to(torch.int8).contiguous()
        self.zero = torch.zeros_like(self.weight[0])
        self.bias = torch.zeros_like(self.scale) if layer.bias is None else layer.bias

    def forward(self, values: Tensor) -> Tensor:
        return _Product.apply(self._rotated(values), self.weight, self.scale, self.zero, self.bias)

    def _rotated(self, values: Tensor) -> Tensor:
        if len(self.rotation) == 1:
            return values
        return (values.reshape(-1, len(self.rotation)) @ self.rotation).view_as(values)


class _Int8Step(nn.Module):
    """One step of a one-layer LSTM, whose time is all in fetching its weights."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        from_input, from_hidden, *biases = lstm.parameters()
        gates = nn.Linear(lstm.input_size + lstm.hidden_size, 4 * lstm.hidden_size)
        gates.weight = nn.Parameter(torch.cat([from_input, from_hidden], 1), False)
        gates.bias = nn.Parameter(biases[0] + biases[1], False)
        self.gates, self._width = _Int8Linear(gates, 1), lstm.hidden_size

    def forward(self, inputs: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, Sequence[Tensor]]:
        gates = self.gates(torch.cat([inputs, state[0]], 2))
        admit, keep, new, show = gates.split(self._width, 2)
        cell = keep.sigmoid() * state[1] + admit.sigmoid() * new.tanh()
        hidden = show.sigmoid() * cell.tanh()
        return hidden, (hidden, cell)


def quantise(part: nn.Module) -> None:
    """`part` is a pretrained encoder, or a decoder that is run a step at a time."""
    for path, layer in list(part.named_modules()):
        if isinstance(layer, nn.Linear):
            together = _ROTATED_TOGETHER if isinstance(part, Base) else 1
            replace_layer(part, path, _Int8Linear(layer, together))
        elif isinstance(layer, nn.LSTM):
            replace_layer(part, path, _Int8Step(layer))
