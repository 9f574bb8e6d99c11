"""RViz markers for the Scene and for the move under way."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ros_blocks.motion.waypoints import Route
from ros_blocks.nodes.messages import point_message, pose_message
from ros_blocks.world.colours import colour_of
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.pose import Pose, Vector
from ros_blocks.world.scene import Block, Obstacle, Scene

_WHITE, _GREY = (255, 255, 255), (150, 150, 160)


class SceneMarkers:
    """Deletes the markers of things that have gone one by one, so that the planner's stay."""

    def __init__(self) -> None:
        self._shown: set[tuple[str, int]] = set()

    def of(self, scene: Scene, header: Header) -> MarkerArray:
        edge = _marker(header, "table", 0, Marker.LINE_STRIP, scene.table, (0.003, 0, 0), _WHITE)
        edge.points = [
            point_message((*corner, 0)) for corner in (*scene.outline, *scene.outline[:1])
        ]
        markers = [edge]
        for block in scene.blocks:
            paint = *colour_of(block.label), 0.45 if block.inferred else 1.0
            markers += _named_box(header, scene, block, block.name, block.form.extent, paint)
        for thing in scene.objects:
            markers += _named_box(header, scene, thing, thing.label, thing.size, (*_GREY, 0.4))
        markers.append(_obstacles(header, scene))
        shown = {(marker.ns, marker.id) for marker in markers}
        gone, self._shown = self._shown - shown, shown
        markers += [
            Marker(header=header, ns=group, id=number, action=Marker.DELETE)
            for group, number in gone
        ]
        return MarkerArray(markers=markers)


def move_markers(route: Route, header: Header) -> MarkerArray:
    """The tool's path. An empty route removes it."""
    path = _marker(header, "move", 0, Marker.LINE_STRIP, Pose(), (0.004, 0, 0), (0, 200, 220))
    path.points = [point_message(waypoint.pose.position) for waypoint in route]
    path.action = Marker.ADD if route else Marker.DELETE
    return MarkerArray(markers=[path])


def _obstacles(header: Header, scene: Scene) -> Marker:
    """One marker for them all, as a post at each box's middle: an arm makes hundreds of boxes."""
    marker = _marker(
        header, "obstacles", 0, Marker.LINE_LIST, scene.table, (0.008, 0, 0), _GREY, 0.5
    )
    marker.points = list(
        map(point_message, itertools.chain.from_iterable(map(_post, scene.obstacles)))
    )
    marker.action = Marker.ADD if scene.obstacles else Marker.DELETE
    return marker


def _post(box: Obstacle) -> tuple[Vector, Vector]:
    x, y, _ = box.position
    return (x, y, box.bottom), (x, y, box.top)


def _named_box(
    header: Header,
    scene: Scene,
    thing: Block | SceneObject,
    name: str,
    size: Vector,
    paint: tuple[int, int, int, float],
) -> list[Marker]:
    pose = scene.table @ Pose.from_rotation(thing.position, Rotation.from_rotvec([0, 0, thing.yaw]))
    box = _marker(header, "blocks", thing.id, Marker.CUBE, pose, size, paint[:3], paint[3])
    height = min(size[2], 0.05) / 2.5
    over = scene.table @ Pose((*thing.position[:2], thing.top + height))
    label = _marker(
        header, "names", thing.id, Marker.TEXT_VIEW_FACING, over, (0, 0, height), _WHITE
    )
    label.text = name
    return [box, label]


def _marker(
    header: Header,
    group: str,
    number: int,
    shape: int,
    pose: Pose,
    scale: Sequence[float],
    colour: Sequence[int],
    alpha: float = 1.0,
) -> Marker:
    red, green, blue = (np.array(colour) / 255).tolist()
    return Marker(
        header=header,
        ns=group,
        id=number,
        type=shape,
        pose=pose_message(pose),
        scale=point_message(scale, Vector3),
        color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
    )
