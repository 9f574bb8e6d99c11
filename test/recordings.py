"""Messages and bags as other tools write them."""

from rosbags.rosbag2 import StoragePlugin, Writer

from ros_blocks.io.bags.types import typestore

TYPES = typestore().types


def text_message(text):
    return TYPES["std_msgs/msg/String"](text)


def header(frame_id, seconds):
    stamp = TYPES["builtin_interfaces/msg/Time"](*divmod(round(seconds * 1e9), 10**9))
    return TYPES["std_msgs/msg/Header"](stamp, frame_id)


def transform_message(parent, child, pose, seconds):
    transform = TYPES["geometry_msgs/msg/Transform"](
        TYPES["geometry_msgs/msg/Vector3"](*pose.position),
        TYPES["geometry_msgs/msg/Quaternion"](*pose.orientation),
    )
    item = TYPES["geometry_msgs/msg/TransformStamped"](header(parent, seconds), child, transform)
    return TYPES["tf2_msgs/msg/TFMessage"]([item])


def write_bag(path, messages, storage="sqlite3", empty=None):
    """A rosbag2 folder, by the rosbags library. `messages` holds times, topics and messages."""
    store, connections = typestore(), {}
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for topic, kind in (empty or {}).items():
            writer.add_connection(topic, kind, typestore=store)
        for seconds, topic, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(
                connections[topic], round(seconds * 1e9), store.serialize_cdr(message, kind)
            )
    return path
