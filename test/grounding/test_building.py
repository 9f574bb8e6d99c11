"""Programs that build, from the cells that stand to the cells that should.

A drawing lists columns, from the bottom up: "0,1:rb" is blue on red, one cell left of the centre.
The first number counts towards the back.
"""

from dataclasses import replace

import pytest
from tables import SIZE, cube, scene_of

from ros_blocks.grounding.context import Context
from ros_blocks.language.readings import Parse, Reading
from ros_blocks.language.terms import parse_program
from ros_blocks.world.plan import Status
from ros_blocks.world.scene import Scene

PITCH, RIM = 0.042, 4
COLOURS = {name[0]: name for name in ("red", "green", "blue")}


@pytest.fixture(autouse=True)
def making_way(planner, monkeypatch):
    monkeypatch.setattr(planner, "settings", replace(planner.settings, make_way="always"))


def cells(drawing):
    columns = (column.replace(":", ",").split(",") for column in drawing.split())
    return {
        (int(x), int(y), level, colour)
        for x, y, stack in columns
        for level, colour in enumerate(stack)
    }


def table(drawing, has_supply):
    side = 2 * (RIM * PITCH + SIZE)
    blocks = [cube(COLOURS[c], x * PITCH, y * PITCH, z) for x, y, z, c in sorted(cells(drawing))]
    if not has_supply:
        return scene_of(*blocks, workspace=(side, side))
    spares = [
        cube(colour, 0.08 * row - 0.2, side / 2 + 0.12 + 0.08 * k)
        for row, colour in enumerate(COLOURS.values())
        for k in range(8)
    ]
    fields = scene_of(*blocks, *spares, workspace=(side, side)).to_json()
    return Scene.from_json(fields | {"supply": [-0.3, 0.3, side / 2 + 0.06, side / 2 + 0.8]})


def tried(planner, scene, program):
    """The Plan for a program that no parser has read, and whether it is a guess."""
    reading = Reading(parse_program(program), 1.0)
    trial = planner._tried(reading, Parse(("x",), (), (reading,)), Context(), scene, "x")
    return trial.decision.plan, trial.fit < 1


def after(scene, plan):
    ends = {block.id: block.position for block in scene.blocks}
    ends |= {move.block: move.to for move in plan.moves}
    return {
        (round(x / PITCH), round(y / PITCH), int(z / SIZE), scene.block(one).label[0])
        for one, (x, y, z) in ends.items()
        if y < (RIM + 1) * PITCH
    }


def lines(text):
    """Each is a start, a program and a result, parted by bars. A line may go on, indented."""
    rows = text.strip().replace("\n    ", " ").splitlines()
    parts = ([part.strip() for part in row.split("|")] for row in rows)
    return [pytest.param(*row, id=row[1]) for row in parts]


