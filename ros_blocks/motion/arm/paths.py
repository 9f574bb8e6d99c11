"""Paths in joint space on which nothing is hit: straight if it can be, and else by RRT-Connect."""

from __future__ import annotations

import numpy as np

from ros_blocks.motion.arm.collision import Collider
from ros_blocks.motion.arm.kinematics import Kinematics

# In metres: the gap that a path keeps, unless its ends have less.
_ROOM = 0.012
# A search gives up after so many checks. A count, and no time, so that a Plan is repeatable.
_MOST_CHECKS = 6000
# In radians: a tree's longest edge, and how far past the ends a search looks.
_EDGE, _DETOUR = 0.5, 1.2
_PULLS = 3
Path = list[np.ndarray]


class Search:
    """Between two free states."""

    def __init__(
        self, kinematics: Kinematics, collider: Collider, start: np.ndarray, end: np.ndarray
    ) -> None:
        self._collider, self._start, self._end = collider, start, end
        self._room = min(_ROOM, 0.8 * collider.gap(start), 0.8 * collider.gap(end))
        self._low = np.maximum(np.minimum(start, end) - _DETOUR, kinematics.lower)
        self._high = np.minimum(np.maximum(start, end) + _DETOUR, kinematics.upper)
        self._rng, self._last_check = np.random.default_rng(0), collider.checks + _MOST_CHECKS

    def is_free(self, start: np.ndarray, end: np.ndarray) -> bool:
        # From the end, which is the more likely to be in something.
        return self._collider.first_within(end, start, max(self._room, 0)) is None

    def path(self) -> Path | None:
        if self.is_free(self._start, self._end):
            return [self._start, self._end]
        trees = [[(self._start, -1)], [(self._end, -1)]]
        while self._collider.checks < self._last_check:
            growing, other = sorted(trees, key=len)
            if self._extend(growing, self._rng.uniform(self._low, self._high)):
                aim = growing[-1][0]
                while self._extend(other, aim):
                    if other[-1][0] is aim:
                        return self._shortened(_branch(trees[0])[::-1] + _branch(trees[1])[1:])
        return None

    def _extend(self, tree: list[tuple[np.ndarray, int]], aim: np.ndarray) -> bool:
        lengths = np.linalg.norm(np.array([joints for joints, _ in tree]) - aim, axis=1)
        nearest = int(lengths.argmin())
        start, share = tree[nearest][0], _EDGE / max(lengths[nearest], 1e-9)
        end = aim if share >= 1 else start + share * (aim - start)
        if is_free := self.is_free(start, end):
            tree.append((end, nearest))
        return is_free

    def _shortened(self, path: Path) -> Path:
        """The arm stops at each corner, so few are kept, and each is pulled inwards."""
        kept = [path[0]]
        while len(path) > 1:
            rows = range(len(path) - 1, 1, -1)
            path = path[next((row for row in rows if self.is_free(path[0], path[row])), 1) :]
            kept.append(path[0])
        for row in range(1, len(kept) - 1):
            before, after = kept[row - 1], kept[row + 1]
            for halvings in range(1, _PULLS + 1):
                corner = kept[row] + ((before + after) / 2 - kept[row]) / 2**halvings
                if self.is_free(before, corner) and self.is_free(after, corner):
                    kept[row] = corner
        return kept


def _branch(tree: list[tuple[np.ndarray, int]]) -> Path:
    """From the newest state to the root."""
    path, row = [], len(tree) - 1
    while row >= 0:
        joints, row = tree[row]
        path.append(joints)
    return path
