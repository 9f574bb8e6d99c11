"""Mirrors and turns a blank-blocks sample, words and all. The corpus has only 277 moves."""

from __future__ import annotations

import random
import re
from dataclasses import replace

import numpy as np

from ros_blocks.inference.questions import UNLINKED
from ros_blocks.training.examples import Sample
from ros_blocks.training.variation import both_ways, mirrored_sideways, noisy, with_axes

# Here "top" is a height, and stays as it is.
_HEIGHT = re.compile(
    r"\b(on|onto) (the )?top\b(?! (left|right|row|edge|half|of the (table|board|grid|screen)))"
    r"|\b(pick|picks|set|put|place|line|lines|lined|ends?) (it )?(up|down)\b"
    r"|\btop (\w+ )?(of|off|from) (of )?the (\w+ ){0,3}(tower|stack|pile)"
)
# These depend on where the speaker stands, or on the order in which people read.
_FIXED = re.compile(
    r"\b(front|behind|back\w*|forward\w*|you\w*|me|my|first|last|1st|[a-h] \d|shape\w*|[ljt]|ell"
    r"|(second|third|fourth|fifth|\d (nd|rd|th)) (row|column|line))\b"
)
_IN_DEPTH = both_ways(
    *"top/bottom above/below up/down upper/lower upward/downward upwards/downwards".split(),
    *"highest/lowest topmost/bottommost uppermost/lowermost".split(),
) | {"higher": "lower", **dict.fromkeys(("under", "underneath", "beneath"), "above")}
_COMPASS = re.compile(r"north|south")
_ACROSS = both_ways(
    *"top/left bottom/right north/west south/east northern/western southern/eastern".split(),
    *"northernmost/westernmost southernmost/easternmost northeast/southwest".split(),
    *"northeastern/southwestern topmost/leftmost bottommost/rightmost row/column".split(),
    *"rows/columns vertical/horizontal vertically/horizontally".split(),
) | {
    **dict.fromkeys(("upper", "up", "upward", "upwards", "higher"), "left"),
    **dict.fromkeys(("lower", "down", "downward", "downwards"), "right"),
    **dict.fromkeys(("below", "under", "underneath", "beneath"), "to the right of"),
    **dict.fromkeys(("highest", "uppermost"), "leftmost"),
    "above": "to the left of",
    "lowest": "rightmost",
    **{f"{to}left of": "above" for to in ("", "to the ")},
    **{f"{to}right of": "below" for to in ("", "to the ")},
    **{f"{depth} left": "top left" for depth in ("top", "upper")},
    **{f"{depth} right": "bottom left" for depth in ("top", "upper")},
    **{f"{depth} left": "top right" for depth in ("bottom", "lower")},
    **{f"{depth} right": "bottom right" for depth in ("bottom", "lower")},
}
_UNIT = re.compile("|".join(rf"\b{key}\b" for key in _ACROSS if " " in key) + r"|\S+")


def varied(sample: Sample, rng: random.Random) -> Sample:
    if rng.random() < 0.5:
        sample = mirrored_sideways(sample)
    text = " ".join(sample.question.words)
    if not _FIXED.search(text):
        stacked = sample.target[2] > 1
        text = re.sub(r"\bto the top of\b", "on top of", text) if stacked else text
        text = _HEIGHT.sub(lambda kept: kept[0].replace(" ", "_"), text)
        if rng.random() < 0.5:
            text = " ".join(_IN_DEPTH.get(word, word) for word in text.split())
            text = _COMPASS.sub(lambda way: "south" if way[0] == "north" else "north", text)
            sample = with_axes(sample, [0, 1], [-1, 1, 1, -1])
        # Turned wordings are stilted, so they are the fewer.
        if rng.random() < 0.25:
            text = _UNIT.sub(lambda unit: _ACROSS.get(unit[0], unit[0]), text)
            sample = with_axes(sample, [1, 0], [1, 1, 1, -1])
    words = tuple(noisy(word, rng) for word in text.replace("_", " ").split())
    question = replace(sample.question, words=words, links=(UNLINKED,) * len(words))
    return _jittered(replace(sample, question=question), rng)


def _jittered(sample: Sample, seeds: random.Random) -> Sample:
    """Shifts the table, and each pile that stands apart, so that no table is learned by heart."""
    rng = np.random.default_rng(seeds.getrandbits(32))
    blocks, target = sample.question.blocks.copy(), sample.target.copy()
    apart = np.abs(blocks[:, None, :2] - blocks[:, :2]).max(2)
    pile = (apart < 0.5).argmax(1)
    alone = ~((apart > 0.5) & (apart < 1.4)).any(1)
    alone &= np.abs(blocks[:, :2] - target[:2]).max(1) > 1.4
    shift, scale = rng.normal(0, 0.35, 2), rng.uniform(0.93, 1.07, 2)
    blocks[:, :2] += rng.normal(0, 0.25, (len(blocks), 2))[pile] * alone[:, None]
    blocks[:, :2] = blocks[:, :2] * scale + shift
    target[:2] = target[:2] * scale + shift
    return Sample(replace(sample.question, blocks=blocks), sample.source, target)
