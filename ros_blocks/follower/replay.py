"""Runs a bag through perception and the follower, in bag time and without ROS."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from ros_blocks.errors import InputError
from ros_blocks.follower.follower import Follower
from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.bags.recording import Fault, Said, find_roles
from ros_blocks.perception.stream import Seen, perceive_bag
from ros_blocks.planner import Planner
from ros_blocks.settings import Settings
from ros_blocks.world.plan import Plan
from ros_blocks.world.scene import Scene


def replay(
    path: Path, settings: Settings, progress: bool = False
) -> Iterator[tuple[float, Plan, Scene | None]]:
    """For each recorded instruction: its time, its Plan, and the last Scene before it."""
    with Bag(path) as bag:
        if "instruction" not in find_roles(bag, settings).values():
            raise InputError(
                f"{path} has no std_msgs/String topic named instruction; {bag.listing()}"
            )
        follower = Follower(Planner(settings))
        scene, answered = None, False
        events = perceive_bag(bag, settings)
        for event in tqdm(
            events, unit=" messages", leave=False, disable=None if progress else True, delay=2
        ):
            if isinstance(event, Seen):
                scene = event.scene
                follower.see(scene, event.time)
            elif isinstance(event, Fault):
                follower.lose_sight(event.cause)
            elif isinstance(event, Said):
                answered = True
                yield event.time, follower.plan(event.instruction, event.time), scene
    if not answered:
        raise InputError(f"{path} has an instruction topic, but no message on it")
