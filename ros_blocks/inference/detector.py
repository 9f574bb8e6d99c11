"""Any transformers detection or instance-segmentation model, where NS-IF has Mask R-CNN."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ros_blocks.inference.devices import choose_device
from ros_blocks.inference.hub import pretrained
from ros_blocks.io.settings import Settings
from ros_blocks.world.errors import InputError


@dataclass(frozen=True, eq=False)
class Detection:
    label: str
    score: float
    pixels: np.ndarray
    """Its mask, or all of its box if the model gives none."""


class Detector:
    def __init__(self, settings: Settings) -> None:
        torch.set_num_threads(1)
        # It is not exported, since its own processor needs torch on both sides of it.
        self._threshold = settings.detector_threshold
        model, self._processor, self._segments = pretrained(settings.detector, "detector", _load)
        self._model = model.float().to(choose_device(settings.device)).eval()

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> list[Detection]:
        """The surest first."""
        inputs = self._processor(images=np.ascontiguousarray(image), return_tensors="pt")
        outputs = self._model(**inputs.to(self._model.device))
        found = (self._masks if self._segments else self._boxes)(outputs, image.shape[:2])
        names = self._model.config.id2label
        detections = [Detection(names[row], score, pixels) for row, score, pixels in found]
        return sorted(detections, key=lambda detection: -detection.score)

    def _boxes(self, outputs: Any, shape: Any) -> Iterator[tuple[int, float, np.ndarray]]:
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=self._threshold, target_sizes=[shape]
        )
        for row, score, box in zip(found["labels"], found["scores"], found["boxes"], strict=True):
            left, top, right, bottom = box.clamp(min=0).round().int().tolist()
            pixels = np.zeros(shape, bool)
            pixels[top:bottom, left:right] = True
            yield int(row), float(score), pixels

    def _masks(self, outputs: Any, shape: Any) -> Iterator[tuple[int, float, np.ndarray]]:
        (found,) = self._processor.post_process_instance_segmentation(
            outputs, threshold=self._threshold, target_sizes=[shape]
        )
        for segment in found["segments_info"]:
            pixels = (found["segmentation"] == segment["id"]).cpu().numpy()
            yield int(segment["label_id"]), float(segment["score"]), pixels


def _load(transformers: Any, source: str, options: dict[str, Any]) -> tuple[Any, Any, bool]:
    """Also says whether it segments. The model's own class tells, since DETR has one for each."""
    config = transformers.AutoConfig.from_pretrained(source, **options)
    name = next(iter(config.architectures or ()), "")
    segments = name.endswith("Segmentation") and "Semantic" not in name
    if not (segments or name.endswith("ObjectDetection")) or not hasattr(transformers, name):
        raise InputError(f"detector: {source} is no detection or instance-segmentation model")
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(source, **options)
        model = getattr(transformers, name).from_pretrained(source, use_safetensors=True, **options)
    except ImportError as error:
        lacking = str(error).strip().partition(" but ")[0]
        raise InputError(
            f"detector: {lacking}. Run `make detector`, or see docs/objects.md"
        ) from error
    return model, processor, segments
