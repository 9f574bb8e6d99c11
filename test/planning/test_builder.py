import copy
import random
from dataclasses import replace

import pytest
from checker import Table, overlap
from tables import SIZE, cube, scene_of

ORDERS = (
    "Put {} on {}.",
    "Put {} left of {}.",
    "Put {} 1 cm behind {}.",
    "Put {} between {} and {}.",
    "Lay {} across {} and {}.",
    "Put {} on the left half of {}.",
    "Move {} 6 cm to the right.",
    "Turn {} 45 degrees clockwise.",
    "Put {} two spaces in front of {}.",
    "Make a row of {}, {} and {}.",
    "Put {} on {}, then put {} next to it.",
)


def random_scene(rng):
    blocks = []
    for name in ("red", "blue", "green", "yellow", "pink", "white"):
        size = rng.choice([SIZE, SIZE, 0.025])
        block = cube(
            name, *(rng.uniform(-0.11, 0.11) for _ in "xy"), yaw=rng.uniform(-1, 1), size=size
        )
        if under := [other for other in blocks if overlap(block, other)]:
            top = max(under, key=lambda other: other.top)
            block = replace(top, label=name, position=(*top.position[:2], top.top + top.size / 2))
        blocks.append(block)
    return scene_of(*blocks, workspace=(0.3, 0.3))


@pytest.mark.parametrize("make_way", ["never", "always"])
def test_no_accepted_plan_collides_floats_or_leaves_the_workspace(planner, make_way):
    planner = copy.copy(planner)
    planner.settings = replace(planner.settings, make_way=make_way)
    rng, made = random.Random(0), 0
    for _ in range(300):
        scene = random_scene(rng)
        text = rng.choice(ORDERS).format(*(block.label for block in rng.sample(scene.blocks, 3)))
        moves = planner.plan(scene, text).moves
        Table(scene).replay(moves)
        made += len(moves)
    assert made > 120
