import math

import numpy as np
import pytest
from tables import SIZE, TABLE, cube, scene_of

from ros_blocks import InputError, Planner, Settings

MODELS = [("default", False), ("paper", False), ("paper", True)]


@pytest.mark.parametrize(("placement", "flat"), MODELS)
def test_any_names_and_more_than_twenty_blocks(placement, flat):
    planner = Planner(Settings(device="cpu", placement=placement, flat=flat))
    crowd = [cube("white", 0.2, 0.05 * k - 0.6) for k in range(25)]
    scene = scene_of(*crowd, cube("kiwi", -0.1, 0.1), cube("lime", 0, 0), workspace=(0.6, 1.4))
    text = "Place the kiwi block directly to the left of the lime block."
    (move,) = planner.plan(scene, text, force=True).moves
    assert move.block == 26
    assert math.dist(move.to, (0, SIZE, SIZE / 2)) < 0.6 * SIZE


@pytest.mark.parametrize(("placement", "flat"), MODELS)
def test_callers_own_weights_give_the_models_own_place(placement, flat):
    planner = Planner(Settings(device="cpu", placement=placement, flat=flat))
    parts = planner.linked(TABLE, "Put red directly left of blue.")
    chosen = planner.model.place(parts, TABLE, flat)
    operations = dict(enumerate(chosen.operations))
    place = planner.model.apply_operations(TABLE, chosen.arguments, operations)
    assert math.dist(place, chosen.position) < 0.25 * SIZE
    by_green = planner.model.apply_operations(TABLE, {3: 1}, operations)
    shift = np.subtract(TABLE.blocks[2].position, TABLE.blocks[1].position)
    assert math.dist(by_green, place + shift) < 0.5 * SIZE
    for arguments, wrong in ({9: 1}, {0: 1}), ({1: 1}, {999: 1}), ({1: 0}, {0: 1}):
        with pytest.raises(InputError):
            planner.model.apply_operations(TABLE, arguments, wrong)
