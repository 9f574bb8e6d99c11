"""The RealSense Viewer's bags, as a ROS driver would have recorded them.

Their images have no frame, and end with a depth unit that the type does not declare. Each stream
has a transform of its own in place of TF.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ros_blocks.io.bags.storage import Record, Storage, Topic
from ros_blocks.io.bags.types import typestore
from ros_blocks.io.shots import pose_of_transform

_STREAM = re.compile(r"/device_\d+/sensor_\d+/(\w+)/(image/data|tf/\w+)")
_IMAGE, _TF, _STATIC = "sensor_msgs/msg/Image", "tf2_msgs/msg/TFMessage", "/tf_static"
_UNIT = struct.Struct("<f")


def is_the_viewers(storage: Storage) -> bool:
    return any(map(_STREAM.fullmatch, storage.topics))


class ViewerStorage:
    def __init__(self, storage: Storage) -> None:
        self._storage, self._types = storage, typestore("ros1")
        self.topics = storage.topics | {_STATIC: Topic(_TF, "ros1")}
        # Older files give the unit only as an option.
        options = [name for name in storage.topics if re.search("Depth.Units/value$", name)]
        first = next(storage.records(options), None)
        self._unit = _UNIT.unpack_from(bytes(first.data).ljust(4))[0] if first else 0.001

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        mounts = [k for k in self.topics if _STATIC in topics and re.search(r"/tf/\w+$", k)]
        for record in self._storage.records([*topics, *mounts]):
            # One that is damaged stays as it is, and is named when it is decoded.
            with suppress(Exception):
                if stream := _STREAM.fullmatch(record.topic):
                    convert = self._image if stream[2] == "image/data" else self._mount
                    record = convert(record, f"{stream[1].lower()}_optical_frame")
            if record.topic in topics:
                yield record

    def _image(self, record: Record, frame: str) -> Record:
        try:
            image, unit = self._types.deserialize_ros1(record.data, _IMAGE), 0.0
        except Exception:
            image = self._types.deserialize_ros1(record.data[: -_UNIT.size], _IMAGE)
            (unit,) = _UNIT.unpack(record.data[-_UNIT.size :])
        image.header.frame_id, unit = frame, unit or self._unit
        if frame.startswith("depth") and image.encoding.lower() in ("mono16", "16uc1"):
            steps = image.data.view("<u2")
            metres = np.where(steps == 2**16 - 1, 0, steps * np.float32(unit)).astype("<f4")
            image.encoding, image.step, image.data = "32FC1", 2 * image.step, metres.view(np.uint8)
        return record._replace(data=self._types.serialize_ros1(image, _IMAGE))

    def _mount(self, record: Record, frame: str) -> Record:
        """It takes the device's points into the stream's frame, and TF goes the other way."""

        def new(kind: str, *fields: Any) -> Any:
            return self._types.types[kind.replace("/", "/msg/")](*fields)

        given = self._types.deserialize_ros1(record.data, "geometry_msgs/msg/Transform")
        pose = pose_of_transform(given).inverse()
        given.translation = new("geometry_msgs/Vector3", *pose.position)
        given.rotation = new("geometry_msgs/Quaternion", *pose.orientation)
        header = new("std_msgs/Header", 0, new("builtin_interfaces/Time", 0, 0), "realsense")
        message = new(
            "tf2_msgs/TFMessage", [new("geometry_msgs/TransformStamped", header, frame, given)]
        )
        return Record(record.time, _STATIC, self._types.serialize_ros1(message, _TF))
