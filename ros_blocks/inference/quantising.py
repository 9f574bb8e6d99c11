"""Turns an encoder's linear layers into 8-bit ones, for its ONNX export.

A few of an encoder's channels are far larger than the rest, and would take up the whole range. A
Hadamard rotation of the inputs, undone in the weights, spreads them out first (as in QuaRot,
Ashkboos et al. 2024).
"""

from __future__ import annotations

import math
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from ros_blocks.inference.networks.adapters import replace_layer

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
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        size = math.gcd(layer.in_features, _ROTATED_TOGETHER)
        self.rotation = torch.tensor(hadamard(size) / size**0.5).float()
        weight = self._rotated(layer.weight).T
        self.scale = weight.abs().amax(0).clamp(min=1e-12) / _LARGEST_WEIGHT
        self.weight = (weight / self.scale).round().to(torch.int8).contiguous()
        self.zero = torch.zeros_like(self.weight[0])
        self.bias = torch.zeros_like(self.scale) if layer.bias is None else layer.bias

    def forward(self, values: Tensor) -> Tensor:
        return _Product.apply(self._rotated(values), self.weight, self.scale, self.zero, self.bias)

    def _rotated(self, values: Tensor) -> Tensor:
        return (values.reshape(-1, len(self.rotation)) @ self.rotation).view_as(values)


def quantise(encoder: nn.Module) -> None:
    for path, layer in list(encoder.named_modules()):
        if isinstance(layer, nn.Linear):
            replace_layer(encoder, path, _Int8Linear(layer))
