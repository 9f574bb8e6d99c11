"""What both placement models offer, and what they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Vector
from ros_blocks.world.scene import Block, Scene

# The paper's model has this many ids, and no training scene holds more blocks.
MOST_BLOCKS = 20
Parts = Sequence[str | Block | None]
"""A sentence with each name replaced by its block, or by None if that is absent."""


@dataclass(frozen=True)
class Placement:
    """A model's answer, in metres, before any physical check."""

    block: Block
    position: Vector
    yaw: float
    confidence: float
    """The chance that this is the right block, within one block length of the right place."""
    arguments: Mapping[int, float]
    """The model's attention, by block id."""
    operations: Sequence[float]
    """A weight for each operation of the basis."""
    worded_position: Vector | None = None
    """Where the words alone point, if the scene has drawn the answer away from there."""

    @property
    def moved(self) -> Block:
        return replace(self.block, position=self.position, yaw=self.yaw)


class Placer(ABC):
    """An operation-basis model: a place is an operation applied to argument blocks."""

    operation_count: int
    places: tuple[str, ...] = ()
    """Names that it was tuned to take for places, and not for blocks."""

    def place(
        self, parts: Parts, scene: Scene, flat: bool, source: Block | None = None
    ) -> Placement:
        """Where a sentence puts a block. With `source`, the model is told which block moves."""
        named = [part for part in (*parts, source) if isinstance(part, Block)]
        return self._place(parts, named_and_nearest(scene, named), flat, source)

    def apply_operations(
        self, scene: Scene, arguments: Mapping[int, float], operations: Mapping[int, float]
    ) -> Vector:
        """The place, in metres, for the caller's own weights by block id and operation number."""
        ids = [block.id for block in scene.blocks]
        shares = dict(zip(ids, _shares(arguments, ids, "arguments"), strict=True))
        scene = named_and_nearest(scene, [block for block in scene.blocks if shares[block.id]])
        blend = _shares(operations, range(self.operation_count), "operations")
        return self._apply_operations(scene, [shares[block.id] for block in scene.blocks], blend)

    @abstractmethod
    def _place(self, parts: Parts, scene: Scene, flat: bool, source: Block | None) -> Placement: ...

    @abstractmethod
    def _apply_operations(
        self, scene: Scene, arguments: list[float], operations: list[float]
    ) -> Vector: ...


def _shares(weights: Mapping[int, float], keys: Sequence[int], name: str) -> list[float]:
    """A weight for each of `keys`, scaled so that they add up to 1."""
    for key, weight in weights.items():
        if key not in keys:
            raise InputError(
                f"{name} has {values.shown(key)}; it may have {values.shown(list(keys))}"
            )
        values.within(weight, f"the weight of {key} in {name}", 0, values.LARGEST_NUMBER)
    total = sum(map(float, weights.values()))
    if total == 0:
        raise InputError(f"{name} needs a weight above zero")
    return [float(weights.get(key, 0)) / total for key in keys]


def named_and_nearest(scene: Scene, named: Sequence[Block]) -> Scene:
    if len(scene.blocks) <= MOST_BLOCKS:
        return scene
    positions = np.array([block.position for block in scene.blocks])
    centres = np.array([block.position for block in named] or [(0, 0, 0)])
    distance = np.linalg.norm(positions[:, None] - centres, axis=2).min(1)
    named_ids = {block.id for block in named}
    distance[[block.id in named_ids for block in scene.blocks]] = -1
    kept = np.argsort(distance, kind="stable")[: max(MOST_BLOCKS, len(named_ids))]
    return replace(scene, blocks=tuple(scene.blocks[row] for row in kept), workspace=scene.extent())
