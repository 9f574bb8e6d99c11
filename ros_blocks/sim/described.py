"""An arm in MuJoCo that is made from its description, behind a joint trajectory controller.

Its shapes, joints and limits are the description's. Its masses and motors are ours.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.motion.arm.arm import DescribedArm, described_arm
from ros_blocks.motion.arm.kinematics import body_name, spec_of
from ros_blocks.motion.arm.pieces import Piece
from ros_blocks.sim.world import CONTROL_PERIOD, World, mujoco, spec_in
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block

# In newtons, at the fingertips.
_SQUEEZE = 15.0
# Seconds: how long the fingers take over their whole travel.
_CLOSING_TIME = 0.25
_LINK, _HAND = (0.82, 0.84, 0.87, 1), (0.2, 0.24, 0.3, 1)
_MOST_CORNERS = 200


class DescribedRobot(World):
    def __init__(self, settings: Settings, cubes: Sequence[Block], camera: Pose) -> None:
        arm, size = described_arm(settings), max(settings.known_sizes)
        gripper, hold = arm.gripper, arm.gripper.hold(size, size, settings.clearance)
        between = (gripper.frame @ Pose(hold.held)).position
        super().__init__(_spec_of(arm), cubes, camera, between)
        self.names = [joint.name for joint in (*arm.kinematics.chain, gripper.joint)]
        """The chain's joints, and last the gripper's."""
        self._rows = [self.model.joint(name).qposadr[0] for name in self.names]
        self._open, self._travel = gripper.open, abs(gripper.open - gripper.closed)
        gripper.set(gripper.open)
        arm.kinematics.forward(arm.rest)
        self.data.qpos[: len(arm.kinematics.qpos)] = arm.kinematics.qpos
        self.data.ctrl[:] = self.joints()
        self._fingers, self._goal = gripper.open, (np.zeros(1), arm.rest[None])
        self._tolerance = np.inf
        self.outcome: str | None = ""
        """Of the last trajectory: None while it runs, empty once done, and else why it failed."""
        mujoco.mj_forward(self.model, self.data)

    def joints(self) -> np.ndarray:
        return self.data.qpos[self._rows]

    def follow(self, times: Sequence[float], positions: np.ndarray, tolerance: float) -> None:
        """From where it was last told to be. It gives up on a joint that lags by `tolerance`."""
        self._goal = self.time + np.r_[0, times], np.vstack([self.data.ctrl[:-1], positions])
        self._tolerance, self.outcome = tolerance, None

    def cancel(self, why: str = "it was cancelled") -> None:
        self._goal, self.outcome = (np.zeros(1), self.joints()[None, :-1]), why

    def grip(self, position: float) -> None:
        self._fingers = position if np.isfinite(position) else self._fingers

    def _control(self) -> None:
        (times, positions), control = self._goal, self.data.ctrl
        control[:-1] = [np.interp(self.time, times, joint) for joint in positions.T]
        wanted = self._open if self.time < self.slack_until else self._fingers
        most = self._travel * CONTROL_PERIOD / _CLOSING_TIME
        control[-1] += np.clip(wanted - control[-1], -most, most)
        if self.outcome is None and np.abs(control - self.joints())[:-1].max() > self._tolerance:
            self.cancel("a joint is out of its path tolerance")
        elif self.outcome is None and self.time >= times[-1]:
            self.outcome = ""


def _spec_of(arm: DescribedArm) -> mujoco.MjSpec:
    kinematics, gripper = arm.kinematics, arm.gripper
    description = kinematics.description
    spec = spec_of(description, kinematics.root, spec_in("table.xml"))
    spec.body(body_name(kinematics.tool)).add_site(name="tool0")
    for link, meshes in description.shapes.items():
        body = spec.body(body_name(link))
        body.mass = 0.02 if link in gripper.links else 0.3
        body.inertia, body.gravcomp = [1e-3 * body.mass] * 3, 1
        pieces = gripper.pieces.get(link) or [Piece.around(mesh.vertices) for mesh in meshes]
        for number, piece in enumerate(pieces):
            mesh = spec.add_mesh(name=f"{link} {number}", uservert=piece.points.ravel())
            mesh.inertia, mesh.maxhullvert = (
                mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
                _MOST_CORNERS,
            )
            geom = body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name)
            # The links touch the cubes and the table, but not each other.
            geom.contype, geom.conaffinity = 2, 1
            geom.rgba = _HAND if link in gripper.links else _LINK
            if link in gripper.links:
                geom.condim, geom.friction = 4, (1.2, 0.01, 0.0001)
    for joint in kinematics.chain:
        _drive(spec, joint.name, armature=0.3, stiffness=20_000, most=200)
    # The squeeze is the same for a finger that slides and for one that turns.
    lever = gripper.opening / abs(gripper.open - gripper.closed)
    _drive(spec, gripper.joint.name, 0.3 * lever**2, 4000 * lever**2, _SQUEEZE * lever)
    for joint in description.joints.values():
        if joint.moves and joint not in kinematics.chain and joint != gripper.joint:
            is_a_twin = joint in gripper.driven
            leader, multiplier, offset = joint.mimic or (gripper.joint.name, is_a_twin, 0)
            spec.joint(joint.name).armature = 0.3 * lever**2
            kind = mujoco.mjtEq.mjEQ_JOINT
            mimic = spec.add_equality(type=kind, name1=joint.name, name2=leader, solref=(0.004, 1))
            mimic.data[:5], mimic.solimp[:2] = (offset, multiplier, 0, 0, 0), (0.999, 0.9999)
    return spec


def _drive(spec: mujoco.MjSpec, name: str, armature: float, stiffness: float, most: float) -> None:
    """A critically damped position servo."""
    spec.joint(name).armature = armature
    motor = spec.add_actuator(
        trntype=mujoco.mjtTrn.mjTRN_JOINT, target=name, forcerange=(-most, most)
    )
    motor.gainprm[0], motor.biastype = stiffness, mujoco.mjtBias.mjBIAS_AFFINE
    motor.biasprm[1:3] = -stiffness, -3 * np.sqrt(stiffness * armature)
