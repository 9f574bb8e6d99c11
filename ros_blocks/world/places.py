"""Where a block may be asked to end. Each kind of place knows its own geometry."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ros_blocks.world.footprint import Footprints
from ros_blocks.world.pose import Vector, cube_yaw
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.target import at_a_gap

Side = tuple[int, int]
"""Each of x and y is -1, 0 or 1: (0, 1) is to the left, and (1, 0) behind."""
ANY_SIDE: tuple[Side, ...] = ((0, 1), (0, -1), (-1, 0), (1, 0))


@dataclass(frozen=True)
class Place:
    anchors: tuple[int, ...] = ()
    """The ids of what it is measured from."""

    def yaw(self, block: Block, anchors: Sequence[Block]) -> float:
        """Unless another is asked for: lined up with the anchors, if they agree."""
        if not anchors:
            return block.yaw
        difference = cube_yaw(anchors[-1].yaw - anchors[0].yaw)
        return anchors[0].yaw + difference / 2 if abs(difference) < 0.2 else block.yaw

    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        """The best first. `block` has its final yaw."""
        raise NotImplementedError


@dataclass(frozen=True)
class On(Place):
    """On one block, or across two."""

    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        x, y, _ = np.mean([anchor.position for anchor in anchors], 0)
        return [np.array([x, y, max(anchor.top for anchor in anchors) + block.size / 2])]


@dataclass(frozen=True)
class Between(Place):
    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        x, y, _ = np.mean([anchor.position for anchor in anchors], 0)
        return [np.array([x, y, min(anchor.bottom for anchor in anchors) + block.size / 2])]


@dataclass(frozen=True)
class Beside(Place):
    sides: tuple[Side, ...] = ANY_SIDE
    gap: tuple[float, float] = (0.0, 0.0)
    """Between the faces, along x and along y."""
    by_centres: bool = False
    """The gap takes both blocks for square to the table, however they are turned."""

    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        places = [self._on_side(side, block, anchors[0]) for side in self.sides]
        # Left or right is what people expect, whichever is the shorter way.
        return sorted(places[:2], key=lambda place: math.dist(place, block.position)) + places[2:]

    def _on_side(self, side: Side, block: Block, anchor: Block) -> np.ndarray:
        place = np.array([*anchor.position[:2], anchor.bottom + block.size / 2])
        if self.by_centres or all(side):
            place[:2] += ((block.size + anchor.size) / 2 + np.array(self.gap)) * side
        else:
            gap = float(np.abs(side) @ self.gap)
            place[:2] = at_a_gap(anchor, np.array(side), block.size, block.yaw, gap)
        return place


@dataclass(frozen=True, kw_only=True)
class At(Place):
    """With anchors, the place follows them if they are shifted while the arm is at work."""

    position: Vector

    def yaw(self, block: Block, anchors: Sequence[Block]) -> float:
        return block.yaw

    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        return [np.array(self.position)]


@dataclass(frozen=True)
class OnTable(Place):
    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        """The nearest few with a block's length of room all round."""
        steps = np.arange(-6, 7) * block.size
        places = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
        places = places[np.argsort(np.hypot(*places.T), kind="stable")] + block.position[:2]
        things = Footprints.of([*scene.blocks, *scene.obstacles])
        roomy = things.gaps(places, block.size, block.yaw).min(1) >= 0.9 * block.size
        inside = (np.abs(places) + block.size < np.array(scene.extent()) / 2).all(1)
        return [np.array([*place, block.size / 2]) for place in places[roomy & inside][:16]]
