"""What our nodes share: settings from parameters, diagnostics, and a clean start and end."""

from __future__ import annotations

import gc
import os
import signal
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from ros_blocks.io import declaration
from ros_blocks.io.config import load_settings
from ros_blocks.io.settings import NAMESPACE, PARAMETERS, Settings
from ros_blocks.nodes.environment import PARENT
from ros_blocks.world.errors import BAD_INPUT, InputError

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Deep enough that a burst of instructions loses neither one of them nor an answer.
EVERY_ONE = QoSProfile(depth=1000)
# Seconds.
_DESCRIPTION_TIME = 20.0
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


class BlocksNode(Node):
    def __init__(self, name: str, settings: Settings | None = None) -> None:
        """Without `settings`, they come from the node's parameters."""
        super().__init__(name, namespace=NAMESPACE)
        self.finished = False
        """A node that sets this ends, with status 0."""
        self.settings = settings or self._declare_settings()
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def with_description(self, settings: Settings) -> Settings:
        """Where an arm's joints are given and its file is not, that comes from its topic."""
        if settings.robot_description or not settings.rest_joints:
            return settings
        texts: list[str] = []
        # A node of its own, since this one may be in a callback of its executor.
        listener = Node(f"description_{uuid.uuid4().hex}", use_global_arguments=False)
        topic = self.resolve_topic_name("/robot_description")
        listener.create_subscription(String, topic, lambda text: texts.append(text.data), LATCHED)
        executor, deadline = SingleThreadedExecutor(), time.monotonic() + _DESCRIPTION_TIME
        executor.add_node(listener)
        while not texts and time.monotonic() < deadline:
            executor.spin_once(0.1)
        executor.shutdown()
        listener.destroy_node()
        if not texts:
            raise InputError(
                f"nothing is published on {topic}; start robot_state_publisher first, or give "
                "robot_description"
            )
        self._folder = tempfile.TemporaryDirectory(prefix="ros_blocks_")
        path = Path(self._folder.name) / "robot_description.urdf"
        path.write_text(texts[0], "utf-8")
        return settings.changed({"robot_description": path})

    def now(self) -> float:
        return self.get_clock().now().nanoseconds * 1e-9

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """On the wall clock, so that faults are reported while simulated time stands still."""
        self.create_timer(
            seconds, callback, clock=rclpy.clock.Clock(clock_type=rclpy.clock.ClockType.STEADY_TIME)
        )

    def spin_for(self, seconds: float) -> None:
        """For a node that a command steps through, and that no executor spins."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            rclpy.spin_once(self, timeout_sec=left)

    def diagnose(
        self, part: str, level: bytes, message: str, figures: Mapping[str, str] | None = None
    ) -> None:
        status = DiagnosticStatus(
            level=level,
            name=f"{self.get_fully_qualified_name()}: {part}",
            message=message,
            hardware_id=self.get_namespace(),
            values=[KeyValue(key=key, value=value) for key, value in (figures or {}).items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(array)

    def stop(self) -> None:
        """Called before the node is destroyed, while it can still publish."""

    def _declare_settings(self) -> Settings:
        """A parameter overrides the config file, which overrides the default."""
        config = self._declare("config", "", "A YAML file of settings.")
        settings = load_settings(str(config)) if config else Settings()
        given = {}
        for one in PARAMETERS:
            value = getattr(settings, one.name)
            # ROS has no type for an empty list.
            default = (list(value) or "") if isinstance(value, tuple) else value
            meaning, limits = one.metadata["meaning"], declaration.takes(Settings, one)
            given[one.name] = self._declare(one.name, default, meaning, limits)
        return settings.changed(given)

    def _declare(self, name: str, default: object, meaning: str, takes: str = "") -> object:
        """`takes` is given for a setting. Any other parameter is read only."""
        # Any type is let in, because Settings takes 2 for 2.0, and explains what it refuses.
        descriptor = ParameterDescriptor(
            description=meaning,
            additional_constraints=takes,
            dynamic_typing=True,
            read_only=not takes,
        )
        value = self.declare_parameter(name, default, descriptor).value
        return default if value is None else value


def start_up_error(error: Exception, settings: Settings) -> InputError:
    """Names the setting, if ROS refused its value as a name."""
    if isinstance(error, InputError):
        return error
    cause = " ".join(str(error).split())
    for name in (
        "points",
        "depth_image",
        "color_image",
        "camera_info",
        "arm_topic",
        "gripper_topic",
        "gripper_action",
        "arm_action",
        "joint_states",
    ):
        if (value := getattr(settings, name)) and f"'{value}'" in cause:
            return InputError(
                f"{name} is {value!r}, which is no ROS name; use letters, digits, _ and /"
            )
    return InputError(f"the node cannot start ({type(error).__name__}: {cause})")


def give_way(niceness: int) -> None:
    """Lowers this thread's priority, and that of any it starts, as Linux allows."""
    thread = threading.get_native_id()
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + niceness)


def latency_figures(what: str, seconds: Collection[float]) -> dict[str, str]:
    """For diagnostics."""
    median, p95 = 1000 * np.percentile(list(seconds) or [0], [50, 95])
    return {f"ms {what}, median": f"{median:.1f}", f"ms {what}, p95": f"{p95:.1f}"}


@contextmanager
def ros_running(arguments: list[str] | None = None) -> Iterator[None]:
    """rclpy's own signal handlers would end the context before a node can withdraw its move."""
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()
        # Fast DDS frees its shared memory with the last handle, which a frozen cycle may hold.
        gc.unfreeze()


@contextmanager
def _making_what_lasts() -> Iterator[None]:
    """Keeps the garbage collector off the libraries' objects: it would slow start and answers."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*usual)


def _is_orphaned() -> bool:
    """A node that outlived a killed `up` would go on taking orders, with nobody to end it."""
    return os.environ.get(PARENT, str(os.getppid())) != str(os.getppid())


def run(make_node: Callable[[], BlocksNode]) -> None:
    """Spins a node until Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with ros_running():
        try:
            with _making_what_lasts():
                node = make_node()
            executor = SingleThreadedExecutor()
            executor.add_node(node)
            try:
                while not (stopping.is_set() or node.finished or _is_orphaned()):
                    executor.spin_once(0.1)
            finally:
                node.stop()
                executor.shutdown()
                node.destroy_node()
        except (InputError, InvalidTopicNameException) as error:
            print(f"ros_blocks: {' '.join(str(error).split())}", file=sys.stderr)
            sys.exit(BAD_INPUT)
