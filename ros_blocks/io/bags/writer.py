"""Writes clouds and instructions as an MCAP bag, for the demo and the benchmarks."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from mcap.writer import CompressionType, Writer

from ros_blocks.io.bags.bag import typestore
from ros_blocks.world.cloud import Cloud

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


def write_mcap(path: Path, messages: Iterable[tuple[float, str, Any]]) -> None:
    """`messages` holds a time in seconds, a topic and a rosbags object. Never overwrites."""
    store = typestore()
    channels: dict[str, int] = {}
    with path.open("xb") as file:
        writer = Writer(file, compression=CompressionType.NONE, enable_crcs=False)
        writer.start("ros2")
        for seconds, topic, message in messages:
            name = message.__msgtype__
            if topic not in channels:
                definition = store.generate_msgdef(name, ros_version=2)[0]
                schema = writer.register_schema(name, "ros2msg", definition.encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            time = round(seconds * 1e9)
            writer.add_message(channels[topic], time, store.serialize_cdr(message, name), time)
        writer.finish()
