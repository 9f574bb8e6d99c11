"""A robot in MuJoCo: it takes a pose target and a gripper opening, as a real one does."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ros_blocks.motion.waypoints import tool_pose
from ros_blocks.sim.tables import CAMERA
from ros_blocks.sim.world import CONTROL_PERIOD, World, mujoco, spec_in
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block

_JOINTS = 6
_OPEN = 0.064
_BETWEEN_FINGERS = (0.0, 0.0, 0.1)
_START = tool_pose((0.17, 0.3, 0.24), 0, _BETWEEN_FINGERS)
# Elbow up and tool down, from which the solver finds the start.
_SEED = (1.0, 0.0, 1.7, 0.0, 1.4, -2.1)
# In radians a second.
_FASTEST_JOINT = 4.0


class SimulatedRobot(World):
    def __init__(self, cubes: Sequence[Block], camera: Pose = CAMERA, tool: Pose = _START) -> None:
        super().__init__(spec_in("robot.xml"), cubes, camera, _BETWEEN_FINGERS)
        self._solver = mujoco.MjData(self.model)
        self._solver.qpos[:_JOINTS] = _SEED
        self.aim(tool)
        for _ in range(200):
            self._solve()
        for state in (self.data.qpos, self.data.ctrl, self.data.act):
            state[:_JOINTS] = self._solver.qpos[:_JOINTS]
        self.data.qpos[_JOINTS : _JOINTS + 2] = _OPEN / 2
        self._opening = _OPEN
        mujoco.mj_forward(self.model, self.data)

    def aim(self, pose: Pose) -> None:
        x, y, z, w = pose.orientation
        self._target = np.array(pose.position), np.array([w, x, y, z]) / math.hypot(x, y, z, w)

    def grip(self, opening: float) -> None:
        self._opening = opening if math.isfinite(opening) else self._opening

    def _control(self) -> None:
        self._solve()
        self.data.ctrl[:_JOINTS] = self._solver.qpos[:_JOINTS]
        self.data.ctrl[_JOINTS] = _OPEN if self.time < self.slack_until else self._opening

    def _solve(self) -> None:
        """Damped least squares, on a copy of the arm that is where it was told to be."""
        model, data, (position, quaternion) = self.model, self._solver, self._target
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        jacobian, now, turn = np.zeros((6, model.nv)), np.zeros(4), np.zeros(3)
        mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], self._site)
        mujoco.mju_mat2Quat(now, data.site_xmat[self._site])
        mujoco.mju_subQuat(turn, quaternion, now)
        turn = data.site_xmat[self._site].reshape(3, 3) @ turn
        error, own = np.r_[position - data.site_xpos[self._site], turn], jacobian[:, :_JOINTS]
        change = own.T @ np.linalg.solve(own @ own.T + 1e-4 * np.eye(6), error)
        change /= max(1, np.abs(change).max() / (_FASTEST_JOINT * CONTROL_PERIOD))
        data.qpos[:_JOINTS] = (data.qpos[:_JOINTS] + change).clip(*model.jnt_range[:_JOINTS].T)
