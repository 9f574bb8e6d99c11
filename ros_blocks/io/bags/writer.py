"""Writes MCAP bags, and packs clouds as messages without ROS."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mcap.writer import CompressionType, Writer

from ros_blocks.io.bags.types import typestore
from ros_blocks.io.files import whole_file
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError

_FLOAT32 = 7


def points_message(cloud: Cloud) -> Any:
    """A PointCloud2 of x, y, z and rgb, as a rosbags object."""
    types = typestore().types
    points = cloud.points if cloud.points.ndim == 3 else cloud.points[None]
    rows, columns, _ = points.shape
    packed = np.zeros((rows, columns, 4), np.float32)
    packed[..., :3] = points
    if cloud.colours is not None:
        packed.view(np.uint8)[..., 12:15] = cloud.colours.reshape(points.shape)[..., ::-1]
    names = ["x", "y", "z", *["rgb"] * (cloud.colours is not None)]
    stamp = types["builtin_interfaces/msg/Time"](*divmod(round(cloud.stamp * 1e9), 10**9))
    return types["sensor_msgs/msg/PointCloud2"](
        header=types["std_msgs/msg/Header"](stamp, cloud.frame_id),
        height=rows,
        width=columns,
        fields=[
            types["sensor_msgs/msg/PointField"](name, 4 * place, _FLOAT32, 1)
            for place, name in enumerate(names)
        ],
        is_bigendian=False,
        point_step=16,
        row_step=16 * columns,
        data=packed.view(np.uint8).ravel(),
        is_dense=False,
    )


def serialised(message: Any) -> bytes:
    """A rosbags object as ROS 2 sends it."""
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


class McapWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._channels: dict[str, int] = {}

    def add(
        self, seconds: float, topic: str, kind: str, definition: Callable[[], str], data: bytes
    ) -> None:
        if topic not in self._channels:
            schema = self._writer.register_schema(kind, "ros2msg", definition().encode())
            # rosbag2 looks for this key, and takes its default QoS when that is empty.
            qos = {"offered_qos_profiles": ""}
            self._channels[topic] = self._writer.register_channel(topic, "cdr", schema, qos)
        time = round(seconds * 1e9)
        self._writer.add_message(self._channels[topic], time, data, time)


@contextmanager
def new_mcap(path: Path) -> Iterator[McapWriter]:
    """The file appears whole or not at all, and never in place of another."""
    if path.suffix.lower() != ".mcap":
        raise InputError(f"cannot write {path}: a bag's name must end in .mcap")
    with whole_file(path, overwrite=False) as file:
        writer = Writer(file, compression=CompressionType.NONE, enable_crcs=False)
        writer.start("ros2")
        yield McapWriter(writer)
        writer.finish()


def write_mcap(path: Path, messages: Iterable[tuple[float, str, Any]]) -> None:
    """`messages` holds a time in seconds, a topic and a rosbags object."""
    with new_mcap(path) as writer:
        for seconds, topic, message in messages:
            kind = message.__msgtype__
            writer.add(seconds, topic, kind, partial(_definition, kind), serialised(message))


def _definition(kind: str) -> str:
    return str(typestore().generate_msgdef(kind, ros_version=2)[0])
