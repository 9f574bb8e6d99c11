"""Writes what a replay gives as an MCAP bag, on the topics that the live stack has."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from ros_blocks.io.bags.writer import McapWriter, new_mcap
from ros_blocks.io.settings import NAMESPACE, Settings
from ros_blocks.motion.waypoints import routes_of
from ros_blocks.nodes import messages
from ros_blocks.nodes.markers import SceneMarkers, move_markers
from ros_blocks.world.plan import Plan
from ros_blocks.world.scene import Scene

# rosidl's names for the types that a .msg file calls otherwise.
_IN_A_MSG_FILE = {"double": "float64", "float": "float32", "boolean": "bool", "octet": "byte"}
_MARKER_PERIOD = 0.2


class ResultsBag:
    def __init__(self, writer: McapWriter, settings: Settings) -> None:
        self._writer, self._tool_offset = writer, settings.tool_offset
        self._markers, self._marked_at = SceneMarkers(), -1.0

    def add_scene(self, time: float, scene: Scene) -> None:
        header = messages.header_of(scene.frame_id, scene.stamp)
        self._add(time, "scene", messages.scene_message(scene, header))
        if time - self._marked_at >= _MARKER_PERIOD:
            self._marked_at = time
            self._add(time, "markers", self._markers.of(scene, header))

    def add_plan(self, time: float, plan: Plan) -> None:
        header = messages.header_of(plan.frame_id, time)
        message = messages.plan_message(plan, header.stamp, self._tool_offset, plan_only=True)
        # Under other names, so that playing this bag beside a live stack moves no arm.
        self._add(time, "replayed/instruction", String(data=plan.instruction))
        self._add(time, "plan_json", messages.plan_json_message(plan, plan_only=True))
        self._add(time, "plan", message)
        for move in message.moves:
            self._add(time, "replayed/pick_pose", PoseStamped(header=header, pose=move.pick_pose))
            self._add(
                time, "replayed/target_pose", PoseStamped(header=header, pose=move.target_pose)
            )
        route = tuple(point for some in routes_of(plan, self._tool_offset) for point in some)
        self._add(time, "markers", move_markers(route, header))

    def _add(self, time: float, topic: str, message: Any) -> None:
        kind, topic = type(message), f"{NAMESPACE}/{topic}"
        name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        self._writer.add(time, topic, name, lambda: _definition(kind), serialize_message(message))


@contextmanager
def results_bag(path: Path, settings: Settings) -> Iterator[ResultsBag]:
    with new_mcap(path) as writer:
        yield ResultsBag(writer, settings)


def _definition(kind: Any) -> str:
    """From the class itself, since standard messages differ from one ROS release to the next."""
    texts: dict[str, str] = {}

    def text_of(kind: Any) -> str:
        lines = []
        for field, type_name in kind.get_fields_and_field_types().items():
            base, brackets = re.findall(
                r"([^[]+)(.*)", re.sub(r"sequence<(.*)>", r"\1[]", type_name)
            )[0]
            package, _, inner = base.partition("/")
            if inner and base not in texts:
                texts[base] = text_of(getattr(import_module(f"{package}.msg"), inner))
            lines.append(f"{_IN_A_MSG_FILE.get(base, base)}{brackets} {field}\n")
        return "".join(lines)

    own = text_of(kind)
    return own + "".join(f"{'=' * 80}\nMSG: {name}\n{text}" for name, text in texts.items())
