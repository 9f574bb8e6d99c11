"""Finds stated lengths and angles. These are exact things, so rules find them, not a model."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ros_blocks.language.words import NUMBER_WORDS


class Unit(Enum):
    METRES = "length"
    RADIANS = "angle"
    BLOCKS = "count"


@dataclass(frozen=True)
class Quantity:
    """The words from `start` up to `end`. `value` is NaN where they give no one amount."""

    value: float
    unit: Unit
    start: int
    end: int

    def metres(self, block_size: float) -> float:
        return self.value * (block_size if self.unit is Unit.BLOCKS else 1)


def _units(unit: Unit, factor: float, words: str) -> dict[str, tuple[Unit, float]]:
    return {word + plural: (unit, factor) for word in words.split() for plural in ("", "s")}


_UNITS = {
    **_units(Unit.METRES, 0.001, "mm millimetre millimeter milimeter milimetre"),
    **_units(Unit.METRES, 0.01, "cm centimetre centimeter centimter"),
    **_units(Unit.METRES, 0.1, "dm decimetre decimeter"),
    **_units(Unit.METRES, 1, "metre meter"),
    **_units(Unit.METRES, 1000, "km kilometre kilometer"),
    **_units(Unit.METRES, 0.0254, "inch inche"),
    **_units(Unit.METRES, 0.3048, "feet"),
    **_units(Unit.RADIANS, math.pi / 180, "deg degree degre"),
    **_units(Unit.RADIANS, 1, "radian"),
}
# These are also ordinary words or names, so they count only straight after an amount.
_UNITS_AFTER_AN_AMOUNT = {
    "m": (Unit.METRES, 1.0),
    "in": (Unit.METRES, 0.0254),
    **_units(Unit.METRES, 0.001, "mil"),
    **_units(Unit.METRES, 0.3048, "ft foot"),
    **_units(Unit.METRES, 0.9144, "yard"),
    **_units(Unit.METRES, 1609.344, "mile"),
    **_units(Unit.RADIANS, 1, "rad"),
    **_units(Unit.RADIANS, 2 * math.pi, "turn revolution rotation circle"),
    **_units(Unit.BLOCKS, 1, "block cube box brick space spot place length width unit square"),
    **_units(Unit.BLOCKS, 1, "step cell slot position"),
}
_BLOCK_NOUNS = ("block", "blocks", "cube", "cubes", "box", "brick")
_EXTENTS = ("length", "lengths", "width", "widths", "space", "spaces", "size", "sizes")
_FILLERS = ("full", "whole", "empty", "free", "open", "blank", "more", "extra", "single", "clear")
_TENS = dict(
    zip(
        "twenty thirty forty fifty sixty seventy eighty ninety".split(),
        range(20, 99, 10),
        strict=True,
    )
) | {"fourty": 40}
_PARTS = {"half": 2, "halves": 2} | {
    word + plural: part
    for word, part in (
        ("third", 3),
        ("quarter", 4),
        ("fourth", 4),
        ("fifth", 5),
        ("eighth", 8),
        ("tenth", 10),
    )
    for plural in ("", "s")
}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_DIGITS = re.compile(r"([0-9]{1,9})(?:([.,/])([0-9]{1,9}))?")
Found = tuple[float, int]
"""An amount, and where its words end."""


def find_quantities(words: Sequence[str]) -> list[Quantity]:
    """From left to right. A count of blocks may be no length at all, as in "the two blocks"."""
    padded = (*words, *[""] * 8)
    found: list[Quantity] = []
    start = 0
    while start < len(words):
        quantity = _quantity_at(padded, start)
        if quantity:
            found.append(quantity)
        start = quantity.end if quantity else start + 1
    return found


def find_numbers(words: Sequence[str]) -> list[Quantity]:
    """The quantities, and every other number and ordinal as a count."""
    padded = (*words, *[""] * 8)
    found: list[Quantity] = []
    start = 0
    while start < len(words):
        quantity = _quantity_at(padded, start)
        if not quantity and words[start] in _ORDINALS:
            quantity = Quantity(_ORDINALS.index(words[start]) + 1, Unit.BLOCKS, start, start + 1)
        if not quantity and (number := _number(padded, start)):
            quantity = Quantity(number[0], Unit.BLOCKS, start, number[1])
        if quantity:
            found.append(quantity)
        start = quantity.end if quantity else start + 1
    return found


def number_of(word: str) -> int | None:
    """3 for "3", "three" or "third"."""
    if word in _ORDINALS:
        return _ORDINALS.index(word) + 1
    digits = NUMBER_WORDS.get(word, word)
    return int(digits) if digits.isdecimal() and len(digits) < 10 else None


def ordinal_word(number: int) -> str:
    return _ORDINALS[number - 1] if number <= len(_ORDINALS) else f"{number}th"


def _quantity_at(words: Sequence[str], start: int) -> Quantity | None:
    if words[start : start + 3] == ("a", "right", "angle"):
        return Quantity(math.pi / 2, Unit.RADIANS, start, start + 3)
    negative = words[start] in ("minus", "negative")
    amount = _amount(words, start + negative)
    if amount is None:
        # "A few centimetres" is a length, but no exact one.
        unit, _ = _UNITS.get(words[start], (None, 0))
        return Quantity(math.nan, unit, start, start + 1) if unit else None
    value, end = amount
    # A range has no one value, whereas "block 3 to 5 cm left of block 4" has.
    is_name = words[start - 1] in (*_BLOCK_NOUNS, "number")
    if words[end] in ("to", "or") and not is_name and (upper := _amount(words, end + 1)):
        value, end = math.nan, upper[1]
    while words[end] in _FILLERS:
        end += 1
    unit, factor = (_UNITS | _UNITS_AFTER_AN_AMOUNT).get(words[end], (None, 0))
    if unit is None or (words[end] == "in" and not _is_inches(words, start, end)):
        return None
    if words[start:end] == ("a",) and factor == 2 * math.pi:
        return None
    end += 1
    extent = end + (words[end] == "s")
    if words[end - 1] in _BLOCK_NOUNS and words[extent] in _EXTENTS:
        end = extent + 1
    if words[end : end + 3] == ("and", "a", "half") and words[end + 3] not in _UNITS:
        value, end = value + 0.5, end + 3
    return Quantity(value * factor * (-1 if negative else 1), unit, start, end)


def _is_inches(words: Sequence[str], start: int, end: int) -> bool:
    """ "2 in to the left" is a length, and "2 in front of 3" is not."""
    after = words[end + 1]
    ways = "to toward towards left right away behind from gap apart closer further farther back in"
    return words[start][0].isdigit() and after in (*ways.split(), "", ".")


def _amount(words: Sequence[str], start: int) -> Found | None:
    if fraction := _fraction(words, start):
        value, end = fraction
        end += words[end] == "of"
        return value, end + (words[end] in ("a", "an") or words[end - 1 : end + 1] == ("of", "one"))
    number = _number(words, start)
    if words[start] == "pi":
        divisor = _number(words, start + 2) if words[start + 1] == "over" else (1.0, start + 1)
        return (math.pi / divisor[0], divisor[1]) if divisor and divisor[0] else None
    if number is None:
        return (1.0, start + 1) if words[start] in ("a", "an") else None
    value, end = number
    joined = words[end] == "and"
    fraction = _fraction(words, end + joined)
    # In "block 3 half an inch left", 3 is a name.
    # In "the red one 3/4 inch left", so is "one".
    mixed = "/" in words[end] and words[start].isdigit() and words[start - 1] not in _BLOCK_NOUNS
    if fraction and (joined or mixed):
        return value + fraction[0], fraction[1]
    return value, end


def _fraction(words: Sequence[str], start: int) -> Found | None:
    word, after = words[start : start + 2]
    digits = _DIGITS.fullmatch(word)
    if digits and digits[2] == "/":
        return int(digits[1]) / int(digits[3]) if int(digits[3]) else math.nan, start + 1
    if word in ("half", "quarter"):
        return 1 / _PARTS[word], start + 1
    count = 1 if word in ("a", "an") else number_of(word)
    if count and after in _PARTS and (after.endswith("s") or count == 1 or after == "quarter"):
        # In "the red one half an inch left", the amount starts at "half"; it is the same amount.
        return count / _PARTS[after], start + 2
    return None


def _number(words: Sequence[str], start: int) -> Found | None:
    if words[start][:1].isdigit():
        digits = _DIGITS.fullmatch(words[start])
        # 1,500 is one and a half to some, and fifteen hundred to others.
        if not digits or (digits[2] == "," and len(digits[3]) == 3 and digits[1] != "0"):
            return math.nan, start + 1
        return float(f"{digits[1]}.{digits[3] or 0}"), start + 1
    value, end = _whole(words, start) or (0.0, start)
    if words[end] == "point" and words[end + 1] in NUMBER_WORDS:
        decimals = ""
        for word in words[end + 1 :]:
            if word not in NUMBER_WORDS:
                break
            decimals, end = decimals + NUMBER_WORDS[word], end + 1
        return value + float(f"0.{decimals}"), end + 1
    return (value, end) if end > start else None


def _whole(words: Sequence[str], start: int) -> Found | None:
    word, after = words[start : start + 2]
    if word == "hundred" or (after == "hundred" and (word == "a" or word in NUMBER_WORDS)):
        end = start + 1 + (word != "hundred")
        rest, end = _whole(words, end + (words[end] == "and")) or (0, end)
        return 100 * int(NUMBER_WORDS.get(word, 1)) + rest, end
    if word in _TENS:
        ones = int(NUMBER_WORDS.get(after, 0))
        return (_TENS[word] + ones, start + 2) if 0 < ones < 10 else (_TENS[word], start + 1)
    return (float(NUMBER_WORDS[word]), start + 1) if word in NUMBER_WORDS else None
