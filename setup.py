"""Builds the ROS messages for pip. The metadata is in pyproject.toml, and colcon uses neither."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
# A robot's own ROS stands in for these, so requirements.txt leaves them out.
ROS_WHEELS = ["ros-rclpy[fastrtps]==9.1.2", "ros-common-interfaces==5.5.1"]
# A robot may bring its own build. With pip, this pin keeps torchvision from replacing it.
TESTED_TORCH = "torch==2.13.*"
# What we need of the interface packages that PyPI lacks.
STAND_INS = ["tf2_msgs", "control_msgs"]


def requirements() -> list[str]:
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def cmake_install(project: Path, prefix: Path) -> None:
    # pip keeps the build's ROS wheels apart from sys.prefix, so ask one of them where it is.
    adapter = importlib.util.find_spec("rosidl_adapter")
    ros = str(Path(adapter.origin).parents[4])
    environment = os.environ | {"AMENT_PREFIX_PATH": ros, "CMAKE_PREFIX_PATH": ros}
    options = {
        "BUILD_TESTING": "OFF",
        "BUILD_VENV": "",
        "CMAKE_INSTALL_PREFIX": prefix,
        "Python3_EXECUTABLE": sys.executable,
    }
    # That place is gone by the next build, so CMake's cache must go too.
    with tempfile.TemporaryDirectory() as build:
        configure = ["cmake", "-S", project, "-B", build, "-G", "Ninja", "-Wno-dev"]
        configure += [f"-D{name}={value}" for name, value in options.items()]
        for command in (configure, ["cmake", "--build", build, "--target", "install"]):
            subprocess.run(command, env=environment, check=True)


class BuildInterfaces(build_ext):
    """Runs CMake, then files its output: modules in the package, and the rest in the prefix."""

    def run(self) -> None:
        prefix = Path(self.build_temp).resolve() / "prefix"
        shutil.rmtree(prefix, ignore_errors=True)
        cmake_install(ROOT, prefix)
        for package in STAND_INS:
            cmake_install(ROOT / "compat" / package, prefix)

        (modules,) = prefix.glob("lib/python*/site-packages")
        destination = ROOT if self.editable_mode else Path(self.build_lib)
        # The stand-ins go beside ros_blocks in a wheel, but must not land in a checkout.
        packaged = ["ros_blocks/msg/*.py", "ros_blocks/action/*.py", "ros_blocks/*.so"]
        beside = [f"{package}/{files}" for package in STAND_INS for files in ("**/*.py", "*.so")]
        for file in self.matching(modules, packaged if self.editable_mode else packaged + beside):
            copy = destination / file.relative_to(modules)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)

        loose = self.matching(prefix, ["lib/*.so", "lib/ros_blocks/*", "share/**/*"])
        loose += self.matching(modules, beside) if self.editable_mode else []
        self.distribution.data_files = [
            (str(file.parent.relative_to(prefix)), [str(file)]) for file in loose
        ]
        if self.editable_mode:
            # setuptools leaves data files out of an editable install.
            self.run_command("install_data")

    @staticmethod
    def matching(folder: Path, patterns: list[str]) -> list[Path]:
        return [file for pattern in patterns for file in folder.glob(pattern) if file.is_file()]

    def get_outputs(self) -> list[str]:
        return []

    def get_output_mapping(self) -> dict[str, str]:
        return {}


setup(
    install_requires=[*requirements(), *ROS_WHEELS, TESTED_TORCH],
    # With no extension and no data file, setuptools would skip the two steps that we need.
    ext_modules=[Extension("ros_blocks.interfaces", sources=[])],
    data_files=[("share/ros_blocks", ["package.xml"])],
    cmdclass={"build_ext": BuildInterfaces},
)
