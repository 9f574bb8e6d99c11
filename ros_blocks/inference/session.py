"""One exported graph in ONNX Runtime."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

PIECES = "pieces.json"
"""The file of an export that holds its tokenizer. Each other file is a graph."""
RUNTIME_VERSION = onnxruntime.__version__


class ExportError(RuntimeError):
    """A network that is sound, but that ONNX cannot express."""


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # The networks are small, and a second thread would only wait for the core that perception has.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return options


class Session:
    """`model` is in ONNX Runtime's own format, and is optimised already."""

    def __init__(self, model: Path) -> None:
        options = session_options()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # Weights are then read where they lie, and those never used take no memory.
        for use in ("memory_mapped_ort_model", "ort_model_bytes_for_initializers"):
            options.add_session_config_entry(f"session.use_{use}", "1")
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        # An input that a graph does not use is not in it.
        self._rows = {one.name: int(one.name[1:]) for one in self._session.get_inputs()}

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self._session.run(None, {name: inputs[row] for name, row in self._rows.items()})
