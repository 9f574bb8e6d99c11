"""Subscribes to the camera with whatever QoS it offers, and says how well clouds arrive."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from ros_blocks.io.shots import ImageJoiner, Shot
from ros_blocks.nodes import transforms
from ros_blocks.nodes.base import ERROR, OK, WARN, BlocksNode
from ros_blocks.nodes.reception import Reception
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose
from ros_blocks.world.transforms import MissingTransform

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

_MEND = (
    'Default DDS drops large messages: run `eval "$(ros-blocks env)"` in the shell that starts the '
    "camera driver, or use depth_image."
)
_TOO_MANY_LOST = 0.1


class MatchedSubscription:
    """Reliable if every publisher is, and latched if every publisher is."""

    def __init__(
        self, node: BlocksNode, kind: Any, topic: str, callback: Callable[[Any], None]
    ) -> None:
        self._node = node
        # We mend a mismatch ourselves, so rclpy's warning about it would only mislead.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscribe = partial(
            node.create_subscription, kind, topic, callback, event_callbacks=events
        )
        self._policies = node.settings.qos != "best_effort", False
        self._subscription = self._subscribe(self._profile())
        self.topic: str = self._subscription.topic_name
        self.offered: list[Any] = []
        node.every(0.2, self._match)

    @property
    def mismatched(self) -> bool:
        """Only an override can cause this."""
        return self._policies[0] and any(
            qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in self.offered
        )

    def _match(self) -> None:
        self.offered = [
            info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)
        ]
        reliable = self._policies[0]
        if self._node.settings.qos == "auto":
            reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in self.offered)
        latched = reliable and all(
            qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in self.offered
        )
        if self.offered and (reliable, latched) != self._policies:
            self._policies = reliable, latched
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._subscribe(self._profile())

    def _profile(self) -> QoSProfile:
        reliable, latched = self._policies
        return QoSProfile(
            depth=2,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )


class CameraInput:
    """Calls `on_shot` with each cloud, or each depth image joined with its colour."""

    def __init__(self, node: BlocksNode, on_shot: Callable[[Shot], None]) -> None:
        settings = node.settings
        self._on_shot = on_shot
        self._reception = Reception()
        self._node = node
        self._arrived = time.monotonic()
        self._joiner = ImageJoiner(bool(settings.color_image))
        if not settings.depth_image:
            self._main = MatchedSubscription(
                node, PointCloud2, settings.points, lambda points: self._take(Shot.of(points))
            )
            return
        if not settings.camera_info:
            raise InputError("depth_image needs camera_info, the topic of its intrinsics")
        self._main, *_ = [
            MatchedSubscription(node, kind, getattr(settings, role), partial(self._join, role))
            for role, kind in (
                ("depth_image", Image),
                ("color_image", Image),
                ("camera_info", CameraInfo),
            )
            if getattr(settings, role)
        ]

    @property
    def offered(self) -> list[Any]:
        """The QoS of each of the camera's publishers."""
        return self._main.offered

    @property
    def silent(self) -> bool:
        return time.monotonic() - self._arrived > self._node.settings.stale_after

    def health(self) -> tuple[bytes, str, dict[str, str]]:
        topic, lost = self._main.topic, self._reception.share_lost
        if self.silent:
            return ERROR, self._why_silent(), {"topic": topic}
        figures = {
            "topic": topic,
            "clouds a second": f"{self._reception.rate:.1f}",
            "lost": f"{lost:.0%}",
        }
        if lost > _TOO_MANY_LOST:
            return WARN, f"{lost:.0%} of the clouds on {topic} are being lost. {_MEND}", figures
        return (
            (OK if self._reception.count else WARN),
            "receiving" if self._reception.count else f"waiting for {topic}",
            figures,
        )

    def _why_silent(self) -> str:
        topic = self._main.topic
        if not self._main.offered:
            return (
                f"nothing publishes {topic}. Start the camera, or name its topic in the settings."
            )
        if self._main.mismatched:
            return f"{topic} is best effort, and qos is reliable. Set qos to auto."
        if lacking := self._joiner.lacking():
            return (
                f"depth images arrive, but no {lacking} goes with them. Check that topic and its "
                "stamps."
            )
        return (
            f"no cloud arrives on {topic}: the camera has stopped, or its clouds are being lost. "
            f"{_MEND}"
        )

    def _join(self, role: str, message: Any) -> None:
        if shot := self._joiner.add(role, message):
            self._take(shot)

    def _take(self, shot: Shot) -> None:
        self._arrived = time.monotonic()
        self._reception.note(shot.stamp, self._arrived)
        self._on_shot(shot)


class NewestCloud:
    """Call it for the newest cloud that TF can place, with its frame's pose in the output frame."""

    def __init__(self, node: BlocksNode) -> None:
        self._target = node.settings.target_frame
        self._lookup = transforms.listen(node) if self._target else None
        self._shots: deque[Shot] = deque(maxlen=4 if self._target else 1)
        CameraInput(node, self._shots.append)

    def __call__(self) -> tuple[Cloud, Pose]:
        for shot in reversed(self._shots.copy()):
            with suppress(MissingTransform):
                pose = self._lookup and shot.pose_in(self._target, self._lookup)
                return shot.decode(), pose or Pose()
        raise InputError("no cloud has come that TF can place")
