"""The frozen ResNet-18 that turns the policy's views into features."""

from __future__ import annotations

from typing import Any

import numpy as np
from torch import Tensor, nn

from ros_blocks.inference.hub import pretrained
from ros_blocks.research.nsif.view import VIEW_SIZE

_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Vision(nn.Module):
    def __init__(self, base: str) -> None:
        super().__init__()

        def load(transformers: Any, source: str, options: dict[str, Any]) -> Any:
            return transformers.ResNetModel.from_pretrained(source, use_safetensors=True, **options)

        self.model = pretrained(base, "vision_base", load)

    def examples(self, size: int) -> dict[str, tuple[np.ndarray, ...]]:
        shape = size - 5, VIEW_SIZE, VIEW_SIZE, 3
        return {"features": (np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8),)}

    def features(self, views: Tensor) -> tuple[Tensor]:
        """(views, 512)."""
        pixels = views.float() / 255
        pixels = (pixels - pixels.new_tensor(_IMAGENET_MEAN)) / pixels.new_tensor(_IMAGENET_SPREAD)
        return (self.model(pixels.permute(0, 3, 1, 2)).pooler_output.flatten(1),)
