"""The operation basis: the candidate places that one, two or many argument blocks propose.

Most operations lower the block onto whatever is there. A few keep to their argument's level
even when that place is taken, so that "left of blue" never turns into "on top of whatever is
left of blue": the model names the place that was asked for, and feasibility refuses it.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.placement.batch import Batch
from ros_blocks.inference.networks.placement.layers import NEVER, perceptron

ANY_HEIGHT = 100.0
_PAIRED_ARGUMENTS, _GROUPS = 4, 2
# The crossing of one argument's row with another's column, and the four places around it.
_CROSSINGS = [(0.0, 0.0), (1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)]
_PAIR_OPERATIONS = 3 + len(_CROSSINGS)
_TABLE_PLACES = [(x, y) for x in (-1.0, 0.0, 1.0) for y in (-1.0, 0.0, 1.0)]


@dataclass(frozen=True)
class Arguments:
    """The A likeliest argument blocks of each question."""

    states: Tensor  # (B, A, width)
    logits: Tensor  # (B, A)
    centres: Tensor  # (B, A, 3)
    sizes: Tensor  # (B, A)
    contact: Tensor  # (B, A): between centres, when the moved block touches this one

    @property
    def level(self) -> Tensor:
        """A block whose top is above this would not be stood on by a neighbour of the argument."""
        return self.centres[..., 2] - self.sizes / 2 + 0.25


def _starting_operations() -> Tensor:
    """Rows of x and y offset, and how far above the argument's underside the block may rest."""
    halves = (-1, -0.5, 0, 0.5, 1)
    wholes = (-2, -1, 0, 1, 2)
    rows = {(x, y, ANY_HEIGHT) for steps in (halves, wholes) for x in steps for y in steps}
    for length in (-4, -3, -1.5, -0.3, 0.3, 1.5, 3, 4):
        rows |= {(length, 0, ANY_HEIGHT), (0, length, ANY_HEIGHT)}
    rows |= {(x, y, float(x == y == 0)) for x in (-1, 0, 1) for y in (-1, 0, 1)}
    for length in (-3, -2, 2, 3):
        rows |= {(length, 0, 0), (0, length, 0)}
    return torch.tensor(sorted(rows))


class Operations(nn.Module):
    """Each candidate is a row of x, y, logit, spread and the ceiling that it is lowered from."""

    def __init__(self, width: int) -> None:
        super().__init__()
        start = _starting_operations()
        self.basis = nn.Parameter(start[:, :2].clone())
        self.headroom: Tensor
        self.register_buffer("headroom", start[:, 2].clone())
        # Far operations lie further apart, so the sentence may shift them further.
        self.reach: Tensor
        self.register_buffer("reach", 0.1 + 0.1 * start[:, :2].abs().sum(1, keepdim=True))
        # Blocks stand 1.09 apart in the flat data, and touch in the stacking data.
        self.flat_spacing = nn.Parameter(torch.tensor(1.09))
        self.single_head = nn.Linear(width, 4 * len(start))
        self.pair_head = perceptron(2 * width, width, 4 * _PAIR_OPERATIONS)
        self.membership_head = nn.Linear(width, _GROUPS)
        self.whole_head = nn.Linear(width, 4 * (len(_TABLE_PLACES) + _GROUPS))
        for head in (self.single_head, self.whole_head):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    def forward(self, batch: Batch, arguments: Arguments, blocks: Tensor, source: Tensor) -> Tensor:
        """(B, C, 5). The first candidates are every operation on each argument in turn."""
        step = arguments.contact * torch.where(batch.flat, self.flat_spacing, 1.0)[:, None]
        rows = [
            self._of_one(arguments, step),
            self._of_two(arguments, step),
            self._of_the_whole(batch, blocks, source),
        ]
        return torch.cat(rows, 1)

    def _of_one(self, arguments: Arguments, step: Tensor) -> Tensor:
        shift, logit, spread = _parts(self.single_head(arguments.states))
        offsets = step[..., None, None] * (self.basis + self.reach * shift)
        ceiling = arguments.level[..., None] + arguments.sizes[..., None] * self.headroom
        row = [
            arguments.centres[:, :, None, :2] + offsets,
            logit + arguments.logits[..., None, None],
            spread,
            ceiling[..., None],
        ]
        return torch.cat(row, -1).flatten(1, 2)

    def _of_two(self, arguments: Arguments, step: Tensor) -> Tensor:
        """Midpoint (level, or on top), mirror image and crossings of each two arguments."""
        count = min(_PAIRED_ARGUMENTS, step.shape[1])
        pairs = [(a, b) for a in range(count) for b in range(count) if a != b] or [(0, 0)]
        first, second = torch.tensor(pairs, device=step.device).unbind(1)
        a, b = arguments.centres[:, first, None, :2], arguments.centres[:, second, None, :2]
        around = step[:, first, None, None] * step.new_tensor(_CROSSINGS)
        crossings = torch.cat([a[..., :1], b[..., 1:]], -1) + around
        places = torch.cat([(a + b) / 2, (a + b) / 2, 2 * a - b, crossings], 2)
        headroom = step.new_tensor([0, *[ANY_HEIGHT] * (_PAIR_OPERATIONS - 1)])
        states = torch.cat([arguments.states[:, first], arguments.states[:, second]], -1)
        shift, logit, spread = _parts(self.pair_head(states))
        both = (arguments.logits[:, first] + arguments.logits[:, second]) / 2
        ceiling = arguments.level[:, first, None] + headroom
        row = [places + 0.15 * shift, logit + both[..., None, None], spread, ceiling[..., None]]
        return torch.cat(row, -1).flatten(1, 2)

    def _of_the_whole(self, batch: Batch, blocks: Tensor, source: Tensor) -> Tensor:
        """The table's centre, edges and corners, and the middles of groups of blocks."""
        is_source = batch.is_row(source)
        outside = (~batch.present | is_source)[..., None]
        # A sigmoid saturates, which makes the members of a group weigh the same.
        members = self.membership_head(blocks).masked_fill(outside, NEVER).sigmoid()
        middles = (
            members.transpose(1, 2) @ batch.position[..., :2] / (members.sum(1) + 1e-4)[..., None]
        )
        table = middles.new_tensor(_TABLE_PLACES) * (batch.half_extent[:, None] - 1)
        shift, logit, spread = _parts(self.whole_head((blocks * is_source[..., None]).sum(1)))
        ceiling = middles.new_tensor([0.25] * len(_TABLE_PLACES) + [ANY_HEIGHT] * _GROUPS)
        places = torch.cat([table, middles], 1) + 0.1 * shift
        return torch.cat([places, logit, spread, ceiling[:, None].expand_as(logit)], -1)


def _parts(outputs: Tensor) -> tuple[Tensor, ...]:
    """A head's shift, logit and spread for each of its operations."""
    return tuple(outputs.unflatten(-1, (-1, 4)).split([2, 1, 1], -1))
