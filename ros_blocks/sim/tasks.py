"""Seeded tasks for the simulated robot, with what must be true at the end.

The wanted poses are worked out here from the true state, by none of the planner's geometry.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ros_blocks.sim.tables import APART, SPOTS, random_cubes
from ros_blocks.world.pose import cube_yaw, vector
from ros_blocks.world.scene import Block

# In the base frame, for a speaker who faces the robot.
WAYS = {
    "to the left of": (0, -1),
    "to the right of": (0, 1),
    "behind": (-1, 0),
    "in front of": (1, 0),
}
TOUCHING = 0.002
"""In metres: the simulated robot's `clearance`."""
_WITHIN, _WITHIN_TURN = 0.004, math.radians(5)
SINGLES = ("stack", "beside", "between", "gap", "rotate")
STRUCTURES = ("tower", "row", "bridge", "pyramid")


@dataclass(frozen=True)
class Expectation:
    """Where one cube must end: as `fixed`, or from where its anchors end."""

    moved: int
    anchors: tuple[int, ...] = ()
    side: str = ""
    """One of WAYS, or "between". Empty: on top."""
    gap: float = TOUCHING
    fixed: Block | None = None

    def wanted(self, cubes: Mapping[int, Block]) -> Block:
        """With two anchors the words fix no yaw, and the cube's own is kept."""
        if self.fixed:
            return self.fixed
        cube, anchor = cubes[self.moved], cubes[self.anchors[0]]
        place = np.mean([cubes[one].position for one in self.anchors], 0)
        contact = (cube.size + anchor.size) / 2
        place[2] += contact if not self.side else (cube.size - anchor.size) / 2
        if self.side in WAYS:
            facing = max(abs(math.cos(anchor.yaw)), abs(math.sin(anchor.yaw)))
            place[:2] += np.multiply(WAYS[self.side], (contact + self.gap) / facing)
        yaw = anchor.yaw if len(self.anchors) == 1 else cube.yaw
        return replace(cube, position=vector(place), yaw=yaw)


@dataclass(frozen=True)
class Task:
    kind: str
    cubes: Sequence[Block]
    instruction: str
    goals: Sequence[Expectation]


def miss_of(goal: Expectation, table: dict[int, Block]) -> str:
    cube, wanted = table[goal.moved], goal.wanted(table)
    off, turned = math.dist(cube.position, wanted.position), abs(cube_yaw(cube.yaw - wanted.yaw))
    if off <= _WITHIN and turned <= _WITHIN_TURN and cube.confidence:
        return ""
    return f"{cube.label} is off by {1000 * off:.1f} mm and {math.degrees(turned):.1f} degrees"


def draw_task(kind: str, rng: random.Random) -> Task:
    """On a table of 5 to 12 cubes, with room at each place that it names."""
    count = rng.randint(6 if kind in STRUCTURES else 5, 12)
    while True:
        cubes = random_cubes(rng, count)
        labels = Counter(cube.label for cube in cubes)
        named = [cube for cube in cubes if labels[cube.label] == 1]
        for _ in range(20):
            instruction, goals = _MAKERS[kind](rng.sample(named, len(named)), rng)
            if has_room(cubes, goals):
                return Task(kind, cubes, instruction, goals)


def has_room(cubes: Sequence[Block], goals: Sequence[Expectation]) -> bool:
    """Whether each place is on the table, and as far from other cubes as they are apart."""
    table = {cube.id: cube for cube in cubes}
    structure = {cube.id: {cube.id} for cube in cubes}
    for goal in goals:
        place = goal.wanted(table)
        joined = goal.anchors if goal.side != "between" else ()
        built = {goal.moved}.union(*(structure[anchor] for anchor in joined))
        structure |= dict.fromkeys(built, built)
        others = [cube for cube in table.values() if cube.id not in built]
        is_new = goal.fixed or math.dist(place.position, table[goal.moved].position) > 0.02
        if not (is_new and is_free(place, others)):
            return False
        table[goal.moved] = place
    return True


