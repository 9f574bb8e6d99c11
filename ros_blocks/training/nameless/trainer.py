"""Trains the placement network for sentences that name no block."""

from __future__ import annotations

import random

from ros_blocks.language.words import split_words
from ros_blocks.training.corpus import Corpus, vocabulary_of
from ros_blocks.training.examples import Example, Sample
from ros_blocks.training.nameless.generated import random_example
from ros_blocks.training.nameless.symmetries import varied
from ros_blocks.training.placement_dataset import sample_from
from ros_blocks.training.placement_trainer import train_ensemble
from ros_blocks.training.recipe import Run

# An epoch has each human sentence in this many variations, and as many generated ones again.
_VARIATIONS = 3


def train_nameless(corpus: Corpus, run: Run, device: str) -> str:
    """Returns the scores on dev."""
    human = [_sample(example) for example, _ in corpus.train]
    dev = {name: [_sample(example) for example, _ in pairs] for name, pairs in corpus.dev.items()}

    def samples(rng: random.Random) -> list[Sample]:
        generated = [_sample(random_example(rng)) for _ in range(_VARIATIONS * len(human))]
        return [varied(sample, rng) for sample in human * _VARIATIONS] + generated

    sentences = (sample.question.words for sample in samples(random.Random(0)))
    vocabulary = vocabulary_of(sentences, at_least=4 * _VARIATIONS)
    return train_ensemble(corpus, vocabulary, samples, dev, run, device)


def _sample(example: Example) -> Sample:
    return sample_from(example, split_words(example.instruction))
