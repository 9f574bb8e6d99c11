"""Follows blocks from frame to frame, so that each keeps its id while hidden or carried."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ros_blocks.perception.appearance.colour_names import Rgb, unlikeness
from ros_blocks.perception.appearance.tags import Tag
from ros_blocks.perception.fitting.search import inspect
from ros_blocks.perception.fitting.solids import Rays, Solid, rows_of
from ros_blocks.perception.table.height_image import HeightImage
from ros_blocks.world.footprint import depth_inside
from ros_blocks.world.pose import Pose
from ros_blocks.world.support import rests_on

# Seconds for which the id of a block that has left is kept for it.
_MEMORY = 120.0
# A block that was found this often, and still fits the depth, counts as seen for a moment more.
_ESTABLISHED, _GRACE = 3, 0.5
# In its own lengths, and in radians: more than a block's measured pose wavers at rest.
_MOVED, _TURNED = 0.15, math.radians(12)
# In its own lengths: a block this near to where one was may be that one, unmoved.
_IN_PLACE = 0.7
# The share of its rays that must end on its top, for its colour to be read there.
_TOP_SHOWS = 0.2
_NO_MATCH = 1e3


@dataclass(frozen=True)
class Sighting:
    solid: Solid
    colour: Rgb | None
    tag: Tag | None


@dataclass(eq=False)
class Track:
    id: int
    solid: Solid
    colour: Rgb | None
    tag: Tag | None
    rest: Solid
    """Where it was when it last moved. Measuring from there catches slow creep."""
    found_at: float
    times_found: int = 1
    present: bool = True
    hidden: bool = False
    is_lit: bool = False
    """Its colour has been read from its top."""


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

        def carried(solid: Solid) -> Solid:
            x, y, top = old_in_new.apply((solid.x, solid.y, solid.top)).tolist()
            return replace(solid, x=x, y=y, top=top, yaw=solid.yaw + turn)

        for track in self._tracks:
            track.solid, track.rest = carried(track.solid), carried(track.rest)
            # The camera could never see the place of one that is under this table, or off it.
            solid = track.solid
            is_over_it = depth_inside(outline, np.array([solid.x, solid.y])) > -solid.size
            track.present &= bool(is_over_it) and abs(solid.bottom - solid.floor) < solid.size / 2

    def carry(self, pick: Pose, target: Pose) -> None:
        """The block that has left `pick` is at `target`, unless the next update sees otherwise."""
        left = [
            track
            for track in self._tracks
            if not track.present
            and math.dist(track.solid.position, pick.position) < track.solid.size
        ]
        if track := max(left, key=lambda track: track.found_at, default=None):
            (x, y, z), solid = target.position, track.solid
            ahead = target.apply((1, 0, 0)) - target.position
            floor = z - solid.size / 2 if z > solid.size else 0.0
            yaw = solid.shape.turn(math.atan2(ahead[1], ahead[0]))
            track.solid = replace(solid, x=x, y=y, top=floor + solid.size, floor=floor, yaw=yaw)
            track.rest, track.present = track.solid, True

    def update(
        self, sightings: Sequence[Sighting], image: HeightImage, now: float, steady: bool
    ) -> bool:
        """Returns whether any block came, went or moved. `steady`: the depth shows no change."""
        before, sightings = set(self.present), self._without_needless_guesses(sightings, image)
        matches = _assign(_costs_in_place(self.present, sightings), self.present, sightings)
        matched = {id(sighting) for sighting in matches.values()}
        new = [sighting for sighting in sightings if id(sighting) not in matched]
        found = [_best_known(s.solid, track.solid) for track, s in matches.items()]
        found += [sighting.solid for sighting in new]
        self._look_for([track for track in self.present if track not in matches], found, image, now)
        # Nothing can have carried a block off, or hidden one that was seen just once.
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
            Track(
                next(self._ids),
                s.solid,
                s.colour,
                s.tag,
                s.solid,
                now,
                is_lit=s.solid.rays.top > _TOP_SHOWS,
            )
            for s in new
            if id(s) not in matched
        ]
        self._drop_floating([track for track in self.present if track.found_at != now])
        return any(moved) or before != set(self.present)

    def _without_needless_guesses(
        self, sightings: Sequence[Sighting], image: HeightImage
    ) -> list[Sighting]:
        """A support's shape is a guess, and must not oust another that may well still be there."""
        seen = [one.solid for one in sightings if one.solid.fit]

        def ousts(guess: Solid, known: Solid) -> bool:
            return (
                not guess.shape.is_like(known.shape)
                and guess.collides_with(known)
                and any(rests_on(other, known) for other in seen)
                and not _is_seen_through(inspect(image, rows_of(seen), known))
            )

        return [
            one
            for one in sightings
            if one.solid.fit or not any(ousts(one.solid, track.solid) for track in self.present)
        ]

    @staticmethod
    def _look_for(unfound: list[Track], found: list[Solid], image: HeightImage, now: float) -> None:
        """A block that was not found is gone if the camera sees through its place, else hidden."""
        rows = rows_of(found)
        for track in unfound:
            rays = inspect(image, rows, track.solid)
            is_ousted = any(map(track.solid.collides_with, found))
            track.present = not _is_seen_through(rays) and not is_ousted
            lately = track.times_found >= _ESTABLISHED and now - track.found_at < _GRACE
            track.hidden = not (lately and rays.seen > 0.5)

    def _drop_floating(self, unfound: list[Track]) -> None:
        for track in sorted(unfound, key=lambda track: track.solid.top):
            if track.solid.floor > 0:
                track.present = any(rests_on(track.solid, other.solid) for other in self.present)


