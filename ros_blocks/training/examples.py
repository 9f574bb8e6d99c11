"""One instruction with its scene and the move that was meant."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ros_blocks.inference.questions import Question
from ros_blocks.world.pose import Vector
from ros_blocks.world.scene import Block, Scene


@dataclass(frozen=True)
class Example:
    scene: Scene
    instruction: str
    block: Block
    to: Vector
    yaw: float
    flat: bool = False


@dataclass(frozen=True)
class Name:
    """Words of a sentence that name a block; `label` is that block's."""

    label: str
    words: tuple[str, ...]


Sentence = tuple[str | Name, ...]


@dataclass(frozen=True)
class Sample:
    """An example as the placement network reads it."""

    question: Question
    source: int
    target: np.ndarray
    """x, y, z and yaw."""
