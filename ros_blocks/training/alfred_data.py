"""Reads ALFRED (Shridhar et al. 2020): its own traj_data.json files, or one JSON line for each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ros_blocks.io.files import naming, read_json
from ros_blocks.language.labels import Action
from ros_blocks.training.blocks_data import structures_in
from ros_blocks.world.errors import InputError, MissingData

ACTIONS = {
    "GotoLocation": Action.GOTO,
    "PickupObject": Action.PICKUP,
    "PutObject": Action.PUT,
    "SliceObject": Action.SLICE,
    "CoolObject": Action.COOL,
    "HeatObject": Action.HEAT,
    "CleanObject": Action.CLEAN,
    "ToggleObject": Action.TOGGLE,
}


@dataclass(frozen=True)
class Demonstration:
    subtasks: tuple[tuple[Action, str], ...]
    """Each one's action, and its last argument."""
    wordings: tuple[tuple[str, ...], ...]
    """Each is a goal, and then a step for each subtask."""
    objects: tuple[str, ...]
    """The classes of the movable things in the room."""


def read_demonstrations(folder: Path, split: str) -> list[Demonstration]:
    """`split` is train, valid_seen or valid_unseen.

    A wording with more or fewer steps than there are subtasks is left out.
    """
    demonstrations = []
    for where, record in _records(folder, split):
        try:
            demonstrations.append(
                _demonstration(_as_a_line(record) if "plan" in record else record)
            )
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise InputError(f"{where} is not ALFRED data ({error!r})") from error
    if not any(demonstration.wordings for demonstration in demonstrations):
        raise MissingData(
            f"{folder} has no annotated {split}.jsonl.gz or {split}/**/traj_data.json; "
            "give the folder of the ALFRED data"
        )
    return [demonstration for demonstration in demonstrations if demonstration.wordings]


def _records(folder: Path, split: str) -> Iterator[tuple[str, Any]]:
    for place in (folder, folder / "alfred", folder / "json_2.1.0"):
        for path in (place / f"{split}.jsonl.gz", place / f"{split}.jsonl"):
            if path.is_file():
                yield from ((f"{path} line {row}", record) for row, record in structures_in(path))
                return
        for path in sorted((place / split).rglob("traj_data.json")):
            with naming(path):
                record = read_json(path)
            yield str(path), record


def _as_a_line(trajectory: dict[str, Any]) -> dict[str, Any]:
    actions = [step["discrete_action"] for step in trajectory["plan"]["high_pddl"]]
    return {
        "subtasks": [action for action in actions if action["action"] != "NoOp"],
        "annotations": [
            {"goal": annotation["task_desc"], "steps": annotation["high_descs"]}
            for annotation in trajectory["turk_annotations"]["anns"]
        ],
        "objects": [
            pose["objectName"].split("_")[0] for pose in trajectory["scene"]["object_poses"]
        ],
    }


def _demonstration(line: dict[str, Any]) -> Demonstration:
    subtasks = tuple(
        (ACTIONS[subtask["action"]], ["", *subtask["args"]][-1].strip())
        for subtask in line["subtasks"]
    )
    wordings = tuple(
        tuple(text.strip() for text in (annotation["goal"], *annotation["steps"]))
        for annotation in line["annotations"]
        if len(annotation["steps"]) == len(subtasks) > 0
    )
    return Demonstration(subtasks, wordings, tuple(sorted(set(line["objects"]))))
