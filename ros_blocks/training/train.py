"""Trains the reader and the placement model, and writes their weights and cards."""

from __future__ import annotations

import random
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ros_blocks.io.files import naming, write_whole
from ros_blocks.language.reader import Action, Reader
from ros_blocks.models import save_weights
from ros_blocks.placement.inputs import BLOCK_WORD, Batch
from ros_blocks.placement.model import PlacementModel, answer
from ros_blocks.placement.network import OperationBasisNetwork
from ros_blocks.training import placement_lessons, reader_lessons
from ros_blocks.training.blocks_data import read_examples
from ros_blocks.training.examples import Example, Lesson, Sentence
from ros_blocks.training.loop import Course, batches_by_length, fit
from ros_blocks.training.marking import mark_names
from ros_blocks.training.variation import varied

Marked = list[tuple[Example, Sentence]]
_CARD = """# {title}

| | |
|---|---|
| Command | `{command}` |
| Data | {data} |
| Seed | {seed} |
| Parameters | {parameters:,} |
| Scores on dev | {scores} |

The Blocks corpus is by Bisk, Yuret and Marcu (2016) and Bisk, Shih, Choi and Marcu (2018), and
its sentences were written by crowd workers. The generated sentences come from model-written
phrases. Names in the corpus were marked by rule, and the dev scores use those marks.
"""


@dataclass(frozen=True)
class Recipe:
    epochs: int
    seed: int = 0
    members: int = 1
    limit: int | None = None
    """Uses only this many sentences of each file, for a quick trial."""

    def flags(self) -> str:
        text = f"--epochs {self.epochs} --seed {self.seed}"
        text += f" --members {self.members}" * (self.members > 1)
        return text + f" --limit {self.limit}" * (self.limit is not None)


@dataclass(frozen=True)
class Corpus:
    train: Marked
    dev: dict[str, Marked]

    @classmethod
    def read(cls, folder: Path, limit: int | None) -> Corpus:
        def examples(version: str, split: str) -> list[Example]:
            return read_examples(folder, version, split)[:limit]

        train = examples("v1", "train") + examples("v2", "train")
        dev = {v: [(e, mark_names(e)) for e in examples(v, "dev")] for v in ("v1", "v2")}
        return cls([(example, mark_names(example)) for example in train], dev)


