import cv2
import numpy as np
from tables import cube, scene_of

from ros_blocks import draw
from ros_blocks.world.colours import COLOURS


def patches(picture, colour):
    """The middle of each patch of a colour, from the top of the page down."""
    _, _, _, middles = cv2.connectedComponentsWithStats(
        np.uint8((picture == COLOURS[colour]).all(2))
    )
    return middles[1:]


def test_behind_shows_only_from_above_and_on_only_from_the_front():
    behind = draw(scene_of(cube("blue", 0, 0), cube("red", 0.04, 0)))
    on = draw(scene_of(cube("blue", 0, 0), cube("red", 0, 0, 1)))
    (red,), (blue, _) = patches(behind, "red"), patches(behind, "blue")
    assert red[1] < blue[1] < 400
    (_, red), (blue,) = patches(on, "red"), patches(on, "blue")
    assert 400 < red[1] < blue[1]


def test_a_notebook_shows_it():
    picture = draw(scene_of(cube("blue", 0, 0)))
    shown = cv2.imdecode(np.frombuffer(picture._repr_png_(), np.uint8), cv2.IMREAD_COLOR)
    assert np.array_equal(shown[..., ::-1], picture)
