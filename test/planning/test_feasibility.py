import math
import random
from dataclasses import replace

import numpy as np
import pytest
from tables import SIZE, cube, scene_of

from ros_blocks.planning.feasibility import settle
from ros_blocks.world.footprint import corners_of
from ros_blocks.world.plan import Refusal


def overlap(one, other):
    import cv2

    squares = [np.float32(1000 * corners_of(b.position[:2], b.size, b.yaw)) for b in (one, other)]
    return cv2.intersectConvexConvex(*squares)[0] > 0


def test_a_settled_block_is_free_inside_and_within_half_a_block():
    rng, settled = random.Random(0), 0
    for _ in range(200):
        blocks = [
            cube("red", rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1), yaw=rng.uniform(-1, 1))
            for _ in range(6)
        ]
        scene = scene_of(*blocks, workspace=(0.22, 0.22))
        wanted, *others = scene.blocks
        try:
            block = settle(scene, wanted, 0.002)
        except Refusal:
            continue
        settled += 1
        assert math.dist(block.position, wanted.position) <= SIZE / 2 + 1e-9
        assert np.abs(corners_of(block.position[:2], SIZE, block.yaw)).max() <= 0.11 + 1e-9
        assert not any(overlap(block, other) for other in others)
    assert 100 < settled < 200


def test_clearance_parts_blocks_that_would_touch():
    scene = scene_of(cube("red", 0, SIZE), cube("blue", 0, 0))
    assert settle(scene, scene.blocks[0], 0.003).position[1] == pytest.approx(0.043, abs=4e-4)


def test_an_overhang_is_pulled_in_and_thin_air_is_refused():
    scene = scene_of(cube("red", 0, 0.025, 1), cube("blue", 0, 0))
    assert 0.005 < settle(scene, scene.blocks[0], 0).position[1] < SIZE / 2
    with pytest.raises(Refusal, match="hold red up"):
        settle(scene, replace(scene.blocks[0], position=(0, 0.1, 0.06)), 0)
