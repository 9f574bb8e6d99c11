"""What the placement network trains on, and its loss."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ros_blocks.grounding.placer import Parts
from ros_blocks.inference.networks.placement import geometry
from ros_blocks.inference.networks.placement.batch import Batch
from ros_blocks.inference.networks.placement.network import OperationBasisNetwork
from ros_blocks.inference.questions import Units, ask
from ros_blocks.training import building, generated
from ros_blocks.training.examples import Example, Name, Sample, Sentence


def sample_of(example: Example, sentence: Sentence) -> Sample:
    block_of = {block.label: block for block in example.scene.blocks}
    parts = [block_of.get(part.label) if isinstance(part, Name) else part for part in sentence]
    return sample_from(example, parts)


def sample_from(example: Example, parts: Parts) -> Sample:
    return Sample(
        ask(parts or ["."], example.scene, example.flat),
        example.scene.blocks.index(example.block),
        np.array([*Units.of(example.scene).to_lengths(example.to), example.yaw], np.float32),
    )


def generated_sample(rng: random.Random) -> Sample:
    pattern, example = generated.random_order(rng)
    return sample_of(example, generated.sentence_of(generated.politely(pattern), rng))


def building_sample(examples: Sequence[Example], rng: random.Random) -> Sample:
    """A generated order, on the table of one of `examples`."""
    pattern, example = building.random_order(examples, rng)
    return sample_of(example, generated.sentence_of(pattern, rng))


def placement_loss(
    network: OperationBasisNetwork, samples: Sequence[Sample], trusted: bool = False
) -> Tensor:
    """`trusted` samples are learned however wrong they seem."""
    device = network.device
    batch = Batch.of([sample.question for sample in samples], device)
    source = torch.tensor([sample.source for sample in samples], device=device)
    target = torch.as_tensor(np.stack([sample.target for sample in samples]), device=device)
    encoding = network.encode(batch)
    candidates = network.propose(batch, encoding, source)

    miss = ((candidates.position - target[:, None, :3]).square().sum(-1) + 1e-4).sqrt()
    log_density = candidates.log_weight - miss / candidates.spread - 2 * candidates.spread.log()
    # Some crowd-written sentences are simply wrong; a flat floor keeps them from steering.
    floor = miss.new_tensor(-math.inf if trusted else math.log(1e-4))
    place = -torch.logaddexp(log_density.logsumexp(1), floor)

    turn = torch.sin(2 * (candidates.yaw - target[:, 3, None, None])).abs() / 2
    yaw_density = (candidates.yaw_log_weight - 3 * torch.log1p(turn / 0.05)).logsumexp(-1)
    yaw = -(log_density.softmax(1).detach() * yaw_density).sum(1)

    # Unnamed arguments must rank in the first few before the place's loss can reach them.
    reach = (batch.position - target[:, None, :3]).norm(dim=-1)
    close = -2 * (reach - 1.2).clamp(min=0) * ~batch.named
    argument = -(candidates.argument_logits.log_softmax(1) + close).logsumexp(1)

    # The words alone must foretell the offset from each named block. Without this, a network
    # learns to continue whatever structure it sees, and overlooks "slightly to the right".
    offset = batch.offsets_to(target[:, :3], source)
    wording = geometry.surprise(offset, network.wording_head(encoding.said)) * batch.named
    total = place + 0.5 * yaw + 0.3 * argument + 0.25 * wording.sum(1)
    return total.mean() + cross_entropy(encoding.source_logits, source)
