"""Trains the placement network for sentences that name no block."""

from __future__ import annotations

import random

import torch

from ros_blocks.language.words import split_words
from ros_blocks.training.corpus import Corpus, vocabulary_of
from ros_blocks.training.examples import Example, Lesson
from ros_blocks.training.nameless.generated import random_example
from ros_blocks.training.nameless.symmetries import varied
from ros_blocks.training.placement_course import train_ensemble
from ros_blocks.training.placement_lessons import lesson_from
from ros_blocks.training.recipe import Run

# An epoch has each human sentence in this many variations, and as many generated ones again.
_VARIATIONS = 3


def train_nameless(corpus: Corpus, run: Run, device: torch.device) -> str:
    """Returns the scores on dev."""
    human = [_lesson(example) for example, _ in corpus.train]
    dev = {name: [_lesson(example) for example, _ in pairs] for name, pairs in corpus.dev.items()}

    def lessons(rng: random.Random) -> list[Lesson]:
        generated = [_lesson(random_example(rng)) for _ in range(_VARIATIONS * len(human))]
        return [varied(lesson, rng) for lesson in human * _VARIATIONS] + generated

    sentences = (lesson.question.words for lesson in lessons(random.Random(0)))
    vocabulary = vocabulary_of(sentences, at_least=4 * _VARIATIONS)
    return train_ensemble(corpus, vocabulary, lessons, dev, run, device)


def _lesson(example: Example) -> Lesson:
    return lesson_from(example, split_words(example.instruction))
