"""Trains semantic understanding: first the encoder and its heads, then the context over steps."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ros_blocks.inference.networks.understanding import TaskContext, Understanding
from ros_blocks.language.labels import Action, Meaning
from ros_blocks.language.words import split_words
from ros_blocks.training.alfred_data import Demonstration, read_demonstrations
from ros_blocks.training.cards import publish
from ros_blocks.training.corpus import Corpus, Marked
from ros_blocks.training.language.dataset import Sample, StepLabels, Word, loss_of
from ros_blocks.training.language.generated import generated_sample
from ros_blocks.training.language.human import human_sample
from ros_blocks.training.language.tasks import read_task, vectors_of
from ros_blocks.training.loop import Trainer, batches_by_length, fit
from ros_blocks.training.recipe import Run

# An epoch's samples. Each epoch draws its own, so few are seen twice.
_GENERATED, _FROM_BLOCKS, _FROM_ALFRED = 18_000, 3_500, 7_000
# One of ALFRED's train demonstrations in this many is kept out, to choose on.
_HELD_OUT = 25
_CONTEXT_EPOCHS, _HIDDEN_STEPS = 12, 0.25
_NEVER_DESCRIBING = frozenset(
    "the and then to of on in from with up down pick take grab put place set move carry bring turn "
    "go walk next inside into onto off , .".split()
)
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
    corpus = (
        None if recipe.alfred_only else Corpus.read(folder, ("v1", "v2", "blank"), recipe.limit)
    )
    steps = [sample for one in train for sample in _step_samples(one, arguments)]
    random.Random(recipe.seed).shuffle(steps)

    def batches(rng: random.Random) -> list[list[Sample]]:
        samples = _mixed(steps, corpus.train, recipe.limit, rng) if corpus else list(steps)
        return batches_by_length(
            samples, lambda one: network.base.pieces.length_of(one.texts), recipe.batch_size, rng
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
        run.fingerprint(recipe.seed, base, len(steps), arguments),
        plain_adam=not recipe.adapter_rank,
        warm_up=recipe.warm_up or 0.02,
    )
    network = fit(network, trainer, run.checkpoint("understanding"))
    _fit_context(network, train, held_out, run, trainer.fingerprint)
    scores = "; ".join(_score(network, held_out, context) for context in (False, True))
    data = f"ALFRED train ({len(steps):,} steps)"
    data += f", {corpus} and generated sentences" if corpus else ""
    shape = {"base": base, "arguments": arguments, "rank": recipe.adapter_rank or 0}
    publish(run, network, shape | {"signature": signature}, f"{data}, on {base}", scores)
    return scores


def _step_samples(demonstration: Demonstration, arguments: list[str]) -> list[Sample]:
    rows = [-1, *(arguments.index(argument) for _, argument in demonstration.subtasks), -1]
    return [
        Sample(
            list(map(_word_of_a_step, split_words(text) or (".",))),
            [StepLabels(action, arguments=(rows[step + 1], rows[step], rows[step + 2]))],
        )
        for wording in demonstration.wordings
        for step, (text, (action, _)) in enumerate(
            zip(wording[1:], demonstration.subtasks, strict=True)
        )
    ]


def _word_of_a_step(word: str) -> Word:
    """With no labels at all, a sentence that sounds like ALFRED's would be marked at random."""
    return Word(word, meaning=Meaning.NONE if word in _NEVER_DESCRIBING else None)


def _mixed(
    steps: Sequence[Sample], marked: Marked, limit: int | None, rng: random.Random
) -> list[Sample]:
    human = [
        human_sample(*pair, rng) for pair in rng.sample(marked, min(_FROM_BLOCKS, len(marked)))
    ]
    return [
        *(generated_sample(rng) for _ in range(min(_GENERATED, limit or _GENERATED))),
        *(sample for sample in human if sample),
        *rng.sample(steps, min(_FROM_ALFRED, len(steps))),
    ]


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

    counts = torch.cat([answers[:, 0] for _, _, answers in tasks]).bincount(minlength=len(Action))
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
