"""Other scenes and wordings for which a sample's answer still holds.

The corpus has nine sentences for each of a few thousand moves. Left as it is, a network learns
to recognise the table, and stops reading.
"""

from __future__ import annotations

import random
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ros_blocks.inference.questions import BLOCK_WORD, UNLINKED
from ros_blocks.inference.tokens import UNKNOWN
from ros_blocks.training.examples import Sample


def both_ways(*pairs: str) -> dict[str, str]:
    words = [pair.split("/") for pair in pairs]
    return dict(words) | {b: a for a, b in words}


_TURNS = both_ways("clockwise/counterclockwise") | {"anticlockwise": "clockwise"}
_SIDEWAYS = both_ways("left/right", "east/west") | _TURNS
_SIDEWAYS_WORD = re.compile(r"(?:counter|anti)?clockwise|left|right|(?<!l)east|(?<!lo)west")
_DEPTHWAYS = _TURNS | both_ways(
    "north/south", "northeast/southeast", "northwest/southwest", "front/back", "behind/in front of"
)
# On a flat structure these too mean away from the speaker and towards them.
_UPWARDS = dict.fromkeys(("under", "underneath", "beneath"), "above") | both_ways(
    "top/bottom", "above/below", "up/down", "upper/lower", "upward/downward", "upwards/downwards"
)
_SHAPES = r"(counter|anti) clock|upright|\b(o clock|[lcjsztuv] shape|logo (is|faces)|facing|yellow)"
# "Right on top" has no mirror image, and neither has "counter clockwise" word by word.
_NO_SIDEWAYS_MIRROR = re.compile(
    r"(?<!the )(?<!its )\bright (on|next|above|below|under\w*|beside|between|up against|in|behind|"
    r"to the)\b"
    r"|(counter|anti) clock|upright|\b(o clock|[lcjsz] shape)"
)
_NO_DEPTH_MIRROR = re.compile(
    _SHAPES
    + r"|\b(near|far|furth|clos(er|est)|toward|away from (you|me|us|the)|you|me\b|my\b|view|camera"
    r"|forward|backward|rear|beyond|past|high|lowest|(top|bottom|upper|lower|north|south)[a-z]+most"
    r"|topmost|bottommost|northern|southern|infront|atop|over\b|ahead|(pick|lin|mat|lift)\w* (it "
    r")?up|up against"
    r"|(put|set|lay|place) (it )?down|rotat|turn|spin|twist|[ns][ew]\b)"
)
_ON_TOP = re.compile(
    r"\b(on|onto|to) (the )?top( of)?\b(?! (left|right|side|edge|corner|half|row))"
)
_ANY_DIRECTION = re.compile(
    r"\b(rows?|columns?|horizontal\w*|vertical\w*|sides?|next|beside|across)\b"
)
_ABOUT_THE_TABLE = frozenset("center centre middle board table grid screen field area".split())
_AMOUNTS = re.compile(
    r"\b(\d|one|two|three|four|five|six|seven|eight|nine|ten|half|spaces?|slight|bit\b|nudge)"
)
# How often a table is cleared of all that is not named, so that only the words tell the place.
_BARE = 0.3
_ABOUT_OTHERS = re.compile(
    r"\b(rows?|columns?|towers?|stacks|the stack|lines?|structure|shape|other|others|blocks|boxes|"
    r"cubes"
    r"|pattern|stair\w*|circle|square|pyramid|gap|empty|open|group|same)\b"
)


def varied(sample: Sample, rng: random.Random) -> Sample:
    """The same sample, perhaps mirrored, on a reshuffled table, with a few words lost."""
    sample = reshuffled(mirrored(sample, rng), rng)
    words = tuple(
        word if word == BLOCK_WORD else noisy(word, rng) for word in sample.question.words
    )
    return replace(sample, question=replace(sample.question, words=words))


def mirrored(sample: Sample, rng: random.Random) -> Sample:
    """Each mirror that the sentence allows is applied half of the time."""
    for mirror in (mirrored_sideways, _mirrored_in_depth, _transposed):
        if rng.random() < 0.5:
            sample = mirror(sample)
    return sample


def with_axes(sample: Sample, order: list[int], signs: list[int]) -> Sample:
    """Takes x, y, z and yaw in another order, and with other signs."""
    x, y, z, yaw = signs
    blocks = sample.question.blocks[:, [*order, 2, 3, 4]] * np.array([x, y, z, 1, yaw], np.float32)
    half_x, half_y = (sample.question.half_extent[axis] for axis in order)
    question = replace(sample.question, blocks=blocks, half_extent=(half_x, half_y))
    return Sample(
        question, sample.source, sample.target[[*order, 2, 3]] * np.array(signs, np.float32)
    )


def mirrored_sideways(sample: Sample) -> Sample:
    words = sample.question.words
    if _NO_SIDEWAYS_MIRROR.search(" ".join(words)):
        return sample
    words = tuple(_SIDEWAYS_WORD.sub(lambda side: _SIDEWAYS[side[0]], word) for word in words)
    return with_axes(
        replace(sample, question=replace(sample.question, words=words)), [0, 1], [1, -1, 1, -1]
    )


