"""Builds a network in torch: to run it on a GPU, to export it, or to train it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.torch
import torch

from ros_blocks.inference.devices import GpuFull
from ros_blocks.inference.networks.adapters import merge_adapters
from ros_blocks.inference.networks.words import tensors
from ros_blocks.inference.tokens import Pieces
from ros_blocks.inference.weights import WEIGHTS_FORMAT, Source, arguments_in, reading
from ros_blocks.io.files import write_whole
from ros_blocks.world.errors import InputError

Module = TypeVar("Module", bound=torch.nn.Module)


class InTorch:
    def __init__(self, source: Source, device: str) -> None:
        self._device = device
        home, _, name = source.definition.partition(":")
        build, base = getattr(import_module(home), name), source.arguments.get("base", "")
        with _watching_memory():
            if source.weights:
                self.module = load_weights(source.weights, build, device, base)
            else:
                self.module = build(**source.arguments).to(device).eval()
        merge_adapters(self.module.requires_grad_(False))

    @torch.no_grad()
    def run(self, graph: str, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        with _watching_memory():
            outputs = getattr(self.module, graph)(*tensors(inputs, self._device))
            return [output.cpu().numpy() for output in outputs]

    def pieces(self) -> Pieces:
        return self.module.base.pieces


@contextmanager
def _watching_memory() -> Iterator[None]:
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise GpuFull from error


def save_weights(path: Path, network: torch.nn.Module, arguments: Mapping[str, Any]) -> None:
    """Stores a network with the `arguments` that build it. Half precision halves the file."""
    stored = {
        name: (value.half() if value.dim() > 1 else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    header = json.dumps({"format": WEIGHTS_FORMAT, "arguments": arguments})
    write_whole(path, safetensors.torch.save(stored, {"ros_blocks": header}))


def load_weights(
    path: Path, build: Callable[..., Module], device: torch.device | str, base: str = ""
) -> Module:
    """`base` is where to find the pretrained encoder, if not under the name that is stored."""
    arguments = arguments_in(path) | ({"base": base} if base else {})
    with reading(path):
        network = build(**arguments)
        network.load_state_dict(safetensors.torch.load_file(path))
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise InputError(f"{path} is damaged: some of its weights are not finite")
    return network.to(device).eval()
