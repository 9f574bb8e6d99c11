"""The table as an order's steps imagine it, before any move is planned.

People build in thought without gravity: they remove a tower's bottom block, and then put another in
its place. Only what is left in the end has to stand.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ros_blocks.grounding.piles import centre_of, xy
from ros_blocks.world.goal import Condition, Goal
from ros_blocks.world.places import At, On, Place, Removed
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.support import SupportGraph


class Draft:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.spares = [block for block in scene.blocks if scene.is_spare(block)]
        self.blocks = [block for block in scene.blocks if block not in self.spares]
        """Those that are in play, where they are imagined."""
        self.hovering: dict[int, float] = {}
        """For a block put beside a high one, that height. It stays there if it is propped up."""
        self._placed: dict[int, None] = {}
        self._removed: dict[int, None] = {}

    @property
    def is_changed(self) -> bool:
        return bool(self._placed or self._removed)

    def lift(self, blocks: Iterable[Block]) -> None:
        ids = {block.id for block in blocks}
        self.blocks = [block for block in self.blocks if block.id not in ids]
        self.spares = [block for block in self.spares if block.id not in ids]

    def remove(self, blocks: Sequence[Block]) -> None:
        self.lift(blocks)
        for block in blocks:
            self._placed.pop(block.id, None)
            self._removed[block.id] = None

    def put(self, block: Block) -> None:
        self.lift([block])
        self.blocks.append(block)
        self._removed.pop(block.id, None)
        self.hovering.pop(block.id, None)
        self._placed[block.id] = None

    def heighten(self, base: Block, rise: float) -> None:
        """Raises it, and all that is above it."""
        for block in self.at(xy(base), base.size):
            if block.position[2] > base.bottom:
                self.put(moved_to(block, xy(block), block.bottom + rise, block.yaw))

    def at(self, place: complex, size: float) -> list[Block]:
        """The blocks that one of this size would meet there, from the bottom up."""
        met = (b for b in self.blocks if abs(xy(b) - place) < 0.45 * (b.size + size))
        return sorted(met, key=lambda block: block.bottom)

    def floor(
        self, place: complex, size: float, least: float = 0.0, among: Sequence[Block] | None = None
    ) -> float:
        """The lowest height at which there is room for such a block, from `least` up."""
        for block in self.at(place, size):
            if block.bottom < least + 0.7 * size and (among is None or block in among):
                least = max(least, block.top)
        return least

    def is_inside(self, place: complex, size: float) -> bool:
        depth, width = self.scene.extent()
        return max(abs(place.real) - depth / 2, abs(place.imag) - width / 2) <= -size / 2

    def is_free(self, place: complex, size: float) -> bool:
        crowded = any(abs(xy(b) - place) < 0.7 * (b.length + size) for b in self.blocks)
        return self.is_inside(place, size) and not crowded

    def floating(self) -> list[Block]:
        """What the order has left with nothing beneath it."""
        before, after = SupportGraph(self.scene.blocks), SupportGraph(self.blocks)
        raised = (block for block in self.blocks if block.bottom > block.size / 2)
        return [b for b in raised if not after.beneath(b) and before.beneath(b)]

    def close_gaps(self) -> None:
        """What is left in the air comes down onto what is beneath it."""
        floating = self.floating()
        for block in sorted(self.blocks, key=lambda block: block.bottom):
            if block in floating:
                lower = (b.top for b in self.at(xy(block), block.size) if b.top < block.top)
                lowered = moved_to(block, xy(block), max(lower, default=0.0), block.yaw)
                self.blocks[self.blocks.index(block)] = lowered
                floating = self.floating()

    def goal(self) -> Goal:
        """A block that stays, but on another support, has to make way and be put back."""
        supports, changed = SupportGraph(self.blocks), {*self._placed, *self._removed}
        before, conditions = SupportGraph(self.scene.blocks), []
        for block in sorted(self.blocks, key=lambda block: block.bottom):
            is_placed, stood = block.id in self._placed, self.scene.block(block.id) or block
            if not is_placed and not any(b.id in changed for b in before.beneath(stood)):
                continue
            changed.add(block.id)
            place: Place = At(position=block.position)
            offset, beneath = 0j, supports.beneath(block)
            if beneath:
                place, offset = On(tuple(b.id for b in beneath)), xy(block) - centre_of(beneath)
            if is_placed or beneath:
                aside = offset.real, offset.imag
                conditions.append(
                    Condition(block.id, place, aside, block.yaw, restores=not is_placed)
                )
        return Goal((*conditions, *(Condition(one, Removed()) for one in self._removed)))


def moved_to(block: Block, place: complex, floor: float, yaw: float) -> Block:
    return replace(block, position=(place.real, place.imag, floor + block.size / 2), yaw=yaw)
