"""TF for a node: tf2_ros where it is installed, and otherwise our own buffer."""

from __future__ import annotations

import importlib.util
import threading

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from ros_blocks.io.shots import Lookup, add_transforms, pose_of_transform
from ros_blocks.world.pose import Pose
from ros_blocks.world.transforms import MissingTransform, TransformBuffer


def listen(node: Node) -> Lookup:
    """The lookup never waits, and any thread may call it."""
    return _tf2_lookup(node) if importlib.util.find_spec("tf2_ros") else _own_lookup(node)


def _tf2_lookup(node: Node) -> Lookup:
    import tf2_ros

    listener = tf2_ros.TransformListener(tf2_ros.Buffer(), node)

    def lookup(target: str, source: str, stamp: float) -> Pose:
        time = Time(nanoseconds=round(stamp * 1e6) * 1000)
        try:
            found = listener.buffer.lookup_transform(target.lstrip("/"), source.lstrip("/"), time)
        except tf2_ros.TransformException as error:
            raise MissingTransform(str(error)) from error
        return pose_of_transform(found.transform)

    return lookup


def _own_lookup(node: Node) -> Lookup:
    buffer, lock = TransformBuffer(), threading.Lock()

    def add(message: TFMessage, static: bool) -> None:
        with lock:
            add_transforms(buffer, message, static)

    def lookup(target: str, source: str, stamp: float) -> Pose:
        with lock:
            return buffer.lookup(target, source, stamp)

    kept = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_subscription(TFMessage, "/tf", lambda message: add(message, False), 100)
    node.create_subscription(TFMessage, "/tf_static", lambda message: add(message, True), kept)
    return lookup
