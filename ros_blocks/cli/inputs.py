"""Scenes from whatever kind of file a command is given, and the pictures drawn of them."""

from __future__ import annotations

import os
import threading
from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from ros_blocks.cli.output import note
from ros_blocks.cli.parser import given_settings
from ros_blocks.io.config import load_settings
from ros_blocks.io.files import naming, read_json
from ros_blocks.io.requests import GoalText
from ros_blocks.io.scenes import read_scene
from ros_blocks.io.settings import Settings
from ros_blocks.world.errors import InputError, MissingData
from ros_blocks.world.plan import Plan, Refusal
from ros_blocks.world.scene import Scene

_MOST_PICTURES = 12


def scenes_of(options: Namespace, settings: Settings) -> Iterator[Scene]:
    """At least one, or an error."""
    path: Path = options.input
    if path.suffix.lower() == ".json":
        yield read_scene(path)
        return
    told = ""
    for scene in _perceived(path, options, settings):
        if scene.estimate_note() != told:
            note(told := scene.estimate_note())
        yield scene


def simulated_robot_settings(options: Namespace) -> Settings:
    """Flags still apply."""
    from ros_blocks.sim.makers import simulated_settings
    from ros_blocks.sim.tables import CONFIG

    if name := getattr(options, "robot", None):
        return Settings().changed(simulated_settings(name) | given_settings(options))
    return load_settings(CONFIG).changed(given_settings(options))


def request_of(options: Namespace) -> str:
    if bool(options.text) == bool(options.goal):
        raise InputError(f"{options.command} takes TEXT, or else --goal FILE")
    return " ".join(options.text) if options.text else goal_in(options.goal)


def goal_in(path: Path) -> GoalText:
    """Checked now, as far as it can be without a Scene."""
    from ros_blocks.io.goals import parse_goal

    with naming(path), suppress(Refusal):
        data = read_json(path)
        parse_goal(data, Scene())
    return GoalText.of(data)


def data_folder(options: Namespace) -> Path:
    folder = options.data or os.environ.get("ROS_BLOCKS_DATA")
    if not folder:
        raise MissingData("give the data's folder with --data, or in ROS_BLOCKS_DATA")
    return Path(folder)


@contextmanager
def pictures(path: Path | None) -> Iterator[list[tuple[Scene, Plan | None]]]:
    """Draws what is put in the list. A name that cannot be written is refused before the work."""
    subjects: list[tuple[Scene, Plan | None]] = []
    if path is None:
        yield subjects
        return
    from ros_blocks.viz.picture import check_picture_path

    check_picture_path(path)
    yield subjects
    _save(path, subjects)


def _save(path: Path, subjects: Sequence[tuple[Scene, Plan | None]]) -> None:
    from ros_blocks.viz.picture import draw, save_picture

    if not subjects:
        note(f"there is no Scene to draw, so {path} was not written")
        return
    save_picture(path, [draw(*subject) for subject in subjects[:_MOST_PICTURES]])
    note(f"saved {path}" + f", with the first {_MOST_PICTURES}" * (len(subjects) > _MOST_PICTURES))


def _perceived(path: Path, options: Namespace, settings: Settings) -> Iterator[Scene]:
    from ros_blocks.io.bags.bag import is_bag
    from ros_blocks.io.clouds import read_cloud

    if is_bag(path):
        yield from _of_bag(path, settings)
        return
    cloud = read_cloud(path, options.color, options.camera)
    # A detector takes seconds too, and is no cause for that notice.
    with nullcontext() if settings.detector else _noting_slow_start():
        from ros_blocks.perception.pipeline import Perception

        perception = Perception(settings)
        with naming(path):
            scene = perception.perceive(cloud)
    yield scene


def _of_bag(path: Path, settings: Settings) -> Iterator[Scene]:
    from tqdm import tqdm

    from ros_blocks.io.bags.bag import Bag
    from ros_blocks.io.bags.recording import Fault
    from ros_blocks.io.bags.roles import find_roles

    with Bag(path) as bag:
        find_roles(bag, settings)
        from ros_blocks.perception.stream import Seen, perceive_bag

        # Faults are held back until a cloud works: if none does, they are the one error.
        faults: deque[Fault] = deque(maxlen=100)
        any_seen = False
        for event in tqdm(
            perceive_bag(bag, settings), unit=" clouds", leave=False, disable=None, delay=2
        ):
            if isinstance(event, Fault):
                faults.append(event)
            any_seen |= isinstance(event, Seen)
            while any_seen and faults:
                fault = faults.popleft()
                note(f"{path} at {fault.time:.3f} s: {fault.cause}")
            if isinstance(event, Seen):
                yield event.scene
        if not any_seen:
            cause = (
                f"none of its clouds gives a Scene: {faults[0].cause}"
                if faults
                else "it holds no cloud"
            )
            raise InputError(f"{path}: {cause}; {bag.listing()}")


@contextmanager
def _noting_slow_start() -> Iterator[None]:
    from ros_blocks.sim.warm_up import NOTICE

    timer = threading.Timer(10, note, [NOTICE])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
