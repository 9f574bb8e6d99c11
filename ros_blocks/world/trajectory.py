"""The joints' positions over time, for one move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ros_blocks.world.pose import rounded

Joints = tuple[float, ...]
PATH_TOLERANCE = 0.1
"""In radians. A controller is told to give up on a joint that is this far from its path."""


@dataclass(frozen=True)
class Segment:
    """Follow the positions, and then set the gripper. Times are in seconds from its own start."""

    name: str
    times: tuple[float, ...]
    positions: tuple[Joints, ...]
    gripper_closed: bool

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "times": rounded(self.times),
            "positions": list(map(rounded, self.positions)),
            "gripper_closed": self.gripper_closed,
        }


@dataclass(frozen=True)
class Trajectory:
    joint_names: tuple[str, ...]
    segments: tuple[Segment, ...]

    @property
    def start(self) -> Joints:
        return self.segments[0].positions[0]

    @property
    def end(self) -> Joints:
        return self.segments[-1].positions[-1]

    def to_json(self) -> dict[str, Any]:
        segments = [segment.to_json() for segment in self.segments]
        return {"joint_names": list(self.joint_names), "segments": segments}
