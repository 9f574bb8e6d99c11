"""Trains the parser, on generated messages, the Blocks corpus and IGLU."""

from __future__ import annotations

import math
import os
import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad
from torch.utils.data import DataLoader, Dataset

from ros_blocks.inference.networks.parser import ParserNetwork
from ros_blocks.inference.networks.words import tensors
from ros_blocks.inference.tokens import Pieces
from ros_blocks.inference.torch_runtime import load_weights
from ros_blocks.inference.weights import arguments_in
from ros_blocks.language.derivation import SYMBOLS
from ros_blocks.training.cards import publish
from ros_blocks.training.corpus import Corpus, Marked
from ros_blocks.training.language.dataset import PADDING, Sample, arrays_of
from ros_blocks.training.language.generated import generated_sample, worded
from ros_blocks.training.language.grammar import HELD_OUT, draw
from ros_blocks.training.language.human import human_sample
from ros_blocks.training.language.iglu import Iglu
from ros_blocks.training.loop import Trainer, batches_by_length, fit
from ros_blocks.training.recipe import Run
from ros_blocks.world.errors import InputError

# An epoch draws this many samples anew, in chunks that are each sorted into batches.
_SAMPLES, _CHUNK = 12_288, 3072
_FROM_BLOCKS, _FROM_IGLU = 0.13, 0.12
Batch = list[np.ndarray]


@dataclass(frozen=True)
class _Epoch(Dataset):
    """A chunk has its own seed, so that the samples do not depend on which process draws them."""

    marked: Marked
    iglu: Iglu
    pieces: Pieces
    batch_size: int
    chunk: int
    seeds: Sequence[float]

    def __len__(self) -> int:
        return len(self.seeds) * math.ceil(self.chunk / self.batch_size)

    def __getitem__(self, chunk: int) -> list[Batch]:
        rng, size = random.Random(self.seeds[chunk]), self.batch_size
        samples = [self._sample(rng) for _ in range(self.chunk)]
        batches = batches_by_length(samples, self._cost, size, rng)
        return [arrays_of(batch, self.pieces) for batch in batches]

    def __iter__(self) -> Iterator[Batch]:
        # One core cannot draw samples as fast as a GPU takes them.
        workers = min(len(os.sched_getaffinity(0)) - 1, 12) * torch.cuda.is_available()
        chunks = range(len(self.seeds))
        for chunk in DataLoader(self, None, sampler=chunks, num_workers=workers, collate_fn=list):
            yield from chunk

    def _cost(self, sample: Sample) -> int:
        return self.pieces.length_of(sample.words) + len(sample.steps) // 4

    def _sample(self, rng: random.Random) -> Sample:
        chance, sample = rng.random(), None
        if chance < _FROM_BLOCKS:
            sample = human_sample(*rng.choice(self.marked), rng)
        elif chance < _FROM_BLOCKS + _FROM_IGLU:
            sample = worded(*self.iglu.draw(rng), rng)
        return sample or generated_sample(rng)


