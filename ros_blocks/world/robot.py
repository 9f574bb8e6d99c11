"""What is known of the arm and its gripper. A limit that is not given is not checked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.world.plan import Move
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.trajectory import Joints

# In metres. What hangs higher than this over a block, as a resting arm does, is not in the way.
HAND_ROOM = 0.15
# The edge that is assumed where no block has a size.
USUAL_BLOCK = 0.04
# A finger that is given no size is taken to be this wide, thick and long.
_USUAL_FINGER = (0.02, 0.01, 0.05)


class Part(NamedTuple):
    """Of the open gripper, from the centre of the block that it grasps, as seen from above."""

    middle: tuple[float, ...]
    extent: tuple[float, ...]
    lowest: float


class Arm(Protocol):
    """What a description adds to a Robot. `motion.arm` makes one."""

    def parts(self, size: float, height: float, clearance: float) -> Sequence[Part]: ...

    def yaw_at_rest(self, table: Pose) -> float: ...

    def can_work_at(self, points: np.ndarray) -> np.ndarray:
        """Roughly, for each of (K, 3) points between the fingers."""

    def handled(
        self,
        ways: Iterable[Move],
        block: Block,
        things: Sequence[Block | Obstacle],
        scene: Scene,
        robot: Robot,
    ) -> Move:
        """The first that it can make, with its trajectory from `robot.joints`. Raises Refusal."""


@dataclass(frozen=True)
class Robot:
    """As in the settings. `reach` and `keep_out` are in the output frame."""

    clearance: float = 0.002
    gripper_opening: float = 0.0
    finger_size: tuple[float, ...] = ()
    hand_size: tuple[float, ...] = ()
    reach: tuple[float, ...] = ()
    keep_out: tuple[float, ...] = ()
    tool_offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    max_speed: float = 0.1
    joint_speed: float = 0.25
    arm: Arm | None = None
    joints: Joints = ()
    """Where the arm is. Without them, a move's two ends are checked, and no path is sought."""

    def after(self, move: Move) -> Robot:
        return replace(self, joints=move.trajectory.end) if move.trajectory else self

    def parts(self, size: float, height: float | None = None) -> Sequence[Part]:
        """For a block that is `size` wide, and as high unless that is given."""
        if self.arm:
            return self.arm.parts(size, height or size, self.clearance)
        width, thickness, length = self.finger
        outer = self.gripper_opening / 2 + thickness
        middle, swept = (outer + size / 2) / 2, (width, outer - size / 2)
        fingers = (Part((0, side * middle), swept, -(height or size) / 3) for side in (1, -1))
        return *fingers, Part((0, 0), self.hand_size or (width, 2 * outer), length)

    @property
    def finger(self) -> tuple[float, ...]:
        return self.finger_size or _USUAL_FINGER

    def reaches(self, points: ArrayLike) -> bool:
        distances = np.linalg.norm(points, axis=-1)
        return (
            not self.reach or self.reach[0] <= distances.min() <= distances.max() <= self.reach[1]
        )

    def can_work_at(self, points: np.ndarray, margin: float) -> np.ndarray:
        """For each of (K, 3) points between the fingers: within reach, and out of every zone."""
        distances = np.linalg.norm(points + np.array([0, 0, self.tool_offset[2]]), axis=1)
        least, most = self.reach or (0, math.inf)
        clear = (self._zone_distances(points) > margin).all(0)
        return (least <= distances) & (distances <= most) & clear

    def finger_room(self, size: float) -> float:
        """The gap beside a block that lets an open finger in."""
        if not self.gripper_opening:
            return 0.0
        low = (part for part in self.parts(size) if part.lowest < (size / 2 if self.arm else 0))
        outer = max(abs(part.middle[1]) + part.extent[1] / 2 for part in low)
        return outer - size / 2 + self.clearance

    def zone_entered(self, points: ArrayLike, margin: float) -> int | None:
        """The number, from 1, of the first keep-out zone that is within `margin` of a point."""
        entered = np.flatnonzero(self._zone_distances(np.asarray(points)).min(1) <= margin)
        return int(entered[0]) + 1 if len(entered) else None

    def _zone_distances(self, points: np.ndarray) -> np.ndarray:
        zones = np.reshape(self.keep_out, (-1, 1, 3, 2))
        outside = np.maximum(zones[..., 0] - points, points - zones[..., 1]).clip(0)
        return np.linalg.norm(outside, axis=-1)


def along(*corners: ArrayLike, step: float = 0.01) -> np.ndarray:
    """Points on the straight lines from each corner to the next."""
    places = np.array(corners, float)
    legs = []
    for start, way in zip(places, places[1:] - places[:-1], strict=False):
        count = min(int(math.hypot(*way) / step) + 1, 1000)
        legs.append(start + np.arange(count + 1)[:, None] * (way / count))
    return np.concatenate(legs)
