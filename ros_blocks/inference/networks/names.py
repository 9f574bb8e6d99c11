"""E, the object selector's embedding: names for one thing lie together, and all else apart."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.encoder import OnABase
from ros_blocks.inference.networks.words import example_words, tensors
from ros_blocks.inference.tokens import Passages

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

    def examples(self, size: int) -> dict[str, tuple[np.ndarray, ...]]:
        names = [example_words(length) for length in range(1, size)]
        return {"embed": (*self.base.pieces.arrays(names), np.arange(size - 1))}

    def embed(self, *pieces: Tensor) -> tuple[Tensor]:
        return (self(self._pretrained(*pieces)),)

    @torch.no_grad()
    def pretrained(self, names: Passages) -> Tensor:
        arrays = *self.base.pieces.arrays(names), np.arange(max(map(len, names)))
        return self._pretrained(*tensors(arrays, self.base.model.device))

    def _pretrained(self, *pieces: Tensor) -> Tensor:
        return nn.functional.normalize(self.base(*pieces).sum(1)) * self.base.width**0.5

    def forward(self, pretrained: Tensor) -> Tensor:
        """Unit vectors."""
        return nn.functional.normalize(pretrained + self.correction(pretrained))
