import atexit
import json
import os
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from ros_blocks.cli.main import main
from ros_blocks.nodes.environment import tuning

pytest.register_assert_rewrite("checker", "live", "tables")

# Before any node starts: no robot nearby may hear a test's poses.
for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
    os.environ.pop(name, None)
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
# Live tests share /tf and /clock, so each worker has a domain of its own.
worker = os.environ.get("PYTEST_XDIST_WORKER")
number = os.getppid() + int(worker.removeprefix("gw")) if worker else os.getpid()
os.environ["ROS_DOMAIN_ID"] = str(215 + number % 17)
os.environ["ROS_HOME"] = tempfile.mkdtemp(prefix="ros_blocks_test_")
atexit.register(shutil.rmtree, os.environ["ROS_HOME"])
os.environ.update(tuning(os.environ))
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
# Each of the test processes has a core at most.
os.environ["OMP_NUM_THREADS"] = "1"


def pytest_collection_modifyitems(items):
    """The longest goes first, so that one worker is not left alone with it at the end."""
    items.sort(key=lambda item: item.path.name != "test_page.py")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("ROS_BLOCKS_DATA")
    if not folder:
        pytest.skip("needs the public data; name its folder in ROS_BLOCKS_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def planner():
    from ros_blocks import Planner, Settings

    return Planner(Settings(device="cpu"))


@pytest.fixture
def command(capsys):
    """Runs `ros-blocks` in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        as_json = "--json" in arguments or "--batch" in arguments
        lines = [json.loads(line) for line in out.splitlines()] if as_json else None
        return SimpleNamespace(status=status, out=out, err=err, lines=lines)

    return run


@pytest.fixture(scope="session")
def ros():
    import rclpy

    rclpy.init(args=[])
    yield
    rclpy.shutdown()
