"""One block's way from the pick to the place, as the arm's joints make it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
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
from ros_blocks.world.plan import Move, Refusal
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.robot import Robot
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.trajectory import Trajectory

# In metres: a straight line's steps. It rises so far where it can, and at least so far.
_STEP, _RISE, _LEAST_RISE = 0.01, 0.1, 0.02
# In metres: the gap at the top of a line, from which a free path goes on.
_CLEAR = 0.005
# In radians. A joint that moves more than this in one step is passing a singularity.
_JUMP = 0.25
# Branches of the inverse kinematics that are tried for one grasp, and searches for one move.
_BRANCHES, _SEARCHES = 2, 4


class Arm(Protocol):
    kinematics: Kinematics
    gripper: Gripper
    collider: Collider
    rest: np.ndarray
    base: Pose


def downwards(point: ArrayLike, yaw: float) -> Pose:
    return tool_pose(vector(point), yaw, (0, 0, 0))


class Transfer:
    """`things` are all but the block. With no `robot.joints`, only the two ends are checked."""

    def __init__(
        self, arm: Arm, block: Block, things: Sequence[Block | Obstacle], scene: Scene, robot: Robot
    ) -> None:
        self._arm, self._block, self._table, self._robot = arm, block, scene.table, robot
        self._boxes = boxes_of(scene, things, robot.keep_out, arm.base)
        self._start = np.array(robot.joints) if robot.joints else arm.rest
        self._hold = arm.gripper.hold(block.size, block.size, robot.clearance)
        self._in_tool = arm.gripper.frame @ Pose(self._hold.centre)
        self._refusal = Refusal.because(Cause.OUT_OF_REACH, block)

    def first_possible(self, ways: Iterable[Move]) -> Move:
        """`ways` are one move, with each grasp that may do. Raises Refusal."""
        for move, pick, place in islice(self._ends(ways), _SEARCHES):
            if not self._robot.joints:
                return move
            if trajectory := self._trajectory(move, pick, place):
                return replace(move, trajectory=trajectory)
        raise self._refusal

    def _ends(self, ways: Iterable[Move]) -> Iterator[tuple[Move, Path, Path]]:
        """With the lines up from the pick, and from the place."""
        hopeless = set()
        for move in ways:
            assert move.handling
            grasp, release = move.handling.grasp, move.handling.release
            if grasp in hopeless:
                continue
            hopeless.add(grasp)
            for pick in self._lines(self._before(move), grasp, self._start, Cause.NO_ROOM_TO_PICK):
                hopeless.discard(grasp)
                after, cause = self._after(move), Cause.NO_ROOM_TO_PLACE
                places = [[]] if move.only_picks else self._lines(after, release, pick[0], cause)
                if (place := next(iter(places), None)) is None:
                    break
                yield move, pick, place

    def _before(self, move: Move) -> Block:
        return replace(self._block, position=move.start, yaw=move.start_yaw)

    def _after(self, move: Move) -> Block:
        return replace(self._block, position=move.to, yaw=move.yaw)

    def _set(self, standing: Block | None) -> None:
        """The fingers are open if the block stands somewhere, and otherwise hold it."""
        collider, held = self._arm.collider, Box(self._in_tool, (self._block.size,) * 3)
        collider.set_boxes([*self._boxes, *([box_of(standing, self._table)] if standing else [])])
        # A gripper that loses its block may spring open, so a carry leaves room for that too.
        collider.set_fingers(self._arm.gripper.open, *[self._hold.position] * (standing is None))
        collider.carry(None if standing else held)

    def _lines(self, block: Block, yaw: float, near: np.ndarray, cause: Cause) -> Iterator[Path]:
        """Straight up from the block, free both with it and without."""
        heights = np.arange(0, _RISE + _STEP / 2, _STEP)
        centres = [downwards(np.add(block.position, (0, 0, height)), yaw) for height in heights]
        tools = [self._table @ centre @ self._in_tool.inverse() for centre in centres]
        kinematics, found = self._arm.kinematics, 0
        seeds = [near] if near is self._arm.rest else [near, self._arm.rest]
        for joints in kinematics.solutions(tools[0], seeds):
            line = [joints]
            for tool in tools[1:]:
                # The last step is a good guess at the next.
                onward = kinematics.solve(tool, 2 * line[-1] - line[-2] if line[1:] else joints)
                if onward is None or np.abs(onward - line[-1]).max() > _JUMP:
                    break
                line.append(onward)
            for standing in block, None:
                line = self._free_part(line, standing, cause)
            if (len(line) - 1) * _STEP >= _LEAST_RISE:
                yield line
                if (found := found + 1) == _BRANCHES:
                    return

    def _free_part(self, line: Path, standing: Block | None, cause: Cause) -> Path:
        self._set(standing)
        collider, gaps = self._arm.collider, list[float]()
        for joints in line:
            gaps.append(collider.gap(joints))
            if gaps[-1] < 0:
                break
        clear = [row for row, gap in enumerate(gaps) if gap >= _CLEAR * (standing is None)]
        if line and max(clear, default=0) * _STEP < _LEAST_RISE and len(gaps) - 1 not in clear:
            link, thing = collider.nearest(line[len(gaps) - 1])
            # Only fingers that meet the block itself say that the gripper is too small for it.
            is_folded = thing == standing and link not in self._arm.gripper.links
            self._note(None if is_folded else thing, cause)
        return line[: max(clear, default=-1) + 1]

    def _note(self, thing: object, cause: Cause) -> None:
        """The first thing in the way is what is reported."""
        if self._refusal.failure and self._refusal.failure.cause is Cause.OUT_OF_REACH:
            self._refusal = refusal_for(self._block, thing, cause)

    def _trajectory(self, move: Move, pick: Path, place: Path) -> Trajectory | None:
        self._set(self._before(move))
        if self._arm.collider.gap(self._start) < 0:
            link, _ = self._arm.collider.nearest(self._start)
            raise Refusal.because(Cause.NO_ROOM_TO_START, link)
        if not (approach := self._legs(self._start, pick[-1])):
            return None
        steps: list[tuple[str, Sequence[Leg], bool]]
        steps = [
            ("approach", approach, False),
            ("grasp", [pick[::-1]], True),
            ("lift", [pick], True),
        ]
        if place:
            self._set(None)
            if not (carry := self._legs(pick[-1], place[-1])):
                return None
            steps += [("carry", carry, True), ("lower", [place[::-1]], True)]
            steps += [("release", [[place[0]] * 2], False), ("retreat", [place], False)]
        kinematics, robot = self._arm.kinematics, self._robot
        speeds = robot.joint_speed * np.array([joint.speed for joint in kinematics.chain])
        timing = Timing(speeds, robot.max_speed, lambda q: kinematics.forward(q) @ self._in_tool)
        names = tuple(joint.name for joint in kinematics.chain)
        return Trajectory(names, tuple(timing.segment(*step) for step in steps))

    def _legs(self, start: np.ndarray, end: np.ndarray) -> list[Leg]:
        path = Search(self._arm.kinematics, self._arm.collider, start, end).path()
        if not path:
            self._refusal = Refusal.because(Cause.NO_PATH, self._block)
        return list(pairwise(path or ()))
