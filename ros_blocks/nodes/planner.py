"""The planner node: the Scene and instructions in; Plans and poses out."""

from __future__ import annotations

import json
import time
import traceback
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any

from geometry_msgs.msg import PointStamped, PoseArray, PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from ros_blocks import msg
from ros_blocks.action import FollowInstruction
from ros_blocks.execution.commands import REPORTS, MoveCommand
from ros_blocks.execution.executor import Sequencer
from ros_blocks.execution.follower import Follower
from ros_blocks.execution.inbox import MOST_WAITING, Inbox
from ros_blocks.io.point_fields import seconds_of
from ros_blocks.io.requests import GoalText, Previewed, as_request
from ros_blocks.io.settings import Settings
from ros_blocks.language.orders import STOPPED
from ros_blocks.language.stopping import is_a_bare_stop
from ros_blocks.nodes import messages, scenes
from ros_blocks.nodes.base import ERROR, EVERY_ONE, LATCHED, OK, WARN, latency_figures, run
from ros_blocks.nodes.camera import NewestCloud
from ros_blocks.nodes.managed import HOLDING, ManagedNode, Peer
from ros_blocks.nodes.markers import move_markers
from ros_blocks.nodes.watchdog import IDLE
from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.nsif.agent import Agent
from ros_blocks.research.nsif.sequencer import LearnedSequencer
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Awaited, Plan, Status
from ros_blocks.world.scene import Block, Scene

# Seconds after the start for which instructions wait for the first Scene.
_DISCOVERY = 4.0
_NO_ARM = "The arm node is down. Check the arm, and say it again when the node is back."
_FLOODED = f"{MOST_WAITING:,} instructions are waiting already. Send them more slowly, or say stop."


@dataclass(frozen=True)
class _ActionGoal:
    handle: Any
    outcome: Future


