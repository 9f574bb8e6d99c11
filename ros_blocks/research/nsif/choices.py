"""What passes between the follower and whatever chooses its primitives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

DECODER = 512
"""The width of what the policy carries from one decision to the next."""


class Primitive(IntEnum):
    PICK = 0
    """Grasp the selected block, and lift it."""
    PUT = 1
    """Set it down by the selected block, and go to rest."""
    RELEASE = 2
    """Open a gripper that holds nothing, and go to rest."""
    STOP = 3


@dataclass(frozen=True)
class Task:
    """An instruction as subtasks: a pick and a put for each move, and then one to stop."""

    words: tuple[str, ...]
    arguments: tuple[str, ...]
    """The label of the block that each pick takes, and that each put goes by."""


@dataclass(frozen=True, eq=False)
class Observation:
    view: np.ndarray
    """Of the place where the last primitive was to leave its block."""
    labels: Sequence[str]
    """Of the blocks to select among."""


@dataclass(frozen=True)
class Choice:
    primitive: Primitive
    label: str
    """Of the selected block. Empty for a primitive that needs none."""
    subtask: int = 0
    time_share: float = 0.0
    done_share: float = 0.0


Chooser = Callable[[Observation], Choice]
Policy = Callable[[Task], Chooser]
