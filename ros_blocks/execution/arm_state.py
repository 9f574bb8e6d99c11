"""Keeps on disk that the gripper may hold a block, so that no restart drops it.

The file is written before the fingers close, and removed only after they have opened.
"""

from __future__ import annotations

import json
import os
from pathlib import Path

from ros_blocks.io.files import naming, read_json, write_whole
from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import Route, Waypoint
from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose

_FORMAT = 1


def own_folder() -> Path:
    return Path(os.environ.get("ROS_HOME") or Path.home() / ".ros") / "ros_blocks"


def state_file(settings: Settings, domain: int, namespace: str) -> Path:
    usual = own_folder() / f"{domain}{namespace.replace('/', '.')}.json"
    return Path(settings.arm_state or usual).expanduser()


def remember(path: Path, route: Route, size: float = 0.0) -> None:
    """`route` is all the way that the tool may go with the block. An empty one forgets."""
    try:
        with naming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            waypoints = [waypoint.to_json() for waypoint in route]
            fields = {"format": _FORMAT, "route": waypoints, "block_size": size}
            if route:
                write_whole(path, json.dumps(fields).encode())
            else:
                path.unlink(missing_ok=True)
    except InputError as error:
        raise InputError(
            f"the arm's state cannot be kept ({error}); set arm_state to a file that can be written"
        ) from error


def recall(path: Path) -> Route:
    """Empty if the gripper holds nothing. Raises InputError if that is not known."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where a folder is closed to us)
        return ()
    try:
        fields = values.record(read_json(path), "it", ("route",))
        values.check_format(fields, _FORMAT, "it")
        route = tuple(
            Waypoint(one["name"], Pose.from_json(one, "it"), one["gripper_closed"])
            for one in fields["route"]
        )
        if "grasp" not in (waypoint.name for waypoint in route[1:]):
            raise InputError("it has no grasp")
    except (InputError, OSError, KeyError, TypeError) as error:
        raise InputError(
            f"the arm may hold a block, but {path} cannot be read ({error}); empty the gripper by "
            "hand, and delete that file"
        ) from error
    return route


def size_in(path: Path) -> float:
    """Of the block, in a file that `recall` has read. 0 if it does not say."""
    return values.number(read_json(path).get("block_size", 0), "block_size")
