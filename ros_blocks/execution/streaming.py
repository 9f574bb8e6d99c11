"""Turns waypoints into a stream of poses that keeps to the speed limits."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import Waypoint
from ros_blocks.world.pose import Pose, vector

# Seconds from rest to full speed.
_RAMP = 0.25
# The stream waits for an arm that is further behind than this, in metres.
_MOST_LEAD = 0.03
# Seconds: an arm that gets no further for this long is stuck, and a longer tick is a hiccup.
_PATIENCE, _LONGEST_TICK = 3.0, 0.1
# A turn counts as the arc that it makes at this radius, in metres.
_RADIUS = 0.05
# A support may be a little higher than it was measured: so far, in metres, and after so long.
_TOUCH, _TOUCH_TIME = 0.004, 0.3
# Seconds from where TF last had the tool to where the arm can stand.
_MOMENT = 0.04
_PRECISE = ("grasp", "lower", "release", "hover")


class Hardware(Protocol):
    def aim(self, pose: Pose) -> None:
        """Sends the tool's next pose."""

    def grip(self, closed: bool) -> None: ...


class Stuck(Exception):
    """The arm does not follow."""

    def __init__(self, waypoint: str, lag: float) -> None:
        super().__init__(f'the arm stays {1000 * lag:.0f} mm short of "{waypoint}"')
        self.waypoint = waypoint


class Motion:
    """From `start`, through each waypoint in turn. `closed` is None if the gripper is unknown."""

    def __init__(
        self,
        start: Pose,
        waypoints: Iterable[Waypoint],
        closed: bool | None,
        aim: Callable[[Pose], None],
        grip: Callable[[Waypoint, Sequence[Waypoint]], None],
        settings: Settings,
    ) -> None:
        self.setpoint, self.closed = start, closed
        self._waypoints = deque(waypoints)
        self._aim, self._grip, self._settings = aim, grip, settings
        self._from, self._covered, self._speed = start, 0.0, 0.0
        self._now: float | None = None
        self._waited = self._gripping = 0.0

    @property
    def done(self) -> bool:
        return not self._waypoints and self._gripping <= 0

    @property
    def is_open(self) -> bool:
        """The fingers were told to open, and have had the time to."""
        return self.closed is False and self._gripping <= 0

    def tick(self, now: float, tool: Pose) -> None:
        """`tool` is where the arm is."""
        passed = 0.0 if self._now is None else min(max(now - self._now, 0), _LONGEST_TICK)
        self._now = now
        if self._gripping > 0:
            self._gripping -= passed
        elif self._waypoints:
            self._go_on(self._waypoints[0], tool, passed)
        self._aim(self.setpoint)

    def stopping_pose(self, tool: Pose) -> Pose:
        """`tool` is a moment old, and an arm that was sent there would lurch back."""
        way = np.subtract(self.setpoint.position, tool.position)
        if (lag := float(np.linalg.norm(way))) < self._speed * _MOMENT:
            return self.setpoint
        ahead = tool.position + way * self._speed * _MOMENT / max(lag, 1e-9)
        return Pose(vector(ahead), tool.orientation)

    def _go_on(self, waypoint: Waypoint, tool: Pose, passed: float) -> None:
        limit, end = self._settings.max_speed, waypoint.pose
        turn = (self._from.rotation.inv() * end.rotation).as_rotvec()
        length = max(
            math.dist(self._from.position, end.position),
            float(np.linalg.norm(turn)) * limit / self._settings.max_turn_speed,
        )
        lag = _apart(tool, self.setpoint)
        within = self._settings.arm_tolerance * (1 if waypoint.name in _PRECISE else 2)
        if waypoint.name in ("lower", "release") and self._waited > _TOUCH_TIME:
            within = max(within, _TOUCH)
        if self._covered < length and lag < _MOST_LEAD:
            braking = math.sqrt(2 * limit / _RAMP * (length - self._covered))
            self._speed = min(self._speed + limit / _RAMP * passed, limit, braking)
            self._covered = min(length, self._covered + self._speed * passed)
            share = self._covered / length
            self.setpoint = Pose.from_rotation(
                np.add(self._from.position, share * np.subtract(end.position, self._from.position)),
                self._from.rotation * Rotation.from_rotvec(share * turn),
            )
            self._waited = 0
        elif self._covered >= length and lag <= within:
            self._waypoints.popleft()
            self._from, self._covered, self._speed, self._waited = end, 0.0, 0.0, 0.0
            if waypoint.gripper_closed is not self.closed:
                self._grip(waypoint, tuple(self._waypoints))
                self.closed, self._gripping = waypoint.gripper_closed, self._settings.gripper_time
        else:
            self._speed, self._waited = 0.0, self._waited + passed
            if self._waited > _PATIENCE:
                raise Stuck(waypoint.name, lag)


def _apart(a: Pose, b: Pose) -> float:
    """In metres."""
    cosine = min(1.0, abs(float(np.dot(a.orientation, b.orientation))))
    return max(math.dist(a.position, b.position), _RADIUS * 2 * math.acos(cosine))