def train_placement(corpus: Corpus, recipe: Recipe, out: Path, device: torch.device) -> str:
    """Returns the scores on dev."""
    human = [placement_lessons.lesson_of(*pair) for pair in corpus.train]
    flat = [lesson for lesson in human if lesson.question.flat]
    stacking = [lesson for lesson in human if not lesson.question.flat]
    dev = {
        v: [placement_lessons.lesson_of(*pair) for pair in pairs] for v, pairs in corpus.dev.items()
    }
    rng = random.Random(recipe.seed)
    sample = [placement_lessons.generated_lesson(rng) for _ in range(len(human) // 2)]
    vocabulary = _vocabulary((lesson.question.words for lesson in human + sample), at_least=3)
    arguments = {"vocabulary": sorted({*vocabulary, BLOCK_WORD}), "members": recipe.members}

    def batches(rng: random.Random) -> list[list[Lesson]]:
        # Moves in the flat world are easier and more numerous, so an epoch takes half of them.
        lessons = [*stacking, *rng.sample(flat, len(flat) // 2)]
        lessons += [placement_lessons.generated_lesson(rng) for _ in range(len(human) // 5)]
        lessons = [varied(lesson, rng) for lesson in lessons]
        return batches_by_length(lessons, lambda lesson: len(lesson.question.words), 32, rng)

    def score(networks: Sequence[OperationBasisNetwork]) -> str:
        return "; ".join(f"{v} {_placement_score(networks, lessons)}" for v, lessons in dev.items())

    model = PlacementModel(**arguments).to(device)  # type: ignore[arg-type]
    for member, network in enumerate(model.networks):
        seed = recipe.seed + member
        torch.manual_seed(seed)
        course: Course[OperationBasisNetwork, Lesson] = Course(
            f"placement, member {member + 1} of {recipe.members}, epoch",
            recipe.epochs,
            2e-3,
            seed,
            batches,
            placement_lessons.placement_loss,
            lambda trained: score([trained]),
            _fingerprint(recipe.epochs, seed, len(human), vocabulary),
        )
        fresh = OperationBasisNetwork(arguments["vocabulary"]).to(device)  # type: ignore[arg-type]
        trained = fit(fresh, course, _checkpoint(out, f"placement-{member}"))
        network.load_state_dict(trained.state_dict())
    scores = score(model.eval().networks)
    data = f"Blocks v1 and v2 train ({len(human):,} sentences), and generated tables and orders"
    _publish(out, "placement", model, arguments, recipe, data, scores)
    return scores


def train_reader(corpus: Corpus, recipe: Recipe, out: Path, device: torch.device) -> str:
    """Returns the scores on dev."""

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
    vocabulary = _vocabulary(
        (
            [w for w, tag in zip(lesson.words, lesson.tags, strict=True) if "NAME" not in tag.name]
            for lesson in lessons(random.Random(recipe.seed))
        ),
        at_least=4,
    )
    course: Course[Reader, reader_lessons.Lesson] = Course(
        "reader, epoch",
        recipe.epochs,
        3e-3,
        recipe.seed,
        lambda rng: batches_by_length(lessons(rng), lambda lesson: len(lesson.words), 64, rng),
        reader_lessons.reader_loss,
        lambda trained: _reader_score(trained, dev),
        _fingerprint(recipe.epochs, recipe.seed, len(corpus.train), vocabulary),
    )
    torch.manual_seed(recipe.seed)
    reader = fit(Reader(vocabulary).to(device), course, _checkpoint(out, "reader"))
    scores = course.score(reader)
    data = f"Blocks v1 and v2 train ({len(corpus.train):,} sentences), and generated sentences"
    _publish(out, "reader", reader, {"vocabulary": vocabulary}, recipe, data, scores)
    return scores


def _vocabulary(sentences: Iterable[Sequence[str]], at_least: int) -> list[str]:
    counts = Counter(word for sentence in sentences for word in sentence)
    return sorted(word for word, count in counts.items() if count >= at_least and word[0] != "<")


def _fingerprint(*facts: object) -> str:
    return f"{zlib.crc32(repr(facts).encode()):08x}"


def _checkpoint(out: Path, name: str) -> Path:
    with naming(out):
        (out / "checkpoints").mkdir(parents=True, exist_ok=True)
    return out / "checkpoints" / f"{name}.safetensors"


def _placement_score(networks: Sequence[OperationBasisNetwork], lessons: Sequence[Lesson]) -> str:
    right, errors = [], []
    rng = random.Random(0)
    for batch in batches_by_length(
        list(lessons), lambda lesson: len(lesson.question.words), 64, rng
    ):
        questions = Batch.of([lesson.question for lesson in batch], networks[0].basis.device)
        answers = answer(networks, questions)
        right += list(answers.source.cpu().numpy() == [lesson.source for lesson in batch])
        misses = answers.position.cpu().numpy() - [lesson.target[:3] for lesson in batch]
        errors += list(np.linalg.norm(misses, axis=1))
    return (
        f"source {np.mean(right):.1%}, mean {np.mean(errors):.3f}, median {np.median(errors):.3f}"
    )


@torch.inference_mode()
def _reader_score(reader: Reader, lessons: Sequence[reader_lessons.Lesson]) -> str:
    as_moves = as_marked = 0
    for batch in batches_by_length(
        list(lessons), lambda lesson: len(lesson.words), 64, random.Random(0)
    ):
        action_logits, actions, tag_logits, tags = reader_lessons.reader_outputs(reader, batch)
        as_moves += int((action_logits.argmax(1) == actions).sum())
        as_marked += int(((tag_logits.argmax(2) == tags) | (tags < 0)).all(1).sum())
    return f"{as_moves / len(lessons):.1%} read as a move, {as_marked / len(lessons):.1%} with every name as marked"


def _publish(
    out: Path,
    name: str,
    model: torch.nn.Module,
    arguments: dict,
    recipe: Recipe,
    data: str,
    scores: str,
) -> None:
    save_weights(out / f"{name}.safetensors", model, arguments)
    card = _CARD.format(
        title=f"{name}.safetensors",
        command=f"ros-blocks train {name} --data DATA --out OUT {recipe.flags()}",
        data=data,
        seed=recipe.seed,
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        scores=scores,
    )
    write_whole(out / f"{name}.md", card.encode())
