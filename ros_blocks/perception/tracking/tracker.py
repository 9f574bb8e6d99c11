"""Follows cubes from frame to frame, so that each keeps its id while hidden or carried."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ros_blocks.perception.appearance.colour_names import Rgb, unlikeness
from ros_blocks.perception.appearance.tags import Tag
from ros_blocks.perception.fitting.inspection import inspect
from ros_blocks.perception.fitting.piles import Cube, rows_of
from ros_blocks.perception.table.height_image import HeightImage
from ros_blocks.world.footprint import depth_inside
from ros_blocks.world.pose import Pose, cube_yaw
from ros_blocks.world.support import rests_on

# Seconds for which the id of a cube that has left is kept for it.
_MEMORY = 120.0
# A cube that was found this often, and still fits the depth, counts as seen for a moment more.
_ESTABLISHED, _GRACE = 3, 0.5
_MOVED, _TURNED = 0.15, math.radians(12)
# In its own lengths: a cube this near to where one was may be that one, unmoved.
_IN_PLACE = 0.7
_NO_MATCH = 1e3


@dataclass(frozen=True)
class Sighting:
    cube: Cube
    colour: Rgb | None
    tag: Tag | None


@dataclass(eq=False)
class Track:
    id: int
    cube: Cube
    colour: Rgb | None
    tag: Tag | None
    rest: Cube
    """Where it was when it last moved. Measuring from there catches slow creep."""
    found_at: float
    times_found: int = 1
    present: bool = True
    hidden: bool = False


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = itertools.count(1)

    @property
    def present(self) -> list[Track]:
        return [track for track in self._tracks if track.present]

    def reframe(self, old_in_new: Pose, outline: np.ndarray) -> None:
        """Carries the tracks over to a table that was found anew, which may be another one."""
        turn = float(old_in_new.rotation.as_rotvec()[2])

        def carried(cube: Cube) -> Cube:
            x, y, top = old_in_new.apply((cube.x, cube.y, cube.top)).tolist()
            return replace(cube, x=x, y=y, top=top, yaw=cube.yaw + turn)

        for track in self._tracks:
            track.cube, track.rest = carried(track.cube), carried(track.rest)
            # The camera could never see the place of one that is under this table, or off it.
            cube = track.cube
            is_over_it = depth_inside(outline, np.array([cube.x, cube.y])) > -cube.size
            track.present &= bool(is_over_it) and abs(cube.bottom - cube.floor) < cube.size / 2

    def carry(self, pick: Pose, target: Pose) -> None:
        """The cube that has left `pick` is at `target`, unless the next update sees otherwise."""
        left = [
            track
            for track in self._tracks
            if not track.present and math.dist(track.cube.position, pick.position) < track.cube.size
        ]
        if track := max(left, key=lambda track: track.found_at, default=None):
            (x, y, z), cube = target.position, track.cube
            ahead = target.apply((1, 0, 0)) - target.position
            floor = z - cube.size / 2 if z > cube.size else 0.0
            yaw = cube_yaw(math.atan2(ahead[1], ahead[0]))
            track.cube = replace(cube, x=x, y=y, top=floor + cube.size, floor=floor, yaw=yaw)
            track.rest, track.present = track.cube, True

    def update(
        self, sightings: Sequence[Sighting], image: HeightImage, now: float, steady: bool
    ) -> bool:
        """Returns whether any cube came, went or moved. `steady`: the depth shows no change."""
        before = set(self.present)
        matches = _assign(_costs_in_place(self.present, sightings), self.present, sightings)
        matched = {id(sighting) for sighting in matches.values()}
        new = [sighting for sighting in sightings if id(sighting) not in matched]
        found = [_best_known(s.cube, track.cube) for track, s in matches.items()]
        found += [sighting.cube for sighting in new]
        self._look_for([track for track in self.present if track not in matches], found, image, now)
        # Nothing can have carried a cube off, or hidden one that was seen just once.
        missing = [track for track in self._tracks if track not in matches]
        if steady:
            for track in missing:
                track.present &= track.times_found > 1
            missing = [track for track in missing if not track.present]
        costs = [[_cost_if_carried(track, sighting) for sighting in new] for track in missing]
        matches |= _assign(np.reshape(costs, (len(missing), len(new))), missing, new)
        moved = [_follow(track, sighting, now, steady) for track, sighting in matches.items()]
        matched = {id(sighting) for sighting in matches.values()}
        self._tracks = [
            track for track in self._tracks if track.present or now - track.found_at < _MEMORY
        ]
        self._tracks += [
            Track(next(self._ids), s.cube, s.colour, s.tag, s.cube, now)
            for s in new
            if id(s) not in matched
        ]
        self._drop_floating([track for track in self.present if track.found_at != now])
        return any(moved) or before != set(self.present)

    @staticmethod
    def _look_for(unfound: list[Track], found: list[Cube], image: HeightImage, now: float) -> None:
        """A cube that was not found is gone if the camera sees through its place, else hidden."""
        rows = rows_of(found)
        for track in unfound:
            rays = inspect(image, rows, *track.cube.row)
            seen_through = rays.through > 0.08 and rays.through > 0.4 * (rays.seen + rays.through)
            track.present = not seen_through and not any(map(track.cube.collides_with, found))
            lately = track.times_found >= _ESTABLISHED and now - track.found_at < _GRACE
            track.hidden = not (lately and rays.seen > 0.5)

    def _drop_floating(self, unfound: list[Track]) -> None:
        for track in sorted(unfound, key=lambda track: track.cube.top):
            if track.cube.floor > 0:
                track.present = any(rests_on(track.cube, other.cube) for other in self.present)


def _costs_in_place(tracks: list[Track], sightings: Sequence[Sighting]) -> np.ndarray:
    old, new = rows_of([t.cube for t in tracks]), rows_of([s.cube for s in sightings])
    apart = np.linalg.norm(old[:, None, :3] - new[:, :3], axis=2) / new[:, 3]
    costs = np.full(apart.shape, _NO_MATCH)
    for row, column in np.argwhere(apart < _IN_PLACE).tolist():
        unlike = _unlike(tracks[row], sightings[column])
        # A hand's shadow changes a colour a good deal, but not into another paint.
        if unlike < 2.2:
            costs[row, column] = apart[row, column] + 0.2 * unlike
    return costs


def _cost_if_carried(track: Track, sighting: Sighting) -> float:
    unlike = _unlike(track, sighting)
    if unlike > 1.3 or (track.colour is None) != (sighting.colour is None):
        return _NO_MATCH
    distance = math.dist(track.cube.row[:3], sighting.cube.row[:3])
    # Of two like cubes, the one that is known to have left is the one that has turned up.
    return unlike + distance + 2 * track.present


def _unlike(track: Track, sighting: Sighting) -> float:
    if abs(track.cube.size / sighting.cube.size - 1) > 0.15:
        return math.inf
    if track.tag and sighting.tag:
        return 0 if track.tag == sighting.tag else math.inf
    if track.tag or sighting.tag or track.colour is None or sighting.colour is None:
        return 1.0
    return unlikeness(track.colour, sighting.colour)


def _assign(
    costs: np.ndarray, tracks: list[Track], sightings: Sequence[Sighting]
) -> dict[Track, Sighting]:
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {
        tracks[row]: sightings[column] for row, column in pairs if costs[row, column] < _NO_MATCH
    }


def _is_in_place(cube: Cube, last: Cube) -> bool:
    return math.dist(cube.row[:3], last.row[:3]) < _IN_PLACE * cube.size


def _best_known(cube: Cube, last: Cube) -> Cube:
    """An inferred support is a guess, and where the cube was last seen is better than that.

    Under a bridge the guess lies between the two real supports, and would displace one of them.
    """
    is_guess = cube.edges is None and _is_in_place(cube, last)
    return replace(cube, x=last.x, y=last.y, yaw=last.yaw) if is_guess else cube


def _follow(track: Track, sighting: Sighting, now: float, steady: bool) -> bool:
    """Returns whether the cube moved."""
    last = track.cube
    cube, in_place = _best_known(sighting.cube, last), _is_in_place(sighting.cube, last)
    # A small cube's measured yaw wavers, so at rest it is averaged.
    gain = 0.3 if steady and in_place else 1.0
    track.cube = cube = replace(cube, yaw=last.yaw + gain * cube_yaw(cube.yaw - last.yaw))
    # Once named from its top, a cube keeps that colour when only a dim side shows.
    if sighting.colour and (track.colour is None or cube.inspection.top > 0.2):
        red, green, blue = (
            a + 0.25 * (b - a)
            for a, b in zip(track.colour or sighting.colour, sighting.colour, strict=True)
        )
        track.colour = red, green, blue
    # A tag that cannot be read now may be another cube's, if this one has jumped.
    track.tag = sighting.tag or (track.tag if in_place else None)
    track.found_at, track.present, track.hidden = now, True, False
    track.times_found += 1
    shift = math.dist(cube.row[:3], track.rest.row[:3]) / cube.size
    # The less of a cube shows, the more its measured pose wavers.
    slack = 1 if cube.inspection.top > 0.3 else 2.5
    moved = shift > _MOVED * slack or abs(cube.yaw - track.rest.yaw) > _TURNED * slack
    if moved:
        track.rest = cube
    return moved
