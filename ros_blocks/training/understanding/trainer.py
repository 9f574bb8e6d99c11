"""Trains semantic understanding: first the encoder and its heads, then the context over steps."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ros_blocks.inference.networks.understanding import ACTIONS, TaskContext, Understanding
from ros_blocks.training.alfred_data import Demonstration, read_demonstrations
from ros_blocks.training.cards import publish
from ros_blocks.training.loop import Trainer, batches_by_length, fit
from ros_blocks.training.recipe import Run
from ros_blocks.training.understanding.dataset import Sample, loss_of, samples_of
from ros_blocks.training.understanding.tasks import read_task, vectors_of

# One of ALFRED's train demonstrations in this many is kept out, to choose on.
_HELD_OUT = 25
_CONTEXT_EPOCHS, _HIDDEN_STEPS = 12, 0.25
Task = tuple[Tensor, Tensor, Tensor]
"""The vectors of a goal and its steps, their own logits, and each step's action and argument."""


def train_understanding(folder: Path, base: str, run: Run, device: str) -> str:
    """Returns the scores on the held-out part of ALFRED's train split."""
    recipe = run.recipe
    everything = read_demonstrations(folder, "train")
    arguments = sorted({argument for one in everything for _, argument in one.subtasks})
    everything = random.Random(0).sample(everything, len(everything))[: recipe.limit]
    held_out = everything[::_HELD_OUT]
    train = [one for row, one in enumerate(everything) if row % _HELD_OUT] or held_out
    steps = [sample for one in train for sample in samples_of(one, arguments)]

    def batches(rng: random.Random) -> list[list[Sample]]:
        length_of = network.base.pieces.length_of
        return batches_by_length(
            list(steps), lambda one: length_of(one.words), recipe.batch_size, rng
        )

    torch.manual_seed(recipe.seed)
    network = Understanding(base, arguments, recipe.adapter_rank or 0).to(device)
    signature = network.base.signature if recipe.adapter_rank else None
    trainer: Trainer[Understanding, Sample] = Trainer(
        "understanding, epoch",
        recipe.epochs,
        recipe.learning_rate,
        recipe.seed,
        batches,
        lambda trained, batch, _: loss_of(trained, batch),
        lambda trained: _score(trained, held_out[:60], context=False),
        # An earlier release's checkpoint has more heads, and cannot be resumed.
        run.fingerprint(recipe.seed, base, len(steps), arguments, list(network.state_dict())),
        plain_adam=not recipe.adapter_rank,
        warm_up=recipe.warm_up or 0.02,
    )
    network = fit(network, trainer, run.checkpoint("understanding"))
    _fit_context(network, train, held_out, run, trainer.fingerprint)
    scores = "; ".join(_score(network, held_out, context) for context in (False, True))
    data = f"ALFRED train ({len(steps):,} steps), on {base}"
    shape = {"base": base, "arguments": arguments, "rank": recipe.adapter_rank or 0}
    publish(run, network, shape | {"signature": signature}, data, scores)
    return scores


def _tasks(network: Understanding, demonstrations: Sequence[Demonstration]) -> list[Task]:
    vectors = vectors_of(
        network, (text for one in demonstrations for wording in one.wordings for text in wording)
    )
    tasks = []
    for one in demonstrations:
        answers = [(action, network.arguments.index(argument)) for action, argument in one.subtasks]
        for wording in one.wordings:
            task = torch.stack([vectors[text] for text in wording])
            tasks.append(
                (task, network.alone(task).detach(), torch.tensor(answers, device=task.device))
            )
    return tasks


def _fit_context(
    network: Understanding,
    train: Sequence[Demonstration],
    held_out: Sequence[Demonstration],
    run: Run,
    fingerprint: str,
) -> None:
    """The encoder is fixed by now, so each sentence is encoded once for all of the epochs."""
    tasks, dev = _tasks(network, train), _tasks(network, held_out)

    counts = torch.cat([answers[:, 0] for _, _, answers in tasks]).bincount(minlength=ACTIONS)
    # Each action is scored by itself, so a rare one must count for more than its share.
    rarity = (counts.float().mean() / counts.clamp(min=1)).sqrt()

    def loss(context: TaskContext, batch: Sequence[Task], _done: float = 0) -> Tensor:
        vectors, logits, answers = zip(*batch, strict=True)
        if context.training:
            # Crowd workers' steps are often out of line, and must then be told from the others.
            kept = [torch.rand_like(some[:, :1]) > _HIDDEN_STEPS for some in vectors]
            vectors, logits = (tuple(map(torch.mul, part, kept)) for part in (vectors, logits))
        wanted = torch.nn.utils.rnn.pad_sequence(list(answers), True, -1).flatten(0, 1)
        actions, arguments = (part.flatten(0, 1) for part in context(vectors, logits))
        weights = rarity[wanted[:, 0]].sqrt() * (wanted[:, 0] >= 0)
        of_arguments = cross_entropy(
            arguments, wanted[:, 1], ignore_index=-1, label_smoothing=0.03, reduction="none"
        )
        of_actions = cross_entropy(actions, wanted[:, 0], rarity, ignore_index=-1)
        return of_actions + of_arguments @ weights / weights.sum()

    trainer: Trainer[TaskContext, Task] = Trainer(
        "context, epoch",
        _CONTEXT_EPOCHS,
        2e-3,
        run.recipe.seed,
        lambda rng: batches_by_length(list(tasks), lambda task: len(task[0]), 64, rng),
        loss,
        lambda context: f"held-out loss {loss(context, dev):.3f}",
        fingerprint,
    )
    network.context = fit(network.context.requires_grad_(), trainer, run.checkpoint("context"))


def _score(network: Understanding, held_out: Sequence[Demonstration], context: bool) -> str:
    right = torch.cat(
        [
            torch.stack([part.argmax(1) for part in read_task(network, list(task), context)], 1)
            == answers
            for task, _, answers in _tasks(network, held_out)
        ]
    )
    action, argument = right.float().mean(0).tolist()
    how = "with context" if context else "from the step alone"
    return f"held-out ALFRED {how}: action {action:.1%}, argument {argument:.1%}"
