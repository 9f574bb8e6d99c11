"""Trains the default placement model on the corpus, or tunes it on a user's own examples."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from ros_blocks.inference.networks.placement.batch import Batch
from ros_blocks.inference.networks.placement.ensemble import answer
from ros_blocks.inference.networks.placement.model import PlacementModel
from ros_blocks.inference.networks.placement.network import OperationBasisNetwork
from ros_blocks.inference.questions import BLOCK_WORD
from ros_blocks.inference.torch_runtime import load_weights
from ros_blocks.inference.weights import arguments_in
from ros_blocks.training.cards import publish
from ros_blocks.training.corpus import Corpus, vocabulary_of
from ros_blocks.training.examples import Sample
from ros_blocks.training.loop import Trainer, batches_by_length, fit
from ros_blocks.training.outcomes import Outcomes, calibrate, length_of, summary
from ros_blocks.training.placement_dataset import (
    building_sample,
    generated_sample,
    placement_loss,
    sample_of,
)
from ros_blocks.training.recipe import Run
from ros_blocks.training.variation import varied

# An epoch of tuning repeats a user's examples until there are at least this many.
_FEWEST_OWN = 256


def train_placement(corpus: Corpus, run: Run, device: str) -> str:
    """Returns the scores on dev."""
    human = [sample_of(*pair) for pair in corpus.train]
    flat = [sample for sample in human if sample.question.flat]
    stacking = [sample for sample in human if not sample.question.flat]
    dev = {version: [sample_of(*pair) for pair in pairs] for version, pairs in corpus.dev.items()}
    tables = [example for example, _ in corpus.train if not example.flat]

    def generated(rng: random.Random) -> list[Sample]:
        at_a_robot = [generated_sample(rng) for _ in range(len(human) // 6)]
        return at_a_robot + [building_sample(tables, rng) for _ in range(len(human) // 4)]

    def samples(rng: random.Random) -> list[Sample]:
        # Moves in the flat world are easier and more numerous, so an epoch takes half of them.
        chosen = [*stacking, *rng.sample(flat, len(flat) // 2), *generated(rng)]
        return [varied(sample, rng) for sample in chosen]

    sentences = (sample.question.words for sample in human + generated(random.Random(0)))
    vocabulary = sorted({*vocabulary_of(sentences, at_least=3), BLOCK_WORD})
    return train_ensemble(corpus, vocabulary, samples, dev, run, device)


def train_ensemble(
    corpus: Corpus,
    vocabulary: list[str],
    samples: Callable[[random.Random], list[Sample]],
    dev: Mapping[str, Sequence[Sample]],
    run: Run,
    device: str,
) -> str:
    """Trains new networks on each epoch's `samples`, and calibrates and scores them on `dev`."""

    def outcomes(networks: Sequence[OperationBasisNetwork]) -> dict[str, Outcomes]:
        return {version: _outcomes(networks, some) for version, some in dev.items()}

    model = PlacementModel(vocabulary, members=run.recipe.members).to(device)
    for member, network in enumerate(model.networks):
        torch.manual_seed(run.recipe.seed + member)
        network.load_state_dict(OperationBasisNetwork(vocabulary).state_dict())
    _fit_members(
        model, run, samples, lambda nets: summary(outcomes(nets)), (len(corpus.train), vocabulary)
    )
    results = outcomes(model.networks)
    calibrate(model.calibration, list(results.values()))
    scores = summary(results)
    arguments = {"vocabulary": vocabulary, "members": run.recipe.members}
    publish(run, model, arguments, f"{corpus}, and generated tables and orders", scores)
    return scores


def tune_placement(
    own: Sequence[Sample],
    places: Sequence[str],
    corpus: Corpus | None,
    start: Path,
    run: Run,
    device: str,
) -> str:
    """Goes on from the weights in `start`. Returns the scores on `own`."""
    human = [sample_of(*pair) for pair in corpus.train] if corpus else []
    model = load_weights(start, PlacementModel, device)
    before = _outcomes(model.networks, own)

    def samples(rng: random.Random) -> list[Sample]:
        # A user's examples are not varied, since "by the feeder" cannot be mirrored or shifted.
        repeated = list(own) * math.ceil(_FEWEST_OWN / len(own))
        # These keep the model from forgetting what the examples leave out.
        rehearsed = [generated_sample(rng) for _ in repeated]
        rehearsed += rng.sample(human, min(len(human), 3 * len(repeated)))
        return repeated + [varied(sample, rng) for sample in rehearsed]

    def score(networks: Sequence[OperationBasisNetwork]) -> str:
        return f"on the examples themselves: {_outcomes(networks, own)}"

    _fit_members(model, run, samples, score, (own, len(human), str(before)))
    scores = f"{score(model.networks)}; before tuning: {before}"
    data = f"{len(own):,} examples of the user's own and generated orders, on top of {start.name}"
    data += f"; also {corpus}" if corpus else ""
    data += f"; places: {', '.join(places)}" if places else ""
    publish(run, model, arguments_in(start) | {"places": places}, data, scores)
    return scores


def _fit_members(
    model: PlacementModel,
    run: Run,
    samples: Callable[[random.Random], list[Sample]],
    score: Callable[[Sequence[OperationBasisNetwork]], str],
    data: object,
) -> None:
    recipe = run.recipe
    for member, network in enumerate(model.networks):
        seed = recipe.seed + member
        trainer: Trainer[OperationBasisNetwork, Sample] = Trainer(
            name=f"placement, member {member + 1} of {len(model.networks)}, epoch",
            epochs=recipe.epochs,
            learning_rate=recipe.learning_rate,
            seed=seed,
            batches=lambda rng: batches_by_length(samples(rng), length_of, recipe.batch_size, rng),
            loss=lambda trained, batch, _: placement_loss(
                trained, batch, trusted=bool(run.examples)
            ),
            score=lambda trained: score([trained]),
            fingerprint=run.fingerprint(seed, data),
        )
        network.load_state_dict(
            fit(network, trainer, run.checkpoint(f"placement-{seed}")).state_dict()
        )
    model.eval()


def _outcomes(networks: Sequence[OperationBasisNetwork], samples: Sequence[Sample]) -> Outcomes:
    return Outcomes.of(partial(_answer, networks), samples)


def _answer(
    networks: Sequence[OperationBasisNetwork], samples: Sequence[Sample]
) -> tuple[Tensor, Tensor, Tensor]:
    answers, _, _ = answer(
        networks, Batch.of([sample.question for sample in samples], networks[0].device)
    )
    return answers.source, answers.position, answers.chances
