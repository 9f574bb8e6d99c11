"""A stack in processes of its own, and a node that talks to it as a user's would."""

import array
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from ros_blocks import msg
from ros_blocks.io.bags.writer import points_message

_NUMBERS = itertools.count()
_TOPICS = {
    "plan": msg.Plan,
    "outcome": msg.Plan,
    "scene": msg.Scene,
    "world": msg.World,
    "move": msg.Move,
    "pick_pose": PoseStamped,
    "target_pose": PoseStamped,
    "markers": MarkerArray,
}


def cloud_message(cloud):
    packed = points_message(cloud)
    message = PointCloud2(
        height=packed.height,
        width=packed.width,
        fields=[
            PointField(name=f.name, offset=f.offset, datatype=f.datatype, count=1)
            for f in packed.fields
        ],
        point_step=packed.point_step,
        row_step=packed.row_step,
        data=array.array("B", packed.data.tobytes()),
    )
    message.header.frame_id = cloud.frame_id
    return message


def tf_message(parent, child, pose, stamp):
    item = TransformStamped(child_frame_id=child)
    item.header.frame_id, item.header.stamp = parent, stamp
    shift, turn = item.transform.translation, item.transform.rotation
    shift.x, shift.y, shift.z = map(float, pose.position)
    turn.x, turn.y, turn.z, turn.w = map(float, pose.orientation)
    return TFMessage(transforms=[item])


def xyz(point):
    return point.x, point.y, point.z


class User:
    def __init__(self):
        self.namespace = f"/test_{os.getpid()}_{next(_NUMBERS)}"
        self.node = rclpy.create_node("user", namespace=self.namespace)
        self.heard = defaultdict(list)
        self.diagnostics = {}
        self.processes = []
        self.log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.on_tick = lambda: None
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        for topic, kind in _TOPICS.items():
            self.node.create_subscription(kind, topic, self.heard[topic].append, 100)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnosed, 100)
        self.instructions = self.node.create_publisher(String, "instruction", 100)
        self.results = self.node.create_publisher(msg.MoveResult, "move_result", 10)
        self.node.create_timer(0.2, lambda: self.on_tick())

    def start(self, *flags):
        command = [sys.executable, "-m", "ros_blocks", "up", "--namespace", self.namespace]
        process = subprocess.Popen([*command, *map(str, flags)], stdout=self.log, stderr=self.log)
        self.processes.append(process)
        return process

    def start_node(self, name, *arguments, before="pass"):
        """`before` is Python to run in the node's process first."""
        program = (
            f"{before}\nimport runpy; runpy.run_module('ros_blocks.nodes.{name}', None, '__main__')"
        )
        flags = "--ros-args", "-r", f"__ns:={self.namespace}", *arguments
        command = [sys.executable, "-c", program, *flags]
        self.processes.append(subprocess.Popen(command, stdout=self.log, stderr=self.log))

    def output(self):
        self.log.seek(0)
        return self.log.read()

    def now(self):
        return self.node.get_clock().now().to_msg()

    def stream(self, publisher, message):
        """Publishes `message` five times a second, in place of whatever came before."""

        def publish():
            message.header.stamp = self.now()
            publisher.publish(message)

        self.on_tick = publish

    def until(self, done, timeout=60):
        deadline = time.monotonic() + timeout
        while not (result := done()):
            assert time.monotonic() < deadline, f"{self.diagnostics}\n{self.output()[-2000:]}"
            self._executor.spin_once(0.02)
        return result

    def idle(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)

    def planner_ready(self):
        self.until(lambda: "planning" in self.diagnostics, 120)
        self.until(self.instructions.get_subscription_count)

    def fresh_scene(self):
        """One that the planner has too, made after this call."""
        called = rclpy.time.Time.from_msg(self.now())
        scenes = self.heard["scene"]
        self.until(lambda: scenes and rclpy.time.Time.from_msg(scenes[-1].header.stamp) > called)
        self.idle(0.3)
        if "planning" in self.diagnostics:
            self.diagnosed("planning", "ready")
        return scenes[-1]

    def diagnosed(self, part, words):
        return self.until(lambda: words in self.diagnostics.get(part, ""))

    def say(self, text):
        count = len(self.heard["plan"])
        self.instructions.publish(String(data=text))
        self.until(lambda: len(self.heard["plan"]) > count)
        self.idle(0.2)
        (plan,) = self.heard["plan"][count:]
        assert plan.instruction == text
        return plan

    def call(self, kind, name, **request):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        # A request may be lost while the server has yet to learn of this client.
        self.idle(0.2)
        answer = client.call_async(kind.Request(**request))
        self.until(answer.done)
        self.node.destroy_client(client)
        return answer.result()

    def kill(self, node):
        """Of the nodes that our own `up` started, the one of this name."""
        task = Path(f"/proc/{self.processes[0].pid}/task/{self.processes[0].pid}")
        for pid in (task / "children").read_text().split():
            if f"nodes\0{node}" in Path(f"/proc/{pid}/cmdline").read_text():
                os.kill(int(pid), signal.SIGKILL)

    def close(self):
        for process in self.processes:
            process.send_signal(signal.SIGINT)
        statuses = [process.wait(20) for process in self.processes]
        self._executor.shutdown()
        self.node.destroy_node()
        output = self.output()
        self.log.close()
        return statuses, output

    def _diagnosed(self, message):
        for status in message.status:
            if status.hardware_id == self.namespace:
                self.diagnostics[status.name.rpartition(": ")[2]] = status.message


@contextmanager
def user_of(*flags):
    """At the end, Ctrl-C must stop a stack that is still alive, cleanly."""
    user = User()
    try:
        user.start("--device", "cpu", *flags)
        yield user
        assert all(process.poll() is None for process in user.processes), user.output()
    finally:
        statuses, output = user.close()
    assert not any(statuses), output
    assert "Traceback" not in output
