"""Trains the learned follower, or its baseline, to imitate the expert."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss, one_hot
from torch.nn.utils.rnn import pad_sequence

from ros_blocks.inference.hub import DEFAULT_VISION_BASE
from ros_blocks.inference.networks.words import tensors
from ros_blocks.language.words import split_words
from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.nsif.agent import vision_of
from ros_blocks.research.nsif.choices import Primitive, Task
from ros_blocks.research.nsif.network import PolicyNetwork
from ros_blocks.research.nsif.tasks import SEEN, wording_of
from ros_blocks.training.cards import publish
from ros_blocks.training.loop import Trainer, batches_by_length, fit
from ros_blocks.training.policy.demonstrations import Demonstration, demonstrations
from ros_blocks.training.recipe import Run

_DEMONSTRATIONS, _HELD_OUT = 300, 10
# In an epoch, each demonstration is worded anew this many times, and perhaps mirrored.
_WORDINGS = 4


@dataclass(frozen=True, eq=False)
class Sample:
    task: Task
    shown: Demonstration
    features: Tensor


def train_policy(planner: Planner, run: Run) -> str:
    recipe, symbolic = run.recipe, run.model == "policy"
    folder = run.out / "checkpoints" / "demonstrations"
    shown = demonstrations(planner, folder, recipe.limit or _DEMONSTRATIONS, recipe.seed)
    vision = vision_of(planner.settings)

    def seen_both_ways(views: np.ndarray) -> list[Tensor]:
        found = (vision.run("features", views[:, :, ::way].copy())[0] for way in (1, -1))
        return tensors(found, planner.device)

    features = {one: seen_both_ways(one.views) for one in shown}

    def samples(some: Sequence[Demonstration], rng: random.Random) -> list[Sample]:
        return [
            Sample(_task(one, rng), one, rng.choice(features[one])) for one in [*some] * _WORDINGS
        ]

    held_out = samples(shown[::_HELD_OUT], random.Random(0))
    train = [one for row, one in enumerate(shown) if row % _HELD_OUT] or shown
    vocabulary = sorted({w for one in samples(train, random.Random(0)) for w in one.task.words})
    trainer: Trainer[PolicyNetwork, Sample] = Trainer(
        f"{run.model}, epoch",
        recipe.epochs,
        recipe.learning_rate,
        recipe.seed,
        lambda rng: batches_by_length(
            samples(train, rng), lambda one: len(one.features), recipe.batch_size, rng
        ),
        lambda network, batch, _: _imitate(network, batch)[0],
        lambda network: _score(network, held_out),
        run.fingerprint(recipe.seed, len(shown), symbolic),
        plain_adam=True,
    )
    torch.manual_seed(recipe.seed)
    network = PolicyNetwork(vocabulary, symbolic).to(planner.device)
    seen = torch.cat([some for one in train for some in features[one]])
    network.feature_mean[:], network.feature_spread[:] = seen.mean(0), seen.std(0) + 0.1
    network = fit(network, trainer, run.checkpoint(run.model))
    decisions = sum(len(one.views) for one in train)
    base = planner.settings.vision_base or DEFAULT_VISION_BASE
    data = f"{len(train)} simulated demonstrations ({decisions:,} decisions) with generated "
    scores = _score(network, held_out)
    shape = {"vocabulary": vocabulary, "symbolic": symbolic}
    publish(run, network, shape, f"{data}wordings, on {base}", scores)
    return scores


def _task(shown: Demonstration, rng: random.Random) -> Task:
    """The views keep their colours, since they are only to show whether a cube is there."""
    labels = dict(enumerate(rng.sample(SEEN.colours, len(SEEN.colours)), 1))
    arguments = (labels[one] for goal in shown.goals for one in (goal.moved, *goal.anchors))
    return Task(split_words(wording_of(shown.goals, labels, SEEN, rng)), tuple(arguments))


def _imitate(network: PolicyNetwork, batch: Sequence[Sample]) -> tuple[Tensor, Tensor]:
    """The loss, and whether each sample's decisions are all the expert's."""
    features = pad_sequence([sample.features for sample in batch])
    device = features.device
    targets = [torch.tensor(_targets(sample), device=device) for sample in batch]
    lengths = torch.tensor([len(some) for some in targets], device=device)
    state = network.begin([sample.task for sample in batch])
    loss, right = features.new_zeros(()), torch.ones_like(lengths, dtype=torch.bool)
    before = torch.zeros_like(lengths)
    # It must work both with the true subtask and with its own updater's.
    is_told = network.training and bool(torch.rand(()) < 0.5)
    for time, (seen, wanted) in enumerate(zip(features, pad_sequence(targets), strict=True)):
        subtask, primitive, label = wanted.unbind(1)
        told = one_hot(subtask, state.subtask.shape[1]).float()
        state, outputs = network.step(state, seen, told if is_told else None)
        shares = torch.stack([(time + 1) / lengths, subtask / state.last_subtask], 1)
        losses = cross_entropy(outputs.primitive, primitive, reduction="none")
        losses = losses + 5 * mse_loss(outputs.progress, shares, reduction="none").sum(1)
        agrees = outputs.primitive.argmax(1) == primitive
        if network.symbolic:
            shift = 1 + (subtask - before).clamp(-1, 1)
            losses = losses + 2 * cross_entropy(outputs.shift, shift, reduction="none")
            agrees &= state.subtask.argmax(1) == subtask
        else:
            labels = network.word_embedding.spelt([SEEN.colours] * len(batch))
            scores = network.label_scores(outputs.wanted, labels)
            losses = losses + cross_entropy(scores, label, ignore_index=-1, reduction="none")
            agrees &= (scores.argmax(1) == label) | (label < 0)
        loss = loss + losses[time < lengths].sum()
        right &= agrees | (time >= lengths)
        state, before = replace(state, primitive=primitive), subtask
        if network.training:
            state = replace(state, subtask=told)
    return loss / lengths.sum(), right


def _targets(sample: Sample) -> list[tuple[int, int, int]]:
    """For each decision: the subtask, the primitive, and the row of the label, or -1."""
    arguments, selects = sample.task.arguments, (Primitive.PICK, Primitive.PUT)
    return [
        (subtask, primitive, SEEN.colours.index(arguments[subtask]) if primitive in selects else -1)
        for subtask, primitive in zip(sample.shown.subtasks, sample.shown.primitives, strict=True)
    ]


@torch.no_grad()
def _score(network: PolicyNetwork, held_out: Sequence[Sample]) -> str:
    share = _imitate(network, held_out)[1].float().mean()
    return f"held-out demonstrations with every decision right: {share:.1%}"
