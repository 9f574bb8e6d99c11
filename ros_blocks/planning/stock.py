"""The blocks on the table as building material: what each can be used for, and at what cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

import numpy as np

from ros_blocks.planning.feasibility import things_over
from ros_blocks.planning.limits import Limits
from ros_blocks.planning.parking import reachable
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Goal, Slot, Structure
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.support import SupportGraph

FORBIDDEN = 100.0
"""The cost of what cannot be done. It is still tried last, so that the refusal names its cause."""
# In moves: the cost of clearing away a block that is likely to be used anyway.
_MOVES_ANYWAY = 0.02


class Stock:
    """Each array has a row for each block."""

    def __init__(self, scene: Scene, goal: Goal, limits: Limits) -> None:
        self.scene, self.limits, self.blocks, self._goal = scene, limits, scene.blocks, goal
        blocks, robot, graph = scene.blocks, limits.robot, SupportGraph(scene.blocks)
        self.rows = {block.id: row for row, block in enumerate(blocks)}
        self.places = np.array([complex(*block.position[:2]) for block in blocks])
        self.yaws = np.array([block.yaw for block in blocks])
        self.sizes = np.array([block.length for block in blocks])
        self.spare = np.array([scene.is_spare(block) for block in blocks], bool)
        self.may_stay = ~self.spare & ~np.isin(list(self.rows), list(limits.misplaced))
        self.levels, self.over = np.zeros(len(blocks), int), np.zeros((len(blocks),) * 2, bool)
        """`over[lower, upper]`, however many are between."""
        stuck = np.array([block.inferred or block.id in goal.keep for block in blocks], bool)
        for block in sorted(blocks, key=lambda block: block.bottom):
            limits.check_time()
            row = self.rows[block.id]
            beneath = [self.rows[b.id] for b in graph.beneath(block)] if block.bottom > 0 else []
            self.levels[row] = self.levels[beneath].max(initial=-1) + 1
            self.over[beneath, row] = True
            self.over[:, row] |= self.over[:, beneath].any(1)
            stuck[row] |= any(not isinstance(t, Block) for t in things_over(scene, block))
            stuck[row] |= 0 < robot.gripper_opening <= block.width
        xy = np.column_stack([self.places.real, self.places.imag])
        self.stuck = stuck | ~reachable(xy, self.sizes.min(initial=1), scene, robot)
        usable = np.any([self.fits(structure).any(0) for structure in goal.structures], 0)
        prices = np.where([block.id in limits.movable for block in blocks], 1, FORBIDDEN)
        self.prices = np.where(self.stuck, FORBIDDEN, np.where(usable, _MOVES_ANYWAY, prices))
        """Of moving each out of the way."""

    def fits(self, structure: Structure, used: Collection[int] = ()) -> np.ndarray:
        """(slots, blocks). A block that the Goal has another use for fills only its own slot.

        What is no cube fills one only where the Goal names it.
        """
        goal, among = self._goal, structure.among
        claimed = {slot.block for one in goal.structures for slot in one.slots}
        claimed |= {one for c in goal.conditions for one in (c.block, *c.place.anchors)}
        rows = {
            kind: [
                kind.takes(block)
                and block.id not in used
                and (kind.block is not None or block.id not in claimed)
                and (among is None or block.id in among)
                and bool(among or kind.label or kind.block is not None or not block.extent)
                for block in self.blocks
            ]
            for kind in set(map(_kind_of, structure.slots))
        }
        fits = [rows[_kind_of(slot)] for slot in structure.slots]
        return np.array(fits, bool).reshape(len(fits), len(self.blocks))

    def too_few(self, structure: Structure, fits: np.ndarray) -> Refusal:
        """Names the kind of block that runs out."""
        kinds = list(map(_kind_of, structure.slots))
        for kind, needed in Counter(kinds).items():
            if kind.block is not None and not fits[kinds.index(kind)].sum() >= needed:
                return Refusal.because(Cause.CONTRADICTORY, self.blocks[self.rows[kind.block]])
            if needed > (found := int(fits[kinds.index(kind)].sum())) and (kind.label or kind.size):
                words = f"{1000 * kind.size:g} mm" if kind.size else "", kind.label, "blocks"
                name = " ".join(filter(None, words))
                return Refusal.because(Cause.TOO_FEW, name, figures=(needed, found))
        found = min(int(fits.any(0).sum()), len(kinds) - 1)
        return Refusal.because(Cause.TOO_FEW, "blocks", figures=(len(kinds), found))


def _kind_of(slot: Slot) -> Slot:
    return Slot((0, 0, 0), slot.block, slot.label, slot.size)
