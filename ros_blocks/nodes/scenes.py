"""Carries Scenes between nodes.

The `scene` topic knows only cubes, and its message cannot change. So once a Scene has more to say,
each is also published whole, as JSON, and our own nodes then follow that topic alone.
"""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Header, String

from ros_blocks import msg
from ros_blocks.nodes import messages
from ros_blocks.nodes.base import LATCHED
from ros_blocks.world.scene import Scene

# Seconds without a whole Scene, after which `scene` counts again: its publisher may be a new one.
_SILENCE = 1.0


class ScenePublisher:
    def __init__(self, node: Node) -> None:
        self._clock, self._has_more = node.get_clock(), False
        self._cubes = node.create_publisher(msg.Scene, "scene", LATCHED)
        self._whole = node.create_publisher(String, "scene_json", 1)

    def publish(self, scene: Scene, header: Header) -> None:
        self._has_more |= any(block.extent or block.maybe for block in scene.blocks)
        if self._has_more:
            self._whole.publish(String(data=json.dumps(scene.to_json())))
        message = messages.scene_message(scene, header)
        message.made = self._clock.now().to_msg()
        self._cubes.publish(message)


class _Paced(ReentrantCallbackGroup):
    """Leaves a subscription out of the executor's wait for a time after each message."""

    def __init__(self, period: float) -> None:
        super().__init__()
        self._period, self._due = period, -math.inf

    def can_execute(self, _entity: object) -> bool:
        return time.monotonic() >= self._due

    def ending_execution(self, _entity: object) -> None:
        self._due = time.monotonic() + self._period


def subscribe(
    node: Node, take: Callable[[msg.Scene | String], None], qos: QoSProfile | int, period: float = 0
) -> None:
    """`messages.scene_of` reads what `take` is given. `period` is the least time between them."""
    whole_at, groups = -math.inf, [_Paced(period) if period else None for _ in range(2)]

    def on_whole(message: String) -> None:
        nonlocal whole_at
        whole_at = time.monotonic()
        take(message)

    def on_cubes(message: msg.Scene) -> None:
        if time.monotonic() - whole_at > _SILENCE:
            take(message)

    node.create_subscription(String, "scene_json", on_whole, 1, callback_group=groups[0])
    node.create_subscription(msg.Scene, "scene", on_cubes, qos, callback_group=groups[1])
