"""Tells what has changed on the table since a motion was planned."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ros_blocks.world.footprint import Footprints
from ros_blocks.world.pose import Pose, Vector, vector
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.shapes import Shape

Thing = Block | Obstacle
# In metres. A block has been moved once it is this far off, or has turned by such an arc.
_NUDGE = 0.007
# In metres. A block that is half hidden is seen as obstacles, up to this far round and above it.
_AROUND, _ABOVE = 0.015, 0.01
_CELL = 0.01


class Watch:
    """`before` is the Scene that was planned on. Everything is in the output frame."""

    def __init__(self, before: Scene | None) -> None:
        before = (before or Scene()).in_table(Pose())
        self._blocks, self._obstacles = list(before.blocks), list(before.obstacles)
        self._let_go: list[Block] = []

    def distrust(
        self, hits: Callable[[Sequence[Thing]], list[Thing]], grasp: Vector | None
    ) -> None:
        """What the motion hits, but for what it grasps, must have come since it was planned."""
        if grasp and not any(math.dist(b.position, grasp) < b.size for b in self._blocks):
            # It picks up an everyday object, which is seen as obstacles.
            return
        others = [b for b in self._blocks if not grasp or math.dist(b.position, grasp) > _NUDGE]
        hit = hits([*(block for block in others if not block.inferred), *self._obstacles])
        self._blocks = [block for block in self._blocks if block not in hit]
        self._obstacles = [obstacle for obstacle in self._obstacles if obstacle not in hit]

    def let_go(self, centre: Vector, yaw: float, shape: Shape) -> None:
        """The arm itself has put a block there."""
        self._let_go.append(Block(0, "", 0, centre, yaw).shaped(shape))

    def news(self, scene: Scene) -> list[Thing]:
        """The blocks that have come or been moved, and the obstacles that nothing accounts for."""
        scene = scene.in_table(Pose())
        seen = [block for block in scene.blocks if not block.inferred]
        blocks = [block for block in seen if not self._is_known(block)]
        return [*blocks, *(part for one in scene.obstacles for part in self._unexplained(one))]

    def has_moved(self, scene: Scene, centre: Vector, size: float) -> bool:
        """Whether a block that was within that cube is seen to be as it was no longer."""
        relied_on = [
            block
            for block in self._blocks
            if math.dist(block.position[:2], centre[:2]) < 0.8 * size
            and abs(block.top - centre[2] - size / 2) < size / 4
        ]
        now = scene.in_table(Pose()).blocks
        return not all(any(_is_as_it_was(block, one) for one in now) for block in relied_on)

    def _is_known(self, block: Block) -> bool:
        is_ours = any(math.dist(b.position, block.position) < b.size / 2 for b in self._let_go)
        return is_ours or any(_is_as_it_was(before, block) for before in self._blocks)

    def _unexplained(self, obstacle: Obstacle) -> Iterator[Obstacle]:
        known: list[Thing] = [*self._blocks, *self._let_go, *self._obstacles]
        prints = Footprints.of([one for one in known if one.top + _ABOVE > obstacle.top])
        gaps = prints.gaps([obstacle.position], obstacle.size[:2], obstacle.yaw)
        if gaps.min(initial=math.inf) > _AROUND:
            yield obstacle
            return
        cells = _cells_of(obstacle)
        for x, y in cells[prints.gaps(cells, 0, 0).min(1) > _AROUND].tolist():
            place, size = (x, y, obstacle.position[2]), (_CELL, _CELL, obstacle.size[2])
            yield replace(obstacle, position=vector(place), size=size)


def _is_as_it_was(before: Block, now: Block) -> bool:
    """A block that is hidden is known only roughly."""
    apart = math.dist(before.position, now.position)
    if before.inferred or now.inferred:
        return apart < before.size / 2
    return max(apart, before.length / 2 * abs(before.form.turn(before.yaw - now.yaw))) < _NUDGE


def _cells_of(obstacle: Obstacle) -> np.ndarray:
    x, y = (np.arange(_CELL - side, side, 2 * _CELL) / 2 for side in obstacle.size[:2])
    cells = (x[:, None] + 1j * y).ravel() * np.exp(1j * obstacle.yaw)
    return np.column_stack([cells.real, cells.imag]) + obstacle.position[:2]


def highest_near(things: Sequence[Thing], points: np.ndarray, reach: float) -> float:
    """The top of what is within reach of any of the points, seen from above."""
    gaps = Footprints.of(things).gaps(points, 0, 0).min(0, initial=math.inf)
    return max(
        (one.top for one, gap in zip(things, gaps, strict=True) if gap < reach), default=-math.inf
    )
