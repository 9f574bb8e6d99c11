"""Replays a network's operations without Python, for inference on a CPU.

On one sentence, Python between the operations takes nearly as long as they do. torch.jit is
deprecated, but its successors need a compiler and a minute at each start. Where it fails, or
changes the answers, the network runs as it is written.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

Inputs = Sequence[Tensor]


class Traced:
    """Call it as `network`, which takes tensors and gives a tuple of them.

    A trace keeps the branches that `example` took. `other` must differ from it in every size
    that may vary, so that one which was taken for a constant shows.
    """

    def __init__(self, network: nn.Module, example: Inputs, other: Inputs) -> None:
        self._network = network
        self._trace = _checked_trace(network, example, other) if example[0].is_cpu else None

    @property
    def is_traced(self) -> bool:
        return self._trace is not None

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return _replay(self._trace, inputs) if self._trace else self._network(*inputs)


def _replay(trace: Callable[..., Any], inputs: Inputs) -> tuple[Tensor, ...]:
    # The optimiser would stall on each new length of sentence.
    with torch.jit.optimized_execution(False):
        return trace(*inputs)


def _checked_trace(network: nn.Module, example: Inputs, other: Inputs) -> Any:
    try:
        with warnings.catch_warnings(), torch.inference_mode(False), torch.no_grad():
            warnings.simplefilter("ignore")
            copies = tuple(tensor.clone() for tensor in example)
            trace = torch.jit.trace(network, copies, check_trace=False)
        with torch.inference_mode():
            torch.testing.assert_close(_replay(trace, other), network(*other), atol=1e-4, rtol=0)
    # What cannot be traced raises errors of many kinds.
    except Exception:
        return None
    return trace
