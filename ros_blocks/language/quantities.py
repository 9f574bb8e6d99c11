"""Finds stated lengths and angles. These are exact things, so rules find them, not a model."""

from __future__ import annotations

from collections.abc import Sequence

from ros_blocks.language.words import NUMBER_WORDS

_UNITS = frozenset(
    "mm cm millimetre millimetres millimeter millimeters centimetre centimetres centimeter "
    "centimeters metre metres meter meters "
    "inch inches feet deg degree degrees radian radians".split()
)
# These are also ordinary words or names, so they count only straight after an amount.
_SHORT_UNITS = frozenset({"m", "ft", "foot", "rad"})


def stated_measure(words: Sequence[str]) -> str | None:
    """The first length or angle with a unit, such as "2 cm"."""
    for before, word in zip(("", *words), words, strict=False):
        after_amount = before[:1].isdigit() or before in NUMBER_WORDS or before == "a"
        if word in _UNITS or (after_amount and word in _SHORT_UNITS):
            return f"{before} {word}".strip()
    return None