def _mirrored_in_depth(sample: Sample) -> Sample:
    question = sample.question
    text = " ".join(question.words)
    heights = [
        sample.target[2],
        *(question.blocks[row, 2] for row in question.links if row != UNLINKED),
    ]
    flat = max(heights) < 0.9
    if _NO_DEPTH_MIRROR.search(text) or (
        not flat and _UPWARDS.keys() & set(_ON_TOP.sub("", text).split())
    ):
        return sample
    words = _swapped(text, _DEPTHWAYS | _UPWARDS if flat else _DEPTHWAYS)
    rows = (
        row for word, row in zip(question.words, question.links, strict=True) if word == BLOCK_WORD
    )
    links = tuple(next(rows) if word == BLOCK_WORD else UNLINKED for word in words)
    return with_axes(
        replace(sample, question=replace(question, words=words, links=links)),
        [0, 1],
        [-1, 1, 1, -1],
    )


def _swapped(text: str, opposites: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        re.sub(r"in front of|\w+", lambda word: opposites.get(word[0], word[0]), text).split()
    )


def _transposed(sample: Sample) -> Sample:
    """Only for sentences that name no direction across the table."""
    text = " ".join(sample.question.words)
    rest = _ON_TOP.sub("", text) if sample.target[2] > 0.9 else text
    directed = (
        _SIDEWAYS_WORD.search(text) or _NO_DEPTH_MIRROR.search(text) or _ANY_DIRECTION.search(text)
    )
    if directed or (_UPWARDS.keys() | _DEPTHWAYS.keys()) & set(rest.split()):
        return sample
    return with_axes(sample, [1, 0], [1, 1, 1, -1])


def reshuffled(sample: Sample, seeds: random.Random) -> Sample:
    """Shifts the whole table, and scatters or removes the blocks that play no part."""
    question, rng = sample.question, np.random.default_rng(seeds.getrandbits(32))
    blocks, target = question.blocks.copy(), sample.target.copy()
    named = np.isin(np.arange(len(blocks)), question.links)
    kept = np.ones(len(blocks), bool)
    if named[sample.source]:
        apart = np.abs(blocks[:, None, :2] - blocks[:, :2]).max(2) + 9 * np.eye(len(blocks))
        idle = (
            ~named
            & (np.abs(blocks[:, :2] - target[:2]).max(1) > 2.6)
            & (apart[:, named].min(1) > 1.6)
        )
        alone = apart.min(1) > 1.3
        moved = blocks[:, :2] + rng.normal(0, 1.0, (len(blocks), 2)) * (idle & alone)[:, None]
        if alone[sample.source] and not _AMOUNTS.search(" ".join(question.words)):
            moved[sample.source] = target[:2] + (moved[sample.source] - target[:2]) * rng.uniform(
                0.6, 1.4, 2
            )
        free = (np.abs(moved[:, None] - moved).max(2) + 9 * np.eye(len(blocks))).min(1) > 1.3
        free &= np.abs(moved - target[:2]).max(1) > 1.5
        blocks[free, :2] = moved[free]
        kept = ~(idle & alone) | (rng.random(len(blocks)) > rng.uniform(0, 0.8))
        if (
            named.sum() > 1
            and rng.random() < _BARE
            and not _ABOUT_OTHERS.search(" ".join(question.words))
        ):
            kept &= named | _underneath(blocks, np.vstack([blocks[named, :3], target[:3]]))
    shift = rng.normal(0, 0.15 if _ABOUT_THE_TABLE & set(question.words) else 1.0, 2)
    blocks[:, :2] += shift
    target[:2] += shift
    if rng.random() < 0.3:
        # As a camera might see it.
        blocks += rng.normal(size=blocks.shape) * (0.02, 0.02, 0.01, 0, 0.015)
    row_of = np.cumsum(kept) - 1
    links = tuple(row if row == UNLINKED else int(row_of[row]) for row in question.links)
    return Sample(
        replace(question, blocks=blocks[kept], links=links), int(row_of[sample.source]), target
    )


def _underneath(blocks: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The blocks that hold up any of `places`, directly or through others."""
    for _ in range(3):
        offset = places[:, None] - blocks[:, :3]
        beneath = ((np.abs(offset[..., :2]).max(2) < 0.95) & (offset[..., 2] > 0.5)).any(0)
        places = np.vstack([places, blocks[beneath, :3]])
    return beneath


def noisy(word: str, rng: random.Random) -> str:
    draw = rng.random()
    if draw < 0.015:
        return UNKNOWN
    return misspelt(word, rng) if draw < 0.04 else word


def misspelt(word: str, rng: random.Random) -> str:
    """Drops, doubles, swaps or changes a letter after the first."""
    if len(word) < 4 or not word.isalpha():
        return word
    at = rng.randrange(1, len(word) - 1)
    a, b = word[at], word[at + 1]
    return (
        word[:at] + rng.choice([b, a, a + a + b, b + a, rng.choice("aeioust") + b]) + word[at + 2 :]
    )
