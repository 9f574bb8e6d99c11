"""The heights at which blocks can stand, and which of them do."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ros_blocks.perception.fitting.solids import Nearby, Solid
from ros_blocks.perception.table.height_image import HeightImage
from ros_blocks.world.shapes import Shape
from ros_blocks.world.support import rests_on

# In blocks.
_HIGHEST_STACK = 12
# In metres: a height that is measured on a whole top is this good, if the camera is sharp.
_HEIGHT_NOISE = 0.0007
# In metres: light sinks into paint, so a real camera reads tops this much too low.
_SINKS = 0.0015
# The standard deviation of a top's height, as shares of its block's height and of its own.
_OF_THE_BLOCK, _OF_THE_PILE = 0.04, 0.007
# The share of a pile's height that may be thin things between its blocks.
_SHIMS = 0.025
# In standard deviations: a top that is further from every such height is not looked at.
_FARTHEST = 3.5
# In pixels: a camera that blurs less than this is a simulated one, or as good.
SHARP = 0.5


@lru_cache(maxsize=64)
def _floors(heights: frozenset[float]) -> list[float]:
    floors = {0.0}
    for _ in range(_HIGHEST_STACK - 1):
        floors |= {round(floor + height, 4) for floor in floors for height in heights}
    return sorted(floors)


@dataclass(frozen=True)
class Heights:
    """The heights that stacks of some shapes can have, as one camera reads them."""

    shapes: tuple[Shape, ...]
    floors: list[float]
    bias: float
    warp: float

    @classmethod
    def of(cls, shapes: Sequence[Shape], image: HeightImage) -> Heights:
        floors = _floors(frozenset(shape.extent[2] for shape in shapes if not shape.rolls))
        # Smoothed noise does not average out over a top.
        is_real = image.blur > SHARP
        return cls(
            tuple(shapes), floors, -_SINKS * is_real, image.noise if is_real else _HEIGHT_NOISE
        )

    @cached_property
    def reach(self) -> float:
        """Blocks further apart neither touch nor crowd: a diagonal's 1.4 lengths, and a margin."""
        return 1.8 * max(shape.extent[0] for shape in self.shapes)

    @cached_property
    def lowest(self) -> float:
        return min(shape.extent[2] for shape in self.shapes)

    def floor_near(self, height: float) -> float:
        after = bisect.bisect_left(self.floors, height)
        return min(self.floors[max(after - 1, 0) : after + 1], key=lambda one: abs(one - height))

    def miss(self, top: float, size: float, floor: float = 0.0) -> float:
        """In standard deviations, from the top of a block on `floor`, or else on the nearest."""
        bottom = top - self.bias - size
        spread = _OF_THE_BLOCK * size + _OF_THE_PILE * abs(top) + self.warp
        miss = bottom - (floor or self.floor_near(bottom))
        # Blur lowers a top, and nothing but noise lifts it. Without those, it is what lies between.
        return max(-miss / spread, 1.3 * miss / (spread + (not self.bias) * _SHIMS * abs(bottom)))

    def allow(self, top: float, size: float) -> bool:
        return self.miss(top, size) < _FARTHEST

    def on_table(self, solid: Solid) -> bool:
        return solid.bottom - solid.ground < 0.5 * self.lowest


def supports_of(solids: list[Solid], heights: Heights) -> dict[Solid, list[Solid]]:
    """What each rests on, for those that stand on the table or on others that do.

    They come lowest first, with their floors set.
    """
    beneath, near = dict[Solid, list[Solid]](), Nearby[Solid]((), heights.reach)
    for solid in sorted(solids, key=lambda solid: solid.top):
        is_raised = not heights.on_table(solid)
        supports = (
            [one for one in near(solid.x, solid.y) if rests_on(solid, one)] if is_raised else []
        )
        if supports or not is_raised:
            beneath[solid] = supports
            solid.floor = max((one.floor + one.size for one in supports), default=0.0)
            near.add(solid)
    # An inferred block has no reason to be there once the block that it carried is gone.
    carrying = set[Solid]()
    for solid in list(reversed(beneath)):
        if solid.fit or solid in carrying:
            carrying.update(beneath[solid])
        else:
            del beneath[solid]
    return beneath


def trust_heights(beneath: dict[Solid, list[Solid]]) -> None:
    """Sets each one's `lift`, unless the camera reads tops low."""
    above = {support: solid for solid, supports in beneath.items() for support in supports}
    # Where a block is covered, the foot of the one above can pass for its top. So a quarter of its
    # rays must end on its top, and its middle must be bare.
    lifts = {
        solid: solid.bottom - solid.ground - solid.floor
        for solid in beneath
        if solid.rays.top > 0.25
        and not (solid in above and above[solid].covers(solid.x, solid.y, -0.2 * solid.size))
    }
    if not lifts or np.percentile(list(lifts.values()), 75) < -2 * _HEIGHT_NOISE:
        return
    for solid in reversed(beneath):
        # One whose top is hidden shares out what was measured above it.
        shared = above[solid].lift * solid.floor / above[solid].floor if solid in above else 0.0
        lift = lifts.get(solid, shared)
        solid.lift = lift if abs(lift) > _HEIGHT_NOISE and (solid.floor or lift > 0) else 0.0
