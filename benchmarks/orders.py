"""Whole-table orders in English, by how many are right, asked about, refused and wrong.

    python -m benchmarks.orders

The verdicts come from the judge beside the data, which shares no code with this project.
"""

from __future__ import annotations

import json
import os
import runpy
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ros_blocks import Conversation, Planner, Scene, Settings
from ros_blocks.cli.output import print_rows

WORDINGS = Path(__file__).parent / "wordings"
Case = dict[str, Any]


def own_cases() -> list[Case]:
    scenes = json.loads((WORDINGS / "goals_dev_scenes.json").read_text())
    cases = map(json.loads, (WORDINGS / "goals_dev.jsonl").read_text().splitlines())
    return [case | {"scene": scenes[case["scene"]]} for case in cases]


def sets_in(data: Path, judge: dict[str, Any]) -> Iterator[tuple[str, list[Case]]]:
    yield "goals_dev", own_cases()
    for name in "cases/goals.jsonl", "cases/planbench.jsonl.gz":
        yield name, judge["read"](data / name)
    iglu = judge["read"](data / "iglu/dev.jsonl.gz")
    for kind in "iglu-clear", "iglu-other":
        yield kind, [case for case in iglu if case["kind"] == kind]


def outcome(planner: Planner, judge: dict[str, Any], case: Case) -> str:
    decision = Conversation(planner).hear(Scene.from_json(case["scene"]), case["instruction"], 0)
    verdict, _ = judge["verdict"](case, decision.plan.to_json())
    asks = decision.question or decision.reads_back
    return "asked" if verdict == "refused" and asks else verdict


def main() -> None:
    data = Path(os.environ["ROS_BLOCKS_DATA"])
    judge = runpy.run_path(str(data.parent / "judge" / "goals.py"))
    planner, rows = Planner(Settings(make_way="always")), []
    for name, cases in sets_in(data, judge):
        counts = Counter(outcome(planner, judge, case) for case in cases)
        verdicts = {one: counts[one] for one in ("right", "long", "asked", "refused", "wrong")}
        rows.append({"cases": name, "count": len(cases), **verdicts})
    print_rows(rows, False)


if __name__ == "__main__":
    main()
