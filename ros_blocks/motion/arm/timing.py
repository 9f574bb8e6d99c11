"""Times a path, within the joints' and the tool's speeds. Each leg starts and ends at rest."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ros_blocks.world.pose import Pose
from ros_blocks.world.trajectory import Segment

# Seconds between points.
_PERIOD = 0.1
# A minimum-jerk leg's highest speed and acceleration, were its length and its time both 1.
_PEAK_SPEED, _PEAK_ACCELERATION = 1.875, 5.78
# A URDF has no limit of acceleration. Here full speed is at least this many seconds from rest.
_RAMP = 0.4
# In radians: the tool's speed is measured over steps no longer than this.
_STEP = 0.15
Leg = Sequence[np.ndarray]


@dataclass(frozen=True)
class Timing:
    joint_speeds: np.ndarray
    tool_speed: float
    forward: Callable[[np.ndarray], Pose]

    def segment(self, name: str, legs: Sequence[Leg], gripper_closed: bool) -> Segment:
        times, positions = [0.0], [legs[0][0]]
        for leg in legs:
            seconds, points = self._timed(np.array(leg))
            times += (times[-1] + seconds).tolist()
            positions += list(points)
        rows = tuple(map(tuple, np.array(positions).tolist()))
        return Segment(name, tuple(times), rows, gripper_closed)

    def _timed(self, leg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Without its first point."""
        if len(leg) == 2:
            leg = np.linspace(leg[0], leg[1], 2 + int(np.abs(leg[1] - leg[0]).max() / _STEP))
        tool = np.array([self.forward(joints).position for joints in leg])
        by_joints = (np.abs(np.diff(leg, axis=0)) / self.joint_speeds).max(1)
        by_tool = np.linalg.norm(np.diff(tool, axis=0), axis=1) / self.tool_speed
        # At one pace throughout, which is that of the slowest step, so that no speed jumps.
        whole = (len(leg) - 1) * float(np.maximum(by_joints, by_tool).max(initial=0))
        least = max(_PEAK_SPEED * whole, math.sqrt(_PEAK_ACCELERATION * _RAMP * whole))
        count = max(math.ceil(least / _PERIOD), 1)
        share = np.arange(1, count + 1) / count
        done = share**3 * (10 - 15 * share + 6 * share**2) * (len(leg) - 1)
        points = [np.interp(done, np.arange(len(leg)), joint) for joint in leg.T]
        return share * count * _PERIOD, np.column_stack(points)
