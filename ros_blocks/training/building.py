"""Generated orders on the corpus's own tables.

The corpus's moves nearly always continue the structure that stands there. These go elsewhere,
and say exactly where, so that a network learns that the words come first.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.training import building_phrases as say
from ros_blocks.training.building_phrases import DIRECTIONS, Direction
from ros_blocks.training.examples import Example
from ros_blocks.world.scene import Block


@dataclass(frozen=True)
class _Table:
    """In block lengths. Row 0 is the block to move, and the others are shuffled."""

    centres: np.ndarray
    free: list[int]
    """The rows after 0 that have nothing on them."""

    def tower_tops(self) -> list[int]:
        return [row for row in self.free if self.centres[row, 2] > 1]


@dataclass(frozen=True)
class _Order:
    wording: str
    """A place, or a whole sentence if it names $A."""
    place: np.ndarray
    named: Sequence[int]
    stacked: bool = False


def random_order(examples: Sequence[Example], rng: random.Random) -> tuple[str, Example]:
    """A pattern for `sentence_of`, and the move that it asks for."""
    (kind,) = rng.choices(list(_KINDS), list(_KINDS.values()))
    for attempt in range(1, 10_000):
        # Some tables have no tower, and some no room.
        kind = _beside if attempt % 60 == 0 else kind
        example = rng.choice(examples)
        others = [block for block in example.scene.blocks if block.id != example.block.id]
        blocks = [example.block, *rng.sample(others, len(others))]
        table = _table_of(blocks)
        order = kind(table, rng) if len(table.free) >= 3 else None
        if order and (height := _resting_height(table, order)):
            return _worded(order, height, example, blocks, rng)
    raise ValueError("no table has room for a move")


def _table_of(blocks: Sequence[Block]) -> _Table:
    centres = np.array([block.position for block in blocks]) / blocks[0].size
    offset = centres[None, 1:] - centres[1:, None]
    covered = ((np.abs(offset[..., :2]).max(2) < 0.85) & (offset[..., 2] > 0.5)).any(1)
    return _Table(centres, (np.flatnonzero(~covered) + 1).tolist())


def _resting_height(table: _Table, order: _Order) -> float | None:
    beneath = np.abs(table.centres[1:, :2] - order.place).max(1) < 0.85
    height = float(table.centres[1:, 2][beneath].max(initial=-0.5)) + 1
    levels = [table.centres[row, 2] + order.stacked for row in order.named[:1]] or [0.5]
    fits = abs(height - levels[0]) < 0.3 or (order.stacked and not order.named)
    return height if fits and np.abs(order.place).max() < 7 else None


def _worded(
    order: _Order, height: float, example: Example, blocks: list[Block], rng: random.Random
) -> tuple[str, Example]:
    label_of = dict(zip((0, *order.named), "ABCD", strict=False))
    blocks = [replace(block, label=label_of.get(row, "E")) for row, block in enumerate(blocks)]
    pattern = (
        order.wording
        if "$A" in order.wording
        else rng.choice(say.ORDERS).replace("$P", order.wording)
    )
    yaw = blocks[order.named[0] if order.named else 0].yaw
    if rng.random() < 0.06 and abs(blocks[0].yaw) < 0.1 and abs(yaw) < 0.1:
        pattern, yaw = f"{pattern} {rng.choice(say.TURNED)}", math.pi / 4
    elif rng.random() < (0.2 if max(abs(yaw), abs(blocks[0].yaw)) > 0.1 else 0.005):
        pattern, yaw = f"{pattern} {say.SQUARED}", 0.0
    x, y, z = np.array([*order.place, height]) * blocks[0].size
    scene = replace(example.scene, blocks=tuple(blocks))
    return pattern + " {.|.|}", Example(scene, "", blocks[0], (x, y, z), yaw)


def _from(table: _Table, row: int, *steps: tuple[Direction, float]) -> np.ndarray:
    return table.centres[row, :2] + sum(np.multiply(way, length) for way, length in steps)


def _across(way: Direction, rng: random.Random) -> Direction:
    return rng.choice([other for other in DIRECTIONS if np.dot(way, other) == 0])


def _side(way: Sequence[int], depths: tuple[str, str]) -> str:
    """Such as "left", "back" or "top right"."""
    words = {1: depths[0], -1: depths[1]}.get(way[0]), {1: "left", -1: "right"}.get(way[1])
    return " ".join(word for word in words if word)


def _part_of_b(part: str) -> str:
    return f"{{the {part} of $B|$B's {part}}}"


def _fraction(way: Direction, rng: random.Random) -> tuple[str, float]:
    length = rng.choice([0.25, 0.33, 0.35, 0.35, 0.5, 0.5, 0.5])
    return f"{say.AMOUNTS.get(length, say.SLIGHTLY)} {say.TOWARDS[way]}", length


def _on_off_centre(table: _Table, rng: random.Random) -> _Order:
    b, way = table.free[0], rng.choice(DIRECTIONS)
    side = _side(way, rng.choice(say.DEPTHS[2:]))
    shift, length = _fraction(way, rng)
    wording = f"{say.ON_TOP} $B {say.SHIFTED} {shift}"
    if rng.random() < 0.4:
        length = 0.45
        wording = (
            f"{{on top of {_part_of_b(f'{side} {{half|side|edge}}')}|"
            f"on {_part_of_b(f'{side} half')}|"
            f"{say.ON_TOP} $B {{so it hangs|, hanging|, sticking out|halfway}} {{over|off}} "
            f"{{the|its}} {side} {{edge|side}}|"
            f"{say.ON_TOP} $B , covering {{only|}} {{the|its}} {side} half}}"
        )
    return _Order(wording, _from(table, b, (way, length)), [b], stacked=True)


def _on(table: _Table, rng: random.Random) -> _Order:
    wording = rng.choice(
        [
            f"{{|directly|squarely|exactly}} {say.ON_TOP} $B",
            f"{say.SO_THAT} its bottom face {say.TOUCHES} {_part_of_b('top face')}",
        ]
    )
    return _Order(wording, table.centres[table.free[0], :2], table.free[:1], stacked=True)


def _beside(table: _Table, rng: random.Random) -> _Order:
    b, way = rng.randrange(1, len(table.centres)), rng.choice(DIRECTIONS)
    depths, part = rng.choice(say.DEPTHS), rng.choice(["side", "side", "edge"])
    back = (-way[0], -way[1])
    wording = rng.choice(
        [
            f"{{|directly|immediately}} {say.FROM[way]} $B",
            (
                f"{say.SO_THAT} its {_side(back, depths)} {part} {say.TOUCHES} "
                f"{_part_of_b(f'{_side(way, depths)} {part}')}"
            ),
            (
                f"{say.SO_THAT} $B is {{|directly}} "
                f"{say.FROM[back].replace('|down from', '').replace('|up from', '')} it"
            ),
        ]
    )
    steps = [(way, 1.0)]
    if "$A" not in wording and rng.random() < 0.6:
        aside = _across(way, rng)
        shift, length = _fraction(aside, rng)
        wording += f" {say.SHIFTED} {shift}"
        steps.append((aside, length))
    return _Order(wording, _from(table, b, *steps), [b])


def _at_a_corner(table: _Table, rng: random.Random) -> _Order:
    b, way = rng.randrange(1, len(table.centres)), rng.choice(list(say.COMPASS))
    depths = rng.choice(say.DEPTHS)
    part = rng.choice(["corner", "corner", "edge"])
    own, other = _side((-way[0], -way[1]), depths), _side(way, depths)
    touching = "{||, with the corners touching|so that only their corners touch|, corner to corner}"
    wording = rng.choice(
        [
            *[f"{say.SO_THAT} its {own} {part} {say.TOUCHES} {_part_of_b(f'{other} {part}')}"] * 2,
            f"{{|diagonally|directly}} {{|to the}} {say.COMPASS[way]} of $B {touching}",
            f"{{diagonally|}} {{to|at}} the {other} {{|corner}} of $B {touching}",
        ]
    )
    return _Order(wording, _from(table, b, (way, 1)), [b])


def _with_a_gap(table: _Table, rng: random.Random) -> _Order:
    b, way = rng.randrange(1, len(table.centres)), rng.choice(DIRECTIONS)
    gap = rng.choice([0.25, 0.33, 0.5, 0.5, 1, 1, 1, 1.5, 2, 2, 2.5, 3])
    wording = f"{say.FROM[way]} $B {say.GAP.replace('$N', say.AMOUNTS[gap])}"
    return _Order(wording, _from(table, b, (way, 1 + gap)), [b])


def _counted_from_b(table: _Table, rng: random.Random) -> _Order:
    b, way = rng.randrange(1, len(table.centres)), rng.choice(DIRECTIONS)
    aside = _across(way, rng)
    first, second = rng.choice([1, 1, 2, 2, 3]), rng.choice(list(say.SPACES))
    wording = rng.choice(
        [
            f"{say.SPACES[second]} {say.TOWARDS[aside]} and {say.SPACES[first]} {say.FROM[way]} $B",
            (
                f"{say.SPACES[first]} {say.FROM[way]} $B {{and|, then}} {say.SPACES[second]} "
                f"{say.TOWARDS[aside]}"
            ),
        ]
    )
    return _Order(wording, _from(table, b, (way, first), (aside, second)), [b])


def _slid(table: _Table, rng: random.Random) -> _Order:
    way = rng.choice(DIRECTIONS)
    steps = [
        (w, rng.choice(list(say.AMOUNTS)[2:]))
        for w in (way, _across(way, rng))[: rng.choice([1, 2, 2])]
    ]
    form = rng.choice(["{0} {1}", "{0} {1}", "{1} {0}", "{1} by {0}"])
    legs = " {and|, then|and then} ".join(
        form.format(say.AMOUNTS[n], say.TOWARDS[w]) for w, n in steps
    )
    return _Order(f"{{move|slide|shift|push}} $A {legs}", _from(table, 0, *steps), [])


def _in_line(table: _Table, rng: random.Random) -> _Order | None:
    b, c = rng.sample(range(1, len(table.centres)), 2)
    (ax, ay), (bx, by), (_, cy) = table.centres[[0, b, c], :2]
    if rng.random() < 0.5:
        lines = rng.sample([f"{say.IN_ROW} $B", f"{say.IN_COLUMN} $C"], 2)
        return _Order(" and ".join(lines), np.array([bx, cy]), [b, c])
    place = np.array(rng.choice([(bx, ay), (ax, by)]))
    step = place - (ax, ay)
    if np.abs(step).max() < 0.7:
        return None
    way = int(np.sign(step[0])), int(np.sign(step[1]))
    wording = (
        f"{{move|slide|push}} $A {{|straight}} {say.TOWARDS[way]} {{until|so|so that}} it is "
        f"{say.IN_LINE} $B"
    )
    return _Order(wording, place, [b])


def _on_a_tower(table: _Table, rng: random.Random) -> _Order | None:
    tops = table.tower_tops()
    if not tops:
        return None
    way = rng.choice(DIRECTIONS)
    which, measure = rng.choice(
        [
            *[(say.EXTREMES[way], np.array([*way, 0]))] * 3,
            ("{tallest|highest|taller}", np.array([0, 0, 1])),
            ("{shortest|shorter}", np.array([0, 0, -1])),
        ]
    )
    best, *rest = sorted(tops, key=lambda row: -table.centres[row] @ measure)
    if rest and (table.centres[best] - table.centres[rest[0]]) @ measure < 0.7:
        return None
    wording = f"{say.ON_TOP} the {which if rest else ''} {say.TOWER}"
    return _Order(wording, table.centres[best, :2], [], stacked=True)


def _among(table: _Table, rng: random.Random) -> _Order | None:
    tops = table.tower_tops()
    if len(tops) in (2, 3, 4) and rng.random() < 0.7:
        count = {2: "{two|2}", 3: "{three|3}", 4: "{four|4}"}[len(tops)]
        wording = f"{say.AMONG} the {{{count}|}} {{towers|stacks}}"
        return _Order(wording, table.centres[tops, :2].mean(0), [])
    named = table.free[:3]
    return (
        _Order(f"{say.AMONG} $B , $C and $D", table.centres[named, :2].mean(0), named)
        if rng.random() < 0.2
        else None
    )


def _continuing(table: _Table, rng: random.Random) -> _Order | None:
    c = rng.randrange(1, len(table.centres))
    apart = np.linalg.norm(table.centres - table.centres[c], axis=1)
    level = np.abs(table.centres[:, 2] - table.centres[c, 2]) < 0.3
    near = [
        row
        for row in np.argsort(apart).tolist()
        if row not in (0, c) and level[row] and apart[row] < 3.2
    ]
    if not near:
        return None
    at = table.centres[:, :2]
    if len(near) > 1 and abs((at[near[0]] - at[c]) @ (at[near[1]] - at[c])) < 0.2:
        return _Order(say.SQUARE, at[near[0]] + at[near[1]] - at[c], rng.sample([c, *near[:2]], 3))
    return _Order(rng.choice(say.CONTINUING), 2 * at[c] - at[near[0]], [near[0], c])


_KINDS = {
    _on_off_centre: 18,
    _on: 4,
    _beside: 14,
    _at_a_corner: 12,
    _with_a_gap: 9,
    _counted_from_b: 9,
    _slid: 9,
    _in_line: 9,
    _on_a_tower: 7,
    _among: 4,
    _continuing: 5,
}
