"""Rigid transforms, and the angles of things that look the same after a quarter turn."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.world import values
from ros_blocks.world.errors import InputError

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
QUARTER_TURN = math.pi / 2
_AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


def vector(coordinates: Any) -> Vector:
    x, y, z = coordinates
    return float(x), float(y), float(z)


def rounded(coordinates: Any) -> list[float]:
    """For JSON: micrometres are enough, and adding zero turns -0.0 into 0.0."""
    return [round(float(value), 6) + 0.0 for value in coordinates]


def cube_yaw(angle: float) -> float:
    """The same orientation of a cube, as an angle in [-45°, 45°), in radians."""
    return least_turn(angle, QUARTER_TURN)


def least_turn(angle: float, period: float) -> float:
    """For a thing that looks the same after each turn by `period`."""
    return (angle + period / 2) % period - period / 2


def _unit(quaternion: Any) -> Quaternion:
    """With w not below zero."""
    length = math.copysign(math.hypot(*quaternion), quaternion[3] + 0.0)
    x, y, z, w = (float(part) / length for part in quaternion)
    return x, y, z, w


def _product(first: Quaternion, second: Quaternion) -> Quaternion:
    (a, b, c, d), (x, y, z, w) = first, second
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


@dataclass(frozen=True)
class Pose:
    """A frame's place in its parent frame: metres, and a quaternion as x, y, z, w."""

    position: Vector = (0.0, 0.0, 0.0)
    orientation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    @classmethod
    def from_rotation(cls, position: Any, rotation: Rotation) -> Pose:
        return cls(vector(position), _unit(rotation.as_quat()))

    @property
    def is_valid(self) -> bool:
        """Finite, with a unit quaternion."""
        return abs(math.hypot(*self.orientation) - 1) < 0.05 and math.hypot(*self.position) < 1e9

    @property
    def rotation(self) -> Rotation:
        # Imported late, since SciPy would be half of the start of a command that only plans.
        from scipy.spatial.transform import Rotation

        return Rotation.from_quat(self.orientation)

    def apply(self, points: ArrayLike) -> np.ndarray:
        """Points of this frame, in the parent frame."""
        return np.asarray(points) @ np.array([self._turned(axis) for axis in _AXES]) + self.position

    def inverse(self) -> Pose:
        x, y, z, w = self.orientation
        return Pose(orientation=(-x, -y, -z, w)) @ Pose(vector(np.negative(self.position)))

    def __matmul__(self, child: Pose) -> Pose:
        # In plain floats, since a Plan composes dozens of poses and SciPy takes ten times as long.
        position = (a + b for a, b in zip(self.position, self._turned(child.position), strict=True))
        return Pose(vector(position), _unit(_product(self.orientation, child.orientation)))

    def _turned(self, point: Vector) -> Vector:
        x, y, z, w = own = _unit(self.orientation)
        return _product(_product(own, (*point, 0.0)), (-x, -y, -z, w))[:3]

    def to_json(self) -> dict[str, Any]:
        return {"position": rounded(self.position), "orientation": rounded(self.orientation)}

    @classmethod
    def from_json(cls, data: Any, name: str) -> Pose:
        fields = values.record(data, name, ("position", "orientation"))
        orientation = values.numbers(fields["orientation"], 4, f"{name} orientation")
        if abs(math.hypot(*orientation) - 1) > 0.05:
            raise InputError(f"{name} orientation must be a unit quaternion (x, y, z, w)")
        return cls(values.numbers(fields["position"], 3, f"{name} position"), orientation)
