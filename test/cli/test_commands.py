import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from subprocess import PIPE

import cv2
import numpy as np
import pytest
from tables import SIZE, TABLE, capture, write_scene

from ros_blocks import read_scene
from ros_blocks.cli.main import main


@pytest.fixture
def scene(tmp_path):
    return write_scene(tmp_path)


def test_a_perceived_scene_plans_as_its_cloud_does(tmp_path, command):
    cloud = capture(TABLE.blocks)
    np.save(tmp_path / "cloud.npy", np.dstack([cloud.points, cloud.colours / 255]))
    (tmp_path / "seen.json").write_text(command("perceive", tmp_path / "cloud.npy", "--json").out)
    assert read_scene(tmp_path / "seen.json").estimated_sizes == pytest.approx([SIZE], abs=0.001)
    direct, stored = (
        command("plan", tmp_path / name, "Put red on blue.", "--json").lines[0]["moves"][0]
        for name in ("cloud.npy", "seen.json")
    )
    assert direct["to"] == pytest.approx(stored["to"], abs=1e-4)


def test_exit_codes(scene, command):
    assert command("plan", scene, "Put red on blue.").status == 0
    assert command("plan", scene, "Put pink on blue.").status == 1
    assert command("plan", scene, "Where is red?").status == 0
    missing = command("plan", scene.with_name("absent.json"), "Put red on blue.", "--json")
    assert (missing.status, missing.out) == (2, "")
    assert "absent.json" in missing.err


@pytest.mark.parametrize("suffix", [".pcd", ".ply", ".npy", ".png", ".json", ".mcap", ".db3", ".x"])
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 8], ids=["empty", "noise"])
def test_a_broken_file_gets_one_line_that_names_it(tmp_path, command, suffix, content):
    path = tmp_path / f"input{suffix}"
    path.write_bytes(content)
    result = command("perceive", path)
    assert result.status == 2
    (line,) = result.err.splitlines()
    assert path.name in line


def test_a_batch_answers_every_line_whatever_is_wrong_with_others(tmp_path, command):
    good = {"scene": TABLE.to_json(), "instruction": "Put red on blue."}
    lines = [good, [1], good | {"instruction": 5}, good | {"instruction": "Put pink on red."}, good]
    (tmp_path / "batch").write_text("\n".join([*map(json.dumps, lines), "{"]))
    result = command("plan", "--batch", tmp_path / "batch")
    assert result.status == 0
    statuses = ["ok", "bad_input", "bad_input", "not_found", "ok", "bad_input"]
    assert [plan["status"] for plan in result.lines] == statuses
    assert "line 3" in result.lines[2]["message"]
    assert result.lines[0] == result.lines[4]


def test_a_users_text_cannot_steer_the_terminal(scene, command):
    text = "Put \x1b[2Jred on blue.\n ok"
    assert "\x1b" not in command("plan", scene, text).out
    assert command("plan", scene, text, "--json").lines[0]["instruction"] == text


def test_the_picture_shows_the_move(scene, tmp_path, command):
    command("plan", scene, "Put red on blue.", "--picture", tmp_path / "move.png")
    command("perceive", scene, "--picture", tmp_path / "scene.png")
    move, still = (cv2.imread(str(tmp_path / name))[:380] for name in ("move.png", "scene.png"))
    assert 200 < (move != still).any(2).sum() < 20_000
    assert command("plan", scene, "Put red on blue.", "--picture", tmp_path / "a.gif").status == 2


@pytest.mark.parametrize("placement", ["default", "paper"])
def test_explain_shows_attention_operations_and_blends(scene, tmp_path, command, placement):
    flags = "--json", "--placement", placement, "--picture", tmp_path / "explain.png"

    def chosen(side):
        lines = command("explain", scene, f"Put red directly {side} of blue.", *flags).lines
        program = next(line for line in lines if "program" in line)
        assert program["program"] == f'put("red" side({side} "blue"))' and program["chance"] > 0.5
        assert next(line for line in lines if "attention" in line)["name"] == "blue"
        return next(line for line in lines if "operation" in line)

    left, right = chosen("left"), chosen("right")
    assert left["left"] > 0.5 > -0.5 > right["left"]
    blends = command("explain", "--blend", left["operation"], right["operation"], *flags).lines
    assert [blends[0]["left"], blends[-1]["left"]] == [left["left"], right["left"]]
    assert right["left"] < blends[2]["left"] < left["left"]
    assert cv2.imread(str(tmp_path / "explain.png")).shape[1] == 1000
    assert command("explain", "--blend", 0, 999, *flags).status == 2


def test_explain_finds_the_phrases_that_choose_an_operation(tmp_path, command, monkeypatch):
    monkeypatch.delenv("ROS_BLOCKS_DATA", raising=False)
    rows = command("explain", "--limit", 300, "--json", "--picture", tmp_path / "all.png").lines
    left = next(row for row in rows if row["left"] > 0.7 and abs(row["away"]) < 0.3)
    assert any("left" in phrase for phrase in left["phrases"])


def test_ctrl_c_at_any_moment_of_the_start_leaves_no_traceback(scene):
    # Python's own start cannot be guarded, so the time counts from when ours begins.
    program = (
        # A test run in a shell's background would hand down a SIGINT that is ignored.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "from ros_blocks.cli.main import main; print(flush=True); exit(main())"
    )
    for seconds in (0.01, 0.05, 0.1, 0.2, 0.3):
        command = [sys.executable, "-c", program, "plan", "--batch", "/dev/stdin"]
        child = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        child.stdout.readline()
        time.sleep(seconds)
        child.send_signal(signal.SIGINT)
        assert (child.wait(), child.communicate()[1]) == (130, b"")


def test_an_error_that_hides_a_ctrl_c_ends_as_one(monkeypatch):
    def load_badly(_):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        raise ImportError("could not import module datetime")

    monkeypatch.setattr("ros_blocks.cli.parser.parse", load_badly)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    assert main(["plan"]) == 130
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_planning_on_a_cpu_and_the_nodes_need_neither_torch_nor_open3d(scene, planner):
    program = (
        "import sys, ros_blocks.msg; from ros_blocks.cli.main import main; "
        "from ros_blocks.nodes import arm, perception, planner; "
        "main(['plan', sys.argv[1], 'Put crimson by blue.', '--device', 'cpu', '--force']); "
        "sys.exit(bool({'torch', 'open3d'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program, scene], check=False).returncode == 0


@pytest.mark.parametrize(
    ("part", "source"),
    [
        ("placement", "ybisk/GroundedLanguage"),
        ("alfred", "askforalfred"),
        ("instructions", "--cases"),
    ],
)
def test_evaluate_says_where_to_get_the_data_that_it_lacks(tmp_path, command, part, source):
    result = command("evaluate", part, "--data", tmp_path)
    assert result.status == 2
    assert source in result.err
