"""Keeps viser's scene like a set of Items, and sends only what has changed."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import viser

from ros_blocks.view.drawing import Item
from ros_blocks.world.pose import Pose

FIELD_OF_VIEW = 40
"""In degrees, up and down. The page's script places the camera by it."""
# In metres, and about a degree. Less than this is noise, and would have every tab draw anew.
_UNMOVED, _UNTURNED = 0.001, 0.01
_NEW: tuple[None, Any] = None, None


class Stage:
    def __init__(self, server: viser.ViserServer, on_click: Callable[[int], None]) -> None:
        self._server, self._on_click = server, on_click
        self._layers = defaultdict[str, dict[str, tuple[Item, Any]]](dict)
        server.initial_camera.fov = math.radians(FIELD_OF_VIEW)
        # Plain light keeps the blocks' colours, and is quick to draw without a GPU.
        scene = server.scene
        scene.configure_environment_map(None)
        scene.configure_default_lights(False, False)
        scene.add_light_ambient("/ambient", intensity=1.7)
        scene.add_light_directional("/sun", intensity=1.6, position=(-0.5, 0.3, 1.0))

    def show(self, layer: str, items: Iterable[tuple[str, Item]]) -> None:
        """In place of whatever that layer held."""
        shown, wanted = self._layers[layer], dict(items)
        with self._server.atomic():
            for name in shown.keys() - wanted.keys():
                shown.pop(name)[1].remove()
            for name, item in wanted.items():
                old, handle = shown.get(name, _NEW)
                x, y, z, w = item.pose.orientation
                place = {"position": item.pose.position, "wxyz": (w, x, y, z)}
                if old is None or not _looks_alike(old, item):
                    add = getattr(self._server.scene, f"add_{item.kind}")
                    handle = add(f"/{layer} {name}", **item.look, **place)
                    if item.block is not None:
                        handle.on_click(lambda _, block=item.block: self._on_click(block))
                elif _has_moved(old.pose, item.pose):
                    handle.position, handle.wxyz = place.values()
                else:
                    continue
                shown[name] = item, handle


def _looks_alike(one: Item, other: Item) -> bool:
    pairs = zip(one.look.values(), other.look.values(), strict=True)
    return one.look is other.look or all(np.array_equal(*pair) for pair in pairs)


def _has_moved(one: Pose, other: Pose) -> bool:
    turn = math.dist(one.orientation, other.orientation)
    return math.dist(one.position, other.position) > _UNMOVED or turn > _UNTURNED
