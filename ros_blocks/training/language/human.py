"""Samples from the Blocks corpus. What a sentence says is inferred from the move that was made."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator, Sequence

import numpy as np

from ros_blocks.language.quantities import Quantity, Unit, find_quantities
from ros_blocks.language.terms import parse_program
from ros_blocks.language.words import GENERIC_NOUNS, split_words
from ros_blocks.training.examples import Example, Name, Sentence
from ros_blocks.training.generated import FLAT_SPACING
from ros_blocks.training.language.dataset import Sample, Word, sample_of
from ros_blocks.training.language.generated import Namer
from ros_blocks.world.pose import cube_yaw
from ros_blocks.world.scene import Block

# In block lengths: a move within this of a plain relation's place is an instance of it.
_CLOSE = 0.2
# A sentence with one of these may describe blocks that nobody has marked.
_DESCRIBING = frozenset("tower towers stack stacks pile other lone single".split())
_WAYS = {"left": (0, 1), "right": (0, -1), "front": (-1, 0), "back": (1, 0)}
_CORNERS = {
    f"{a} {b}": (_WAYS[a][0], _WAYS[b][1]) for a in ("front", "back") for b in ("left", "right")
}
# The corpus's writers saw the table as a map, where these words may mean depth.
_UP_OR_DOWN = {"above": "above", "below": "below"} | dict.fromkeys(
    ("under", "underneath", "beneath"), "under"
)
# A sentence with no more loose words than this says one relation, and nothing else.
_BARE = 5


def human_sample(example: Example, sentence: Sentence, rng: random.Random) -> Sample | None:
    """None for a statement, for inches and the like, which here are of no known length, and for a
    bare sentence whose move is not what it says."""
    labels = [block.label for block in example.scene.blocks]
    said = {part.label: part.words for part in sentence if isinstance(part, Name)}
    names = None
    if said and rng.random() < 0.5:
        namer = Namer(rng)
        names, labels = {label: split_words(namer()) for label in said}, namer.labels
    words: list[Word] = []
    for part in sentence:
        if isinstance(part, str):
            words.append(Word(part))
        else:
            spelt = names[part.label] if names else part.words
            words += [Word(text, split_words(part.label), not k) for k, text in enumerate(spelt)]
    texts = [word.text for word in words]
    quantities = [q for q in find_quantities(texts) if not words[q.end - 2].name]
    loose = [
        word.text
        for word in words
        if word.text.isalpha() and not word.name and word.text not in ("the", *GENERIC_NOUNS)
    ]
    if _is_a_statement(loose) or any(quantity.unit is Unit.METRES for quantity in quantities):
        return None
    blocks = {block.label: block for block in example.scene.blocks}
    anchors = [blocks[label] for label in said if label != example.block.label]
    place = None
    if example.block.label in said and not _DESCRIBING.intersection(loose):
        place = _as_worded(next(_places(example, anchors, quantities), ""), anchors, loose)
    if not place and len(loose) <= _BARE * (1 if said else 2):
        return None
    moved = f'"{example.block.label}"' if example.block.label in said else "[]"
    place = place or f"described({_names(anchors)})"
    return sample_of(words, parse_program(f"put({moved} {place})"), labels)


def _is_a_statement(loose: Sequence[str]) -> bool:
    """ "Red is left of blue" is an order in the corpus, and a remark at a robot."""
    return loose[:1] == ["is"] and len(loose) < 8 and not "".join(loose[1:2]).endswith("ed")


def _names(blocks: Sequence[Block]) -> str:
    return " ".join(f'"{block.label}"' for block in blocks)


def _as_worded(place: str, anchors: Sequence[Block], loose: Sequence[str]) -> str:
    """Less of it, or nothing, where the move that was made says more than the words."""
    text = " ".join(loose)
    if vague := next((_UP_OR_DOWN[word] for word in loose if word in _UP_OR_DOWN), None):
        is_bare = len(loose) <= _BARE - 1 and len(anchors) == 1 and "spa" not in text
        return f"{vague}({_names(anchors)})" if is_bare else ""
    is_sideways = place.startswith(("side(left", "side(right"))
    if is_sideways and not any(way in text for way in ("left", "right", "east", "west")):
        return f"beside({_names(anchors)})" if len(loose) <= _BARE and place[-2] == '"' else ""
    return place


def _offset(example: Example, block: Block) -> np.ndarray:
    spacing = FLAT_SPACING if example.flat else 1
    return np.subtract(example.to, block.position) / block.size / spacing


def _is(offset: np.ndarray, wanted: Sequence[float] | np.ndarray) -> bool:
    return bool(np.abs(offset - (*wanted, 0)[:3]).max() < _CLOSE)


def _places(
    example: Example, anchors: Sequence[Block], quantities: Sequence[Quantity]
) -> Iterator[str]:
    """The plain places that would give the move that was made."""
    like, named = anchors[0] if anchors else example.block, _names(anchors)
    if abs(cube_yaw(example.yaw - like.yaw)) > 0.15 or any(
        q.unit is Unit.RADIANS for q in quantities
    ):
        return
    if not anchors and 0 < len(quantities) <= 2:
        for ways in itertools.permutations(_WAYS, len(quantities)):
            legs = list(zip(ways, (q.value for q in quantities), strict=True))
            shift = np.sum([count * np.array(_WAYS[way]) for way, count in legs], 0)
            if _is(_offset(example, example.block), shift):
                yield " ".join(f"shift({way} {count:g})" for way, count in legs)
    if len(anchors) == 2 and not quantities:
        middle = (_offset(example, anchors[0]) + _offset(example, anchors[1])) / 2
        yield from [f"between({named})"] * _is(middle, (0, 0, 0))
        yield from [f"across({named})"] * _is(middle, (0, 0, 1))
    if len(anchors) != 1:
        return
    offset = _offset(example, anchors[0])
    if all(quantity.value == 1 for quantity in quantities):
        yield from [f"on({named})"] * _is(offset, (0, 0, 1))
        sides = (_WAYS | _CORNERS).items()
        yield from [f"side({side} {named})" for side, way in sides if _is(offset, way)]
    for side, way in _WAYS.items() if len(quantities) == 1 else ():
        count = quantities[0].value
        for spacing, length in (("gap", count + 1), ("steps", count)):
            if _is(offset, length * np.array(way)):
                yield f"side({side} {named} {spacing}({count:g}))"
