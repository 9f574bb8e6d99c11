"""A small TF buffer, for bags and for the nodes alike.

tf2_ros is in no install without ROS, and on Humble its Python buffer outlasts a jump back in time.
"""

from __future__ import annotations

import bisect
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose

HISTORY = 10.0
_ROUNDING = 1e-6
# In seconds: TF that only runs late is nearer than this.
_LATE = 1.0


class MissingTransform(InputError):
    """TF does not join two frames at the time asked for. It may do so later."""


@dataclass
class _Link:
    parent: str
    static: bool
    stamps: list[float] = field(default_factory=list)
    poses: list[Pose] = field(default_factory=list)

    def at(self, stamp: float, child: str) -> Pose:
        # As in tf2, a stamp of zero asks for the newest.
        if self.static or stamp == 0:
            return self.poses[-1]
        first, last = self.stamps[0], self.stamps[-1]
        if not first - _ROUNDING <= stamp <= last + _ROUNDING:
            apart = max(first - stamp, stamp - last)
            clocks = f"; TF has stopped, or its clock and the camera's are {apart:.1f} s apart"
            raise MissingTransform(
                f"{self.parent} to {child} is known from {first:.3f} to {last:.3f} s, "
                f"and the cloud is stamped {stamp:.3f} s{clocks * (apart > _LATE)}"
            )
        after = min(bisect.bisect_left(self.stamps, stamp), len(self.stamps) - 1)
        if after == 0 or self.stamps[after] <= stamp:
            return self.poses[after]
        start, end = self.poses[after - 1 : after + 1]
        share = (stamp - self.stamps[after - 1]) / (self.stamps[after] - self.stamps[after - 1])
        turn = Rotation.from_rotvec(share * (start.rotation.inv() * end.rotation).as_rotvec())
        position = np.add(start.position, share * np.subtract(end.position, start.position))
        return Pose.from_rotation(position, start.rotation * turn)


class TransformBuffer:
    """Interpolates between the transforms that it was given, and never extrapolates."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, parent: str, child: str, stamp: float, pose: Pose, static: bool) -> None:
        """Ignores a transform that is not one, as tf2 does."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if not pose.is_valid or parent == child:
            return
        link = self._links.get(child)
        if (
            link is None
            or static
            or link.static
            or link.parent != parent
            or stamp < link.stamps[-1] - HISTORY
        ):
            link = self._links[child] = _Link(parent, static)
        place = bisect.bisect_right(link.stamps, stamp)
        link.stamps.insert(place, stamp)
        link.poses.insert(place, pose)
        expired = bisect.bisect_left(link.stamps, link.stamps[-1] - HISTORY)
        del link.stamps[:expired], link.poses[:expired]

    def forget_motion(self) -> None:
        self._links = {child: link for child, link in self._links.items() if link.static}

    def lookup(self, target: str, source: str, stamp: float) -> Pose:
        """The pose of `source` in `target`."""
        up, down = self._ancestry(source), self._ancestry(target)
        shared = next((frame for frame in up if frame in down), None)
        if shared is None:
            known = sorted({*self._links, *(link.parent for link in self._links.values())})
            raise MissingTransform(
                f"TF does not join them; it has {', '.join(known[:20]) or 'no frames at all'}"
            )
        source_in_shared = self._through(up[: up.index(shared)], stamp)
        return self._through(down[: down.index(shared)], stamp).inverse() @ source_in_shared

    def root_of(self, frame: str, beneath: str) -> str:
        """The topmost frame above `frame` that is not also above `beneath`, or is it."""
        shared = self._ancestry(beneath)
        return [frame, *(one for one in self._ancestry(frame) if one not in shared)][-1]

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame.lstrip("/")]
        while frames[-1] in self._links and self._links[frames[-1]].parent not in frames:
            frames.append(self._links[frames[-1]].parent)
        return frames

    def _through(self, frames: list[str], stamp: float) -> Pose:
        pose = Pose()
        for frame in frames:
            pose = self._links[frame].at(stamp, frame) @ pose
        return pose
