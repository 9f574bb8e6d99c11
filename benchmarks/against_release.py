"""This checkout beside a release, in turns: `plan --batch`, the nodes, and `say stop`.

    python -m benchmarks.against_release [CHECKOUT]

CHECKOUT is the release, set up. Without it, fe80ba9 is checked out and set up under build/.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from ros_blocks.cli.output import print_rows
from ros_blocks.evaluation.instructions import read_cases
from ros_blocks.nodes.environment import keep_to_this_machine, tuning
from ros_blocks.sim.recording import write_recording
from ros_blocks.training.blocks_data import read_examples

ROOT, RELEASE, ROUNDS = Path(__file__).parents[1], "fe80ba9", 3
_ORDERS = "Put the red block on the blue block.", "Set yellow down just left of the green cube."
_QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
Figures = dict[str, float]


def checked_out_release() -> Path:
    folder = ROOT / "build" / RELEASE
    if not folder.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=folder, check=True)
    subprocess.run(["make", "setup"], cwd=folder, check=True)
    return folder


def write_batches(folder: Path) -> dict[str, Path]:
    cases: dict[str, Any] = {"dev wordings": read_cases(ROOT / "benchmarks/wordings/dev.jsonl")}
    if data := os.environ.get("ROS_BLOCKS_DATA"):
        cases["Blocks v2 dev"] = read_examples(Path(data), "v2", "dev")[::3]
    for name, some in cases.items():
        lines = ({"scene": one.scene.to_json(), "instruction": one.instruction} for one in some)
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return {name: folder / name for name in cases}


def batch(program: Path, name: str, file: Path) -> Figures:
    """Start-up lasts until the first answer, and the orders from there to the last."""
    started, command = time.monotonic(), [program, "plan", "--device", "cpu", "--batch", file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        times = [time.monotonic() for _ in child.stdout]
        usage = os.wait4(child.pid, 0)[2]
    return {
        f"{name}: start-up, s": times[0] - started,
        f"{name}: an order, ms": 1000 * (times[-1] - times[0]) / (len(times) - 1),
        f"{name}: peak memory, MB": usage.ru_maxrss / 1024,
    }


def nodes(program: Path, bag: Path) -> Figures:
    """Perception, the planner, and a player that loops a recorded camera."""
    import rclpy
    from geometry_msgs.msg import PoseStamped
    from std_msgs.msg import String

    from ros_blocks import Client, msg

    namespace = f"/benchmark_{time.monotonic_ns()}"
    node, heard = rclpy.create_node("user", namespace=namespace), list[str]()
    node.create_subscription(PoseStamped, "target_pose", lambda _: heard.append("pose"), 10)
    node.create_subscription(msg.Move, "move", lambda one: heard.append("stop" * one.withdrawn), 10)
    speaker = node.create_publisher(String, "instruction", 10)

    def seconds_until(what: str, act: Callable[[], object]) -> float:
        for _ in range(10):
            rclpy.spin_once(node, timeout_sec=0.02)
        heard.clear()
        started = time.monotonic()
        act()
        while what not in heard:
            if time.monotonic() > started + 60:
                raise TimeoutError(f"no {what} came from {program}")
            rclpy.spin_once(node, timeout_sec=0.1)
        return time.monotonic() - started

    def order(count: int) -> float:
        return seconds_until("pose", lambda: speaker.publish(String(data=_ORDERS[count % 2])))

    started, flags = time.monotonic(), ["--namespace", namespace, "--device", "cpu"]
    with running([program, "up", "--bag", bag, *flags]) as up, Client(namespace, 120) as client:
        while not client.plan(_ORDERS[0]).ok:
            time.sleep(0.1)
        ready, orders, stops = time.monotonic() - started, list(map(order, range(60))), []
        for count in range(3):
            order(count)
            with ExitStack() as sayers:
                say = running([program, "say", "stop", *flags])
                stops.append(seconds_until("stop", partial(sayers.enter_context, say)))
        megabytes = sum(map(proportional_megabytes, children_of(up.pid)))
    node.destroy_node()
    return {
        "nodes: ready, s": ready,
        "nodes: order to pose, median ms": 1000 * median(orders),
        "nodes: order to pose, p95 ms": 1000 * quantiles(orders, n=20)[-1],
        "nodes: memory, MB": megabytes,
        "say stop, to the move's withdrawal, s": median(stops),
    }


@contextmanager
def running(command: list[Any]) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, **_QUIET) as child:
        try:
            yield child
        finally:
            child.send_signal(signal.SIGINT)


def children_of(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def proportional_megabytes(pid: str) -> float:
    """Pages that the nodes share count once in all."""
    words = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    return int(words[words.index("Pss:") + 1]) / 1024


def main() -> None:
    release = Path(sys.argv[1]).resolve() if sys.argv[1:] else checked_out_release()
    keep_to_this_machine()
    os.environ.update(tuning(os.environ))
    from ros_blocks.nodes.base import ros_running

    programs = [checkout / ".venv/bin/ros-blocks" for checkout in (release, ROOT)]
    with tempfile.TemporaryDirectory() as folder, ros_running([]):
        batches, bag = write_batches(Path(folder)), Path(folder) / "camera.mcap"
        write_recording(bag)
        # The release's nodes would import this checkout, if it were the working folder.
        os.chdir(folder)

        def measured(program: Path) -> Figures:
            parts = [*(batch(program, *pair) for pair in batches.items()), nodes(program, bag)]
            return {name: value for part in parts for name, value in part.items()}

        # The median of the rounds leaves out a first one with cold caches.
        rounds = [list(map(measured, programs)) for _ in range(ROUNDS)]
    rows = []
    for name in rounds[0][0]:
        old, new = (median(one[side][name] for one in rounds) for side in (0, 1))
        rows.append({"measure": name, "release": old, "now": new, "times_better": old / new})
    print_rows(rows, as_json=False)


if __name__ == "__main__":
    main()
