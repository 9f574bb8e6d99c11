"""Explains what stands on the table as blocks, from the top down and the surest first.

Working downwards means that a block's underside tells the level of whatever carries it, so blocks
are found whose tops cannot be seen. Those that cannot be seen at all are inferred.
"""

from __future__ import annotations

import heapq
import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.perception.fitting.contacts import abut, places_beside, row_ends
from ros_blocks.perception.fitting.piles import SHARP, Heights
from ros_blocks.perception.fitting.proposals import best_rectangle, is_hemmed_in
from ros_blocks.perception.fitting.refining import refined
from ros_blocks.perception.fitting.scoring import misfit, misses_of
from ros_blocks.perception.fitting.solids import Nearby, Rays, Solid, rows_of
from ros_blocks.perception.table.height_image import HeightImage, ground_at
from ros_blocks.world.shapes import Shape
from ros_blocks.world.support import rests_on

# The least that a rectangle must explain, in top faces, to be worth a closer look.
_LEAST_FILL = 0.2
# The misfit that is allowed while its neighbours are still unexplained.
_PROVISIONAL = 1.2
# Between rival shapes, the misfit that is added for each side that runs on.
_PARTLY = 0.4
# The share of its worth that a block keeps while it could slide along its row.
_PUT_OFF = 0.3
# The share of an unseen support's rays that may go through it: if the camera is sharp, or not.
_THROUGH_UNSEEN = 0.06, 0.25
# A block with a smaller share of its rays on its top is known mostly from the block above it.
COVERED = 0.15
# In a block's own lengths: where an unseen support may be, the least staggered first.
_STAGGERS = sorted(
    itertools.product((0, 0.15, -0.15, 0.3, -0.3, 0.45, -0.45), repeat=2), key=np.linalg.norm
)[1:29]


@dataclass(eq=False)
class Spot:
    """A place to look for a block of one shape, with the best pose that it offers."""

    x: float
    y: float
    top: float
    shape: Shape
    reach: float
    carries: Solid | None = None
    pose: tuple[float, float, float] = (0.0, 0.0, 0.0)
    worth: float = 0.0
    waiting: Solid | None = None
    """Found here, but put off, since it could slide along its row."""
    is_taken: bool = False


def inspect(image: HeightImage, others: np.ndarray, solid: Solid) -> Rays:
    return fitted(image, others, solid, moves=False).rays


def fitted(image: HeightImage, others: np.ndarray, solid: Solid, moves: bool = True) -> Solid:
    row, rays, fit = refined(image, others, np.array(solid.row), solid.ground, moves)
    x, y, top, _, yaw, *_ = row.tolist()
    top = solid.top if rays.top < COVERED < rays.behind_blocks else top
    return Solid(
        x, y, top, solid.shape, solid.shape.turn(yaw), solid.ground, rays, fit, solid.floor
    )


