"""The simulated robot's table: where things stand, and seeded cubes to put on it."""

from __future__ import annotations

import math
import random
from pathlib import Path

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.sim.camera import SimulatedCamera
from ros_blocks.world.colours import COLOURS
from ros_blocks.world.errors import InputError
from ros_blocks.world.footprint import Footprints
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.scene import Block

CONFIG = Path(__file__).with_name("robot.yaml")
BASE_FRAME, TOOL_FRAME, CAMERA_FRAME = "base_link", "tool0", "camera"
# It faces the robot across the table, so the speaker's left is the base frame's -y.
CAMERA = SimulatedCamera.looking(elevation=58, azimuth=180, distance=0.75, at=(0.41, 0, 0))
SIZE = 0.04
SPOTS = (0.24, 0.56), (-0.23, 0.23)
APART = 0.065
"""Between centres, at the least. Corner to corner, that leaves 8 mm."""


def random_cubes(rng: random.Random, count: int) -> list[Block]:
    """In the base frame. Colours repeat only when they have run out."""
    labels = [*rng.sample(list(COLOURS), len(COLOURS)), *rng.choices(list(COLOURS), k=count)]
    cubes: list[Block] = []
    for _ in range(100_000):
        x, y = (rng.uniform(*span) for span in SPOTS)
        if all(math.dist((x, y), cube.position[:2]) >= APART for cube in cubes):
            yaw = rng.uniform(-math.pi / 4, math.pi / 4)
            cubes.append(Block(len(cubes) + 1, labels[len(cubes)], SIZE, (x, y, SIZE / 2), yaw))
        if len(cubes) >= count:
            return cubes[:count]
    raise ValueError(f"{count} cubes do not fit on the table")


DEMO_CUBES = (
    Block(1, "red", SIZE, (0.50, -0.17, 0.02), 0.3),
    Block(2, "blue", SIZE, (0.38, -0.02, 0.02), 0.0),
    Block(3, "green", SIZE, (0.49, 0.13, 0.02), -0.2),
    Block(4, "yellow", SIZE, (0.29, -0.18, 0.02), 0.6),
    Block(5, "violet", SIZE, (0.30, 0.14, 0.02), 0.2),
    Block(6, "orange", SIZE, (0.53, 0.0, 0.02), -0.5),
)


def camera_over(settings: Settings) -> Pose:
    """For another robot's workspace: as CAMERA is for ours."""
    low, high = np.reshape(settings.workspace[:4], (2, 2)).T
    middle, distance = vector((*(low + high) / 2, 0)), max(1.4 * (high - low).max(), 0.45)
    return SimulatedCamera.looking(elevation=58, azimuth=180, distance=distance, at=middle)


def crowded_cubes(
    rng: random.Random, count: int, settings: Settings, gap: float = 0.0
) -> list[Block]:
    """Anywhere in the workspace, with at least `gap` between them."""
    size, (across, along) = settings.known_sizes[0], np.reshape(settings.workspace[:4], (2, 2))
    labels, cubes = rng.sample(list(COLOURS), len(COLOURS)) * count, list[Block]()
    for _ in range(100_000):
        x, y = (rng.uniform(low + 0.8 * size, high - 0.8 * size) for low, high in (across, along))
        yaw = rng.uniform(-math.pi / 4, math.pi / 4)
        if Footprints.of(cubes).gaps([(x, y)], size, yaw).min(initial=math.inf) > gap:
            cubes.append(Block(len(cubes) + 1, labels[len(cubes)], size, (x, y, size / 2), yaw))
        if len(cubes) == count:
            return cubes
    raise InputError(f"{count} cubes do not fit in the workspace")
