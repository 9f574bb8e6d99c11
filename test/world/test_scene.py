import json
import math

import pytest
from tables import TABLE

from ros_blocks import InputError, Scene


def test_a_scene_survives_json():
    assert Scene.from_json(json.loads(json.dumps(TABLE.to_json()))) == TABLE


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "upgrade"),
        ({"blocks": [{"id": 1, "size": 40, "position": [0, 0, 0]}]}, "write 0.04"),
        ({"blocks": [{"id": 1, "size": 0.04, "position": [0, 0]}]}, "position"),
        ({"blocks": [{"id": 1, "size": 0.04, "position": [0, 0, math.nan]}]}, "finite"),
        ({"blocks": [{"id": 1, "size": 0.04, "position": [0, 0, 0]}] * 2}, "ids must differ"),
    ],
)
def test_a_wrong_scene_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        Scene.from_json(TABLE.to_json() | change)
