"""Joins a detector's output with the cloud: a class, a mask and a 3D extent for each object."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ros_blocks.perception.table.camera import image_cloud
from ros_blocks.world.cloud import Cloud, is_point
from ros_blocks.world.errors import PerceptionError
from ros_blocks.world.footprint import Footprints, depth_inside
from ros_blocks.world.objects import FIRST_OBJECT_ID, Mask, SceneObject
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene
from ros_blocks.world.stand_ins import is_still_there

if TYPE_CHECKING:
    from ros_blocks.inference.detector import Detection

# In metres: the least height that is not table, a cell of the ground plan, and the widest object.
_RAISED, _CELL, _WIDEST = 0.008, 0.008, 0.6
# Fewer give no extent worth a grasp.
_FEWEST_POINTS = 50
# Of a detection's measured pixels, this share must be the object. "Dining table" has less.
_LEAST_SHARE = 0.25
# Seconds after which a still table is looked at again.
_AGAIN = 10.0


class ObjectWatch:
    """Runs the slow detector only when the table has come to rest, and now and then."""

    def __init__(self, detect: Callable[[np.ndarray], Sequence[Detection]]) -> None:
        self._detect = detect
        self._stamp = -math.inf
        self._moved = False
        self.found = Scene()

    def is_due(self, scene: Scene) -> bool:
        self._moved |= not scene.still
        return scene.still and (self._moved or abs(scene.stamp - self._stamp) > _AGAIN)

    def look(self, scene: Scene, cloud: Cloud, pose: Pose) -> None:
        """`pose` is the cloud's frame in the Scene's."""
        self._stamp, self._moved = scene.stamp, False
        if cloud.colours is None:
            raise PerceptionError("the detector needs colour, and the cloud has none")
        cloud = image_cloud(cloud)
        assert cloud.colours is not None
        things = objects_in(self._detect(cloud.colours), cloud, scene.table.inverse() @ pose, scene)
        self.found = Scene((), scene.frame_id, scene.table, stamp=scene.stamp, objects=things)


def with_objects(scene: Scene, found: Scene) -> Scene:
    """`found` may be seconds old, so an object that has gone since is left out."""
    things = found.in_table(scene.table).objects if found.frame_id == scene.frame_id else ()
    return replace(scene, objects=tuple(thing for thing in things if is_still_there(thing, scene)))


def objects_in(
    detections: Iterable[Detection], cloud: Cloud, in_table: Pose, scene: Scene
) -> tuple[SceneObject, ...]:
    """Those that stand on the table. Pixels go to the first detection that has them."""
    with np.errstate(invalid="ignore", over="ignore"):
        measured = is_point(cloud.points)
    places = in_table.apply(np.where(measured[..., None], cloud.points, 0))
    free = measured & (places[..., 2] > _RAISED)
    free[free] = _is_over_the_table(places[free], scene) & ~_is_of_a_cube(places[free], scene)
    things: list[SceneObject] = []
    for detection in detections:
        mask = _main_clump(detection.pixels & free, places)
        if mask.sum() < max(_FEWEST_POINTS, _LEAST_SHARE * (detection.pixels & measured).sum()):
            continue
        (x, y), (length, width), yaw, top = _extent(places[mask], np.array(in_table.position))
        if length < _WIDEST:
            free &= ~mask
            box = (x, y, top / 2), (length, width, top), yaw
            number = FIRST_OBJECT_ID + len(things)
            things.append(
                SceneObject(number, detection.label, *box, detection.score, Mask.of(mask))
            )
    return tuple(things)


def _is_over_the_table(places: np.ndarray, scene: Scene) -> np.ndarray:
    # An object at the far edge hides the table that it stands on, so it may be 5 cm beyond.
    if scene.outline:
        return depth_inside(scene.outline, places[:, :2]) > -0.05
    return (np.abs(places[:, :2]) < np.array(scene.extent()) / 2 + 0.05).all(1)


def _is_of_a_cube(places: np.ndarray, scene: Scene) -> np.ndarray:
    inside = np.zeros(len(places), bool)
    for block in scene.blocks:
        # In its own lengths: the margins take in a cube's blurred rim.
        within = Footprints.of([replace(block, size=1.3 * block.size)]).hold(places[:, :2])[:, 0]
        inside |= within & (places[:, 2] < block.top + 0.2 * block.size)
    return inside


def _main_clump(pixels: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Seen from above, what stands behind an object is apart from it, as it is not in the image."""
    if not pixels.any():
        return pixels
    plan = places[pixels][:, :2]
    cells = tuple(((plan - plan.min(0)) / _CELL).astype(int).clip(0, 1000).T)
    counts = np.zeros(np.max(cells, axis=1) + 1, np.int32)
    np.add.at(counts, cells, 1)
    # Sparse cells are the veil of false points that cameras hang behind an edge.
    dense = counts >= max(1, 0.15 * np.median(counts[counts > 0]))
    clumps = cv2.connectedComponents(dense.astype(np.uint8))[1][cells]
    mask = np.zeros_like(pixels)
    mask[pixels] = clumps == 1 + np.bincount(clumps, minlength=2)[1:].argmax()
    return mask


def _extent(
    places: np.ndarray, eye: np.ndarray
) -> tuple[tuple[float, float], tuple[float, float], float, float]:
    """Centre, length and width, yaw and top. The far side is taken to mirror the near one."""
    # Percentiles stand for extremes, which a few stray points would decide.
    top = float(np.percentile(places[:, 2], 99.5))
    plan = places[:, :2]
    away = plan.mean(0) - eye[:2]
    away /= max(float(np.hypot(*away)), 1e-6)
    across = np.array([-away[1], away[0]])
    depth, side = plan @ away, plan @ across
    left, right = np.percentile(side, [1.5, 98.5])
    # A convex thing's middle is half way between the two sides of its outline.
    middle = (np.percentile(depth[side <= left], 75) + np.percentile(depth[side >= right], 75)) / 2
    plan = np.vstack([plan, 2 * middle * away + (left + right) * across - plan[depth < middle]])
    _, _, degrees = cv2.minAreaRect(np.float32(1000 * plan))
    turn = math.radians(degrees)
    axes = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
    low, high = np.percentile(plan @ axes.T, [0.3, 99.7], axis=0)
    x, y = ((low + high) / 2 @ axes).tolist()
    first, second = (high - low).clip(0.002).tolist()
    yaw = math.remainder(turn + math.pi / 2 * (first < second), math.pi)
    return (x, y), (max(first, second), min(first, second)), yaw, top
