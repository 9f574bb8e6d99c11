import numpy as np

from ros_blocks.world.objects import Mask


def test_any_mask_survives_its_run_lengths():
    rng = np.random.default_rng(0)
    for share in np.linspace(0, 1, 30):
        pixels = rng.random(rng.integers(1, 9, 2)) < share
        assert (Mask.from_json(Mask.of(pixels).to_json(), "mask").pixels() == pixels).all()
