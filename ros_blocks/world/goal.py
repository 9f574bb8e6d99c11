"""What must hold at the end. It says nothing of words, and nothing of how to get there."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.world.failure import Cause
from ros_blocks.world.places import At, Beside, On, Place
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import cube_yaw, vector
from ros_blocks.world.scene import Scene
from ros_blocks.world.stand_ins import stand_in
from ros_blocks.world.support import SupportGraph
from ros_blocks.world.target import Target


@dataclass(frozen=True)
class Condition:
    """Where one block must end."""

    block: int
    place: Place
    offset: tuple[float, float] = (0.0, 0.0)
    """From that place, along x and y."""
    yaw: float | None = None
    """None leaves it to the place."""
    turn: float | None = None
    """From that yaw. It is made in full, even if a cube then looks the same."""
    exact: bool = False
    """A length was stated, so the place must not be corrected to fit."""

    def targets(self, scene: Scene) -> list[Target]:
        """The poses that would do, the best first."""
        block, place = scene.block(self.block), self.place
        assert block is not None
        if self.block in place.anchors:
            raise Refusal.because(Cause.CONTRADICTORY, block)
        side = place.sides[0] if isinstance(place, Beside) and len(place.sides) == 1 else (1, 1)
        things = {thing.id: stand_in(thing, side) for thing in scene.objects}
        anchors = [scene.block(one) or things[one] for one in place.anchors]
        yaw, turn = place.yaw(block, anchors) if self.yaw is None else self.yaw, None
        if self.turn is not None:
            # Lining up is the shortest way round, whereas a stated turn is made in full.
            turn = math.remainder(cube_yaw(yaw - block.yaw) + self.turn, 2 * math.pi)
            yaw = block.yaw + turn
        block, supports = replace(block, yaw=yaw), SupportGraph(scene.blocks)
        # Only blocks are tracked during a move, so a place by an object is fixed.
        followed = [] if things.keys() & place.anchors else anchors
        targets = []
        for centre in place.centres(block, anchors, scene):
            wanted = replace(block, position=vector(centre + np.array([*self.offset, 0])))
            if not isinstance(place, On | At):
                wanted = supports.lowered(wanted)
            targets.append(Target(wanted, self.exact, turn, followed, isinstance(place, On)))
        if not targets:
            raise Refusal.because(Cause.NO_ROOM, block)
        return targets


@dataclass(frozen=True)
class Goal:
    conditions: tuple[Condition, ...] = ()
    held: int | None = None
    """The id of an everyday object that is to end in the gripper."""
    confidence: float = 1.0
    """The chance that this is what was meant."""
