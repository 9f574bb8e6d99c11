"""The supply lies beside the workspace, so perception watches both and then tells them apart."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.world.errors import PerceptionError
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene
from ros_blocks.world.zone import Zone


def watched_bounds(settings: Settings) -> tuple[float, ...]:
    """As `workspace`, but round the supply too."""
    if not settings.workspace or not settings.supply:
        return settings.workspace
    both = zip((min, max, min, max), settings.workspace, settings.supply, strict=False)
    return *(outer(a, b) for outer, a, b in both), *settings.workspace[4:]


def with_supply(scene: Scene, settings: Settings) -> Scene:
    """With the workspace alone as its outline, and the middle of that as its origin."""
    if not settings.workspace or not settings.supply:
        return settings.applied_to(scene)
    workspace = Zone.on_table(settings.workspace, scene.table).corners
    # In millimetres, since OpenCV's tolerances are made for pixels.
    polygons = (1000 * np.array(corners, np.float32) for corners in (scene.outline, workspace))
    area, shared = cv2.intersectConvexConvex(*polygons)
    if area <= 0:
        raise PerceptionError("the table is seen in the supply, but not in the workspace")
    outline = shared.reshape(-1, 2).astype(float) / 1000
    x, y = centre = (outline.min(0) + outline.max(0)) / 2
    centred = scene.in_table(scene.table @ Pose((float(x), float(y), 0.0)))
    corners, extent = (
        tuple(map(tuple, (outline - centre).tolist())),
        np.ptp(outline, axis=0).tolist(),
    )
    return settings.applied_to(replace(centred, outline=corners, workspace=tuple(extent)))
