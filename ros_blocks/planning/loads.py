"""Whether a pile still stands under its load: a block that is balanced may tip the one beneath."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ros_blocks.world.failure import Cause
from ros_blocks.world.footprint import Footprints, axes_of, near
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.support import apart, rests_on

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
        around = near(others, end.position, _WIDEST_PILE * end.length)
        if _is_upright(end, around):
            continue
        earlier, later = (around, [*around, end]) if is_added else ([*around, end], around)
        # What is measured as tipping already evidently stands.
        if (tipped := _tipping(later)) and (tipped := tipped - _tipping(earlier)):
            raise Refusal.because(Cause.WOULD_NOT_STAND, min(tipped, key=lambda block: block.top))


def _is_upright(block: Block, others: Sequence[Block]) -> bool:
    raised = (
        b for b in others if b.size / 4 < b.bottom < block.bottom or b.top <= block.position[2]
    )
    return not any(
        _UPRIGHT * min(b.width, block.width)
        < apart(b, block)
        < 1.42 * (b.length + block.length) / 2
        for b in raised
    )


def _tipping(blocks: Sequence[Block]) -> set[Block]:
    """From the top down. Several supports share a load equally, each at its contact's middle."""
    blocks, tipping = sorted(blocks, key=lambda block: -block.bottom), set()
    centres, sizes = (
        np.reshape([b.position for b in blocks], (-1, 3)),
        np.reshape([(b.length, b.length, b.size) for b in blocks], (-1, 3)),
    )
    steps = (centres[:, None] - centres) / (sizes[:, None] + sizes)
    may_rest_on = (np.abs(steps).max(2, initial=0) < 0.71) & (steps[..., 2] > 0.3)
    # The moments along x and y, and the mass.
    volumes = np.array([math.prod(block.form.extent) for block in blocks])
    loads = volumes[:, None] * np.column_stack([centres[:, :2], np.ones(len(blocks))])
    for block, load, flags in zip(blocks, loads, may_rest_on, strict=True):
        rows = np.flatnonzero(flags)
        reach, shares = _contact(block, tuple(blocks[row] for row in rows))
        if count := np.count_nonzero(shares[:, 2]):
            if (load[:2] / load[2] @ _AROUND >= reach).any():
                tipping.add(block)
            loads[rows] += load[2] / count * shares if count > 1 else load * shares[:, 2:]
    return tipping


@lru_cache(1024)
def _contact(block: Block, lower: tuple[Block, ...]) -> tuple[np.ndarray, np.ndarray]:
    """How far it reaches each way, and for each of `lower` its middle and a 1, or else zeros."""
    underside = block.position[:2] + _UNDERSIDE * block.sides @ axes_of(block.yaw)
    contacts = Footprints.of(lower).hold(underside)
    contacts &= np.array([rests_on(block, other, overlap=0) for other in lower], bool)
    sums = contacts.T @ np.column_stack([underside, np.ones(len(underside))])
    return (underside[contacts.any(1)] @ _AROUND).max(0, initial=-np.inf), sums / sums[:, 2:].clip(
        1
    )
