"""Makes many sentences of one: with other names, ways and synonyms, and the program to match."""

from __future__ import annotations

import random
import re
from collections.abc import Mapping

from ros_blocks.language.words import NUMBER_WORDS
from ros_blocks.world.colours import COLOURS

_SYNONYMS = {
    word: group.split()
    for group in (
        "destroy delete",
        "column tower pillar",
        "columns towers pillars",
        "cube block brick",
        "cubes blocks bricks",
        "map board chessboard gameboard",
        "center centre",
        "create construct",
        "existing current",
        *(f"{word} {digits}" for word, digits in NUMBER_WORDS.items() if int(digits) > 1),
    )
    for word in group.split()
}
_WORD = re.compile(r"(?<![\w#@.,/])\w+(?![\w#/]|[.,]\d)")
_COMPASS = r"(?<!facing )(?<!face )(?<!looking )(?<!look )"
# What finds the words for some ways, how those change, and how the program's ways then change.
_SYMMETRIES = (
    (
        re.compile(r"(?:\b|(?<=north)|(?<=south))(left|right|west|east)"),
        {"left": "right", "west": "east"},
        {"left": "right"},
    ),
    (re.compile(rf"{_COMPASS}\b(north|south)"), {"north": "south"}, {"back": "front"}),
    (
        re.compile(rf"{_COMPASS}\b(north|south|west|east)(?![ -]?(?:west|east))"),
        {"north": "west", "south": "east"},
        {"back": "left", "front": "right"},
    ),
)


def varied(text: str, program: str, rng: random.Random) -> tuple[str, str]:
    text = text.lower()
    colours = sorted({*re.findall(r'"(\w+)"', program)} & {*COLOURS, "purple"})
    kind = "hue" if rng.random() < 0.6 else ""
    for serial, colour in enumerate(colours):
        # No drawn name has a serial that starts with 0.
        text = re.sub(rf"\b{colour}\b", f"@{kind}#0{serial} ", text)
        program = program.replace(f'"{colour}"', f'"@{kind}#0{serial}"')
    for finder, words, ways in _SYMMETRIES:
        in_program = re.compile(rf"\b({'|'.join([*ways, *ways.values()])})\b")
        # "Right next to" has a "right" that is no way.
        if rng.random() < 0.5 and len(finder.findall(text)) == len(in_program.findall(program)) > 0:
            text, program = _swapped(finder, words, text), _swapped(in_program, ways, program)

    def synonym(word: re.Match[str]) -> str:
        is_free = word[0] in _SYNONYMS and f'"{word[0]}"' not in program and rng.random() < 0.25
        return rng.choice(_SYNONYMS[word[0]]) if is_free else word[0]

    return _WORD.sub(synonym, text), program


def _swapped(finder: re.Pattern[str], pairs: Mapping[str, str], text: str) -> str:
    other = {**pairs, **{b: a for a, b in pairs.items()}}
    return finder.sub(lambda found: other[found[1]], text)
