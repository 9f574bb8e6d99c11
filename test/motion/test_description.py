import json
import shutil

import pytest
from arms import settings_for, table_for
from tables import write_scene

from ros_blocks.motion.robots import robot_of
from ros_blocks.world.errors import InputError


def edited(folder, old, new, **changes):
    settings, path = settings_for("own", folder, **changes), folder / "own.urdf"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return settings


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"part.stl"', '"gone.stl"', "link upper: .*gone.stl"),
        ('"part.stl"', '"own.urdf"', "link upper: .*no usable mesh"),
        ("package://", "package://nowhere/", "link fore: the package nowhere"),
        (' scale="0.001 0.001 0.001"', "", "link upper: it is 300 m long"),
        ('<parent link="upper"', '<parent link="uper"', "joint a3: there is no link uper"),
        ('xyz="0 0 0.35"', 'xyz="0 0 0,35"', "joint a3: origin xyz"),
        ('"revolute"', '"fixed"', "there are 1"),
        ("</robot>", "", "no usable URDF"),
        ("</robot>", "<xacro:arm/></robot>", "unknown macro"),
    ],
)
def test_a_description_that_cannot_be_used_names_the_cause(tmp_path, old, new, named):
    with pytest.raises(InputError, match=f"own.urdf: .*{named}"):
        robot_of(edited(tmp_path, old, new))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"tool_frame": "tcp"}, 'tool_frame "tcp" is none of its links, which are base, waist'),
        ({"target_frame": ""}, "target_frame"),
        ({"rest_joints": ()}, "one for each of a1, a2"),
        ({"rest_joints": (0, 0, 90, 0, 90, 0)}, "a3 at 90, outside"),
        ({"rest_joints": (0, 1.75, 2.55, 0, 0.5, 0)}, "at rest_joints, .* touches base"),
        ({"gripper_joint": "twin"}, "it may be grip"),
        ({"gripper_positions": (0, 0.035)}, "swap gripper_positions"),
        ({"gripper_positions": (255, 0)}, "within grip's 0 to 0.035"),
    ],
)
def test_settings_that_do_not_fit_it_are_named(tmp_path, changes, named):
    with pytest.raises(InputError, match=named):
        robot_of(settings_for("own", tmp_path, **changes))


def test_xacro_finds_packages_on_the_package_path(tmp_path, monkeypatch):
    package = tmp_path / "src" / "maker" / "arm_description"
    package.mkdir(parents=True)
    settings, mine = settings_for("own", package), tmp_path / "mine" / "robot.urdf"
    mine.parent.mkdir()
    shutil.copy(package / "part.stl", mine.parent)
    mine.write_text(
        '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
        '<xacro:include filename="$(find arm_description)/own.urdf"/></robot>'
    )
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "src"))
    robot = robot_of(settings.changed({"robot_description": mine}))
    assert robot.gripper_opening == pytest.approx(0.07)


def test_plan_takes_it_from_a_config_beside_it(command, tmp_path):
    settings, config = settings_for("own", tmp_path), tmp_path / "robot.yaml"
    config.write_text(
        "robot_description: own.urdf\ntarget_frame: base\ntool_offset: 0.07\n"
        f"rest_joints: {list(settings.rest_joints)}\n"
    )
    scene = write_scene(tmp_path, table_for("own", ("red", 0, 0.2), ("blue", 0, -0.2)))
    (tmp_path / "goal.json").write_text(json.dumps({"conditions": [{"block": 1, "on": 2}]}))
    (plan,) = command(
        "plan", scene, "--goal", tmp_path / "goal.json", "--config", config, "--json"
    ).lines
    assert plan["moves"][0]["trajectory"]["joint_names"] == [f"a{k}" for k in range(1, 7)]
