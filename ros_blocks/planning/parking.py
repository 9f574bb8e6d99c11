"""Finds places on the table that are clear, within reach, and in the camera's view."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from ros_blocks.planning.feasibility import on_table
from ros_blocks.world.footprint import Footprints, near
from ros_blocks.world.places import Area, OnTable, Within
from ros_blocks.world.robot import HAND_ROOM, Robot
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.visibility import USUAL_CAMERA, are_hidden

# Of the grid of places, along the table's longer side; and how many are examined at once.
_MOST_STEPS, _AT_ONCE = 80, 96
_MOST_OFFERED = 12


def clear_places(
    block: Block, scene: Scene, also: Sequence[Block], robot: Robot, areas: Sequence[Area] = ()
) -> Iterator[np.ndarray]:
    """Centres for `block`, the nearest first: those with room all round, and then tighter ones.

    `also` are blocks where they were or will be, which it keeps clear of too.
    """
    anchors = [anchor for area in areas for one in area.anchors if (anchor := scene.block(one))]
    places = _allowed(block, scene, robot, areas)
    places = places[np.argsort(np.hypot(*(places - [*anchors, block][0].position[:2]).T))]
    # An upright tower has one ground plan, and its top stands for it.
    blocks = sorted([*(b for b in scene.blocks if b.id != block.id), *also], key=lambda b: b.top)
    plans = {(*b.position[:2], b.sides, b.yaw): b.top for b in blocks}
    things = [
        Obstacle((x, y, top / 2), (*sides, top), yaw) for (x, y, sides, yaw), top in plans.items()
    ]
    things += [one for one in scene.obstacles if one.bottom < block.size + HAND_ROOM]
    tight = max(0.3 * block.width, robot.finger_room(block.width)) + robot.clearance
    roomy = max(
        0.9 * block.width, tight, (max(robot.hand_size, default=0) - block.width) / 2 + tight / 4
    )

    def with_room(gap: float, seen: bool) -> Iterator[np.ndarray]:
        for start in range(0, len(places), _AT_ONCE):
            some = places[start : start + _AT_ONCE]
            spread = np.ptp(some, axis=0).sum() + gap + block.length
            around = Footprints.of(near(things, some[0], spread))
            # Most are ruled out by circles, which is far quicker.
            apart = np.abs((some[:, None] - around.centres) @ (1, 1j)) - around.halves.min(
                1, initial=np.inf
            )
            some = some[(apart >= gap + block.width / 2).all(1)]
            some = some[(around.gaps(some, block.sides, block.yaw) >= gap).all(1)]
            some = some[on_table(scene, some, block.sides, block.yaw)]
            centres = np.column_stack([some, np.full(len(some), block.size / 2)])
            if seen and len(some):
                tall = [thing for thing in things if thing.top > 1.1 * block.size]
                centres = centres[~are_hidden(centres, tall, scene.camera or USUAL_CAMERA)]
            yield from centres

    # A place that the camera surely cannot see is none, since the block would be lost to it.
    for gap, seen in (roomy, True), (tight, True), (tight, scene.camera is not None):
        yield from islice(with_room(gap, seen), _MOST_OFFERED)


def _allowed(block: Block, scene: Scene, robot: Robot, areas: Sequence[Area]) -> np.ndarray:
    corners = np.array([(1, 1), (-1, -1)]) * scene.extent() / 2
    corners = np.vstack([corners, scene.supply.corners]) if scene.supply else corners
    low, high = corners.min(0) + block.width / 2, corners.max(0) - block.width / 2
    step = max(block.width / 2, (high - low).max() / _MOST_STEPS)
    x, y = np.meshgrid(*(np.arange(a, b + 1e-9, step) for a, b in zip(low, high, strict=True)))
    # A zone may be smaller than a step.
    middles = [area.zone.position[:2] for area in areas if isinstance(area, Within)]
    places = np.vstack([np.column_stack([x.ravel(), y.ravel()]), *middles])
    for area in areas if any(isinstance(one, OnTable) for one in areas) else (*areas, OnTable()):
        places = places[area.allows(places, block, scene)]
    return places[reachable(places, block.size, scene, robot)]


def reachable(
    places: np.ndarray, size: float, scene: Scene, robot: Robot, levels: int = 1
) -> np.ndarray:
    """A quick test of (K, 2) places, at the table and above what stands or is to stand on it."""
    within = np.ones(len(places), bool)
    if robot.reach or robot.keep_out:
        highest = max((block.top for block in scene.blocks), default=0) + 2 * size
        for height in (size / 2, highest):
            points = scene.table.apply(np.column_stack([places, np.full(len(places), height)]))
            within &= robot.can_work_at(points, max(size, robot.gripper_opening / 2 + 0.02))
    if robot.arm:
        for height in (size / 2, (levels + 0.5) * size):
            points = np.column_stack([places, np.full(len(places), height)])[within]
            within[within] = robot.arm.can_work_at(scene.table.apply(points))
    return within
