"""From attention over the cells and an operation vector to a pose, in two equal ways.

`dense` is the paper's computation, and the reference. `live` gives the same outputs and
gradients, but only for the cells that a block can reach; all others share one value.
"""

from __future__ import annotations

import itertools
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv3d, linear, pad
from torch.nn.utils.rnn import pad_sequence

from ros_blocks.research.paper.grid import CELLS, CENTRES, LAYER, METRE

CHANNELS = 32
_NEVER = -1e9
_PADDING, _BACKGROUND, _FIRST_LIVE = 0, 1, 2


class Convolutions(nn.Module):
    """Four layers deep with tanh, or the flat variant: one layer, batch norm and ReLU."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.layers = layers
        self.first = nn.Conv3d(CHANNELS, CHANNELS, (layers, 5, 5), bias=False)
        self.second = nn.Conv3d(CHANNELS, CHANNELS, (layers, 3, 3), bias=False)
        self.last = nn.Conv3d(CHANNELS, 8, 1)
        self.norms = nn.ModuleList(nn.BatchNorm3d(CHANNELS) for _ in range(2 * (layers == 1)))
        heights = (torch.arange(layers) + 0.5) * LAYER if layers > 1 else torch.tensor([0.5])
        z, x, y = torch.meshgrid(heights, *[torch.tensor(CENTRES)] * 2, indexing="ij")
        self.grid: Tensor
        self.register_buffer("grid", torch.stack([x, y, z, 0 * x], -1), persistent=False)
        self.unit: Tensor
        self.register_buffer("unit", torch.tensor([METRE, METRE, METRE, 1.0]), persistent=False)

    def dense(self, attention: Tensor, operation: Tensor) -> Tensor:
        """x, y, z and yaw (B, 4) from `attention` (B, layers, 64, 64) and `operation` (B, 32)."""
        # The input is attention ⊗ operation, so the operation folds into the first kernel.
        kernels = torch.einsum("oizyx,bi->bozyx", self.first.weight, operation).flatten(0, 1)
        hidden = conv3d(self._padded(attention[None], 2), kernels[:, None], groups=len(operation))
        hidden = hidden.view(len(operation), CHANNELS, self.layers, CELLS, CELLS)
        for index in range(2):
            hidden = self.second(self._padded(hidden, 1)) if index else hidden
            hidden = self.norms[index](hidden).relu() if self.norms else hidden.tanh()
        offset, confidence = self.last(hidden).flatten(2).transpose(1, 2).split(4, -1)
        return (confidence.softmax(1) * (self.grid.flatten(0, 2) + offset * self.unit)).sum(1)

    def live(self, attention: Tensor, operation: Tensor) -> Tensor:
        """The same as `dense`."""
        reached = self._reached(attention != 0, 2)
        kernels = torch.einsum("oik,bi->bko", self.first.weight.flatten(2), operation)
        patches = self._patches(attention, reached, 2).split(_counts(reached))
        parts = [part @ kernel for part, kernel in zip(patches, kernels, strict=True)]
        hidden = torch.cat([operation.new_zeros(1, CHANNELS), *parts])
        table = pad(self._activated(hidden, 0, attention.numel()), (0, 0, 1, 0))

        row_of = torch.full_like(reached, _BACKGROUND, dtype=torch.int32)
        row_of[reached] = torch.arange(
            _FIRST_LIVE, len(table), dtype=torch.int32, device=table.device
        )
        reached = self._reached(reached, 1)
        if self.norms:
            # Batch norm lifts the background off zero, so the rim, beside the padding, differs.
            reached[..., [0, -1]] = True
            reached[..., [0, -1], :] = True
        rows = pad(self._patches(row_of, reached, 1), (0, 0, 1, 0), value=_BACKGROUND)
        kernel = self.second.weight.flatten(2).permute(2, 1, 0).flatten(0, 1)
        hidden = self._activated(
            _GatherAndMultiply.apply(table, rows, kernel), 1, attention.numel()
        )
        return self._expected(linear(hidden, self.last.weight.flatten(1), self.last.bias), reached)

    def _padded(self, cells: Tensor, reach: int) -> Tensor:
        return pad(cells, (*[reach] * 4, (self.layers - 1) // 2, self.layers // 2), value=_PADDING)

    def _reached(self, cells: Tensor, reach: int) -> Tensor:
        """The cells whose kernel covers any of `cells`."""
        cells = self._padded(cells, reach)
        for axis, length in ((1, self.layers), (2, CELLS), (3, CELLS)):
            shifts = [
                cells.narrow(axis, start, length) for start in range(cells.shape[axis] - length + 1)
            ]
            cells = shifts[0].clone()
            for shifted in shifts[1:]:
                cells |= shifted
        return cells

    def _patches(self, cells: Tensor, wanted: Tensor, reach: int) -> Tensor:
        """For each wanted cell, a row of the values under its kernel."""
        padded = self._padded(cells, reach)
        strides = torch.tensor(padded.stride(), device=cells.device)
        under = itertools.product([0], range(self.layers), *[range(2 * reach + 1)] * 2)
        steps = (strides.new_tensor(list(under)) * strides).sum(1)
        index = (wanted.nonzero() * strides).sum(1, keepdim=True) + steps
        return padded.flatten().index_select(0, index.flatten()).view(index.shape)

    def _activated(self, rows: Tensor, index: int, cells: int) -> Tensor:
        """The first of `rows` stands for every one of the `cells` that has no row of its own."""
        if not self.norms:
            return rows.tanh()
        norm: nn.BatchNorm3d = self.norms[index]  # type: ignore[assignment]
        mean, variance = norm.running_mean, norm.running_var
        assert mean is not None and variance is not None and norm.momentum is not None
        if self.training:
            shares = pad(rows.new_ones(len(rows) - 1), (1, 0), value=cells - len(rows) + 1) / cells
            batch_mean = shares @ rows
            batch_variance = shares @ (rows - batch_mean).square()
            mean.lerp_(batch_mean.detach().to(mean.dtype), norm.momentum)
            variance.lerp_(
                batch_variance.detach().to(mean.dtype) * cells / (cells - 1), norm.momentum
            )
            mean, variance = batch_mean, batch_variance
        return ((rows - mean) * (norm.weight / (variance + norm.eps).sqrt()) + norm.bias).relu()

    def _expected(self, outputs: Tensor, reached: Tensor) -> Tensor:
        """The background takes part in the softmax as one cell, at its centre of mass."""
        offset, confidence = outputs.split(4, -1)
        offset, counts = offset * self.unit, _counts(reached)
        places = self.grid[tuple(reached.nonzero()[:, 1:].T)] + offset[1:]
        background = (~reached).flatten(1).to(outputs.dtype)
        cells = background.sum(1, keepdim=True).clamp(min=1e-30)
        middle = background @ self.grid.flatten(0, 2) / cells + offset[0]
        places = torch.cat([middle[:, None], pad_sequence(list(places.split(counts)), True)], 1)
        logits = [
            (confidence[0] + cells.log())[:, None],
            pad_sequence(list(confidence[1:].split(counts)), True, _NEVER),
        ]
        return (torch.cat(logits, 1).softmax(1) * places).sum(1)


class _GatherAndMultiply(torch.autograd.Function):
    """`table[rows].flatten(1) @ kernel`, in pieces that fit the processor's cache.

    Left to autograd, each piece would get a gradient as large as the whole table.
    """

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor, kernel: Tensor) -> Tensor:
        context.save_for_backward(table, rows, kernel)
        return torch.cat([_gathered(table, part) @ kernel for part in rows.split(_piece(rows))])

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor]:
        table, rows, kernel = context.saved_tensors
        for_table, for_kernel = torch.zeros_like(table), torch.zeros_like(kernel)
        piece = _piece(rows)
        for part, gradient in zip(rows.split(piece), gradients[0].split(piece), strict=True):
            for_kernel.addmm_(_gathered(table, part).T, gradient)
            index = part.long().view(-1, 1).expand(-1, CHANNELS)
            for_table.scatter_add_(0, index, (gradient @ kernel.T).view(-1, CHANNELS))
        return for_table, None, for_kernel


def _piece(rows: Tensor) -> int:
    return 128 if rows.device.type == "cpu" else 65536


def _gathered(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.flatten()).view(len(rows), -1)


def _counts(cells: Tensor) -> list[int]:
    return cells.flatten(1).sum(1).tolist()
