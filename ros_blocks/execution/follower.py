"""Answers instructions from the newest Scene, and hands their Plans to the executor.

The planner node, the demo, `replay` and the simulator each make one, and only feed it events.
"""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable
from dataclasses import replace

from ros_blocks.execution.commands import CommandSink, Feedback
from ros_blocks.execution.executor import REPLACED, Executor, Sequencer
from ros_blocks.execution.job import Job
from ros_blocks.execution.progress import Progress
from ros_blocks.io.requests import GoalText
from ros_blocks.io.settings import Settings
from ros_blocks.pipeline.achieving import Decision
from ros_blocks.pipeline.conversation import Conversation
from ros_blocks.pipeline.describing import describe_moves
from ros_blocks.pipeline.planner import Planner
from ros_blocks.pipeline.previews import check_same
from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Awaited, Plan, Refusal, Status
from ros_blocks.world.scene import Block, Scene

_NO_ARM_NODE = "Only the arm node can send the arm to rest, and execute is off. Nothing moves."
_HOME = "The arm sets down anything that it holds, and goes to its rest pose."
_MID_MOVE = "The arm is at work, and may hide or hold a block."
_OVERHEAD = 'If the arm is over it, say "go home".'
_STRANGER = 'The gripper may hold a block from before the planner started. Say "go home" first.'
# An arm that was stopped stays over the table.
_BY_AN_ARM = Cause.COVERED, Cause.HIDDEN


