import math
import random

import pytest

from ros_blocks.language.quantities import find_quantities
from ros_blocks.language.words import split_words


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2,5 cm", 0.025),
        ("twenty-five mm", 0.025),
        ('1 1/2"', 0.0381),
        ("¾ inch", 0.01905),
        ("the red one 3/4 inch", 0.01905),
        ("an inch and a half", 0.0381),
        (".05m", 0.05),
        ("a quarter turn", math.pi / 2),
        ("-30°", -math.pi / 6),
        ("1,500 mm", math.nan),
        ("2-3 cm", math.nan),
    ],
)
def test_amounts_are_exact_or_have_no_value(text, value):
    (quantity,) = find_quantities(split_words(text))
    assert quantity.value == pytest.approx(value, nan_ok=True)


def test_quantities_in_any_text_are_in_order_and_within_it():
    rng, found = random.Random(0), 0
    pieces = (
        '1 2,5 3/0 ½ ² ٣ - " ° a and half point pi over hundred twenty cm in to block turn'.split()
    )
    for _ in range(3000):
        words = split_words(rng.choice([" ", ""]).join(rng.choices(pieces, k=6)))
        ends = [end for one in find_quantities(words) for end in (one.start, one.end)]
        assert [0, *ends, len(words)] == sorted([0, *ends, len(words)])
        found += bool(ends)
    assert found > 500
