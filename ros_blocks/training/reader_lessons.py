"""What the reader trains on, and its loss. Names are drawn anew each time, so none is learned."""

from __future__ import annotations

import random
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ros_blocks.language.reader import HINTS_PER_WORD, Action, Reader, Tag
from ros_blocks.language.words import GENERIC_NOUNS, NUMBER_WORDS, split_words
from ros_blocks.selection.names import hints
from ros_blocks.training import phrases
from ros_blocks.training.examples import Name, Sentence
from ros_blocks.training.generated import politely, random_order, sentence_of
from ros_blocks.training.phrases import expand
from ros_blocks.training.variation import misspelt, noisy
from ros_blocks.world.colours import COLOURS

_QUALIFIERS = {
    Tag.SMALL: "small small smaller smallest little tiny mini",
    Tag.LARGE: "large large larger largest big big bigger biggest huge",
    Tag.LEFT: "left left leftmost lefthand",
    Tag.RIGHT: "right right rightmost righthand",
    Tag.NEAR: "near nearer nearest closer closest front",
    Tag.FAR: "far farther farthest further furthest back rear",
}
_PLACES = (
    *phrases.BESIDE.values(),
    *[phrases.ON] * 6,
    phrases.NEXT_TO,
    phrases.BETWEEN,
    phrases.CENTRE,
)
_PATTERNS = {
    Action.ROTATE: phrases.ROTATIONS,
    Action.STOP: phrases.STOPS,
    Action.SEVERAL_MOVES: phrases.SEVERAL,
    Action.NO_DESTINATION: phrases.NO_DESTINATION,
    Action.NOT_AN_ORDER: phrases.NOT_ORDERS,
}
_SHARES = {
    Action.MOVE: 42,
    Action.ROTATE: 3,
    Action.STOP: 4,
    Action.SEVERAL_MOVES: 14,
    Action.NO_DESTINATION: 9,
    Action.NOT_AN_ORDER: 28,
}


@dataclass(frozen=True)
class Lesson:
    words: tuple[str, ...]
    hints: np.ndarray
    tags: tuple[Tag, ...]
    action: Action


def lesson_of(sentence: Sentence, labels: Sequence[str], action: Action) -> Lesson:
    tagged: list[tuple[str, Tag]] = []
    for part in sentence:
        if isinstance(part, Name):
            first, *rest = part.words
            tagged += [*part.qualifiers, (first, Tag.NAME), *((w, Tag.NAME_GOES_ON) for w in rest)]
        else:
            tagged.append((part, Tag.OTHER))
    words, tags = zip(*tagged or [(".", Tag.OTHER)], strict=True)
    return Lesson(words, hints(words, labels), tags, action)


def corpus_lesson(sentence: Sentence, labels: Sequence[str], rng: random.Random) -> Lesson:
    if rng.random() < 0.4:
        return renamed_lesson(sentence, Action.MOVE, rng)
    return lesson_of(sentence, labels, Action.MOVE)


def generated_lesson(rng: random.Random) -> Lesson:
    (action,) = rng.choices(list(_SHARES), list(_SHARES.values()))
    return renamed_lesson(generated_sentence(action, rng), action, rng)


def generated_sentence(action: Action, rng: random.Random) -> Sentence:
    if action is Action.MOVE:
        pattern, _ = random_order(rng)
    elif action is Action.SEVERAL_MOVES and rng.random() < 0.6:
        moved, other = rng.choice([("C", "D"), ("C", "A"), ("D", "B"), ("B", "C")])
        second = rng.choice(phrases.ORDERS[:11]).replace("$P", rng.choice(_PLACES))
        second = second.replace("$B", rng.choice(["it", "$#", "$#", "$#"])).replace(
            "$A", f"${moved}"
        )
        pattern = f"{random_order(rng)[0]} {phrases.JOINTS} {second.replace('#', other)}"
    elif action is Action.NOT_AN_ORDER and rng.random() < 0.08:
        pool = [_made_up(rng), _made_up(rng), rng.choice(phrases.THINGS), "$A", "$B", "the", "on"]
        pattern = " ".join([pool[0], *rng.choices(pool, k=rng.randrange(5))])
    else:
        pattern = rng.choice(_PATTERNS[action]).replace("$P", rng.choice(_PLACES))
    return sentence_of(politely(pattern), rng)