def _is_seen_through(rays: Rays) -> bool:
    # Shares of its rays: more than its edges let by, and two thirds as many as still end on it.
    return rays.through > 0.08 and rays.through > 0.4 * (rays.seen + rays.through)


def _costs_in_place(tracks: list[Track], sightings: Sequence[Sighting]) -> np.ndarray:
    old, new = rows_of([t.solid for t in tracks]), rows_of([s.solid for s in sightings])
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
    # Elsewhere on the table the light differs, so one paint may be a little over 1 from itself.
    if unlike > 1.3 or (track.colour is None) != (sighting.colour is None):
        return _NO_MATCH
    distance = math.dist(track.solid.row[:3], sighting.solid.row[:3])
    # Of two like blocks, the one that is known to have left is the one that has turned up.
    return unlike + distance + 2 * track.present


def _unlike(track: Track, sighting: Sighting) -> float:
    if not track.solid.shape.is_like(sighting.solid.shape):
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


def _is_in_place(solid: Solid, last: Solid) -> bool:
    return math.dist(solid.row[:3], last.row[:3]) < _IN_PLACE * solid.size


def _best_known(solid: Solid, last: Solid) -> Solid:
    """An inferred support is a guess, and where the block was last seen is better than that.

    Under a bridge the guess lies between the two real supports, and would displace one of them.
    """
    is_guess = solid.fit is None and _is_in_place(solid, last)
    return replace(solid, x=last.x, y=last.y, yaw=last.yaw) if is_guess else solid


def _follow(track: Track, sighting: Sighting, now: float, steady: bool) -> bool:
    """Returns whether the block moved."""
    last = track.solid
    solid, in_place = _best_known(sighting.solid, last), _is_in_place(sighting.solid, last)
    # A small block's measured yaw wavers, so at rest it is averaged.
    gain = 0.3 if steady and in_place else 1.0
    track.solid = solid = replace(
        solid, yaw=last.yaw + gain * solid.shape.turn(solid.yaw - last.yaw)
    )
    # Once named from its top, a block keeps that colour when only a dim side shows.
    if sighting.colour and (track.colour is None or solid.rays.top > _TOP_SHOWS):
        track.is_lit |= solid.rays.top > _TOP_SHOWS
        red, green, blue = (
            a + 0.25 * (b - a)
            for a, b in zip(track.colour or sighting.colour, sighting.colour, strict=True)
        )
        track.colour = red, green, blue
    # A tag that cannot be read now may be another block's, if this one has jumped.
    track.tag = sighting.tag or (track.tag if in_place else None)
    track.found_at, track.present, track.hidden = now, True, False
    track.times_found += 1
    shift = math.dist(solid.row[:3], track.rest.row[:3]) / solid.size
    # The less of a block shows, the more its measured pose wavers.
    slack = 1 if solid.rays.top > 0.3 else 2.5
    moved = shift > _MOVED * slack or abs(solid.yaw - track.rest.yaw) > _TURNED * slack
    if moved:
        track.rest = solid
    return moved
