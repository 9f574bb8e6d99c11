"""What planning may do, and how much of it."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal
from ros_blocks.world.robot import Robot

MOST_BLOCKS = 250
"""That one Goal may place."""


@dataclass(frozen=True)
class Limits:
    robot: Robot
    movable: frozenset[int]
    """The ids of the blocks that may be moved."""
    misplaced: frozenset[int] = frozenset()
    """Those that must be, whatever the Goal says of them."""
    seconds: float = math.inf
    started: float = field(default_factory=time.monotonic)

    def check_time(self) -> None:
        if time.monotonic() > self.started + self.seconds:
            raise Refusal.because(Cause.TOO_SLOW, "goal", figures=(self.seconds,))


def check_count(blocks: int) -> None:
    if blocks > MOST_BLOCKS:
        raise Refusal.because(Cause.TOO_MANY, "blocks", figures=(blocks, MOST_BLOCKS))
