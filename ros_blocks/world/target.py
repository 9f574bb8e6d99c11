"""One pose that would meet a condition, tied to the blocks that it is measured from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.world.failure import Cause
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import cube_yaw, vector
from ros_blocks.world.scene import Block, Scene

MOST_LEEWAY = 0.5


@dataclass(frozen=True)
class Target:
    """A block at a pose that was asked for, before any physical check."""

    block: Block
    exact: bool = False
    """A length was stated, or the block only turns, so its place must not be corrected."""
    turn: float | None = None
    """By how much it was told to turn. None: only its final yaw matters."""
    anchors: Sequence[Block] = ()
    """The pose is relative to these, as they stood when it was asked for."""
    stacked: bool = False
    """It must rest on every anchor."""
    leeway: float = MOST_LEEWAY
    """In block lengths: how far the place may be corrected to fit, unless it is exact."""

    def on(self, scene: Scene) -> Target:
        """The same relation to its anchors, where they stand in `scene`."""
        anchors = []
        for anchor in self.anchors:
            if not (seen := scene.block(anchor.id)):
                raise Refusal.because(Cause.NOT_IN_VIEW, anchor)
            anchors.append(seen)
        if not anchors:
            return self
        shifts = np.subtract([a.position for a in anchors], [a.position for a in self.anchors])
        place, yaw = self.block.position + shifts.mean(0), self.block.yaw
        if not self.stacked and self.block.bottom < self.block.size / 4:
            place[2] = self.block.position[2]
        if len(anchors) == 1:
            yaw += cube_yaw(anchors[0].yaw - self.anchors[0].yaw)
            gap = Footprints.of(self.anchors).gaps(
                [self.block.position], self.block.sides, self.block.yaw
            )
            way = (place - anchors[0].position)[:2]
            if not self.stacked and gap[0, 0] > -1e-6:
                place[:2] = at_a_gap(
                    anchors[0], way / np.hypot(*way), self.block.sides, yaw, gap[0, 0]
                )
        block = replace(self.block, position=vector(place), yaw=yaw)
        return replace(self, block=block, anchors=anchors)

    def is_met_by(self, block: Block) -> bool:
        """Whether moving the block from there would be no move at all."""
        if self.turn is not None and abs(self.turn) > 1e-6:
            return False
        distance = math.dist(self.block.position, block.position)
        turn = abs(block.form.turn(self.block.yaw - block.yaw))
        if self.exact or self.leeway < MOST_LEEWAY:
            return distance < 1e-5 and turn < 1e-3
        return distance < 0.15 * block.width and turn < math.radians(10)


def at_a_gap(
    anchor: Block, way: np.ndarray, sides: tuple[float, float], yaw: float, gap: float
) -> np.ndarray:
    """The x and y, along the unit vector `way` from the anchor, with `gap` between their faces."""
    footprint = Footprints.of([anchor])
    place = anchor.position[:2] + way * ((sides[1] + anchor.width) / 2 + gap)
    # Turned blocks need more room along `way`. Each round closes most of what is lacking.
    for _ in range(30):
        lacking = gap - footprint.gaps([place], sides, yaw)[0, 0]
        if abs(lacking) < 1e-9:
            break
        place = place + way * lacking
    return place