# A result gives only the columns that change. "0,1:" is one that is cleared.
WITH_SPARES = """
0,0:r | put(["blue" 3] side(left "red")) | 0,1:b 0,2:b 0,3:b
0,0:r | put(["blue" 2] going(back) side(left "red")) | 0,1:b 1,1:b
0,0:r | put(["blue" 1] side(left "red" steps(1))) | 0,2:b
0,0:r | put(["blue" 1] side(left "red" steps(3))) | 0,3:b
0,0:r | put(["red" 1] side(left "red")) put(["blue" 1] side(back "red")) | 0,1:r 1,0:b
0,0:r | put(["blue" 1] tower times(2) side(back "red")) | 1,0:b 2,0:b
0,0:r 0,1:r | put(["blue" 2] tower times(2) side(back ["red" all])) | 1,0:bb 1,1:bb
0,0:r 0,1:r | put(["blue" 2] row times(2) side(back ["red" all])) | 1,0:b 1,1:b 2,0:b 2,1:b
0,0:r 0,1:r | put(["blue" 2] row times(2) on(["red" row])) | 0,0:rbb 0,1:rbb
0,0:r 0,1:r | put(["blue" 1] side(left "red")) | 0,2:b
0,0:r 0,2:r | put(["blue" 1] side(left ["red" all])) | 0,3:b
0,0:r 0,2:r | put(["blue" 3] row side(front ["red" all])) | -1,0:b -1,1:b -1,2:b
0,0:r 0,1:g | put(["blue" 1] side(left [each])) | 0,2:b
0,0:rr 0,1:rr | put(["blue" 4] grid side(right [structure])) | 0,-1:bb 0,-2:bb
0,0:r 1,0:r | put(["blue" 1] sides(["red" all])) | -1,0:b 2,0:b
0,0:rr 0,1:rrr | put(["blue" 1] ["green" 1] ends([tower all])) | 0,2:b 0,-1:g
0,0:r | put(["blue" 2] side(left "red") side(right "red")) | 0,1:b 0,2:b 0,-1:b 0,-2:b
4,4:r | put(["blue" 2] row sides("red")) | 4,3:b 4,2:b 3,4:b 2,4:b
4,4:r | put(["blue" 1] ["green" 1] tower sides("red")) | 4,3:bg 3,4:bg
4,4:r | put(["blue" 1] around("red")) | 4,3:b 3,4:b 3,3:b
0,0:r | put(["blue" some] cross around("red")) | 0,1:b 0,-1:b 1,0:b -1,0:b
0,0:g 1,0:r | put(["blue" 2] beside("red")) | 2,0:b 3,0:b
0,0:rg 0,1:r | put(["blue" 1] beside("green")) | 0,1:rb
0,0:rr 0,1:r 3,3:g | put(["blue" 1] on([structure each])) | 0,0:rrb 3,3:gb
0,0:rr 0,1:rr 0,2:r | put(["blue" 2] on(["red" all])) | 0,0:rrb 0,1:rrb
0,0:rr 0,3:gg | put([1] matching on([tower each])) | 0,0:rrr 0,3:ggg
0,0:rrr 0,3:g | put(["blue" some] upto(["red" tower]) on("green")) | 0,3:gbb
0,0:rg | put(["blue" 1] side(left "green")) put(["red" some] under([it])) | 0,1:rb
0,0:rrg | remove(["red" all]) put(["blue" 2] under("green")) | 0,0:bbg
0,0:r 0,1:r 0,4:r | put(["blue" some] row between(["red" all 2])) | 0,2:b 0,3:b
0,0:r 3,3:g | put(["blue" some] row between("red" "green")) | 1,1:b 2,2:b
0,0:r 4,0:g | put(["blue" 3] row between("red" "green")) | 1,0:b 2,0:b 3,0:b
0,0:rr 0,1:r 0,2:rr | put(["blue" some] between([structure])) | 0,1:rb
0,0:rr 0,1:r | put(["blue" 3] tower instead([structure])) | 0,0:bbb 0,1:
0,0:rrr | remove(["red" all]) put(["blue" 1] instead([it])) | 0,0:b
1,2:rr | remove([tower]) put(["blue" 3] tower) | 1,2:bbb
1,2:r | remove("red") put(["blue" 1] side(left "red")) | 1,2: 1,3:b
0,0:rrr 0,1:rrr 0,2:rrr | put(["blue" 1] instead(["red" middle])) | 0,1:rbr
| put(["blue" 3] edge(back left)) | 4,4:b 4,3:b 3,4:b
4,-4:rr | put(["blue" 2] edge(back left)) | 4,4:bb
4,4:r | put(["blue" 1] corners) | 4,-4:b -4,4:b -4,-4:b
4,4:r | put(["blue" 4] corners) | 4,4:rb 4,-4:b -4,4:b -4,-4:b
4,4:rg 4,3:r | put(like([structure]) edge(front right)) | -4,-4:rg -4,-3:r
4,4:rr 4,3:r -4,4:g | put(["blue" some] like([structure]) instead("green")) | -4,4:bb -4,3:b
4,4:rr 3,4:r 4,-4:g | put(like([other structure]) complete("green")) | 4,-4:gg 3,-4:g
4,4:rr -4,4:gg 4,-4:ggg | put(["blue" some] like([structure]) corner) | -4,-4:bb
1,1:rg 1,2:r | put(like([all]) shift(front 2)) | -1,1:rg -1,2:r
1,1:rg 1,2:r | put(like([structure]) edge(back)) | 4,1:rg 4,2:r
0,0:r | put(["red" some] ["blue" some] tower high(4) alternate complete("red")) | 0,0:rbrb
0,0:r 0,1:r | put(["blue" some] row upto(4) going(left) complete([row])) | 0,2:b 0,3:b
0,0:rr 0,1:r 1,0:r | put(["blue" 1] grid long(2) deep(2) complete([structure])) | 1,1:b
0,0:rr 0,3:gg | remove([in([tower each]) top]) | 0,0:r 0,3:g
0,0:r 0,1:r 3,3:r | remove(["red" alone]) | 3,3:
0,0:rrr 0,1:rr | remove(["red" short all]) | 0,1:
0,0:rrr | remove(["red" 2]) | 0,0:r
0,0:rbb | remove(["blue" on("red") all 2]) | 0,0:r
0,0:r 0,1:g | remove(["red" all] ["blue" all]) | 0,0:
0,0:rr 0,1:r 0,2:r | remove([row]) | 0,1: 0,2:
4,4:rr 4,3:r -4,4:r | remove([edge(back left) all]) | 4,4: 4,3:
0,0:g 0,1:r 0,2:r 0,3:r | remove(["red" side(left "green") all 2]) | 0,1: 0,2:
0,0:r 0,1:g 0,2:r 1,0:r 2,2:g | remove(["green" between(["red" all])]) | 0,1:
0,0:rr 0,1:rrr 0,2:rrr | remove([tower tall right]) | 0,1:
0,0:rr 0,1:rr | remove([edge(top) all]) | 0,0:r 0,1:r
0,0:r | put(["blue" 1] side(top "red") edge(top left)) | 0,0:rb 4,4:b
2,0:rr 2,2:rr 2,4:rr | remove(["red" middle all]) | 2,2:
| put(["red" 3] row going(back) centre) put(["blue" 1] on([new final])) | 0,0:r 1,0:r 2,0:rb
"""

