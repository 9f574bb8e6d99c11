"""Samples from the Blocks corpus. What a sentence says is inferred from the move that was made."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ros_blocks.language.labels import SHIFTS, SIDES, Action, Link, Meaning, Relation, Role, Use
from ros_blocks.language.quantities import Quantity, Unit, find_quantities
from ros_blocks.language.words import GENERIC_NOUNS, split_words
from ros_blocks.training.examples import Example, Name, Sentence
from ros_blocks.training.generated import FLAT_SPACING
from ros_blocks.training.language.dataset import Sample, StepLabels, Word
from ros_blocks.training.language.generated import Namer
from ros_blocks.world.pose import cube_yaw
from ros_blocks.world.scene import NAMELESS, Block

# In block lengths: a move within this of a plain relation's place is an instance of it.
_CLOSE = 0.2
# A sentence with one of these may describe blocks that nobody has marked.
_DESCRIBING = frozenset("tower towers stack stacks pile other lone single".split())
Reading = tuple[Relation, dict[int, Use]]
"""A relation, and each quantity's use by the place of its last word."""


def human_sample(example: Example, sentence: Sentence, rng: random.Random) -> Sample | None:
    """None for a statement, and for inches and the like, which here are of no known length."""
    labels = [block.label for block in example.scene.blocks]
    said = {part.label: part.words for part in sentence if isinstance(part, Name)}
    names = None
    if said and rng.random() < 0.6:
        namer = Namer(rng)
        names, labels = {label: split_words(namer()) for label in said}, namer.labels
    words = _marked(sentence, example.block.label, names)
    texts = [word.text for word in words]
    quantities = [q for q in find_quantities(texts) if words[q.end - 2].meaning != Meaning.NAME]
    if (
        not words
        or _is_a_statement(words)
        or any(quantity.unit is Unit.METRES for quantity in quantities)
    ):
        return None
    if example.block.label == NAMELESS:
        relations = _could_be(example)
    else:
        anchors = [b for b in example.scene.blocks if b.label in said and b != example.block]
        plain = example.block.label in said and not any(t in _DESCRIBING for t in texts)
        reading = next(_readings(example, anchors, quantities), None) if plain else None
        relations = (reading[0],) if reading else (Relation.DESCRIBED,)
        if not plain and not anchors:
            relations = _could_be(example)
        for place, use in reading[1].items() if reading else ():
            words[place].use = use
    return Sample(words, [StepLabels(Action.MOVE, relations)], labels)


def _is_a_statement(words: Sequence[Word]) -> bool:
    """ "Red is left of blue" is an order in the corpus, and a remark at a robot."""
    unnamed = [word.text for word in words if not word.meaning and word.text != "the"]
    return unnamed[:1] == ["is"] and len(unnamed) < 9 and not "".join(unnamed[1:2]).endswith("ed")


def _marked(sentence: Sentence, moved: str, names: dict[str, tuple[str, ...]] | None) -> list[Word]:
    named = [part.label for part in sentence if isinstance(part, Name)]
    describes = not named or any(
        isinstance(part, str) and (part in _DESCRIBING or part.endswith(("most", "est")))
        for part in sentence
    )
    words: list[Word] = []
    for part in sentence:
        last = words[-1] if words else Word("")
        if isinstance(part, str):
            unsure = describes or part in GENERIC_NOUNS or part in ("one", "blocks")
            words.append(Word(part, Link.NONE, None if unsure else Meaning.NONE))
            if part in GENERIC_NOUNS and last.meaning is Meaning.NAME and not last.text.isdigit():
                words[-1] = replace(last, text=part, meaning=Meaning.NOUN, start=False)
            continue
        role = None if moved not in named else Role.MOVED if part.label == moved else Role.ANCHOR
        # In "the block with the bmw logo", the description started some words ago.
        start = None if any(word.meaning is None for word in words[-4:]) else True
        if last.text in GENERIC_NOUNS and last.meaning is None:
            last.meaning, last.role, start = Meaning.NOUN, role, False
        for text in names[part.label] if names else part.words:
            words.append(Word(text, Link.NONE, Meaning.NAME, role, start))
            start = False
    return words


def _offset(example: Example, block: Block) -> np.ndarray:
    spacing = FLAT_SPACING if example.flat else 1
    return np.subtract(example.to, block.position) / block.size / spacing


def _is(offset: np.ndarray, wanted: Sequence[float] | np.ndarray) -> bool:
    return bool(np.abs(offset - (*wanted, 0)[:3]).max() < _CLOSE)


def _readings(
    example: Example, anchors: Sequence[Block], quantities: Sequence[Quantity]
) -> Iterator[Reading]:
    """The plain relations that would give the move that was made."""
    like = anchors[0] if anchors else example.block
    if abs(cube_yaw(example.yaw - like.yaw)) > 0.15 or any(
        q.unit is Unit.RADIANS for q in quantities
    ):
        return
    idle = {quantity.end - 1: Use.NONE for quantity in quantities}
    if not anchors and 0 < len(quantities) <= 2:
        for uses in itertools.permutations(SHIFTS, len(quantities)):
            legs = [q.value * np.array(SHIFTS[u]) for q, u in zip(quantities, uses, strict=True)]
            if _is(_offset(example, example.block), np.sum(legs, 0)):
                yield Relation.NONE, dict(zip(idle, uses, strict=True))
    if len(anchors) == 2 and not quantities:
        middle = (_offset(example, anchors[0]) + _offset(example, anchors[1])) / 2
        yield from [(Relation.BETWEEN, idle)] * _is(middle, (0, 0, 0))
        yield from [(Relation.ACROSS, idle)] * _is(middle, (0, 0, 1))
    if len(anchors) != 1:
        return
    offset = _offset(example, anchors[0])
    if all(quantity.value == 1 for quantity in quantities):
        yield from [(Relation.ON, idle)] * _is(offset, (0, 0, 1))
        yield from [(side, idle) for side, way in SIDES.items() if _is(offset, way)]
    for side, way in list(SIDES.items())[:4] if len(quantities) == 1 else ():
        for use, length in ((Use.GAP, quantities[0].value + 1), (Use.CENTRES, quantities[0].value)):
            if _is(offset, length * np.array(way)):
                yield side, dict.fromkeys(idle, use)


def _could_be(example: Example) -> tuple[Relation, ...]:
    """With no anchor marked, only the relations that hold to some block are possible."""
    offsets = [_offset(example, block) for block in example.scene.blocks if block != example.block]
    ways = {Relation.ON: (0, 0, 1), **SIDES}
    held = [one for one, way in ways.items() if any(_is(offset, way) for offset in offsets)]
    return Relation.DESCRIBED, *held
