"""Talks to a running stack, from any Python program."""

from __future__ import annotations

import json
import os
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from ros_blocks import msg
from ros_blocks.action import FollowInstruction
from ros_blocks.execution.commands import Feedback
from ros_blocks.io.requests import GoalText
from ros_blocks.io.settings import NAMESPACE
from ros_blocks.language.stopping import is_a_bare_stop
from ros_blocks.motion.waypoints import Route
from ros_blocks.nodes import messages, scenes
from ros_blocks.nodes.base import EVERY_ONE, LATCHED
from ros_blocks.nodes.watchdog import PLANNER_DOWN
from ros_blocks.world.errors import InputError
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Plan, Status
from ros_blocks.world.scene import Scene

# The planner may learn of our subscription a moment after we learn of its publisher.
_SETTLE = 0.3
# Seconds after which a stop that has had no answer is said again.
_REPEAT = 0.05
# Seconds without feedback after which the planner has gone.
_SILENCE = 5.0


class Client:
    """`with Client() as robot: robot.follow("Put red on blue.")`

    It has a ROS context and a thread of its own, so it works beside a program's own nodes, and
    any thread may call it. `timeout` is how long to wait for the stack to answer at all, and
    `alive` is called while waiting, and may raise.
    """

    def __init__(
        self,
        namespace: str = NAMESPACE,
        timeout: float = 15.0,
        alive: Callable[[], None] = lambda: None,
    ) -> None:
        self._timeout, self._alive = timeout, alive
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        name = f"client_{os.getpid()}_{uuid.uuid4().hex[:6]}"
        # The less there is to discover, the sooner a stop is out.
        bare = {"enable_rosout": False, "start_parameter_services": False}
        self._node = rclpy.create_node(name, namespace=namespace, context=self._context, **bare)
        self._listeners: list[list[msg.Plan]] = []
        self._answers: deque[String] = deque(maxlen=100)
        self._scene: msg.Scene | String | None = None
        self._following: list[Any] = []
        self._connected, self._closing = False, threading.Event()
        self._instructions = self._node.create_publisher(String, "instruction", EVERY_ONE)
        self._goals = self._node.create_publisher(String, "goal", EVERY_ONE)
        self._node.create_subscription(msg.Plan, "plan", self._on_plan, EVERY_ONE)
        self._node.create_subscription(String, "plan_json", self._on_answer, EVERY_ONE)
        scenes.subscribe(self._node, self._on_scene, LATCHED)
        self._action = ActionClient(self._node, FollowInstruction, "follow_instruction")
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._spinner = threading.Thread(target=self._spin, daemon=True)
        self._spinner.start()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def follow(
        self, instruction: str | Goal, on_feedback: Callable[[Feedback], None] = lambda _: None
    ) -> Plan:
        """Returns when the camera has seen every move made, or with the reason why not."""
        return self._send(instruction, False, on_feedback)

    def plan(self, instruction: str | Goal) -> Plan:
        """The answer alone; nothing moves."""
        return self._send(instruction, True, lambda _: None)

    def cancel(self) -> None:
        """Ends any `follow` of this client, which then returns `cancelled`."""
        for sent in list(self._following):
            if self._wait(sent.done):
                self._wait(sent.result().cancel_goal_async().done)

    def scene(self) -> Scene | None:
        """The newest Scene; None if there is none within the timeout."""
        self._wait(lambda: self._scene)
        return self._scene and messages.scene_of(self._scene)

    def say(self, instruction: str) -> tuple[Plan, list[Route]]:
        """Publishes on `instruction`, or `goal`. Returns the answer and each move's waypoints."""
        text = _as_sent(instruction)
        topic = self._goals if isinstance(instruction, GoalText) else self._instructions
        heard: list[msg.Plan] = []

        def is_answered() -> bool:
            return any(plan.instruction == text for plan in heard)

        earlier = list(self._answers)
        self._listeners.append(heard)
        try:
            if not self._connected and is_a_bare_stop(text):
                # A stop cannot wait for the link to settle, and until then a message may be lost.
                def is_stopped() -> bool:
                    topic.publish(String(data=text))
                    return self._wait(is_answered, _REPEAT)

                self._find(topic.get_subscription_count)
                self._expect(is_stopped)
            else:
                self.connect()
                topic.publish(String(data=text))
                self._expect(is_answered)
        finally:
            self._listeners = [other for other in self._listeners if other is not heard]
        answer = next(plan for plan in heard if plan.instruction == text)
        return self._plan_of(answer, earlier), [messages.route_in(move) for move in answer.moves]

    def watch_outcomes(self, on_outcome: Callable[[Plan], None]) -> None:
        """It is called, on the Client's thread, as each accepted order of any speaker ends."""
        self._node.create_subscription(
            msg.Plan, "outcome", lambda one: on_outcome(messages.plan_of(one)), EVERY_ONE
        )

    def connect(self) -> None:
        """Waits for the planner. The other calls do so themselves."""
        if not self._connected:
            self._find(self._finds_planner)
            time.sleep(_SETTLE)
        self._connected = True

    def close(self) -> None:
        """Cancels what it is following, so that no arm works on unwatched."""
        self._alive = lambda: None
        if self._finds_planner():
            self.cancel()
        self._closing.set()
        self._spinner.join()
        self._action.destroy()
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.try_shutdown()

    def _send(
        self, asked: str | Goal, plan_only: bool, on_feedback: Callable[[Feedback], None]
    ) -> Plan:
        text = asked if isinstance(asked, str) else GoalText.of(asked)
        self.connect()
        told: list[Feedback] = []
        earlier = list(self._answers)

        def fed_back(message: Any) -> None:
            news = message.feedback
            told.append(Feedback(news.step, news.steps, news.progress, news.message))

        goal = FollowInstruction.Goal(instruction=_as_sent(text), plan_only=plan_only)
        sent = self._action.send_goal_async(goal, fed_back)
        self._following.append(sent)
        self._expect(sent.done)
        if not sent.result().accepted:
            self._following.remove(sent)
            return Plan(Status.FAILED, PLANNER_DOWN, text)
        result, last = sent.result().get_result_async(), None
        # Feedback comes ten times a second, so silence means that the planner has gone.
        while not result.done():
            if not self._wait(lambda: told or result.done(), _SILENCE if last else None):
                self._following.remove(sent)
                return Plan(Status.FAILED, PLANNER_DOWN, text)
            while told:
                if (news := told.pop(0)) != last:
                    on_feedback(last := news)
        self._following.remove(sent)
        plan = result.result().result.plan
        # A planner that has been started again knows nothing of the goal.
        if not plan.status or plan.message == PLANNER_DOWN:
            return Plan(Status.FAILED, PLANNER_DOWN, text)
        return self._plan_of(plan, earlier)

    def _plan_of(self, message: msg.Plan, earlier: list[String]) -> Plan:
        """`about` comes on a topic of its own. `earlier` had come there before we asked."""
        plan, old = messages.plan_of(message), set(map(id, earlier))
        if plan.status is not Status.ANSWERED:
            return plan

        def fitting() -> list[dict[str, Any]]:
            new = (json.loads(one.data) for one in list(self._answers) if id(one) not in old)
            return [k for k in new if k["instruction"] == plan.instruction and "about" in k]

        self._expect(fitting)
        return replace(plan, about=tuple(fitting()[0]["about"]))

    def _find(self, found: Callable[[], object]) -> None:
        if not self._wait(found):
            raise InputError(
                f"no planner listens on {self._instructions.topic_name} after {self._timeout:g} s; "
                "start it with `ros-blocks up`, or check the namespace and ROS_DOMAIN_ID"
            )

    def _finds_planner(self) -> bool:
        return bool(self._action.server_is_ready() and self._node.count_publishers("plan"))

    def _on_plan(self, plan: msg.Plan) -> None:
        for heard in self._listeners:
            heard.append(plan)

    def _on_answer(self, answer: String) -> None:
        self._answers.append(answer)

    def _on_scene(self, scene: msg.Scene | String) -> None:
        self._scene = scene

    def _spin(self) -> None:
        while not self._closing.is_set():
            self._executor.spin_once(0.05)

    def _expect(self, done: Callable[[], object]) -> None:
        if not self._wait(done):
            raise InputError(
                f"the planner gave no answer within {self._timeout:g} s; it may still act on the "
                "instruction"
            )

    def _wait(self, done: Callable[[], object], seconds: float | None = None) -> bool:
        deadline = time.monotonic() + (seconds or self._timeout)
        while not done():
            self._alive()
            if time.monotonic() > deadline:
                return False
            time.sleep(0.003)
        return True


def _as_sent(text: str) -> str:
    """A shell may pass bytes that are no UTF-8, and a ROS string ends at a NUL."""
    return text.encode(errors="replace").decode().replace("\0", " ")
