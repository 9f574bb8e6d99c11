"""Trains the reader."""

from __future__ import annotations

import random
from collections.abc import Sequence

import torch

from ros_blocks.language.reader import Action, Reader
from ros_blocks.training import reader_lessons
from ros_blocks.training.cards import publish
from ros_blocks.training.corpus import Corpus, vocabulary_of
from ros_blocks.training.examples import Example
from ros_blocks.training.loop import Course, batches_by_length, fit
from ros_blocks.training.recipe import Run


def train_reader(corpus: Corpus, run: Run, device: torch.device) -> str:
    """Returns the scores on dev."""
    recipe = run.recipe

    def labels(example: Example) -> list[str]:
        return [block.label for block in example.scene.blocks]

    def lessons(rng: random.Random) -> list[reader_lessons.Lesson]:
        human = [reader_lessons.corpus_lesson(s, labels(e), rng) for e, s in corpus.train]
        return human + [reader_lessons.generated_lesson(rng) for _ in range(len(human) * 3 // 2)]

    dev = [
        reader_lessons.lesson_of(sentence, labels(example), Action.MOVE)
        for pairs in corpus.dev.values()
        for example, sentence in pairs
    ]
    # A word seen only as a name stays out, so that no name is learned.
    vocabulary = vocabulary_of(
        (
            [w for w, tag in zip(lesson.words, lesson.tags, strict=True) if "NAME" not in tag.name]
            for lesson in lessons(random.Random(recipe.seed))
        ),
        at_least=4,
    )
    course: Course[Reader, reader_lessons.Lesson] = Course(
        "reader, epoch",
        recipe.epochs,
        recipe.learning_rate,
        recipe.seed,
        lambda rng: batches_by_length(
            lessons(rng), lambda lesson: len(lesson.words), recipe.batch_size, rng
        ),
        lambda trained, batch, _: reader_lessons.reader_loss(trained, batch),
        lambda trained: _reader_score(trained, dev),
        run.fingerprint(recipe.seed, len(corpus.train), vocabulary),
    )
    torch.manual_seed(recipe.seed)
    reader = fit(Reader(vocabulary).to(device), course, run.checkpoint("reader"))
    scores = course.score(reader)
    publish(run, reader, {"vocabulary": vocabulary}, f"{corpus}, and generated sentences", scores)
    return scores


@torch.inference_mode()
def _reader_score(reader: Reader, lessons: Sequence[reader_lessons.Lesson]) -> str:
    as_moves = as_marked = 0
    for batch in batches_by_length(
        list(lessons), lambda lesson: len(lesson.words), 64, random.Random(0)
    ):
        action_logits, actions, tag_logits, tags = reader_lessons.reader_outputs(reader, batch)
        as_moves += int((action_logits.argmax(1) == actions).sum())
        as_marked += int(((tag_logits.argmax(2) == tags) | (tags < 0)).all(1).sum())
    return (
        f"dev {as_moves / len(lessons):.1%} read as a move, "
        f"{as_marked / len(lessons):.1%} with every name as marked"
    )
