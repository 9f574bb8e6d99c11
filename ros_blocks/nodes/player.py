"""Plays a bag's camera, TF and instructions onto the topics that the other nodes read."""

from __future__ import annotations

import heapq
import itertools
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.roles import find_roles
from ros_blocks.io.bags.storage import Record
from ros_blocks.io.files import parse_json
from ros_blocks.io.images import info_topic_of
from ros_blocks.io.settings import CAMERA_SETTINGS
from ros_blocks.nodes.base import EVERY_ONE, LATCHED, BlocksNode, run
from ros_blocks.nodes.camera import kind_of
from ros_blocks.nodes.messages import header_of
from ros_blocks.nodes.transforms import KEPT
from ros_blocks.world import values
from ros_blocks.world.errors import InputError

# Seconds. The first cloud costs a search for the table, and a camera would have been on already.
_FIRST_CLOUD, _BETWEEN_LOOPS, _TICK = 3.0, 0.1, 0.02


class PlayerNode(BlocksNode):
    """Waits until the other nodes listen.

    With `use_sim_time`, it also publishes the bag's clock.
    """

    def __init__(self) -> None:
        super().__init__("player")
        self._bag = Bag(Path(str(self._declare("bag", "", "The bag to play."))).expanduser())
        self._loops = values.boolean(
            self._declare("loop", True, "Repeat the camera and TF."), "loop"
        )
        added = self._declare("added", "[]", "JSON: seconds and text for further instructions.")
        self._added = sorted(parse_json(str(added)))
        roles = find_roles(self._bag, self.settings)
        camera = {role: topic for topic, role in roles.items() if role in CAMERA_SETTINGS}
        if ("depth_image" in camera) != bool(self.settings.depth_image) or not all(
            self._bag.topics[topic].type.endswith(f"/{self._outlet(topic, role)[0].__name__}")
            for role, topic in camera.items()
        ):
            topics = " ".join(f"{role}:={topic}" for role, topic in camera.items())
            raise InputError(f"to play {self._bag.path}, give {topics}, and no other camera topic")
        self._roles = roles
        self._outlets = {topic: self._publisher(topic, role) for topic, role in roles.items()}
        self._speaker = self.create_publisher(String, "instruction", EVERY_ONE)
        simulated = self.get_parameter("use_sim_time").value
        self._clock_publisher = self.create_publisher(Clock, "/clock", 1) if simulated else None
        self._stopping = threading.Event()
        self._worker = threading.Thread(target=self._play, daemon=True)
        self._worker.start()

    def stop(self) -> None:
        self._stopping.set()
        self._worker.join()
        self._bag.close()

    def _publisher(self, recorded: str, role: str) -> Any:
        if role == "tf" and recorded.endswith("static"):
            return self.create_publisher(TFMessage, "/tf_static", KEPT)
        if role in ("tf", "instruction"):
            kind, topic = (TFMessage, "/tf") if role == "tf" else (String, role)
            return self.create_publisher(kind, topic, EVERY_ONE)
        # A CameraInfo may have been recorded just once.
        return self.create_publisher(
            *self._outlet(recorded, role), LATCHED if "info" in role else 2
        )

    def _outlet(self, recorded: str, role: str) -> tuple[Any, str]:
        colour = self.settings.color_image
        given = (
            colour and info_topic_of(colour)
            if role == "color_info"
            else getattr(self.settings, role)
        )
        return kind_of(role, given or recorded), given or recorded

    def _play(self) -> None:
        needed = [
            self._outlets[topic]
            for topic, role in self._roles.items()
            if role in ("points", "depth_image", "instruction")
        ] + [self._speaker] * bool(self._added)
        while not all(sink.get_subscription_count() for sink in needed):
            if self._stopping.wait(0.1):
                return
        self.get_logger().info(f"playing {self._bag.path}")
        try:
            self._pass(self._lead_in(), paced=False)
            # Each instruction is sent once, however often the camera repeats.
            self._pass(self._with_added(self._bag.records(self._roles)))
            while self._loops and not self._stopping.wait(_BETWEEN_LOOPS):
                self._pass(self._bag.records(self._without_instructions()))
        except InputError as error:
            self.get_logger().error(str(error))
        # Lets the last messages leave before the node goes.
        self._stopping.wait(0.5)
        self.finished = not self._loops

    def _with_added(self, records: Iterator[Record]) -> Iterator[Record]:
        """An added instruction is a record with no topic, timed from the first cloud."""
        for first in records:
            yield first
            if self._roles[first.topic] in ("points", "depth_image"):
                added = (
                    Record(first.time + round(seconds * 1e9), "", text.encode(errors="replace"))
                    for seconds, text in self._added
                )
                yield from heapq.merge(records, added, key=lambda record: record.time)

    def _without_instructions(self) -> list[str]:
        return [topic for topic, role in self._roles.items() if role != "instruction"]

    def _lead_in(self) -> Iterator[Record]:
        """The bag's start, again and again, until perception has had time to find the table."""
        if "instruction" not in self._roles.values() and not self._added:
            return
        start = list(itertools.islice(self._bag.records(self._without_instructions()), 50))
        firsts = list({record.topic: record for record in reversed(start)}.values())
        del start
        deadline = time.monotonic() + _FIRST_CLOUD
        while time.monotonic() < deadline and not self._stopping.wait(0.2):
            yield from firsts

    def _pass(self, records: Iterator[Record], paced: bool = True) -> None:
        offset = None
        for record in records:
            due = record.time * 1e-9
            if offset is None or not paced:
                offset = time.monotonic() - due
            while (now := time.monotonic() - offset) < due:
                self._tell_time(now)
                if self._stopping.wait(min(_TICK, due - now)):
                    break
            if self._stopping.is_set():
                return
            self._tell_time(due)
            if record.topic:
                self._outlets[record.topic].publish(self._bag.as_cdr(record))
            else:
                self._speaker.publish(String(data=bytes(record.data).decode()))

    def _tell_time(self, seconds: float) -> None:
        if self._clock_publisher:
            self._clock_publisher.publish(Clock(clock=header_of("", seconds).stamp))


if __name__ == "__main__":
    run(PlayerNode)