class Search:
    def __init__(self, image: HeightImage, heights: Heights, spots: list[Spot]) -> None:
        self._image, self._heights, self._later = image, heights, spots
        self._solids, self._rows = list[Solid](), rows_of(())
        self._near = Nearby[Solid]((), heights.reach)
        self._queue, self._order = list[tuple[float, int, Spot]](), itertools.count()

    def run(self) -> list[Solid]:
        while self._later:
            # Tops within 0.3 of the lowest block's height are one level.
            lowest = max(spot.top for spot in self._later) - 0.3 * self._heights.lowest
            level = [spot for spot in self._later if spot.top >= lowest]
            self._later = [spot for spot in self._later if spot.top < lowest]
            self._fill(level)
            for solid in dict.fromkeys(spot.carries for spot in level if spot.carries):
                self._infer_support(solid)
        return self._solids

    def _fill(self, level: list[Spot]) -> None:
        spots = Nearby(level, self._heights.reach)
        for spot in level:
            self._search(spot)
        while self._queue:
            worth, _, best = heapq.heappop(self._queue)
            if best.worth != -worth:
                continue
            best.worth = 0
            if not (solid := best.waiting or self._likeliest(best, spots)):
                continue
            if not best.waiting and (places := row_ends(self._image, solid)):
                best.waiting = solid
                self._offer(best, -worth * _PUT_OFF)
            else:
                abut(solid, self._near(solid.x, solid.y))
                self._add(solid)
                places = places_beside(self._image, solid)
                for spot in spots(solid.x, solid.y):
                    # Half of each length, and a margin: a spot further off cannot overlap the new
                    # block.
                    reach = spot.reach + 0.6 * (solid.sides[0] + spot.shape.extent[0])
                    if math.hypot(spot.x - solid.x, spot.y - solid.y) < reach:
                        spot.is_taken |= solid.covers(spot.x, spot.y) and not spot.carries
                        self._search(spot)
            for place in places:
                if not self._is_known(place, solid, spots):
                    spots.add(spot := Spot(*place, solid.top, solid.shape, reach=0))
                    self._search(spot)

    def _is_known(self, place: tuple[float, float], like: Solid, spots: Nearby[Spot]) -> bool:
        """Whether it has a block, or a spot that is for just that place."""
        # In its own lengths: half a layer, and about the error of a place.
        level = (one for one in self._near(*place) if abs(one.top - like.top) < 0.5 * like.size)
        exact = (one for one in spots(*place) if not one.reach and one.shape == like.shape)
        return any(one.covers(*place) for one in level) or any(
            math.dist(place, (one.x, one.y)) < 0.15 * like.size for one in exact
        )

    def _search(self, spot: Spot) -> None:
        spot.worth, spot.waiting = 0, None
        row = np.array(Solid(spot.x, spot.y, spot.top, spot.shape, 0.0, 0.0).row)
        if not spot.is_taken and not is_hemmed_in(self._image, self._rows, row):
            x, y, yaw, score, fill = best_rectangle(self._image, self._rows, row, spot.reach)
            spot.pose = x, y, yaw
            if fill >= _LEAST_FILL:
                self._offer(spot, score * math.prod(spot.shape.extent[:2]))

    def _offer(self, spot: Spot, worth: float) -> None:
        spot.worth = worth
        heapq.heappush(self._queue, (-worth, next(self._order), spot))

    def _likeliest(self, spot: Spot, spots: Nearby[Spot]) -> Solid | None:
        """If its shape fits there, then of that and the other shapes the one that explains most."""
        if not (first := self._examine(spot)):
            return None
        near = (
            one for one in spots(*spot.pose[:2]) if one.worth and first[1].covers(*one.pose[:2])
        )
        rivals = {one.shape: one for one in sorted(near, key=lambda one: one.worth)}
        others = (self._examine(one) for shape, one in rivals.items() if shape != spot.shape)
        return max([first, *filter(None, others)], key=lambda one: one[0])[1]

    def _examine(self, spot: Spot) -> tuple[float, Solid] | None:
        (x, y, yaw), tries, above = spot.pose, [], spot.carries
        if math.isnan(ground := ground_at(self._image, x, y)):
            return None
        # A blurred side tells that a block is there, but its pose less well than the block above.
        is_vague = bool(above and above.shape == spot.shape and self._image.blur > SHARP)
        if above and (
            is_vague := is_vague and math.dist((x, y), (above.x, above.y)) < 0.3 * above.sides[1]
        ):
            x, y, yaw = above.x, above.y, above.yaw
        # Blur can hide a small block's corners from the proposal, and it then looks round.
        may_turn = self._image.blur > SHARP and not spot.shape.is_oblong and not spot.shape.is_disc
        for turn in (0, math.pi / 4):
            start = Solid(x, y, spot.top, spot.shape, yaw + turn, ground)
            solid = fitted(self._image, self._rows, start, moves=not is_vague)
            misses = misses_of(self._image, solid, self._heights)
            # Of two tries, the one that draws its outline better tells whether it is round.
            tries.append((misses["outline"] + 0.1 * misfit(misses), misfit(misses), solid))
            if (
                above
                or not may_turn
                or misses["curve"] < 0.4
                or misfit(misses | {"curve": 0}) > _PROVISIONAL
            ):
                break
        _, least, solid = min(tries, key=lambda one: one[0])
        stands = self._heights.allow(solid.top - ground, solid.size)
        if least > _PROVISIONAL or not stands or self._collides(solid):
            return None
        # A shape that its surface runs on from explains only a part of the thing.
        least += _PARTLY * sum(solid.fit.runs_on if solid.fit else ())
        # Its worth grows with its size, and is still above 0 at the provisional misfit.
        return (1.5 - least) * math.sqrt(math.prod(spot.shape.extent)), solid

    def _collides(self, solid: Solid) -> bool:
        return any(map(solid.collides_with, self._near(solid.x, solid.y)))

    def _add(self, solid: Solid) -> None:
        self._solids.append(solid)
        self._near.add(solid)
        self._rows = np.vstack([self._rows, solid.row])
        if self._heights.on_table(solid):
            return
        level, (long, wide), shapes = (
            self._level_beneath(solid),
            solid.sides,
            self._supports_for(solid),
        )
        # A smaller block fits inside any support, so it is tried only if a like one is not there.
        # A bar, though, is as likely to be on legs.
        if shapes[1:] and solid.shape in shapes and not solid.shape.is_oblong:
            through = inspect(self._image, self._rows, replace(solid, top=level)).through
            wider = [
                shape for shape in shapes if shape.extent[0] >= long and shape.extent[1] >= wide
            ]
            shapes = wider if through < sum(_THROUGH_UNSEEN) / 2 else shapes
        # A support's middle is within 0.4 of their two lengths, or they would hardly overlap.
        self._later += [
            Spot(solid.x, solid.y, level, shape, 0.4 * (shape.extent[0] + long), solid)
            for shape in shapes
        ]

    def _supports_for(self, solid: Solid) -> list[Shape]:
        """People stack like on like, and else small on large."""
        heights, top = self._heights, self._level_beneath(solid) - solid.ground
        return sorted(
            (one for one in heights.shapes if not one.rolls and heights.allow(top, one.extent[2])),
            key=lambda shape: (shape != solid.shape, shape.extent[1] < solid.sides[1]),
        )

    def _level_beneath(self, solid: Solid) -> float:
        """Where its support's top is. A sharp camera can tell that something thin lies between."""
        height = solid.bottom - solid.ground
        gap = (height - self._heights.floor_near(height)) * (self._image.blur < SHARP)
        # Less is noise, and more than a fifth of a block is nothing thin.
        return solid.bottom - gap * (self._image.tolerance / 2 < gap < 0.2 * solid.size)

    def _infer_support(self, solid: Solid) -> None:
        """Puts a block beneath one that has none, unless the camera saw through there."""
        if any(rests_on(solid, other) for other in self._near(solid.x, solid.y)):
            return
        shapes, is_sharp = self._supports_for(solid), self._image.blur < SHARP
        places = [(shape, 0.0, 0.0) for shape in shapes]
        # Only a sharp camera can tell a staggered support from none at all.
        if solid.shape in shapes and is_sharp:
            places += [(solid.shape, along, across) for along, across in _STAGGERS]
        cos, sin, (long, wide) = math.cos(solid.yaw), math.sin(solid.yaw), solid.sides
        for shape, along, across in places:
            x = solid.x + along * long * cos - across * wide * sin
            y = solid.y + along * long * sin + across * wide * cos
            support = Solid(x, y, self._level_beneath(solid), shape, solid.yaw, solid.ground)
            rays = support.rays = inspect(self._image, self._rows, support)
            # A larger block would show its rim.
            rim = 0.01 + rays.top / 2 if shape.extent[0] > long else 1
            # An unknown thing that hides a fifth of it may as well be what holds the block up.
            is_possible = rays.through < min(_THROUGH_UNSEEN[not is_sharp], rim)
            if is_possible and rays.behind_others < 0.2 and not self._collides(support):
                self._add(support)
                return
