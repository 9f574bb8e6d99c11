"""From "stop" on the instruction topic to a standing arm, with the simulated robot over DDS."""

from __future__ import annotations

import os
import subprocess
import time
from typing import Any

import numpy as np

from ros_blocks.cli.output import print_rows
from ros_blocks.nodes.environment import keep_to_this_machine, tuning
from ros_blocks.nodes.processes import running_stack
from ros_blocks.sim.tables import CONFIG

_STOPS = ("Stop!", "whoa, hold on")
_TRIALS = 10
# In metres a second. The tool travels at 0.35.
_MOVING, _STANDING = 0.25, 0.01


def measure(node: Any, stack: Any) -> list[dict[str, Any]]:
    import rclpy
    from std_msgs.msg import String
    from std_srvs.srv import Trigger
    from tf2_msgs.msg import TFMessage

    from ros_blocks.io.point_fields import seconds_of
    from ros_blocks.nodes.messages import vector_of

    track: list[tuple[float, ...]] = []

    def on_tf(message: Any) -> None:
        (item,) = message.transforms
        track.append(
            (
                time.monotonic(),
                seconds_of(item.header.stamp),
                *vector_of(item.transform.translation),
            )
        )

    def spin(seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            stack.check()
            rclpy.spin_once(node, timeout_sec=0.005)

    def speeds() -> np.ndarray:
        """Over the period that ends at each sample but the first."""
        steps = np.diff(np.reshape(track, (-1, 5)), axis=0)
        return np.linalg.norm(steps[:, 2:], axis=1) / steps[:, 1]

    node.create_subscription(TFMessage, "/tf", on_tf, 100)
    speaker, park = (
        node.create_publisher(String, "instruction", 10),
        node.create_client(Trigger, "park"),
    )
    rows = []
    for word in _STOPS:
        times, runs = [], []
        while len(times) < _TRIALS:
            speaker.publish(String(data="Put red on blue."))
            spin(0.8 + 0.013 * len(times))
            if len(track) > 1 and speeds()[-1] > _MOVING:
                del track[:-1]
                said = time.monotonic()
                speaker.publish(String(data=word))
                spin(1)
                last = np.flatnonzero(speeds() > _STANDING)[-1] + 1
                times.append(1000 * (track[last][0] - said))
                runs.append(
                    1000 * np.linalg.norm(np.array(track)[:, 2:] - track[0][2:], axis=1).max()
                )
            speaker.publish(String(data="Stop."))
            spin(0.2)
            park.call_async(Trigger.Request())
            spin(2.5)
        figures = {"median_ms": np.median(times), "worst_ms": max(times), "run_on_mm": max(runs)}
        rows.append({"said": word} | {name: round(float(value)) for name, value in figures.items()})
    return rows


def main() -> None:
    keep_to_this_machine()
    os.environ.update(tuning(os.environ))
    import rclpy

    from ros_blocks.nodes.base import ros_running

    namespace, nodes = f"/stopping_{os.getpid()}", ("simulator", "perception", "planner", "arm")
    parameters = {"config": str(CONFIG), "use_sim_time": True}
    with (
        ros_running([]),
        running_stack(nodes, namespace, parameters, output=subprocess.DEVNULL) as stack,
    ):
        print_rows(measure(rclpy.create_node("speaker", namespace=namespace), stack), as_json=False)


if __name__ == "__main__":
    main()
