"""TF for a node."""

from __future__ import annotations

import threading

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from ros_blocks.io.shots import Lookup, add_transforms
from ros_blocks.nodes.messages import header_of, tf_message
from ros_blocks.world.pose import Pose
from ros_blocks.world.transforms import TransformBuffer

KEPT = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def listen(node: Node) -> Lookup:
    """The lookup never waits, and any thread may call it."""
    return listen_into(TransformBuffer(), node)


def publish_static(node: Node, parent: str, child: str, pose: Pose) -> None:
    """For as long as the node lives."""
    publisher = node.create_publisher(TFMessage, "/tf_static", KEPT)
    publisher.publish(tf_message(header_of(parent, 0), child, pose))


def listen_into(buffer: TransformBuffer, node: Node) -> Lookup:
    lock, last = threading.Lock(), 0

    def add(message: TFMessage, static: bool) -> None:
        nonlocal last
        last, before = node.get_clock().now().nanoseconds, last
        with lock:
            # As tf2 does when a bag loops, since what it holds is now from the future.
            if last < before:
                buffer.forget_motion()
            add_transforms(buffer, message, static)

    def lookup(target: str, source: str, stamp: float) -> Pose:
        with lock:
            return buffer.lookup(target, source, stamp)

    node.create_subscription(TFMessage, "/tf", lambda message: add(message, False), 100)
    node.create_subscription(TFMessage, "/tf_static", lambda message: add(message, True), KEPT)
    return lookup