class Follower:
    """Every `now` is in seconds, on one clock."""

    def __init__(
        self,
        planner: Planner,
        outlet: CommandSink | None = None,
        sequencer: Sequencer | None = None,
    ) -> None:
        self._planner, self._conversation = planner, Conversation(planner)
        self.executor = Executor(outlet, sequencer)
        self.report = self.executor.report
        self._scene: Scene | None = None
        self._seen_at = -math.inf
        self._problem = ""
        self._last_job: Job | None = None
        """Of the last order that the Conversation remembers, if that had one."""
        self.holds_a_stranger = False
        """The arm took a block before this follower began, so the Scene lacks an unknown one."""

    @property
    def feedback(self) -> Feedback | None:
        return self.executor.feedback

    @property
    def sequels(self) -> list[str]:
        """The short orders that would carry on from the last one."""
        job, held = self._last_job, self.executor.held
        applies = {
            "continue": job and job.moves and not (job.is_done or job.plan.selected),
            "put it down": held and self._settings().execute,
            "undo": self._conversation.has_history,
        }
        return [] if self.executor.is_busy else [order for order in applies if applies[order]]

    def see(self, scene: Scene, now: float) -> None:
        self._scene, self._seen_at, self._problem = scene, now, ""
        self.executor.see(scene, now)

    def lose_sight(self, problem: str) -> None:
        """Perception has failed since its last Scene, which may therefore be wrong.

        Empty: it is over.
        """
        self._problem = problem

    def plan(self, instruction: str, now: float, remember: bool = False) -> Plan:
        """The answer alone; nothing is sent. With `remember`, a later "it" may refer to it."""
        return self._hear(instruction, now, remember)

    def says_stop(self, instruction: str) -> bool:
        return self._conversation.says_stop(self._scene or Scene(), instruction)

    def follow(
        self, instruction: str, now: float, unable: str = "", preview: bool = False
    ) -> tuple[Plan, str | None]:
        """The answer, and the id of the job that it starts. `unable` is why none can start.

        With `preview`, none starts until a "yes" is followed without it.
        """
        busy, started = self.executor.is_busy, list[str]()
        # A Goal may take seconds to plan, for which no stop would be heard.
        if busy and isinstance(instruction, GoalText):
            return Plan(Status.OK, "", instruction).refused(self._busy()), None

        def act(decision: Decision, scene: Scene | None, put_back: Block | None) -> Plan:
            plan, settings = decision.plan, self._planner.settings
            if plan.status is Status.CANCELLED:
                self.stop()
            elif busy and plan.status is not Status.ANSWERED:
                raise self._busy()
            elif plan.ok and not (plan.moves or put_back or decision.goes_home):
                # The reply says that nothing moves.
                self.cancel(REPLACED)
                self._last_job = None
            elif plan.ok and unable:
                raise Refusal(Status.FAILED, unable)
            elif plan.ok and preview:
                return replace(plan, awaits=Awaited.RUN)
            elif plan.ok and scene:
                if decision.previewed:
                    check_same(plan.moves, decision.previewed.moves)
                plan = replace(plan, instruction=instruction)
                seen = Progress(
                    settings.applied_to(scene), decision.targets, settings.place_tolerance
                )
                job = Job(plan, seen, self._settings, settings.execute, decision.goal, put_back)
                self.executor.start(job, now)
                self._last_job = self._last_job if decision.goes_home else job
                started.append(job.id)
            return decision.plan

        return self._hear(instruction, now, True, act), next(iter(started), None)

    def stop(self) -> None:
        self._conversation.forget_question()
        self.cancel("Stopped by a later instruction.")

    def cancel(self, why: str) -> None:
        self.executor.end(Status.CANCELLED, why)

    def abort(self, why: str) -> None:
        self.executor.end(Status.FAILED, why)

    def tick(self, now: float) -> None:
        if stale := self._staleness(now):
            self.abort(stale)
        self.executor.tick(now)

    def trouble(self, now: float) -> str:
        """Why there is no Scene to plan on, or nothing."""
        if self._problem:
            return f"There is no usable Scene: {self._problem}"
        if self._scene is None:
            return "There is no Scene yet. Check that the camera and the perception node run."
        return self._staleness(now)

    def _settings(self) -> Settings:
        return self._planner.settings

    def _busy(self) -> Refusal:
        doing = textwrap.shorten(self.executor.job.plan.message, 200, placeholder=" ...")
        return Refusal(Status.BUSY, f'The arm is at work on "{doing}". Wait, or say "stop".')

    def _staleness(self, now: float) -> str:
        # After a jump back in time, a Scene from the future is stale too.
        age = abs(now - self._seen_at)
        if age <= self._planner.settings.stale_after:
            return ""
        return (
            f"The Scene is stale: it is {age:.1f} s old, and stale_after is "
            f"{self._planner.settings.stale_after:g} s. Check that the camera still runs."
        )

    def _hear(
        self,
        instruction: str,
        now: float,
        remember: bool,
        act: Callable[[Decision, Scene | None, Block | None], Plan] = lambda one, *_: one.plan,
    ) -> Plan:
        """`act` gets the Scene that was planned on, and any block that must first be put back."""
        trouble, is_ours, busy = self.trouble(now), self._settings().execute, self.executor.is_busy
        is_finished = self._last_job is None or self._last_job.is_done
        scene = None if trouble else self._scene
        held = self.executor.held_on(scene) if scene and not busy else None
        scene = held.put_back(scene) if held and scene else scene

        def carried_out(decision: Decision) -> Decision:
            nonlocal scene
            if decision.resumes and scene and self._last_job and not (is_finished or busy):
                decision, scene = _resumed(self._last_job, decision, scene)
            plan = decision.plan
            if decision.goes_home and not is_ours:
                raise Refusal(Status.INFEASIBLE, _NO_ARM_NODE)
            if plan.status is Status.NO_SCENE or (decision.goes_home and trouble):
                plan = plan.refused(Refusal(Status.NO_SCENE, trouble))
            elif decision.goes_home and scene:
                plan = replace(plan, message=_HOME, frame_id=scene.frame_id, table=scene.table)
            elif self.holds_a_stranger and plan.status is not Status.CANCELLED and not busy:
                raise Refusal(Status.INFEASIBLE, _STRANGER)
            elif busy and plan.status is Status.ANSWERED:
                plan = replace(plan, message=f"{plan.message} {_MID_MOVE}")
            elif is_ours and not is_finished and plan.failure and plan.failure.cause in _BY_AN_ARM:
                plan = replace(plan, message=f"{plan.message} {_OVERHEAD}")
            decision = replace(decision, plan=plan)
            decision = held.amended(decision, scene, is_ours) if held and scene else decision
            put_back = scene.block(held.block) if held and scene else None
            return replace(decision, plan=act(decision, scene, put_back))

        talk = self._conversation
        return talk.hear(scene, instruction, now, remember, is_finished, carried_out).plan


def _resumed(job: Job, decision: Decision, scene: Scene) -> tuple[Decision, Scene]:
    """The moves that its Goal still takes, and the Scene with its ids. Raises Refusal."""
    if job.plan.selected:
        raise Refusal(Status.NOT_UNDERSTOOD, "Say again what is to be picked up.")
    job.progress.see(scene, None)
    allowed, scene = {move.block for move in job.plan.moves}, job.progress.scene
    builder = job.progress.plan_again(job.goal, job.settings, allowed, None)
    message = describe_moves(scene, builder.moves) or "Every move has been made already."
    plan = replace(job.plan, message=message, moves=tuple(builder.moves))
    return replace(decision, plan=plan, targets=builder.targets, goal=job.goal), scene
