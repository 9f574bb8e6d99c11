"""Chooses where the networks run."""

from __future__ import annotations

import ctypes
import warnings
from functools import cache

from ros_blocks.world.errors import InputError, first_line

NO_DRIVER = "no NVIDIA driver is installed"


class Device(str):
    """A torch device's name, which needs no torch."""

    @property
    def type(self) -> str:
        return self.partition(":")[0]


class GpuFull(MemoryError):
    """Another program has filled the GPU."""


def choose_device(name: str) -> Device:
    """`name` is auto, cpu or cuda."""
    if name == "cpu":
        return Device("cpu")
    if not (fault := cuda_fault()):
        return Device("cuda")
    if name == "cuda":
        raise InputError(f"device is cuda, but {fault}; use device cpu or auto")
    if fault != NO_DRIVER:
        warnings.warn(f"the CPU is used, since {fault}", stacklevel=1)
    return Device("cpu")


@cache
def cuda_fault() -> str:
    """Why CUDA cannot run a network here, or nothing."""
    try:
        # Without this, a robot that has no GPU would wait seconds for torch to say so.
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return NO_DRIVER
    import torch

    if not torch.version.cuda:
        return f"torch {torch.__version__} is a build without CUDA"
    try:
        # A GPU can be "available" and yet too old or too new for this build's kernels.
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"CUDA failed a small operation ({first_line(error)})"
    return ""
