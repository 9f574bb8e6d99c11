"""A few orders that suit a table, for someone who does not yet know what to say."""

from __future__ import annotations

from collections import Counter

from ros_blocks.world.colours import COLOURS
from ros_blocks.world.scene import Scene
from ros_blocks.world.support import SupportGraph


def examples_for(scene: Scene) -> list[str]:
    blocks = [block for block in scene.blocks if not scene.is_spare(block)]
    supports, counts = SupportGraph(scene.blocks), Counter(block.label for block in blocks)
    free = [b for b in blocks if not (b.inferred or b.extent or supports.is_covered(b))]
    names = [
        f"the {block.label} block" if block.label in COLOURS else block.name
        for block in free
        if block.name != block.label or (counts[block.label] == 1 and not block.maybe)
    ]
    examples = ["Put {} on {}.".format(*names)] if names[1:] else []
    if any(len(tower) > 1 for tower in supports.towers):
        examples.append("Take everything apart.")
    elif len(free) >= 3:
        examples.append("Build a tower of three blocks.")
    if len(free) >= 3:
        examples.append("Build a pyramid.")
    return [*examples, "What do you see?"]