class PlannerNode(ManagedNode):
    """Runs on one thread, so the follower needs no lock. It is the follower's CommandSink."""

    def __init__(self) -> None:
        super().__init__("planner")

    def set_up(self) -> None:
        planner = self._planner = Planner(self.settings)
        _warm_up(planner)
        self._follower = Follower(planner, self, self._sequencer())
        self._goals: dict[str, _ActionGoal] = {}
        self._unread: tuple[msg.Scene | String, float] | None = None
        self._has_seen = self._more_may_come = self._is_blind = False
        self._knows_the_gripper = False
        self._inbox = Inbox(self._says_stop)
        self._wake = self.create_guard_condition(self._work)
        self._cancelling = self.create_guard_condition(self._cancel)
        self._started = time.monotonic()
        self._plans = self.create_publisher(msg.Plan, "plan", EVERY_ONE)
        self._plan_texts = self.create_publisher(String, "plan_json", EVERY_ONE)
        self._activities, self._activity = self.create_publisher(String, "activity", LATCHED), ""
        self._moves = self.create_publisher(msg.Move, "move", EVERY_ONE)
        self._picks = self.create_publisher(PoseStamped, "pick_pose", EVERY_ONE)
        self._targets = self.create_publisher(PoseStamped, "target_pose", EVERY_ONE)
        self._waypoints = self.create_publisher(PoseArray, "waypoints", EVERY_ONE)
        self._outcomes = self.create_publisher(msg.Plan, "outcome", EVERY_ONE)
        self._markers = self.create_publisher(MarkerArray, "markers", 10)
        scenes.subscribe(self, self._on_scene, LATCHED)
        self.create_subscription(String, "scene_problem", self._on_problem, LATCHED)
        self.create_subscription(msg.MoveResult, "move_result", self._on_result, EVERY_ONE)
        # Those that come together are read in this order, so a stop is not overtaken by a Goal.
        for topic, kind in ("goal", GoalText), ("preview", Previewed), ("instruction", str):
            self.create_subscription(String, topic, partial(self._receive, kind), EVERY_ONE)
        self.create_subscription(PointStamped, "camera_position", self._on_camera, LATCHED)
        self._camera = PointStamped()
        self._server = ActionServer(
            self,
            FollowInstruction,
            "follow_instruction",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=self._on_cancel,
        )
        self.every(0.1, self._watch)
        self.every(1.0, self._report)
        self.every(0.5, lambda: None if self._inbox else self._heart.publish(String(data=IDLE)))
        self._arm = Peer(self, "arm", lambda: self._follower.abort(_NO_ARM))
        self._seconds: deque[float] = deque(maxlen=100)
        self._answers, self._defect = 0, ""

    def apply(self, before: Settings) -> None:
        self._planner.settings = self.settings

    def _sequencer(self) -> Sequencer:
        self.settings.check_policy()
        if self.settings.policy == "default":
            return Sequencer()
        return LearnedSequencer(Agent(self._planner), NewestCloud(self))

    def send(self, command: MoveCommand) -> None:
        move = messages.move_message(command, self._header(command.frame_id))
        self._moves.publish(move)
        if command.waypoints and not command.goes_on and not command.keeps_a_block:
            self._picks.publish(PoseStamped(header=move.header, pose=move.pick_pose))
            self._targets.publish(PoseStamped(header=move.header, pose=move.target_pose))
        poses = [waypoint.pose for waypoint in move.waypoints]
        self._waypoints.publish(PoseArray(header=move.header, poses=poses))
        self._markers.publish(move_markers(command.waypoints, move.header))

    def withdraw(self, command: MoveCommand) -> None:
        header = self._header(command.frame_id)
        self._moves.publish(msg.Move(header=header, id=command.id, withdrawn=True))

    def finish(self, job: str, outcome: Plan) -> None:
        self._markers.publish(move_markers((), self._header(outcome.frame_id)))
        self._outcomes.publish(self._plan_message(outcome, plan_only=False))
        if goal := self._goals.pop(job, None):
            goal.outcome.set_result(outcome)
        if outcome.status is not Status.CANCELLED:
            self.get_logger().info(f"{'done' if outcome.ok else 'failed'}: {outcome.message}")

    def pause(self) -> None:
        self._follower.cancel("The planner was stopped.")
        for text in self._inbox.take_all():
            self._answer(text, plan_only=False)

    def tear_down(self) -> None:
        self._server.destroy()

    def stop(self) -> None:
        if self.active and (self._follower.feedback or self._inbox):
            self.on_deactivate(None)
            # Lets the withdrawal and the action's result leave before the node goes.
            for _ in range(4):
                self.executor.spin_once(0.02)
            time.sleep(0.1)
        super().stop()

    def _receive(self, kind: type[str], text: String) -> None:
        if self._inbox.is_full and not is_a_bare_stop(text.data):
            self._publish(Plan(Status.BUSY, _FLOODED, text.data), plan_only=False)
            return
        self._inbox.add(request := kind(text.data))
        if is_a_bare_stop(request):
            self._stop_for(self._inbox.take_all())
        self._more_may_come = True
        self._wake.trigger()

    def _work(self) -> None:
        """A little at a time, and only once all that has arrived is in the inbox."""
        # DDS may link us to a speaker some seconds before it links us to perception.
        linked = self._has_seen and (self._arm.has_lived or not self.settings.execute)
        if not self._inbox or not (linked or time.monotonic() - self._started > _DISCOVERY):
            return
        if self._more_may_come:
            self._more_may_come = False
        elif (stopped := self._inbox.screen()) is None:
            self._answer(self._inbox.take(), plan_only=False)
        elif stopped:
            self._stop_for(stopped)
        self._wake.trigger()

    def _stop_for(self, instructions: list[str]) -> None:
        """The last of them is the stop, and the others were still waiting."""
        self._follower.stop()
        for row, text in enumerate(instructions, 1):
            why = STOPPED if row == len(instructions) else "A stop came before this was planned."
            self._publish(Plan(Status.CANCELLED, why, text), plan_only=False)

    def _says_stop(self, instruction: str) -> bool:
        try:
            return self._follower.says_stop(instruction)
        except Exception as error:
            self._on_defect(error)
            return False

    def _on_defect(self, error: Exception) -> str:
        """The instruction that could not be read may have been a stop, so the arm stops."""
        self.get_logger().error("".join(traceback.format_exception(error)))
        self._defect = f"Planning failed ({error!r}). The planner's log has the details."
        self._follower.abort(self._defect)
        return self._defect

    def _on_scene(self, message: msg.Scene | String) -> None:
        # The first may be a latched one of any age. After it, hosts' clocks need not agree.
        received = self.now()
        if not self._has_seen and isinstance(message, msg.Scene):
            received = min(received, seconds_of(message.made))
        # Converted only when needed, which at camera rate is seldom.
        self._unread, self._has_seen = (message, received), True

    def _on_camera(self, message: PointStamped) -> None:
        self._camera = message

    def _read_scene(self) -> None:
        if self._unread:
            (message, received), self._unread = self._unread, None
            try:
                self._follower.see(
                    messages.seen_from(self._camera, messages.scene_of(message)), received
                )
            except InputError as error:
                self._follower.lose_sight(f"the last one was malformed: {error}")

    def _on_problem(self, problem: String) -> None:
        self._read_scene()
        self._follower.lose_sight(problem.data)

    def _on_result(self, result: msg.MoveResult) -> None:
        status = result.status.strip().lower()
        if status not in REPORTS:
            self.get_logger().warning(
                f"move_result status must be one of {', '.join(REPORTS)}, not {result.status!r}"
            )
            return
        # A Scene from before the report must not be taken for one after it.
        self._read_scene()
        self._follower.report(result.id, status, result.message, self.now())

    def _answer(self, instruction: str, plan_only: bool) -> tuple[Plan, str | None]:
        """Publishes exactly one Plan, whatever happens."""
        job, started = None, time.monotonic()
        try:
            self._read_scene()
            is_holding = self._arm.note == HOLDING
            self._knows_the_gripper |= self._arm.alive and not is_holding
            self._follower.holds_a_stranger = is_holding and not self._knows_the_gripper
            if not self.active:
                plan = Plan(Status.FAILED, "The planner node is not active.", instruction)
            elif plan_only:
                plan = self._follower.plan(instruction, self.now())
            else:
                unable = _NO_ARM * (self.settings.execute and not self._arm.alive)
                preview = isinstance(instruction, Previewed)
                request = as_request(instruction) if preview else instruction
                plan, job = self._follower.follow(request, self.now(), unable, preview)
                plan_only = plan.awaits is Awaited.RUN
        except Exception as error:
            plan = Plan(Status.FAILED, self._on_defect(error), instruction)
        else:
            self._defect = ""
        self._publish(plan, plan_only)
        if plan.ok and not job and not plan_only:
            self.finish("", plan)
        self._seconds.append(time.monotonic() - started)
        return plan, job

    def _publish(self, plan: Plan, plan_only: bool) -> None:
        self._plans.publish(self._plan_message(plan, plan_only))
        self._plan_texts.publish(messages.plan_json_message(plan, plan_only))
        self._answers += 1
        self.get_logger().info(f"{plan.instruction[:200]!r}: {plan.status.value}: {plan.message}")

    async def _execute(self, handle: Any) -> FollowInstruction.Result:
        plan, job = self._answer(as_request(handle.request.instruction), handle.request.plan_only)
        if job:
            goal = self._goals[job] = _ActionGoal(handle, Future(executor=self.executor))
            self._feed_back(goal)
            plan = await goal.outcome
        if plan.is_met:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return FollowInstruction.Result(plan=self._plan_message(plan, handle.request.plan_only))

    def _watch(self) -> None:
        if self._inbox:
            self._wake.trigger()
        was_blind, self._is_blind = self._is_blind, False
        if self._follower.feedback:
            self._read_scene()
            now = self.now()
            # Scenes that came during a long planning are read only after this, so it waits a turn.
            self._is_blind = bool(self._follower.trouble(now))
            if was_blind or not self._is_blind:
                self._follower.tick(now)
        self._cancel()
        for goal in self._goals.values():
            self._feed_back(goal)
        self._tell_activity()

    def _tell_activity(self) -> None:
        feedback = self._follower.feedback
        text = json.dumps({"feedback": feedback and vars(feedback), "may": self._follower.sequels})
        if text != self._activity:
            self._activity = text
            self._activities.publish(String(data=text))

    def _on_cancel(self, handle: Any) -> CancelResponse:
        # Acted on just after this returns, by when the goal counts as being cancelled.
        self._cancelling.trigger()
        return CancelResponse.ACCEPT

    def _cancel(self) -> None:
        if any(goal.handle.is_cancel_requested for goal in self._goals.values()):
            self._follower.cancel("Its action was cancelled.")

    def _feed_back(self, goal: _ActionGoal) -> None:
        if feedback := self._follower.feedback:
            goal.handle.publish_feedback(FollowInstruction.Feedback(**vars(feedback)))

    def _report(self) -> None:
        self._read_scene()
        trouble = self._follower.trouble(self.now())
        trouble = trouble if self.active else "not active"
        figures = {"device": str(self._planner.device), "answers": str(self._answers)}
        figures |= latency_figures("an answer", self._seconds)
        level = ERROR if self._defect else WARN if trouble else OK
        self.diagnose("planning", level, self._defect or trouble or "ready", figures)

    def _plan_message(self, plan: Plan, plan_only: bool) -> msg.Plan:
        return messages.plan_message(
            plan, self.get_clock().now().to_msg(), self.settings.tool_offset, plan_only
        )

    def _header(self, frame_id: str) -> Header:
        return Header(frame_id=frame_id, stamp=self.get_clock().now().to_msg())


def _warm_up(planner: Planner) -> None:
    """Each network is opened when it is first needed, and no order is to wait for that."""
    blocks = Block(1, "red", 0.04, (0, 0, 0.02)), Block(2, "blue", 0.04, (0.1, 0, 0.02))
    for instruction in ("Put crimson on blue.", "Put the left one a bit behind the other."):
        planner.plan(Scene(blocks), instruction, force=True)


if __name__ == "__main__":
    run(PlannerNode)
