"""The simulated arm builds and takes apart, while things go wrong about twice a minute.

python -m benchmarks.working_day [MINUTES] [SEED]

Nodes are killed only in the first third, since a new process would hide any growth of memory. That
is measured over the last half. When a reply says to call the park service, the speaker does.
"""

from __future__ import annotations

import itertools
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.bench import megabytes
from ros_blocks.cli.output import note, print_rows
from ros_blocks.nodes.environment import keep_to_this_machine, tuning
from ros_blocks.nodes.processes import RESPAWN_DELAY, running_stack
from ros_blocks.sim.tables import CONFIG, SIZE

_NAMESPACE, _NODES = f"/working_day_{os.getpid()}", ("perception", "planner", "arm")
_APART = "Take everything apart."
# Each order, and the levels of cubes that the table must then have.
_LEVELS = {"Build a tower of three blocks.": 3, "Build a pyramid of three blocks.": 2, _APART: 1}
# In seconds: for an answer, for an accepted order to end, for the arm to park, and between faults.
_ANSWER_TIME, _BUILD_TIME, _PARK_TIME, _FAULT_GAP = 30, 300, 10, (20, 45)
# In m/s. A cube that is out of the fingers and sinks faster has been dropped.
_FALLING = 0.3


class Day:
    """The speaker and the simulator, on one thread. It judges by the simulator's true state."""

    def __init__(self, stack: Any, rng: random.Random) -> None:
        import rclpy
        from std_msgs.msg import String
        from std_srvs.srv import Trigger

        from ros_blocks import msg
        from ros_blocks.nodes.simulator import SimulatorNode

        self.stack, self.rng, self.simulator = stack, rng, SimulatorNode()
        self.node = node = rclpy.create_node(
            "speaker", use_global_arguments=False, namespace=_NAMESPACE
        )
        self.executor = rclpy.executors.SingleThreadedExecutor()
        for one in node, self.simulator:
            self.executor.add_node(one)
        self.counts, self.starts = Counter[str](), Counter[str]()
        self.plans, self.outcomes, self.later = list[Any](), list[Any](), []
        self.fell_at, self.is_ordered = 0.0, False
        self.speaker = node.create_publisher(String, "instruction", 100)
        node.create_subscription(msg.Plan, "plan", self.plans.append, 100)
        node.create_subscription(msg.Plan, "outcome", self.outcomes.append, 100)
        node.create_subscription(msg.MoveResult, "move_result", self._on_result, 100)
        self.parker = node.create_client(Trigger, "park")
        node.create_timer(0.02, self._watch)
        self.rubbish = list(_rubbish(node))

    def until(self, done: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            self.executor.spin_once(0.02)
        return bool(done())

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        self.later.append((time.monotonic() + seconds, action))

    def order(self, text: str) -> str:
        """How it ended."""

        def about_it(heard: list[Any]) -> list[Any]:
            return [one for one in heard if one.instruction == text]

        self.plans.clear()
        self.outcomes.clear()
        self.is_ordered = True
        self.speaker.publish(self.speaker.msg_type(data=text))
        is_heard = self.until(lambda: about_it(self.plans), _ANSWER_TIME)
        is_accepted = is_heard and about_it(self.plans)[0].status == "ok"
        is_heard &= not is_accepted or self.until(lambda: about_it(self.outcomes), _BUILD_TIME)
        self.is_ordered = False
        self.until(lambda: False, 2)
        plans, outcomes = about_it(self.plans), about_it(self.outcomes)
        self.counts["twice"] += len(plans) > 1 or len(outcomes) > is_accepted
        if not is_heard:
            note(f"lost: {text}")
            return "lost"
        if (last := (plans + outcomes)[-1]).status != "ok":
            note(f"{text} {last.status}: {last.message}")
            if "call the park service" in last.message:
                self.counts["parked"] += 1
                self.parker.call_async(self.parker.srv_type.Request())
                self.until(lambda: False, _PARK_TIME)
            return "failed" if is_accepted else "refused"
        levels = round(max(cube.top for cube in self.simulator.robot.cubes()) / SIZE)
        # Something that was built earlier may still stand beside it.
        is_true = levels == 1 if text == _APART else levels >= _LEVELS.get(text, 1)
        if not is_true:
            cubes = [(cube.label, cube.position) for cube in self.simulator.robot.cubes()]
            note(f"falsely done: {text} {plans[0].message} {cubes}")
        return "done" if is_true else "falsely done"

    def kill(self) -> None:
        name = self.rng.choice(_NODES)
        self.stack.children[name].kill()
        self.stack.children[name].wait()
        self.after(RESPAWN_DELAY, lambda: self.stack.start(name))

    def drop_out(self) -> None:
        self.simulator.is_blind = True
        self.after(self.rng.uniform(1, 6), lambda: setattr(self.simulator, "is_blind", False))

    def jump(self) -> None:
        self.simulator.epoch += self.rng.choice((-30, -2, 2, 30))

    def bad_messages(self) -> None:
        for outlet, message in self.rng.sample(self.rubbish, 3):
            outlet.publish(message)

    def _on_result(self, result: Any) -> None:
        if result.status == "started":
            self.starts[result.id] += 1
            self.counts["twice"] += self.starts[result.id] > 1 or not self.is_ordered

    def _watch(self) -> None:
        now, robot = time.monotonic(), self.simulator.robot
        for entry in [entry for entry in self.later if entry[0] < now]:
            self.later.remove(entry)
            entry[1]()
        for cube in robot.cubes():
            is_falling = robot.data.joint(f"cube{cube.id}").qvel[2] < -_FALLING
            if is_falling and not robot.holds(cube.id) and now - self.fell_at > 1:
                self.fell_at = now
                self.counts["dropped"] += 1
                note(f"{cube.label} fell")


def _rubbish(node: Any) -> Any:
    from geometry_msgs.msg import TransformStamped
    from sensor_msgs.msg import PointCloud2
    from std_msgs.msg import String
    from tf2_msgs.msg import TFMessage

    from ros_blocks import msg

    broken = TransformStamped(child_frame_id="camera")
    broken.header.frame_id, broken.transform.translation.x = "base_link", float("nan")
    cut_off = PointCloud2(width=640, height=480, point_step=16)
    cut_off.header.frame_id = "camera"
    for topic, message in (
        ("points", cut_off),
        ("/tf", TFMessage(transforms=[broken])),
        ("goal", String(data="[" * 100_000)),
        ("instruction", String(data="blue " * 100_000)),
        ("scene_json", String(data='{"blocks": 3}')),
        ("move_result", msg.MoveResult(id="no such move", status="done")),
        ("move_result", msg.MoveResult(status="?")),
    ):
        yield node.create_publisher(type(message), topic, 10), message


def work(stack: Any, seconds: float, rng: random.Random) -> list[dict[str, Any]]:
    day, memory, faults = Day(stack, rng), list[float](), Counter[str]()
    day.simulator.epoch = 10**6
    day.until(lambda: day.speaker.get_subscription_count() == len(_NODES), _BUILD_TIME)
    while day.order("Go home.") != "done":
        stack.check()
    started = time.monotonic()

    def go_wrong() -> None:
        may_kill = time.monotonic() - started < seconds / 3
        fault = rng.choice([day.drop_out, day.jump, day.bad_messages, *[day.kill] * 3 * may_kill])
        note(f"at {time.monotonic() - started:.0f} s: {fault.__name__}")
        faults[fault.__name__] += 1
        fault()
        day.after(rng.uniform(*_FAULT_GAP), go_wrong)

    day.after(rng.uniform(*_FAULT_GAP), go_wrong)
    builds = (text for build in _LEVELS if build != _APART for text in (build, _APART))
    for text in itertools.cycle(builds):
        # As a person would: after anything but success, send the arm to rest, and go on.
        day.counts[ending := day.order(text)] += 1
        if ending != "done":
            day.counts[day.order("Go home.")] += 1
        if (elapsed := time.monotonic() - started) > seconds / 2:
            stack.check()
            memory.append(megabytes(stack))
        if elapsed > seconds:
            break
    day.simulator.stop()
    first, last = (median(some) for some in (memory[:5], memory[-5:]))
    kinds = "done", "failed", "refused", "parked", "falsely done", "lost", "twice", "dropped"
    figures = {"peak_mb": round(max(memory)), "growth_%": round(100 * (last / first - 1), 1)}
    return [dict(faults), {kind: day.counts[kind] for kind in kinds} | figures]


def main() -> None:
    minutes, seed = [*sys.argv[1:], *("120", "0")[len(sys.argv) - 1 :]]
    keep_to_this_machine()
    os.environ.update(tuning(os.environ))
    from ros_blocks.nodes.base import ros_running

    own = "--ros-args", "-r", f"__ns:={_NAMESPACE}", "-p", f"config:={CONFIG}"
    with tempfile.TemporaryDirectory() as folder, ros_running(list(own)):
        state = str(Path(folder) / "arm_state.json")
        given = {"config": str(CONFIG), "use_sim_time": True, "arm_state": state}
        with running_stack(_NODES, _NAMESPACE, given, ["--log-level", "error"]) as stack:
            for row in work(stack, 60 * float(minutes), random.Random(seed)):
                print_rows([row], as_json=False)


if __name__ == "__main__":
    main()