def is_free(place: Block, others: Sequence[Block]) -> bool:
    inside = all(low <= at <= high for at, (low, high) in zip(place.position, SPOTS, strict=False))
    return inside and all(math.dist(place.position[:2], o.position[:2]) >= APART for o in others)


Made = tuple[str, list[Expectation]]


def _stack(cubes: Sequence[Block], rng: random.Random) -> Made:
    a, b, *_ = cubes
    words = rng.choice(["Put the {} block on the {} block.", "Stack {} on top of {}."])
    return words.format(a.label, b.label), [Expectation(a.id, (b.id,))]


def _beside(cubes: Sequence[Block], rng: random.Random) -> Made:
    (a, b, *_), side = cubes, rng.choice(list(WAYS))
    return f"Place the {a.label} cube {side} the {b.label} one.", [Expectation(a.id, (b.id,), side)]


def _between(cubes: Sequence[Block], _rng: random.Random) -> Made:
    a, b, c, *_ = cubes
    words = f"Move {a.label} between {b.label} and {c.label}."
    return words, [Expectation(a.id, (b.id, c.id), "between")]


def _gap(cubes: Sequence[Block], rng: random.Random) -> Made:
    (a, b, *_), side = cubes, rng.choice(list(WAYS))
    said, gap = rng.choice([("1 cm", 0.01), ("25 mm", 0.025), ("3 cm", 0.03), ("2 inches", 0.0508)])
    words = f"Put the {a.label} block {said} {side} the {b.label} block."
    return words, [Expectation(a.id, (b.id,), side, gap)]


def _rotate(cubes: Sequence[Block], rng: random.Random) -> Made:
    a, degrees, sign = cubes[0], rng.choice([15, 20, 30, 45, 60]), rng.choice([1, -1])
    words = f"Turn the {a.label} block {degrees} degrees {'anti' * (sign > 0)}clockwise."
    return words, [Expectation(a.id, fixed=replace(a, yaw=a.yaw + sign * math.radians(degrees)))]


def _listed(cubes: Sequence[Block]) -> str:
    return f"{', '.join(cube.label for cube in cubes[:-1])} and {cubes[-1].label}"


def _tower(cubes: Sequence[Block], _rng: random.Random, height: int = 5) -> Made:
    goals = [Expectation(b.id, (a.id,)) for a, b in pairwise(cubes[:height])]
    return f"Build a tower of {_listed(cubes[:height])}, from the bottom up.", goals


def _row(cubes: Sequence[Block], _rng: random.Random) -> Made:
    goals = [Expectation(b.id, (a.id,), "to the right of") for a, b in pairwise(cubes[:5])]
    return f"Make a row of {_listed(cubes[:5])}, from left to right.", goals


def _bridge(cubes: Sequence[Block], _rng: random.Random) -> Made:
    a, b, c, d, e = (cube.label for cube in cubes[:5])
    words = f"Put {b} 1 cm to the right of {a}, then {c} on {a}, then {d} on {b}, "
    one, two, three, four, five = (cube.id for cube in cubes[:5])
    goals = [
        Expectation(two, (one,), "to the right of", 0.01),
        Expectation(three, (one,)),
        Expectation(four, (two,)),
    ]
    return f"{words}and then lay {e} across {c} and {d}.", [
        *goals,
        Expectation(five, (three, four)),
    ]


def _pyramid(cubes: Sequence[Block], _rng: random.Random) -> Made:
    a, b, c, d, e, f = (cube.id for cube in cubes[:6])
    base = [Expectation(b, (a,), "to the right of"), Expectation(c, (b,), "to the right of")]
    above = [Expectation(d, (a, b)), Expectation(e, (b, c)), Expectation(f, (d, e))]
    return f"Build a pyramid out of {_listed(cubes[:6])}.", base + above


_MAKERS: dict[str, Callable[[Sequence[Block], random.Random], Made]] = {
    "stack": _stack,
    "beside": _beside,
    "between": _between,
    "gap": _gap,
    "rotate": _rotate,
    "tower": _tower,
    "row": _row,
    "bridge": _bridge,
    "pyramid": _pyramid,
    "small tower": lambda cubes, rng: _tower(cubes, rng, 3),
}
