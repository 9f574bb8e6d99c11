"""Where an operation puts a block, for an argument at each of 9×9 places."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ros_blocks.grounding.placer import Placer
from ros_blocks.world.scene import Block, Scene

REACH = 5.0
"""Of the grid from the table's centre, in block lengths."""
_SIZE = 0.04


@dataclass(frozen=True, eq=False)
class Arrows:
    """Rows of x, y and z, in block lengths."""

    starts: np.ndarray
    ends: np.ndarray

    @property
    def offset(self) -> np.ndarray:
        return np.median(self.ends - self.starts, axis=0)


def arrows_of(model: Placer, operations: Mapping[int, float]) -> Arrows:
    steps = np.linspace(-REACH, REACH, 9).tolist()
    starts = [(x, y, 0.5) for x, y in itertools.product(steps, steps)]
    ends = []
    for x, y, z in starts:
        argument = Block(1, "argument", _SIZE, (x * _SIZE, y * _SIZE, z * _SIZE))
        scene = Scene((argument,), workspace=(14.4 * _SIZE, 14.4 * _SIZE))
        ends.append(model.apply_operations(scene, {argument.id: 1}, operations))
    return Arrows(np.array(starts), np.array(ends) / _SIZE)
