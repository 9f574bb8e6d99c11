"""Every example in docs/saying.md, judged by the table that its moves leave."""

import math
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from checker import Table
from tables import SIZE, cube, scene_of

from ros_blocks import Conversation
from ros_blocks.world.zone import Zone

BLUE, GREEN, PINK, WHITE, YELLOW, *REDS = range(1, 9)
IN_PLAY = (
    cube("blue", 0.05, 0.0),
    cube("green", -0.1, -0.2),
    cube("pink", -0.15, 0.2),
    cube("white", 0.2, -0.15),
    cube("yellow", 0.2, -0.15, 1),
    cube("red", -0.15, 0.29),
    cube("red", 0.2, 0.15),
    cube("red", -0.2, -0.05),
)
SPARES = [cube("purple", 0.1 * k, 0.5) for k in range(3)]
PURPLES = range(9, 12)
SCENE = scene_of(*IN_PLAY)
SUPPLIED = scene_of(*IN_PLAY, *SPARES, supply=Zone.of(-0.3, 0.3, 0.44, 0.7))
EARLIER = "Move green 5 cm to the left."


class Outcome(Table):
    def __init__(self, scene, decisions):
        super().__init__(scene)
        self.decision, self.plan = decisions[-1], decisions[-1].plan
        self.replay(move for one in decisions for move in one.plan.moves if not move.only_picks)

    def at(self, block):
        return np.array(self.blocks[block].position)

    def is_at(self, block, *place, within=1e-3):
        return math.dist(self.at(block)[: len(place)], place) < within

    def is_a_tower(self, *blocks):
        return all(self.is_on(upper, lower) for lower, upper in pairwise(blocks))

    def is_a_pile(self, *blocks):
        return self.is_a_tower(*sorted(blocks, key=lambda block: self.at(block)[2]))

    def levels(self, blocks):
        return sorted(int(self.at(block)[2] / SIZE) for block in blocks)

    def apart(self, a, b):
        return math.dist(self.at(a), self.at(b))

    def tells_of(self, *blocks):
        return self.plan.status == "answered" and sorted(self.plan.about) == sorted(blocks)


def is_a_row(t):
    steps = np.diff([t.at(block) for block in (PINK, BLUE, GREEN)], axis=0)
    return np.allclose(steps, (0, -SIZE, 0), atol=0.01)


def is_a_wall(t):
    raised = [block for block in t.blocks if t.levels([block]) == [1] and block != YELLOW]
    raised += [YELLOW] * any(t.apart(YELLOW, block) < 1.3 * SIZE for block in raised)
    return len(raised) == 3 and np.ptp([t.at(block) for block in raised], 0).max() < 2.6 * SIZE


def are_sorted(t):
    others = [block for block in t.blocks if block not in REDS]
    return max(t.apart(a, b) for a in REDS for b in REDS) < min(
        t.apart(a, b) for a in REDS for b in others
    )


