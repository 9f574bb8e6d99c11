"""What passes between the executor and whatever moves the arm."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from ros_blocks.motion.waypoints import Route
from ros_blocks.world.plan import Plan

STARTED, DONE, FAILED, ABORTED = REPORTS = "started", "done", "failed", "aborted"
"""What a controller may say of a command."""


@dataclass(frozen=True)
class MoveCommand:
    """One move, as a controller gets it. With no waypoints, it parks the arm of our arm node."""

    id: str
    frame_id: str
    block: int
    block_size: float
    waypoints: Route
    whole: Route = ()
    """The move's, of which the learned follower sends a part at a time."""
    keeps_a_block: bool = False
    """It ends with a block in the air, which a controller that knows only two poses would drop."""

    @property
    def goes_on(self) -> bool:
        """Whether it starts with the block already in the gripper."""
        return bool(self.waypoints) and self.waypoints[0].gripper_closed

    @property
    def ends_closed(self) -> bool:
        return bool(self.waypoints) and self.waypoints[-1].gripper_closed


@dataclass(frozen=True)
class Feedback:
    """How far an instruction has got. Steps count from 1, and progress runs from 0 to 1."""

    step: int
    steps: int
    progress: float
    message: str


class CommandSink(Protocol):
    """Where the executor's decisions go."""

    def send(self, command: MoveCommand) -> None: ...

    def withdraw(self, command: MoveCommand) -> None: ...

    def finish(self, job: str, outcome: Plan) -> None:
        """Called once for each job. `outcome` is ok only if the camera saw every move made."""
