"""`ros-blocks demo --arm`."""

from __future__ import annotations

import os
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ros_blocks.cli.inputs import goal_in, simulated_robot_settings
from ros_blocks.cli.output import note, print_outcome, print_progress
from ros_blocks.cli.prompt import converse
from ros_blocks.cli.stack import SIMULATED_NODES, demo_client, simulation_parameters
from ros_blocks.io.files import check_writable
from ros_blocks.io.requests import GoalText
from ros_blocks.sim.tables import DEMO_CUBES
from ros_blocks.world.errors import InputError

if TYPE_CHECKING:
    from ros_blocks.nodes.client import Client

SET_PIECE = (
    "Put the red block on the blue block.",
    "Move green 1 cm right of blue, then put orange on it.",
    GoalText('{"structures": [{"shape": "pyramid", "size": 3, "yaw": 0}]}'),
)


def why_not() -> str:
    """Why the simulator cannot run here, or nothing."""
    try:
        from ros_blocks.sim.renderer import Renderer
        from ros_blocks.sim.robot import SimulatedRobot

        Renderer(SimulatedRobot(())).close()
    except InputError as error:
        return str(error)
    return ""


def run(options: Namespace) -> int:
    from ros_blocks.sim.film import write_gif
    from ros_blocks.sim.robots import cubes_for, robot_for

    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    window = has_display if options.window is None else options.window
    gif = options.record or (
        Path("demo.gif") if (options.show or options.goal) and not window else None
    )
    requests = [*options.text, *([goal_in(options.goal)] if options.goal else [])]
    if gif:
        check_writable(gif)
    with tempfile.TemporaryDirectory(prefix="ros_blocks_") as folder:
        film = Path(folder) / "film.npy"
        own = {"window": window, "film": str(film) if gif else ""}
        parameters = simulation_parameters(options, Path(folder)) | own
        note("starting the nodes and the simulated robot")
        with demo_client(SIMULATED_NODES, parameters) as client:
            speaker = _Speaker(client, options.json)
            if requests or options.show:
                for instruction in requests or SET_PIECE[: 2 if options.robot else None]:
                    speaker.say(instruction)
            else:
                speaker.listen()
        if gif and speaker.said:
            note(f"drawing {gif}")
            settings = simulated_robot_settings(options)
            write_gif(gif, film, robot_for(settings, cubes_for(settings))[0], speaker.said)
    return 0 if speaker.all_done else 1


class _Speaker:
    def __init__(self, client: Client, as_json: bool) -> None:
        self._client, self._as_json = client, as_json
        self.said: list[tuple[float, str]] = []
        self.all_done = True

    def say(self, instruction: str) -> None:
        self.said.append((time.time(), instruction))
        plan = self._client.follow(instruction, print_progress)
        print_outcome(plan, self._as_json)
        self.all_done &= plan.is_met

    def listen(self) -> None:
        names = ", ".join(cube.label for cube in DEMO_CUBES)
        note(f'the cubes are {names}. Try "{SET_PIECE[0]}"')
        converse(self.say, self._client.cancel)
        self.all_done = True
