"""The files of a description: XML with its xacro expanded, packages, and meshes."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote
from xml.dom import expatbuilder
from xml.dom.minidom import Element

import trimesh
import xacro
import xacro.substitution_args

from ros_blocks.io.files import naming
from ros_blocks.world.errors import InputError, first_line


def read_robot(path: Path) -> Element:
    """Any file may hold xacro, whatever it is called."""
    data = path.read_bytes()
    try:
        # Without namespaces, since makers' files use prefixes that they never declare.
        document = expatbuilder.parseString(data, namespaces=False)
        xacro.init_stacks(str(path.resolve()))
        # xacro has no other way to be told where packages are.
        with patch.object(xacro.substitution_args, "_eval_find", lambda n: str(package(n, path))):
            xacro.process_doc(document)
    # xacro passes on whatever an expression in the file raises.
    except Exception as error:
        raise InputError(f"it is no usable URDF or xacro: {first_line(error)}") from error
    robot = document.documentElement
    if robot is None or robot.tagName != "robot":
        raise InputError("it has no <robot> at the top")
    return robot


def children(element: Element, tag: str) -> list[Element]:
    """Not those further down: a <transmission> and <ros2_control> have joints of their own."""
    return [one for one in element.childNodes if isinstance(one, Element) and one.tagName == tag]


def package(name: str, description: Path) -> Path:
    """By the ament index, then ROS_PACKAGE_PATH, and last the folders above the description."""
    with suppress(ImportError, LookupError, OSError, ValueError):
        from ament_index_python.packages import get_package_share_directory

        return Path(get_package_share_directory(name))
    roots = [Path(one) for one in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if one]
    for pattern in (name, f"*/{name}", f"*/*/{name}"):
        for root in roots:
            if found := [root] * (root.name == name) or sorted(root.glob(pattern)):
                return found[0]
    for folder in description.resolve().parents:
        if (folder / name).is_dir():
            return folder / name
    raise InputError(
        f"the package {name} is not found; source its workspace, or add it to ROS_PACKAGE_PATH"
    )


def read_mesh(address: str, description: Path) -> trimesh.Trimesh:
    scheme, _, rest = address.rpartition("://")
    if scheme == "package":
        name, _, inner = rest.partition("/")
        path = package(name, description) / inner
    else:
        path = description.parent / unquote(rest)
    with naming(path), path.open("rb") as file:
        try:
            scene = trimesh.load_scene(file, path.suffix[1:].lower(), skip_materials=True)
            mesh = scene.to_mesh()
        # Each format's reader has errors of its own.
        except Exception as error:
            raise InputError(f"it is no usable mesh ({first_line(error)})") from error
        if not len(mesh.faces):
            raise InputError("it has no triangles")
    # COLLADA alone states its unit. ROS heeds that, and ignores its up axis.
    units = [one.units for one in scene.geometry.values() if path.suffix.lower() == ".dae"]
    scale = trimesh.units.unit_conversion(units[0], "meters") if units and units[0] else 1
    return mesh.apply_scale(scale)
