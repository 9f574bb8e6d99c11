"""Changes to an example that leave its answer the same, as a real table would make them."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from dataclasses import replace

from ros_blocks.training.examples import Example
from ros_blocks.training.marking import mark_names
from ros_blocks.world.pose import vector
from ros_blocks.world.scene import Block

# In block lengths and radians: 1.2 mm and 2 degrees for a 40 mm cube.
_JITTER, _TURN = 0.03, math.radians(2)
_ADDED, _APART = 10, 2.5


def shuffled(example: Example, rng: random.Random) -> Example:
    """With new ids in a new order, since the corpus's own order can give the answer away."""
    blocks = example.scene.blocks
    ids = rng.sample(range(1, len(blocks) + 1), len(blocks))
    renumbered = [replace(block, id=number) for block, number in zip(blocks, ids, strict=True)]
    moved = renumbered[blocks.index(example.block)]
    rng.shuffle(renumbered)
    return replace(example, scene=replace(example.scene, blocks=tuple(renumbered)), block=moved)


def renamed(example: Example, rng: random.Random) -> Example:
    """Every block has a made-up word for a name, in the scene and in the sentence."""
    names = {block.label: _made_up_word(rng) for block in example.scene.blocks}
    words = [part if isinstance(part, str) else names[part.label] for part in mark_names(example)]
    changed = _with_each(example, lambda block: replace(block, label=names[block.label]))
    return replace(changed, instruction=" ".join(words))


def jittered(example: Example, rng: random.Random) -> Example:
    def jitter(block: Block) -> Block:
        position = [axis + rng.gauss(0, _JITTER * block.size) for axis in block.position]
        return replace(block, position=vector(position), yaw=block.yaw + rng.gauss(0, _TURN))

    return _with_each(example, jitter)


def crowded(example: Example, rng: random.Random) -> Example:
    """With up to ten blocks that the sentence does not name, clear of the rest and the target."""
    blocks, size = list(example.scene.blocks), example.block.size
    depth, width = example.scene.extent()
    for _ in range(50 * _ADDED):
        place = rng.uniform(-0.5, 0.5) * (depth - size), rng.uniform(-0.5, 0.5) * (width - size)
        taken = [example.to, *(block.position for block in blocks)]
        if min(math.dist(place, other[:2]) for other in taken) > _APART * size:
            number = max(block.id for block in blocks) + 1
            blocks.append(Block(number, _made_up_word(rng), size, (*place, size / 2)))
        if len(blocks) == len(example.scene.blocks) + _ADDED:
            break
    return replace(example, scene=replace(example.scene, blocks=tuple(blocks)))


def _with_each(example: Example, change: Callable[[Block], Block]) -> Example:
    blocks = tuple(map(change, example.scene.blocks))
    moved = blocks[example.scene.blocks.index(example.block)]
    return replace(example, scene=replace(example.scene, blocks=blocks), block=moved)


def _made_up_word(rng: random.Random) -> str:
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))
