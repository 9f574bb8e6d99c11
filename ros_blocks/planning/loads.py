"""Whether a pile still stands under its load: a block that is balanced may tip the one beneath."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ros_blocks.world.failure import Cause
from ros_blocks.world.footprint import Footprints, axes_of, near
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.support import SupportGraph, apart

_UNDERSIDE = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 21)] * 2), -1).reshape(-1, 2)
_AROUND = np.array([np.cos(np.arange(16) * np.pi / 8), np.sin(np.arange(16) * np.pi / 8)])
# In block lengths: a pile that strays less than this from one line cannot tip, and one that
# strays further than that does not stand.
_UPRIGHT, _WIDEST_PILE = 0.2, 4


def check_loads(scene: Scene, before: Block, after: Block) -> None:
    """Refuses a move that tips a pile, by taking its counterweight or by adding to its overhang."""
    others = [block for block in scene.blocks if block.id != before.id]
    for end, is_added in (before, False), (after, True):
        if end.bottom < end.size / 4:
            continue
        around = near(others, end.position, _WIDEST_PILE * end.size)
        if _is_upright(end, around):
            continue
        with_it, without = _tipping([*around, end]), _tipping(around)
        # What is measured as tipping already evidently stands.
        if tipped := with_it - without if is_added else without - with_it:
            raise Refusal.because(Cause.WOULD_NOT_STAND, min(tipped, key=lambda block: block.top))


def _is_upright(block: Block, others: Sequence[Block]) -> bool:
    raised = (
        b for b in others if b.size / 4 < b.bottom < block.bottom or b.top <= block.position[2]
    )
    return not any(
        _UPRIGHT * min(b.size, block.size) < apart(b, block) < 1.42 * (b.size + block.size) / 2
        for b in raised
    )


def _tipping(blocks: Sequence[Block]) -> set[Block]:
    """From the top down. Several supports share a load equally, each at its contact's middle."""
    graph, tipping = SupportGraph(blocks), set()
    loads = {block.id: block.size**3 * np.array([*block.position[:2], 1]) for block in blocks}
    """The moments along x and y, and the mass."""
    for block in sorted(blocks, key=lambda block: -block.bottom):
        if not (supports := graph.beneath(block, overlap=0)):
            continue
        load = loads[block.id]
        underside = block.position[:2] + _UNDERSIDE @ axes_of(block.yaw) * block.size
        contacts = Footprints.of(supports).hold(underside)
        reach = (underside[contacts.any(1)] - load[:2] / load[2]) @ _AROUND
        if (reach.max(0, initial=-1) <= 0).any():
            tipping.add(block)
        touched = [(b, on) for b, on in zip(supports, contacts.T, strict=True) if on.any()]
        for support, on in touched:
            shared = load[2] / len(touched) * np.array([*underside[on].mean(0), 1])
            loads[support.id] += shared if touched[1:] else load
    return tipping
