"""What a description says about how many things it means."""

from __future__ import annotations

from ros_blocks.language.signatures import NUMBER
from ros_blocks.language.terms import Term


def is_plural(description: Term) -> bool:
    """ "The top block of each tower" is several blocks too."""
    wholes = (whole for trait in description.all("in") for whole in trait.parts)
    is_of_each = any(whole.has("each") for whole in wholes)
    return is_of_each or description.has("all", "each", "them", "some", "outer")


def is_for_each(description: Term) -> bool:
    return any(part.symbol == "each" for part in description.walk())


def number_in(description: Term) -> float:
    """0 if none is said."""
    number = description.one(NUMBER)
    return number.value if number else 0


def means_several(description: Term) -> bool:
    """Definite or not."""
    return is_plural(description) or number_in(description) > 1
