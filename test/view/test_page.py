"""The page in Chromium, over the simulated arm. The world is checked by the camera's Scenes.

ROS_BLOCKS_SCREENSHOTS names a folder for a picture of each state, at both sizes.
"""

import json
import math
import os
import signal
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from live import User, xyz
from playwright.sync_api import expect
from tf2_msgs.msg import TFMessage

from benchmarks.browser import CHROMIUM, LAPTOP, TABLET, browser, say, served
from ros_blocks import msg
from ros_blocks.sim.tables import CONFIG
from ros_blocks.view.stage import FIELD_OF_VIEW

pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="needs Chromium"), pytest.mark.timeout(600)]
expect.set_options(timeout=60_000)
# Software draws a small window sooner, and leaves the simulator its core.
SMALL = {"width": 900, "height": 600}
SCREENSHOTS = os.environ.get("ROS_BLOCKS_SCREENSHOTS", "")
MARKUP = '<img src=x onerror="document.title=1"> **red**'


class Visit:
    def __init__(self, user, tab):
        self.user, self.tab, self.tool = user, tab, []
        user.node.create_subscription(TFMessage, "/tf", self._on_tf, 1)
        # Only the newest, since the node does not spin while the browser is waited for.
        self.scenes = []
        user.node.create_subscription(msg.Scene, "scene", self.scenes.append, 1)

    def _on_tf(self, message):
        self.tool.append(xyz(message.transforms[0].transform.translation))

    def press(self, name):
        self.tab.get_by_role("button", name=name, exact=True).click()

    def reply(self, kind):
        last = self.tab.locator("#turns article:last-child .reply")
        expect(last).to_have_class(f"reply {kind}", timeout=120_000)
        return last.inner_text()

    def places(self):
        self.user.idle(0.5)
        return {one.label: np.array(xyz(one.position)) for one in self.scenes[-1].blocks}

    def is_on(self, upper, lower):
        places = self.places()
        return math.dist(places[upper] - places[lower], (0, 0, 0.04)) < 0.004

    def click_on(self, label):
        """Where the page's camera shows that block."""
        query = parse_qs(urlsplit(self.tab.frames[1].url).query)
        eye, aim = (
            np.array(query[f"initialCamera{k}"][0].split(","), float)
            for k in ("Position", "LookAt")
        )
        ahead, way = (aim - eye) / math.dist(aim, eye), self.places()[label] - eye
        box = self.tab.locator("#scene").bounding_box()
        scale = box["height"] / 2 / math.tan(math.radians(FIELD_OF_VIEW / 2)) / (way @ ahead)
        x, y = scale * -way[1], scale * way @ np.cross(ahead, (0, -1, 0))
        self.tab.mouse.click(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y)

    def shows(self, state):
        expect(self.tab.locator("#stop")).to_be_in_viewport(ratio=1)
        if SCREENSHOTS:
            for name, size in ("laptop", LAPTOP), ("tablet", TABLET):
                self.tab.set_viewport_size(size)
                self.user.idle(1.5)
                self.tab.screenshot(path=Path(SCREENSHOTS) / f"{state}_{name}.png")
            self.tab.set_viewport_size(SMALL)


@pytest.fixture
def visit(ros):
    user, addresses, errors = User(), set(), []
    try:
        with (
            served("--namespace", user.namespace) as (address, view),
            browser(1 if SCREENSHOTS else 0.4) as tabs,
        ):
            tabs.on("request", lambda request: addresses.add(request.url))
            tab = tabs.new_page()
            tab.on("pageerror", lambda error: errors.append(error))
            tab.set_viewport_size(SMALL)
            tab.goto(address)
            visit = Visit(user, tab)
            visit.view = view
            yield visit
    finally:
        _, output = user.close()
    assert not errors and "Traceback" not in output
    assert all(one.startswith((address, "blob:", "data:")) for one in addresses), (
        "it is not offline"
    )


