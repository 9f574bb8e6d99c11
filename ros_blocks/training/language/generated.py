"""Generated messages, with new names each time and the slips that people make."""

from __future__ import annotations

import random
import string

from ros_blocks.language.labels import Link, Use
from ros_blocks.language.quantities import find_quantities
from ros_blocks.language.words import NUMBER_WORDS, split_words
from ros_blocks.training.language.dataset import Sample, Word
from ros_blocks.training.language.grammar import draw, labelled
from ros_blocks.training.variation import misspelt

_KEYBOARD = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_IN_WORDS = {digits: word for word, digits in NUMBER_WORDS.items()}
_HESITATIONS = "um uh er like just please kindly erm really actually maybe well".split()


class Namer:
    """Names the blocks of one scene. Some names are misspelt, and some are of absent blocks."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._style = draw("naming", rng)
        self._used: list[str] = []
        self.labels = [self._new() for _ in range(rng.randrange(8))]
        if self._style == "number":
            self.labels += map(str, range(1, rng.randrange(13)))

    def _new(self) -> str:
        style = self._style if self._rng.random() < 0.88 else draw("naming", self._rng)
        return draw(style, self._rng).replace("/", "")

    def __call__(self, kind: str = "") -> str:
        rng = self._rng
        if kind:
            name = _gibberish(rng) if kind == "noise" else draw(kind, rng)
            self.labels += [name] * (kind == "utensil" and rng.random() < 0.7)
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
    made_up = draw("made_up", rng).replace("/", "")
    return rng.choice([run, made_up, "".join(rng.choices(keys, k=rng.randrange(2, 10)))])


def generated_sample(rng: random.Random) -> Sample:
    while True:
        namer = Namer(rng)
        words, steps = labelled(draw("message", rng), namer)
        sample = Sample(sloppy(words, rng), steps, namer.labels)
        # Words that run together, as in "block 3 1/2 inch left", may no longer say what was meant.
        if sample.words and len(sample.spans(0)) == len(steps) and _mark_quantities(sample):
            return sample


def _mark_quantities(sample: Sample) -> bool:
    """Labels those that measure nothing. False if one that does is not found."""
    ends = {quantity.end - 1 for quantity in find_quantities(sample.texts)}
    for place, word in enumerate(sample.words):
        if place in ends and word.meaning is not None:
            word.use = word.use or Use.NONE
        elif word.use:
            return False
    return True


def sloppy(words: list[Word], rng: random.Random) -> list[Word]:
    """Perhaps without articles or punctuation, and with slips and hesitations."""
    dropped = {"the"} if rng.random() < 0.08 else set()
    dropped |= set(".,;?") if rng.random() < 0.15 else set()
    slips = rng.choice([0, 0, 0, 0.02, 0.02, 0.2])
    result: list[Word] = []
    link: Link | None = None
    for word in words:
        link = link or word.link
        if word.text in dropped and not word.meaning:
            continue
        word.link, link = link, None
        if not word.use and word.text not in NUMBER_WORDS and rng.random() < slips:
            word.text = _slip(word.text, rng)
        if not word.meaning and not word.link and not word.use and rng.random() < 0.006:
            result.append(Word(rng.choice(_HESITATIONS), word.link, word.meaning))
        result.append(word)
    return result


def _slip(word: str, rng: random.Random) -> str:
    if len(word) == 3 and word.isalpha() and rng.random() < 0.5:
        return word[0] + word[2] + word[1]
    return "".join(split_words(misspelt(word, rng))) or word
