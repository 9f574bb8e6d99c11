"""Wrote the files beside it, with release fe80ba9 installed. A later release gets a new folder."""

import argparse
import ast
import json
import subprocess
import sys
import tempfile
from dataclasses import fields, replace
from pathlib import Path

from ros_blocks.arm.memory import remember
from ros_blocks.arm.mount import Mount, write_mount
from ros_blocks.follower.tool import route_of
from ros_blocks.models import SHIPPED, arguments_in, save_weights
from ros_blocks.placement.model import PlacementModel

import ros_blocks
from ros_blocks import Block, Move, Planner, Scene, Settings
from ros_blocks.cli import parser
from ros_blocks.evaluation.instructions import read_cases
from ros_blocks.io.bags.bag import typestore
from ros_blocks.io.bags.writer import points_message, write_mcap
from ros_blocks.sim.camera import SimulatedCamera, Solid, bench
from ros_blocks.sim.tables import CAMERA
from ros_blocks.world.objects import Mask, SceneObject
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Obstacle

OUT, ROOT = Path(__file__).parent / "fe80ba9", Path(ros_blocks.__file__).parents[1]
BLOCKS = (
    Block(1, "red", 0.04, (-0.08, 0.1, 0.02), 0.3, 0.9, aliases=("pièce",)),
    Block(2, "blue", 0.04, (0.05, 0.0, 0.02)),
    Block(3, "green", 0.04, (-0.05, -0.1, 0.02)),
)
CONFIG = """format: 1
points: /camera/depth_registered/points
target_frame: base_link
Block-Size: [0.04, "0.025"]
workspace: 0.2, 0.6, -0.3, 0.3
viewpoint: 90
qos: best-effort
catalogue:
  - {name: no, aliases: cell, color: purple, size: 0.038}
  - {name: sensor, colour: "#148c96"}
  - {name: 007, tag: 7, tag_family: aruco_4x4}
models: models
calibration: calibration.json
flat: off
retries: 3.0
execute: yes
tool_offset: 0.1
gripper_opening: 0.064
finger_size: [0.016, 0.006, 0.072]
reach: 0.78
keep_out: [[-0.12, 0.12, -0.12, 0.12, 0, 0.6], [0.5, 0.6, 0.3, 0.4, 0, 0.2]]
rest_position: [0.17, 0.3, 0.24]
training: {epochs: 20}
"""


