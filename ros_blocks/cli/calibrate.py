"""`ros-blocks calibrate`."""

from __future__ import annotations

import itertools
import math
import os
import signal
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ros_blocks.cli.output import note, print_rows
from ros_blocks.cli.parser import settings_of
from ros_blocks.execution import calibration
from ros_blocks.execution.calibration import Pair, Rig
from ros_blocks.execution.mount import FEWEST_PLACES, fit_pose, read_mount, write_mount
from ros_blocks.io.files import check_writable
from ros_blocks.io.settings import Settings
from ros_blocks.language.names import forms_of
from ros_blocks.language.words import split_words
from ros_blocks.nodes.environment import tuning
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import cube_yaw, rounded


def run(options: Namespace) -> int:
    settings = settings_of(options)
    if not settings.target_frame or not settings.known_sizes:
        raise InputError("calibrate needs target_frame, the robot's base frame, and block_size")
    path = options.out or Path(settings.calibration or "calibration.json").expanduser()
    if not options.by_hand:
        settings.check_can_drive()
        if not settings.rest_position and not settings.arm_action:
            raise InputError("calibrate needs rest_position, where the arm does not hide the table")
    if not options.check:
        check_writable(path)
    mount = read_mount(path) if options.check else None
    os.environ |= tuning(os.environ)
    # So that the arm is told to hold, however this is ended.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from ros_blocks.nodes.rig import ros_rig

    with ros_rig(
        settings, options.namespace, options.use_sim_time, not options.by_hand, mount
    ) as rig:
        if options.check:
            _check(rig, settings, options)
            return 0
        pairs = list(_by_hand(rig, settings) if options.by_hand else _by_arm(rig, settings))
        pose, misses = fit_pose([base for base, _ in pairs], [camera for _, camera in pairs])
        residual = math.sqrt(np.mean(misses**2))
        write_mount(path, rig.mount_of(pose), residual)
    figures = {"residual_mm": 1000 * residual, "worst_mm": 1000 * float(misses.max())}
    print_rows([{"file": str(path), "places": len(pairs), **figures}], options.json)
    note(f"launch with calibration:={path}, and first try `ros-blocks calibrate --check NAME`")
    return 0


def _by_arm(rig: Rig, settings: Settings) -> Iterator[Pair]:
    x, y, z = rig.tool().rotation.apply([1, 0, 0])
    if rig.tool().rotation.apply([0, 0, 1])[2] > -0.99 or abs(z) > 0.1:
        raise InputError("first jog the tool, pointing down, until a cube is between its fingers")
    start, yaw = calibration.cube_in_hand(rig, settings), cube_yaw(math.atan2(y, x))
    for number, pair in enumerate(calibration.set_down_pairs(rig, settings, start, yaw), 1):
        note(f"seen at place {number}")
        yield pair


def _by_hand(rig: Rig, settings: Settings) -> Iterator[Pair]:
    for number in itertools.count(1):
        ending = ", or type q to finish" * (number > FEWEST_PLACES)
        if not _go_on(f"place {number}: hold the cube on the table, and press Enter{ending}"):
            return
        in_base = calibration.cube_in_hand(rig, settings)
        if not _go_on("let go, move the arm out of view, and press Enter"):
            return
        try:
            yield in_base, calibration.cube_in_view(rig)
        except InputError as error:
            note(f"{error}; this place is left out")


def _go_on(prompt: str) -> bool:
    note(prompt)
    try:
        return input().strip().lower() != "q"
    except EOFError:
        return False


def _check(rig: Rig, settings: Settings, options: Namespace) -> None:
    scene, wanted = rig.look(), "".join(split_words(options.check))
    named = [
        block
        for block in scene.blocks
        if any(
            wanted == form for label in (block.name, *block.aliases) for form, _ in forms_of(label)
        )
    ]
    if len(named) != 1:
        seen = ", ".join(block.name for block in scene.blocks) or "none"
        raise InputError(f'{len(named)} cubes are called "{options.check}"; in view: {seen}')
    calibration.hover_over(rig, settings, scene, named[0])
    centre = rounded(scene.table.apply(named[0].position))
    print_rows(
        [{"hovering_over": named[0].name, **dict(zip("xyz", centre, strict=True))}], options.json
    )
    note("the fingers should be centred over the cube; if they are not, calibrate again")
