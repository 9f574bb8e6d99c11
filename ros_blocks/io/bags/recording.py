"""The clouds and instructions of a bag, in bag time, with each cloud placed by the bag's TF."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.storage import Record
from ros_blocks.io.settings import Settings
from ros_blocks.io.shots import ImageJoiner, Shot, add_transforms
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose
from ros_blocks.world.transforms import MissingTransform, TransformBuffer

POINTS, IMAGE = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/Image"
INFO, TEXT, TF = "sensor_msgs/msg/CameraInfo", "std_msgs/msg/String", "tf2_msgs/msg/TFMessage"
_MOST_WAITING = 30


@dataclass(frozen=True)
class View:
    time: float
    cloud: Cloud
    pose: Pose | None
    """The cloud's frame in target_frame, if one is set."""


@dataclass(frozen=True)
class Fault:
    """A cloud that cannot be used."""

    time: float
    cause: str


@dataclass(frozen=True)
class Said:
    time: float
    instruction: str


def find_roles(bag: Bag, settings: Settings) -> dict[str, str]:
    """For each topic that we read, what it is: the name of its setting, instruction or tf."""
    roles = dict.fromkeys(bag.named(TF), "tf")
    texts = bag.named(TEXT)
    named = [name for name in texts if name.rpartition("/")[2] == "instruction"]
    roles |= dict.fromkeys(named or (texts if len(texts) == 1 else []), "instruction")
    return roles | {topic: role for role, topic in _camera_topics(bag, settings).items()}


def events_of(bag: Bag, settings: Settings) -> Iterator[View | Fault | Said]:
    roles = find_roles(bag, settings)
    if not settings.target_frame:
        roles = {topic: role for topic, role in roles.items() if role != "tf"}
    transforms = TransformBuffer()
    joiner = ImageJoiner("color_image" in roles.values())
    # An instruction queues behind a cloud that waits for its transform, to keep the bag's order.
    waiting: deque[tuple[float, Shot | Fault | Said]] = deque()

    def ready(now: float) -> Iterator[View | Fault | Said]:
        while waiting:
            time, item = waiting[0]
            event: View | Fault | Said
            try:
                if isinstance(item, Shot):
                    pose = item.pose_in(settings.target_frame, transforms.lookup)
                    event = View(time, item.decode(), pose)
                else:
                    event = item
            except InputError as error:
                may_come = now - time < settings.tf_timeout and len(waiting) < _MOST_WAITING
                if isinstance(error, MissingTransform) and may_come:
                    return
                event = Fault(time, str(error))
            waiting.popleft()
            yield event

    for record in _read_ahead(bag.records(roles)):
        role, time = roles[record.topic], record.time * 1e-9
        try:
            message = bag.decode(record)
        except InputError as error:
            waiting.append((time, Fault(time, str(error))))
            continue
        if role == "tf":
            add_transforms(transforms, message, record.topic.endswith("static"))
        elif role == "instruction":
            waiting.append((time, Said(time, message.data)))
        elif shot := Shot.of(message) if role == "points" else joiner.add(role, message):
            waiting.append((time, shot))
        yield from ready(time)
    yield from ready(float("inf"))


def _read_ahead(records: Iterator[Record]) -> Iterator[Record]:
    """Reads and unpacks the next message on another core, while this one is worked on."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, records, None)
        while (record := coming.result()) is not None:
            coming = reader.submit(next, records, None)
            yield record


def _camera_topics(bag: Bag, settings: Settings) -> dict[str, str]:
    clouds, images = bag.named(POINTS), bag.named(IMAGE)
    if clouds and not (settings.depth_image and _matching(images, settings.depth_image)):
        given = "" if settings.points == Settings.points else settings.points
        usual = clouds if given else _matching(clouds, "points") or clouds
        return {"points": _choose(bag, usual, given, "points")}
    depths = images if settings.depth_image else [name for name in images if "depth" in name]
    if not depths:
        raise InputError(f"{bag.path} has no PointCloud2 and no depth Image; {bag.listing()}")
    aligned = [name for name in depths if "aligned" in name or "registered" in name]
    depth = _choose(
        bag,
        depths if settings.depth_image else aligned or depths,
        settings.depth_image,
        "depth_image",
    )
    infos = bag.named(INFO)
    beside = [name for name in infos if name.rpartition("/")[0] == depth.rpartition("/")[0]]
    info = _choose(
        bag, infos if settings.camera_info else beside or infos, settings.camera_info, "camera_info"
    )
    topics = {"depth_image": depth, "camera_info": info}
    colours = [name for name in images if name != depth]
    if not settings.color_image:
        colours = [
            name for name in colours if name not in depths and ("colo" in name or "rgb" in name)
        ]
    if colours or settings.color_image:
        topics["color_image"] = _choose(bag, colours, settings.color_image, "color_image")
    return topics


def _matching(topics: list[str], name: str) -> list[str]:
    """A relative name matches under any namespace."""
    return [topic for topic in topics if f"/{topic}".endswith(f"/{name.lstrip('/')}")]


def _choose(bag: Bag, topics: list[str], given: str, setting: str) -> str:
    fitting = [given] if given in topics else _matching(topics, given) if given else topics
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        flag = setting.replace("_", "-")
        raise InputError(f"{bag.path} has {' and '.join(fitting)}; choose one with --{flag}")
    raise InputError(
        f"{bag.path} has no topic for {setting} {given}".rstrip() + f"; {bag.listing()}"
    )