def run(*arguments):
    command = [sys.executable, "-m", "ros_blocks", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def save(name, data):
    (OUT / name).write_text(json.dumps(data, indent=1) + "\n")


def files():
    mug = SceneObject(1_000_001, "cup", (0.2, 0.2, 0.04), (0.09, 0.07, 0.08), 0.1, 0.8)
    scene = Scene(
        (*BLOCKS, Block(4, "block", 0.025, (0.2, -0.2, 0.0125), 0, 0.5, inferred=True)),
        "base_link",
        Pose((0.4, 0, 0), (0, 0, 1, 0)),
        (0.6, 0.8),
        (Obstacle((0.2, 0.2, 0.04), (0.09, 0.07, 0.08), 0.1),),
        ((-0.3, -0.4), (0.3, -0.4), (0.3, 0.4), (-0.3, 0.4)),
        12.5,
        estimated_sizes=(0.025, 0.04),
        objects=(replace(mug, mask=Mask(2, 3, (1, 4, 1))),),
    )
    save("scene.json", scene.to_json())
    order = "Put red on blue, then green 2 cm left of blue."
    save("plan.json", json.loads(run("plan", OUT / "scene.json", order, "--json")))
    write_mount(OUT / "calibration.json", Mount("base_link", "camera", CAMERA), 0.001)
    move = Move(1, (0.4, 0.1, 0.02), (0.4, -0.1, 0.02), 0.5, 1)
    remember(OUT / "arm_state.json", route_of(move, Pose(), (0, 0, 0)))
    (OUT / "config.yaml").write_text(CONFIG)
    settings = vars(ros_blocks.load_settings(OUT / "config.yaml"))
    settings["catalogue"] = list(map(vars, settings["catalogue"]))
    save("settings.json", settings | {"models": "models", "calibration": "calibration.json"})


def bags():
    camera = SimulatedCamera(SimulatedCamera.looking(distance=0.45), width=160, height=120)
    cloud = camera.capture([*map(Solid.of, BLOCKS), *bench()], stamp=1)
    said = typestore().types["std_msgs/msg/String"]("Put red on blue.")
    messages = (1, "/camera/points", points_message(cloud)), (1.2, "/ros_blocks/instruction", said)
    write_mcap(OUT / "camera.mcap", messages)
    flags = "--block-size", 0.04, "--json", "--out", OUT / "results.mcap"
    save("replayed.json", json.loads(run("replay", OUT / "camera.mcap", *flags)))


def models(folder):
    """One member of the shipped ensemble, tuned to take "the feeder" for a place."""
    arguments = arguments_in(SHIPPED / "placement.safetensors") | {"members": 1}
    single = PlacementModel(**arguments)
    single.networks[0].load_state_dict(Planner().model.networks[0].state_dict())
    save_weights(folder / "placement.safetensors", single, arguments)
    lines = [
        {"scene": Scene(BLOCKS, workspace=(0.6, 0.8)).to_json()}
        | {"instruction": f"Put {block.label} by the feeder."}
        | {"move": {"block": block.id, "to": (0.2, -0.3, 0.02)}}
        for block in BLOCKS
    ]
    (folder / "own.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    run("train", "--examples", folder / "own.jsonl", "--models", folder, "--out", folder / "out")
    (OUT / "models").mkdir()
    for file in (folder / "out").glob("placement.*"):
        (OUT / "models" / file.name).write_bytes(file.read_bytes())
    flags = "--models", OUT / "models", "--force"
    save(
        "tuned.json",
        json.loads(run("plan", "--batch", folder / "own.jsonl", *flags).split("\n")[0]),
    )


def interface():
    names = {}
    for path in sorted((ROOT / "ros_blocks").rglob("*.py")):
        parts = path.relative_to(ROOT).with_suffix("").parts
        if parts[1] not in ("msg", "action") and parts[-1] != "__main__":
            kinds = ast.FunctionDef | ast.ClassDef
            made = (one.name for one in ast.parse(path.read_text()).body if isinstance(one, kinds))
            module = ".".join(parts).removesuffix(".__init__")
            names[module] = " ".join(name for name in made if name[0] != "_")
    flags = {}
    for name, (_, add_flags) in parser._COMMANDS.items():
        add_flags(command := argparse.ArgumentParser())
        flags[name] = " ".join(command._option_string_actions)
    definitions = {
        path.name: [
            words
            for line in path.read_text().splitlines()
            if (words := " ".join(line.partition("#")[0].split()))
        ]
        for path in sorted([*ROOT.glob("msg/*"), *ROOT.glob("action/*")])
    }
    save(
        "interface.json",
        {"exports": ros_blocks.__all__, "modules": names, "flags": flags}
        | {"settings": {one.name: one.default for one in fields(Settings)}}
        | {"live": sorted(ros_blocks.settings.LIVE), "messages": definitions},
    )


def answers():
    planner, lines = Planner(), []
    for case in read_cases(ROOT / "benchmarks" / "wordings" / "dev.jsonl"):
        plan = planner.plan(case.scene, case.instruction).to_json()
        moves = [[move["block"], *move["to"], move["yaw"]] for move in plan["moves"]]
        lines.append(json.dumps([case.instruction, plan["status"], plan["message"], moves]) + "\n")
    (OUT / "dev_answers.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    OUT.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        models(Path(scratch))
    for record in (files, bags, interface, answers):
        record()
