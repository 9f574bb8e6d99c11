"""Renders the simulated robot's world: as a noisy RGB-D camera sees it, and for people."""

from __future__ import annotations

import math

import numpy as np

from ros_blocks.sim.camera import SimulatedCamera
from ros_blocks.sim.tables import CAMERA_FRAME
from ros_blocks.sim.world import World, mujoco
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose

_WIDTH, _HEIGHT = 640, 480


class _View:
    """Use it only on the thread that made it. It draws a copy, so the physics may run meanwhile."""

    def __init__(self, robot: World, width: int, height: int) -> None:
        self._model, self._data = robot.model, mujoco.MjData(robot.model)
        try:
            self._renderer = mujoco.Renderer(robot.model, height, width)
        # Each OpenGL backend has errors of its own.
        except Exception as error:
            raise InputError(
                f"MuJoCo cannot render here; install libegl1 and libgl1-mesa-dri ({error})"
            ) from error

    def close(self) -> None:
        self._renderer.close()

    def _pose(self, joints: np.ndarray, camera: object, for_people: bool) -> None:
        self._data.qpos[:] = joints
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        self._renderer.update_scene(self._data, camera)
        for costly in (mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_SKYBOX):
            self._renderer.scene.flags[costly] = for_people


class Renderer(_View):
    def __init__(self, robot: World, seed: int = 0) -> None:
        super().__init__(robot, _WIDTH, _HEIGHT)
        upright = math.radians(robot.model.camera("camera").fovy[0])
        across = 2 * math.atan(math.tan(upright / 2) * _WIDTH / _HEIGHT)
        optics = SimulatedCamera(Pose(), _WIDTH, _HEIGHT, across)
        self._rays = optics.rays().astype(np.float32)
        self._rng = np.random.default_rng(seed)
        # Fresh noise would take longer than rendering, so each frame takes a slice of this.
        noise = self._rng.standard_normal(4 * _WIDTH * _HEIGHT, np.float32)
        self._depth_noise, self._colour_noise = (
            optics.noise * noise,
            (2 * noise).round().astype(np.int16),
        )

    def capture(self, joints: np.ndarray, stamp: float) -> Cloud:
        """`joints` is a copy of the robot's qpos."""
        self._pose(joints, "camera", for_people=False)
        self._renderer.disable_depth_rendering()
        colours = self._renderer.render()
        self._renderer.enable_depth_rendering()
        depth = self._renderer.render()
        depth = depth + self._slice(self._depth_noise, depth)
        colours = (colours + self._slice(self._colour_noise, colours)).clip(0, 255).astype(np.uint8)
        return Cloud(self._rays * depth[..., None], colours, CAMERA_FRAME, stamp)

    def _slice(self, noise: np.ndarray, like: np.ndarray) -> np.ndarray:
        start = self._rng.integers(len(noise) - like.size)
        return noise[start : start + like.size].reshape(like.shape)


class Onlooker(_View):
    """The view from about where the speaker stands."""

    def __init__(self, robot: World, width: int, height: int) -> None:
        super().__init__(robot, width, height)
        self._camera = mujoco.MjvCamera()
        self._camera.lookat, self._camera.distance = (0.35, 0.02, 0.15), 0.82
        self._camera.azimuth, self._camera.elevation = 195, -24

    def picture(self, joints: np.ndarray) -> np.ndarray:
        self._pose(joints, self._camera, for_people=True)
        return self._renderer.render()
