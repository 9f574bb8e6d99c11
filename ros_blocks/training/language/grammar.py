"""Draws sentences, with their programs, from the model-written rules in phrases/.

A `[rule]` has one alternative a line, which `3*` makes three times as likely. A rule gives words,
and a piece of a program. In a line:

- `{a|b}` is a choice, and `$rule` is another rule. `$rule1` and `$rule2` are two draws of it.
- `@`, `@1` and `@2` are blocks' names, and `@kind` is one from the rule of that name.
- `%s` is left or right, and `%o` the other one.
- What stands in `backticks` is program, and no words.
- After `=>` comes the line's program. There, `$rule` and `@` are those of the words, `*` is every
  piece that is not so named, and `<>` is the amount that the words say. The default is `*`.
"""

from __future__ import annotations

import itertools
import random
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ros_blocks.training.phrases import expand

PHRASES = Path(__file__).parent / "phrases"
_LINE = re.compile(r"(?:(\d+)\* )?(.*)")
_REFERENCE = re.compile(r"\$[A-Za-z_]+\d?|@(?:[a-z_]+)?\d?")
_PIECE = re.compile(rf"`[^`]*`|{_REFERENCE.pattern}")
_PROGRAM = re.compile(r"`[^`]*`")
HELD_OUT, _ONE_IN = "held_out_sentence", 16
_SERIALS = itertools.count(1)
NAME = re.compile(r"@([a-z_]*)#(\d+)")
"""In what `draw` gives: a name's kind, and which name it is."""


@cache
def rules() -> dict[str, tuple[list[str], list[int]]]:
    """Each rule's alternatives, and their running weights. Any file may add to a rule."""
    found: dict[str, list[tuple[str, str]]] = {}
    for path in sorted(PHRASES.rglob("*.txt")):
        for section in f"\n{path.read_text(encoding='utf-8')}".split("\n[")[1:]:
            for one_sided in _each_side(section) if "%s]" in section[:40] else [section]:
                name, *lines = one_sided.splitlines()
                found.setdefault(name.rstrip("] "), []).extend(
                    _LINE.findall(way)[0]
                    for line in lines
                    if line and line[0] != "#"
                    for way in _each_side(line)
                )
    # Whole wordings are kept out of training, to choose on.
    for line in found.pop("sentence", ()):
        is_kept_out = zlib.crc32(line[1].encode()) % _ONE_IN == 0
        found.setdefault(HELD_OUT if is_kept_out else "sentence", []).append(line)
    return {
        name: ([text for _, text in ways], [*itertools.accumulate(int(n or 1) for n, _ in ways)])
        for name, ways in found.items()
    }


def _each_side(text: str) -> Iterator[str]:
    for side, other in [("left", "right"), ("right", "left")][: 1 + ("%s" in text)]:
        yield text.replace("%s", side).replace("%o", other)


def draw(rule: str, rng: random.Random) -> tuple[str, str]:
    """The words, and their program."""
    lines, weights = rules()[rule]
    return drawn(rng.choices(lines, cum_weights=weights)[0], rng)


def drawn(line: str, rng: random.Random) -> tuple[str, str]:
    text, _, template = expand(line, rng).partition("=>")
    meant: dict[str, tuple[str, str]] = {}
    for key in _REFERENCE.findall(_PROGRAM.sub(" ", text)):
        if key not in meant and key[0] == "$":
            meant[key] = draw(key[1:].rstrip("0123456789"), rng)
        elif key not in meant:
            name = f"{key.rstrip('0123456789')}#{next(_SERIALS)}"
            meant[key] = name, f'"{name}"'
    words = _PIECE.sub(lambda piece: meant.get(piece[0], " ")[0], text)

    def program_of(piece: str) -> str:
        # What a choice has left out of the words is left out of the program too.
        return _REFERENCE.sub(lambda key: meant.get(key[0], ("", ""))[1], piece.strip("`"))

    named = _REFERENCE.findall(" ".join([template, *_PROGRAM.findall(text)]))
    rest = (program_of(piece) for piece in _PIECE.findall(text) if piece not in named)
    program = program_of(template or "*").replace("*", f" {' '.join(rest)} ")
    return words, program.replace("<>", f"<{words}>").strip()
