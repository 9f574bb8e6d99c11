"""Forward and inverse kinematics, by MuJoCo. Poses are in target_frame."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import mujoco
import numpy as np
from scipy.linalg.lapack import dposv

from ros_blocks.motion.arm.description import Description, Joint
from ros_blocks.world.pose import Pose, vector

# A solution is within this, in metres. A turn counts as its arc at the radius.
_WITHIN, _RADIUS = 5e-5, 0.1
# A five-joint arm cannot point quite straight at a table that is a little askew. It may be off by
# this many radians, and its radius is so small that the position hardly suffers.
_MOST_TILT, _SMALL_RADIUS = 0.03, 0.015
_MOST_STEPS, _LONGEST_STEP = 40, 0.6
_SAMPLES, _SEEDS = 1500, 6
# In radians. Controllers fault at a limit itself.
_OFF_LIMITS = 1e-3


def quaternion_of(pose: Pose) -> np.ndarray:
    """MuJoCo puts w first."""
    x, y, z, w = pose.orientation
    return np.array((w, x, y, z)) / math.hypot(x, y, z, w)


def spec_of(
    description: Description, root: Pose, spec: mujoco.MjSpec | None = None
) -> mujoco.MjSpec:
    """A body for each link, with no shapes and a token mass."""
    spec = spec or mujoco.MjSpec()
    spec.compiler.degree = False
    fixed = Joint("", "fixed", "", description.root, root)
    bodies = {"": spec.worldbody}
    for joint in (fixed, *description.joints.values()):
        body = bodies[joint.child] = bodies[joint.parent].add_body(
            name=body_name(joint.child), pos=joint.origin.position, quat=quaternion_of(joint.origin)
        )
        body.mass, body.inertia, body.ipos, body.explicitinertial = 1, [1] * 3, [0] * 3, True
        if joint.moves:
            kinds = mujoco.mjtJoint
            kind = kinds.mjJNT_SLIDE if joint.kind == "prismatic" else kinds.mjJNT_HINGE
            body.add_joint(name=joint.name, type=kind, axis=joint.axis)
    return spec


def body_name(link: str) -> str:
    """MuJoCo has its own "world", and so have many URDFs."""
    return f"link {link}"


class Kinematics:
    def __init__(self, description: Description, base: str, tool: str) -> None:
        self.description, self.chain = description, description.chain(base, tool)
        self.tool, self.root = tool, Pose()
        self._radius, self._tilt = (
            (_SMALL_RADIUS, _MOST_TILT) if len(self.chain) == 5 else (_RADIUS, 0.005)
        )
        self._compile()
        self.root = self.pose_of(base).inverse()
        self._compile()
        self.lower, self.upper = np.array([joint.limits for joint in self.chain]).T
        self._lower, self._upper = self.lower + _OFF_LIMITS, self.upper - _OFF_LIMITS
        self._turns = np.array([joint.kind != "prismatic" for joint in self.chain])
        self.samples = np.random.default_rng(0).uniform(
            self._lower.clip(-math.pi), self._upper.clip(None, math.pi), (_SAMPLES, len(self.chain))
        )
        poses = [self.forward(joints) for joints in self.samples]
        self._positions = np.array([pose.position for pose in poses])
        self._quaternions = np.array([quaternion_of(pose) for pose in poses])
        self._shoulder = np.array(self.pose_of(self.chain[0].child).position)
        self._reach = 1.15 * np.linalg.norm(self._positions - self._shoulder, axis=1).max()

    def _compile(self) -> None:
        self.model = model = spec_of(self.description, self.root).compile()
        self._data, self._tool = mujoco.MjData(model), model.body(body_name(self.tool)).id
        self.rows = np.array([model.joint(joint.name).qposadr[0] for joint in self.chain])
        self.qpos = self._data.qpos
        self.set_others({})

    def set_others(self, given: Mapping[str, float]) -> None:
        """The joints outside the chain: as given, as mimics, or else nearest to zero."""
        joints = {joint.name: joint for joint in self.description.joints.values() if joint.moves}

        def position(joint: Joint, depth: int = 0) -> float:
            if joint.name in given:
                return given[joint.name]
            if joint.mimic and joint.mimic[0] in joints and depth < len(joints):
                leader, multiplier, offset = joint.mimic
                return multiplier * position(joints[leader], depth + 1) + offset
            return min(max(0.0, joint.limits[0]), joint.limits[1])

        for joint in joints.values():
            if joint not in self.chain:
                self._data.joint(joint.name).qpos = position(joint)
        mujoco.mj_kinematics(self.model, self._data)

    def forward(self, joints: np.ndarray) -> Pose:
        self.qpos[self.rows] = joints
        mujoco.mj_kinematics(self.model, self._data)
        return self.pose_of(self.tool)

    def pose_of(self, link: str) -> Pose:
        """As the joints were last set."""
        body = self._data.body(body_name(link))
        w, x, y, z = body.xquat.tolist()
        return Pose(vector(body.xpos), (x, y, z, w))

    def solutions(self, pose: Pose, near: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """Distinct ones: from the joints in `near`, and then from other branches."""
        if math.dist(pose.position, self._shoulder) > self._reach:
            return
        turned = 1 - np.abs(self._quaternions @ quaternion_of(pose))
        apart = np.linalg.norm(self._positions - pose.position, axis=1) / self._reach + 2 * turned
        others = self.samples[np.argpartition(apart, _SEEDS)[:_SEEDS]]
        found: list[np.ndarray] = []
        for seed in (*near, *sorted(others, key=lambda one: np.abs(one - near[0]).sum())):
            if (joints := self.solve(pose, seed)) is not None:
                joints = self._unwound(joints, near[0])
                if all(np.abs(joints - other).max() > 0.1 for other in found):
                    found.append(joints)
                    yield joints

    def solve(self, pose: Pose, seed: np.ndarray, lean: float = 0.0) -> np.ndarray | None:
        """By damped least squares, or None. The tool may lean so many radians, if it has to."""
        model, data, joints = self.model, self._data, seed.copy()
        position, wanted = np.array(pose.position), quaternion_of(pose)
        error, jacobian, between = np.zeros(6), np.zeros((6, model.nv)), np.zeros(4)
        own, best, stalled = np.zeros(4), math.inf, 0
        for _ in range(_MOST_STEPS):
            self.qpos[self.rows] = joints
            mujoco.mj_kinematics(model, data)
            error[:3] = position - data.xpos[self._tool]
            mujoco.mju_negQuat(own, data.xquat[self._tool])
            mujoco.mju_mulQuat(between, wanted, own)
            mujoco.mju_quat2Vel(error[3:], between, 1 / self._radius)
            size = math.sqrt(error @ error)
            stalled, best = (stalled + 1) * (size > 0.97 * best), min(best, size)
            if size < _WITHIN or stalled > 2:
                break
            mujoco.mj_comPos(model, data)
            mujoco.mj_jacBody(model, data, jacobian[:3], jacobian[3:], self._tool)
            jacobian[3:] *= self._radius
            joints = self._stepped(joints, jacobian[:, self.rows], error, 1e-7 + 0.05 * size**2)
        else:
            return None
        tilt = max(self._tilt, lean)
        is_near = math.hypot(*error[:3]) < 10 * _WITHIN and size < tilt * self._radius
        return joints if is_near else None

    def _stepped(
        self, joints: np.ndarray, jacobian: np.ndarray, error: np.ndarray, damping: float
    ) -> np.ndarray:
        for _ in range(2):
            normal = jacobian.T @ jacobian
            normal.flat[:: len(joints) + 1] += damping
            # NumPy's own solver spends most of its time on checks.
            step = dposv(normal, jacobian.T @ error)[1]
            after = joints + step / max(1, np.abs(step).max() / _LONGEST_STEP)
            beyond = (after < self._lower) | (after > self._upper)
            if not beyond.any():
                return after
            # The other joints make up for one that stands at its limit.
            jacobian = jacobian * ~(beyond & ((joints <= self._lower) | (joints >= self._upper)))
        return after.clip(self._lower, self._upper)

    def _unwound(self, joints: np.ndarray, near: np.ndarray) -> np.ndarray:
        """By whole turns, where the limits allow."""
        nearest = joints + math.tau * np.round((near - joints) / math.tau)
        return np.where(
            self._turns & (self._lower <= nearest) & (nearest <= self._upper), nearest, joints
        )
