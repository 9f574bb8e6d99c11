"""The one way to run a network: arrays in, arrays out.

A definition is a torch module whose graphs are methods that take tensors and give a tuple of them.
Its `examples(size)` gives each graph's inputs, with every axis that may vary depending on `size`.
A CPU runs their export in ONNX Runtime, and never imports torch. A GPU runs the module itself.
"""

from __future__ import annotations

import logging
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from ros_blocks.inference.cache import Exported
from ros_blocks.inference.devices import Device, GpuFull, choose_device
from ros_blocks.inference.session import ExportError
from ros_blocks.inference.tokens import Pieces
from ros_blocks.inference.weights import Source, arguments_in, weights_file
from ros_blocks.io.settings import Settings

_log = logging.getLogger("ros_blocks")


class Runtime(Protocol):
    def run(self, graph: str, inputs: Sequence[np.ndarray]) -> list[np.ndarray]: ...

    def pieces(self) -> Pieces: ...


class Network:
    """`definition` is "module:Class", and `name` that of its weights, if it has any of ours.

    `base` is where to find its pretrained part, if not under the name that the weights give.
    """

    def __init__(self, definition: str, name: str, settings: Settings, base: str = "") -> None:
        weights = weights_file(name, settings.models) if name else None
        self.arguments = arguments_in(weights) if weights else {}
        if base:
            self.arguments["base"] = base
        self._source, self._cache = Source(definition, weights, self.arguments), settings.cache
        self._start(choose_device(settings.device))

    @cached_property
    def pieces(self) -> Pieces:
        """Of a network that stands on a pretrained encoder."""
        return self._runtime.pieces()

    def run(self, graph: str, *inputs: np.ndarray) -> list[np.ndarray]:
        try:
            return self._runtime.run(graph, inputs)
        except GpuFull:
            self._leave_the_gpu()
            return self._runtime.run(graph, inputs)

    def _start(self, device: Device) -> None:
        self.device = device
        if device == "cpu":
            try:
                self._runtime: Runtime = Exported(self._source, self._cache)
                return
            # A user's own encoder may hold an operation that ONNX lacks.
            except ExportError as error:
                _log.warning("%s; torch runs it instead, more slowly", error)
        from ros_blocks.inference.torch_runtime import InTorch

        try:
            self._runtime = InTorch(self._source, device)
        except GpuFull:
            self._leave_the_gpu()

    def _leave_the_gpu(self) -> None:
        warnings.warn("the GPU is out of memory, so the CPU is used from now on", stacklevel=2)
        self._start(Device("cpu"))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Along the last axis. SciPy's would add a fifth of a second to every start."""
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)
