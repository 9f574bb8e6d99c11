"""Camera messages on their way to perception: joined, and held until TF can place them.

The nodes and the bag reader share this, so a replay treats messages as the live stack does.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ros_blocks.io.images import ImageSource, cloud_of_image_messages
from ros_blocks.io.point_fields import cloud_of_message, seconds_of
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.pose import Pose
from ros_blocks.world.transforms import MissingTransform, TransformBuffer

Lookup = Callable[[str, str, float], Pose]
"""From a target frame, a source frame and a stamp to a pose. Raises MissingTransform."""
_SAME_MOMENT, _FURTHEST_APART = 0.015, 0.2


@dataclass(frozen=True)
class Shot:
    """One cloud, decoded only if it is used."""

    header: Any
    decode: Callable[[], Cloud]

    @property
    def frame_id(self) -> str:
        return str(self.header.frame_id)

    @property
    def stamp(self) -> float:
        return seconds_of(self.header.stamp)

    @classmethod
    def of(cls, points: Any) -> Shot:
        return cls(points.header, partial(cloud_of_message, points))

    def pose_in(self, target_frame: str, lookup: Lookup) -> Pose | None:
        """None where no transform is needed."""
        if not target_frame:
            return None
        if target_frame.lstrip("/") == self.frame_id.lstrip("/"):
            return Pose()
        try:
            return lookup(target_frame, self.frame_id, self.stamp)
        except MissingTransform as error:
            raise MissingTransform(
                f'no TF transform from the cloud\'s frame "{self.frame_id}" to target_frame '
                f'"{target_frame}": {error}'
            ) from None


class ImageJoiner:
    """Pairs each depth image with the colour image nearest in time, and the latest CameraInfo."""

    def __init__(self, with_colour: bool, source: ImageSource | None = None) -> None:
        self._with_colour, self._source = with_colour, source or ImageSource()
        self._info: Any = None
        self._depths: deque[Any] = deque(maxlen=3)
        self._colours: deque[Any] = deque(maxlen=6)

    def add(self, role: str, message: Any) -> Shot | None:
        """`role` is color_info, tf_static, or the name of the setting that gives the topic."""
        if role == "camera_info":
            self._info = message
        elif role == "color_info":
            self._source.colour_info = message
        elif role == "tf_static":
            add_transforms(self._source.fixed, message, static=True)
        else:
            (self._depths if role == "depth_image" else self._colours).append(message)
        for depth in reversed(self._depths if self._info is not None else ()):
            colour = min(self._colours, key=lambda image: _apart(image, depth), default=None)
            if not self._with_colour or self._goes_with(colour, depth):
                while self._depths.popleft() is not depth:
                    pass
                decode = partial(cloud_of_image_messages, depth, colour, self._info, self._source)
                return Shot(depth.header, decode)
        return None

    def lacking(self) -> str:
        """What holds up the depth images, or nothing."""
        if not self._depths:
            return ""
        return "camera_info" if self._info is None else "color_image"

    def trouble(self) -> str:
        """The same, in words."""
        if (lacking := self.lacking()) == "color_image" and self._colours:
            apart = _apart(self._colours[-1], self._depths[-1])
            return (
                f"the colour and depth images' stamps are {apart:.1f} s apart, so they do not go "
                "together; have the driver stamp both by one clock"
            )
        return lacking and f"depth images come, but no {lacking} goes with them; check that topic"

    def _goes_with(self, colour: Any, depth: Any) -> bool:
        # A nearer colour image may be on its way until the next depth image has come.
        limit = _SAME_MOMENT if depth is self._depths[-1] else _FURTHEST_APART
        return colour is not None and _apart(colour, depth) <= limit


class StampWatch:
    """A driver whose camera has hung may send its last cloud again and again."""

    def __init__(self) -> None:
        self._stamp = self._since = 0.0

    def trouble(self, stamp: float, now: float, patience: float) -> str:
        """A stamp of 0 is a driver's that gives none, and tells nothing."""
        if stamp != self._stamp or not stamp or now < self._since:
            self._stamp, self._since = stamp, now
        is_stuck = now - self._since > patience
        return f"the camera repeats the stamp {stamp:.3f}, so its cloud is stale" * is_stuck


def add_transforms(buffer: TransformBuffer, message: Any, static: bool) -> None:
    """`message` is a TFMessage."""
    for item in message.transforms:
        pose = pose_of_transform(item.transform)
        buffer.add(item.header.frame_id, item.child_frame_id, _stamp(item), pose, static)


def pose_of_transform(transform: Any) -> Pose:
    shift, turn = transform.translation, transform.rotation
    return Pose((shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w))


def _stamp(message: Any) -> float:
    return seconds_of(message.header.stamp)


def _apart(one: Any, other: Any) -> float:
    return abs(_stamp(one) - _stamp(other))