def test_a_visitor_builds_with_the_simulated_arm(visit, tmp_path):
    user, tab = visit.user, visit.tab
    stack = user.start("--device", "cpu", "--config", CONFIG, "--use-sim-time")
    expect(tab.locator("#problems")).to_contain_text("No camera")
    visit.shows("no_camera")
    user.start_node("simulator", "-p", f"config:={CONFIG}")
    expect(tab.locator("#health")).to_have_text("Live")
    expect(tab.frame_locator("#scene").locator("canvas").first).to_be_visible()
    user.diagnosed("arm", "ready")
    start = visit.places()
    visit.shows("ready")

    say(tab, MARKUP)
    visit.reply("refusal")
    expect(tab.locator(".said")).to_have_text(MARKUP)
    assert not tab.locator("img").count()
    visit.shows("refusal")

    # A question is answered by a click, and the preview that follows is cancelled.
    say(tab, "Put the block on the blue block.")
    assert "the green block" in visit.reply("question")
    expect(tab.locator("#blocks .lit")).to_have_count(5)
    visit.shows("question")
    visit.click_on("green")
    assert "green onto blue" in visit.reply("preview").lower()
    visit.press("Cancel")
    visit.reply("stopped")

    # A reload and a second tab both show the preview, and nothing moves until it is run.
    say(tab, "Put the red block on the blue block.")
    visit.reply("preview")
    tab.get_by_label("Your order").fill("half a thou")
    said = tab.locator("#turns").inner_text()
    tab.reload()
    expect(tab.get_by_label("Your order")).to_have_value("half a thou")
    other = tab.context.new_page()
    other.route("**/scene*", lambda route: route.abort())
    other.goto(tab.url)
    for one in tab, other:
        expect(one.locator("#turns")).to_have_text(said, use_inner_text=True)
    visit.shows("preview")
    assert not user.heard["move"] and not user.heard["target_pose"]
    other.get_by_role("button", name="Run").click()
    expect(tab.locator("#step")).to_contain_text("Move 1 of 1")
    other.close()

    # The key stops it with the block in the air.
    user.until(lambda: visit.tool[-1][2] < 0.125)
    user.until(lambda: visit.tool[-1][2] > 0.14)
    tab.keyboard.press("Escape")
    expect(tab.locator("#replies button")).to_have_text(["Continue", "Put down", "Undo"])
    user.idle(1)
    held = visit.tool[-1]
    visit.shows("stopped")
    user.idle(0.5)
    assert (
        math.dist(held, visit.tool[-1]) < 1e-3 and user.heard["outcome"][-1].status == "cancelled"
    )
    visit.press("Continue")
    visit.reply("preview")
    visit.press("Run")
    visit.reply("accepted")
    visit.shows("building")
    visit.reply("done")
    assert visit.is_on("red", "blue")
    visit.shows("done")

    tab.get_by_label("Preview first").click()
    expect(tab.get_by_label("Preview first")).not_to_be_checked()
    visit.press("Undo")
    visit.reply("accepted")
    visit.reply("done")
    assert math.dist(visit.places()["red"], start["red"]) < 0.004

    # The editor works by keyboard, and its file brings the drawing back.
    visit.press("Editor")
    for level, colour in (1, "green"), (2, "orange"):
        tab.get_by_role("button", name=f"Layer {level}").press("Enter")
        tab.locator("#paints").get_by_role("button", name=colour).press("Enter")
        tab.get_by_label("Row 4 from the back, column 4").press("ArrowRight")
        tab.keyboard.press("Space")
        expect(tab.get_by_label(f"Row 4 from the back, column 5: {colour}")).to_be_focused()
    visit.shows("editor")
    with tab.expect_download() as download:
        visit.press("Save")
    download.value.save_as(saved := tmp_path / "goal.json")
    assert json.loads(saved.read_text())["structures"][0]["layers"] == [["g"], ["o"]]
    visit.press("Clear")
    expect(tab.locator("#build")).to_be_disabled()
    tab.locator("#file").set_input_files(saved)
    expect(tab.get_by_label("Row 4 from the back, column 4: orange")).to_be_visible()
    visit.press("Build this")
    visit.reply("accepted")
    visit.reply("done")
    assert visit.is_on("orange", "green")

    # First the stack goes, and then the page's own server.
    moves = len(user.heard["move"])
    stack.send_signal(signal.SIGINT)
    expect(tab.locator("#health")).to_have_text("No connection to the stack")
    expect(tab.locator("#table.stale #stale")).to_contain_text("Not live")
    say(tab, "Put red on blue.")
    assert "not sent" in visit.reply("refusal") and len(user.heard["move"]) == moves
    visit.shows("no_stack")
    visit.view.send_signal(signal.SIGINT)
    expect(tab.locator("#health")).to_have_text("No connection to ros_blocks")
    expect(tab.locator("#send")).to_be_disabled()
    visit.shows("no_server")
