"""Draws a Scene as the speaker sees it, with a Plan's moves."""

from __future__ import annotations

import itertools
import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from ros_blocks.io.files import check_writable, write_whole
from ros_blocks.viz.ink import INK, OBJECT_COLOURS, PAPER, TABLE, Colour, arrow, write
from ros_blocks.world.colours import COLOURS, colour_of
from ros_blocks.world.errors import InputError
from ros_blocks.world.footprint import axes_of
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.plan import Plan
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.stand_ins import box_of

WIDTH, HEIGHT, _CAPTION, _MARGIN = 720, 480, 84, 28
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
_INSET = 160
_OBSTACLE, _ATTENTION = (190, 192, 200), (205, 70, 30)
# Perception marks a drop off the table as an obstacle lower than this, in metres.
_DROP = 0.00801
_ELEVATION = math.radians(52)
_TOWARDS_EYE = np.array([-math.cos(_ELEVATION), 0, math.sin(_ELEVATION)])
_ACROSS_AND_DOWN = np.array([[0, -1, 0], [-math.sin(_ELEVATION), 0, -math.cos(_ELEVATION)]])
_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) / 2


@dataclass(frozen=True)
class _Canvas:
    image: np.ndarray
    scale: float
    origin: np.ndarray

    def pixels(self, points: np.ndarray | Sequence[float]) -> np.ndarray:
        pixels = np.asarray(points) @ _ACROSS_AND_DOWN.T * self.scale + self.origin
        return pixels.clip(-1e4, 1e4).round().astype(np.int32)

    def polygon(self, corners: np.ndarray, fill: Colour | None, line: Colour | None) -> None:
        if fill:
            cv2.fillPoly(self.image, [self.pixels(corners)], fill, cv2.LINE_AA)
        if line:
            cv2.polylines(
                self.image, [self.pixels(corners)], True, line, 1 if fill else 2, cv2.LINE_AA
            )

    def box(self, thing: Block | Obstacle, colour: Colour, ghost: bool = False) -> None:
        corners = corners_of(thing)
        faces = [(corners[[k, (k + 1) % 4, (k + 1) % 4 + 4, k + 4]], 0.72) for k in range(4)]
        for face, shade in [*faces, (corners[4:], 1.0)]:
            if (face.mean(0) - thing.position) @ _TOWARDS_EYE > 1e-9:
                red, green, blue = (int(shade * level) for level in colour)
                outline = INK if isinstance(thing, Block) else None
                self.polygon(
                    face, None if ghost else (red, green, blue), colour if ghost else outline
                )


