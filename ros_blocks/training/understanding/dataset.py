"""What semantic understanding trains on, and its loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ros_blocks.inference.networks.understanding import Understanding
from ros_blocks.language.hints import hints_for
from ros_blocks.language.labels import Action
from ros_blocks.language.words import split_words
from ros_blocks.training.alfred_data import Demonstration

_NO_STEP = -1


@dataclass(frozen=True)
class Sample:
    words: tuple[str, ...]
    action: Action
    arguments: tuple[int, int, int]
    """The rows of the arguments of the step before, this step and the one after."""


def samples_of(demonstration: Demonstration, arguments: Sequence[str]) -> list[Sample]:
    """One for each step of each wording."""
    rows = [_NO_STEP, *(arguments.index(one) for _, one in demonstration.subtasks), _NO_STEP]
    return [
        Sample(split_words(text) or (".",), action, (rows[step], rows[step + 1], rows[step + 2]))
        for wording in demonstration.wordings
        for step, (text, (action, _)) in enumerate(
            zip(wording[1:], demonstration.subtasks, strict=True)
        )
    ]


def loss_of(network: Understanding, samples: Sequence[Sample]) -> Tensor:
    def wrong(logits: Tensor, answers: Sequence[int]) -> Tensor:
        targets = torch.tensor(answers, device=network.device)
        return cross_entropy(logits, targets, ignore_index=_NO_STEP, reduction="sum")

    passages = [sample.words for sample in samples]
    vectors = network.encode(passages, [hints_for(words, ()) for words in passages])
    verdicts = network.of_steps(vectors)
    before, own, after = zip(*(sample.arguments for sample in samples), strict=True)
    of_before, of_after = network.neighbours_head(vectors).chunk(2, 1)
    total = (
        wrong(verdicts.action, [sample.action for sample in samples])
        + 0.7 * wrong(verdicts.argument, own)
        + 0.15 * (wrong(of_before, before) + wrong(of_after, after))
    )
    return total / len(samples)
