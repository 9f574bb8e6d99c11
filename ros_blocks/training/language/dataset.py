"""What semantic understanding trains on, and its loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ros_blocks.inference.networks.understanding import Span, Understanding
from ros_blocks.language.hints import hints_for
from ros_blocks.language.labels import Action, Link, Meaning, Relation, Role, Use

_UNKNOWN = -1


@dataclass
class Word:
    """None is a label that is not known, and not learned."""

    text: str
    link: Link | None = None
    meaning: Meaning | None = None
    role: Role | None = None
    start: bool | None = None
    use: Use | None = None


@dataclass
class StepLabels:
    action: Action
    relations: tuple[Relation, ...] = ()
    """It is one of these. Empty: not known."""
    arguments: tuple[int, int, int] = (_UNKNOWN,) * 3
    """ALFRED's: of this step, the one before and the one after."""


@dataclass(frozen=True)
class Sample:
    words: Sequence[Word]
    steps: Sequence[StepLabels]
    labels: Sequence[str] = ()
    """The names of the blocks in view."""

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    def spans(self, row: int) -> list[Span]:
        starts = [place for place, word in enumerate(self.words) if word.link or place == 0]
        return [(row, *ends) for ends in zip(starts, [*starts[1:], len(self.words)], strict=True)]


def loss_of(network: Understanding, samples: Sequence[Sample]) -> Tensor:
    passages = [sample.texts for sample in samples]
    hints = [hints_for(sample.texts, sample.labels) for sample in samples]
    states = network.encode(passages, hints)

    def wrong(logits: Tensor, answers: Sequence[int | None]) -> Tensor:
        known = [_UNKNOWN if answer is None else int(answer) for answer in answers]
        targets = torch.tensor(known, device=network.device)
        return cross_entropy(logits, targets, ignore_index=_UNKNOWN, reduction="sum")

    padding = [Word("")] * states.shape[1]
    words = [word for sample in samples for word in [*sample.words, *padding][: len(padding)]]
    tagging = sum(
        wrong(logits.flatten(0, 1), [getattr(word, head) for word in words])
        for head, logits in network.of_words(states).items()
    )
    steps = [step for sample in samples for step in sample.steps]
    vectors = network.pooled(
        states, [span for row, sample in enumerate(samples) for span in sample.spans(row)]
    )
    verdicts = network.of_steps(vectors)
    allowed = torch.tensor(
        [[not step.relations or one in step.relations for one in Relation] for step in steps],
        device=network.device,
    )
    relation = -verdicts.relation.log_softmax(1).masked_fill(~allowed, -1e4).logsumexp(1).sum()
    own, before, after = zip(*(step.arguments for step in steps), strict=True)
    of_before, of_after = network.neighbours_head(vectors).chunk(2, 1)
    total = (
        0.5 * tagging
        + relation
        + wrong(verdicts.action, [step.action for step in steps])
        + 0.7 * wrong(verdicts.argument, own)
        + 0.15 * (wrong(of_before, before) + wrong(of_after, after))
    )
    return total / len(samples)
