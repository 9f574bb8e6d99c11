"""Measures a described gripper: where it points, how it closes, and how it holds a cube.

Its own frame is at the point between the fingers, with z along them and y the way that they close.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from ros_blocks.io.settings import Settings
from ros_blocks.motion.arm.description import Joint
from ros_blocks.motion.arm.kinematics import Kinematics
from ros_blocks.motion.arm.pieces import Piece
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.robot import HAND_ROOM, Part

# In metres. A concave part is cut into slices so thick, for so far from the fingertips.
_SLICE, _SLICED = 0.012, 0.09
# In metres: the end of a finger, and the least of it that must be past a block's centre.
_TIP, _LEAST_BITE = 0.01, 0.003
# In metres. The outline gets another step where it widens by this.
_STEP = 0.003
# In metres. A well calibrated camera may still be this far off, which the fingers allow for.
_ASKEW = 0.003
_AXES = np.vstack([np.eye(3), -np.eye(3)])


@dataclass(frozen=True)
class Hold:
    position: float
    """Of the driven joint, when the fingers touch the block."""
    centre: tuple[float, float, float]
    """The block's, in the gripper's frame."""
    held: tuple[float, float, float]
    """Once the fingers have closed. One jaw shoves it against a fixed one."""
    parts: tuple[Part, ...]
    """The open gripper, from the block's centre."""


