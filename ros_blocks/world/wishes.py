"""A pose that was asked for, and the move that meets it on a given Scene."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.world import feasibility
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.handling import handled
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.pose import cube_yaw, vector
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Scene


@dataclass(frozen=True)
class Wish:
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

    def on(self, scene: Scene) -> Wish:
        """The same relation to its anchors, where they stand in `scene`."""
        anchors = []
        for anchor in self.anchors:
            if not (seen := scene.block(anchor.id)):
                raise Refusal(Status.NOT_FOUND, f"{anchor.name} is no longer in view.")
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
                [self.block.position], self.block.size, self.block.yaw
            )
            way = (place - anchors[0].position)[:2]
            if not self.stacked and gap[0, 0] > -1e-6:
                place[:2] = at_a_gap(
                    anchors[0], way / np.hypot(*way), self.block.size, yaw, gap[0, 0]
                )
        block = replace(self.block, position=vector(place), yaw=yaw)
        return replace(self, block=block, anchors=anchors)

    def move_on(self, scene: Scene, robot: Robot, confidence: float) -> Move:
        """From where the block is in `scene`. Refuses what cannot be done."""
        before = scene.block(self.block.id)
        if before is None:
            raise Refusal(Status.NOT_FOUND, f"{self.block.name} is no longer in view.")
        for block in (before, *self.anchors):
            feasibility.check_seen(scene, block)
        feasibility.check_pick(scene, before)
        after = feasibility.settle(
            scene, self.block, robot.clearance, self.exact, self.turn is not None
        )
        beneath = feasibility.resting_on(after, list(self.anchors))
        level = [block for block in beneath if abs(block.top - after.bottom) < 0.1 * after.size]
        if self.stacked and len(level) < len(self.anchors):
            names = " and ".join(block.name for block in self.anchors)
            raise Refusal(
                Status.INFEASIBLE, f"{after.name} would not rest on {names}. Name another place."
            )
        move = Move(
            before.id, before.position, after.position, after.yaw, confidence, before.yaw, self.turn
        )
        return handled(move, scene, robot)

    def is_met_by(self, block: Block) -> bool:
        """Whether moving the block from there would be no move at all."""
        if self.turn is not None and abs(self.turn) > 1e-6:
            return False
        distance = math.dist(self.block.position, block.position)
        turn = abs(cube_yaw(self.block.yaw - block.yaw))
        if self.exact:
            return distance < 1e-5 and turn < 1e-3
        return distance < 0.15 * block.size and turn < math.radians(10)


def at_a_gap(anchor: Block, way: np.ndarray, size: float, yaw: float, gap: float) -> np.ndarray:
    """The x and y, along the unit vector `way` from the anchor, with `gap` between their faces."""
    footprint = Footprints.of([anchor])
    place = anchor.position[:2] + way * ((size + anchor.size) / 2 + gap)
    # Turned blocks need more room along `way`. Each round closes most of what is lacking.
    for _ in range(12):
        lacking = gap - footprint.gaps([place], size, yaw)[0, 0]
        if abs(lacking) < 1e-9:
            break
        place = place + way * lacking
    return place
