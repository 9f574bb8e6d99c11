"""What release fe80ba9 wrote opens whole, and what was written against it still runs."""

import importlib
import json
import math
from dataclasses import fields, replace
from pathlib import Path

import pytest

import ros_blocks
from ros_blocks import Block, Planner, Scene, Settings, load_settings, read_scene
from ros_blocks.cli.parser import parse
from ros_blocks.evaluation.instructions import read_cases
from ros_blocks.execution.arm_state import recall
from ros_blocks.execution.mount import read_mount
from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.settings import LIVE

STORED, ROOT = Path(__file__).with_name("fe80ba9"), Path(__file__).parents[2]
# Undocumented parts of designs that have been replaced.
REMOVED = """
follower.learned:LearnedFollower language.packing:pack_for_speed language.tasks:alone
placement.by_objects:measured_from placement.described:check_placement
placement.described:check_confidence placement.ensemble:Ensemble placement.interpreter:Interpreter
placement.lockstep:in_lockstep placement.plain:wishes_for placement.plain:turned
setting_kinds:Kind setting_kinds:choice setting_kinds:quantity setting_kinds:sizes_of
setting_kinds:bounds_of setting_kinds:offset_of setting_kinds:so_many setting_kinds:count_of
setting_kinds:reach_of setting_kinds:zones_of setting_kinds:viewpoint_of tracing:Traced
world.catalogue:parse_catalogue world.feasibility:check_seen world.feasibility:resting_on
""".split()
# Likewise: the reader that the parser replaced, its labels, and what took or trained its steps.
REMOVED += """
language.descriptions:meanings_of language.descriptions:gather language.labels:Label
language.labels:Relation language.labels:Link language.labels:Meaning language.labels:Role
language.labels:Use language.orders:is_a_pick language.reader:Reader language.steps:Description
language.steps:Measure language.steps:Chances language.steps:Step placement.described:with_places
placement.described:is_linked placement.plain:Request placement.plain:needs_to_be_plain
placement.plain:unclear_place placement.plain:check_amounts placement.structures:structure_requests
selection.casting:cast_of training.language.grammar:labelled
training.language.lessons:StepLabels training.language.lessons:loss_of
""".split()
# Likewise: the cascade that found cubes, which one fitted model has replaced.
REMOVED += [
    f"perception.{name}"
    for name in """
colour_names:Light contacts:anchored cubes:find_cubes cubes:cubes_in edges:fit_edges
edges:measure_edges faces:fit_faces inspection:Inspection inspection:cube_hit inspection:inspect
inspection:top_face piles:Cube piles:rows_of piles:standing rows:sliding_direction rows:last_place
rows:places_beside search:best_square slab:neighbours slab:evidence slab:colour_step
tops:grazed_summits vetting:is_cube vetting:is_exemplary vetting:outline_of
vetting:without_lookalikes vetting:is_hemmed_in
""".split()
]


def stored(name):
    return json.loads((STORED / name).read_text())


