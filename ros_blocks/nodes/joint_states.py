"""The joints' positions by name, now or a moment ago."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from ros_blocks.io.point_fields import seconds_of
from ros_blocks.nodes.base import BlocksNode

# Seconds. A joint that has not been heard of for this long is stale.
_AGE = 0.3
_KEPT = 500


class JointStates:
    """An arm and its gripper often publish apart, each with only its own joints."""

    def __init__(self, node: BlocksNode) -> None:
        self._node = node
        self._heard: dict[str, float] = {}
        self._past: dict[str, deque[tuple[float, float]]] = defaultdict(lambda: deque(maxlen=_KEPT))
        topic = node.settings.joint_states
        node.create_subscription(JointState, topic, self._on_state, qos_profile_sensor_data)

    def newest(self, names: Sequence[str]) -> np.ndarray | None:
        """None if any is stale. That goes by our own clock, since a driver's may be another."""
        now = self._node.now()
        if not all(abs(now - self._heard.get(name, math.inf)) <= _AGE for name in names):
            return None
        return np.array([self._past[name][-1][1] for name in names])

    def at(self, names: Sequence[str], stamp: float) -> np.ndarray | None:
        """Any thread may ask. Outside the times that are kept, it gives the nearest."""
        if not all(name in self._heard for name in names):
            return None
        return np.array([np.interp(stamp, *np.array(self._past[name].copy()).T) for name in names])

    def _on_state(self, state: JointState) -> None:
        stamp, now = seconds_of(state.header.stamp), self._node.now()
        for name, position in zip(state.name, state.position, strict=False):
            if math.isfinite(position):
                past = self._past[name]
                if past and stamp < past[-1][0]:
                    past = self._past[name] = deque([(stamp, position)], _KEPT)
                past.append((stamp, position))
                self._heard[name] = now
