import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ros_blocks.world.pose import Pose


def test_composing_poses_agrees_with_applying_them_in_turn():
    turns, points = (
        Rotation.random(20, random_state=0),
        np.random.default_rng(0).normal(size=(3, 3)),
    )
    for row in range(0, 20, 2):
        a, b = (Pose.from_rotation(points[k], turns[row + k]) for k in (0, 1))
        assert (a @ b).apply(points) == pytest.approx(a.apply(b.apply(points)))