def train_parser(folder: Path, base: str, run: Run, device: str) -> str:
    """Returns its scores on held-out sentences."""
    recipe, rng = run.recipe, random.Random(0)
    corpus, iglu = Corpus.read(folder, ("v1", "v2", "blank"), recipe.limit), Iglu.read(folder)
    torch.manual_seed(recipe.seed)
    shape = {"symbols": SYMBOLS, "rank": recipe.adapter_rank or 0, "layers": recipe.layers or 0}
    network, origin = None, []
    if run.start:
        network = cast(ParserNetwork, load_weights(run.start, ParserNetwork, device))
        stored = arguments_in(run.start)
        if stored["symbols"] != list(SYMBOLS):
            raise InputError(f"{run.start} has other symbols than the grammar; leave out --start")
        base, shape = stored["base"], {name: stored[name] for name in shape}
        origin = [zlib.crc32(run.start.read_bytes())]
    network = network or ParserNetwork(base, **shape).to(device)  # type: ignore[arg-type]
    # On a CPU, the fused kernel's gradient takes a fifth of the time.
    network.base.model.set_attn_implementation("eager")
    in_bfloat16 = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    pieces, chunk = network.base.pieces, min(recipe.limit or _CHUNK, _CHUNK)
    dev = {
        "held-out sentences": [worded(*draw(HELD_OUT, rng), rng) for _ in range(600)],
        "Blocks v2 dev": [human_sample(*pair, rng) for pair in corpus.dev["v2"][::3]],
    }

    def epoch(rng: random.Random) -> _Epoch:
        seeds = [rng.random() for _ in range(max((recipe.limit or _SAMPLES) // chunk, 1))]
        return _Epoch(corpus.train, iglu, pieces, recipe.batch_size, chunk, seeds)

    def loss(trained: ParserNetwork, batch: Sequence[np.ndarray], _done: float) -> Tensor:
        with torch.autocast(device, torch.bfloat16, in_bfloat16):
            return loss_of(trained, batch)[0]

    def score(trained: ParserNetwork) -> str:
        shares = {name: _exact(trained, some[: recipe.limit]) for name, some in dev.items()}
        return "whole program right: " + ", ".join(f"{k} {v:.1%}" for k, v in shares.items())

    trainer: Trainer[ParserNetwork, np.ndarray] = Trainer(
        "parser, epoch",
        recipe.epochs,
        recipe.learning_rate,
        recipe.seed,
        epoch,
        loss,
        score,
        run.fingerprint(recipe.seed, base, len(corpus.train), SYMBOLS, *origin),
        plain_adam=not shape["rank"],
        warm_up=recipe.warm_up or 0.02,
    )
    network = fit(network, trainer, run.checkpoint("parser"))
    if run.start and run.keep:
        first = load_weights(run.start, ParserNetwork, device)
        with torch.no_grad():
            for trained, started in zip(network.parameters(), first.parameters(), strict=True):
                trained.lerp_(started, run.keep)
    data = f"{corpus}, IGLU train ({len(iglu.orders):,} orders) and generated sentences, on {base}"
    signature, scores = network.base.signature if shape["rank"] else None, score(network)
    publish(run, network, {"base": base, **shape, "signature": signature}, data, scores)
    return scores


def loss_of(network: ParserNetwork, batch: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
    """The loss, and for each sample whether every step's best choice is right."""
    *given, counts = tensors(batch, network.base.model.device)
    tags, called_for, last, answers, may_copy, *inputs = given
    shares = torch.diag(1 / counts.clamp(min=1)).repeat_interleave(counts, 1)
    tagged, evoked, *memory = network.encode(*inputs, shares)
    copied = may_copy / may_copy.sum(2, keepdim=True).clamp(min=1)
    symbols, words, _ = network.decode(last, pad(copied, (0, 0, 1, -1)), *memory)
    copies = may_copy.any(2)
    copying = words.float().log_softmax(2).masked_fill(~may_copy, -1e4).logsumexp(2) * copies
    # Nothing says which word calls for a symbol, so the surest one answers for them all.
    evoked = evoked.float().masked_fill(tags[..., None] == PADDING, -1e4).logsumexp(1)
    total = (
        cross_entropy(symbols.mT, answers, ignore_index=PADDING, reduction="sum")
        - copying.sum()
        + 0.5 * cross_entropy(tagged.mT, tags, ignore_index=PADDING, reduction="sum")
        + 0.3 * binary_cross_entropy_with_logits(evoked, called_for, reduction="sum")
    )
    is_right = (symbols.argmax(2) == answers) & ((copying > -0.7) | ~copies)
    return total / len(tags), (is_right | (answers == PADDING)).all(1)


@torch.no_grad()
def _exact(network: ParserNetwork, samples: Sequence[Sample | None]) -> float:
    some = [sample for sample in samples if sample]
    batches = batches_by_length(some, lambda one: len(one.words), 64, random.Random(0))
    right = [loss_of(network, arrays_of(batch, network.base.pieces))[1].sum() for batch in batches]
    return float(sum(right)) / max(len(some), 1)
