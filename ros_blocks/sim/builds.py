"""Seeded Goals for the simulated robot, judged from the true state without planning's help."""

from __future__ import annotations

import cmath
import itertools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ros_blocks.io.goals import parse_goal
from ros_blocks.sim.tables import APART, SIZE, random_cubes
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.goal import Slot, Structure
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.shapes import Shape, ways_to_rest

# In metres. A structure is judged against the best fit of its own slots.
_WITHIN, _WIDEST_PITCH = 0.005, 1.65
_SHAPES = {"tower": 5, "row": 5, "wall": [3, 2], "staircase": 3, "pyramid": 3, "grid": [3, 2]}
_SHAPES |= {"cross": 1, "ring": 6}
BUILDS = (*_SHAPES, "layers", "ordering", "groups", "swap", "take apart", "bridge")
_BAR, _CYLINDER = "box:0.12x0.04x0.02", "cylinder:0.04x0.06"


@dataclass(frozen=True)
class Build:
    cubes: Sequence[Block]
    goal: dict[str, Any] | str
    """As in a Goal file, or in English."""
    is_done: Callable[[Sequence[Block]], bool]
    block_shapes: tuple[str, ...] = ()


def draw_build(kind: str, rng: random.Random) -> Build:
    """On a table of 8 to 10 cubes, or a mixed set."""
    if kind == "bridge":
        return Build(_mixed_set(rng), "Build a bridge.", _is_bridged, (_BAR, _CYLINDER))
    cubes = random_cubes(rng, rng.randint(8, 10))
    a, b, c, d, e = (cube.label for cube in cubes[:5])
    if kind == "groups":
        cubes = [replace(cube, label=(a, b, c)[k % 3]) for k, cube in enumerate(cubes)]
        return Build(cubes, {"groups": "colour"}, _are_grouped)
    if kind == "take apart":
        cubes = _stacked(cubes, {1: 0, 2: 1, 3: 2, 5: 4})
        return Build(cubes, {"take_apart": "all"}, _are_apart)
    if kind == "swap":
        cubes = _stacked(cubes, {2: 0})
        places = {0: cubes[1], 1: cubes[0], 2: cubes[2]}

        def are_swapped(ends: Sequence[Block]) -> bool:
            return all(math.dist(ends[k].position, places[k].position) < _WITHIN for k in places)

        return Build(cubes, {"swap": [a, b]}, are_swapped)
    structure: dict[str, Any] = {"shape": kind, "size": _SHAPES.get(kind)}
    if kind == "layers":
        structure = {
            "layers": ["abc", "d.e"],
            "legend": dict(zip("abcde", (a, b, c, d, e), strict=True)),
        }
    elif kind == "ordering":
        structure = {"shape": "row", "of": [a, b, c, d, e], "yaw": 0}
    goal = {"structures": [structure]}
    (wanted,) = parse_goal(goal, Scene()).structures

    def is_done(ends: Sequence[Block]) -> bool:
        # The speaker's left is the base frame's -y.
        in_order = all(p.position[1] < q.position[1] for p, q in itertools.pairwise(ends[:5]))
        return stands(wanted, ends, _WITHIN) and (kind != "ordering" or in_order)

    return Build(cubes, goal, is_done)


def stands(structure: Structure, cubes: Sequence[Block], within: float) -> bool:
    """Whether cubes fill its slots, at some place, pitch and yaw, with no other on them."""
    slots = structure.slots
    cells = np.array([complex(*slot.at[:2]) for slot in slots])
    far = int(np.abs(cells - cells[0]).argmax())

    def fitting(slot: Slot) -> list[Block]:
        return [c for c in cubes if slot.takes(c) and round(c.bottom / c.size) == slot.at[2]]

    if not all(map(fitting, slots)):
        return False
    for first, last in itertools.product(fitting(slots[0]), fitting(slots[far])):
        pitch = (_place(last) - _place(first)) / (cells[far] - cells[0]) if far else 0
        wanted = _place(first) + pitch * (cells - cells[0])
        used = [
            min(fitting(slot), key=lambda cube: abs(_place(cube) - at))
            for slot, at in zip(slots, wanted, strict=True)
        ]
        places, terms = np.array(list(map(_place, used))), np.vander(cells, 2)
        errors = np.abs(terms @ np.linalg.lstsq(terms, places, rcond=None)[0] - places)
        is_topped = any(
            other.bottom > cube.position[2] and abs(_place(other) - _place(cube)) < 0.9 * cube.size
            for other, cube in itertools.product(set(cubes) - set(used), used)
        )
        is_whole = len(set(used)) == len(slots) and all(cube.confidence for cube in used)
        if (
            is_whole
            and errors.max() < within
            and abs(pitch) < _WIDEST_PITCH * first.size
            and not is_topped
        ):
            return True
    return False


def _mixed_set(rng: random.Random) -> list[Block]:
    """Two bars, a standing cylinder and four cubes."""
    bar, cylinder = (ways_to_rest(text)[0] for text in (_BAR, _CYLINDER))
    shapes = bar, bar, cylinder, *[Shape.cube(SIZE)] * 4
    while True:
        blocks = [
            replace(cube, position=(*cube.position[:2], shape.extent[2] / 2)).shaped(shape)
            for cube, shape in zip(random_cubes(rng, len(shapes)), shapes, strict=True)
        ]
        blocks = [replace(b, yaw=b.form.turn(rng.uniform(0, math.pi))) for b in blocks]
        gaps = (
            Footprints.of(blocks[k + 1 :]).gaps([block.position], block.sides, block.yaw).min()
            for k, block in enumerate(blocks[:-1])
        )
        if min(gaps) > APART - SIZE:
            return blocks


def _is_bridged(blocks: Sequence[Block]) -> bool:
    """A bar lies level on two blocks, one under each end, with room to see through between."""
    for bar in (block for block in blocks if block.form.is_oblong and block.confidence):
        offsets = [
            (_place(leg) - _place(bar)) * cmath.rect(1, -bar.yaw)
            for leg in blocks
            if abs(leg.top - bar.bottom) < _WITHIN / 2 and leg.confidence
        ]
        along = [o.real for o in offsets if abs(o.imag) < _WITHIN and abs(o.real) < bar.length / 2]
        if len(along) == 2 and abs(sum(along)) < 2 * _WITHIN and np.ptp(along) > 1.3 * SIZE:
            return True
    return False


def _place(cube: Block) -> complex:
    return complex(*cube.position[:2])


def _stacked(cubes: list[Block], onto: dict[int, int]) -> list[Block]:
    for upper, lower in onto.items():
        x, y, z = cubes[lower].position
        cubes[upper] = replace(cubes[upper], position=(x, y, z + SIZE), yaw=cubes[lower].yaw)
    return cubes


def _are_apart(cubes: Sequence[Block]) -> bool:
    pairs = itertools.combinations(map(_place, cubes), 2)
    return all(cube.confidence for cube in cubes) and all(abs(a - b) > 1.2 * SIZE for a, b in pairs)


def _are_grouped(cubes: Sequence[Block]) -> bool:
    """Each is next to one of its kind, and further from every other kind."""

    def nearest(cube: Block, alike: bool) -> float:
        others = (one for one in cubes if one != cube and (one.label == cube.label) == alike)
        return min(abs(_place(other) - _place(cube)) for other in others)

    return all(
        nearest(c, True) < _WIDEST_PITCH * SIZE and nearest(c, False) > 2 * SIZE for c in cubes
    )
