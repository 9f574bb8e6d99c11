"""The arm as the page draws it: the shapes that the planner keeps clear, and no others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import trimesh

from ros_blocks.io.settings import Settings
from ros_blocks.view.drawing import Items, mesh_item
from ros_blocks.world.pose import Pose

_METAL, _DARK = (176, 184, 196), (70, 78, 92)


class DescribedFigure:
    """Raises InputError. `joints` gives the positions of some joints, or None if any is stale."""

    def __init__(
        self, settings: Settings, joints: Callable[[Sequence[str]], np.ndarray | None]
    ) -> None:
        from ros_blocks.motion.arm.arm import described_arm

        self._arm, self._joints = described_arm(settings), joints
        shapes, fingers = self._arm.kinematics.description.shapes, self._arm.gripper.fingers
        wholes = {link: trimesh.util.concatenate(some) for link, some in shapes.items() if some}
        self._links = {
            link: mesh_item(mesh.vertices, mesh.faces, _DARK if link in fingers else _METAL)
            for link, mesh in wholes.items()
        }

    def items(self, frame: Pose) -> Items:
        """`frame` is target_frame's pose. An arm whose place is not known is not drawn."""
        kinematics, finger = self._arm.kinematics, self._arm.gripper.joint.name
        if (joints := self._joints([joint.name for joint in kinematics.chain])) is None:
            return
        opening = self._joints([finger])
        kinematics.set_others({finger: self._arm.gripper.open if opening is None else opening[0]})
        kinematics.forward(joints)
        for number, (link, item) in enumerate(self._links.items()):
            yield str(number), replace(item, pose=frame @ kinematics.pose_of(link))


class GripperFigure:
    """With no description, only the open gripper is known. `tool` gives its pose, or None."""

    def __init__(self, settings: Settings, tool: Callable[[], Pose | None]) -> None:
        self._tool, self._offset = tool, Pose(settings.tool_offset)
        robot = settings.robot
        (width, thickness, length), half = robot.finger, (robot.gripper_opening or 0.06) / 2
        hand = (*(robot.hand_size or (width, 2 * (half + thickness))), 0.03)
        # The tool's z points down.
        parts = [(robot.finger, (0, k * (half + thickness / 2), -length / 2)) for k in (1, -1)]
        parts.append((hand, (0, 0, -length - hand[2] / 2)))
        boxes = [trimesh.creation.box(size).apply_translation(place) for size, place in parts]
        mesh = trimesh.util.concatenate(boxes)
        self._item = mesh_item(mesh.vertices, mesh.faces, _DARK)

    def items(self, frame: Pose) -> Items:
        if tool := self._tool():
            yield "gripper", replace(self._item, pose=frame @ tool @ self._offset)
