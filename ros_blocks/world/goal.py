"""What must hold at the end. It says nothing of words, and nothing of how to get there."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.world.failure import Cause
from ros_blocks.world.places import Area, At, Beside, Between, On, Place
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import vector
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import stand_in
from ros_blocks.world.support import SupportGraph, rests_on
from ros_blocks.world.target import MOST_LEEWAY, Target

SAME_SIZE = 0.08
"""Edges that differ by less than this share are of one kind of block."""
_ROUGHLY, _SAME_YAW = 0.35, math.radians(5)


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
    commanded: bool = False
    """It was said as a move, and not as a state. So it is made unless it would be no move at all,
    its place may be corrected by half a block, and it does not name its anchors as movable."""
    restores: bool = False
    """It only puts back a block that has to make way, and so does not name it as movable."""

    def holds(self, scene: Scene, tolerance: float = 0.0) -> bool:
        """`tolerance` is in metres, and counts where it is more than the place's own slack."""
        block, place = scene.block(self.block), self.place
        assert block is not None
        # A block that is hidden is known only roughly.
        tolerance = max(tolerance, _ROUGHLY * block.width * block.inferred)
        most_turn = max(_SAME_YAW, tolerance / block.length)
        if self.turn is not None and not self.commanded:
            return not self.turn
        if isinstance(place, Area):
            is_lined_up = (
                self.yaw is None or abs(block.form.turn(self.yaw - block.yaw)) <= most_turn
            )
            return is_lined_up and not self.turn and place.holds(block, scene)
        if self.commanded:
            return any(target.is_met_by(block) for target in self.targets(scene))
        slack = max(tolerance, (At.slack if self.exact else place.slack) * block.width)
        return any(
            math.dist(target.block.position, block.position) <= slack
            and (self.yaw is None or abs(block.form.turn(self.yaw - block.yaw)) <= most_turn)
            and not (target.stacked and not any(rests_on(block, a) for a in target.anchors))
            for target in self.targets(scene)
        )

    def targets(self, scene: Scene, clear_places: Iterable[np.ndarray] = ()) -> Iterator[Target]:
        """The poses that would do, the best first. An Area takes them from `clear_places`."""
        block, place = scene.block(self.block), self.place
        assert block is not None
        if self.block in place.anchors:
            raise Refusal.because(Cause.CONTRADICTORY, block)
        side = place.sides[0] if isinstance(place, Beside) and len(place.sides) == 1 else (1, 1)
        things = {thing.id: stand_in(thing, side) for thing in scene.objects}
        measured_from = () if isinstance(place, Area) else place.anchors
        anchors = [scene.block(one) or things[one] for one in measured_from]
        yaw, turn = place.yaw(block, anchors) if self.yaw is None else self.yaw, None
        if self.turn is not None:
            # Lining up is the shortest way round, whereas a stated turn is made in full.
            turn = math.remainder(block.form.turn(yaw - block.yaw) + self.turn, 2 * math.pi)
            yaw = block.yaw + turn
        block, supports = replace(block, yaw=yaw), SupportGraph(scene.blocks)
        # Only blocks are tracked during a move, so a place by an object is fixed.
        followed = [] if things.keys() & place.anchors else anchors
        leeway = MOST_LEEWAY if self.commanded else min(place.slack, Place.slack)
        centres = clear_places if isinstance(place, Area) else place.centres(block, anchors, scene)
        for centre in centres:
            wanted = replace(block, position=vector(centre + np.array([*self.offset, 0])))
            if isinstance(place, Beside | Between):
                wanted = supports.lowered(wanted)
            yield Target(wanted, self.exact, turn, followed, isinstance(place, On), leeway)


@dataclass(frozen=True)
class Slot:
    """A place in a structure, and what may fill it. With neither `block` nor `label`, any may."""

    at: tuple[float, float, int]
    """x and y in pitches, a pitch being a block and a gap; and the level, from 0."""
    block: int | None = None
    label: str = ""
    size: float | None = None

    def takes(self, block: Block) -> bool:
        return (
            self.block in (None, block.id)
            and (not self.label or block.answers_to(self.label))
            and (self.size is None or abs(block.size / self.size - 1) < SAME_SIZE)
        )


@dataclass(frozen=True)
class Structure:
    """Blocks in every slot, and nothing else on them. What is None is planning's to choose."""

    slots: tuple[Slot, ...]
    among: tuple[int, ...] | None = None
    """The ids of the only blocks that may fill it."""
    position: tuple[float, float] | None = None
    """Of the slots' origin."""
    yaw: float | None = None
    gap: float | None = None
    """Between neighbours' faces."""


@dataclass(frozen=True)
class Goal:
    conditions: tuple[Condition, ...] = ()
    structures: tuple[Structure, ...] = ()
    keep: tuple[int, ...] = ()
    """The ids of blocks that must not be moved, whatever `make_way` is."""
    tolerance: float = 0.0
    """In metres: a block this near its place is there, even if the place's own slack is less."""
    held: int | None = None
    """The id of a block or an everyday object that is to end in the gripper."""
    confidence: float = 1.0
    """The chance that this is what was meant."""

    def __and__(self, other: Goal) -> Goal:
        return Goal(
            self.conditions + other.conditions,
            self.structures + other.structures,
            self.keep + other.keep,
            max(self.tolerance, other.tolerance),
            other.held if self.held is None else self.held,
            min(self.confidence, other.confidence),
        )

    @property
    def named(self) -> set[int]:
        """The blocks that may be moved without asking, beside those that fill a slot."""
        named: set[int] = set()
        for one in self.conditions:
            if not one.restores:
                named |= {one.block, *(() if one.commanded else one.place.anchors)}
        for structure in self.structures:
            named |= {slot.block for slot in structure.slots if slot.block is not None}
            named |= set(structure.among or ())
        return named
