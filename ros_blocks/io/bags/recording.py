"""The clouds and instructions of a bag, in bag time, with each cloud placed by the bag's TF."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.roles import find_roles
from ros_blocks.io.bags.storage import Record
from ros_blocks.io.images import ImageSource
from ros_blocks.io.settings import Settings
from ros_blocks.io.shots import ImageJoiner, Shot, StampWatch, add_transforms
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose
from ros_blocks.world.transforms import MissingTransform, TransformBuffer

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


def events_of(bag: Bag, settings: Settings) -> Iterator[View | Fault | Said]:
    roles = find_roles(bag, settings)
    if not settings.target_frame:
        roles = {k: role for k, role in roles.items() if role != "tf" or k.endswith("static")}
    transforms, stamps, is_blank = TransformBuffer(), StampWatch(), True
    depth, colour = (
        "".join(k for k in roles if roles[k] == f"{s}_image") for s in ("depth", "color")
    )
    source = ImageSource(depth, colour, settings.depth_scale, fixed=transforms)
    joiner = ImageJoiner(bool(colour), source)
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
            stuck, is_blank = stamps.trouble(shot.stamp, time, settings.stale_after), False
            waiting.append((time, Fault(time, stuck) if stuck else shot))
        yield from ready(time)
    if is_blank and joiner.trouble():
        yield Fault(time, joiner.trouble())
    yield from ready(float("inf"))


def _read_ahead(records: Iterator[Record]) -> Iterator[Record]:
    """Reads and unpacks the next message on another core, while this one is worked on."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, records, None)
        while (record := coming.result()) is not None:
            coming = reader.submit(next, records, None)
            yield record
