"""Keeps on disk where the block in the gripper came from, so that a restart does not drop it."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from ros_blocks import values
from ros_blocks.errors import InputError
from ros_blocks.follower.tool import Route, Waypoint
from ros_blocks.io.files import read_json, write_whole
from ros_blocks.world.pose import Pose

_FORMAT = 1


def remember(path: Path, route: Route) -> None:
    """An empty route forgets. The arm works on if the disk does not."""
    with suppress(InputError, OSError):
        if not route:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        fields = {"format": _FORMAT, "route": [waypoint.to_json() for waypoint in route]}
        write_whole(path, json.dumps(fields).encode())


def recall(path: Path) -> Route:
    try:
        fields = values.record(read_json(path), "it", ("route",))
        values.check_format(fields, _FORMAT, "it")
        return tuple(
            Waypoint(one["name"], Pose.from_json(one, "it"), one["gripper_closed"])
            for one in fields["route"]
        )
    except (InputError, OSError, KeyError, TypeError):
        return ()
