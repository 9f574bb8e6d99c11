"""What the tabs' commands publish, and what the page then says."""

import base64
import json
import time
from dataclasses import replace

import pytest
from tables import TABLE, cube, scene_of, shaped

from ros_blocks import Plan, Settings, Status, achieve
from ros_blocks.io.requests import GoalText
from ros_blocks.view import drawing
from ros_blocks.view.examples import examples_for
from ros_blocks.view.health import Health
from ros_blocks.view.session import Session
from ros_blocks.world.scene import Obstacle
from ros_blocks.world.zone import Zone


class Tab:
    def __init__(self, recorded=False):
        self.published = []
        self.session = Session(lambda *message: self.published.append(message), "", recorded)

    def do(self, what, **fields):
        self.session.health.beat("planner", time.monotonic())
        self.session.obey(json.dumps({"do": what, **fields}))
        return json.loads(self.session.state(TABLE, Settings()))

    def load(self, content):
        return self.do("load", text="g.json", content=base64.b64encode(content).decode())["editor"]

    def preview(self):
        plan = Plan(Status.OK, "", "order").to_json() | {"plan_only": True, "awaits": "run"}
        with self.session.transcript() as transcript:
            transcript.answered(plan)
            return transcript.question.id


def test_run_counts_once_and_only_for_the_preview_that_the_tab_shows():
    tab = Tab()
    old, new = tab.preview(), tab.preview()
    for shown in old, None, new, new:
        tab.do("say", text="yes", question=shown)
    assert tab.published == [("instruction", "yes")]


def test_a_recording_is_only_previewed():
    tab = Tab(recorded=True)
    tab.do("previews", on=False)
    tab.do("say", text="Put red on blue.")
    assert "recording" in tab.do("say", text="yes", question=tab.preview())["turns"][-1]["text"]
    assert tab.published == [("preview", "Put red on blue.")]


def test_a_stop_goes_out_even_with_no_planner():
    tab = Tab()
    for text in "Put red on blue.", "stop":
        tab.session.obey(json.dumps({"do": "say", "text": text}))
    assert tab.published == [("instruction", "stop")]


def test_a_drawing_is_built_as_the_speaker_sees_it():
    tab = Tab()
    for cell, label in ((0, 3, 2), "red"), ((0, 3, 3), "blue"), ((0, 2, 3), ""):
        tab.do("paint", cell=cell, label=label)
    tab.do("build")
    ((topic, goal),) = tab.published
    ends = {block.id: block.position for block in TABLE.blocks}
    red, blue, green = (
        ends | {m.block: m.to for m in achieve(TABLE, GoalText(goal)).moves}
    ).values()
    assert topic == "preview"
    assert (red[1] - blue[1], green[0] - blue[0]) == pytest.approx((0.044, 0.044), abs=0.002)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_goal_that_fits_the_grid_is_drawn_and_keeps_what_the_grid_cannot_say(encoding):
    goal = {"structures": [{"shape": "row", "of": ["grün", None], "position": [0.1, 0]}]}
    editor = Tab().load(json.dumps(goal, ensure_ascii=False).encode(encoding))
    assert editor["cells"] == [[0, 3, 2, "grün"], [0, 3, 3, ""]]
    assert json.loads(editor["goal"]) == goal


@pytest.mark.parametrize(
    "goal", [{"swap": ["red", "blue"]}, {"structures": [{"shape": "pyramid", "size": 2}]}]
)
def test_any_other_goal_can_still_be_built(goal):
    editor = Tab().load(json.dumps(goal).encode())
    assert (editor["cells"], json.loads(editor["goal"])) == ([], goal)


@pytest.mark.parametrize("content", [b"", b"\x89PNG", b"[1]", b'{"structure": []}', b"[" * 10**5])
def test_a_bad_file_is_named_and_the_drawing_stays(content):
    tab = Tab()
    tab.do("paint", cell=(0, 0, 0), label="red")
    editor = tab.load(content)
    assert editor["note"].startswith("g.json: ") and editor["cells"] == [[0, 0, 0, "red"]]


@pytest.mark.parametrize(
    ("part", "fault", "title"),
    [
        ("camera", "nothing publishes /points.", "No camera"),
        ("scene", 'no TF transform from the cloud\'s frame "a"', "No transform"),
        ("arm", "no controller listens on /arm_target", "No controller"),
        ("arm", "nothing serves /follow", "No controller"),
    ],
)
def test_the_first_fault_is_the_one_that_is_named(part, fault, title):
    health, settings = Health(), Settings(execute=True)
    for node in "perception", "planner", "arm":
        health.beat(node, 10)
    health.diagnosed("planning", "There is no Scene yet.", 10)
    health.diagnosed(part, fault, 10)
    assert [found for found, _ in health.problems(settings, 11)] == [title]
    assert health.problems(settings, 13)[0][0] == "No connection to the stack"


@pytest.mark.parametrize(
    "scene",
    [
        TABLE,
        scene_of(cube("red", 0, 0), cube("blue", 0, 0, 1), cube("pink", 0.1, 0.1)),
        scene_of(*(cube("block", 0, 0.1 * k) for k in range(3))),
        scene_of(*(cube("red", 0, 0.1 * k) for k in range(3))),
        scene_of(),
    ],
)
def test_the_examples_can_be_carried_out(planner, scene):
    plans = [planner.plan(scene, example) for example in examples_for(scene)]
    assert plans and [plan.instruction for plan in plans if not plan.is_met] == []


def test_what_is_marked_is_marked_in_words():
    scene = scene_of(
        replace(cube("red", 0, 0), inferred=True),
        replace(cube("pink", 0.1, 0), maybe=("red",)),
        shaped("wood", 0.2, 0, "cylinder", (0.06, 0.03, 0.03)),
        obstacles=(Obstacle((0, 0.2, 0.05), (0.1, 0.1, 0.1)),),
        supply=Zone.of(0, 0.1, 0.4, 0.5),
    )
    items = dict(drawing.table_items(scene, Settings(keep_out=[0, 1, 0, 1, 0, 1])))
    items |= drawing.block_items(scene, {3}, [3, 2, 3])
    words = {item.look["text"] for item in items.values() if item.kind == "label"}
    assert words > {"red (hidden)", "2. pink or red?", "1. 3. wood cylinder"}
    assert words > {"obstacle", "spare blocks", "keep out"}