def assert_holds(new, old, within=1e-6):
    """All that `old` has. `new` may have further keys."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key], within)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair, within)
    else:
        assert new == (pytest.approx(old, abs=within) if isinstance(old, float) else old)


def without_confidence(plan):
    return plan | {
        "moves": [{k: move[k] for k in move if k != "confidence"} for move in plan["moves"]]
    }


def test_a_scene():
    assert_holds(read_scene(STORED / "scene.json").to_json(), stored("scene.json"))


def test_a_plan_has_every_field_that_it_had(command):
    plan = stored("plan.json")
    (new,) = command("plan", STORED / "scene.json", plan["instruction"], "--json").lines
    assert_holds(new, without_confidence(plan))
    # A confidence is the networks' own, so it moves when they are trained again.
    assert_holds(new, plan, within=0.05)


def test_a_config():
    settings = dict(vars(load_settings(STORED / "config.yaml")))
    settings["catalogue"] = list(map(vars, settings["catalogue"]))
    paths = {
        name: str(STORED / stored("settings.json")[name]) for name in ("models", "calibration")
    }
    assert_holds(settings, stored("settings.json") | paths)


def test_a_calibration():
    mount, old = read_mount(STORED / "calibration.json"), stored("calibration.json")
    new = vars(mount) | mount.pose.to_json()
    assert_holds(new, {key: old[key] for key in ("parent", "child", "position", "orientation")})


def test_the_arms_state():
    route = [waypoint.to_json() for waypoint in recall(STORED / "arm_state.json")]
    assert route == stored("arm_state.json")["route"]


def test_a_recorded_bag_and_a_bag_of_results(command):
    (plan,) = command("replay", STORED / "camera.mcap", "--block-size", 0.04, "--json").lines
    old = stored("replayed.json")
    # Each release measures a yaw only to about a degree.
    assert_holds(plan, without_confidence(old), within=0.02)
    for end in "from", "to":
        assert_holds(plan["moves"][0][end], old["moves"][0][end], within=0.002)
    from rclpy.serialization import deserialize_message

    from ros_blocks import msg

    with Bag(STORED / "results.mcap") as bag:
        (record,) = bag.records(bag.named("ros_blocks/msg/Plan"))
    assert deserialize_message(bytes(record.data), msg.Plan).message == plan["message"]


def test_a_users_tuned_models():
    planner, old = Planner(Settings(models=str(STORED / "models"))), stored("tuned.json")
    scene = Scene(read_scene(STORED / "scene.json").blocks[:3], workspace=(0.6, 0.8))
    assert_holds(
        planner.plan(scene, old["instruction"], force=True).to_json()["moves"][0]["to"],
        old["moves"][0]["to"],
        1e-4,
    )
    assert planner.places == {"feeder"}


def test_every_import_path():
    interface, lost = stored("interface.json"), []
    assert all(getattr(ros_blocks, name) for name in interface["exports"])
    for path, names in interface["modules"].items():
        module, short = importlib.import_module(path), path.partition(".")[2]
        lost += [f"{short}:{name}" for name in names.split() if not hasattr(module, name)]
    assert set(lost) == set(REMOVED)


def test_an_old_path_gives_the_same_class_as_the_new_one():
    from ros_blocks.errors import InputError
    from ros_blocks.planner import Planner as OldPlanner

    assert (InputError, OldPlanner) == (ros_blocks.InputError, Planner)
    with pytest.raises(ImportError):
        from ros_blocks.planner import Absent  # noqa: F401


def test_the_documented_calls(planner):
    red = Block(id=1, label="red", size=0.04, position=(0, 0.2, 0.02))
    scene = Scene((red, replace(red, id=2, label="blue", position=(0, 0, 0.02))))
    chosen = planner.model.place(planner.linked(scene, "Put red left of blue."), scene, flat=False)
    assert (max(chosen.arguments, key=chosen.arguments.get), len(chosen.operations)) == (
        2,
        planner.model.operation_count,
    )
    place = planner.model.apply_operations(scene, arguments={2: 1.0}, operations={3: 0.5, 17: 0.5})
    assert 0 < math.dist(place, (0, 0, 0.02)) < 0.2


def test_every_flag_and_parameter(capsys):
    interface = stored("interface.json")
    settings = [
        f"--{name.replace('_', '-')}" for name in interface["settings"] if name != "catalogue"
    ]
    for name, flags in interface["flags"].items():
        with pytest.raises(SystemExit):
            parse([name, "--help"])
        offered = set(capsys.readouterr().out.replace(",", " ").split())
        assert {*flags.split(), *settings, "--json", "--config"} <= offered
    declared = {one.name: one.default for one in fields(Settings)}
    assert_holds(declared, interface["settings"])
    assert list(declared)[: len(interface["settings"])] == list(interface["settings"])
    assert set(interface["live"]) <= LIVE


def test_the_messages_gain_only_constants():
    for name, old in stored("interface.json")["messages"].items():
        text = (ROOT / name.rpartition(".")[2] / name).read_text()
        new = [" ".join(line.partition("#")[0].split()) for line in text.splitlines()]
        assert [line for line in new if line in old or (line and "=" not in line)] == old


def test_the_answers_to_the_dev_orders(planner):
    cases = read_cases(ROOT / "benchmarks" / "wordings" / "dev.jsonl")
    answers = map(json.loads, (STORED / "dev_answers.jsonl").read_text().splitlines())
    changed = {}
    for case, (text, status, _, old) in zip(cases, answers, strict=True):
        plan = planner.plan(case.scene, text)
        moves = [[move.block, *move.to, move.yaw] for move in plan.moves]
        if plan.status != status or moves != [pytest.approx(move, abs=2e-4) for move in old]:
            changed[text] = case.verdict(plan)
    # A learned reader may ask about a few that another took, but may not move differently.
    worse = {text: verdict for text, verdict in changed.items() if verdict != "right"}
    assert set(worse.values()) <= {"missed"} and len(worse) <= 5, worse
