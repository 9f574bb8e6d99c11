"""`ros-blocks doctor`."""

from __future__ import annotations

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ros_blocks.cli.output import print_finding
from ros_blocks.cli.parser import given_settings, settings_of
from ros_blocks.inference.hub import downloads_forbidden
from ros_blocks.io.settings import Settings
from ros_blocks.nodes.environment import tuning
from ros_blocks.nodes.findings import FAULT, FINE, NOTE, Finding
from ros_blocks.world.errors import InputError

_SHARED_MEMORY = 4 * 64 * 2**20


def run(options: Namespace) -> int:
    """1 if anything is at fault."""
    settings, faults = settings_of(options, check_device=False), 0
    with downloads_forbidden(not options.download):
        for finding in _findings(options, settings):
            faults += finding.verdict == FAULT
            print_finding(finding, options.json)
    return int(faults > 0)


def _findings(options: Namespace, settings: Settings) -> Iterator[Finding]:
    ros = _checked("ROS", _ros)
    yield ros
    yield (device := _checked("device", partial(_device, settings)))
    settings = settings if device.verdict == FINE else replace(settings, device="cpu")
    if settings.robot_description:
        yield _checked("description", partial(_description, settings))
    yield _checked("models", partial(_models, replace(settings, robot_description="")))
    if settings.policy == "nsif" or options.download:
        yield _checked("policy", partial(_policy, settings))
    if settings.detector:
        yield _checked("detector", partial(_detector, settings))
    yield _checked("perception", _perception)
    yield _checked("simulator", _simulator, NOTE)
    yield _checked("shared memory", _shared_memory, NOTE)
    if ros.verdict == FINE:
        os.environ |= tuning(os.environ)
        from ros_blocks.nodes.doctor import live_findings

        own = settings if options.config else None
        yield from live_findings(options.namespace, own, given_settings(options), options.seconds)


def _checked(name: str, check: Callable[[], str], if_not: str = FAULT) -> Finding:
    try:
        return Finding(name, FINE, check())
    except InputError as error:
        return Finding(name, if_not, str(error))
    except ImportError as error:
        cause = str(error).partition("\n")[0]
        return Finding(name, if_not, f"{cause}. Run `make setup`, or build and source the package.")


def _ros() -> str:
    from ros_blocks.nodes.doctor import middleware

    return f"rclpy and our messages load, with {middleware()} on Python {sys.version.split()[0]}"


def _device(settings: Settings) -> str:
    from ros_blocks.inference.devices import choose_device, cuda_fault

    if choose_device(settings.device) == "cuda":
        return "torch on CUDA, which has run a small operation"
    return "ONNX Runtime on the CPU" + (
        f", since {cuda_fault()}" if settings.device == "auto" else ""
    )


def _description(settings: Settings) -> str:
    from ros_blocks.motion.arm.reach import arm_in_words

    return arm_in_words(settings)


def _models(settings: Settings) -> str:
    from ros_blocks.pipeline.planner import Planner
    from ros_blocks.sim.recording import BLOCKS
    from ros_blocks.world.scene import Scene

    plan = Planner(settings).plan(Scene(BLOCKS), "Put the red block on the blue block.", force=True)
    return f"they load, and a trial gives: {plan.message}"


def _policy(settings: Settings) -> str:
    from ros_blocks.pipeline.planner import Planner
    from ros_blocks.research.nsif.agent import Agent

    Agent(Planner(settings))
    return "it loads, with its ResNet-18"


def _detector(settings: Settings) -> str:
    from ros_blocks.inference.detector import Detector

    Detector(settings)
    return f"{settings.detector} loads"


def _perception() -> str:
    from ros_blocks.perception.pipeline import Perception
    from ros_blocks.sim.recording import BLOCKS, demo_cloud

    found = len(Perception().perceive(demo_cloud()).blocks)
    if found != len(BLOCKS):
        raise InputError(f"it finds {found} of {len(BLOCKS)} simulated cubes; reinstall Numba")
    return f"it finds all {found} cubes of a simulated cloud"


def _simulator() -> str:
    from ros_blocks.cli.arm_demo import why_not

    if trouble := why_not():
        raise InputError(trouble)
    return "MuJoCo renders"


def _shared_memory() -> str:
    free = shutil.disk_usage("/dev/shm").free if os.access("/dev/shm", os.W_OK) else 0
    if free < _SHARED_MEMORY:
        raise InputError(
            f"/dev/shm has {free >> 20} MB free, and each process wants 64. In Docker, "
            "use --ipc=host."
        )
    return f"/dev/shm has {free >> 20:,} MB free"
