"""Subscribes to the camera with whatever QoS it offers, and says how well clouds arrive."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from tf2_msgs.msg import TFMessage

from ros_blocks.io.images import ImageSource, info_topic_of, plain_topic
from ros_blocks.io.settings import CAMERA_SETTINGS
from ros_blocks.io.shots import ImageJoiner, Shot, StampWatch
from ros_blocks.nodes import transforms
from ros_blocks.nodes.base import ERROR, OK, WARN, BlocksNode
from ros_blocks.nodes.environment import is_fast_dds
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
    if is_fast_dds(os.environ)
    else "Default middleware drops large messages: raise its buffers, or use depth_image."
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
        self.senders: set[str] = set()
        node.every(0.2, self._match)

    @property
    def mismatched(self) -> bool:
        """Only an override can cause this."""
        return self._policies[0] and any(
            qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in self.offered
        )

    def _match(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        self.offered = [one.qos_profile for one in publishers]
        self.senders = {one.node_name for one in publishers}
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
        self._stamps, self._stuck = StampWatch(), ""
        source = ImageSource(settings.depth_image, settings.color_image, settings.depth_scale)
        self._joiner = ImageJoiner(bool(settings.color_image), source)
        if not settings.depth_image:
            self._main = MatchedSubscription(
                node, PointCloud2, settings.points, lambda points: self._take(Shot.of(points))
            )
            return
        if not settings.camera_info:
            raise InputError("depth_image needs camera_info, the topic of its intrinsics")
        topics = {role: getattr(settings, role) for role in CAMERA_SETTINGS[1:]}
        if settings.color_image:
            # One CameraInfo for both images would show nothing of whether they are registered.
            if (beside := info_topic_of(settings.color_image)) != settings.camera_info:
                topics["color_info"] = beside
            on_fixed = partial(self._join, "tf_static")
            node.create_subscription(TFMessage, "/tf_static", on_fixed, transforms.KEPT)
        self._main, *_ = [
            MatchedSubscription(node, kind_of(role, topic), topic, partial(self._join, role))
            for role, topic in topics.items()
            if topic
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
        if self._stuck:
            return ERROR, self._stuck, {"topic": topic}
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
        if trouble := self._joiner.trouble():
            return f"{trouble}."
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
        patience = self._node.settings.stale_after
        self._stuck = self._stamps.trouble(shot.stamp, self._node.now(), patience)
        # Our own player repeats a bag on purpose, and a paused camera may share its topic.
        self._stuck *= "player" not in self._main.senders
        self._on_shot(replace(shot, decode=partial(_refuse, self._stuck)) if self._stuck else shot)


def kind_of(role: str, topic: str) -> Any:
    """The type of a camera's topic. image_transport's names tell which are compressed."""
    if role.endswith("image"):
        return Image if topic == plain_topic(topic) else CompressedImage
    return PointCloud2 if role == "points" else CameraInfo


def _refuse(why: str) -> Cloud:
    raise InputError(why)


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