LOOSE_CUBES = """
0,0:r 0,3:r 2,0:b | put(["red" all] tower edge(back left)) | 0,0: 0,3: 4,4:rr
0,3:r 0,0:r 2,0:r | put([all] row edge(front)) | 0,3: 0,0: 2,0: -4,1:r -4,0:r -4,-1:r
0,0:r 3,0:b 3,3:b | put(["blue" all] row side(left "red")) | 3,0: 3,3: 0,1:b 0,2:b
0,0:r 0,3:g 3,0:b 3,3:b | put(["blue" all] between("red" "green")) | 3,0: 3,3: 0,1:b 0,2:b
0,0:r 3,0:b 3,3:g | put("blue" "green" tower on("red")) | 3,0: 3,3: 0,0:rbg
0,0:rg | put([tower] shift(left 3)) | 0,0: 0,3:rg
0,0:rgr 3,3:b | put("blue" between([bottom "red"] "green")) | 0,0:rbgr 3,3:
0,0:r 3,0:r 0,3:b 3,3:b | put(["red" each] on(["blue" 1])) | 0,0: 3,0: 0,3:br 3,3:br
0,0:r 0,3:g 3,0:b | put("green" on("red")) keep([other all]) | 0,3: 0,0:rg
"""


@pytest.mark.parametrize(
    ("has_supply", "start", "program", "result"),
    [
        pytest.param(has_supply, *line.values, id=line.id)
        for has_supply, text in ((True, WITH_SPARES), (False, LOOSE_CUBES))
        for line in lines(text)
    ],
)
def test_it_builds(planner, has_supply, start, program, result):
    scene = table(start, has_supply)
    plan, is_a_guess = tried(planner, scene, program)
    assert plan.ok, plan.message
    changed = {tuple(map(int, column.split(":")[0].split(","))) for column in result.split()}
    kept = {cell for cell in cells(start) if cell[:2] not in changed}
    assert after(scene, plan) == kept | cells(result)
    assert not is_a_guess


@pytest.mark.parametrize(
    ("start", "program"),
    [
        ("", 'put(["blue" some] tower centre)'),
        ("", 'put(["blue" 2] edge(back left))'),
        ("0,0:r", 'put(["blue" 2] row instead("red"))'),
        ("0,0:r", 'put(["blue" 1] under("red"))'),
        ("0,0:r", 'put(["blue" some] row going(left) complete("red"))'),
        ("0,0:r 0,1:r", 'put(["blue" 3] tower side(back [structure]))'),
    ],
)
def test_what_the_words_leave_open_is_a_guess(planner, start, program):
    assert tried(planner, table(start, True), program)[1]


