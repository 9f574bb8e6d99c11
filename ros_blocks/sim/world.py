"""The simulated table and its cubes, for any robot that stands on it."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ros_blocks.world.colours import colour_of
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose, Vector, vector
from ros_blocks.world.scene import Block, Obstacle
from ros_blocks.world.shapes import CYLINDER, Shape

# Off-screen rendering needs no display this way. MuJoCo reads it when it is imported.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")
try:
    import mujoco
# Without an EGL library, the import fails with errors of many kinds.
except Exception as error:
    raise InputError(
        f"the simulator needs `pip install mujoco pillow`, and libEGL with a driver ({error})"
    ) from error

CONTROL_PERIOD = 0.01
_OUT_OF_SIGHT, _SKIN = (0.0, 0.0, -5.0), (0.8, 0.6, 0.5, 1.0)


def spec_in(name: str) -> mujoco.MjSpec:
    return mujoco.MjSpec.from_file(str(Path(__file__).with_name(name)))


class World:
    """Only `run` makes time pass. `cubes` is the true state, which the stack never reads.

    `spec` has the table, and a robot with a site "tool0". `between` is where that holds a cube.
    """

    def __init__(
        self, spec: mujoco.MjSpec, cubes: Sequence[Block], camera: Pose, between: Vector
    ) -> None:
        self._cubes, self._between = list(cubes), between
        self.model = _model_of(spec, cubes, camera)
        self.data = mujoco.MjData(self.model)
        self._site = self.model.site("tool0").id
        self._bodies = [self.model.body(f"cube{cube.id}").id for cube in cubes]
        self.slack_until = 0.0
        """Until then the fingers open, whatever they are told. For trials of recovery."""

    @property
    def time(self) -> float:
        return float(self.data.time)

    def run(self, seconds: float) -> None:
        for _ in range(round(seconds / CONTROL_PERIOD)):
            self._control()
            mujoco.mj_step(self.model, self.data, round(CONTROL_PERIOD / self.model.opt.timestep))

    def _control(self) -> None:
        raise NotImplementedError

    def grip(self, position: float) -> None:
        raise NotImplementedError

    def tool(self) -> Pose:
        quaternion = np.zeros(4)
        mujoco.mju_mat2Quat(quaternion, self.data.site_xmat[self._site])
        w, x, y, z = quaternion.tolist()
        return Pose(vector(self.data.site_xpos[self._site]), (x, y, z, w))

    def cubes(self) -> list[Block]:
        """One that lies on another face is as good as upright; one that leans has confidence 0."""
        cubes = []
        for cube in self._cubes:
            body = self.data.body(f"cube{cube.id}")
            axes = body.xmat.reshape(3, 3)
            x, y, _ = axes[:, 0 if cube.extent else np.abs(axes[2]).argmin()]
            flat = float(_uprightness(cube, axes) > math.cos(math.radians(3)))
            yaw = cube.form.turn(math.atan2(y, x))
            cubes.append(replace(cube, position=vector(body.xpos), yaw=yaw, confidence=flat))
        return cubes

    def position_of(self, cube_id: int) -> Vector:
        return vector(self.data.body(f"cube{cube_id}").xpos)

    def holds(self, cube_id: int) -> bool:
        return self.held() == cube_id

    def held(self) -> int | None:
        """The id of the cube between the fingers."""
        axes, origin = self.data.site_xmat[self._site], self.data.site_xpos[self._site]
        fingers = origin + axes.reshape(3, 3) @ self._between
        apart = np.linalg.norm(self.data.xpos[self._bodies] - fingers, axis=1)
        return next((self._cubes[row].id for row in np.flatnonzero(apart < 0.015)), None)

    def tint(self, gains: Vector) -> None:
        """Scales the red, green and blue of the lamps."""
        self.model.light_diffuse[:] *= gains
        self.model.vis.headlight.ambient[:] *= gains

    def meddle(self, cube: Block) -> None:
        """Puts a cube somewhere else, as a person's hand would. For trials of recovery."""
        joint = self.data.joint(f"cube{cube.id}")
        joint.qpos, joint.qvel = (*cube.position, *_turned(cube.yaw)), 0

    def intrude(self, thing: Obstacle | None) -> None:
        """Sets a box that nothing can push, as a hand or a bottle, or takes it away. For trials."""
        # It is set in the model, which the renderer shares.
        body, geom = self.model.body("intruder"), self.model.geom("intruder")
        body.pos = thing.position if thing else _OUT_OF_SIGHT
        if thing:
            geom.size, body.quat = np.divide(thing.size, 2), _turned(thing.yaw)

    def touched(self) -> set[int]:
        """The ids of the cubes that the robot's moving links touch now, and 0 for the table."""
        model, pairs = self.model, self.data.contact.geom
        bodies, is_a_link = model.geom_bodyid[pairs], model.geom_contype[pairs] == 2
        ids = {body: cube.id for body, cube in zip(self._bodies, self._cubes, strict=True)}
        return {ids.get(body, 0) for body in bodies[is_a_link[:, ::-1]].tolist()}

    def touches_intruder(self) -> bool:
        """With the arm, or with the cube that it holds."""
        model, pairs = self.model, self.data.contact.geom
        others = model.geom_bodyid[pairs[(pairs == model.geom("intruder").id).any(1)].min(1)]
        resting = [
            body
            for body, cube in zip(self._bodies, self._cubes, strict=True)
            if not self.holds(cube.id)
        ]
        return bool(np.setdiff1d(others, resting).size)


def _uprightness(block: Block, axes: np.ndarray) -> float:
    if block.form.rolls:
        return float(np.hypot(*axes[:2, 0]))
    return float(abs(axes[2, 2]) if block.extent else np.abs(axes[2]).max())


def _turned(yaw: float) -> tuple[float, ...]:
    return math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)


def _geometry_of(shape: Shape) -> dict[str, Any]:
    long, wide, high = np.divide(shape.extent, 2)
    if shape.kind != CYLINDER:
        return {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": (long, wide, high)}
    # MuJoCo's cylinders stand along z.
    turn, half = ((1, 0, 1, 0), long) if shape.rolls else ((1, 0, 0, 0), high)
    return {"type": mujoco.mjtGeom.mjGEOM_CYLINDER, "size": (wide, half, 0), "quat": turn}


def _model_of(spec: mujoco.MjSpec, cubes: Sequence[Block], camera: Pose) -> mujoco.MjModel:
    # MuJoCo's cameras look along -z with y up, and ROS's along +z with y down.
    x, y, z, w = (camera.rotation * Rotation.from_euler("x", math.pi)).as_quat()
    spec.camera("camera").pos, spec.camera("camera").quat = camera.position, (w, x, y, z)
    for cube in cubes:
        body = spec.worldbody.add_body(
            name=f"cube{cube.id}", pos=cube.position, quat=_turned(cube.yaw)
        )
        body.add_freejoint(name=f"cube{cube.id}")
        body.add_geom(
            **_geometry_of(cube.form),
            rgba=[*np.divide(colour_of(cube.label), 255), 1],
            density=600,
        )
    intruder = spec.worldbody.add_body(name="intruder", pos=_OUT_OF_SIGHT)
    # Its bounds are worked out once, so it starts as large as it may ever be.
    intruder.add_geom(name="intruder", type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.2] * 3, rgba=_SKIN)
    return spec.compile()
