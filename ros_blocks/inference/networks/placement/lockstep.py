"""Runs an ensemble as one network, in which row k of a batch meets the weights of member k.

On one sentence, torch's cost for each call outweighs the arithmetic, so a second member is
nearly free this way.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.adapters import replace_layer
from ros_blocks.inference.networks.placement.network import OperationBasisNetwork


class _Linears(nn.Module):
    def __init__(self, members: Sequence[Any]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.stack([member.weight.T for member in members]))
        self.bias = nn.Parameter(torch.stack([member.bias[None] for member in members]))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(len(inputs), -1, inputs.shape[-1])
        return torch.baddbmm(self.bias, rows, self.weight).view(*inputs.shape[:-1], -1)


class _Norms(nn.Module):
    def __init__(self, members: Sequence[Any]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.stack([member.weight[None] for member in members]))
        self.bias = nn.Parameter(torch.stack([member.bias[None] for member in members]))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.bias.addcmul(nn.functional.layer_norm(inputs, inputs.shape[-1:]), self.weight)


class _InTurn(nn.Module):
    """For the embedding and the LSTM, each of which gives its vectors and one further thing."""

    def __init__(self, members: Sequence[Any]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, inputs: Any) -> tuple[Tensor, Any]:
        outputs = [member(inputs[k : k + 1]) for k, member in enumerate(self.members)]
        return torch.cat([vectors for vectors, _ in outputs]), outputs[0][1]


def in_lockstep(networks: Sequence[OperationBasisNetwork]) -> OperationBasisNetwork:
    """A copy for inference. Each batch must be one question, repeated once for each network."""
    together = copy.deepcopy(networks[0])
    for name, module in networks[0].named_modules():
        kind: Any = {nn.Linear: _Linears, nn.LayerNorm: _Norms}.get(type(module))
        if kind := _InTurn if name in ("embedding", "encoder") else kind:
            members = [network.get_submodule(name) for network in networks]
            replace_layer(together, name, kind(members))
    operations = [network.operations for network in networks]
    together.operations.basis = nn.Parameter(torch.stack([part.basis[None] for part in operations]))
    together.operations.flat_spacing = nn.Parameter(
        torch.stack([part.flat_spacing for part in operations])
    )
    return together.eval()
