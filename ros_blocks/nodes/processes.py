"""Starts the nodes as child processes, for installs that have no `ros2 launch`."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ros_blocks.io.config import settings_in
from ros_blocks.io.settings import Settings
from ros_blocks.nodes.environment import PARENT, tuning_for
from ros_blocks.world import values
from ros_blocks.world.errors import BAD_INPUT, InputError

RESPAWN_DELAY = 2.5
"""In seconds. It must outlast the lease in fastdds.xml, which says why."""
_TIME_TO_STOP = 8.0


def nodes_for(settings: Settings) -> list[str]:
    settings.check_policy()
    if settings.execute:
        settings.check_can_drive()
    return nodes_named_in(vars(settings))


def nodes_named_in(given: Mapping[str, Any]) -> list[str]:
    """For launch, which leaves the checking of settings to the nodes."""
    execute = values.boolean(given.get("execute", False), "execute")
    return [
        "perception",
        "planner",
        *["arm"] * execute,
        *["detector"] * bool(given.get("detector")),
    ]


class Stack:
    def __init__(
        self, arguments: Sequence[str], output: IO[Any] | None, policy: object = None
    ) -> None:
        self._arguments, self._output, self._policy = arguments, output, policy
        self.children: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str) -> None:
        self.children[name] = subprocess.Popen(
            [sys.executable, "-m", "ros_blocks.nodes", name, *self._arguments],
            env=os.environ
            | tuning_for(name, self._policy, os.environ)
            | {PARENT: str(os.getpid())},
            stdout=self._output,
            stderr=self._output,
            # So that Ctrl-C reaches only us, and no node that it ends is started again.
            start_new_session=True,
        )

    def check(self) -> None:
        """Raises if a node has ended. It has given its reason by then."""
        for name, child in self.children.items():
            if child.poll() is not None:
                raise InputError(f"the {name} node ended with status {child.returncode}")

    def keep_running(self, note: Callable[[str], None]) -> None:
        """Starts a node again when it ends, unless bad input has ended it."""
        while True:
            time.sleep(RESPAWN_DELAY)
            for name, child in self.children.items():
                if child.poll() == BAD_INPUT:
                    raise InputError(f"the {name} node could not start")
                if child.returncode is not None:
                    note(f"the {name} node ended with status {child.returncode}; starting it again")
                    self.start(name)

    def stop(self) -> None:
        for child in self.children.values():
            child.terminate()
        deadline = time.monotonic() + _TIME_TO_STOP
        for child in self.children.values():
            try:
                child.wait(max(0.0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


@contextmanager
def running_stack(
    nodes: Sequence[str],
    namespace: str,
    parameters: Mapping[str, Any],
    ros_arguments: Sequence[str] = (),
    output: IO[Any] | None = None,
) -> Iterator[Stack]:
    """The nodes end with the block, however that ends."""
    handlers = {
        number: signal.signal(number, signal.default_int_handler)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    with tempfile.TemporaryDirectory(prefix="ros_blocks_") as folder:
        # JSON is YAML, and in a file no character of a value has a meaning of its own.
        file = Path(folder) / "parameters.yaml"
        file.write_text(
            json.dumps(
                {"/**": {"ros__parameters": {"config": "", **parameters}}}, ensure_ascii=False
            ),
            "utf-8",
        )
        arguments = [
            "--ros-args",
            "-r",
            f"__ns:={namespace}",
            "--params-file",
            str(file),
            *ros_arguments,
        ]
        in_config = settings_in(parameters["config"]) if parameters.get("config") else {}
        stack = Stack(arguments, output, {**in_config, **parameters}.get("policy"))
        try:
            for name in nodes:
                stack.start(name)
            yield stack
        finally:
            for number in handlers:
                signal.signal(number, signal.SIG_IGN)
            stack.stop()
            for number, handler in handlers.items():
                signal.signal(number, handler)
