"""E, the object selector's embedding: names for one thing lie together, and all else apart."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.encoder import OnABase

SAME = 0.6
"""Names at least this alike mean the same thing."""
_HIDDEN = 384


class NameEmbedding(OnABase):
    """A learned map over a frozen encoder, to which "red" is as like "blue" as "crimson"."""

    def __init__(self, base: str, signature: float | None = None) -> None:
        super().__init__(base, signature)
        self.base.requires_grad_(False)
        self.leave_out_frozen()
        width = self.base.width
        self.correction = nn.Sequential(
            nn.Linear(width, _HIDDEN), nn.GELU(), nn.Dropout(0.1), nn.Linear(_HIDDEN, width)
        )

    @torch.no_grad()
    def pretrained(self, names: Sequence[Sequence[str]]) -> Tensor:
        return nn.functional.normalize(self.base(names).sum(1)) * self.base.width**0.5

    def forward(self, pretrained: Tensor) -> Tensor:
        """Unit vectors."""
        return nn.functional.normalize(pretrained + self.correction(pretrained))
