"""Messages with new names each time, and with the slips that people make."""

from __future__ import annotations

import random
import string

from ros_blocks.language.signatures import NAME as NAME_SYMBOL
from ros_blocks.language.terms import Term, parse_program
from ros_blocks.language.words import NUMBER_WORDS, split_words
from ros_blocks.training.language.dataset import Sample, Word, sample_of
from ros_blocks.training.language.grammar import NAME, draw
from ros_blocks.training.language.variation import varied
from ros_blocks.training.variation import misspelt

_KEYBOARD = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_IN_WORDS = {digits: word for word, digits in NUMBER_WORDS.items()}
_HESITATIONS = "um uh er like just please kindly erm really actually maybe well".split()
_MOST_WORDS = 220


class Namer:
    """Names the blocks of one scene. Some names are misspelt, and some are of absent blocks."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._style = self._draw("naming")
        self._used: list[str] = []
        self.labels = [self._new() for _ in range(rng.randrange(8))]
        if self._style == "number":
            self.labels += map(str, range(1, rng.randrange(13)))

    def _draw(self, rule: str) -> str:
        return draw(rule, self._rng)[0].replace("/", "")

    def _new(self) -> str:
        return self._draw(self._style if self._rng.random() < 0.88 else self._draw("naming"))

    def __call__(self, kind: str = "") -> str:
        rng = self._rng
        if kind == "noise":
            return _gibberish(rng)
        if kind:
            name = self._draw(kind)
            in_view = rng.random() < {"hue": 0.97, "plural": 0.9, "utensil": 0.7}.get(kind, 0.1)
            self.labels += [name[:-1] if kind == "plural" else name] * in_view
            return name
        if len(self._used) > 1 and rng.random() < 0.3:
            return rng.choice(self._used)
        label = self._new()
        self._used.append(label)
        if rng.random() < 0.84 and not label.endswith(("coloured", "colored")):
            self.labels.append(label)
        if label.isdigit():
            return _IN_WORDS.get(label, label) if rng.random() < 0.3 else label
        chance = rng.random()
        if chance < 0.06:
            return " ".join(misspelt(word, rng) for word in label.split())
        return label.split()[-1] if chance < 0.08 and "colo" not in label else label


def _gibberish(rng: random.Random) -> str:
    keys = rng.choice([*_KEYBOARD, string.ascii_lowercase])
    start = rng.randrange(4)
    run = keys[start : start + rng.randrange(3, 7)]
    made_up = draw("made_up", rng)[0].replace("/", "")
    return rng.choice([run, made_up, "".join(rng.choices(keys, k=rng.randrange(2, 10)))])


def generated_sample(rng: random.Random) -> Sample:
    while not (sample := worded(*draw("message", rng), rng)):
        pass
    return sample


def worded(text: str, program: str, rng: random.Random) -> Sample | None:
    """None where words run together, as in "block 3 1/2 inch left", and say something else."""
    text, program = varied(text, program, rng)
    namer, names, words = Namer(rng), dict[str, tuple[str, ...]](), list[Word]()
    first, *pieces = NAME.split(text)
    words += map(Word, split_words(first))
    for kind, serial, after in zip(*[iter(pieces)] * 3, strict=True):
        names[serial] = names.get(serial) or split_words(namer(kind))
        words += [Word(word, ("q", serial), not k) for k, word in enumerate(names[serial])]
        words += map(Word, split_words(after))
    try:
        parsed = parse_program(NAME.sub(r"q\2", program))
    except ValueError:
        return None
    for name in {one.words for one in parsed.walk() if one.symbol == NAME_SYMBOL}:
        if not any(word.name == name for word in words):
            _mark(words, name)
            namer.labels += [" ".join(name).removesuffix("s")] * (rng.random() < 0.7)
    opening, *later = parsed.parts
    # Before anything is done, every block is an old one.
    parsed = Term(parsed.symbol, (_without_old(opening), *later))
    return sample_of(sloppy(words, rng), parsed, namer.labels) if len(words) < _MOST_WORDS else None


def _without_old(term: Term) -> Term:
    parts = tuple(map(_without_old, term.without("old").parts))
    return Term(term.symbol, parts, term.words, term.value)


def _mark(words: list[Word], name: tuple[str, ...]) -> None:
    for start in range(len(words)):
        some = words[start : start + len(name)]
        if tuple(word.text for word in some if not word.name) == name:
            for word in some:
                word.name, word.starts = name, word is some[0]


def sloppy(words: list[Word], rng: random.Random) -> list[Word]:
    """Perhaps without articles or punctuation, and with slips and hesitations."""
    dropped = {"the"} if rng.random() < 0.08 else set()
    dropped |= set(".,;?") if rng.random() < 0.15 else set()
    slips = rng.choice([0, 0, 0, 0.02, 0.02, 0.12]) if rng.random() < 0.96 else 0.4
    result: list[Word] = []
    for word in words:
        if word.text in dropped and not word.name:
            continue
        if word.text not in NUMBER_WORDS and rng.random() < slips:
            word.text = _slip(word.text, rng)
        if not word.name and rng.random() < 0.004:
            result.append(Word(rng.choice(_HESITATIONS)))
        result.append(word)
    return result


def _slip(word: str, rng: random.Random) -> str:
    if len(word) == 3 and word.isalpha() and rng.random() < 0.5:
        return word[0] + word[2] + word[1]
    if len(word) > 3 and word.isalpha() and rng.random() < (0.4 if word[-1] == "e" else 0.1):
        return word[:-1]
    return "".join(split_words(misspelt(word, rng))) or word
