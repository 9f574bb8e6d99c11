"""What a block is called: the catalogue's name if one fits, or else its colour."""

from __future__ import annotations

from collections.abc import Sequence

from ros_blocks.perception.appearance.colour_names import Rgb, unlikeness
from ros_blocks.perception.appearance.tags import Tag
from ros_blocks.world.catalogue import Entry
from ros_blocks.world.scene import NAMELESS


def identify(
    size: float, rgb: Rgb | None, colour: str, tag: Tag | None, catalogue: Sequence[Entry]
) -> tuple[str, tuple[str, ...]]:
    """A label and its aliases. A catalogued block still answers to its colour."""
    for entry in catalogue:
        if (entry.tag_family, entry.tag) == tag:
            return entry.name, entry.aliases
    ranked = [
        (misfit, entry)
        for entry in catalogue
        if (misfit := _misfit(entry, size, rgb, colour)) is not None
    ]
    if not ranked:
        return colour or NAMELESS, ()
    _, entry = min(ranked, key=lambda pair: pair[0])
    also = (colour,) if colour and colour not in (entry.name, *entry.aliases) else ()
    return entry.name, entry.aliases + also


def _misfit(entry: Entry, size: float, rgb: Rgb | None, colour: str) -> float | None:
    """None if the entry does not fit. Of those that do, the one that says most is least."""
    if entry.tag is not None or entry.size not in (None, size):
        return None
    # In `unlikeness`: a sample that fits is below 0.9, so even with no size it beats a name's 1.
    vague = 0.1 * (entry.size is None)
    if entry.colour is None:
        return 2 + vague
    if isinstance(entry.colour, str):
        return 1 + vague if entry.colour == colour else None
    unlike = 9 if rgb is None else unlikeness(rgb, entry.colour)
    return unlike + vague if unlike < 0.9 else None
