import numpy as np
import pytest
from tables import TABLE, cube, scene_of

from ros_blocks.world.id_tensor import IdTensor


def test_the_id_tensor_loses_no_block():
    tower = [cube("red", 0, 0, level) for level in range(10)]
    scene = scene_of(*tower, cube("pink", 0.1, 0.2, size=0.015), cube("twin", 0, 0))
    tensor = IdTensor.of(scene)
    assert set(np.unique(tensor.ids)) == set(range(13))
    assert max(tensor.cell[:2]) <= 0.015 / 3
    assert tensor.cell[2] <= 0.015
    layer, row, column = np.argwhere(tensor.ids == 11).mean(0) + 0.5
    centre = np.array([row, column, layer]) * tensor.cell + tensor.corner
    assert centre == pytest.approx((0.1, 0.2, 0.0075), abs=0.003)
    assert IdTensor.of(TABLE).ids.shape == (4, 64, 64)
