"""Goals for the things that people usually build. `&` joins two Goals.

`of` says what fills the slots: a block's id, a label, or None for any block. A list has one for
each slot, from the bottom up, from the back, and from the left. `site` takes a Structure's `among`,
`position`, `yaw` and `gap`. A shape faces the speaker at yaw 0, and `position` is its middle.
"""

from __future__ import annotations

import cmath
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ros_blocks.world.errors import InputError
from ros_blocks.world.goal import SAME_SIZE, Condition, Goal, Slot, Structure
from ros_blocks.world.places import Apart, At, On
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.support import SupportGraph

Filler = int | str | None
Of = Filler | Sequence[Filler]
Cell = tuple[float, float, int]
"""Across from the left, forward from the back, and the level."""
LEGEND: dict[str, Filler] = {
    **{name[0]: name for name in "red orange yellow green blue violet pink white".split()},
    "n": "brown",
    "k": "black",
    "e": "grey",
    "#": None,
}
# Far more than can be planned, and few enough to list at once.
_MOST_SLOTS = 10_000


def tower(height: int = 0, of: Of = None, **site: Any) -> Goal:
    return _built(((0, 0, level) for level in range(height or _count(of))), of, site)


def row(length: int = 0, of: Of = None, **site: Any) -> Goal:
    return wall(length or _count(of), 1, of, **site)


def wall(width: int, height: int, of: Of = None, **site: Any) -> Goal:
    return _built(((k, 0, level) for level in range(height) for k in range(width)), of, site)


def staircase(steps: int, of: Of = None, **site: Any) -> Goal:
    """It rises to the right."""
    return _built(((k, 0, level) for level in range(steps) for k in range(level, steps)), of, site)


def pyramid(base: int, of: Of = None, **site: Any) -> Goal:
    """Each block bridges the two beneath it."""
    cells = ((k + level / 2, 0, level) for level in range(base) for k in range(base - level))
    return _built(cells, of, site)


def grid(width: int, depth: int, of: Of = None, **site: Any) -> Goal:
    return _built(((k, line, 0) for line in range(depth) for k in range(width)), of, site)


def cross(arm: int = 1, of: Of = None, **site: Any) -> Goal:
    """With `arm` blocks each way from the middle one."""
    span = range(-arm, arm + 1)
    return _built(((k, line, 0) for line in span for k in ((0,) if line else span)), of, site)


def ring(count: int = 0, of: Of = None, **site: Any) -> Goal:
    """Clockwise from the back."""
    count = count or _count(of)
    # All face the same way, so neighbours may meet corner to corner.
    radius = math.sqrt(0.5) / math.sin(math.pi / max(count, 2))
    spokes = (cmath.rect(radius, 2 * math.pi * k / count) for k in range(count))
    return _built(((spoke.imag, -spoke.real, 0) for spoke in spokes), of, site)


def layers(
    drawing: Sequence[str | Sequence[str]], legend: Mapping[str, Filler] = {}, **site: Any
) -> Goal:
    """The bottom layer first, each as seen from above: its lines run from the back to the front.

    A letter is a block, by `legend` or else LEGEND. A dot or a space is none.
    """
    legend, letters = {**LEGEND, **legend}, dict[Cell, str]()
    for level, layer in enumerate(drawing):
        for line, text in enumerate(layer.splitlines() if isinstance(layer, str) else layer):
            letters |= {(k, line, level): c for k, c in enumerate(text) if c not in ". "}
    if unknown := sorted(c for c in letters.values() if not {c, c.lower()} & legend.keys()):
        raise InputError(f"the legend has no {unknown[0]!r}; it has {' '.join(legend)}")
    return _built(
        letters, [legend[c if c in legend else c.lower()] for c in letters.values()], site
    )


def ordering(blocks: Iterable[Block], key: Callable[[Block], Any], **site: Any) -> Goal:
    """A row, with the least on the left."""
    site.setdefault("yaw", 0.0)
    return row(of=[block.id for block in sorted(blocks, key=key)], **site)


def kinds_of(blocks: Iterable[Block], by: str) -> list[list[Block]]:
    """Those of each "colour" (that is, each label) or each "size"."""
    kinds: list[list[Block]] = []
    alike = {
        "colour": lambda a, b: a.label == b.label,
        "size": lambda a, b: abs(a.size / b.size - 1) < SAME_SIZE,
    }[by]
    for block in blocks:
        kind = next((kind for kind in kinds if alike(kind[0], block)), None)
        kind.append(block) if kind else kinds.append([block])
    return sorted(kinds, key=len, reverse=True)


