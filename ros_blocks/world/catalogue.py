"""The user's names for particular blocks, and what tells each one apart."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ros_blocks.world import values
from ros_blocks.world.colours import COLOURS
from ros_blocks.world.errors import InputError

TAG_FAMILIES = {
    **{
        f"apriltag_{code}": count
        for code, count in (("16h5", 30), ("25h9", 35), ("36h10", 2320), ("36h11", 587))
    },
    **{f"aruco_{bits}x{bits}": 1000 for bits in (4, 5, 6, 7)},
    "aruco_original": 1024,
}
"""Each family with its number of ids."""
_KEYS = ("name", "aliases", "size", "colour", "tag", "tag_family")
_SPELLINGS = {"color": "colour", "gray": "grey", "purple": "violet"}


@dataclass(frozen=True)
class Entry:
    """A block has this name if it fits all that is given here; a tag decides alone."""

    name: str
    aliases: tuple[str, ...] = ()
    size: float | None = None
    colour: str | tuple[int, int, int] | None = None
    """One of the colour names, or a sample of the camera's own red, green and blue."""
    tag: int | None = None
    tag_family: str = "apriltag_36h11"

    @classmethod
    def from_json(cls, data: Any) -> Entry:
        if isinstance(data, cls):
            return data
        given = values.record(data, "it", ("name",))
        fields = {_SPELLINGS.get(key, key): value for key, value in given.items()}
        for key in fields:
            if key not in _KEYS:
                raise InputError(f"it has {values.shown(key)}; it may have {', '.join(_KEYS)}")
        name = values.text(fields["name"], "name")
        if not name:
            raise InputError("it has an empty name")
        if not fields.keys() & {"size", "colour", "tag"}:
            raise InputError(
                f'"{name}" needs a size, a colour or a tag; put a colour with # in quotes'
            )
        family = values.text(fields.get("tag_family", Entry.tag_family), "tag_family").lower()
        if family not in TAG_FAMILIES:
            raise InputError(f"tag_family must be one of {', '.join(TAG_FAMILIES)}")
        tag = values.whole_number(fields["tag"], "tag") if "tag" in fields else None
        values.within(tag or 0, "tag", 0, TAG_FAMILIES[family] - 1)
        return cls(
            name=name,
            aliases=values.texts(fields.get("aliases", []), "aliases"),
            size=values.cube_size(fields["size"], "size") if "size" in fields else None,
            colour=_colour(fields["colour"], "colour") if "colour" in fields else None,
            tag=tag,
            tag_family=family,
        )


def told_apart(entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    seen: dict[object, str] = {}
    for entry in entries:
        looks = (entry.size, entry.colour) if entry.tag is None else (entry.tag_family, entry.tag)
        if seen.setdefault(looks, entry.name) != entry.name:
            raise InputError(f'nothing tells "{seen[looks]}" from "{entry.name}"')
    return entries


def _colour(value: Any, name: str) -> str | tuple[int, int, int]:
    if isinstance(value, (list, tuple)):
        levels = [values.within(level, name, 0, 255) for level in values.numbers(value, 3, name)]
        if not all(level.is_integer() for level in levels):
            raise InputError(f"{name} must be whole numbers from 0 to 255")
        red, green, blue = map(int, levels)
        return red, green, blue
    word = str(value).strip().lower()
    word = _SPELLINGS.get(word, word)
    if re.fullmatch(r"#[0-9a-f]{6}", word):
        red, green, blue = bytes.fromhex(word[1:])
        return red, green, blue
    if word not in COLOURS:
        raise InputError(
            f'{name} must be [red, green, blue], "#rrggbb" or one of {", ".join(COLOURS)}'
        )
    return word
