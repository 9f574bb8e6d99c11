"""Generated tables and orders, in the design's conventions for "behind", "beside" and the like.

Unlike the corpus, these tables have mixed sizes, turned blocks and few blocks, and the place
that is asked for may be taken or off the table.
"""

from __future__ import annotations

import math
import random
from dataclasses import replace

from ros_blocks.language.words import split_words
from ros_blocks.training import phrases
from ros_blocks.training.examples import Example, Name, Sentence
from ros_blocks.training.phrases import expand
from ros_blocks.world.scene import Block, Scene

FLAT_SPACING = 1.09
_COUNTS = {1: "{one|1|a}", 2: "{two|2}", 3: "{three|3}", 4: "{four|4}"}
_NOUN_PHRASE = (
    "{the $ block|the $ block|the $ block|the $ cube|the $ one|$|$|$|the $|$ block|block $|the $ "
    "box}"
)


def sentence_of(pattern: str, rng: random.Random) -> Sentence:
    """One wording of a pattern, in which the blocks are labelled A, B, C and D."""
    parts: list[str | Name] = []
    first, *rest = expand(pattern, rng).split("$")
    parts += split_words(first)
    for piece in rest:
        before, after = expand(_NOUN_PHRASE, rng).split("$")
        parts += [*before.split(), Name(piece[0], ()), *after.split(), *split_words(piece[1:])]
    return tuple(parts)


def politely(pattern: str) -> str:
    return f"{phrases.OPENING} {pattern} {phrases.CLOSING}"


def random_order(rng: random.Random) -> tuple[str, Example]:
    """A pattern for `sentence_of`, and the move that it asks for."""
    flat = rng.random() < 0.15
    scene = _random_table(rng, flat)
    kinds = [_beside, _next_to, _between, _counted, _slide, _centre, _on, _bridge, _onto_itself]
    weights = [30, 6, 9, 7, 7, 3, *([0, 0, 0] if flat else [22, 3, 1])]
    (kind,) = rng.choices(kinds, weights)
    pattern, scene, to, yaw = kind(scene, rng, FLAT_SPACING if flat else 1.0)
    return pattern, Example(scene, "", scene.blocks[0], to, yaw, flat)


Order = tuple[str, Scene, tuple[float, float, float], float]


def _random_table(rng: random.Random, flat: bool) -> Scene:
    """Blocks A, B, C and more, of about unit size. Only B may be covered, and A never is."""
    extent = (rng.uniform(9, 26), rng.uniform(11, 30))
    sizes = rng.choice([(1.0,), (1.0,), (1.0, 0.66), (1.0, 1.5), (1.0, rng.uniform(0.5, 2))])
    turned = rng.random() < 0.6
    blocks: list[Block] = []
    for index in range(rng.choice([3, 3, 4, 5, 6, 7, 8, 10, 12, 16])):
        size = rng.choice(sizes)
        x, y = (rng.uniform(-0.5, 0.5) * (length - 1.5 * size) for length in extent)
        z = size / 2
        if index >= 3 and rng.random() < 0.25:
            other = rng.choice(blocks[1:])
            away, left = rng.choice([(0, 1), (0, -1), (1, 0), (-1, 0), *[(0, 0)] * (not flat)])
            step = (size + other.size) / 2 * rng.uniform(1, 1.5)
            x, y = other.position[0] + away * step, other.position[1] + left * step
            z += other.top * (away == left == 0)
        yaw = rng.uniform(-math.pi / 4, math.pi / 4) * turned
        block = Block(index + 1, "ABCD"[index] if index < 4 else "E", size, (x, y, z), yaw)
        if not any(_overlap(block, other) for other in blocks):
            blocks.append(block)
        elif index < 3:
            return _random_table(rng, flat)
    if not flat and rng.random() < 0.2:
        # Stand the moved block, or the one it goes to, on a further block.
        row = rng.randrange(2)
        base = replace(blocks[row], id=100, label="E")
        raised = replace(blocks[row], position=(*base.position[:2], base.top + base.size / 2))
        if not any(_overlap(raised, other) for other in blocks):
            blocks[row] = raised
            blocks.append(base)
    return Scene(tuple(blocks), workspace=extent)


def _overlap(a: Block, b: Block) -> bool:
    reach = (a.size + b.size) / 2 - 1e-6
    return all(abs(p - q) < reach for p, q in zip(a.position, b.position, strict=True))


