"""An instruction that is being carried out, and one command of it."""

from __future__ import annotations

import math
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ros_blocks.execution.commands import MoveCommand
from ros_blocks.execution.progress import Progress
from ros_blocks.io.settings import Settings
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Move, Plan
from ros_blocks.world.scene import Block


@dataclass
class Job:
    """With no moves, it only parks the arm."""

    plan: Plan
    progress: Progress
    live_settings: Callable[[], Settings]
    """A zone or a limit that is changed during the job holds for its next move."""
    taken_up: bool
    """Our arm node or a reporting controller is at work on it."""
    goal: Goal
    """What must hold at the end, however the moves turn out."""
    put_back: Block | None = None
    """The arm parks before any move, and must leave this block like so."""
    is_done: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    sent: Counter[int] = field(default_factory=Counter)
    replans: int = 0
    unseen: set[int] = field(default_factory=set)
    """The ids of blocks that were put where the camera cannot see them."""

    def __post_init__(self) -> None:
        self.moves = self.plan.moves
        """The Plan's, until the Goal is planned again."""

    @property
    def outcome(self) -> Plan:
        """Once the Goal holds."""
        hidden = [b.name for b in self.progress.scene.blocks if b.id in self.unseen and b.inferred]
        notes = [f"it was planned again {self.replans} times"] * (self.replans > 1)
        notes += ["it was planned again once"] * (self.replans == 1)
        notes += [f"the move of {name} could not be confirmed, as it is hidden" for name in hidden]
        return replace(self.plan, message="; ".join([self.plan.message, *notes]))

    @property
    def settings(self) -> Settings:
        return self.live_settings()


@dataclass
class Attempt:
    step: int
    move: Move | None
    """None while the arm parks."""
    command: MoveCommand
    sent_at: float
    deadline: float
    trouble: str
    """Why the job fails if nothing more comes of this attempt."""
    report: str = ""
    finished_at: float = math.inf
