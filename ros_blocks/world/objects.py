"""Everyday objects, which a detector finds beside the cubes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ros_blocks.world import values
from ros_blocks.world.cloud import check_point_count
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Vector, rounded

FIRST_OBJECT_ID = 1_000_001
"""Far above any block's, so that one id never means both."""


@dataclass(frozen=True)
class Mask:
    """Pixels of the camera's image, as COCO's plain run lengths: down the columns, zeros first."""

    height: int = 0
    width: int = 0
    counts: tuple[int, ...] = ()

    @classmethod
    def of(cls, pixels: np.ndarray) -> Mask:
        flat = pixels.T.ravel()
        changes = np.flatnonzero(np.diff(flat, prepend=False))
        height, width = pixels.shape
        return cls(height, width, tuple(np.diff([0, *changes, flat.size]).tolist()))

    def pixels(self) -> np.ndarray:
        flat = np.repeat(np.arange(len(self.counts)) % 2 == 1, self.counts)
        return flat.reshape(self.width, self.height).T

    def to_json(self) -> dict[str, Any]:
        return {"size": [self.height, self.width], "counts": list(self.counts)}

    @classmethod
    def from_json(cls, data: Any, name: str) -> Mask:
        fields = values.record(data, name, ("size", "counts"))
        height, width = map(int, values.numbers(fields["size"], 2, f"{name} size"))
        check_point_count(height * width)
        counts = [values.whole_number(run, name) for run in values.items(fields["counts"], name)]
        if min([height, width, *counts]) < 0 or sum(counts) != height * width:
            raise InputError(f"{name} counts must add up to its size")
        return cls(height, width, tuple(counts))


@dataclass(frozen=True)
class SceneObject:
    """An upright box about a detected object. Its own x is the longer side."""

    id: int
    label: str
    position: Vector
    size: Vector
    yaw: float = 0.0
    score: float = 1.0
    mask: Mask = Mask()

    @property
    def top(self) -> float:
        return self.position[2] + self.size[2] / 2

    def to_json(self) -> dict[str, Any]:
        yaw, score = rounded((self.yaw, self.score))
        place = {"position": rounded(self.position), "size": rounded(self.size), "yaw": yaw}
        return {"id": self.id, "label": self.label, **place, "score": score} | {
            "mask": self.mask.to_json()
        }

    @classmethod
    def from_json(cls, data: Any, name: str) -> SceneObject:
        fields = values.record(data, name, ("id", "label", "position", "size"))
        size = values.numbers(fields["size"], 3, f"{name} size")
        for length in size:
            values.within(length, f"{name} size", 0.001, 2, "m")
        return cls(
            values.whole_number(fields["id"], f"{name} id"),
            values.text(fields["label"], f"{name} label"),
            values.numbers(fields["position"], 3, f"{name} position"),
            size,
            values.number(fields.get("yaw", 0), f"{name} yaw"),
            values.number(fields.get("score", 1), f"{name} score"),
            Mask.from_json(fields["mask"], f"{name} mask") if "mask" in fields else Mask(),
        )
