"""The package as a robot has it: built by colcon, on Python 3.10 with NumPy 1, as Humble has.

`make test-installed` runs this. It takes minutes and some gigabytes, so `make test` does not. PyPI
has no Humble, so Jazzy's wheels stand in, with Ubuntu 22.04's packaging and Pillow to be replaced.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ros_blocks.sim.recording import SIZE, write_recording

ROOT = Path(__file__).parents[2]
JAZZY = """rclpy[fastrtps] common-interfaces ament-cmake ament-cmake-ros python-cmake-module
ament-cmake-include-directories ament-package rosidl-core-generators rosidl-default-generators
ament-cmake-gmock ament-cmake-gtest ament-cmake-pytest"""
TOOLS = "catkin_pkg cmake<4 ninja colcon-ros colcon-bash colcon-library-path pytest pytest-timeout"
pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs a line in a workspace that has been built and sourced."""
    space, uv = tmp_path_factory.mktemp("workspace"), Path(sys.executable).with_name("uv")
    venv, source = space / "venv", space / "src" / "ros_blocks"
    files = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    for name in files:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    subprocess.run([uv, "venv", "--quiet", "--seed", "--python", "3.10", venv], check=True)
    ros = [f"ros-jazzy-{name}" for name in JAZZY.split()]
    system = [*ros, *TOOLS.split(), "numpy<2", "packaging==21.3", "pillow==9.0.1"]
    for wanted in system, ["-r", source / "requirements.txt", "numpy<2"]:
        subprocess.run([uv, "pip", "install", "--quiet", "--python", venv, *wanted], check=True)
    # Nothing of the ROS that this test itself runs on.
    own = "FASTDDS", "PYTHONPATH", "LD_LIBRARY_PATH", "_ROS_WHEELS"
    environment = {k: v for k, v in os.environ.items() if not k.startswith(own)}
    environment |= {
        "ROS_DISTRO": "jazzy",
        "AMENT_PREFIX_PATH": str(venv),
        "CMAKE_PREFIX_PATH": str(venv),
    }

    def run(line, start=". install/setup.bash; PATH=$PWD/install/ros_blocks/lib/ros_blocks:$PATH"):
        script = f"set -e; . venv/bin/activate; {start}; {line}"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=space,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout

    # A system's ROS has the two packages that compat/ stands in for.
    folders = "src/ros_blocks src/ros_blocks/compat/*"
    run(f"colcon build --paths {folders} --cmake-args -G Ninja -DBUILD_TESTING=OFF", start=":")
    write_recording(space / "camera.mcap")
    return run


def test_it_is_the_installed_copy_on_the_old_libraries(shell):
    line = (
        "import sys, numpy, ros_blocks.msg as m; print(sys.version, numpy.__version__, m.__file__)"
    )
    words = shell(f"python -c '{line}'").split()
    assert words[0].startswith("3.10.") and words[-2].startswith("1.") and "/install/" in words[-1]


def test_the_installed_nodes_answer_an_order_and_serve_the_page(shell):
    given = f"-p block_size:={SIZE} -p bag:=camera.mcap -p view_port:=0"
    say = "ros-blocks say --json --timeout 300 'Put red on blue.'"
    out = shell(
        "trap 'kill $(jobs -p); wait' EXIT; ros-blocks doctor --download >doctor.txt; "
        f"for node in perception planner player view; "
        f"do $node --ros-args {given} >>nodes.txt & done; "
        f"for try in $(seq 30); do {say} >plan.json && break; sleep 2; done; cat plan.json; "
        "python -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).status)' "
        "$(grep -o 'http:.*' nodes.txt)"
    )
    plan, status = out.splitlines()
    assert (json.loads(plan)["message"], status) == ("red onto blue", "200")


def test_the_installed_simulator_and_arm_stack_a_cube(shell):
    out = shell("ros-blocks demo --arm --no-window --json 'Put the red block on the blue block.'")
    assert json.loads(out)["status"] == "ok"
