"""The simulated robot and table that the settings ask for."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.sim import tables
from ros_blocks.sim.robot import SimulatedRobot
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.scene import Block


def robot_for(settings: Settings, cubes: Sequence[Block]) -> tuple[Any, Pose]:
    """With its camera's pose. It is a DescribedRobot if there is an `arm_action`."""
    if not settings.arm_action:
        return SimulatedRobot(cubes), tables.CAMERA
    from ros_blocks.sim.described import DescribedRobot

    camera = tables.camera_over(settings)
    return DescribedRobot(settings, cubes, camera), camera


def cubes_for(settings: Settings, count: int = 0, seed: int = 0) -> Sequence[Block]:
    """With no count, the demo's."""
    if not settings.arm_action:
        return tables.random_cubes(random.Random(seed), count) if count else tables.DEMO_CUBES
    if not (settings.workspace and settings.known_sizes and settings.robot_description):
        raise InputError(
            "to be simulated, an arm needs robot_description, workspace and block_size"
        )
    size, (low, high) = settings.known_sizes[0], np.reshape(settings.workspace[:4], (2, 2)).T
    if count:
        return tables.crowded_cubes(random.Random(seed), count, settings, size / 2)
    shares = (
        (np.array(cube.position[:2]) - (0.2, -0.28)) / (0.4, 0.56) for cube in tables.DEMO_CUBES
    )
    return [
        replace(cube, size=size, position=vector((*(low + share * (high - low)), size / 2)))
        for cube, share in zip(tables.DEMO_CUBES, shares, strict=True)
    ]
