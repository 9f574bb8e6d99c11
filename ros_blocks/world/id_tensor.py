"""The Scene as a grid of block ids: the world of Bisk et al. (2018)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ros_blocks.world.pose import Vector
from ros_blocks.world.scene import Block, Scene

_CELLS, _LAYERS = 64, 4
_CELLS_PER_BLOCK = 3


@dataclass(frozen=True, eq=False)
class IdTensor:
    ids: np.ndarray
    """Layers (z) × rows (x) × columns (y) of block ids, 0 for empty."""
    cell: Vector
    """A cell's size along x, y and z."""
    corner: Vector
    """The outer corner of cell [0, 0, 0], in the table frame."""

    @classmethod
    def of(cls, scene: Scene) -> IdTensor:
        depth, width = scene.extent()
        smallest = min(
            (min(block.form.extent) for block in scene.blocks), default=max(depth, width)
        )
        rows, columns = (
            max(_CELLS, math.ceil(_CELLS_PER_BLOCK * length / smallest))
            for length in (depth, width)
        )
        thickness = smallest if scene.blocks else depth / rows
        tallest = max((block.top for block in scene.blocks), default=0)
        layers = max(_LAYERS, math.ceil(tallest / thickness - 0.25))
        tensor = cls(
            np.zeros((layers, rows, columns), np.int32),
            (depth / rows, width / columns, thickness),
            (-depth / 2, -width / 2, 0.0),
        )
        for block in scene.blocks:
            tensor._fill(block)
        tensor._restore_lost(scene.blocks)
        return tensor

    def _fill(self, block: Block) -> None:
        """Marks the cells whose centres are within the block."""
        spans, offsets = [], []
        for axis, reach in enumerate((0.71 * block.length, 0.71 * block.length, block.size / 2)):
            centre = (block.position[axis] - self.corner[axis]) / self.cell[axis] - 0.5
            cells = reach / self.cell[axis]
            first = max(0, math.ceil(centre - cells))
            end = max(first, min(self.ids.shape[(axis + 1) % 3], math.ceil(centre + cells)))
            spans.append(slice(first, end))
            offsets.append((np.arange(first, end) - centre) * self.cell[axis])
        x, y = offsets[0][:, None], offsets[1]
        cos, sin = math.cos(block.yaw), math.sin(block.yaw)
        along, across = (x * cos + y * sin) / block.length, (y * cos - x * sin) / block.width
        inside = (np.hypot if block.form.is_disc else np.maximum)(
            np.abs(along), np.abs(across)
        ) < 0.5
        self.ids[spans[2], spans[0], spans[1]][:, inside] = block.id

    def _restore_lost(self, blocks: tuple[Block, ...]) -> None:
        """Measured blocks may overlap or hang over the edge. Each still gets a cell of its own."""
        present = set(np.unique(self.ids[self.ids != 0]).tolist())
        for block in blocks:
            if block.id not in present:
                free = np.argwhere(self.ids == 0)
                centres = (free[:, [1, 2, 0]] + 0.5) * self.cell + self.corner
                self.ids[tuple(free[np.linalg.norm(centres - block.position, axis=1).argmin()])] = (
                    block.id
                )
