"""What cubes that touch tell about each other."""

from __future__ import annotations

import math

import numpy as np
from scipy.sparse.csgraph import connected_components

from ros_blocks.perception.fitting.edges import DROP, NOTHING, SEAM
from ros_blocks.perception.fitting.piles import Cube, rows_of
from ros_blocks.perception.fitting.tops import is_grazed
from ros_blocks.perception.table.height_image import HeightImage
from ros_blocks.world.pose import cube_yaw

_ROUNDS = 12
_SQUARE_ON = math.radians(8)
# Of the 32 stations round a cube, this many must see a drop where it ends, and any end at all.
_PLAIN_OUTLINE, _WHOLE_OUTLINE = 12, 21
# Two cubes that were each measured this well may seem to overlap, and are left so.
_FIRM = 4


def anchored(image: HeightImage, cubes: list[Cube]) -> list[Cube]:
    """Drops each group of touching cubes in which none shows its top and much of its outline.

    Squares fit into any bulky thing, where each is excused by being hidden behind the others.
    """
    plain = np.array([_is_plain(image, cube) for cube in cubes])
    if plain.all():
        return cubes
    rows = rows_of(cubes)
    contact = (rows[:, None, 3] + rows[:, 3]) / 2
    centres = rows[:, :3] - rows[:, 3:4] * (0, 0, 0.5)
    touching = np.linalg.norm(centres[:, None] - centres, axis=2) < 1.6 * contact
    groups = connected_components(touching, directed=False)[1]
    return [cube for cube, group in zip(cubes, groups, strict=True) if plain[groups == group].any()]


def part_overlaps(cubes: list[Cube]) -> None:
    """Pushes apart neighbours that overlap. The one whose edges were seen less gives way.

    Inside a row of one colour, only the row's ends tell where each cube is.
    """
    rows = rows_of(cubes)
    offsets = np.abs(rows[:, None, :3] - rows[:, :3])
    contact = (rows[:, None, 3] + rows[:, 3]) / 2
    close = (offsets[..., :2].max(2) < 1.1 * contact) & (offsets[..., 2] < 0.3 * contact)
    pairs = [
        pair
        for first, second in np.argwhere(np.triu(close, 1)).tolist()
        if (pair := _face_to_face(cubes[first], cubes[second]))
    ]
    for _ in range(_ROUNDS):
        deepest = 0.0
        for one, other, cos, sin, share in pairs:
            apart = (other.x - one.x) * cos + (other.y - one.y) * sin
            depth = max(0.0, (one.size + other.size) / 2 - apart)
            one.x, one.y = one.x - share * depth * cos, one.y - share * depth * sin
            rest = (1 - share) * depth
            other.x, other.y = other.x + rest * cos, other.y + rest * sin
            deepest = max(deepest, depth)
        if deepest < 1e-4:
            return


def _face_to_face(one: Cube, other: Cube) -> tuple[Cube, Cube, float, float, float] | None:
    """Also the direction from one to the other, and the first one's share of any push."""
    if abs(cube_yaw(one.yaw - other.yaw)) > _SQUARE_ON:
        return None
    bearing = math.atan2(other.y - one.y, other.x - one.x)
    askew = cube_yaw(bearing - one.yaw)
    if abs(askew) > 0.6:
        return None
    normal = bearing - askew
    first, second = _firmness(one, normal), _firmness(other, normal)
    if min(first, second) > _FIRM:
        return None
    return one, other, math.cos(normal), math.sin(normal), second / (first + second)


def _firmness(cube: Cube, direction: float) -> float:
    """How much was seen of the two sides that fix the cube along a direction."""
    if cube.edges is None:
        return 0.05
    axis = round((direction - cube.yaw) / (math.pi / 2)) % 2
    ends = cube.edges[axis::2, :, 1]
    return 0.2 + float((ends == DROP).sum() + 0.4 * (ends == SEAM).sum()) ** 2


def _is_plain(image: HeightImage, cube: Cube) -> bool:
    if cube.edges is None:
        return False
    offsets, ends = cube.edges[..., 0], cube.edges[..., 1]
    top_shows = cube.top_measured and (ends != NOTHING).sum() >= _WHOLE_OUTLINE
    drops = ((ends == DROP) & (np.abs(offsets) < 0.12)).sum()
    return bool(drops >= _PLAIN_OUTLINE and (top_shows or is_grazed(image, *cube.row[:3])))
