"""A planned move, as the arm's joints make it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ros_blocks.motion.arm.handling import Handling
from ros_blocks.motion.arm.paths import Path
from ros_blocks.motion.arm.timing import Leg
from ros_blocks.world.plan import Move
from ros_blocks.world.scene import Block
from ros_blocks.world.trajectory import Trajectory

# Pairs of ends for which a path is sought, before a move is given up.
_SEARCHES = 4


class Transfer(Handling):
    def first_possible(self, ways: Iterable[Move]) -> Move:
        """`ways` are one move, with each grasp that may do. Raises Refusal.

        With no `robot.joints`, only the two ends are checked.
        """
        start = np.array(self.robot.joints) if self.robot.joints else self.arm.rest
        for move, pick, place in islice(self._ends(ways, start), _SEARCHES):
            if not self.robot.joints:
                return move
            if trajectory := self._trajectory(move, start, pick, place):
                return replace(move, trajectory=trajectory)
        raise self.refusal

    def _ends(self, ways: Iterable[Move], start: np.ndarray) -> Iterator[tuple[Move, Path, Path]]:
        """With the lines up from the pick, and from the place."""
        hopeless = set()
        for move in ways:
            assert move.handling
            grasp, release = move.handling.grasp, move.handling.release
            if grasp in hopeless:
                continue
            hopeless.add(grasp)
            after = replace(self.block, position=move.to, yaw=move.yaw)
            for pick in self.lines(self._before(move), grasp, start, places=False):
                hopeless.discard(grasp)
                places = self.lines(after, release, pick[0], places=True)
                if (place := [] if move.only_picks else next(places, None)) is None:
                    break
                yield move, pick, place

    def _before(self, move: Move) -> Block:
        return replace(self.block, position=move.start, yaw=move.start_yaw)

    def _trajectory(
        self, move: Move, start: np.ndarray, pick: Path, place: Path
    ) -> Trajectory | None:
        self.set(False, self._before(move))
        if not (approach := self.legs(start, pick[-1])):
            return None
        steps: list[tuple[str, Sequence[Leg], bool]] = [("approach", approach, False)]
        steps += [("grasp", [pick[::-1]], True), ("lift", [pick], True)]
        if place:
            self.set(True)
            if not (carry := self.legs(pick[-1], place[-1])):
                return None
            steps += [("carry", carry, True), ("lower", [place[::-1]], True)]
            steps += [("release", [[place[0]] * 2], False), ("retreat", [place], False)]
        names, timing = tuple(joint.name for joint in self.arm.kinematics.chain), self.timing
        return Trajectory(names, tuple(timing.segment(*step) for step in steps))
