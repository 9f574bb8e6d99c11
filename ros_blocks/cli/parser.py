"""The commands and their flags. A flag for each setting comes from its declaration."""

from __future__ import annotations

import argparse
import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from ros_blocks import __version__
from ros_blocks.io.config import load_settings
from ros_blocks.io.declaration import takes
from ros_blocks.io.settings import NAMESPACE, PARAMETERS, Settings
from ros_blocks.training.recipe import Recipe

_INPUT = "a PCD, PLY or .npy cloud, a 16-bit depth PNG, a bag, or a Scene's JSON"


def parse(arguments: Sequence[str]) -> Namespace:
    parser = argparse.ArgumentParser(
        "ros-blocks", description="Tell a robot arm where to put blocks."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands = {}
    for name, (summary, add_flags) in _COMMANDS.items():
        command = commands[name] = subparsers.add_parser(name, help=summary, description=summary)
        # Lets a list such as -0.3,0.3,-0.4,0.4 follow a flag.
        command._negative_number_matcher = re.compile(r"^-\.?\d")
        add_flags(command)
        command.add_argument(
            "--json", action="store_true", help="print JSON only, one object a line"
        )
        _add_settings(command)
    arguments = list(arguments)
    split = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    if not arguments or arguments[0] not in commands:
        return parser.parse_args(arguments)
    # Only a subcommand's own parser lets flags stand between its positional arguments.
    start = Namespace(command=arguments[0], ros_arguments=arguments[split + 1 :])
    return commands[arguments[0]].parse_intermixed_args(arguments[1:split], start)


def given_settings(options: Namespace) -> dict[str, Any]:
    """The settings that flags give, as text."""
    given = {setting.name: getattr(options, setting.name) for setting in PARAMETERS}
    return {
        name: " ".join(v) if isinstance(v, list) else v
        for name, v in given.items()
        if v is not None
    }


def settings_of(options: Namespace, check_device: bool = True) -> Settings:
    settings = load_settings(options.config) if options.config else Settings()
    settings = settings.changed(given_settings(options))
    if settings.device == "cuda" and check_device:
        # Refused by every command alike, before any slow work.
        from ros_blocks.inference.devices import choose_device

        choose_device(settings.device)
    return settings


def _add_settings(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("settings", "A flag overrides the config file.")
    group.add_argument("--config", type=Path, metavar="FILE", help="a YAML file of settings")
    for setting in PARAMETERS:
        flag = f"--{setting.name.replace('_', '-')}"
        meaning = setting.metadata["meaning"].replace("%", "%%")
        if isinstance(setting.default, bool):
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=meaning)
        else:
            flags = [flag, *["--block-shape"] * (setting.name == "block_shapes")]
            action = "append" if setting.name in ("block_size", "block_shapes") else "store"
            meaning += f" ({takes(Settings, setting)})"
            group.add_argument(*flags, action=action, metavar="X", help=meaning)


def _above_zero(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < 1e9:
            raise argparse.ArgumentTypeError(f"must be above zero, not {text}")
        return kind(text)

    return number


def _namespace(text: str) -> str:
    name = text.strip("/")
    if name and not re.fullmatch(r"[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is no ROS name; use letters, digits, _ and /")
    return f"/{name}"


def _picture(command: argparse.ArgumentParser, default: Path | None = None) -> None:
    command.add_argument(
        "--picture", type=Path, default=default, metavar="FILE", help="draw it to a PNG or JPEG"
    )


def _camera_files(command: argparse.ArgumentParser) -> None:
    command.add_argument("--color", type=Path, metavar="FILE", help="a depth image's colour image")
    meaning = "a depth image's intrinsics (default: the camera.json beside it)"
    command.add_argument("--camera", "--intrinsics", type=Path, metavar="FILE", help=meaning)


def _images(command: argparse.ArgumentParser, picture: Path | None = None) -> None:
    _camera_files(command)
    _picture(command, picture)


def _live(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--namespace", type=_namespace, default=NAMESPACE, help=f"default: {NAMESPACE}"
    )


def _goal(command: argparse.ArgumentParser) -> None:
    meaning = "a Goal's JSON, in place of TEXT"
    command.add_argument("--goal", type=Path, metavar="FILE", help=meaning)


def _up(command: argparse.ArgumentParser) -> None:
    _live(command)
    command.add_argument(
        "--only", choices=("perception", "planner", "arm", "detector"), help="start just this node"
    )
    command.add_argument("--bag", type=Path, help="play this bag in place of a camera")
    meaning = "without it, the nodes wait for a lifecycle manager"
    command.add_argument(
        "--autostart", action=argparse.BooleanOptionalAction, default=True, help=meaning
    )
    command.add_argument("--use-sim-time", action="store_true", help="follow /clock")


def _say(command: argparse.ArgumentParser) -> None:
    command.add_argument("text", nargs="*", metavar="TEXT", help="with none, a prompt opens")
    _goal(command)
    command.add_argument(
        "--timeout", type=_above_zero(float), default=15, help="seconds to wait (default: 15)"
    )
    meaning = "wait until the camera has seen the moves made"
    ways = command.add_mutually_exclusive_group()
    ways.add_argument("--wait", action="store_true", help=meaning)
    ways.add_argument("--dry-run", action="store_true", help="print the Plan, and move nothing")
    _live(command)
    _picture(command)


def _robot(command: argparse.ArgumentParser) -> None:
    meaning = "simulate this maker's arm, in place of our own"
    command.add_argument("--robot", choices=("ur5e", "fr3", "so101"), help=meaning)


def _demo(command: argparse.ArgumentParser) -> None:
    meaning = "run a simulated arm, and take typed instructions"
    command.add_argument("--arm", action="store_true", help=meaning)
    _robot(command)
    meaning = "with --arm: follow these, and take no typed ones"
    command.add_argument("text", nargs="*", metavar="TEXT", help=meaning)
    _goal(command)
    meaning = "the arm where MuJoCo can render, and otherwise the demo without one"
    command.add_argument("--show", action="store_true", help=f"a set piece: {meaning}")
    meaning = "with --arm: show it in a window (default: if there is a display)"
    command.add_argument("--window", action=argparse.BooleanOptionalAction, help=meaning)
    meaning = "with --arm: record it to an animated GIF"
    command.add_argument("--record", type=Path, metavar="FILE", help=meaning)
    _picture(command, Path("demo.png"))


def _view(command: argparse.ArgumentParser) -> None:
    meaning = "a cloud, a depth PNG or a bag to show (default: the stack that is running)"
    command.add_argument("input", type=Path, nargs="?", metavar="INPUT", help=meaning)
    command.add_argument("--sim", action="store_true", help="start the simulator, and show that")
    _robot(command)
    meaning = "where to serve it. 0.0.0.0 is the whole network, with a token (default: 127.0.0.1)"
    command.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help=meaning)
    command.add_argument("--port", type=int, default=8080, help="0: any free one (default: 8080)")
    _live(command)
    _camera_files(command)


def _calibrate(command: argparse.ArgumentParser) -> None:
    meaning = "where to save it (default: the calibration setting, or calibration.json)"
    command.add_argument("--out", type=Path, metavar="FILE", help=meaning)
    ways = command.add_mutually_exclusive_group()
    meaning = "you jog the arm, and this sends it nothing"
    ways.add_argument("--by-hand", action="store_true", help=meaning)
    meaning = "hover the tool over this cube, by the saved calibration"
    ways.add_argument("--check", metavar="NAME", help=meaning)
    command.add_argument("--use-sim-time", action="store_true", help="follow /clock")
    _live(command)


def _doctor(command: argparse.ArgumentParser) -> None:
    meaning = "first fetch the pretrained models, so that the robot then needs no network"
    command.add_argument("--download", action="store_true", help=meaning)
    meaning = "how long to listen to the camera (default: 3)"
    command.add_argument("--seconds", type=_above_zero(float), default=3, help=meaning)
    _live(command)


def _perceive(command: argparse.ArgumentParser) -> None:
    command.add_argument("input", type=Path, metavar="INPUT", help=_INPUT)
    _images(command)


def _plan(command: argparse.ArgumentParser) -> None:
    command.add_argument("input", type=Path, nargs="?", metavar="INPUT", help=_INPUT)
    command.add_argument("text", nargs="*", metavar="TEXT", help="the instruction")
    command.add_argument(
        "--batch",
        type=Path,
        metavar="FILE",
        help='JSON Lines of "scene", and "instruction" or "goal"',
    )
    _goal(command)
    command.add_argument(
        "--force", action="store_true", help="for benchmarks: always one best-guess move"
    )
    _images(command)


def _replay(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "bag", type=Path, metavar="BAG", help="a rosbag2 folder, a .db3 or .mcap, or a ROS 1 bag"
    )
    meaning = "add an instruction, so many seconds after the first cloud; may be repeated"
    command.add_argument(
        "--at", nargs=2, action="append", default=[], metavar=("SECONDS", "TEXT"), help=meaning
    )
    command.add_argument("--out", type=Path, metavar="FILE", help="write a new MCAP bag of results")
    command.add_argument("--live", action="store_true", help="play it to a running stack instead")
    command.add_argument("--loop", action="store_true", help="with --live: repeat the camera")
    command.add_argument("--use-sim-time", action="store_true", help="with --live: publish /clock")
    _live(command)
    _picture(command)


def _data(command: argparse.ArgumentParser) -> None:
    meaning = (
        "the folder that holds blocks/, iglu/, alfred/ and frames/ (default: $ROS_BLOCKS_DATA)"
    )
    command.add_argument("--data", type=Path, metavar="FOLDER", help=meaning)
    command.add_argument(
        "--limit", type=_above_zero(int), metavar="N", help="use only N examples, for a quick trial"
    )


def _train(command: argparse.ArgumentParser) -> None:
    models: tuple[str, ...]
    models = "placement", "nameless", "paper", "paper_flat", "paper_both", "parser", "names"
    models += "understanding", "policy", "policy_baseline"
    command.add_argument(
        "model",
        nargs="?",
        choices=models,
        help="parser reads instructions, and understanding is NS-IF's, for ALFRED (default: the "
        "placement model that the settings choose)",
    )
    _data(command)
    command.add_argument(
        "--download",
        action="store_true",
        help="first fetch the Blocks data, into --data or a cache",
    )
    meaning = 'tune on your own JSON Lines of "scene", "instruction" and "move"'
    command.add_argument("--examples", type=Path, metavar="FILE", help=meaning)
    meaning = "for parser: go on from these weights, which then set its base, layers and rank"
    command.add_argument("--start", type=Path, metavar="FILE", help=meaning)
    meaning = "with --start: the share of those weights in the result, so that less is forgotten"
    command.add_argument("--keep", type=float, default=0.0, metavar="SHARE", help=meaning)
    command.add_argument(
        "--out",
        type=Path,
        default=Path("runs/latest"),
        metavar="FOLDER",
        help="default: runs/latest",
    )
    group = command.add_argument_group(
        "recipe", "Also in the config, under training. Each model has defaults of its own."
    )
    for one in fields(Recipe):
        if one.name != "limit":
            flag = f"--{one.name.replace('_', '-')}"
            group.add_argument(flag, metavar="X", help=one.metadata["meaning"])


def _evaluate(command: argparse.ArgumentParser) -> None:
    parts = (
        "placement",
        "blank",
        "instructions",
        "alfred",
        "perception",
        "arm",
        "building",
        "intrusions",
        "policy",
    )
    command.add_argument("part", nargs="?", choices=parts, default="placement")
    meaning = 'for instructions: JSON Lines of "scene", "instruction" and "expect"'
    command.add_argument("--cases", type=Path, metavar="FILE", help=meaning)
    meaning = "for instructions and policy: list what went wrong"
    command.add_argument("--faults", action="store_true", help=meaning)
    _data(command)
    command.add_argument(
        "--split", choices=("dev", "test"), default="dev", help="for placement (default: dev)"
    )
    command.add_argument("--seed", type=int, default=0, help="for the simulated trials")
    _robot(command)
    meaning = "for placement: also with blocks renamed, jittered and added"
    command.add_argument("--robustness", action="store_true", help=meaning)
    _picture(command)


def _explain(command: argparse.ArgumentParser) -> None:
    command.add_argument("input", type=Path, nargs="?", metavar="INPUT", help=_INPUT)
    meaning = "an instruction to explain; with none, every operation is drawn"
    command.add_argument("text", nargs="*", metavar="TEXT", help=meaning)
    command.add_argument(
        "--blend", type=int, nargs=2, metavar=("A", "B"), help="draw blends of two operations"
    )
    _data(command)
    _images(command, Path("explain.png"))


_COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], None]]] = {
    "demo": ("run the whole stack over ROS topics, with no hardware", _demo),
    "view": ("serve a live page: see the table, and say what to build", _view),
    "up": ("start the nodes", _up),
    "say": ("send an instruction to a running stack, and print the answer", _say),
    "calibrate": ("find the camera's pose in the robot's base frame", _calibrate),
    "perceive": ("print the Scene of a cloud, or of every cloud in a bag", _perceive),
    "plan": ("print the Plan for an instruction or a Goal", _plan),
    "replay": ("print a Plan for each instruction recorded in a bag", _replay),
    "train": ("train a model", _train),
    "evaluate": (
        "score placement, language, perception, the arm, building or the policy",
        _evaluate,
    ),
    "explain": ("draw what a placement model's operations do, and which it chooses", _explain),
    "doctor": ("check the install, the models and any live system", _doctor),
    "env": ("print the shell exports that stop DDS dropping clouds", lambda _: None),
}
