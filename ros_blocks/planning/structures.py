"""Turns structures into conditions on particular blocks, by choosing their sites and material."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np
from scipy.optimize import linear_sum_assignment

from ros_blocks.planning.limits import Limits
from ros_blocks.planning.ordering import grasps
from ros_blocks.planning.sites import Site, Sites, slots_beneath, slots_collide
from ros_blocks.planning.stock import FORBIDDEN, Stock
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import SAME_SIZE, Condition, Goal, Structure
from ros_blocks.world.places import At, On
from ros_blocks.world.plan import Refusal
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.visibility import are_hidden

_MOST_SITES, _NO_FIT = 40, 1e6


@dataclass(frozen=True)
class Choice:
    """One way to have the structures."""

    conditions: tuple[Condition, ...] = ()
    evicted: frozenset[int] = frozenset()
    """The ids of blocks that stand on them, and are no part of them."""
    places: tuple[complex, ...] = ()
    moves: int = 0
    """About how many it takes."""


def choices(scene: Scene, goal: Goal, limits: Limits) -> Iterator[Choice]:
    """The likeliest to take the fewest moves first."""
    stock = Stock(scene, goal, limits)
    # Those with least choice of site and material go first.
    structures = sorted(
        goal.structures,
        key=lambda s: (s.position is None, not (s.among or all(slot.label for slot in s.slots))),
    )

    tried: set[Choice] = set()

    @cache
    def extended(structure: Structure, before: Choice) -> list[tuple[Site, np.ndarray, float]]:
        try:
            return _sites(structure, stock, before, goal.tolerance)
        except Refusal:
            # The sites that the others took this time may have left it none.
            if not tried:
                raise
            return []

    for rank in range(_MOST_SITES):
        # One structure at a time takes a later site, and then all of them do.
        for later in (*([one] for one in structures), structures):
            choice = Choice()
            for structure in structures:
                if not (sites := extended(structure, choice)):
                    break
                site = sites[min(rank * (structure in later), len(sites) - 1)]
                choice = _filled(structure, *site, stock, choice)
            if sites and choice not in tried:
                tried.add(choice)
                yield choice
            if not rank or not structures[1:]:
                break


def _sites(
    structure: Structure, stock: Stock, before: Choice, tolerance: float
) -> list[tuple[Site, np.ndarray, float]]:
    """Each with the blocks that may fill its slots, and their size."""
    if slots_collide(structure):
        raise Refusal.because(Cause.CONTRADICTORY, "the structure")
    levels = np.array([slot.at[2] for slot in structure.slots])
    if (~slots_beneath(structure).any(1) & (levels != 0)).any():
        raise Refusal.because(Cause.WOULD_NOT_STAND, "The structure")
    fits = stock.fits(structure, {one.block for one in before.conditions})
    if not _suffices(fits):
        raise stock.too_few(structure, fits)

    def sites_of(some: np.ndarray) -> Iterator[tuple[Site, np.ndarray, float]]:
        size = float(stock.sizes[some.any(0)].max())
        pitch = size + _gap(structure, size, stock.limits.robot)
        for site in Sites(structure, some, size, pitch, stock).best(before.places, tolerance):
            yield site, some, size

    found = heapq.merge(
        *map(sites_of, _of_one_size(structure, fits, stock)), key=lambda s: s[0].cost
    )
    if not (best := list(islice(found, _MOST_SITES))):
        raise Refusal.because(Cause.NO_ROOM, "the structure")
    return best


def _suffices(fits: np.ndarray) -> bool:
    return bool(fits[linear_sum_assignment(~fits)].sum() == len(fits))


def _of_one_size(structure: Structure, fits: np.ndarray, stock: Stock) -> list[np.ndarray]:
    """Sizes are mixed only in a tower, or where no one size is enough."""
    kinds, left = [], fits.any(0)
    while left.any():
        same = left & (stock.sizes > stock.sizes[left].max() * (1 - SAME_SIZE))
        kinds.append(fits & same)
        left &= ~same
    enough = list(filter(_suffices, kinds))
    is_a_column = len({slot.at[:2] for slot in structure.slots}) == 1
    return [*enough, fits] if not enough or (is_a_column and kinds[1:]) else enough


def _gap(structure: Structure, size: float, robot: Robot) -> float:
    """Small, unless no order of building would then leave room for the fingers."""
    if structure.gap is not None:
        return structure.gap
    # Twice the clearance, so that a block still fits between two that are a little off.
    gap, beneath = 2 * robot.clearance, slots_beneath(structure)
    blocks = {
        k: Block(k, "", size, (x * (size + gap), y * (size + gap), (level + 0.5) * size))
        for k, (x, y, level) in enumerate(slot.at for slot in structure.slots)
    }
    above = {k: set(np.flatnonzero(beneath[:, k]).tolist()) for k in blocks}
    try:
        grasps(blocks, above, (), {}, robot, Cause.NO_ROOM_TO_PLACE)
    except Refusal:
        return robot.finger_room(size) + robot.clearance
    return gap


def _filled(
    structure: Structure, site: Site, fits: np.ndarray, size: float, stock: Stock, before: Choice
) -> Choice:
    rows, empty = site.kept.copy(), np.flatnonzero(site.kept < 0)
    costs = _material_costs(structure, site, size, stock)
    allowed = fits & ~np.isin(np.arange(len(stock.blocks)), site.kept)
    rows[empty] = linear_sum_assignment(np.where(allowed, costs, _NO_FIT)[empty])[1]
    if not fits[np.arange(len(rows)), rows].all():
        # What stands there already is needed for a slot that nothing else fits.
        rows = linear_sum_assignment(np.where(fits, costs, _NO_FIT))[1]
    blocks, conditions = [stock.blocks[row] for row in rows], []
    is_a_column = not np.abs(site.places - site.places[0]).any()
    yaw = None if is_a_column and structure.yaw is None else site.yaw
    for slot, beneath in enumerate(slots_beneath(structure)):
        block, place = blocks[slot], site.places[slot]
        if (rows == site.kept)[site.kept >= 0].all() and site.kept[slot] >= 0:
            conditions.append(Condition(block.id, At(position=block.position), yaw=block.yaw))
        elif beneath.any():
            offset = place - site.places[beneath].mean()
            on = On(tuple(blocks[k].id for k in np.flatnonzero(beneath)))
            conditions.append(Condition(block.id, on, (offset.real, offset.imag), yaw))
        else:
            at = At(position=(place.real, place.imag, block.size / 2))
            conditions.append(Condition(block.id, at, yaw=yaw))
    exact = structure.gap is not None and structure.gap < stock.limits.robot.clearance
    on_top = np.flatnonzero(stock.over[site.kept[site.kept >= 0]].any(0))
    return Choice(
        (*before.conditions, *(replace(one, exact=exact) for one in conditions)),
        before.evicted | {stock.blocks[row].id for row in on_top},
        (*before.places, *site.places.tolist()),
        before.moves + int(site.cost),
    )


def _material_costs(structure: Structure, site: Site, size: float, stock: Stock) -> np.ndarray:
    """(slots, blocks), in moves. Fractions prefer the supply, then free blocks, then near ones."""
    scene, levels = stock.scene, np.array([slot.at[2] for slot in structure.slots])
    is_built_in = stock.over.any(0) | stock.over.any(1)
    costs = (
        stock.over @ np.where(site.in_the_way, 0, stock.prices.clip(0.1)) + FORBIDDEN * stock.stuck
    )
    costs += 0.4 * (stock.spare.any() & ~stock.spare) + 0.1 * is_built_in - 1.0 * site.in_the_way
    distances = np.abs(site.places[:, None] - stock.places)
    costs = costs + 0.02 * distances
    # A block that is in the way goes best to a slot that is clear. One over its own place would
    # have it parked; and if it slips on a very short move, the fingers come down on top of it.
    under = (distances < 1.5 * size) & site.in_the_way
    own = np.where(levels[:, None], 0.5, 0.04)
    costs += site.in_the_way * np.where(under, own, 0.06 * under.any(1)[:, None])
    # In a tower of mixed sizes, the large ones go at the bottom.
    costs += 0.01 * levels[:, None] * stock.sizes / size
    if scene.camera:
        # What the structure will hide must be taken while it is still low.
        ends = zip(site.places, levels, strict=True)
        built = [Block(0, "", size, (at.real, at.imag, (level + 0.5) * size)) for at, level in ends]
        hidden = are_hidden([block.position for block in stock.blocks], built, scene.camera)
        costs += 0.03 * levels[:, None] * hidden
    return costs
