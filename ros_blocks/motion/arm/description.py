"""A URDF as links with their shapes, and joints."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.dom.minidom import Element

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from ros_blocks.io.files import naming
from ros_blocks.motion.arm.sources import children, read_mesh, read_robot
from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose

# For a joint that gives no velocity limit: in radians, or metres, a second.
_USUAL_SPEED = {"revolute": 1.0, "continuous": 1.0, "prismatic": 0.1}
_SIDES = 32
# In metres. A link longer than this was surely drawn in millimetres.
_LONGEST = 10.0


@dataclass(frozen=True)
class Joint:
    name: str
    kind: str
    parent: str
    child: str
    origin: Pose
    axis: tuple[float, ...] = ()
    limits: tuple[float, float] = (-math.inf, math.inf)
    speed: float = 0.0
    mimic: tuple[str, float, float] | None = None
    """The joint that it follows, a multiplier and an offset."""

    @property
    def moves(self) -> bool:
        return self.kind in _USUAL_SPEED


@dataclass(frozen=True)
class Description:
    shapes: Mapping[str, list[trimesh.Trimesh]]
    """Of each link, in its own frame."""
    joints: Mapping[str, Joint]
    """By child link. A parent comes before its children."""
    root: str

    @classmethod
    def read(cls, path: Path) -> Description:
        robot, shapes, joints = read_robot(path), {}, dict[str, Joint]()
        for link in children(robot, "link"):
            with naming(f"link {link.getAttribute('name')}"):
                # A link that is only drawn is there all the same.
                parts = children(link, "collision") or children(link, "visual")
                shapes[link.getAttribute("name")] = [_shape(part, path) for part in parts]
        for element in children(robot, "joint"):
            with naming(f"joint {element.getAttribute('name')}"):
                joint = _joint(element)
                for name in {joint.parent, joint.child} - shapes.keys():
                    raise InputError(f"there is no link {name}")
                if joints.setdefault(joint.child, joint) is not joint:
                    raise InputError(f"the link {joint.child} has another parent already")
        roots = [name for name in shapes if name not in joints]
        if not joints:
            raise InputError("it has no joints; a xacro macro must also be called")
        order = roots[:1]
        for name in order:
            order += [joint.child for joint in joints.values() if joint.parent == name]
        if loose := [name for name in shapes if name not in order]:
            raise InputError(f"its links are not one tree: {loose[0]} is not joined to the others")
        return cls(shapes, {name: joints[name] for name in order[1:]}, order[0])

    def way_to(self, link: str) -> list[Joint]:
        """From the root."""
        joints = []
        while link in self.joints:
            joints.append(self.joints[link])
            link = joints[-1].parent
        return joints[::-1]

    def chain(self, base: str, tool: str) -> list[Joint]:
        """The joints that move `tool`, from `base` outwards."""
        for setting, link in ("target_frame", base), ("tool_frame", tool):
            if link not in self.shapes:
                links = ", ".join(self.shapes)
                raise InputError(f'{setting} "{link}" is none of its links, which are {links}')
        before, whole = ([j for j in self.way_to(link) if j.moves] for link in (base, tool))
        chain = whole[len(before) :]
        if whole[: len(before)] != before or not 5 <= len(chain) <= 7:
            raise InputError(
                f"an arm has five to seven joints in a row, and from {base} to {tool} there are "
                f"{len(chain)}; check target_frame and tool_frame"
            )
        for joint in (joint for joint in chain if joint.mimic):
            raise InputError(f"joint {joint.name} mimics another, so this is no serial arm")
        return chain


def allowed_pairs(path: Path) -> set[frozenset[str]]:
    """The links that an SRDF lets touch."""
    pairs = children(read_robot(path), "disable_collisions")
    return {frozenset((one.getAttribute("link1"), one.getAttribute("link2"))) for one in pairs}


def _text(element: Element, tag: str, name: str) -> str:
    return next((one.getAttribute(name) for one in children(element, tag)), "")


def _numbers(element: Element, tag: str, name: str, default: str) -> tuple[float, ...]:
    words = (_text(element, tag, name) or default).split()
    return values.numbers(words, len(default.split()), f"{tag} {name}")


def _origin(element: Element) -> Pose:
    position, angles = (_numbers(element, "origin", name, "0 0 0") for name in ("xyz", "rpy"))
    return Pose.from_rotation(position, Rotation.from_euler("xyz", angles))


def _joint(element: Element) -> Joint:
    name, kind = element.getAttribute("name"), element.getAttribute("type")
    parent, child = (_text(element, tag, "link") for tag in ("parent", "child"))
    if kind in ("fixed", "floating", "planar"):
        return Joint(name, kind, parent, child, _origin(element))
    if kind not in _USUAL_SPEED:
        raise InputError(f'"{kind}" is no type of joint')
    axis = _numbers(element, "axis", "xyz", "1 0 0")
    low, high, speed = (
        _numbers(element, "limit", k, "0")[0] for k in ("lower", "upper", "velocity")
    )
    limits = (-math.inf, math.inf) if kind == "continuous" else (low, high)
    mimic = None
    if leader := _text(element, "mimic", "joint"):
        (multiplier,) = _numbers(element, "mimic", "multiplier", "1")
        mimic = leader, multiplier, _numbers(element, "mimic", "offset", "0")[0]
    if not any(axis) or not (mimic or limits[0] <= limits[1]):
        raise InputError("it needs an axis, and a lower limit that is below its upper one")
    speed = abs(speed) or _USUAL_SPEED[kind]
    return Joint(name, kind, parent, child, _origin(element), axis, limits, speed, mimic)


def _shape(element: Element, path: Path) -> trimesh.Trimesh:
    geometry = next(iter(children(element, "geometry")), element)
    # A polygon is drawn round the circle, so that it leaves none of it out.
    wider = 1 / math.cos(math.pi / _SIDES)
    if children(geometry, "mesh"):
        mesh = read_mesh(_text(geometry, "mesh", "filename"), path)
        mesh.vertices = mesh.vertices * _numbers(geometry, "mesh", "scale", "1 1 1")
    elif children(geometry, "box"):
        mesh = trimesh.creation.box(_numbers(geometry, "box", "size", "0 0 0"))
    elif children(geometry, "sphere"):
        mesh = trimesh.creation.icosphere(2, 1.02 * _numbers(geometry, "sphere", "radius", "0")[0])
    elif kind := next((one for one in ("cylinder", "capsule") if children(geometry, one)), None):
        radius, length = (_numbers(geometry, kind, name, "0")[0] for name in ("radius", "length"))
        length += 2 * radius * (kind == "capsule")
        mesh = trimesh.creation.cylinder(wider * radius, length, sections=_SIDES)
    else:
        raise InputError("a shape must be a mesh, a box, a cylinder or a sphere")
    if not (extent := np.ptp(mesh.vertices, axis=0).max()) < _LONGEST:
        raise InputError(f'it is {extent:.0f} m long; a mesh in mm needs scale="0.001 0.001 0.001"')
    mesh.vertices = _origin(element).apply(mesh.vertices)
    return mesh
