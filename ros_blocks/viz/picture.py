"""Draws a Scene with a Plan's moves, from above and from the front.

One view has no height and the other no depth, so "behind" never looks like "on".
"""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from ros_blocks.io.files import check_writable, write_whole
from ros_blocks.viz.ink import INK, OBJECT_COLOURS, PAPER, TABLE, Colour, arrow, write
from ros_blocks.world.colours import colour_of
from ros_blocks.world.errors import InputError
from ros_blocks.world.footprint import axes_of
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.plan import Plan
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.shapes import CYLINDER
from ros_blocks.world.stand_ins import box_of
from ros_blocks.world.support import SupportGraph

WIDTH, HEIGHT, _CAPTION, _MARGIN = 720, 660, 84, 32
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
_INSET, _MOST_NAMED = 160, 24
_OBSTACLE, _ATTENTION = (190, 192, 200), (205, 70, 30)
# Perception marks a drop off the table as an obstacle lower than this, in metres.
_DROP = 0.00801
# From a place to the right and down the page.
_FROM_ABOVE, _FROM_THE_FRONT = np.array([[(0, -1, 0), (-1, 0, 0)], [(0, -1, 0), (0, 0, -1)]])
_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) / 2
_CIRCLE = np.exp(2j * np.pi * np.arange(32) / 32) / 2


class Picture(np.ndarray):
    """An RGB image, which a notebook shows as one."""

    def _repr_png_(self) -> bytes | None:
        is_whole = self.ndim == 3 and self.shape[2] == 3 and self.dtype == np.uint8
        return cv2.imencode(".png", self[..., ::-1])[1].tobytes() if is_whole else None


@dataclass(frozen=True)
class _View:
    image: np.ndarray
    axes: np.ndarray
    scale: float
    origin: np.ndarray

    def pixels(self, points: np.ndarray | Sequence[float]) -> np.ndarray:
        pixels = np.asarray(points) @ self.axes.T * self.scale + self.origin
        return pixels.clip(-1e4, 1e4).round().astype(np.int32)

    def polygon(self, corners: np.ndarray, fill: Colour | None, line: Colour | None) -> None:
        outline = [cv2.convexHull(self.pixels(corners))]
        if fill:
            cv2.fillPoly(self.image, outline, fill, cv2.LINE_AA)
        if line:
            cv2.polylines(self.image, outline, True, line, 1 if fill else 2, cv2.LINE_AA)

    def block(self, block: Block, ghost: bool = False) -> None:
        colour = colour_of(block.label)
        self.polygon(_surface_of(block), *((None, colour) if ghost else (colour, INK)))