def groups(blocks: Iterable[Block], by: str = "colour") -> Goal:
    """A patch for each of `kinds_of`, well away from the others."""
    goal = Goal()
    for kind in kinds_of(blocks, by):
        width = math.ceil(math.sqrt(len(kind)))
        cells = ((k % width, k // width, 0) for k in range(len(kind)))
        goal &= _built(cells, None, {"among": [block.id for block in kind]})
    return goal


def swap(scene: Scene, first: Block, second: Block) -> Goal:
    """Each takes the other's place. What stands on either goes back onto that place."""
    other, supports = {first.id: second, second.id: first}, SupportGraph(scene.blocks)
    blocks, conditions = [first, second], []
    for block in blocks:
        blocks += [above for above in supports.above(block) if above not in blocks]
        moved, (x, y, _) = other.get(block.id, block), block.position
        if beneath := supports.beneath(block):
            mean_x, mean_y = (sum(b.position[k] for b in beneath) / len(beneath) for k in (0, 1))
            place = On(tuple(other.get(support.id, support).id for support in beneath))
            offset = x - mean_x, y - mean_y
            conditions.append(Condition(moved.id, place, offset, restores=block.id not in other))
        else:
            conditions.append(
                Condition(moved.id, At(position=(x, y, moved.size / 2)), yaw=block.yaw)
            )
    return Goal(tuple(conditions))


def reverse(blocks: Sequence[Block]) -> Goal:
    """A tower the other way up, anywhere; or a row the other way round, where it is."""
    if any(block.bottom > block.size / 2 for block in blocks):
        return tower(of=[block.id for block in sorted(blocks, key=lambda block: -block.top)])
    x, y = (max(b.position[k] for b in blocks) - min(b.position[k] for b in blocks) for k in (0, 1))
    in_line = sorted(blocks, key=lambda block: block.position[y > x])
    return Goal(
        tuple(
            Condition(one.id, At(position=(*other.position[:2], one.size / 2)), yaw=other.yaw)
            for one, other in zip(in_line, reversed(in_line), strict=True)
        )
    )


def take_apart(blocks: Iterable[Block]) -> Goal:
    """Each ends by itself on the table."""
    from_the_top = sorted(blocks, key=lambda block: -block.top)
    return Goal(tuple(Condition(block.id, Apart()) for block in from_the_top))


def slot_of(at: tuple[float, float, int], of: Filler, size: float | None = None) -> Slot:
    return Slot(at, None, of, size) if isinstance(of, str) else Slot(at, of, "", size)


def _count(of: Of) -> int:
    return 0 if isinstance(of, Filler) else len(of)


def _built(cells: Iterable[Cell], of: Of, site: dict[str, Any]) -> Goal:
    cells = list(itertools.islice(cells, _MOST_SLOTS + 1))
    if not 0 < len(cells) <= _MOST_SLOTS:
        raise InputError(f"a structure must have 1 to {_MOST_SLOTS:,} slots")
    fillers = [of] * len(cells) if isinstance(of, Filler) else of
    if len(fillers) != len(cells):
        raise InputError(f"that shape has {len(cells)} slots, but {len(fillers)} blocks are listed")
    across, forward, _ = ((min(some) + max(some)) / 2 for some in zip(*cells, strict=True))
    slots = tuple(
        slot_of((forward - line, across - k, level), one)
        for (k, line, level), one in zip(cells, fillers, strict=True)
    )
    site = {name: tuple(v) if isinstance(v, Iterable) else v for name, v in site.items()}
    return Goal(structures=(Structure(slots, **site),))


def bridge(legs: Sequence[Block], bar: Block) -> Goal:
    """The legs stand under the bar's two ends."""
    left, right = legs
    slots = Slot((0, 0, 0), left.id), Slot((0, -1, 0), right.id)
    gap = bar.length - 2 * max(left.length, right.length)
    piers = Structure(slots, (left.id, right.id), gap=gap if gap > left.length / 5 else None)
    return Goal((Condition(bar.id, On((left.id, right.id))),), (piers,))
