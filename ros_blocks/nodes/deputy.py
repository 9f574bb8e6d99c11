"""Answers the instructions that a dead planner cannot, so that no speaker is left waiting."""

from __future__ import annotations

import time
from collections import Counter, deque

from std_msgs.msg import Header, String

from ros_blocks import msg
from ros_blocks.nodes.base import EVERY_ONE, BlocksNode
from ros_blocks.nodes.managed import Peer

PLANNER_DOWN = "The planner node is down. Check the table, and say it again when it is back."
# Seconds for which a planner that is just back may still answer an instruction.
_GRACE = 1.0


class Deputy:
    def __init__(self, node: BlocksNode) -> None:
        self._node = node
        self._waiting: deque[tuple[float, str]] = deque(maxlen=EVERY_ONE.depth)
        self._answered_early: Counter[str] = Counter()
        self._planner = Peer(node, "planner", self._on_lost)
        self._lost_at = -1.0
        self._plans = None
        node.every(0.5, self._check)

    def _check(self) -> None:
        # Only once there has been a planner: a speaker takes any subscriber for that one.
        if self._plans is None and self._planner.has_lived:
            self._plans = self._node.create_publisher(msg.Plan, "plan", EVERY_ONE)
            self._node.create_subscription(msg.Plan, "plan", self._on_plan, EVERY_ONE)
            self._node.create_subscription(String, "instruction", self._on_instruction, EVERY_ONE)
        self._answered_early.clear()
        if self._planner.has_lived and not self._planner.alive:
            self._on_lost()
        while self._plans and self._waiting:
            heard_at, text = self._waiting[0]
            if heard_at > min(self._lost_at, time.monotonic() - _GRACE):
                break
            self._waiting.popleft()
            header = Header(stamp=self._node.get_clock().now().to_msg())
            self._plans.publish(
                msg.Plan(header=header, status="failed", message=PLANNER_DOWN, instruction=text)
            )

    def _on_lost(self) -> None:
        self._lost_at = time.monotonic()

    def _on_instruction(self, text: String) -> None:
        # The two topics are read in no fixed order, so an answer may come before its instruction.
        if self._answered_early[text.data] > 0:
            self._answered_early[text.data] -= 1
        else:
            self._waiting.append((time.monotonic(), text.data))

    def _on_plan(self, plan: msg.Plan) -> None:
        if plan.message == PLANNER_DOWN:
            return
        entry = next((entry for entry in self._waiting if entry[1] == plan.instruction), None)
        if entry:
            self._waiting.remove(entry)
        else:
            self._answered_early[plan.instruction] += 1