@pytest.mark.parametrize(
    ("has_supply", "start", "program", "status"),
    [
        (True, "0,0:r 0,3:r", 'put(["blue" 2] on("red"))', Status.AMBIGUOUS),
        (True, "0,0:r 0,1:r", 'remove("red")', Status.AMBIGUOUS),
        (True, "0,0:r", 'remove(["blue" all] ["green" all])', Status.NOT_FOUND),
        (True, "0,0:r", 'put(["blue" 2])', Status.NOT_UNDERSTOOD),
        (True, "", 'put(["red" 1] ["blue" 2] tower upto(2) centre)', Status.INFEASIBLE),
        (False, "0,0:rr 3,0:b 3,3:b", 'put(["blue" all] row side(left "red"))', Status.AMBIGUOUS),
        (False, "0,0:r 0,1:r 3,3:b", 'put(["blue" all] tower beside("red"))', Status.AMBIGUOUS),
        (False, "0,0:rr 0,3:gg 3,0:bb", "put(like([tower]) corner)", Status.AMBIGUOUS),
    ],
)
def test_it_refuses(planner, has_supply, start, program, status):
    assert tried(planner, table(start, has_supply), program)[0].status is status


@pytest.mark.parametrize(
    ("start", "program", "end", "has_supply"),
    [
        ("0,0:rb 0,2:r", 'put(["blue" 1] on(["red" each]))', "0,0:rb 0,2:rb", True),
        ("0,0:rg 0,2:r", 'put(["blue" 1] on(["red" each]))', "0,0:rgb 0,2:rb", True),
        ("0,0:rb 0,3:gr", "swap([in([tower all 2]) top])", "0,0:rr 0,3:gb", False),
        (
            "0,0:rb 0,3:gr 3,0:g",
            'put(["green" alone] on(["red" "blue" tower]))',
            "0,0:rbg 0,3:gr",
            False,
        ),
        (
            "0,0:r 0,2:g 2,0:b",
            'put([all 3] tower last("red") first("blue") centre)',
            "0,0:bgr",
            False,
        ),
        (
            "0,0:r 0,2:g 2,0:b",
            'keep("green") put([other all] tower first("red") centre)',
            "0,0:rb 0,2:g",
            False,
        ),
    ],
)
def test_sets_count_each_block_once(planner, start, program, end, has_supply):
    scene = table(start, has_supply)
    plan, _ = tried(planner, scene, program)
    assert after(scene, plan) == cells(end), plan.message


@pytest.mark.parametrize(
    ("start", "program", "piles"),
    [
        ("0,0:rgbr", 'remove(["green" in([tower])])', "g rbr"),
        ("0,0:rgbr", "remove([in([tower]) bottom])", "gbr r"),
        ("0,0:rgb", 'put("red" on([tower]))', "gbr"),
        ("0,0:rgbr", 'put("green" on([tower]))', "rbrg"),
        ("0,0:rgb", "put([in([tower]) top] under([tower]))", "brg"),
        ("0,0:r 3,0:r 0,3:g 3,3:g -3,0:b", "put([each 1] tower)", "brg g r"),
        ("0,0:r 3,0:r 0,3:r 3,3:r", "put(tower high(<12 cm>))", "r rrr"),
        ("0,0:r 3,0:r 0,3:g", 'put(["red" 1] on([other "red"]))', "g rr"),
        ("0,0:rg 3,0:g 0,3:r", "put(like([tower]))", "rg rg"),
        ("0,0:r 3,0:r 0,3:g 3,3:g", 'put(["red" some] ["green" some] wall high(2))', "rg rg"),
    ],
)
def test_it_leaves_these_piles(planner, start, program, piles):
    scene = table(start, False)
    plan, _ = tried(planner, scene, program)
    assert plan.ok, plan.message
    columns = {}
    for x, y, _, colour in sorted(after(scene, plan), key=lambda cell: cell[2]):
        columns[x, y] = columns.get((x, y), "") + colour
    assert sorted(columns.values()) == piles.split()


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("put(like([tower]))", "too few"),
        ('put([not(["red" all] ["green" all]) all] tower per_colour)', "too few blocks alike"),
        ("put(tower high(<10 cm>))", "10 cm is no one whole number"),
        ("put(row long(<12 cm>) gap(<4 cm>))", "Say how many"),
    ],
)
def test_what_these_blocks_cannot_make_is_refused(planner, program, cause):
    plan, _ = tried(planner, table("0,0:rgb 3,0:r 0,3:g", False), program)
    assert not plan.moves and cause in plan.message


@pytest.mark.parametrize(
    ("program", "reply"),
    [
        ('which([between([bottom "red"] "blue") all])', "That is the green block."),
        ('count(["red" all]) count(["blue" all])', "I count 2 red blocks. I count 1 blue block."),
    ],
)
def test_it_answers(planner, program, reply):
    plan, _ = tried(planner, table("0,0:rgbr", False), program)
    assert (plan.status, plan.message) == (Status.ANSWERED, reply)
