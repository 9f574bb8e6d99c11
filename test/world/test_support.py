import math

import pytest
from tables import SIZE, cube, scene_of

from ros_blocks.world.support import SupportGraph, rests_on


@pytest.mark.parametrize(
    ("upper", "rests"),
    [
        (cube("on", 0, 0, 1), True),
        (cube("half on", 0, SIZE / 2, 1), True),
        (cube("on the next one", 0, 0.95 * SIZE, 1), False),
        (cube("by its corner", 0, 0.95 * SIZE, 1, yaw=math.pi / 4), True),
        (cube("off the corner", 0.8 * SIZE, 0.8 * SIZE, 1, yaw=math.pi / 4), False),
        (cube("too high", 0, 0, 2), False),
        (cube("beside", 0, SIZE), False),
    ],
    ids=lambda value: getattr(value, "label", ""),
)
def test_what_rests_on_a_cube(upper, rests):
    assert rests_on(upper, cube("lower", 0, 0)) == rests


def test_a_bridge_rests_on_both_and_its_tower_goes_down_the_nearer():
    blocks = left, right, top = scene_of(
        cube("a", 0, 0.03), cube("b", 0, -0.02), cube("c", 0, 0, 1)
    ).blocks
    graph = SupportGraph(blocks)
    assert (graph.beneath(top), graph.above(left), graph.towers) == (
        [right, left],
        [top],
        [(right, top)],
    )
