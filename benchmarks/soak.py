"""Clouds at 30 Hz and an instruction a second, over DDS: losses, memory, delay and start-up.

python -m benchmarks.soak [MINUTES]
"""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
import time
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

from ros_blocks.cli.output import print_rows
from ros_blocks.io.bags.writer import points_message, serialised
from ros_blocks.nodes.environment import keep_to_this_machine, tuning
from ros_blocks.nodes.processes import running_stack
from ros_blocks.sim.recording import SIZE, demo_cloud

_RATE, _WARM_UP = 30, 60
_ORDERS = (
    "Put the {} block on the {} block.",
    "Could you set {} down just left of the {} cube?",
    "Move {} so it sits 2 cm in front of {}.",
    "Place the {} block on top of the {} block, but shifted a little to the left.",
)
_PAIRS = ("red", "blue"), ("green", "blue"), ("yellow", "blue"), ("orange", "blue")


def megabytes(stack: Any) -> float:
    """Resident, with what the nodes share counted for each of them."""
    pages = (
        Path(f"/proc/{child.pid}/statm").read_text().split()[1] for child in stack.children.values()
    )
    return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Bench:
    """The camera and the speaker."""

    def __init__(self, namespace: str) -> None:
        import rclpy
        from geometry_msgs.msg import PoseStamped
        from sensor_msgs.msg import PointCloud2
        from std_msgs.msg import String

        from ros_blocks import msg

        self.node = node = rclpy.create_node("bench", namespace=namespace)
        self.executor = rclpy.executors.SingleThreadedExecutor()
        self.executor.add_node(node)
        self.camera = node.create_publisher(PointCloud2, "points", 2)
        self.speaker, self.text = node.create_publisher(String, "instruction", 100), String
        self.clouds = itertools.cycle([points_message(demo_cloud(k)) for k in range(5)])
        self.statuses: list[str] = []
        self.said: deque[float] = deque(maxlen=1)
        self.delays: list[float] = []
        self.scenes = self.frames = 0
        self.start = time.monotonic()
        node.create_subscription(
            msg.Plan, "plan", lambda plan: self.statuses.append(plan.status), 100
        )
        node.create_subscription(PoseStamped, "target_pose", self._on_pose, 100)
        node.create_subscription(msg.Scene, "scene", self._on_scene, 100, raw=True)

    def frame(self) -> None:
        message = next(self.clouds)
        self.frames += 1
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(time.time_ns(), 10**9)
        self.camera.publish(serialised(message))
        while (left := self.start + self.frames / _RATE - time.monotonic()) > 0:
            self.executor.spin_once(left)

    def say(self, text: str) -> None:
        self.said.append(time.monotonic())
        self.speaker.publish(self.text(data=text))

    def _on_pose(self, _pose: Any) -> None:
        self.delays.append(time.monotonic() - self.said[-1])

    def _on_scene(self, _scene: bytes) -> None:
        self.scenes += 1


def soak(seconds: int) -> dict[str, Any]:
    namespace = f"/soak_{os.getpid()}"
    bench, nodes = Bench(namespace), ("perception", "planner")
    orders = itertools.cycle(order.format(*pair) for pair in _PAIRS for order in _ORDERS)
    with running_stack(nodes, namespace, {"block_size": SIZE}, output=subprocess.DEVNULL) as stack:
        while not bench.delays:
            stack.check()
            if bench.speaker.get_subscription_count() and len(bench.statuses) >= bool(bench.said):
                bench.statuses.clear()
                bench.say(_ORDERS[0].format(*_PAIRS[0]))
            bench.frame()
        ready = time.monotonic() - bench.start
        for _ in range(_RATE):
            bench.frame()
        bench.statuses.clear()
        bench.delays.clear()
        scenes, frames, memory = bench.scenes, bench.frames, []
        for second in range(seconds):
            for frame in range(_RATE):
                # At another moment of the camera's period each time.
                if frame == 0:
                    time.sleep(second % 10 / _RATE / 10)
                    bench.say(next(orders))
                bench.frame()
            stack.check()
            memory.append(megabytes(stack))
    warm = memory[min(_WARM_UP, seconds // 2)]
    median, p95 = 1000 * np.percentile(bench.delays, [50, 95])
    return {
        "ready_s": round(ready, 1),
        "answers": f"{len(bench.statuses)} of {seconds}",
        "poses": len(bench.delays),
        "scenes": f"{bench.scenes - scenes} of {bench.frames - frames}",
        "median_ms": round(median, 1),
        "p95_ms": round(p95, 1),
        "peak_mb": round(max(memory)),
        "growth_%": round(100 * (memory[-1] / warm - 1), 2),
    }


def main() -> None:
    keep_to_this_machine()
    os.environ.update(tuning(os.environ))
    from ros_blocks.nodes.base import ros_running

    with ros_running([]):
        print_rows([soak(round(60 * float(sys.argv[1] if sys.argv[1:] else 20)))], as_json=False)


if __name__ == "__main__":
    main()