def draw(
    scene: Scene, plan: Plan | None = None, attention: Mapping[int, float] | None = None
) -> Picture:
    """One move is an arrow to the outline of the block where it will be. Several are drawn as the
    table that they leave, with each block's outline where it started.

    `attention` holds a share for some block ids, and each of those gets a ring.
    """
    lasts = {move.block: move for move in (plan.moves if plan else ())}
    starts = [block for block in scene.blocks if block.id in lasts]
    ends = [replace(b, position=lasts[b.id].to, yaw=lasts[b.id].yaw) for b in starts]
    scene = reduce(Scene.with_block, ends, scene) if starts[1:] else scene
    above, front = _views(scene, [*starts, *ends])
    _objects(above, front, scene, plan.selected if plan else None)
    for view, depth in (above, lambda b: b.bottom), (front, lambda b: -b.position[0]):
        for start in starts if starts[1:] else ():
            view.block(start, ghost=True)
        for block in sorted(scene.blocks, key=depth):
            view.block(block)
        if len(starts) == 1:
            view.block(ends[0], ghost=True)
            _arrow(view, starts[0], ends[0])
    _names(above, scene)
    for block in scene.blocks:
        if attention and block.id in attention:
            _ring(above, block, attention[block.id])
    for row, line in enumerate(_caption(scene, plan)):
        write(above.image, line, (_MARGIN // 2, HEIGHT - _CAPTION + 18 + 19 * row), 0.5)
    return above.image.view(Picture)


def sheet_of(images: Sequence[np.ndarray], columns: int) -> np.ndarray:
    rows = [np.hstack(images[k : k + columns]) for k in range(0, len(images), columns)]
    width = max(row.shape[1] for row in rows)
    margins = [((0, 0), (0, width - row.shape[1]), (0, 0)) for row in rows]
    return np.vstack(
        [np.pad(*pair, constant_values=255) for pair in zip(rows, margins, strict=True)]
    )


def save_picture(path: Path, images: Sequence[np.ndarray]) -> None:
    """Several images go into one sheet, two to a row."""
    check_picture_path(path)
    sheet = sheet_of(images, 2)
    write_whole(path, cv2.imencode(path.suffix.lower(), sheet[..., ::-1])[1].tobytes())


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(
            f"cannot write {path}: a picture's name must end in {' or '.join(PICTURE_SUFFIXES)}"
        )
    check_writable(path)


def corners_of(thing: Block | Obstacle) -> np.ndarray:
    """The four lower corners, then the four upper."""
    size = np.array(thing.form.extent if isinstance(thing, Block) else thing.size)
    plan = _SQUARE * size[:2] @ axes_of(thing.yaw)
    return (
        np.vstack([np.column_stack([plan, np.full(4, z * size[2])]) for z in (-0.5, 0.5)])
        + thing.position
    )


def _surface_of(block: Block) -> np.ndarray:
    if block.shape != CYLINDER:
        return corners_of(block)
    rims = np.array([(one.real, one.imag, end) for one in _CIRCLE for end in (-0.5, 0.5)])
    points = (rims[:, ::-1] if block.form.rolls else rims) * block.form.extent
    return np.column_stack([points[:, :2] @ axes_of(block.yaw), points[:, 2]]) + block.position


def _views(scene: Scene, more: Sequence[Block]) -> tuple[_View, _View]:
    """At one scale, the one over the other, each with the bare table drawn."""
    outline = np.array(scene.outline) if scene.outline else _SQUARE * scene.extent()
    table = np.column_stack([outline, np.zeros(len(outline))])
    supply = np.column_stack([scene.supply.corners, np.zeros(4)]) if scene.supply else table[:0]
    things: list[Block | Obstacle] = [*scene.blocks, *more, *map(box_of, scene.objects)]
    points = np.vstack([table, supply, *map(corners_of, things)])
    (far, left, top), (depth, width, height) = points.max(0), np.ptp(points, axis=0).clip(1e-6)
    foot = HEIGHT - _CAPTION - _MARGIN // 2
    scale = min((WIDTH - 2 * _MARGIN) / width, (foot - 3.5 * _MARGIN) / (depth + height))
    image, middle = np.full((HEIGHT, WIDTH, 3), PAPER, np.uint8), (left - width / 2) * scale
    gap = _MARGIN + depth * scale + 2.5 * _MARGIN
    above = _View(image, _FROM_ABOVE, scale, np.array([WIDTH / 2 + middle, _MARGIN + far * scale]))
    front = _View(image, _FROM_THE_FRONT, scale, np.array([WIDTH / 2 + middle, gap + top * scale]))
    # Obstacles are seen only from above, and beneath all else, since an arm would hide the blocks.
    above.polygon(table, TABLE, None)
    for obstacle in scene.obstacles:
        above.polygon(corners_of(obstacle), PAPER if obstacle.top < _DROP else _OBSTACLE, None)
    image[round(_MARGIN + depth * scale) + 2 :] = image[: _MARGIN - 2] = PAPER
    if scene.supply:
        above.polygon(supply, TABLE, _OBSTACLE)
    edge = np.vstack([table, supply])
    front.polygon(np.vstack([edge, edge - (0, 0, 6 / scale)]), _OBSTACLE, None)
    write(image, "From above: behind is up the page", (_MARGIN // 2, _MARGIN - 10), 0.45)
    write(image, "You stand here", (WIDTH // 2, round(gap) - 2 * _MARGIN + 2), 0.45, centred=True)
    write(image, "From the front: on is up the page", (_MARGIN // 2, round(gap) - _MARGIN), 0.45)
    return above, front


def _names(above: _View, scene: Scene) -> None:
    """Of each block that shows from above, with what it stands on."""
    supports, inked = SupportGraph(scene.blocks), np.zeros((HEIGHT, WIDTH), np.uint8)
    tops = [block for block in scene.blocks if not supports.is_covered(block)]
    outlines = {block.id: above.pixels(_surface_of(block)) for block in scene.blocks}
    for outline in outlines.values():
        cv2.fillConvexPoly(inked, cv2.convexHull(outline), 1)
    for block in tops if len(tops) <= _MOST_NAMED else ():
        beneath = " and ".join(one.name[:16] for one in supports.beneath(block)[:2])
        text = block.name[:20] + f" on {beneath}" * bool(beneath)
        (x, y), half = above.pixels(block.position).tolist(), 3 * len(text) + 3
        across, down = (np.ptp(outlines[block.id], axis=0) // 2 + (half + 2, 9)).tolist()
        # In front of it, unless that is taken and another side is free.
        places = (x, y + down), (x, y - down), (x + across, y), (x - across, y)
        rooms = {
            (u, v): inked[max(v - 6, 0) : v + 6, max(u - half, 0) : u + half] for u, v in places
        }
        u, v = min(rooms, key=lambda place: int(rooms[place].sum()))
        rooms[u, v][:] = 1
        write(above.image, text, (u, v + 4), 0.4, centred=True)


def _arrow(view: _View, block: Block, ghost: Block) -> None:
    share = np.linspace(0, 1, 24)[:, None]
    start, end = (np.array([*b.position[:2], b.top]) for b in (block, ghost))
    arc = start + share * (end - start) + (0, 0, 80 / view.scale) * share * (1 - share)
    arrow(view.image, view.pixels(arc), INK, thickness=2, head=9)


def _objects(above: _View, front: _View, scene: Scene, selected: SceneObject | None) -> None:
    """Each one's box, and in the corner their masks as the camera has them."""
    inset = np.full((_INSET * 3 // 4, _INSET, 3), TABLE, np.uint8)
    for thing, colour in zip(scene.objects, itertools.cycle(OBJECT_COLOURS)):
        for view in above, front:
            view.polygon(corners_of(box_of(thing)), colour if thing == selected else None, colour)
        middle = above.pixels(thing.position).tolist()
        write(above.image, f"{thing.label[:16]} {thing.score:.2f}", middle, 0.45, centred=True)
        if thing.mask.height * thing.mask.width:
            inset[cv2.resize(np.uint8(thing.mask.pixels()), inset.shape[1::-1]) > 0] = colour
    if scene.objects:
        above.image[-len(inset) :, -_INSET:] = inset


def _ring(view: _View, block: Block, share: float) -> None:
    x, y = view.pixels(block.position).tolist()
    radius = round(block.size * view.scale)
    cv2.circle(view.image, (x, y), radius, _ATTENTION, 1 + round(3 * share), cv2.LINE_AA)
    write(view.image, f"{share:.0%}", (x + radius + 4, y), 0.45)


def _caption(scene: Scene, plan: Plan | None) -> list[str]:
    if plan is None:
        return [
            f"{len(scene.blocks)} blocks" + "; grey areas are obstacles" * bool(scene.obstacles)
        ]
    texts = f'"{plan.instruction}"', f"{plan.status.value}: {plan.message}"
    return [
        line
        for text in texts
        for line in textwrap.wrap(
            text[:400], 60 if scene.objects else 78, max_lines=2, placeholder=" ..."
        )
    ]