def renamed_lesson(sentence: Sentence, action: Action, rng: random.Random) -> Lesson:
    """Gives the blocks new names, some of them misspelt, qualified or absent from the scene."""
    old_labels = list(dict.fromkeys(part.label for part in sentence if isinstance(part, Name)))
    style = rng.choice([_colour] * 5 + [_thing] * 3 + [_made_up, _made_up, _number, _code, _pair])
    new_label = {old: (style if rng.random() < 0.85 else _thing)(rng) for old in old_labels}
    seen = [label for label in new_label.values() if rng.random() > 0.15]
    seen += [style(rng) for _ in range(rng.randrange(12))]
    parts: list[str | Name] = []
    for part in sentence:
        if not isinstance(part, Name):
            parts.append(noisy(part, rng) if action is Action.MOVE and len(sentence) > 8 else part)
            continue
        label = new_label[part.label]
        words = split_words(label)
        if rng.random() < 0.06:
            words = tuple(misspelt(word, rng) for word in words)
        before = parts[-1] if parts else ""
        if label.isdigit() and before in GENERIC_NOUNS and rng.random() < 0.2:
            words = tuple(word for word, digits in NUMBER_WORDS.items() if digits == label) or words
        name = Name(label, words)
        if before not in GENERIC_NOUNS and rng.random() < (0.15 if before == "the" else 0.03):
            tags = rng.sample(list(_QUALIFIERS), rng.choice([1, 1, 1, 1, 2]))
            if before != "the":
                tags = [rng.choice([Tag.SMALL, Tag.LARGE])]
            name = replace(
                name, qualifiers=tuple((rng.choice(_QUALIFIERS[t].split()), t) for t in tags)
            )
        parts.append(name)
    return lesson_of(tuple(parts), seen, action)


def _colour(rng: random.Random) -> str:
    return rng.choice(list(COLOURS) if rng.random() < 0.8 else phrases.SHADES)


def _thing(rng: random.Random) -> str:
    return rng.choice(phrases.THINGS)


def _made_up(rng: random.Random) -> str:
    syllable = (
        "{b|br|c|ch|d|f|g|gl|h|j|k|l|m|n|p|qu|r|s|sn|t|tr|v|w|x|z|}{a|e|i|o|u|oo|ea|y}{||n|r|l|s|"
        "t|ck|mp}"
    )
    return expand(syllable * rng.choice([1, 2, 2, 3]) + "{n|x|p|k|a|o|er}", rng)


def _number(rng: random.Random) -> str:
    return str(rng.randrange(1, rng.choice([13, 21, 200])))


def _code(rng: random.Random) -> str:
    letter = rng.choice(string.ascii_lowercase)
    return rng.choice(
        [
            letter,
            letter,
            f"{letter}{rng.randrange(20)}",
            f"{_thing(rng)} {letter}",
            f"{_thing(rng)} {rng.randrange(9)}",
        ]
    )


def _pair(rng: random.Random) -> str:
    if rng.random() < 0.4:
        return expand("{light|dark|pale|bright|deep} ", rng) + _colour(rng)
    return " ".join(
        rng.choice([_thing, _thing, _made_up])(rng) for _ in range(rng.choice([2, 2, 3]))
    )


def reader_outputs(
    reader: Reader, lessons: Sequence[Lesson]
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Action logits and their answers, then tag logits and theirs, with -1 on padding."""
    device = reader.action_head.weight.device
    length = max(len(lesson.words) for lesson in lessons)
    padded_hints = np.zeros((len(lessons), length, HINTS_PER_WORD), np.float32)
    tags = np.full((len(lessons), length), -1)
    for row, lesson in enumerate(lessons):
        padded_hints[row, : len(lesson.words)] = lesson.hints
        tags[row, : len(lesson.words)] = [tag.value for tag in lesson.tags]
    action_logits, tag_logits = reader(
        [lesson.words for lesson in lessons], torch.as_tensor(padded_hints, device=device)
    )
    actions = torch.tensor([lesson.action.value for lesson in lessons], device=device)
    return action_logits, actions, tag_logits, torch.as_tensor(tags, device=device)


def reader_loss(reader: Reader, lessons: Sequence[Lesson]) -> Tensor:
    action_logits, actions, tag_logits, tags = reader_outputs(reader, lessons)
    tag_loss = cross_entropy(tag_logits.transpose(1, 2), tags, ignore_index=-1, reduction="sum")
    return cross_entropy(action_logits, actions) + 0.5 * tag_loss / len(lessons)
