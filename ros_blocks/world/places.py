"""Where a block may be asked to end. Each kind of place knows its own geometry."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ros_blocks.world.footprint import Footprints, axes_of
from ros_blocks.world.pose import Vector, cube_yaw
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.target import Target, at_a_gap
from ros_blocks.world.zone import Zone

Side = tuple[int, int]
"""Each of x and y is -1, 0 or 1: (0, 1) is to the left, and (1, 0) behind."""
ANY_SIDE: tuple[Side, ...] = ((0, 1), (0, -1), (-1, 0), (1, 0))


@dataclass(frozen=True)
class Place:
    anchors: tuple[int, ...] = ()
    """The ids of what it is measured from."""
    slack: ClassVar[float] = 0.15
    """In block lengths: a block this near it is there."""

    def yaw(self, block: Block, anchors: Sequence[Block]) -> float:
        """Unless another is asked for: lined up with the anchors, if they agree."""
        if not anchors:
            return block.yaw
        if block.form.is_oblong and isinstance(self, On) and anchors[1:]:
            x, y, _ = np.subtract(anchors[-1].position, anchors[0].position)
            return math.atan2(y, x)
        if block.form.is_oblong and not anchors[0].form.is_oblong:
            return block.yaw + anchors[0].form.turn(anchors[0].yaw - block.yaw)
        difference = cube_yaw(anchors[-1].yaw - anchors[0].yaw)
        return anchors[0].yaw + difference / 2 if abs(difference) < 0.2 else block.yaw

    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        """The best first. `block` has its final yaw."""
        raise NotImplementedError


@dataclass(frozen=True)
class On(Place):
    """On one block, or across several."""

    slack = 0.25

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
            place[:2] += (_reach(block) + _reach(anchor) + np.array(self.gap)) * side
        else:
            gap = float(np.abs(side) @ self.gap)
            place[:2] = at_a_gap(anchor, np.array(side), block.sides, block.yaw, gap)
        return place


@dataclass(frozen=True, kw_only=True)
class At(Place):
    """With anchors, the place follows them if they are shifted while the arm is at work."""

    position: Vector
    slack = 0.05

    def yaw(self, block: Block, anchors: Sequence[Block]) -> float:
        return block.yaw

    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        return [np.array(self.position)]


@dataclass(frozen=True, kw_only=True)
class AsPlanned(Place):
    """Where an earlier Plan had it, measured from wherever the anchors are now."""

    target: Target

    def yaw(self, block: Block, anchors: Sequence[Block]) -> float:
        return self.target.on(Scene(tuple(anchors))).block.yaw

    def centres(self, block: Block, anchors: Sequence[Block], scene: Scene) -> list[np.ndarray]:
        return [np.array(self.target.on(Scene(tuple(anchors))).block.position)]


@dataclass(frozen=True)
class Area(Place):
    """Anywhere that `allows` it. If the block has to move, planning finds it a clear place."""

    def allows(self, places: np.ndarray, block: Block, scene: Scene) -> np.ndarray:
        """For each of (K, 2) centres."""
        raise NotImplementedError

    def holds(self, block: Block, scene: Scene) -> bool:
        return bool(self.allows(np.array([block.position[:2]]), block, scene)[0])


@dataclass(frozen=True, kw_only=True)
class Within(Area):
    zone: Zone

    def allows(self, places: np.ndarray, block: Block, scene: Scene) -> np.ndarray:
        return self.zone.holds(places)


@dataclass(frozen=True, kw_only=True)
class Past(Area):
    """On that side of every anchor, at any distance."""

    side: Side

    def allows(self, places: np.ndarray, block: Block, scene: Scene) -> np.ndarray:
        anchors = [anchor for one in self.anchors if (anchor := scene.block(one))]
        edges = [
            np.dot(a.position[:2], self.side)
            + (_reach(a) + _reach(block)) @ np.abs(self.side) / np.abs(self.side).sum()
            for a in anchors
        ]
        return places @ self.side >= max(edges, default=-math.inf) - 1e-3


@dataclass(frozen=True)
class OnTable(Area):
    def allows(self, places: np.ndarray, block: Block, scene: Scene) -> np.ndarray:
        return ~scene.supply.holds(places) if scene.supply else np.ones(len(places), bool)

    def holds(self, block: Block, scene: Scene) -> bool:
        return block.bottom < block.size / 4 and super().holds(block, scene)


@dataclass(frozen=True, kw_only=True)
class AtADistance(OnTable):
    """On the table, with its centre so far from that of the nearest anchor."""

    least: float = 0.0
    most: float = math.inf

    def allows(self, places: np.ndarray, block: Block, scene: Scene) -> np.ndarray:
        anchors = np.array([b.position[:2] for b in scene.blocks if b.id in self.anchors])
        distances = np.linalg.norm(places[:, None] - anchors, axis=2).min(1)
        is_so_far = (self.least <= distances) & (distances <= self.most)
        return is_so_far & super().allows(places, block, scene)


@dataclass(frozen=True)
class Apart(OnTable):
    """On the table, with no other block near it or on it."""

    def holds(self, block: Block, scene: Scene) -> bool:
        others = Footprints.of([other for other in scene.blocks if other.id != block.id])
        gaps = others.gaps([block.position], block.sides, block.yaw)
        return super().holds(block, scene) and bool((gaps >= block.width / 4).all())


@dataclass(frozen=True)
class Removed(Apart):
    """In the supply or, where there is none, apart."""

    def allows(self, places: np.ndarray, block: Block, scene: Scene) -> np.ndarray:
        return scene.supply.holds(places) if scene.supply else super().allows(places, block, scene)

    def holds(self, block: Block, scene: Scene) -> bool:
        return scene.is_spare(block) if scene.supply else super().holds(block, scene)


def _reach(block: Block) -> np.ndarray:
    """From its centre along the table's x and y. Only an oblong one is taken as turned."""
    return block.sides @ np.abs(axes_of(block.yaw * block.form.is_oblong)) / 2
