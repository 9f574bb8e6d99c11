"""Exports a network's graphs to ONNX, and checks each against the network itself."""

from __future__ import annotations

import io
import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.encoder import OnABase
from ros_blocks.inference.networks.words import tensors
from ros_blocks.inference.quantising import quantise
from ros_blocks.inference.session import PIECES, ExportError, Session, session_options
from ros_blocks.inference.torch_runtime import InTorch
from ros_blocks.inference.weights import Source
from ros_blocks.world.errors import first_line

# A graph is traced at one size and checked at another, so a size that was taken as fixed shows.
_TRACED, _CHECKED = 6, 9
# Shares of an output's length. The shipped encoder's states are about 0.04 off in 8 bits.
_WITHIN, _ROUNDED_WITHIN = 0.01, 0.2


class _Graph(nn.Module):
    def __init__(self, module: nn.Module, name: str) -> None:
        super().__init__()
        self.module, self._name = module, name

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return getattr(self.module, self._name)(*inputs)


def export(source: Source, folder: Path) -> None:
    network, name = InTorch(source, "cpu"), source.definition.partition(":")[2]
    logging.getLogger("ros_blocks").warning("preparing %s for this CPU, which is done once", name)
    examples = network.module.examples(_CHECKED)
    wanted = {graph: network.run(graph, inputs) for graph, inputs in examples.items()}
    rounded = False
    if isinstance(network.module, OnABase):
        # The pieces' vectors are half of an encoder's memory, and need no more precision.
        network.module.base.model.get_input_embeddings().half()
        (folder / PIECES).write_text(json.dumps(network.pieces().stored))
        rounded = bool(network.module.in_int8)
        for part in network.module.in_int8:
            quantise(network.module.get_submodule(part))
    for graph, inputs in examples.items():
        path = folder / f"{graph}.ort"
        try:
            _optimise(_traced(network.module, graph, inputs), path)
            for ours, theirs in zip(Session(path).run(inputs), wanted[graph], strict=True):
                _check(ours, theirs, _ROUNDED_WITHIN if rounded else _WITHIN)
        # The exporter and ONNX Runtime raise errors of many unrelated kinds.
        except Exception as error:
            raise ExportError(f"{name} cannot be exported to ONNX ({first_line(error)})") from error


def _check(ours: np.ndarray, theirs: np.ndarray, within: float) -> None:
    error = np.linalg.norm(np.subtract(ours, theirs, dtype=float))
    if ours.shape != theirs.shape or not error <= within * (0.1 + np.linalg.norm(theirs)):
        raise ValueError("its answers differ from torch's")


def _traced(module: Any, graph: str, larger: Sequence[np.ndarray]) -> bytes:
    inputs, file = module.examples(_TRACED)[graph], io.BytesIO()
    varying = {
        f"x{row}": np.flatnonzero(np.not_equal(one.shape, other.shape)).tolist()
        for row, (one, other) in enumerate(zip(inputs, larger, strict=True))
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The newer exporter took a minute for one placement network, and fixed its LSTM's length.
        torch.onnx.export(
            _Graph(module, graph).eval(),
            tuple(tensors(inputs, "cpu")),
            file,  # type: ignore[arg-type]
            input_names=list(varying),
            dynamic_axes=varying,
            opset_version=20,
            dynamo=False,
        )
    return file.getvalue()


def _optimise(model: bytes, path: Path) -> None:
    options = session_options()
    # The level above this one lays weights out for one kind of processor.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
