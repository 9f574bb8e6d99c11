"""Answers the instructions that a dead planner cannot, so that no speaker is left waiting."""

from __future__ import annotations

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.qos import qos_profile_action_status_default
from std_msgs.msg import String

from ros_blocks import msg
from ros_blocks.action import FollowInstruction
from ros_blocks.nodes import messages
from ros_blocks.nodes.base import EVERY_ONE, BlocksNode
from ros_blocks.nodes.managed import Peer
from ros_blocks.world.plan import Plan, Status

PLANNER_DOWN = "The planner node is down. Check the table, and say it again when it is back."
# Seconds for which a planner that is just back may still answer an instruction.
_GRACE = 1.0
# Seconds after its return in which DDS may not yet have linked it to every speaker.
_LINKING = 3.0
# Seconds by which an answer may be read before its instruction.
_APART = 0.5
IDLE = "idle"
"""The planner sends this on `heartbeat` while it has answered all that it has heard."""


class PlannerWatchdog:
    def __init__(self, node: BlocksNode) -> None:
        self._node = node
        self._waiting: deque[tuple[float, str]] = deque(maxlen=EVERY_ONE.depth)
        self._answered_early: deque[tuple[float, str]] = deque(maxlen=EVERY_ONE.depth)
        self._unfinished: Counter[str] = Counter()
        """For each order's words, how many more of it have been accepted than have ended."""
        self._planner = Peer(node, "planner", self._on_lost)
        self._lost_at = self._idle_at = -math.inf
        node.create_subscription(String, "heartbeat", self._on_beat, 10)
        self._plans = None
        self._action: _ActionWatch | None = None
        node.every(0.5, self._check)

    def _check(self) -> None:
        # Only once there has been a planner: a speaker takes any subscriber for that one.
        if self._plans is None and self._planner.has_lived:
            self._plans = self._node.create_publisher(msg.Plan, "plan", EVERY_ONE)
            self._texts = self._node.create_publisher(String, "plan_json", EVERY_ONE)
            self._node.create_subscription(msg.Plan, "plan", self._on_plan, EVERY_ONE)
            self._outcomes = self._node.create_publisher(msg.Plan, "outcome", EVERY_ONE)
            self._node.create_subscription(msg.Plan, "outcome", self._on_outcome, EVERY_ONE)
            for topic in ("instruction", "goal", "preview"):
                self._node.create_subscription(String, topic, self._on_instruction, EVERY_ONE)
            self._action = _ActionWatch(self._node)
        # An outcome may be read before its Plan, or be of an order from before this node started.
        self._unfinished = +self._unfinished
        if self._planner.has_lived and not self._planner.alive:
            self._on_lost()
        if self._action:
            self._action.answer_before(min(self._lost_at, time.monotonic() - _GRACE))
        # A planner that is back has missed only what is still unanswered once it is idle.
        silent_at = self._idle_at if self._planner.alive else time.monotonic()
        missed_before = min(self._lost_at + _LINKING, silent_at - _GRACE)
        while self._plans and self._waiting and self._waiting[0][0] <= missed_before:
            _, text = self._waiting.popleft()
            self._plans.publish(self._message_of(plan := Plan(Status.FAILED, PLANNER_DOWN, text)))
            self._texts.publish(messages.plan_json_message(plan, plan_only=False))

    def _on_beat(self, beat: String) -> None:
        if beat.data == IDLE:
            self._idle_at = time.monotonic()

    def _on_lost(self) -> None:
        self._lost_at = time.monotonic()
        for text in self._unfinished.elements():
            self._outcomes.publish(self._message_of(Plan(Status.FAILED, PLANNER_DOWN, text)))
        self._unfinished.clear()

    def _message_of(self, plan: Plan) -> msg.Plan:
        return messages.plan_message(plan, self._node.get_clock().now().to_msg(), (0, 0, 0), False)

    def _on_outcome(self, outcome: msg.Plan) -> None:
        if outcome.message != PLANNER_DOWN:
            self._unfinished[outcome.instruction] -= 1

    def _on_instruction(self, text: String) -> None:
        # The two topics are read in no fixed order, so an answer may come before its instruction.
        # Any that are older answered action goals, or instructions that never came here.
        while self._answered_early and self._answered_early[0][0] < time.monotonic() - _APART:
            self._answered_early.popleft()
        if not _took(self._answered_early, text.data):
            self._waiting.append((time.monotonic(), text.data))

    def _on_plan(self, plan: msg.Plan) -> None:
        if plan.message == PLANNER_DOWN:
            return
        if plan.status == Status.OK and not plan.plan_only:
            self._unfinished[plan.instruction] += 1
        if not _took(self._waiting, plan.instruction):
            self._answered_early.append((time.monotonic(), plan.instruction))


def _took(entries: deque[tuple[float, str]], text: str) -> bool:
    if entry := next((entry for entry in entries if entry[1] == text), None):
        entries.remove(entry)
    return entry is not None


class _ActionWatch:
    """Hears the action's requests beside the planner, and answers those that it dies with.

    An action client has no timeout of its own, so it would wait for ever.
    """

    def __init__(self, node: BlocksNode) -> None:
        self._requests: deque[tuple[float, bytes, bool, Callable[[], None]]] = deque(maxlen=1000)
        """When it came, the goal's id, whether it asks for the result, and how to answer."""
        self._statuses: dict[bytes, int] = {}
        prefix, services = "follow_instruction/_action", FollowInstruction.Impl
        failed = FollowInstruction.Result(plan=msg.Plan(status="failed", message=PLANNER_DOWN))
        aborted = services.GetResultService.Response(
            status=GoalStatus.STATUS_ABORTED, result=failed
        )
        rejected = services.SendGoalService.Response(accepted=False)
        self._overhear(node, services.SendGoalService, f"{prefix}/send_goal", rejected)
        self._overhear(node, services.GetResultService, f"{prefix}/get_result", aborted)
        qos = qos_profile_action_status_default
        node.create_subscription(GoalStatusArray, f"{prefix}/status", self._on_statuses, qos)

    def answer_before(self, moment: float) -> None:
        waiting = [one for one in self._requests if not self._is_answered(*one[1:3])]
        self._requests.clear()
        for request in waiting:
            request[3]() if request[0] <= moment else self._requests.append(request)

    def _overhear(self, node: BlocksNode, kind: Any, name: str, response: Any) -> None:
        # rclpy sends whatever a callback returns at once, so the sending is what is held back.
        service = node.create_service(kind, name, lambda request, _: request)
        send, for_result = service.send_response, name.endswith("result")

        def keep(request: Any, header: Any) -> None:
            answer = partial(send, response, header)
            self._requests.append(
                (time.monotonic(), bytes(request.goal_id.uuid), for_result, answer)
            )

        service.send_response = keep

    def _on_statuses(self, message: GoalStatusArray) -> None:
        self._statuses = {
            bytes(one.goal_info.goal_id.uuid): one.status for one in message.status_list
        }

    def _is_answered(self, goal: bytes, for_result: bool) -> bool:
        least = GoalStatus.STATUS_SUCCEEDED if for_result else GoalStatus.STATUS_ACCEPTED
        return self._statuses.get(goal, GoalStatus.STATUS_UNKNOWN) >= least
