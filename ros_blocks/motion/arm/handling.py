"""The straight lines and free paths from which any way of handling one block is made."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.motion.arm.collision import Collider
from ros_blocks.motion.arm.gripper import Gripper
from ros_blocks.motion.arm.kinematics import Kinematics
from ros_blocks.motion.arm.paths import Path, Search
from ros_blocks.motion.arm.surroundings import box_of, boxes_of, refusal_for
from ros_blocks.motion.arm.timing import Leg, Timing
from ros_blocks.motion.waypoints import tool_pose
from ros_blocks.world.body import Box
from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Obstacle, Scene

# In metres: a straight line's steps. It rises so far where it can, and at least so far.
_STEP, _RISE, _LEAST_RISE = 0.01, 0.1, 0.02
# In metres: the gap at the top of a line, from which a free path goes on.
_CLEAR = 0.005
# In radians. A joint that moves more than this in one step is passing a singularity.
_JUMP = 0.25
# In radians for each metre of a line, and in all. A small arm cannot point straight down from high.
_LEAN, _MOST_LEAN = 5.0, 0.2
# Branches of the inverse kinematics that are tried for one grasp.
_BRANCHES = 2
# In radians a second. Some descriptions give a limit that their motors are far from reaching.
_FASTEST = np.pi
_REMEMBERED = 500


class Arm(Protocol):
    kinematics: Kinematics
    gripper: Gripper
    collider: Collider
    rest: np.ndarray
    base: Pose
    known_lines: dict[Hashable, Path]


def downwards(point: ArrayLike, yaw: float) -> Pose:
    return tool_pose(vector(point), yaw, (0, 0, 0))


class Handling:
    """`things` are all but the block. They are in the Scene's table frame, as the block is."""

    def __init__(
        self, arm: Arm, block: Block, things: Sequence[Block | Obstacle], scene: Scene, robot: Robot
    ) -> None:
        self.arm, self.block, self.robot, self._table = arm, block, robot, scene.table
        self._boxes = boxes_of(scene, things, robot.keep_out, arm.base)
        bounds = scene.table, scene.extent(), scene.supply, tuple(robot.keep_out)
        self._surroundings = frozenset(things), bounds, robot.clearance
        self._hold = arm.gripper.hold(block.width, block.size, robot.clearance)
        self.in_tool = arm.gripper.frame @ Pose(self._hold.held)
        """The block's pose while it is held."""
        self.refusal = Refusal.because(Cause.OUT_OF_REACH, block)
        """Why the last thing that was tried cannot be done."""

    @property
    def timing(self) -> Timing:
        kinematics, robot = self.arm.kinematics, self.robot
        speeds = robot.joint_speed * np.minimum([one.speed for one in kinematics.chain], _FASTEST)
        return Timing(speeds, robot.max_speed, lambda q: kinematics.forward(q) @ self.in_tool)

    def set(self, carries: bool, standing: Block | None = None) -> None:
        """For the checks that follow. `standing` is the block, where it is not being carried."""
        self.arm.collider.set_boxes(
            [*self._boxes, *([box_of(standing, self._table)] if standing else [])]
        )
        self.set_hand(carries)

    def set_hand(self, carries: bool) -> None:
        collider = self.arm.collider
        # A gripper that loses its block may spring open, so a carry leaves room for that too.
        collider.set_fingers(self.arm.gripper.open, *[self._hold.position] * carries)
        collider.carry(Box(self.in_tool, self.block.form.extent) if carries else None)

    def lines(self, block: Block, yaw: float, near: np.ndarray, places: bool) -> Iterator[Path]:
        """Straight up from where the block is picked or placed, free both with it and without."""
        # Task planning asks for the ends of a move once to choose it, and again to make it.
        key, known = (self._surroundings, block, yaw, tuple(near), places), self.arm.known_lines
        lines = self._lines(block, yaw, near, places)
        if key in known:
            yield known[key]
            next(lines, None)
        elif first := next(lines, None):
            if len(known) > _REMEMBERED:
                known.clear()
            known[key] = first
            yield first
        yield from lines

    def _lines(self, block: Block, yaw: float, near: np.ndarray, places: bool) -> Iterator[Path]:
        between, centre = (
            self.arm.gripper.frame @ Pose(self._hold.centre),
            downwards(block.position, yaw),
        )
        tool = centre @ (self.in_tool if places else between).inverse()
        # A fixed jaw slides up the face of what it has set down, which is no collision.
        shoved, tool = replace(block, position=(tool @ between).position), self._table @ tool
        cause = Cause.NO_ROOM_TO_PLACE if places else Cause.NO_ROOM_TO_PICK
        seeds, found = [near] if np.array_equal(near, self.arm.rest) else [near, self.arm.rest], 0
        for joints in self.arm.kinematics.solutions(tool, seeds):
            line = self._upwards(tool, joints)
            for standing in shoved, None:
                line = self._free_part(line, standing, cause)
            if (len(line) - 1) * _STEP >= _LEAST_RISE and self._is_clear_of(block, line[-1]):
                yield line
                if (found := found + 1) == _BRANCHES:
                    return

    def way_out(self, joints: np.ndarray) -> Path:
        """Straight up from wherever the arm has stopped, while that makes nothing worse."""
        gap, line = self.arm.collider.gap, [joints]
        least = min(gap(joints), 0) - _STEP / 10
        for onward in self._upwards(self.arm.kinematics.forward(joints), joints)[1:]:
            if gap(line[-1]) > 3 * _CLEAR or gap(onward) < least:
                break
            line.append(onward)
        return line

    def legs(self, start: np.ndarray, end: np.ndarray) -> list[Leg]:
        """Empty if no path is found. Raises Refusal if the start is not free."""
        collider = self.arm.collider
        if collider.gap(start) < 0:
            raise Refusal.because(Cause.NO_ROOM_TO_START, collider.nearest(start)[0])
        path = Search(self.arm.kinematics, collider, start, end).path()
        if not path:
            self.refusal = Refusal.because(Cause.NO_PATH, self.block)
        return list(pairwise(path or ()))

    def _upwards(self, tool: Pose, joints: np.ndarray) -> Path:
        line, up = [joints], self._table.apply((0, 0, 1)) - self._table.position
        for height in np.arange(_STEP, _RISE + _STEP / 2, _STEP):
            # The last step is a good guess at the next.
            seed = 2 * line[-1] - line[-2] if line[1:] else joints
            lean = min(height * _LEAN, _MOST_LEAN)
            onward = self.arm.kinematics.solve(Pose(vector(height * up)) @ tool, seed, lean)
            if onward is None or np.abs(onward - line[-1]).max() > _JUMP:
                break
            line.append(onward)
        return line

    def _is_clear_of(self, block: Block, joints: np.ndarray) -> bool:
        """A finger that is still beside the block would sweep it along on a free path."""
        self.set(False, block)
        collider = self.arm.collider
        return collider.gap(joints) >= _CLEAR or collider.nearest(joints)[1] != block

    def _free_part(self, line: Path, standing: Block | None, cause: Cause) -> Path:
        self.set(standing is None, standing)
        collider, gaps = self.arm.collider, list[float]()
        for joints in line:
            gaps.append(collider.gap(joints))
            if gaps[-1] < 0:
                break
        clear = [row for row, gap in enumerate(gaps) if gap >= _CLEAR * (standing is None)]
        if line and max(clear, default=0) * _STEP < _LEAST_RISE and len(gaps) - 1 not in clear:
            link, thing = collider.nearest(line[len(gaps) - 1])
            # Only fingers that meet the block itself say that the gripper is too small for it.
            is_folded = thing == standing and link not in self.arm.gripper.links
            self._note(None if is_folded else thing, cause)
        return line[: max(clear, default=-1) + 1]

    def _note(self, thing: object, cause: Cause) -> None:
        """The first thing in the way is what is reported."""
        if self.refusal.failure and self.refusal.failure.cause is Cause.OUT_OF_REACH:
            self.refusal = refusal_for(self.block, thing, cause)
