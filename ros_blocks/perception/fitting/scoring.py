"""Weighs a fitted solid against the other explanation of its rays: that they met something else.

Each miss is measured in what would by itself rule the solid out, and their squares add up. One
that comes to more than 1 is dropped. It is then an obstacle, which at worst causes a refusal.
The limits lie between what real blocks showed, and what arms, bars and clutter did.
"""

from __future__ import annotations

from collections.abc import Sequence

from ros_blocks.perception.fitting.contacts import misjoint
from ros_blocks.perception.fitting.piles import Heights
from ros_blocks.perception.fitting.solids import Solid
from ros_blocks.perception.table.height_image import HeightImage

# Shares of its rays: that went through it, of those that met it; that something unknown stopped;
# that have no reading, beyond the camera's usual share; and that are outside the image.
_THROUGH, _HIDDEN, _MISSING, _CUT_OFF = 0.25, 0.45, 0.9, 0.05
# The least share of its rays that must end on it.
_SEEN = 0.06
# Shares of its length: by which it is larger or smaller, longer one way than the other, and larger
# where it could be one piece with its neighbour. A size that people give is often a tenth off.
_SIZE, _STRETCH, _ONE_PIECE = 0.21, 0.24, 0.11
# How far any block that is on another counts as seamless, since little of that seam shows.
_ON_ANOTHER = 0.5
# In the sensor's standard deviations: how far its top is from a height that it can have.
_RISE = 4.0
# Each of these has what any real block shows, and then the limit. They are a share of the way from
# a box to a cylinder, the sensor's deviations across its top, and blur as a share of its length.
_CURVE, _SCATTER, _BLUR = (0.2, 0.64), (0.7, 2.2), (0.15, 0.3)
# The same for the gap or the overlap where no seam parts it from a neighbour, in its own lengths.
_JOINT = 0.05, 0.16
# Having no outline in colour counts as 1, and a white block on a white table has none.
_OUTLINE = 1.3
# How many of its sides go on into something unknown, and the share of them that such things crowd.
_RUNS_ON, _CROWDED = 0.5, 0.25
# Nine in ten real blocks have less of a misfit than this.
_EXEMPLARY = 0.45
# This many unseen supports double a misfit, since an arm's joints are that high.
UNSEEN = 1.5


def misses_of(image: HeightImage, solid: Solid, heights: Heights) -> dict[str, float]:
    """Those that do not depend on what else has been found."""
    rays, fit = solid.rays, solid.fit
    assert fit is not None
    return {
        "through": rays.through / (rays.seen + rays.through + 1e-6) / _THROUGH,
        "unseen": _SEEN / (rays.seen + 1e-6),
        "missing": max(rays.missing - image.dropout, 0) / _MISSING,
        "cut off": rays.outside / _CUT_OFF,
        "size": abs(fit.longer + fit.wider) / 2 / _SIZE,
        "stretch": abs(fit.longer - fit.wider) / _STRETCH,
        "rise": heights.miss(solid.top - solid.ground, solid.size, solid.floor) / _RISE,
        # A cylinder could not run on into its neighbours without a notch.
        "curve": _beyond(fit.curve, _CURVE) * max(1 - sum(fit.seamless[:4] + fit.runs_on) / 2, 0),
        "scatter": _beyond(fit.scatter, _SCATTER),
        "blur": _beyond(fit.blur, _BLUR),
        "outline": fit.outline / _OUTLINE,
    }


def misses_among(solid: Solid, neighbours: Sequence[Solid]) -> dict[str, float]:
    """The rest, once all else is explained."""
    fit = solid.fit
    assert fit is not None
    return {
        "hidden": solid.rays.behind_others / _HIDDEN,
        "runs on": sum(fit.runs_on) / _RUNS_ON,
        "crowded": fit.crowded / _CROWDED,
        "one piece": max(*fit.seamless, _ON_ANOTHER * bool(solid.floor))
        * max(fit.longer, fit.wider, 0)
        / _ONE_PIECE,
        "joint": _beyond(
            max((misjoint(solid, one) for one in neighbours), default=0) - fit.blur, _JOINT
        ),
    }


def is_exemplary(image: HeightImage, solid: Solid, heights: Heights) -> bool:
    """Plain enough to be the only evidence for a size, or for a table."""
    if solid.fit is None or solid.rays.seen < 0.5:
        return False
    return misfit(misses_of(image, solid, heights) | misses_among(solid, ())) < _EXEMPLARY


def misfit(misses: dict[str, float]) -> float:
    return sum(miss * miss for miss in misses.values())


def _beyond(value: float, limits: tuple[float, float]) -> float:
    return max(value - limits[0], 0) / (limits[1] - limits[0])
