"""The training loop that every model shares: seeded, with progress, and resumable."""

from __future__ import annotations

import copy
import json
import math
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from tqdm import tqdm

from ros_blocks.io.files import write_whole
from ros_blocks.training.optimiser import Optimiser
from ros_blocks.world.errors import InputError

Item = TypeVar("Item")
Drawn = TypeVar("Drawn", covariant=True)
Trained = TypeVar("Trained", bound=nn.Module)


class Batches(Protocol[Drawn]):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Sequence[Drawn]]: ...


@dataclass(frozen=True)
class Trainer(Generic[Trained, Item]):
    """What a network is to learn, and for how long."""

    name: str
    epochs: int
    learning_rate: float
    seed: int
    batches: Callable[[random.Random], Batches[Item]]
    loss: Callable[[Trained, Sequence[Item], float], Tensor]
    """Is also given the share of the run that is done."""
    score: Callable[[Trained], str]
    fingerprint: str
    """Differs between runs that must not share a checkpoint."""
    plain_adam: bool = False
    """No orthogonalised steps and no weight decay."""
    warm_up: float = 0.02
    """The share of the run over which the rate rises."""


def batches_by_length(
    items: list[Item], length: Callable[[Item], int], size: int, rng: random.Random
) -> list[list[Item]]:
    """Shuffled batches of sentences of like length, so that little of the work is padding."""
    rng.shuffle(items)
    items.sort(key=lambda item: length(item) + rng.uniform(0, 2))
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    rng.shuffle(batches)
    return batches


def fit(network: Trained, trainer: Trainer[Trained, Item], checkpoint: Path) -> Trained:
    """Trains `network`, from `checkpoint` if there is one.

    Returns a running mean of its weights.
    """
    averaged = copy.deepcopy(network).eval().requires_grad_(False)
    # Gradients that have all but died would otherwise slow a CPU down many times.
    torch.set_flush_denormal(True)
    optimiser = Optimiser(network, trainer.plain_adam)
    state = _State(network, averaged, optimiser, trainer.fingerprint)
    first_epoch = state.load(checkpoint) if checkpoint.exists() else 0
    for epoch in range(first_epoch, trainer.epochs):
        # Seeding each epoch makes a resumed run the same as one that never stopped.
        torch.manual_seed(trainer.seed * 1000 + epoch)
        batches = trainer.batches(random.Random(trainer.seed * 1000 + epoch))
        title = f"{trainer.name} {epoch + 1}/{trainer.epochs}"
        network.train()
        total = 0.0
        for index, batch in enumerate(tqdm(batches, title, leave=False, disable=None)):
            done = (epoch + (index + 1) / len(batches)) / trainer.epochs
            for group in optimiser.param_groups:
                group["lr"] = trainer.learning_rate * _schedule(done, trainer.warm_up)
            loss = trainer.loss(network, batch, done)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
            optimiser.step()
            total += loss.item()
            steps = epoch * len(batches) + index
            with torch.no_grad():
                for mean, latest in zip(averaged.parameters(), network.parameters(), strict=True):
                    if latest.requires_grad:
                        mean.lerp_(latest, max(0.001, 10 / (steps + 10)))
        for kept, buffer in zip(averaged.buffers(), network.buffers(), strict=True):
            kept.copy_(buffer)
        state.save(checkpoint, epoch + 1)
        print(
            f"{title}: loss {total / len(batches):.3f}; {trainer.score(averaged)}", file=sys.stderr
        )
    return averaged


def _schedule(done: float, warm_up: float) -> float:
    """A warm-up, then a cosine down to a twentieth."""
    return min(1.0, done / warm_up) * (0.05 + 0.95 * (1 + math.cos(math.pi * done)) / 2)


@dataclass(frozen=True)
class _State:
    """A checkpoint's content, kept as safetensors so that loading one runs no code."""

    network: nn.Module
    averaged: nn.Module
    optimiser: torch.optim.Optimizer
    fingerprint: str

    def save(self, path: Path, epochs_done: int) -> None:
        groups = {"network": self.network.state_dict(), "averaged": self.averaged.state_dict()}
        groups |= {
            str(row): moments for row, moments in self.optimiser.state_dict()["state"].items()
        }
        tensors = {
            f"{group}/{name}": tensor.detach().cpu().contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        header = json.dumps({"epochs_done": epochs_done, "fingerprint": self.fingerprint})
        write_whole(path, safetensors.torch.save(tensors, {"checkpoint": header}))

    def load(self, path: Path) -> int:
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safetensors.safe_open(path, "pt") as file:
                header = json.loads(file.metadata()["checkpoint"])
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged; delete it to start that model again") from error
        if header["fingerprint"] != self.fingerprint:
            raise InputError(
                f"{path} is from a run with other settings or data; delete it, or give another "
                "--out"
            )
        for key, tensor in safetensors.torch.load_file(path).items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor
        self.network.load_state_dict(groups.pop("network"))
        self.averaged.load_state_dict(groups.pop("averaged"))
        moments = {int(row): tensors for row, tensors in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        return int(header["epochs_done"])