def _order(place: str, rng: random.Random) -> str:
    return rng.choice(phrases.ORDERS).replace("$P", place)


def _offset(
    a: Block, b: Block, direction: tuple[int, int], steps: float
) -> tuple[float, float, float]:
    length = steps * (a.size + b.size) / 2
    return b.position[0] + direction[0] * length, b.position[1] + direction[1] * length, a.size / 2


def _beside(scene: Scene, rng: random.Random, spacing: float) -> Order:
    a, b = scene.blocks[:2]
    (direction,) = rng.choices(list(phrases.BESIDE), [6, 6, 6, 6, 1, 1, 1, 1])
    return _order(phrases.BESIDE[direction], rng), scene, _offset(a, b, direction, spacing), b.yaw


def _next_to(scene: Scene, rng: random.Random, spacing: float) -> Order:
    """No side is named, so take the first free one of right, left, front and back."""
    a, b, *others = scene.blocks
    places = [_offset(a, b, side, spacing) for side in ((0, -1), (0, 1), (-1, 0), (1, 0))]
    free = [
        place
        for place in places
        if not any(_overlap(replace(a, position=place), other) for other in others)
        and all(2 * abs(p) + a.size < e for p, e in zip(place, scene.extent(), strict=False))
    ]
    return _order(phrases.NEXT_TO, rng), scene, (free or places)[0], b.yaw


def _between(scene: Scene, rng: random.Random, _spacing: float) -> Order:
    a, b, c = scene.blocks[:3]
    x, y = ((p + q) / 2 for p, q in zip(b.position[:2], c.position[:2], strict=True))
    return _order(phrases.BETWEEN, rng), scene, (x, y, a.size / 2), a.yaw


def _counted(scene: Scene, rng: random.Random, spacing: float) -> Order:
    a, b = scene.blocks[:2]
    direction, words = rng.choice(list(phrases.DIRECTIONS_FROM.items()))
    count = rng.choice([2, 2, 3, 4])
    place = f"{phrases.COUNTED.replace('$N', _COUNTS[count])} {words}"
    return _order(place, rng), scene, _offset(a, b, direction, count * spacing), b.yaw


def _slide(scene: Scene, rng: random.Random, spacing: float) -> Order:
    a = scene.blocks[0]
    direction, words = rng.choice(list(phrases.DIRECTIONS.items()))
    count = rng.choice([1, 1, 2, 2, 3, 4])
    counted = phrases.COUNTED.replace("$N", _COUNTS[count])
    pattern = phrases.SLIDE.replace("$N", counted).replace("$P", words)
    return pattern, scene, _offset(a, a, direction, count * spacing), a.yaw


def _centre(scene: Scene, rng: random.Random, _spacing: float) -> Order:
    a = scene.blocks[0]
    return _order(phrases.CENTRE, rng), scene, (0, 0, a.size / 2), a.yaw


def _on(scene: Scene, rng: random.Random, _spacing: float) -> Order:
    a, b = scene.blocks[:2]
    pattern = rng.choice(phrases.STACKING_ORDERS if rng.random() < 0.25 else phrases.ORDERS)
    return pattern.replace("$P", phrases.ON), scene, (*b.position[:2], b.top + a.size / 2), b.yaw


def _bridge(scene: Scene, rng: random.Random, spacing: float) -> Order:
    a, b, _, *others = scene.blocks
    x, y, _z = _offset(b, b, rng.choice([(0, 1), (0, -1), (1, 0), (-1, 0)]), rng.uniform(1, 1.5))
    b = replace(b, yaw=0.0)
    c = replace(b, id=3, label="C", position=(x, y, b.position[2]))
    if b.bottom > 0.1 or any(_overlap(c, other) for other in (a, *others)):
        return _on(scene, rng, spacing)
    to = ((x + b.position[0]) / 2, (y + b.position[1]) / 2, b.top + a.size / 2)
    return _order(phrases.BRIDGING, rng), replace(scene, blocks=(a, b, c, *others)), to, 0.0


def _onto_itself(scene: Scene, rng: random.Random, _spacing: float) -> Order:
    """A block placed by itself stays, which the planner then refuses."""
    a = scene.blocks[0]
    place = rng.choice(
        [phrases.ON, phrases.ON, phrases.NEXT_TO, *list(phrases.BESIDE.values())[:4]]
    )
    return _order(place.replace("$B", "$A"), rng), scene, a.position, a.yaw
