"""The table as named shapes, lines and labels, in the table frame.

Nothing is told by colour alone: whatever is marked has a line round it, and words.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import trimesh

from ros_blocks.io.settings import Settings
from ros_blocks.viz.ink import INK, Colour
from ros_blocks.viz.picture import corners_of
from ros_blocks.world.body import Box, are_inside
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.colours import colour_of
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.shapes import CYLINDER, Shape
from ros_blocks.world.support import SupportGraph

_TABLE, _GREY, _DANGER, _LIT = (250, 246, 238), (110, 116, 128), (190, 40, 40), (0, 0, 0)
_EDGES = [(k + a, (k + 1) % 4 + a) for k in range(4) for a in (0, 4)] + [
    (k, k + 4) for k in range(4)
]
# With more blocks than this, names would cover the table, and only marked blocks get one.
_MOST_NAMED = 40
# As shares of the table's longer side: from its edge to the words for that side, and a point.
_MARGIN, _POINT = 0.06, 0.002
# In metres: a point that is nearer the table top, or a block, is of it.
_FLAT = 0.006


@dataclass(frozen=True)
class Item:
    kind: str
    """What viser calls it."""
    look: Mapping[str, Any]
    pose: Pose = field(default_factory=Pose)
    block: int | None = None
    """The id that a click on it chooses."""


Items = Iterator[tuple[str, Item]]


def caption_of(block: Block) -> str:
    name = " or ".join([block.name.removeprefix("the "), *block.maybe]) + "?" * bool(block.maybe)
    return name + " (hidden)" * block.inferred


def table_items(scene: Scene, settings: Settings) -> Items:
    depth, width = scene.extent()
    whole = corners_of(Obstacle((0, 0, 0), (depth, width, 0)))[:4, :2]
    outline = np.array([(x, y, -0.003) for x, y in scene.outline or whole])
    fan = [(0, k, k + 1) for k in range(1, len(outline) - 1)]
    yield "table", mesh_item(outline, fan, _TABLE, side="double")
    yield "edge", _lines(_loop(outline), _GREY, 1.5)
    margin = _MARGIN * max(depth, width)
    x, y = depth / 2 + margin, width / 2 + margin
    yield "left", _label("left", (0, y, 0), "center-right")
    yield "right", _label("right", (0, -y, 0), "center-left")
    yield "behind", _label("back", (x, -y, 0), "center-left")
    yield "speaker", _label("You stand here (front)", (-x - margin, 0, 0), "top-center")
    arrow = np.array([(1, 0, 0), (-1, 1, 0), (-1, -1, 0)]) * margin / 2 + (-x, 0, _FLAT)
    yield "arrow", mesh_item(arrow, [(0, 1, 2)], INK, side="double")
    if scene.supply:
        corners = np.column_stack([scene.supply.corners, np.zeros(4)])
        yield "supply", _lines(_loop(corners), INK, 2)
        yield "supply name", _label("spare blocks", corners[2], "top-left")
    for row, (low, high) in enumerate(np.reshape(settings.keep_out, (-1, 3, 2)).swapaxes(1, 2)):
        zone = Obstacle(vector((low + high) / 2), vector(high - low))
        corners = scene.table.inverse().apply(corners_of(zone))
        yield f"keep out {row}", _lines(corners[_EDGES], _DANGER, 1.5)
        yield f"keep out name {row}", _label("keep out", corners[:4].mean(0), "center-center")
    if scene.obstacles:
        boxes = np.array([corners_of(one) for one in scene.obstacles])
        yield "obstacles", _lines(boxes[:, _EDGES].reshape(-1, 2, 3), _GREY, 1)
        largest = max(scene.obstacles, key=lambda one: math.prod(one.size))
        yield "obstacle name", _label("obstacle", (*largest.position[:2], largest.top))
    for thing in scene.objects:
        box = corners_of(Obstacle(thing.position, thing.size, thing.yaw))
        yield f"object {thing.id}", _lines(box[_EDGES], INK, 1.5)
        yield f"object name {thing.id}", _label(thing.label, (*thing.position[:2], thing.top))


def cloud_items(cloud: Cloud, scene: Scene) -> Items:
    """`cloud` is in the Scene's output frame. Points on what is drawn would only speckle it."""
    points = scene.table.inverse().apply(cloud.points.reshape(-1, 3))
    is_near = (np.abs(points[:, :2]) < 1.5 * max(scene.extent())).all(1)
    is_table = (np.abs(points) < (*np.divide(scene.extent(), 2), _FLAT)).all(1)
    blocks = [Box(_pose_of(one), [k + 2 * _FLAT for k in one.form.extent]) for one in scene.blocks]
    kept = is_near & ~is_table
    kept[kept] = ~are_inside(points[kept], blocks[:_MOST_NAMED], Pose())
    colours = _GREY if cloud.colours is None else cloud.colours.reshape(-1, 3)[kept]
    look = {"points": points[kept], "colors": colours, "point_size": _POINT * max(scene.extent())}
    yield "points", Item("point_cloud", look | {"point_shading": "flat"})


