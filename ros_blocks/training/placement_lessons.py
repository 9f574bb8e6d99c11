"""What the placement network trains on, and its loss."""

from __future__ import annotations

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ros_blocks.language.embedding import UNKNOWN
from ros_blocks.placement.inputs import BLOCK_WORD, Batch, Question, Units, ask
from ros_blocks.placement.network import OperationBasisNetwork
from ros_blocks.training import generated
from ros_blocks.training.examples import Example, Name, Sentence

_OPPOSITES = {"left": "right", "east": "west", "clockwise": "counterclockwise"}
_OPPOSITES |= {b: a for a, b in _OPPOSITES.items()} | {"anticlockwise": "clockwise"}
_SIDES = re.compile(r"(?:counter|anti)?clockwise|left|right|(?<!l)east|(?<!lo)west")
# "Right on top" has no mirror image, and neither has "counter clockwise" word by word.
_NO_MIRROR = re.compile(
    r"(?<!the )(?<!its )\bright (on|next|above|below|under\w*|beside|between|up against|in|behind|to the)\b"
    r"|(counter|anti) clock|upright|\b(o clock|[lcjsz] shape)"
)


@dataclass(frozen=True)
class Lesson:
    question: Question
    source: int
    target: np.ndarray
    """x, y, z and yaw."""


def lesson_of(example: Example, sentence: Sentence) -> Lesson:
    block_of = {block.label: block for block in example.scene.blocks}
    parts = [block_of.get(part.label) if isinstance(part, Name) else part for part in sentence]
    return Lesson(
        ask(parts or ["."], example.scene, example.flat),
        example.scene.blocks.index(example.block),
        np.array([*Units.of(example.scene).to_lengths(example.to), example.yaw], np.float32),
    )


def generated_lesson(rng: random.Random) -> Lesson:
    pattern, example = generated.random_order(rng)
    return lesson_of(example, generated.sentence_of(generated.politely(pattern), rng))


def varied(lesson: Lesson, rng: random.Random) -> Lesson:
    """The same lesson, perhaps mirrored, with a few words lost and as a camera might see it."""
    words, blocks, target = lesson.question.words, lesson.question.blocks, lesson.target
    if rng.random() < 0.5 and not _NO_MIRROR.search(" ".join(words)):
        words = tuple(_SIDES.sub(lambda side: _OPPOSITES[side[0]], word) for word in words)
        blocks, target = blocks * np.float32([1, -1, 1, 1, -1]), target * np.float32([1, -1, 1, -1])
    words = tuple(word if word == BLOCK_WORD else noisy(word, rng) for word in words)
    if rng.random() < 0.15:
        noise = np.random.default_rng(rng.getrandbits(32)).normal(size=blocks.shape)
        blocks = blocks + (noise * (0.02, 0.02, 0.01, 0, 0.015)).astype(np.float32)
    question = replace(lesson.question, words=words, blocks=blocks)
    return Lesson(question, lesson.source, target)


def noisy(word: str, rng: random.Random) -> str:
    draw = rng.random()
    if draw < 0.015:
        return UNKNOWN
    return misspelt(word, rng) if draw < 0.04 else word


def misspelt(word: str, rng: random.Random) -> str:
    """Drops, doubles, swaps or changes a letter after the first."""
    if len(word) < 4 or not word.isalpha():
        return word
    at = rng.randrange(1, len(word) - 1)
    a, b = word[at : at + 2]
    return word[:at] + rng.choice([b, a, a + a + b, b + a, rng.choice("aeioust") + b]) + word[at + 2 :]


def placement_loss(network: OperationBasisNetwork, lessons: Sequence[Lesson]) -> Tensor:
    device = network.basis.device
    batch = Batch.of([lesson.question for lesson in lessons], device)
    source = torch.tensor([lesson.source for lesson in lessons], device=device)
    target = torch.as_tensor(np.stack([lesson.target for lesson in lessons]), device=device)
    encoding = network.encode(batch)
    candidates = network.propose(batch, encoding, source)

    miss = ((candidates.position - target[:, None, :3]).square().sum(-1) + 1e-4).sqrt()
    log_density = candidates.log_weight - miss / candidates.spread - 2 * candidates.spread.log()
    # Some crowd-written sentences are simply wrong; a flat floor keeps them from steering.
    place = -torch.logaddexp(log_density.logsumexp(1), miss.new_tensor(math.log(1e-4)))

    turn = torch.sin(2 * (candidates.yaw - target[:, 3, None, None])).abs() / 2
    yaw_density = (candidates.yaw_log_weight - 3 * torch.log1p(turn / 0.05)).logsumexp(-1)
    yaw = -(log_density.softmax(1).detach() * yaw_density).sum(1)

    # Unnamed arguments must rank in the first few before the place's loss can reach them.
    reach = (batch.position - target[:, None, :3]).norm(dim=-1)
    close = -2 * (reach - 1.2).clamp(min=0) * ~batch.named
    argument = -(candidates.argument_logits.log_softmax(1) + close).logsumexp(1)
    return (place + 0.5 * yaw + 0.3 * argument).mean() + cross_entropy(encoding.source_logits, source)
