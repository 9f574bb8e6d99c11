"""Scores the planner on cases: a scene, an instruction, and the answer that is expected."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ros_blocks.io.files import naming, parse_json, read_json
from ros_blocks.io.scenes import numbered_lines
from ros_blocks.world import values
from ros_blocks.world.plan import Move, Plan
from ros_blocks.world.pose import Vector, cube_yaw
from ros_blocks.world.scene import Scene

_YAW_WITHIN = math.radians(3)


@dataclass(frozen=True)
class ExpectedMove:
    block: int
    to: Vector
    within: float
    yaw: float | None

    def is_met_by(self, move: Move) -> bool:
        turned = self.yaw is None or abs(cube_yaw(move.yaw - self.yaw)) <= _YAW_WITHIN
        return move.block == self.block and math.dist(move.to, self.to) <= self.within and turned


@dataclass(frozen=True)
class Case:
    kind: str
    scene: Scene
    instruction: str
    statuses: tuple[str, ...]
    moves: tuple[ExpectedMove, ...]

    def verdict(self, plan: Plan) -> str:
        """right, wrong_move, or missed: refused when it should act, or for another reason."""
        as_expected = len(plan.moves) == len(self.moves) and all(
            expected.is_met_by(move) for expected, move in zip(self.moves, plan.moves, strict=True)
        )
        if plan.status.value in self.statuses and (as_expected or not plan.ok):
            return "right"
        return "wrong_move" if plan.ok else "missed"


def read_cases(path: Path) -> Iterator[Case]:
    """A line's scene may be a name in the file beside it: dev.jsonl has dev_scenes.json."""
    for number, line in numbered_lines(path):
        with naming(f"{path} line {number}"):
            fields = values.record(parse_json(line), "the line", ("scene", "instruction", "expect"))
            expect = values.record(fields["expect"], "expect", ("status",))
            yield Case(
                values.text(fields.get("kind", "any"), "kind"),
                _scene(fields["scene"], path.with_name(f"{path.stem}_scenes.json")),
                str(fields["instruction"]),
                values.texts(expect["status"], "expect status"),
                tuple(map(_expected, values.items(expect.get("moves", []), "expect moves"))),
            )


def _scene(scene: Any, named: Path) -> Scene:
    if isinstance(scene, str):
        with naming(named):
            scene = values.record(read_json(named), "the file", (scene,))[scene]
    return Scene.from_json(scene)


def _expected(move: Any) -> ExpectedMove:
    fields = values.record(move, "a move", ("block", "to", "within"))
    return ExpectedMove(
        values.whole_number(fields["block"], "block"),
        values.numbers(fields["to"], 3, "to"),
        values.number(fields["within"], "within"),
        values.number(fields["yaw"], "yaw") if "yaw" in fields else None,
    )


def totals(verdicts: Sequence[tuple[Case, str]]) -> list[dict[str, Any]]:
    """A row for each kind of case, and one for all."""
    counts: dict[str, Counter[str]] = {}
    for case, verdict in verdicts:
        counts.setdefault(case.kind, Counter())[verdict] += 1
    counts["all"] = Counter(verdict for _, verdict in verdicts)
    return [
        {
            "kind": kind,
            "cases": count.total(),
            **{v: count[v] for v in ("right", "missed", "wrong_move")},
        }
        for kind, count in counts.items()
    ]