class Gripper:
    def __init__(self, kinematics: Kinematics, settings: Settings) -> None:
        self._kinematics, description = kinematics, kinematics.description
        last = kinematics.chain[-1]
        self.links = [link for link in description.shapes if last in description.way_to(link)]
        beyond = [description.joints[link] for link in self.links if link != last.child]
        self.driven = _driven([joint for joint in beyond if joint.moves], settings.gripper_joint)
        self.joint = self.driven[0]
        self.fingers = [
            link
            for link in self.links
            if description.shapes[link]
            and any(joint.moves and joint in beyond for joint in description.way_to(link))
        ]
        if not self.fingers:
            raise InputError(f"no link that {self.joint.name} moves has a shape")
        self.pieces = {
            link: [Piece.around(mesh.vertices) for mesh in description.shapes[link]]
            for link in self.links
        }
        """Of each link that the arm's last joint moves, in its own frame."""
        self.frame = Pose(settings.tool_offset)
        """In tool_frame."""
        self.open, self.closed = settings.gripper_positions or self.joint.limits
        if not math.isfinite(self.open - self.closed) or self.open == self.closed:
            raise InputError(f"give {self.joint.name}'s open and closed gripper_positions")
        self._point_along_the_fingers()
        self._check_positions(settings)
        self._turn_to_the_closing_axis()
        self._slice(description.shapes)
        points = np.vstack([self._points(one) for one in np.linspace(self.closed, self.open, 5)])
        self.swept = np.array([points.min(0), points.max(0)])
        """Two corners of the box within which the fingers move."""
        self.hold = lru_cache(64)(self._hold)
        gaps = [
            np.ptp(self._faces(one, -2 * _TIP)) for one in np.linspace(self.closed, self.open, 17)
        ]
        self.opening = float(max(filter(math.isfinite, gaps), default=0))
        if not self.opening > _TIP:
            raise InputError(f"{self.joint.name} opens no gap between two fingers")

    def set(self, position: float) -> None:
        """Fingers that have joints of their own are taken to move as one."""
        low, high = self.joint.limits
        self._kinematics.set_others(
            {
                j.name: position * (-1 if j.limits == (-high, -low) != (low, high) else 1)
                for j in self.driven
            }
        )

    def _from(self, link: str) -> Pose:
        kinematics = self._kinematics
        return (kinematics.pose_of(kinematics.tool) @ self.frame).inverse() @ kinematics.pose_of(
            link
        )

    def _at(self, position: float, links: Sequence[str]) -> list[Piece]:
        self.set(position)
        return [piece.moved(self._from(link)) for link in links for piece in self.pieces[link]]

    def _points(self, position: float) -> np.ndarray:
        return np.vstack([piece.points for piece in self._at(position, self.fingers)])

    def _point_along_the_fingers(self) -> None:
        """That is the tool's z, unless the fingers plainly lie along another of its axes."""
        middle = np.mean([self._points(one).mean(0) for one in (self.open, self.closed)], axis=0)
        way = middle - self._from(self._kinematics.chain[-1].child).position
        if way[2] < 0.5 * np.linalg.norm(way):
            axis = _AXES[(_AXES @ way).argmax()]
            across = _AXES[np.abs(_AXES @ axis).argmin()]
            turn = Rotation.from_matrix(np.column_stack([across, np.cross(axis, across), axis]))
            self.frame @= Pose.from_rotation((0, 0, 0), turn)

    def _check_positions(self, settings: Settings) -> None:
        (low, high), name = self.joint.limits, self.joint.name
        slack = 0.05 * (high - low)
        if not all(low - slack <= one <= high + slack for one in (self.open, self.closed)):
            raise InputError(f"gripper_positions must be within {name}'s {low:g} to {high:g}")
        tips = self._tips(self.open), self._tips(self.closed)
        # The tips of closed fingers are the nearer to the line along which the gripper points.
        apart = [np.linalg.norm(one[:, :2], axis=1).mean() for one in tips]
        if apart[0] < apart[1]:
            if settings.gripper_positions:
                raise InputError(f"{name} closes towards {self.open:g}; swap gripper_positions")
            self.open, self.closed = self.closed, self.open

    def _tips(self, position: float) -> np.ndarray:
        """Where the points are that lead when the fingers are halfway."""
        z = self._points((self.open + self.closed) / 2)[:, 2]
        return self._points(position)[z > z.max() - _TIP]

    def _turn_to_the_closing_axis(self) -> None:
        ways = (
            self._tips(self.closed + 0.1 * (self.open - self.closed)) - self._tips(self.closed)
        )[:, :2]
        x, y = np.linalg.svd(ways, full_matrices=False)[2][0]
        angle = math.remainder(math.atan2(y, x) - math.pi / 2, math.pi)
        self.frame @= Pose.from_rotation((0, 0, 0), Rotation.from_euler("z", angle))
        tips = self._tips(self.closed)
        self._meeting = (tips.min(0) + tips.max(0)) / 2

    def _slice(self, shapes: Mapping[str, list[trimesh.Trimesh]]) -> None:
        levels = self._points(self.closed)[:, 2].max() - np.arange(_SLICE, _SLICED, _SLICE)
        for link in self.links:
            pose = self._from(link)
            whole = (Piece(pose.apply(mesh.vertices), mesh.edges) for mesh in shapes[link])
            self.pieces[link] = [
                s.moved(pose.inverse()) for one in whole for s in one.sliced(levels)
            ]

    def _faces(self, position: float, top: float) -> tuple[float, float]:
        """The y of the fingers' inner faces, below `top`, which counts from the closed tips."""
        tip = self._points(self.closed)[:, 2].max()
        closed = [piece.points[:, 1].mean() for piece in self._at(self.closed, self.links)]
        pieces = self._at(position, self.links)
        # A piece that stays where it is may be a fixed jaw.
        moves = [piece.points[:, 1].mean() - y for piece, y in zip(pieces, closed, strict=True)]
        sides: tuple[list[float], list[float]] = [-math.inf], [math.inf]
        for piece, move in zip(pieces, moves, strict=True):
            if len(y := piece.between(tip + top, 1e3)[:, 1]):
                is_high = (move if abs(move) > 1e-5 else y.mean() - self._meeting[1]) > 0
                sides[bool(is_high)].append(y.min() if is_high else y.max())
        return max(sides[0]), min(sides[1])

    def _hold(self, size: float, height: float, clearance: float) -> Hold:
        """At the point between the fingers, unless they would then reach the block's underside."""
        tip = self._points(self.closed)[:, 2].max()
        depth = min(max(0.0, tip - height / 2 + clearance), tip - _LEAST_BITE)
        top, narrow, wide = depth - height / 2 - tip, self.closed, self.open
        for _ in range(10):
            middle = (narrow + wide) / 2
            narrow, wide = (
                (narrow, middle) if np.ptp(self._faces(middle, top)) > size else (middle, wide)
            )
        (low, high), (open_low, open_high) = self._faces(wide, top), self._faces(self.open, top)
        # A jaw that swings may have left the block's height, where that is too wide for it.
        held = (low + high) / 2 if math.isfinite(high - low) else 0.0
        # A fixed jaw must come down clear of the block.
        room = min(size / 2 + clearance + _ASKEW, (open_high - open_low) / 2)
        y = min(max(held, open_low + room), open_high - room)
        centre = vector((self._meeting[0] * (abs(self._meeting[0]) > _TIP / 2), y, depth))
        return Hold(
            wide, centre, (centre[0], float(held), centre[2]), self._outline(np.array(centre))
        )

    def _outline(self, centre: np.ndarray) -> tuple[Part, ...]:
        """Boxes that hold what the open gripper sweeps as it comes straight down."""
        pieces = self._at(self.open, self.links)
        tip = max(piece.points[:, 2].max() for piece in pieces)
        steps, first = list[tuple[float, np.ndarray]](), np.full((2, 2), math.inf)
        for level in np.arange(tip, centre[2] - HAND_ROOM, -_TIP / 2):
            points = np.vstack([piece.between(level - _TIP / 2, 1e3) for piece in pieces]) - centre
            bounds = np.array([points.min(0), points.max(0)])[:, :2]
            if np.abs(bounds - first).max() > _STEP:
                steps.append((centre[2] - level, bounds))
                first = bounds
            steps[-1] = steps[-1][0], bounds
        # Seen from above, the gripper's y runs the other way.
        return tuple(
            Part(
                tuple(bounds.mean(0) * (1, -1)), tuple(np.ptp(bounds, axis=0) + 2 * _ASKEW), lowest
            )
            for lowest, bounds in steps
        )


def _driven(joints: Sequence[Joint], name: str) -> list[Joint]:
    """The joint that is named, and then any other finger's that follows none."""
    free = [joint for joint in joints if not joint.mimic]
    if not joints:
        raise InputError("it has no finger joints beyond tool_frame's own; add the gripper to it")
    named = [joint for joint in free if joint.name == name] if name else free[:1]
    if not named:
        names = " or ".join(joint.name for joint in free)
        raise InputError(f'gripper_joint "{name}" drives no finger; it may be {names}')
    twins = (
        j for j in free if j not in named and (j.kind, j.parent) == (named[0].kind, named[0].parent)
    )
    return [*named, *twins]
