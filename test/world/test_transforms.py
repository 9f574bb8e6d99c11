import pytest
from scipy.spatial.transform import Rotation

from ros_blocks.world.pose import Pose
from ros_blocks.world.transforms import MissingTransform, TransformBuffer


def turned(degrees, position=(0, 0, 0)):
    return Pose.from_rotation(position, Rotation.from_euler("z", degrees, degrees=True))


def test_transforms_are_chained_and_interpolated_but_never_guessed():
    buffer = TransformBuffer()
    buffer.add("wrist", "camera", 0, Pose((1, 0, 0)), static=True)
    buffer.add("base", "wrist", 10, turned(0), static=False)
    buffer.add("base", "wrist", 11, turned(180 - 1e-6, (0, 0, 2)), static=False)
    pose = buffer.lookup("base", "camera", 10.5)
    assert pose.position == pytest.approx((0, 1, 1), abs=1e-6)
    assert (buffer.lookup("camera", "base", 10.5) @ pose).position == pytest.approx((0, 0, 0))
    for target, stamp in ("base", 12), ("base", 9), ("map", 10.5):
        with pytest.raises(MissingTransform):
            buffer.lookup(target, "camera", stamp)
