"""The frozen ResNet-18 that turns the policy's views into features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ros_blocks.inference.hub import pretrained

DEFAULT_VISION_BASE = "microsoft/resnet-18"
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Vision:
    def __init__(self, name: str, device: torch.device) -> None:
        def load(transformers: Any, source: str, offline: bool) -> Any:
            return transformers.ResNetModel.from_pretrained(
                source, local_files_only=offline, use_safetensors=True
            )

        self._model = pretrained(name or DEFAULT_VISION_BASE, "vision_base", load).to(device).eval()

    @torch.no_grad()
    def __call__(self, views: Sequence[np.ndarray]) -> Tensor:
        """(views, 512)."""
        pixels = np.float32((np.array(views) / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD)
        batch = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(self._model.device)
        return self._model(batch).pooler_output.flatten(1)