def block_items(scene: Scene, lit: Collection[int], moved: Sequence[int]) -> Items:
    """`moved` has the block of each of a preview's moves, whose numbers go before its name."""
    supports = SupportGraph(scene.blocks)
    for block in scene.blocks:
        is_lit = block.id in lit
        solid = _solid(block, 0.35 if block.inferred else None)
        yield f"block {block.id}", replace(solid, block=block.id)
        yield f"edges {block.id}", _edges(block, _LIT if is_lit else _GREY, 4 if is_lit else 1)
        if is_lit or block.inferred or block.maybe or len(scene.blocks) <= _MOST_NAMED:
            numbers = "".join(f"{k}. " for k, one in enumerate(moved, 1) if one == block.id)
            (x, y, z), text = block.position, numbers + caption_of(block)
            if supports.is_covered(block):
                label = _label(text, (x, y - 0.75 * block.length, z), "center-left")
            else:
                label = _label(text, (x + 0.6 * block.width, y, block.top))
            yield f"name {block.id}", label


def plan_items(
    moves: Sequence[Mapping[str, Any]], blocks: Mapping[int, Block], with_ways: bool
) -> Items:
    """A ghost where each block will end, and perhaps each move's way."""
    for move in {move["block"]: move for move in moves}.values():
        block = blocks.get(move["block"])
        if block and math.dist(block.position, move["to"]) > block.size / 4:
            ghost = replace(block, position=vector(move["to"]), yaw=move["yaw"])
            yield f"ghost {block.id}", _solid(ghost, 0.4)
            yield f"ghost edges {block.id}", _edges(ghost, colour_of(block.label), 2)
    for number, move in enumerate(moves[:_MOST_NAMED] if with_ways else (), 1):
        start, end, share = move["from"], move["to"], np.linspace(0, 1, 24)[:, None]
        rise = 0.1 + math.dist(start, end)
        arc = start + share * np.subtract(end, start) + (0, 0, rise) * share * (1 - share)
        yield f"way {number}", _lines(arc.reshape(-1, 2, 3), INK, 2)


def mesh_item(vertices: Any, faces: Any, colour: Colour, **more: Any) -> Item:
    look = {"vertices": np.round(vertices, 4), "faces": np.asarray(faces), "color": colour}
    shading = {"flat_shading": True, "cast_shadow": False, "receive_shadow": False}
    return Item("mesh_simple", look | shading | more)


@lru_cache(100)
def _mesh_of(shape: Shape) -> trimesh.Trimesh:
    long, wide, high = shape.extent
    if shape.kind != CYLINDER:
        return trimesh.creation.box(shape.extent)
    axis = np.array((long, 0, 0) if shape.rolls else (0, 0, high)) / 2
    return trimesh.creation.cylinder(wide / 2, segment=(-axis, axis))


def _solid(block: Block, opacity: float | None) -> Item:
    mesh = _mesh_of(block.form)
    item = mesh_item(mesh.vertices, mesh.faces, colour_of(block.label), opacity=opacity)
    return replace(item, pose=_pose_of(block))


def _edges(block: Block, colour: Colour, pixels: float) -> Item:
    corners = corners_of(Obstacle((0, 0, 0), block.form.extent))
    return replace(_lines(corners[_EDGES], colour, pixels), pose=_pose_of(block))


def _pose_of(block: Block) -> Pose:
    return Pose(block.position, (0, 0, math.sin(block.yaw / 2), math.cos(block.yaw / 2)))


def _loop(corners: np.ndarray) -> np.ndarray:
    return np.array(list(itertools.pairwise([*corners, corners[0]])))


def _lines(ends: np.ndarray, colour: Colour, pixels: float) -> Item:
    look = {"points": ends.round(3), "colors": colour, "thickness": pixels}
    return Item("line_segments", look | {"thickness_units": "screen"})


def _label(text: str, place: Any, anchor: str = "bottom-center") -> Item:
    look = {"text": text[:60], "anchor": anchor, "font_screen_scale": 1.2}
    return Item("label", look, Pose(vector(place)))
