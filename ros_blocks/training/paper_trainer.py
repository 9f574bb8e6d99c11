"""Trains the paper's model, with the paper's loss and optimiser."""

from __future__ import annotations

import random
import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from scipy.cluster.vq import kmeans2, vq
from torch import Tensor
from torch.distributions import Categorical
from torch.nn.functional import cross_entropy

from ros_blocks.inference.questions import UNLINKED
from ros_blocks.research.paper.grid import OPERATIONS, numbered
from ros_blocks.research.paper.network import PaperModel, PaperNetwork, Reading, chances_of
from ros_blocks.training.cards import publish
from ros_blocks.training.corpus import Corpus, vocabulary_of
from ros_blocks.training.examples import Sample
from ros_blocks.training.loop import Trainer, batches_by_length, fit
from ros_blocks.training.outcomes import Outcomes, calibrate, length_of, summary
from ros_blocks.training.placement_dataset import sample_of
from ros_blocks.training.recipe import Run
from ros_blocks.training.variation import mirrored

_ENTROPY_WEIGHT = 0.01
# Unaided, a short run leaves both softmaxes flat, or stuck on one choice for every sentence.
# So they get hints, which fade out by this share of the run.
_HINTED = 0.6
# In training, a block with less attention than this is left out, and so are its live cells.
_ATTENTION_FLOOR = 0.01


def train_paper(corpus: Corpus, run: Run, device: str) -> str:
    """The flat variant if the corpus is v1 alone. Returns the scores on dev."""
    human = [sample_of(*pair) for pair in corpus.train]
    dev = {v: [_numbered(sample_of(*pair)) for pair in pairs] for v, pairs in corpus.dev.items()}
    vocabulary = vocabulary_of((sample.question.words for sample in human), at_least=2)
    layers, recipe = 4 if "v2" in dev else 1, run.recipe

    def batches(rng: random.Random) -> list[list[Sample]]:
        samples = [_numbered(mirrored(sample, rng)) for sample in human]
        return batches_by_length(samples, length_of, recipe.batch_size, rng)

    def outcomes(network: PaperNetwork, floor: float) -> dict[str, Outcomes]:
        return {
            v: Outcomes.of(partial(_answer, network, floor), samples) for v, samples in dev.items()
        }

    rng = random.Random(recipe.seed)
    offsets = np.stack([_likely_argument(mirrored(sample, rng))[1] for sample in human])
    with warnings.catch_warnings():
        # A trial on a few sentences has fewer offsets than there are operations.
        warnings.simplefilter("ignore")
        usual_offsets = kmeans2(offsets, OPERATIONS, minit="++", seed=recipe.seed)[0]
    torch.manual_seed(recipe.seed)
    model = PaperModel(vocabulary, layers).to(device)
    trainer: Trainer[PaperNetwork, Sample] = Trainer(
        name=f"{run.model}, epoch",
        epochs=recipe.epochs,
        learning_rate=recipe.learning_rate,
        seed=recipe.seed,
        batches=batches,
        loss=partial(paper_loss, usual_offsets),
        score=lambda trained: summary(outcomes(trained, _ATTENTION_FLOOR)),
        fingerprint=run.fingerprint(recipe.seed, len(human), vocabulary),
        plain_adam=True,
    )
    model.network.load_state_dict(
        fit(model.network, trainer, run.checkpoint(run.model)).state_dict()
    )
    results = outcomes(model.eval().network, floor=0)
    calibrate(model.calibration, list(results.values()))
    publish(run, model, {"vocabulary": vocabulary, "layers": layers}, str(corpus), summary(results))
    return summary(results)


def paper_loss(
    usual_offsets: np.ndarray, network: PaperNetwork, samples: Sequence[Sample], done: float
) -> Tensor:
    reading, poses = _forward(network, _ATTENTION_FLOOR, samples)
    target = torch.as_tensor(np.stack([sample.target for sample in samples]), device=poses.device)
    distance = ((poses - target)[:, :3].square().sum(1) + 1e-6).sqrt()
    turn = torch.sin(2 * (poses - target)[:, 3]).abs() / 2
    entropy = sum(
        Categorical(logits=part).entropy() for part in (reading.arguments, reading.operations)
    )

    def surprise(logits: Tensor, rows: Sequence[int]) -> Tensor:
        return cross_entropy(logits, torch.tensor(rows, device=logits.device))

    rows, offsets = zip(*map(_likely_argument, samples), strict=True)
    operations = vq(np.stack(offsets), usual_offsets)[0].tolist()
    hints = surprise(reading.arguments, rows) + surprise(reading.operations, operations)
    return (
        (distance + turn + _ENTROPY_WEIGHT * entropy).mean()
        + surprise(reading.source, [sample.source for sample in samples])
        + max(0.0, 1 - done / _HINTED) * hints
    )


def _likely_argument(sample: Sample) -> tuple[int, np.ndarray]:
    """The row of the named block that is nearest to the target, and the target's offset from it."""
    offsets = sample.target[:3] - sample.question.blocks[:, :3]
    named = sorted(set(sample.question.links) - {UNLINKED, sample.source})
    row = min(named or range(len(offsets)), key=lambda row: np.abs(offsets[row]).sum())
    return row, offsets[row].clip(-4, 4)


def _numbered(sample: Sample) -> Sample:
    question, rows = numbered(sample.question)
    return Sample(question, rows.index(sample.source), sample.target)


def _forward(
    network: PaperNetwork, floor: float, samples: Sequence[Sample]
) -> tuple[Reading, Tensor]:
    questions = [sample.question for sample in samples]
    reading = network.read([q.words for q in questions], [len(q.blocks) for q in questions])
    arguments = reading.arguments.softmax(1)
    worlds = network.worlds([question.blocks for question in questions])
    return reading, network(worlds, arguments * (arguments >= floor), reading.operations.softmax(1))


def _answer(
    network: PaperNetwork, floor: float, samples: Sequence[Sample]
) -> tuple[Tensor, Tensor, Tensor]:
    reading, poses = _forward(network, floor, samples)
    return reading.source.argmax(1), poses[:, :3], chances_of(reading)
