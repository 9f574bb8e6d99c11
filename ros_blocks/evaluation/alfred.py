"""Scores semantic understanding and the object selector on ALFRED, beside NS-IF's table."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from tqdm import tqdm

from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.inference.runtime import Network, softmax
from ros_blocks.inference.tokens import Vocabulary
from ros_blocks.io.settings import Settings
from ros_blocks.language.hints import hints_for
from ros_blocks.language.labels import Action
from ros_blocks.language.words import split_words
from ros_blocks.training.alfred_data import ACTIONS, Demonstration

SPLITS = ("valid_seen", "valid_unseen")
_PUBLISHED = {
    "action": {
        Action.GOTO: (99.40, 99.22),
        Action.PICKUP: (99.01, 98.84),
        Action.SLICE: (91.39, 97.14),
        Action.TOGGLE: (97.87, 99.42),
    },
    "argument": {
        Action.GOTO: (71.58, 73.73),
        Action.PICKUP: (89.68, 89.78),
        Action.SLICE: (92.72, 96.19),
        Action.TOGGLE: (76.60, 64.74),
    },
}
_READINGS = {"step alone": False, "with context": True}


@dataclass
class Tally:
    """One split, read one way."""

    right: dict[tuple[str, Action], list[bool]] = field(default_factory=lambda: defaultdict(list))
    selected: list[bool] = field(default_factory=list)
    wordings: Counter[str] = field(default_factory=Counter)


def understanding_of(settings: Settings) -> Network:
    definition = "ros_blocks.inference.networks.understanding:Understanding"
    return Network(definition, "understanding", settings, settings.language_base)


def tally(
    network: Network, selector: ObjectSelector, demonstrations: Sequence[Demonstration]
) -> dict[str, Tally]:
    tallies = {reading: Tally() for reading in _READINGS}

    @cache
    def read(text: str) -> list[np.ndarray]:
        words = split_words(text) or (".",)
        spelt = *network.pieces.arrays([words]), *Vocabulary(()).arrays([words])
        return network.run("read", hints_for(words, ())[None], *spelt)

    def logits(wording: Sequence[str], context: bool) -> list[np.ndarray]:
        vectors, actions, arguments = map(np.concatenate, zip(*map(read, wording), strict=True))
        return network.run("correct", vectors) if context else [actions[1:], arguments[1:]]

    for one in tqdm(demonstrations, leave=False, disable=None):
        for reading, context in _READINGS.items():
            count = partial(_count, tallies[reading], network.arguments["arguments"], selector, one)
            whole = [count(*logits(wording, context)) for wording in one.wordings]
            tallies[reading].wordings[
                "all" if all(whole) else "some" if any(whole) else "none"
            ] += 1
    return tallies


def _count(
    tally: Tally,
    known: Sequence[str],
    selector: ObjectSelector,
    demonstration: Demonstration,
    actions: np.ndarray,
    arguments: np.ndarray,
) -> bool:
    """Counts one wording's steps. True if every action and argument is right."""
    theirs = list(ACTIONS.values())
    classes = [name.lower() for name in demonstration.objects]
    whole = True
    for step, (action, argument) in enumerate(demonstration.subtasks):
        rows = np.argsort(-arguments[step])[:3]
        chances, names = softmax(arguments[step])[rows], [known[row] for row in rows]
        right = theirs[int(actions[step, theirs].argmax())] is action, names[0] == argument
        tally.right["action", action].append(right[0])
        tally.right["argument", action].append(right[1])
        whole &= all(right)
        if action is not Action.GOTO and argument in classes:
            weighted = [
                ((name,), chance)
                for name, chance in zip(names, chances.tolist(), strict=True)
                if name
            ]
            scores = selector.probabilities(weighted, [[name] for name in classes], must=True)
            tally.selected.append(classes[int(scores[:-1].argmax())] == argument)
    return whole


def accuracy_rows(by_split: Sequence[Mapping[str, Tally]]) -> list[dict[str, Any]]:
    """Percentages, seen / unseen."""
    rows = []
    for head, published in _PUBLISHED.items():
        cells: dict[str, dict[Action, list[float | None]]] = {
            "NS-IF, published": {action: list(pair) for action, pair in published.items()}
        }
        for reading in _READINGS:
            cells[reading] = {
                action: [_percent(split[reading].right[head, action]) for split in by_split]
                for action in ACTIONS.values()
            }
        rows += [
            {"head": head, "reading": reading}
            | {action.name.lower(): figures.get(action) for action in ACTIONS.values()}
            for reading, figures in cells.items()
        ]
    return rows


def selection_rows(by_split: Sequence[Mapping[str, Tally]]) -> list[dict[str, Any]]:
    return [
        {
            "split": name,
            "reading": reading,
            "selector": _percent(one.selected),
            "selections": len(one.selected),
            **{f"{some}_wordings_right": one.wordings[some] for some in ("all", "some", "none")},
        }
        for name, split in zip(SPLITS, by_split, strict=True)
        for reading, one in split.items()
    ]


def _percent(right: Sequence[bool]) -> float | None:
    return round(100 * float(np.mean(right)), 2) if right else None