PLAIN = {
    "On": lambda t: t.is_on(GREEN, BLUE),
    "Under": lambda t: t.is_on(GREEN, BLUE),
    "Beside": lambda t: t.is_at(GREEN, 0.05, SIZE, within=0.005),
    "Between": lambda t: t.is_at(PINK, -0.025, -0.1),
    "Lengths": lambda t: t.is_at(GREEN, 0.05, 0.065),
    "By itself": lambda t: t.is_at(BLUE, 0.05, SIZE / 2),
    "Nearer": lambda t: t.is_at(BLUE, 0, 0),
    "Far": lambda t: t.apart(GREEN, BLUE) > 0.3,
    "Turns": lambda t: math.isclose(t.blocks[BLUE].yaw, -math.pi / 6),
    "Which block": lambda t: t.is_on(REDS[0], BLUE),
    "Off": lambda t: t.levels([WHITE, YELLOW]) == [0, 0],
    "Pick up": lambda t: [(m.block, m.only_picks) for m in t.plan.moves] == [(BLUE, True)],
    "Sets": lambda t: t.is_a_pile(BLUE, *REDS) and t.levels([BLUE]) == [0],
    "Any": lambda t: sum(t.is_on(red, BLUE) for red in REDS) == len(t.plan.moves) == 1,
    "Exceptions": lambda t: [t.at(b)[1] > 0 for b in t.blocks if b != REDS[2]] == [True] * 7,
    "Towers": lambda t: t.is_a_tower(BLUE, GREEN, PINK),
    "End states": lambda t: t.is_a_tower(BLUE, GREEN, PINK),
    "Several steps": lambda t: t.is_a_tower(BLUE, GREEN, PINK),
    "Everything": lambda t: t.is_a_pile(*t.blocks),
    "Rows": is_a_row,
    "Shapes": lambda t: sorted(len(t.beneath(t.blocks[red])) for red in REDS) == [0, 0, 2],
    "Sizes": is_a_wall,
    "Heights": lambda t: t.levels(t.blocks)[-1] == 2,
    "Both sides": lambda t: math.dist(t.at(BLUE) + t.at(GREEN), 2 * t.at(PINK)) < 1e-3,
    "Sorting": are_sorted,
    "Swapping": lambda t: t.is_at(GREEN, 0.05, 0) and t.is_at(BLUE, -0.1, -0.2),
    "How many": lambda t: t.tells_of(*REDS) and "3" in t.plan.message,
    "Which": lambda t: t.tells_of(YELLOW) and "yellow" in t.plan.message,
    "Where": lambda t: t.tells_of(PINK) and "20 cm left" in t.plan.message,
    "Whether": lambda t: t.tells_of(YELLOW) and t.plan.message.startswith("Yes"),
    "The table": lambda t: t.tells_of(*t.blocks) and "3 red blocks" in t.plan.message,
    "Help": lambda t: t.tells_of() and "build" in t.plan.message,
}
WITH_SPARES = {
    "Adding": lambda t: t.levels(PURPLES) == [0, 1, 2] and any(t.is_on(p, BLUE) for p in PURPLES),
    "Replacing": lambda t: t.at(GREEN)[1] > 0.44 and any(t.is_at(p, -0.1, -0.2) for p in PURPLES),
    "Compass points": lambda t: t.is_a_pile(*PURPLES) and t.is_at(PURPLES[0], 0.26, -0.36),
}
IN_REPLY = {
    "It": lambda t: t.is_on(PINK, GREEN),
    "More": lambda t: t.is_at(GREEN, -0.1, -0.13),
    "Again": lambda t: t.is_at(GREEN, -0.1, -0.1),
    "The other side": lambda t: t.is_at(GREEN, -0.1, -0.25),
    "Undo": lambda t: t.is_at(GREEN, -0.1, -0.2),
    "Home": lambda t: t.decision.goes_home,
    "Stop": lambda t: t.plan.status == "cancelled",
}
CHECKS = PLAIN | WITH_SPARES | IN_REPLY
PAGE = (Path(__file__).parents[2] / "docs" / "saying.md").read_text()
ROWS = dict(re.findall(r'^\| (.+?) \| (".+") \|$', PAGE, re.MULTILINE))


def test_every_row_has_a_check():
    assert ROWS.keys() == CHECKS.keys() and f"After `{EARLIER}`" in PAGE


@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind, row in ROWS.items() for text in row.split('"')[1::2]]
)
def test_an_example_does_what_its_row_says(planner, kind, text):
    start = scene = SUPPLIED if kind in WITH_SPARES else SCENE
    talk, decisions = Conversation(planner), []
    if kind in IN_REPLY:
        decisions.append(talk.hear(scene, EARLIER, 0))
        scene = scene.with_block(Outcome(scene, decisions).blocks[GREEN])
    decisions.append(talk.hear(scene, text, 1))
    assert CHECKS[kind](Outcome(start, decisions)), decisions[-1].plan.message
