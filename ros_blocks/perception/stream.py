"""Perceives every cloud of a bag."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.recording import Fault, Said, View, events_of
from ros_blocks.io.settings import Settings
from ros_blocks.perception.pipeline import Perception
from ros_blocks.world.errors import InputError
from ros_blocks.world.scene import Scene


@dataclass(frozen=True)
class Seen:
    time: float
    scene: Scene


def perceive_bag(bag: Bag, settings: Settings) -> Iterator[Seen | Fault | Said]:
    """The bag's events, with a Scene or a Fault in place of each cloud."""
    perception = Perception(settings)
    for event in events_of(bag, settings):
        if not isinstance(event, View):
            yield event
            continue
        try:
            scene = perception.perceive(event.cloud, event.pose)
        except InputError as error:
            yield Fault(event.time, str(error))
        else:
            yield Seen(event.time, scene)
