import json
from pathlib import Path

import pytest
from checker import Table
from tables import TABLE, cube, scene_of, write_scene

from ros_blocks import Condition, Goal, InputError, Scene, Settings, achieve
from ros_blocks.io.goal_schema import schema
from ros_blocks.io.goals import goal_json, parse_goal
from ros_blocks.io.requests import GoalText
from ros_blocks.world import arrangements, places
from ros_blocks.world.zone import Zone

DOCS = Path(__file__).parents[2] / "docs"
RED, BLUE, GREEN = TABLE.blocks


def test_the_manuals_schema_is_the_current_one():
    stored = (DOCS / "goal.schema.json").read_text().strip()
    assert stored == schema(), "write the output of `python -m ros_blocks.io.goal_schema` to it"


def test_every_goal_in_the_manual_is_built():
    labels = "red blue green yellow orange orange orange orange pink pink".split()
    scene = scene_of(
        *(cube(name, 0.12 * (k % 4) - 0.2, 0.2 * (k // 4) - 0.2) for k, name in enumerate(labels))
    )
    examples = (DOCS / "goals.md").read_text().split("```json\n")[1:]
    assert len(examples) > 2
    for example in examples:
        plan = achieve(scene, GoalText(example.partition("```")[0]), Settings(make_way="always"))
        assert plan.moves, plan.message
        Table(scene).replay(plan.moves)


def test_a_goal_survives_its_json():
    wanted = (
        places.On((2, 3)),
        places.Between((2, 3)),
        places.Beside((2,), ((0, -1),)),
        places.Past((2,), side=(1, 0)),
        places.Within(zone=Zone.of(0, 0.25, -0.25, 0.25)),
        places.OnTable(),
        places.Removed(),
    )
    goal = Goal(tuple(Condition(1, place, yaw=0.5) for place in wanted), keep=(3,))
    goal &= arrangements.pyramid(2, [1, "blue", None], among=[1, 2, 3], position=(0, 0.1), gap=0.01)
    assert parse_goal(json.loads(json.dumps(goal_json(goal))), TABLE) == goal


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ([], "must be an object"),
        ({}, "asks for nothing"),
        ({"format": 2, "conditions": []}, "upgrade"),
        ({"conditons": []}, "the nearest is conditions"),
        ({"conditions": [{"block": "red", "ontop": 2}]}, r"conditions\[0\]: 'ontop' is no key"),
        ({"conditions": [{"on": 2}]}, r"conditions\[0\].block: it is required"),
        ({"conditions": [{"block": "red"}]}, "gives no place"),
        ({"conditions": [{"block": 1, "at": [0, float("nan")]}]}, r"at\[1\]"),
        ({"conditions": [{"block": 1, "at": [120, 40]}]}, r"at\[0\]"),
        ({"structures": [{"shape": "castle"}]}, "tower"),
        ({"structures": [{"shape": "wall", "size": 3}]}, "two numbers"),
        ({"structures": [{"shape": "tower", "size": 3, "of": ["red"]}]}, "3 slots, but 1"),
        ({"structures": [{"shape": "grid", "size": [1000, 1000]}]}, "10,000 slots"),
        ({"structures": [{"layers": ["r?"]}]}, "the legend has no '?'"),
    ],
)
def test_a_malformed_goal_names_its_fault(goal, words):
    with pytest.raises(InputError, match=words):
        parse_goal(goal, TABLE)


def test_a_name_must_fit_one_block():
    scene = scene_of(*TABLE.blocks, cube("red", 0.2, 0.2))
    for name, status in ("Red", "ambiguous"), ("pink", "not_found"), (4, "ok"):
        goal = GoalText.of({"conditions": [{"block": name, "on": "blue"}]})
        assert achieve(scene, goal).status == status


def test_plan_takes_a_goal_file_and_a_batch_takes_goals(tmp_path, command):
    goal, file = {"structures": [{"shape": "tower", "of": ["blue", "red"]}]}, tmp_path / "goal.json"
    file.write_text(json.dumps(goal))
    (plan,) = command("plan", write_scene(tmp_path), "--goal", file, "--json").lines
    assert (plan["message"], len(plan["moves"][0]["waypoints"])) == ("red onto blue", 7)
    lines = ({"scene": TABLE.to_json(), "goal": one} for one in (goal, {"swap": 1}))
    (tmp_path / "batch").write_text("\n".join(map(json.dumps, lines)))
    good, bad = command("plan", "--batch", tmp_path / "batch").lines
    assert (good["moves"], bad["status"]) == (plan["moves"], "bad_input")
    file.write_text('{"swap": 1}')
    result = command("plan", write_scene(tmp_path), "--goal", file)
    assert result.status == 2 and "goal.json: swap" in result.err


def test_a_scenes_supply_survives_its_json():
    fields = TABLE.to_json() | {"supply": [-0.3, 0.3, 0.45, 0.7], "camera": [-0.5, 0, 0.6]}
    assert fields.items() <= Scene.from_json(fields).to_json().items()
