"""A ray-cast depth camera, for tests and demos whose right answers are known exactly."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ros_blocks.sim.sensors import Faults
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.colours import colour_of
from ros_blocks.world.pose import Pose, Vector
from ros_blocks.world.scene import Block

_LIGHT = np.array([-0.35, 0.25, 0.9])
_RANGE = 6.0


@dataclass(frozen=True)
class Solid:
    """A box, or what fills it: an upright "cylinder", a "roller" along x, or an "ellipsoid"."""

    position: Vector
    size: Vector
    colour: tuple[int, int, int]
    yaw: float = 0.0
    shape: str = "box"
    grain: tuple[float, float] = (0.0, 0.0)
    """Wood or cloth: the share by which its shade varies, and the metres between streaks."""

    @classmethod
    def of(cls, block: Block) -> Solid:
        form = block.form
        shape = "roller" if form.rolls else "cylinder" if form.is_disc else "box"
        return cls(block.position, form.extent, colour_of(block.label), block.yaw, shape)


def bench(depth: float = 0.6, width: float = 0.8) -> list[Solid]:
    """A grey table whose top is z = 0, and the floor below it."""
    return [
        Solid((0, 0, -0.015), (depth, width, 0.03), (170, 168, 162)),
        Solid((0, 0, -0.76), (8, 8, 0.02), (95, 90, 85)),
    ]


@dataclass(frozen=True)
class SimulatedCamera:
    pose: Pose
    """The optical frame, in the table frame."""
    width: int = 640
    height: int = 480
    field_of_view: float = math.radians(60)
    """From left to right."""
    noise: float = 0.0015
    """The standard deviation of each pixel's depth, in metres."""
    faults: Faults | None = None
    """Those of a real sensor, in place of `noise`."""

    @staticmethod
    def looking(
        elevation: float = 60,
        azimuth: float = 0,
        distance: float = 0.8,
        at: Vector = (0, 0, 0),
        roll: float = 0,
    ) -> Pose:
        """A pose `elevation` degrees above the table. At `azimuth` 0 it faces along +x."""
        rotation = Rotation.from_euler("ZXZ", [azimuth - 90, -90 - elevation, roll], degrees=True)
        return Pose.from_rotation(np.array(at) - rotation.apply([0, 0, distance]), rotation)

    @property
    def focal_length(self) -> float:
        return self.width / 2 / math.tan(self.field_of_view / 2)

    def capture(self, solids: Sequence[Solid], seed: int = 0, stamp: float = 0.0) -> Cloud:
        depth, colours, _ = self.render(solids)
        return self.measure(depth, colours, seed, stamp)

    def measure(
        self, depth: np.ndarray, colours: np.ndarray, seed: int = 0, stamp: float = 0.0
    ) -> Cloud:
        """Adds the sensor's noise to what `render` gave."""
        rng = np.random.default_rng(seed)
        if self.faults:
            depth, colours = self.faults.spoil(depth.clip(0, 2 * _RANGE), colours, rng)
        else:
            depth = depth + rng.normal(0, self.noise, depth.shape)
        depth = np.where(depth < _RANGE, depth, np.nan)
        colours = (colours + rng.normal(0, 2, colours.shape)).clip(0, 255).astype(np.uint8)
        return Cloud(self.rays() * depth[..., None], colours, "camera", stamp)

    def render(self, solids: Sequence[Solid]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pixel's exact depth and colour, and the index of the solid it shows, or -1."""
        rays = self.rays() @ self.pose.rotation.as_matrix().T
        depth = np.full(rays.shape[:2], np.inf)
        colours = np.zeros(rays.shape)
        shown = np.full(depth.shape, -1)
        for index, solid in enumerate(solids):
            axes = Rotation.from_euler("z", solid.yaw).as_matrix()
            half = np.array(solid.size) / 2
            window = self._window(solid, axes)
            origin = (np.array(self.pose.position) - solid.position) @ axes / half
            local = rays[window] @ axes / half
            order = slice(None, None, -1 if solid.shape == "roller" else 1)
            distance, normals = _hit(origin[order], local[..., order], solid.shape)
            nearer = distance < depth[window]
            normals = normals[nearer][:, order] / half @ axes.T
            shade = 0.68 + 0.35 * (normals @ _LIGHT / np.linalg.norm(normals, axis=1)).clip(0)
            if solid.grain[0]:
                shade *= _grain((origin + local[nearer] * distance[nearer, None]) * half, solid)
            depth[window][nearer] = distance[nearer]
            colours[window][nearer] = shade[:, None] * solid.colour
            shown[window][nearer] = index
        return depth, colours, shown

    def rays(self) -> np.ndarray:
        rows, columns = np.indices((self.height, self.width))
        across, down = columns - (self.width - 1) / 2, rows - (self.height - 1) / 2
        return np.dstack(
            [across / self.focal_length, down / self.focal_length, np.ones(rows.shape)]
        )

    def _window(self, solid: Solid, axes: np.ndarray) -> tuple[slice, slice]:
        corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * solid.size
        seen = self.pose.inverse().apply(corners @ axes.T + solid.position)
        if seen[:, 2].min() < 0.01:
            return slice(None), slice(None)
        pixels = seen[:, :2] / seen[:, 2:] * self.focal_length + (self.width / 2, self.height / 2)
        left, top = (pixels.min(0) - 2).clip(0).astype(int)
        right, bottom = (pixels.max(0) + 2).clip(0).astype(int)
        return slice(top, bottom), slice(left, right)


def _grain(places: np.ndarray, solid: Solid) -> np.ndarray:
    x, y, z = places.T * 2 * math.pi / solid.grain[1]
    return 1 + solid.grain[0] * np.sin(y + z + 2 * np.sin(x / 9) + 3 * np.sin(y / 3.7))


def _hit(origin: np.ndarray, rays: np.ndarray, shape: str) -> tuple[np.ndarray, np.ndarray]:
    """Where rays enter the shape that spans -1 to 1 (infinity for a miss), and its normals."""
    curved = {"box": 0, "cylinder": 2, "roller": 2, "ellipsoid": 3}[shape]
    with np.errstate(divide="ignore", invalid="ignore"):
        sides = np.copysign(1, rays)
        enter, leave = (-sides - origin) / rays, (sides - origin) / rays
        if curved:
            a = (rays[..., :curved] ** 2).sum(-1)
            b = rays[..., :curved] @ origin[:curved]
            root = np.sqrt(b * b - a * (origin[:curved] @ origin[:curved] - 1))
            enter[..., :curved] = ((-b - root) / a)[..., None]
            leave[..., :curved] = ((-b + root) / a)[..., None]
        distance, face = enter.max(-1), enter.argmax(-1)[..., None]
        axis = np.arange(3)
        normals = (origin + rays * distance[..., None]) * np.where(
            face < curved, axis < curved, axis == face
        )
        return np.where((distance > 0) & (distance <= leave.min(-1)), distance, np.inf), normals
