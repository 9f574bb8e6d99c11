"""Where a structure could stand, with the sites that need the fewest moves first.

Blocks that stand as some of the slots would each suggest a site, as in a Hough transform. Places on
the table are complex numbers here, so that a site is `origin + pitch * slot`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ros_blocks.planning.feasibility import on_table
from ros_blocks.planning.parking import reachable
from ros_blocks.planning.stock import FORBIDDEN, Stock
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.goal import Structure
from ros_blocks.world.pose import cube_yaw

# In block lengths. A block this near a slot fills it, on the table and higher up. Any more, and
# blocks that only chance has lined up would make a ragged site. A looser match still refines one.
_FILLS, _FILLS_ABOVE, _ROUGHLY = 0.1, 0.2, 0.4
_SQUARE = np.radians(7)
# In block lengths: the widest pitch of something that stands already, and of one with bridges;
# and the least distance between the blocks of two structures.
_WIDEST, _WIDEST_BRIDGED, _BETWEEN_STRUCTURES = 1.5, 1.3, 2.5
# How many slots are matched in all, and how many sites of one cost are worth trying.
_MOST_MATCHES, _MOST_ALIKE = 150_000, 16


@dataclass(frozen=True)
class Site:
    cost: float
    """Its whole part is about the number of moves. The rest breaks ties."""
    places: np.ndarray
    """Of each slot."""
    yaw: float
    kept: np.ndarray
    """For each slot, the row in the Stock of the block that fills it already, or -1."""
    in_the_way: np.ndarray
    """For each block of the Stock."""


class Sites:
    """`fits` (slots, blocks) says which block may fill which slot. `size` is the largest one's."""

    def __init__(
        self, structure: Structure, fits: np.ndarray, size: float, pitch: float, stock: Stock
    ) -> None:
        self._structure, self._fits, self._stock = structure, fits, stock
        self._size, self._pitch = size, pitch
        self._slots = np.array([complex(*slot.at[:2]) for slot in structure.slots])
        self._levels = np.array([slot.at[2] for slot in structure.slots])
        self._beneath = slots_beneath(structure)
        self._is_a_column = not np.abs(self._slots - self._slots[0]).any()
        is_bridged = (self._beneath.sum(1) > 1).any()
        ground = self._slots[self._levels == 0]
        self._slot_steps = steps = ground - ground[:, None]
        self._shortest = np.abs(steps[steps != 0]).min() if len(ground) > 1 else 1.0
        widest = size * (_WIDEST_BRIDGED if is_bridged else _WIDEST) / self._shortest
        self._widest = max(widest, pitch)
        self._tree = KDTree(np.column_stack([_xy(stock.places), 10 * size * stock.levels]))

    def best(self, taken: Sequence[complex], tolerance: float) -> Iterator[Site]:
        """`taken` are the places of other structures' slots."""
        origins, pitches = self._suggested()
        places = origins[:, None] + pitches[:, None] * self._slots
        within = np.where(self._levels, _FILLS_ABOVE, _FILLS) * self._size
        kept = self._kept(places, pitches, within.clip(tolerance))
        in_the_way, costs = self._costs(places, pitches, kept, taken)
        alike, seen = Counter[int](), set()
        for row in np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]:
            # Turned or mirrored, a symmetric structure is the same one.
            cells = (places[row] / self._size * 4).round().tolist()
            key = frozenset(zip(cells, self._levels.tolist(), kept[row].tolist(), strict=True))
            if alike[int(costs[row])] < _MOST_ALIKE and key not in seen:
                seen.add(key)
                alike[int(costs[row])] += 1
                yaw = cube_yaw(float(np.angle(pitches[row])))
                yield Site(costs[row], places[row], yaw, kept[row], in_the_way[row])

    def _suggested(self) -> tuple[np.ndarray, np.ndarray]:
        structure, stock = self._structure, self._stock
        turns = np.exp(1j * np.array([0, np.pi / 2] if structure.yaw is None else [structure.yaw]))
        if structure.position is not None:
            return np.array([complex(*structure.position)]), self._pitch * turns[:1]
        most = _MOST_MATCHES // len(self._slots)
        half = np.array(stock.scene.extent()) / 2
        step = max(self._size / 2, (4 * half.prod() / min(most / 2, 1000)) ** 0.5)
        x, y = (step * np.arange(-(side // step), side // step + 1) for side in half)
        free = np.repeat((x[:, None] + 1j * y).ravel() - self._slots.mean(), len(turns))
        free_pitches = np.resize(self._pitch * turns, len(free))
        seeds = np.array([seed for _, seed in zip(range(most), self._seeds(), strict=False)])
        origins, pitches = self._refined(*seeds.reshape(-1, 2).T.astype(complex))
        return np.append(origins, free), np.append(pitches, free_pitches)

    def _seeds(self) -> Iterator[tuple[complex, complex]]:
        """Origins and pitches that put a block in a slot. The most crowded blocks come first."""
        stock, ground = self._stock, np.flatnonzero(self._levels == 0)
        rows = np.flatnonzero((stock.levels == 0) & stock.may_stay & self._fits[ground].any(0))
        steps = stock.places[rows] - stock.places[rows, None]
        are_near = (np.abs(steps) < 1.05 * self._widest * self._shortest) & (steps != 0)
        for k in np.argsort(-are_near.sum(1) - stock.over[rows].sum(1), kind="stable"):
            quarters = np.exp(1j * stock.yaws[rows[k]]) * np.array([1, 1j, -1, -1j])
            for slot, to_slots in zip(ground, self._slot_steps, strict=True):
                if self._fits[slot, rows[k]]:
                    to_next = to_slots[np.isclose(np.abs(to_slots), self._shortest)]
                    paired = (steps[k, are_near[k]] / to_next[:, None]).ravel()
                    paired = paired[np.abs(cube_yaw(np.angle(paired / quarters[0]))) < _SQUARE]
                    for pitch in self._allowed(np.append(self._pitch * quarters, paired)):
                        yield stock.places[rows[k]] - pitch * self._slots[slot], pitch

    def _allowed(self, pitches: np.ndarray) -> np.ndarray:
        """Each as the nearest that the structure allows."""
        structure, lengths = self._structure, np.abs(pitches)
        is_own = (np.abs(lengths / self._pitch - 1) < 0.03) | (structure.gap is not None)
        lengths = np.where(is_own, self._pitch, lengths.clip(self._size, self._widest))
        return lengths * np.exp(
            1j * (np.angle(pitches) if structure.yaw is None else structure.yaw)
        )

    def _refined(self, origins: np.ndarray, pitches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By least squares on the bottom layer, since a small error in yaw grows along a row."""
        places = origins[:, None] + pitches[:, None] * self._slots
        kept = self._kept(places, pitches, _ROUGHLY * self._size)
        weights = (kept >= 0) & (self._levels == 0)
        counts = weights.sum(1).clip(1)
        middle = (weights * self._stock.places[kept]).sum(1) / counts
        middle_slot = weights @ self._slots / counts
        spokes = weights * (self._slots - middle_slot[:, None])
        spread = (np.abs(spokes) ** 2).sum(1)
        fitted = (self._stock.places[kept] * spokes.conj()).sum(1) / spread.clip(1e-9)
        pitches = self._allowed(np.where(spread > 0.1, fitted, pitches))
        return np.where(weights.any(1), middle - pitches * middle_slot, origins), pitches

    def _kept(self, places: np.ndarray, pitches: np.ndarray, within: ArrayLike) -> np.ndarray:
        stock, slots = self._stock, np.arange(len(self._slots))
        heights = np.broadcast_to(10 * self._size * self._levels, places.shape)
        distances, rows = self._tree.query(np.dstack([_xy(places), heights]))
        fills = (distances <= within) & self._fits[slots, rows] & stock.may_stay[rows]
        if not self._is_a_column or self._structure.yaw is not None:
            turns = cube_yaw(stock.yaws[rows] - np.angle(pitches)[:, None])
            fills &= np.abs(turns) < _SQUARE
        for slot in np.argsort(self._levels, kind="stable"):
            fills[:, slot] &= fills[:, self._beneath[slot]].all(1)
        return np.where(fills, rows, -1)

    def _costs(
        self, places: np.ndarray, pitches: np.ndarray, kept: np.ndarray, taken: Sequence[complex]
    ) -> tuple[np.ndarray, np.ndarray]:
        stock, size, robot = self._stock, self._size, self._stock.limits.robot
        is_kept = np.zeros((len(places), len(stock.blocks) + 1), bool)
        np.put_along_axis(is_kept, kept, True, 1)
        sites, slots = np.nonzero((kept < 0) & (self._levels == 0))
        empty, yaws = _xy(places[sites, slots]), np.angle(pitches)[sites]

        def any_slot(flags: np.ndarray) -> np.ndarray:
            return np.bincount(sites, flags, len(places)) > 0

        # Circles stand in for the blocks, which is enough to rank the sites.
        distances, rows = self._tree.query(np.column_stack([empty, 0 * yaws]), k=4)
        gaps = distances - 0.6 * (size + np.append(stock.sizes, 0)[rows])
        touched, crowding = np.zeros((2, *is_kept.shape), bool)
        for marks, gap in (
            (touched, robot.clearance),
            (crowding, robot.finger_room(size) + size / 2),
        ):
            marks[sites[:, None], np.where(gaps < gap, rows, -1)] = True
        is_kept, touched, crowding = is_kept[:, :-1], touched[:, :-1], crowding[:, :-1]
        in_the_way = (
            touched | ((touched | is_kept) @ stock.over.astype(np.float32) > 0)
        ) & ~is_kept
        costs = (kept < 0).sum(1) + in_the_way @ stock.prices
        costs += 0.3 * np.tanh((crowding & ~is_kept) @ stock.prices.clip(0, 1) / 3)
        costs += 0.3 * np.tanh(self._awkwardness(places, pitches))

        scene = stock.scene
        walls = Footprints.of([box for box in scene.obstacles if box.bottom < 2 * size])
        barred = (walls.gaps(empty, size, 0) < robot.clearance).any(1)
        barred |= ~reachable(empty, size, scene, robot, int(self._levels.max()) + 1)
        costs += FORBIDDEN * any_slot(barred)
        if self._structure.position is None:
            # A column's blocks keep the yaw of the lowest, whatever that is.
            is_square = (np.abs(np.sin(2 * yaws)) < 1e-6) & (not self._is_a_column)
            inside = np.where(is_square, *(on_table(scene, empty, size * k, 0) for k in (1, 1.42)))
            inside &= ~scene.supply.holds(empty, -size) if scene.supply else True
            costs[any_slot(~inside)] = np.inf
            if taken:
                distances, _ = KDTree(_xy(np.array(taken))).query(_xy(places))
                # One that was built at just that distance may since be measured as nearer.
                least = _BETWEEN_STRUCTURES - _ROUGHLY * (kept >= 0).all(1)
                costs[distances.min(1) < least * size] = np.inf
        return in_the_way, costs

    def _awkwardness(self, places: np.ndarray, pitches: np.ndarray) -> np.ndarray:
        """Better is facing the speaker, at the usual pitch, and in the middle or hiding little."""
        scene, middles = self._stock.scene, places.mean(1)
        turned = np.abs(np.angle(pitches)) * (not self._is_a_column) / 4
        stretched = 3 * np.abs(np.abs(pitches) / self._pitch - 1)
        if scene.camera and self._levels.any():
            nearness = -np.abs(middles - complex(*scene.camera[:2]))
            return turned + stretched + nearness - nearness.min(initial=0)
        return turned + stretched + np.abs(middles)


def slots_beneath(structure: Structure) -> np.ndarray:
    """(slots, slots): whether the first rests on the second."""
    return _overlaps(structure, 1)


def slots_collide(structure: Structure) -> bool:
    return bool(_overlaps(structure, 0).sum() > len(structure.slots))


def _overlaps(structure: Structure, levels: int) -> np.ndarray:
    slots = np.array([slot.at for slot in structure.slots])
    steps = slots[:, None] - slots
    return (steps[..., 2] == levels) & (np.abs(steps[..., :2]) < 0.99).all(2)


def _xy(places: np.ndarray) -> np.ndarray:
    return np.stack([places.real, places.imag], -1)
