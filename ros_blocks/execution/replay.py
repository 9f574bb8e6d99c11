"""Runs a bag through perception and the follower, in bag time and without ROS."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ros_blocks.execution.follower import Follower
from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.recording import Fault, Said
from ros_blocks.io.bags.roles import find_roles
from ros_blocks.io.settings import Settings
from ros_blocks.perception.stream import Seen, perceive_bag
from ros_blocks.pipeline.planner import Planner
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Plan


@dataclass(frozen=True)
class Answered:
    time: float
    plan: Plan


def replay(bag: Bag, settings: Settings, added: Sequence[Said] = ()) -> Iterator[Seen | Answered]:
    """Each Scene, and each instruction's Plan. `added` are timed from the bag's first cloud."""
    if "instruction" not in find_roles(bag, settings).values() and not added:
        raise InputError(
            f"{bag.path} has no std_msgs/String topic named instruction, so add one with --at; "
            f"{bag.listing()}"
        )
    events = perceive_bag(bag, settings)
    early = []
    for event in events:
        early.append(event)
        if not isinstance(event, Said):
            break
    else:
        raise InputError(f"{bag.path}: it holds no cloud; {bag.listing()}")
    more = [Said(early[-1].time + one.time, one.instruction) for one in added]
    more.sort(key=lambda said: said.time)
    follower, answered = Follower(Planner(settings)), False
    for event in heapq.merge(itertools.chain(early, events), more, key=lambda event: event.time):
        if isinstance(event, Seen):
            follower.see(event.scene, event.time)
            yield event
        elif isinstance(event, Fault):
            follower.lose_sight(event.cause)
        else:
            answered = True
            yield Answered(event.time, follower.plan(event.instruction, event.time, remember=True))
    if not answered:
        raise InputError(f"{bag.path} has no message on its instruction topic; add one with --at")
