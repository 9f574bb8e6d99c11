"""What the driver needs of an arm, whichever way it is commanded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ros_blocks.execution.watch import Thing
from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import Route, Waypoint
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene
from ros_blocks.world.shapes import Shape
from ros_blocks.world.trajectory import Segment

Grip = Callable[[Waypoint, Sequence[Waypoint]], None]
"""Sets the gripper as a waypoint says. It is also given the waypoints that follow."""


@dataclass(frozen=True)
class Errand:
    route: Route
    then_rest: bool
    closed: bool | None
    """The gripper at the start. None if that is not known."""
    carries: bool
    shape: Shape
    """Of the block."""
    scene: Scene | None
    settings: Settings


class Controller(Protocol):
    def joints(self) -> np.ndarray | None:
        """Of the chain. None if they are stale."""

    def follow(self, segment: Segment) -> None: ...

    def outcome(self) -> str | None:
        """Of the last segment: None while it runs, empty once done, and else why it failed."""

    def cancel(self) -> None: ...

    def grip(self, closed: bool) -> None: ...


class Stuck(Exception):
    """The arm does not follow."""

    def __init__(self, waypoint: str, lag: float) -> None:
        super().__init__(f'the arm stays {1000 * lag:.0f} mm short of "{waypoint}"')
        self.waypoint = waypoint


class Motion(Protocol):
    @property
    def done(self) -> bool: ...

    @property
    def is_open(self) -> bool:
        """The fingers were told to open, and have had the time to."""

    @property
    def is_closed(self) -> bool: ...

    @property
    def ahead(self) -> Route:
        """The waypoints that it has yet to reach."""

    def tick(self, now: float, tool: Pose) -> None:
        """Raises Stuck or InputError. After `halt`, it goes on from where the arm is."""

    def halt(self, tool: Pose | None) -> None: ...

    def keep_still(self) -> None:
        """Called on each tick for a while after `halt`."""

    def hits(self, things: Sequence[Thing], margin: float) -> list[Thing]:
        """Those that the rest of it would come within `margin` of. They are in the output frame."""


class Mover(Protocol):
    def as_commanded(self, tool: Pose, shape: Shape) -> Pose:
        """The pose of tool_frame as a Move would give it: z down, and the fingers along y."""

    def motion(self, tool: Pose, errand: Errand, grip: Grip) -> Motion:
        """Raises InputError if the arm must not go that way."""
