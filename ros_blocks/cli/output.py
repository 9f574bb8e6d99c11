"""Prints results for people or as JSON. Everything that is no result goes to standard error."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ros_blocks.execution.commands import Feedback
    from ros_blocks.motion.waypoints import Route
    from ros_blocks.nodes.findings import Finding
    from ros_blocks.world.plan import Plan
    from ros_blocks.world.scene import Block, Scene


def note(text: str) -> None:
    print(f"ros-blocks: {_plain(text)}", file=sys.stderr)


def print_json(data: Mapping[str, Any]) -> None:
    print(json.dumps(data), flush=True)


def print_scene(scene: Scene, as_json: bool) -> None:
    if as_json:
        print_json(scene.to_json())
        return
    depth, width = scene.extent()
    print(
        f"{len(scene.blocks)} blocks on a table of {depth:.2f} by {width:.2f} m, in frame "
        f"{_plain(scene.frame_id)}"
    )
    for block in scene.blocks:
        print(
            f"{block.id:4}  {_plain(block.label):10} {_extent(block):>4} mm  at "
            f"{_numbers(block.position)}  "
            f"yaw {math.degrees(block.yaw):4.0f} deg{'  inferred' * block.inferred}"
        )
    for thing in scene.objects:
        size = " x ".join(f"{1000 * length:.0f}" for length in thing.size)
        print(
            f"      {_plain(thing.label):10} {size} mm  at {_numbers(thing.position)}  "
            f"score {thing.score:.2f}"
        )


def print_plan(plan: Plan, routes: Sequence[Route], as_json: bool, **extra: Any) -> None:
    """`routes` holds the tool's waypoints for each move."""
    from ros_blocks.motion.waypoints import pose_at

    poses = [(pose_at(route, "grasp"), pose_at(route, "release")) for route in routes]
    if as_json:
        data = plan.to_json() | extra
        for move, (pick, target), route in zip(data["moves"], poses, routes, strict=True):
            move |= {"pick_pose": pick.to_json(), "target_pose": target.to_json()}
            move["waypoints"] = [waypoint.to_json() for waypoint in route]
        print_json(data)
        return
    print(f'"{_plain(plan.instruction[:200])}"\n  {plan.status.value}: {_plain(plan.message)}')
    for move, pair in zip(plan.moves, poses, strict=True):
        print(
            f"  block {move.block} from {_numbers(move.start)} to {_numbers(move.to)}, confidence "
            f"{move.confidence:.2f}"
        )
        for name, pose in zip(("pick_pose", "target_pose"), pair, strict=True):
            print(
                f"  {name:11} {_numbers(pose.position)} {_numbers(pose.orientation)} in "
                f"{_plain(plan.frame_id)}"
            )
    sys.stdout.flush()


def print_progress(feedback: Feedback) -> None:
    note(f"step {feedback.step} of {feedback.steps}, {feedback.message}")


def print_outcome(plan: Plan, as_json: bool) -> None:
    """Of an instruction that was followed to its end."""
    if as_json:
        print_json(plan.to_json())
    else:
        status = "done" if plan.ok else plan.status.value
        print(f'"{_plain(plan.instruction[:200])}"\n  {status}: {_plain(plan.message)}', flush=True)


def print_finding(finding: Finding, as_json: bool) -> None:
    if as_json:
        print_json(vars(finding))
    else:
        print(f"{finding.verdict:6}{finding.check:14}{_plain(finding.message)}", flush=True)


def print_rows(rows: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    """A table, with a column for each of the first row's keys."""
    if as_json or not rows:
        for row in rows:
            print_json(row)
        return
    lines = [
        [key.replace("_", " ") for key in rows[0]],
        *([_cell(row.get(key)) for key in rows[0]] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
        )
    print(flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, list) and not any(isinstance(item, str) for item in value):
        return " / ".join("-" if item is None else f"{item:.2f}" for item in value)
    if isinstance(value, float):
        return f"{value:.3f}"
    return (
        "" if value is None else _plain("; ".join(value) if isinstance(value, list) else str(value))
    )


def _numbers(numbers: Sequence[float]) -> str:
    return f"({', '.join(f'{round(number, 3) + 0.0:6.3f}' for number in numbers)})"


def _plain(text: str) -> str:
    """One line, with no character that a terminal would obey."""
    return "".join(c if c.isprintable() else " " if c.isspace() else repr(c)[1:-1] for c in text)


def _extent(block: Block) -> str:
    lengths = " x ".join(f"{1000 * length:.0f}" for length in block.extent or (block.size,))
    return f"{block.shape} {lengths}" if block.extent else lengths
