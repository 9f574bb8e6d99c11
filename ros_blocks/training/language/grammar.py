"""Draws sentences, with their labels, from the model-written rules in phrases/.

A `[rule]` has one alternative a line, which `3*` makes three times as likely. In a line:

- `{a|b}` is a choice, `$rule` is another rule, and `@` is a block's name.
- `%s` is left or right, `%o` the other one, and `%S` and `%O` are those in capitals.
- `<ROLE ... >` describes a block, and `<+ROLE ... >` goes on describing one.
- `~MEANING` and `^USE` label the word before them; `!ACTION` and `!RELATION` label the step.
- `+THEN` and `+EARLIER` start a step, and nothing within `( ... )` is labelled.
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ros_blocks.language.labels import Action, Link, Meaning, Relation, Role, Use
from ros_blocks.language.words import split_words
from ros_blocks.training.language.dataset import StepLabels, Word
from ros_blocks.training.phrases import expand

PHRASES = Path(__file__).parent / "phrases"
_RULE = re.compile(r"\$(\w+)")
_LINE = re.compile(r"(?:(\d+)\* )?(.*)")


@cache
def rules() -> dict[str, tuple[list[str], list[int]]]:
    """Each rule's alternatives and their weights."""
    found: dict[str, tuple[list[str], list[int]]] = {}
    for path in sorted(PHRASES.glob("*.txt")):
        for section in path.read_text(encoding="utf-8").split("\n[")[1:]:
            for one_sided in _each_side(section) if "%s]" in section else [section]:
                name, *lines = one_sided.splitlines()
                parts = [
                    _LINE.findall(way)[0] for line in lines if line for way in _each_side(line)
                ]
                found[name[:-1]] = [text for _, text in parts], [int(n or 1) for n, _ in parts]
    return found


def _each_side(text: str) -> Iterator[str]:
    for side, other in [("left", "right"), ("right", "left")][: 1 + ("%" in text)]:
        words = {"s": side, "o": other, "S": side.upper(), "O": other.upper()}
        yield "".join(
            words[piece[0]] + piece[1:] if row else piece
            for row, piece in enumerate(text.split("%"))
        )


def draw(rule: str, rng: random.Random) -> str:
    (line,) = rng.choices(*rules()[rule])
    return _RULE.sub(lambda inner: draw(inner[1], rng), expand(line, rng))


@dataclass
class _Description:
    role: Role
    started: bool


@dataclass
class _Sentence:
    words: list[Word] = field(default_factory=list)
    steps: list[StepLabels] = field(default_factory=lambda: [StepLabels(Action.MOVE)])
    open: list[_Description] = field(default_factory=list)
    link: Link = Link.NONE
    muted: bool = False

    def add(self, text: str) -> None:
        for word in split_words(text):
            self.words.append(Word(word, self.link, None if self.muted else Meaning.NONE))
            self.link = Link.NONE

    def mean(self, meaning: Meaning) -> None:
        """Labels the last word. Outside any description, "on top" stands for an anchor."""
        description = self.open[-1] if self.open else _Description(Role.ANCHOR, False)
        word = self.words[-1]
        word.meaning, word.role, word.start = meaning, description.role, not description.started
        description.started = True

    def mark(self, sign: str, label: str) -> None:
        if sign == "<":
            self.open.append(_Description(Role[label.lstrip("+")], label[0] == "+"))
        elif sign == ">":
            self.open.pop()
        elif sign == "~":
            self.mean(Meaning[label])
        elif sign == "^":
            self.words[-1].use = Use[label]
        elif sign == "+":
            self.link = Link[label]
            self.steps.append(StepLabels(Action.MOVE))
        elif label in Action.__members__:
            self.steps[-1].action = Action[label]
        else:
            self.steps[-1].relations = (Relation[label],)


def labelled(text: str, name: Callable[[str], str]) -> tuple[list[Word], list[StepLabels]]:
    """Reads the marks of a drawn sentence. `name` gives the words for `@`, or for `@kind`."""
    sentence = _Sentence()
    for token in text.replace("~", " ~").split():
        sign, label = token[0], token[1:]
        if token in "()":
            sentence.muted = token == "("
        elif sign == "@":
            for word in split_words(name(label)):
                sentence.add(word)
                if not sentence.muted:
                    sentence.mean(Meaning.NAME)
        elif sign not in "<>~^+!":
            sentence.add(token)
        elif not sentence.muted:
            sentence.mark(sign, label)
    return sentence.words, sentence.steps