def draw(
    scene: Scene, plan: Plan | None = None, attention: Mapping[int, float] | None = None
) -> np.ndarray:
    """An RGB image. One move is an arrow to the outline of the block where it will be. Several
    are drawn as the table that they leave, with each block's outline where it started.

    `attention` holds a share for some block ids, and each of those gets a ring.
    """
    boxes = list(map(box_of, scene.objects))
    lasts = {move.block: move for move in (plan.moves if plan else ())}
    starts = [block for block in scene.blocks if block.id in lasts]
    ends = [replace(b, position=lasts[b.id].to, yaw=lasts[b.id].yaw) for b in starts]
    ghosts = starts if starts[1:] else ends
    scene = reduce(Scene.with_block, ends, scene) if starts[1:] else scene
    outline = np.array(scene.outline) if scene.outline else _SQUARE * scene.extent()
    table = np.column_stack([outline, np.zeros(len(outline))])
    supply = (
        [Obstacle(scene.supply.position, (*scene.supply.size, 0), scene.supply.yaw)]
        if scene.supply
        else []
    )
    things: list[Block | Obstacle] = [*scene.blocks, *ghosts, *boxes, *supply]
    canvas = _fitted(np.vstack([table, *map(corners_of, things)]))
    canvas.polygon(table, TABLE, None)
    for zone in supply:
        canvas.polygon(corners_of(zone)[:4], TABLE, _OBSTACLE)
    # Obstacles go first and lie flat, since an arm drawn at its height would hide the blocks.
    for obstacle in scene.obstacles:
        canvas.polygon(
            corners_of(obstacle)[:4] * (1, 1, 0), PAPER if obstacle.top < _DROP else _OBSTACLE, None
        )
    _objects(canvas, scene, plan.selected if plan else None)
    for start in starts if starts[1:] else ():
        canvas.box(start, colour_of(start.label), ghost=True)
    for block in sorted(scene.blocks, key=lambda b: (round(b.bottom / b.size), -b.position[0])):
        canvas.box(block, colour_of(block.label))
    lowest = [b for b in scene.blocks if b.bottom < b.size / 2 and len(scene.blocks) <= 24]
    for block in lowest:
        # Names would run into each other, and a colour speaks for itself.
        close = sum(math.dist(block.position, b.position) < 1.3 * block.size for b in lowest)
        if close == 1 or block.label not in COLOURS:
            foot = canvas.pixels((block.position[0] - 0.7 * block.size, block.position[1], 0))
            write(canvas.image, block.name[:16], foot + np.array([0, 12]), 0.38, centred=True)
    if len(starts) == 1:
        canvas.box(ends[0], colour_of(ends[0].label), ghost=True)
        _arrow(canvas, starts[0], ends[0])
    for block in scene.blocks:
        if attention and block.id in attention:
            _ring(canvas, block, attention[block.id])
    for row, line in enumerate(_caption(scene, plan)):
        write(canvas.image, line, (_MARGIN // 2, HEIGHT - _CAPTION + 18 + 19 * row), 0.5)
    return canvas.image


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


def _fitted(points: np.ndarray) -> _Canvas:
    flat = points @ _ACROSS_AND_DOWN.T
    room = np.array([WIDTH, HEIGHT - _CAPTION])
    scale = float(((room - 2 * _MARGIN) / np.ptp(flat, axis=0).clip(1e-6)).min())
    origin = room / 2 - (flat.min(0) + flat.max(0)) / 2 * scale
    return _Canvas(np.full((HEIGHT, WIDTH, 3), PAPER, np.uint8), scale, origin)


def _arrow(canvas: _Canvas, block: Block, ghost: Block) -> None:
    share = np.linspace(0, 1, 24)[:, None]
    start, end = (np.array([*b.position[:2], b.top]) for b in (block, ghost))
    arc = start + share * (end - start) + (0, 0, 6 * block.size) * share * (1 - share)
    arrow(canvas.image, canvas.pixels(arc), INK, thickness=2, head=9)


def _objects(canvas: _Canvas, scene: Scene, selected: SceneObject | None) -> None:
    """Each one's box, and in the corner their masks as the camera has them."""
    inset = np.full((_INSET * 3 // 4, _INSET, 3), TABLE, np.uint8)
    for thing, colour in zip(scene.objects, itertools.cycle(OBJECT_COLOURS)):
        canvas.box(box_of(thing), colour, ghost=thing != selected)
        top = canvas.pixels((*thing.position[:2], thing.top)).tolist()
        write(canvas.image, f"{thing.label[:16]} {thing.score:.2f}", top, 0.45, centred=True)
        if thing.mask.height * thing.mask.width:
            inset[cv2.resize(np.uint8(thing.mask.pixels()), inset.shape[1::-1]) > 0] = colour
    if scene.objects:
        canvas.image[-len(inset) :, -_INSET:] = inset


def _ring(canvas: _Canvas, block: Block, share: float) -> None:
    x, y = canvas.pixels(block.position).tolist()
    radius = round(block.size * canvas.scale)
    cv2.circle(canvas.image, (x, y), radius, _ATTENTION, 1 + round(3 * share), cv2.LINE_AA)
    write(canvas.image, f"{share:.0%}", (x + radius + 4, y), 0.45)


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
