"""Answers instructions from the newest Scene, and hands their Plans to the executor.

The planner node, the demo, `replay` and the simulator each make one, and only feed it events.
"""

from __future__ import annotations

import math
import textwrap
from dataclasses import replace

from ros_blocks.execution.commands import CommandSink, Feedback
from ros_blocks.execution.executor import Executor, Job, Sequencer
from ros_blocks.execution.progress import Progress
from ros_blocks.io.requests import GoalText
from ros_blocks.pipeline.achieving import Decision
from ros_blocks.pipeline.conversation import Conversation
from ros_blocks.pipeline.planner import Planner
from ros_blocks.world.plan import Plan, Refusal, Status
from ros_blocks.world.scene import Scene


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

    @property
    def feedback(self) -> Feedback | None:
        return self.executor.feedback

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
        return self._decide(instruction, now, remember).plan

    def says_stop(self, instruction: str) -> bool:
        return self._conversation.says_stop(self._scene or Scene(), instruction)

    def follow(self, instruction: str, now: float, unable: str = "") -> tuple[Plan, str | None]:
        """The answer, and the id of the job that it starts. `unable` is why none can start."""
        busy, settings = self.executor.is_busy, self._planner.settings
        # A Goal may take seconds to plan, for which no stop would be heard.
        if busy and isinstance(instruction, GoalText):
            return self._busy(Plan(Status.OK, "", instruction)), None
        decision = self._decide(instruction, now, remember=not busy and not unable)
        plan = decision.plan
        if plan.status is Status.CANCELLED:
            self.stop()
        elif busy:
            return self._busy(plan), None
        if not plan.moves:
            return plan, None
        if unable:
            return plan.refused(Refusal(Status.FAILED, unable)), None
        assert self._scene is not None
        scene = settings.applied_to(self._scene)
        progress = Progress(scene, decision.targets, settings.place_tolerance)
        job = Job(plan, progress, lambda: self._planner.settings, settings.execute, decision.goal)
        try:
            self.executor.start(job, now)
        except Refusal as refusal:
            return plan.refused(refusal), None
        return plan, job.id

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

    def _busy(self, plan: Plan) -> Plan:
        doing = textwrap.shorten(self.executor.job.plan.message, 200, placeholder=" ...")
        why = f'The arm is at work on "{doing}". Wait, or say "stop".'
        return plan.refused(Refusal(Status.BUSY, why))

    def _staleness(self, now: float) -> str:
        # After a jump back in time, a Scene from the future is stale too.
        age = abs(now - self._seen_at)
        if age <= self._planner.settings.stale_after:
            return ""
        return (
            f"The Scene is stale: it is {age:.1f} s old, and stale_after is "
            f"{self._planner.settings.stale_after:g} s. Check that the camera still runs."
        )

    def _decide(self, instruction: str, now: float, remember: bool) -> Decision:
        trouble = self.trouble(now)
        scene = None if trouble else self._scene
        decision = self._conversation.hear(scene, instruction, now, remember)
        if decision.plan.status is Status.NO_SCENE:
            return replace(decision, plan=replace(decision.plan, message=trouble))
        return decision
