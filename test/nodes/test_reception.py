import pytest

from ros_blocks.nodes.reception import Reception


@pytest.mark.parametrize(("kept", "lost"), [((0, 1, 2, 3), 0), ((0, 1), 0.5)])
def test_lost_clouds_are_counted_from_their_stamps(kept, lost):
    reception = Reception()
    for number in range(100):
        if number % 4 in kept:
            reception.note(number / 30, number / 30)
    assert reception.share_lost == pytest.approx(lost, abs=0.03)
