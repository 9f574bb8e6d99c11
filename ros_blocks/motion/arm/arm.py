"""An arm as its description and the settings give it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ros_blocks.io.files import naming
from ros_blocks.io.settings import Settings
from ros_blocks.motion.arm.collision import Collider
from ros_blocks.motion.arm.description import Description, allowed_pairs
from ros_blocks.motion.arm.gripper import Gripper
from ros_blocks.motion.arm.handling import downwards
from ros_blocks.motion.arm.kinematics import Kinematics
from ros_blocks.motion.arm.transfer import Transfer
from ros_blocks.world.body import Box
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.pose import QUARTER_TURN, Pose, Vector, vector
from ros_blocks.world.robot import Part, Robot
from ros_blocks.world.scene import Block, Obstacle, Scene

# In metres: the cells in which reach is remembered.
_CELL = 0.02
_BUILT_FROM = (
    *("robot_description", "robot_semantics", "target_frame", "tool_frame", "tool_offset"),
    *("rest_joints", "gripper_joint", "gripper_positions"),
)


def described_arm(settings: Settings) -> DescribedArm:
    """Raises InputError. An arm is loaded once, and is for one thread."""
    return _loaded(tuple(getattr(settings, name) for name in _BUILT_FROM))


@lru_cache(4)
def _loaded(given: tuple[object, ...]) -> DescribedArm:
    return DescribedArm(Settings().changed(dict(zip(_BUILT_FROM, given, strict=True))))


class DescribedArm:
    def __init__(self, settings: Settings) -> None:
        may_touch = set()
        if settings.robot_semantics:
            with naming(settings.robot_semantics):
                may_touch = allowed_pairs(Path(settings.robot_semantics).expanduser())
        with naming(settings.robot_description):
            description = Description.read(Path(settings.robot_description).expanduser())
            base = self.frame = settings.target_frame.lstrip("/")
            self.kinematics = Kinematics(description, base, settings.tool_frame.lstrip("/"))
            self.rest = _checked(settings.rest_joints, self.kinematics)
            self.gripper = Gripper(self.kinematics, settings)
            self.collider = Collider(self.kinematics, self.gripper, self.rest, may_touch)
        self._bounds = {
            link: np.vstack([mesh.bounds for mesh in meshes])
            for link, meshes in description.shapes.items()
            if meshes and link not in self.gripper.fingers
        }
        self._at_rest = self.kinematics.forward(self.rest) @ self.gripper.frame
        first = self.kinematics.chain[0]
        self.base = self.kinematics.pose_of(first.parent)
        self._shoulder = self.kinematics.pose_of(first.child)
        axis = Pose(orientation=self._shoulder.orientation).apply(first.axis)
        self._is_round = first.kind != "prismatic" and math.hypot(*axis[:2]) < 0.01 * abs(axis[2])
        self.known_lines: dict[Hashable, list[np.ndarray]] = {}
        self._reaches = lru_cache(100_000)(self._reaches_cell)

    def fitted(self, robot: Robot) -> Robot:
        """With this arm at rest, in place of the sizes that stand for one."""
        robot = replace(robot, gripper_opening=self.gripper.opening, finger_size=(), hand_size=())
        return replace(robot, arm=self, joints=tuple(self.rest))

    def parts(self, size: float, height: float, clearance: float) -> Sequence[Part]:
        return self.gripper.hold(size, height, clearance).parts

    def body(self, joints: np.ndarray, extent: Vector, margin: float) -> list[Box]:
        """A box for each link, and one for wherever the fingers and such a block may be."""
        gripper, kinematics = self.gripper, self.kinematics
        hand = kinematics.forward(joints) @ gripper.frame
        block = np.add(gripper.hold(*extent[1:], 0.0).centre, np.outer((-0.5, 0.5), extent))
        parts = [(kinematics.pose_of(link), bounds) for link, bounds in self._bounds.items()]
        return [
            Box(
                pose @ Pose(vector((points.min(0) + points.max(0)) / 2)),
                np.ptp(points, axis=0) + 2 * margin,
            )
            for pose, points in (*parts, (hand, np.vstack([gripper.swept, block])))
        ]

    def yaw_at_rest(self, table: Pose) -> float:
        x, y, _ = Pose(orientation=(table.inverse() @ self._at_rest).orientation).apply([1, 0, 0])
        return math.atan2(y, x)

    def can_work_at(self, points: np.ndarray) -> np.ndarray:
        """Where the first joint is upright, only the distance from it and the height count."""
        offsets = points - self._shoulder.position
        if self._is_round:
            way = np.subtract(self._at_rest.position, self._shoulder.position)[:2] @ (1, 1j)
            turned = np.hypot(*offsets[:, :2].T) // _CELL * _CELL * way / (abs(way) or 1)
            offsets = np.column_stack([turned.real, turned.imag, offsets[:, 2]])
        cells, rows = np.unique(np.round(offsets / _CELL), axis=0, return_inverse=True)
        return np.array([self._reaches(*cell) for cell in cells.tolist()], bool)[rows.ravel()]

    def _reaches_cell(self, *cell: float) -> bool:
        point, yaw = np.multiply(cell, _CELL) + self._shoulder.position, self.yaw_at_rest(Pose())
        poses = (downwards(point, yaw + k * QUARTER_TURN) for k in (0, 1))
        tools = (pose @ self.gripper.frame.inverse() for pose in poses)
        return any(True for tool in tools for _ in self.kinematics.solutions(tool, [self.rest]))

    def handled(
        self,
        ways: Iterable[Move],
        block: Block,
        things: Sequence[Block | Obstacle],
        scene: Scene,
        robot: Robot,
    ) -> Move:
        if scene.frame_id.lstrip("/") not in (self.frame, Scene.frame_id):
            message = (
                f"The Scene is in {scene.frame_id}, and the arm's target_frame is {self.frame}."
            )
            raise Refusal(Status.BAD_INPUT, message)
        return Transfer(self, block, things, scene, robot).first_possible(ways)


def _checked(rest: Sequence[float], kinematics: Kinematics) -> np.ndarray:
    chain = kinematics.chain
    if len(rest) != len(chain):
        names = ", ".join(joint.name for joint in chain)
        raise InputError(f"rest_joints has {len(rest)} numbers, and needs one for each of {names}")
    for joint, position in zip(chain, rest, strict=True):
        if not joint.limits[0] <= position <= joint.limits[1]:
            raise InputError(
                f"rest_joints has {joint.name} at {position:g}, outside its {joint.limits[0]:g} to "
                f"{joint.limits[1]:g}; angles are in radians"
            )
    return np.array(rest)
