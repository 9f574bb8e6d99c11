"""What a depth camera saw."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.world.body import Box, are_inside
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose

MOST_POINTS = 20_000_000


def check_point_count(count: int) -> None:
    """Called on what a header claims, before any memory is taken for it."""
    if count > MOST_POINTS:
        raise InputError(
            f"the cloud has {count:,} points, and the limit is {MOST_POINTS:,}; crop or thin it"
        )


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points in metres, as (rows, columns, 3) if they keep the camera's grid, else as (count, 3).

    A hole is a point that is zero or not finite. The arrays may be views into a message.
    """

    points: np.ndarray
    colours: np.ndarray | None = None
    """Red, green and blue bytes, in the shape of `points`."""
    frame_id: str = "camera"
    stamp: float = 0.0
    """When it was taken, in seconds."""

    def __post_init__(self) -> None:
        points = np.asarray(self.points)
        if points.ndim not in (2, 3) or points.shape[-1] != 3 or points.dtype.kind not in "fiu":
            raise InputError(
                f"points must be numbers in the shape N×3 or H×W×3, not {points.dtype} "
                f"{points.shape}"
            )
        check_point_count(points.size // 3)
        if self.colours is not None and (
            self.colours.shape != points.shape or self.colours.dtype != np.uint8
        ):
            raise InputError(f"colours must be bytes in the shape of the points, {points.shape}")
        with np.errstate(over="ignore", invalid="ignore"):
            object.__setattr__(self, "points", points.astype(np.float32, copy=False))

    def __len__(self) -> int:
        return self.points.size // 3

    def thinned(self, most: int, pose: Pose, without: Sequence[Box]) -> Cloud:
        """An even sample of at most so many points, in the frame in which the cloud has `pose`."""
        step = math.ceil((len(self) / most) ** (0.5 if self.ordered else 1)) or 1
        some = (slice(None, None, step),) * (self.points.ndim - 1)
        kept = is_point(points := self.points[some])
        kept[kept] = ~are_inside(points[kept], without, pose)
        colours = None if self.colours is None else self.colours[some][kept]
        return replace(self, points=pose.apply(points[kept]), colours=colours)

    @property
    def ordered(self) -> bool:
        return self.points.ndim == 3 and min(self.points.shape[:2]) > 1


def is_point(points: np.ndarray) -> np.ndarray:
    """False for holes, and for returns so far off that they can only be faults."""
    reach = np.abs(points[..., 0]) + np.abs(points[..., 1]) + np.abs(points[..., 2])
    return (reach > 0) & (reach < 1e5)
