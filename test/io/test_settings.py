from pathlib import Path

import pytest

from ros_blocks import InputError, Settings, load_settings
from ros_blocks.cli.parser import parse, settings_of
from ros_blocks.io.settings import reference_table

ROOT = Path(__file__).parents[2]


def loaded(tmp_path, text):
    (tmp_path / "config.yaml").write_text(text)
    return load_settings(tmp_path / "config.yaml")


@pytest.mark.parametrize("name", ["realsense", "zed", "orbbec", "example"])
def test_the_shipped_configs_name_a_camera(name):
    settings = load_settings(ROOT / "config" / f"{name}.yaml")
    assert (settings.depth_image or settings.points).startswith("/")


def test_a_flag_overrides_a_ros_parameter_file(tmp_path):
    loaded(tmp_path, "/**:\n  ros__parameters:\n    block_size: 0.05\n    flat: yes\n")
    flags = ["up", "--config", str(tmp_path / "config.yaml"), "--workspace", "-1,1,-2,2"]
    assert settings_of(parse(flags)) == Settings(
        block_size=0.05, flat=True, workspace=(-1, 1, -2, 2)
    )
    sizes = ["--block-size", "0.03", "--block-size", "0.02"]
    assert settings_of(parse(flags + sizes)).block_size == (0.02, 0.03)


def section(node, parameters):
    return f"{node}:\n  ros__parameters: {{{parameters}}}\n"


OTHERS = (
    section("robot_state_publisher", "robot_description: <robot/>")
    + section("/camera/**", "enable_sync: true, device: usb, color_fps: 30")
    + section("/nav/planner", "frequency: 5, tolerance: 1, target_frame: odom")
)


@pytest.mark.parametrize(
    "ours",
    [
        section("/ros_blocks/**", "block_size: 0.05"),
        section("/cell/perception", "block_size: 0.05, autostart: true"),
        section("/**/planner", "block_size: 0.05"),
        section("/**", "block_size: 0.05, use_sim_time: true, update_rate: 500"),
        "ros_blocks:\n  arm:\n    ros__parameters: {block_size: 0.05}\n",
        section("/ros_blocks/arm", "block_size: !!python/object/apply:array.array [d, [0.05]]"),
    ],
)
def test_a_whole_robots_file_gives_only_our_nodes_values(tmp_path, ours):
    assert loaded(tmp_path, OTHERS + ours) == Settings(block_size=0.05)


def test_a_config_reads_the_same_however_it_was_saved(tmp_path):
    text = '\ufeff\r\nBlock-Size:\xa0"0.04"\r\n\r\ncatalogue: [{name: pièce, Colour: RED}]\r\n'
    plain = "block_size: 0.04\ncatalogue: [{name: pièce, colour: red}]"
    assert loaded(tmp_path, text) == loaded(tmp_path, plain)


def test_names_stay_text(tmp_path):
    settings = loaded(tmp_path, "catalogue:\n- {name: no, tag: 1}\n- {name: 007, tag: 2}\n")
    assert [entry.name for entry in settings.catalogue] == ["no", "007"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("blocksize: 0.04", "nearest is block_size"),
        (OTHERS + section("/**", "blocksize: 0.04"), "nearest is block_size"),
        (OTHERS, "none of its sections"),
        (section("/a/arm", "retries: 1") + section("/b/arm", "retries: 2"), "both /a and /b"),
        ("block_size: 40", "write 0.04"),
        ("flat: true\nflat: false", "line 2"),
        ("workspace: [1, 0, 0, 1]", "x min"),
        ("device: gpu", "auto or cpu or cuda"),
        ("format: 2", "upgrade"),
        ("points: [", "not valid YAML"),
        ("\n", "empty"),
        ("catalogue: [{name: a, colour: red}, {name: b, colour: red}]", "nothing tells"),
    ],
)
def test_a_wrong_config_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path, text)


def test_the_reference_page_is_current():
    page = (ROOT / "docs" / "settings.md").read_text()
    assert reference_table() in page, "paste in the output of `python -m ros_blocks.io.settings`"
