"""The planner node: the Scene and instructions in; Plans and poses out."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import torch
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from ros_blocks import msg
from ros_blocks.action import FollowInstruction
from ros_blocks.errors import InputError
from ros_blocks.follower.follower import Follower
from ros_blocks.follower.tool import Order
from ros_blocks.io.point_fields import seconds_of
from ros_blocks.nodes import messages
from ros_blocks.nodes.base import EVERY_ONE, LATCHED, OK, WARN, BlocksNode, run
from ros_blocks.nodes.markers import move_markers
from ros_blocks.planner import Planner
from ros_blocks.world.plan import Plan, Status
from ros_blocks.world.scene import Block, Scene

# Seconds after the start for which instructions wait for the first Scene.
_DISCOVERY = 4.0


@dataclass(frozen=True)
class _Goal:
    handle: Any
    outcome: Future


class PlannerNode(BlocksNode):
    """Runs on one thread, so the follower needs no lock. It is the follower's Outlet."""

    def __init__(self) -> None:
        super().__init__("planner")
        # The networks are small, and a second thread would only wait for the core that perception
        # has.
        torch.set_num_threads(1)
        planner = Planner(self.settings)
        _warm_up(planner)
        self._follower = Follower(planner, self)
        self._goals: dict[str, _Goal] = {}
        self._unread: tuple[msg.Scene, float] | None = None
        self._moving = self._has_seen = False
        self._early: deque[str] = deque()
        self._started = time.monotonic()
        self._plans = self.create_publisher(msg.Plan, "plan", EVERY_ONE)
        self._moves = self.create_publisher(msg.Move, "move", EVERY_ONE)
        self._picks = self.create_publisher(PoseStamped, "pick_pose", EVERY_ONE)
        self._targets = self.create_publisher(PoseStamped, "target_pose", EVERY_ONE)
        self._markers = self.create_publisher(MarkerArray, "markers", 10)
        self.create_subscription(msg.Scene, "scene", self._on_scene, LATCHED)
        self.create_subscription(String, "scene_problem", self._on_problem, LATCHED)
        self.create_subscription(msg.MoveResult, "move_result", self._on_result, EVERY_ONE)
        self.create_subscription(String, "instruction", self._on_instruction, EVERY_ONE)
        self._server = ActionServer(
            self,
            FollowInstruction,
            "follow_instruction",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self.every(0.1, self._watch)
        self.every(1.0, self._report)
        self.get_logger().info(f"ready, on {planner.device}")

    def send(self, order: Order) -> None:
        move = messages.move_message(order, self._header(order))
        self._moves.publish(move)
        self._picks.publish(PoseStamped(header=move.header, pose=move.pick_pose))
        self._targets.publish(PoseStamped(header=move.header, pose=move.target_pose))
        self._markers.publish(move_markers(order, move.header, shown=True))
        self._moving = True

    def withdraw(self, order: Order) -> None:
        self._moves.publish(msg.Move(header=self._header(order), id=order.id, withdrawn=True))

    def finish(self, order: Order, outcome: Plan) -> None:
        self._moving = False
        self._markers.publish(move_markers(order, self._header(order), shown=False))
        if goal := self._goals.pop(order.id, None):
            goal.outcome.set_result(outcome)

    def stop(self) -> None:
        if self._moving:
            self._follower.cancel("The planner was stopped.")
            # Lets the withdrawal and the action's result leave before the node goes.
            for _ in range(4):
                self.executor.spin_once(0.02)
            time.sleep(0.1)
        self._server.destroy()

    def _on_instruction(self, text: String) -> None:
        self._early.append(text.data)
        self._answer_early_ones()

    def _answer_early_ones(self) -> None:
        """DDS may link us to a speaker some seconds before it links us to perception."""
        while self._early and (self._has_seen or time.monotonic() - self._started > _DISCOVERY):
            self._answer(self._early.popleft(), plan_only=False)

    def _on_scene(self, message: msg.Scene) -> None:
        # The first may be a latched one of any age. After it, hosts' clocks need not agree.
        received = self.now() if self._has_seen else min(self.now(), seconds_of(message.made))
        # Converted only when needed, which at camera rate is seldom.
        self._unread, self._has_seen = (message, received), True

    def _read_scene(self) -> None:
        if self._unread:
            (message, received), self._unread = self._unread, None
            try:
                self._follower.see(messages.scene_of(message), received)
            except InputError as error:
                self._follower.lose_sight(f"the last one was malformed: {error}")

    def _on_problem(self, problem: String) -> None:
        self._read_scene()
        self._follower.lose_sight(problem.data)

    def _on_result(self, result: msg.MoveResult) -> None:
        status = result.status.strip().lower()
        if status not in (result.STARTED, result.DONE, result.FAILED):
            self.get_logger().warning(
                f"move_result status must be started, done or failed, not {result.status!r}"
            )
            return
        self._follower.report(result.id, status, result.message, self.now())

    def _answer(self, instruction: str, plan_only: bool) -> tuple[Plan, Order | None]:
        """Publishes exactly one Plan, whatever happens."""
        order = None
        try:
            self._read_scene()
            if plan_only:
                plan = self._follower.plan(instruction, self.now())
            else:
                plan, order = self._follower.follow(instruction, self.now())
        except Exception as error:
            plan = Plan(Status.FAILED, f"Planning failed ({error!r}). Try again.", instruction)
        self._plans.publish(self._plan_message(plan, plan_only))
        self.get_logger().info(f"{instruction[:200]!r}: {plan.status.value}: {plan.message}")
        return plan, order

    async def _execute(self, handle: Any) -> FollowInstruction.Result:
        plan, order = self._answer(handle.request.instruction, handle.request.plan_only)
        if order:
            goal = self._goals[order.id] = _Goal(handle, Future(executor=self.executor))
            self._feed_back(goal)
            plan = await goal.outcome
        if plan.ok:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return FollowInstruction.Result(plan=self._plan_message(plan, handle.request.plan_only))

    def _watch(self) -> None:
        self._answer_early_ones()
        if self._moving:
            self._read_scene()
            self._follower.tick(self.now())
        for goal in list(self._goals.values()):
            if goal.handle.is_cancel_requested:
                self._follower.cancel("Its action was cancelled.")
            else:
                self._feed_back(goal)

    def _feed_back(self, goal: _Goal) -> None:
        progress, message = self._follower.progress
        goal.handle.publish_feedback(
            FollowInstruction.Feedback(step=1, steps=1, progress=progress, message=message)
        )

    def _report(self) -> None:
        self._read_scene()
        trouble = self._follower.trouble(self.now())
        self.diagnose("planning", WARN if trouble else OK, trouble or "ready")

    def _plan_message(self, plan: Plan, plan_only: bool) -> msg.Plan:
        return messages.plan_message(
            plan, self.get_clock().now().to_msg(), self.settings.tool_offset, plan_only
        )

    def _header(self, order: Order) -> Header:
        return Header(frame_id=order.frame_id, stamp=self.get_clock().now().to_msg())


def _warm_up(planner: Planner) -> None:
    """torch's first pass is many times slower than the rest."""
    blocks = Block(1, "red", 0.04, (0, 0, 0.02)), Block(2, "blue", 0.04, (0.1, 0, 0.02))
    planner.plan(Scene(blocks), "Put red on blue.")


if __name__ == "__main__":
    run(PlannerNode)
