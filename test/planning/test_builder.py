import math
import random
from dataclasses import replace

import cv2
import numpy as np
from tables import SIZE, cube, scene_of


def square(block, shrink=0.0):
    side = 1000 * (block.size - shrink)
    centre = 1000 * block.position[0], 1000 * block.position[1]
    return cv2.boxPoints((centre, (side, side), math.degrees(block.yaw)))


def shared(one, other):
    area, outline = cv2.intersectConvexConvex(square(one, 1e-4), square(other))
    return outline.reshape(-1, 2) if area > 0.01 else np.zeros((0, 2), np.float32)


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
        if under := [other for other in blocks if len(shared(block, other))]:
            top = max(under, key=lambda other: other.top)
            block = replace(top, label=name, position=(*top.position[:2], top.top + top.size / 2))
        blocks.append(block)
    return scene_of(*blocks, workspace=(0.3, 0.3))


def test_no_accepted_plan_collides_floats_or_leaves_the_workspace(planner):
    rng, made = random.Random(0), 0
    for _ in range(300):
        scene = random_scene(rng)
        text = rng.choice(ORDERS).format(*(block.label for block in rng.sample(scene.blocks, 3)))
        for move in planner.plan(scene, text).moves:
            before = scene.block(move.block)
            others = [block for block in scene.blocks if block != before]
            assert not any(
                b.bottom > before.bottom and len(shared(replace(before, size=0.8 * before.size), b))
                for b in others
                if abs(b.bottom - before.top) < 1e-6
            ), text
            block = replace(before, position=move.to, yaw=move.yaw)
            assert np.abs(square(block)).max() <= 150.01, text
            # The check allows a twelfth of a block for uneven tops.
            assert not any(
                len(shared(block, b)) for b in others if b.top > block.bottom + block.size / 12
            ), text
            if abs(block.bottom) > 1e-6:
                level = [b for b in others if abs(b.top - block.bottom) < block.size / 12]
                held = cv2.convexHull(np.vstack([shared(block, b) for b in level]))
                assert (
                    cv2.pointPolygonTest(held, tuple(1000 * x for x in move.to[:2]), False) > 0
                ), text
            scene, made = scene.with_block(block), made + 1
    assert made > 120
