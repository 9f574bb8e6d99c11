"""Answers instructions from the newest Scene, sends their moves, and watches them being made.

It knows nothing of ROS and has no clock of its own, so the planner node and `replay` share it.
"""

from __future__ import annotations

import math
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from ros_blocks.conversation import Conversation
from ros_blocks.follower.progress import Progress
from ros_blocks.follower.tool import (
    ABORTED,
    DONE,
    FAILED,
    STARTED,
    Feedback,
    Order,
    Route,
    route_of,
)
from ros_blocks.planner import Outcome, Planner
from ros_blocks.settings import Settings
from ros_blocks.world.picking import is_still_there
from ros_blocks.world.plan import Move, Plan, Refusal, Status
from ros_blocks.world.scene import Scene

# Seconds after a controller's report: the camera gets the first to confirm the move before it is
# tried again, and the second to show a Scene on which to go on.
_TIME_TO_SETTLE, _TIME_TO_SEE = 1.0, 5.0
# Seconds. A clock that is only being corrected goes back by less.
_JUMP = 0.2


class Outlet(Protocol):
    """Where the follower's decisions go."""

    def send(self, order: Order) -> None: ...

    def withdraw(self, order: Order) -> None: ...

    def finish(self, job: str, outcome: Plan) -> None:
        """Called once for each job. `outcome` is ok only if the camera saw every move made."""


@dataclass
class Attempt:
    step: int
    move: Move
    order: Order
    sent_at: float
    deadline: float
    report: str = ""
    reported_at: float = math.inf
    confirmed: bool = False
    trouble: str = ""
    """Why the job fails if nothing more comes of this attempt."""


@dataclass
class Job:
    plan: Plan
    progress: Progress
    taken_up: bool
    """Our arm node or a reporting controller is at work on it."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    sent: Counter[int] = field(default_factory=Counter)


class Follower:
    """Every `now` is in seconds, on one clock."""

    def __init__(self, planner: Planner, outlet: Outlet | None = None) -> None:
        self._planner, self._outlet = planner, outlet
        self._conversation = Conversation(planner)
        self._scene: Scene | None = None
        self._seen_at = -math.inf
        self._problem = ""
        self._work: tuple[Job, Attempt] | None = None

    @property
    def _settings(self) -> Settings:
        return self._planner.settings

    def see(self, scene: Scene, now: float) -> None:
        self._scene, self._seen_at, self._problem = scene, now, ""
        if self._work and scene.still:
            try:
                self._review(*self._work, scene, now)
            except Refusal as refusal:
                self._fail(str(refusal))

    def lose_sight(self, problem: str) -> None:
        """Perception has failed since its last Scene, which may therefore be wrong.

        Empty: it is over.
        """
        self._problem = problem

    def plan(self, instruction: str, now: float, remember: bool = False) -> Plan:
        """The answer alone; nothing is sent. With `remember`, a later "it" may refer to it."""
        return self._outcome(instruction, now, remember).plan

    def says_stop(self, instruction: str) -> bool:
        return self._conversation.says_stop(self._scene or Scene(), instruction)

    def follow(self, instruction: str, now: float, unable: str = "") -> tuple[Plan, str | None]:
        """The answer, and the id of the job that it starts. `unable` is why none can start."""
        busy = self._work if self._work and self._work[0].taken_up else None
        outcome = self._outcome(instruction, now, remember=not busy and not unable)
        plan = outcome.plan
        if plan.status is Status.CANCELLED:
            self.stop()
        elif busy:
            why = f'The arm is at work on "{busy[0].plan.message}". Wait, or say "stop".'
            return plan.refused(Refusal(Status.BUSY, why)), None
        if not plan.ok:
            return plan, None
        if unable:
            return plan.refused(Refusal(Status.FAILED, unable)), None
        self.cancel("A later instruction replaced it.")
        assert self._scene is not None
        progress = Progress(self._scene, outcome.goals, self._settings.place_tolerance)
        job = Job(plan, progress, taken_up=self._settings.execute)
        try:
            self._begin(job, now)
        except Refusal as refusal:
            return plan.refused(refusal), None
        return plan, job.id

    def report(self, order_id: str, status: str, message: str, now: float) -> None:
        """One of REPORTS, from a controller. One about an earlier order changes nothing."""
        if self._work is None or self._work[1].order.id != order_id:
            return
        job, attempt = self._work
        job.taken_up, attempt.report = True, status
        why = f"The controller {status}: {message or 'it gave no reason'}. Check the arm."
        if status == ABORTED:
            self._fail(why)
        elif status != STARTED:
            unseen = f"The controller is done, but {self._name()} is not seen at its target."
            attempt.trouble = why if status == FAILED else f"{unseen} Check the table."
            attempt.reported_at, attempt.deadline = now, now + _TIME_TO_SEE

    def stop(self) -> None:
        self._conversation.forget_question()
        self.cancel("Stopped by a later instruction.")

    def cancel(self, why: str) -> None:
        if self._work:
            self._end(self._work[0].plan.refused(Refusal(Status.CANCELLED, why)))

    def abort(self, why: str) -> None:
        if self._work:
            self._fail(why)

    def tick(self, now: float) -> None:
        if self._work and (stale := self._staleness(now)):
            self._fail(stale)
        elif self._work and now < self._work[1].sent_at - _JUMP:
            self._fail("Time jumped back, so the Scene is no longer the one that was planned on.")
        elif self._work and now >= self._work[1].deadline:
            self._fail(self._work[1].trouble)

    @property
    def feedback(self) -> Feedback | None:
        if self._work is None:
            return None
        job, attempt = self._work
        share, words = {
            "": (0.0, "sent"),
            STARTED: (0.3, "the arm is at work"),
        }.get(attempt.report, (0.9, "waiting for the camera"))
        tries, steps = job.sent[attempt.step], len(job.plan.moves)
        message = f"{self._name()}: {words}" + f" (try {tries})" * (tries > 1)
        return Feedback(attempt.step + 1, steps, (attempt.step + share) / steps, message)

    def trouble(self, now: float) -> str:
        """Why there is no Scene to plan on, or nothing."""
        if self._problem:
            return f"There is no usable Scene: {self._problem}"
        if self._scene is None:
            return "There is no Scene yet. Check that the camera and the perception node run."
        return self._staleness(now)

    def _staleness(self, now: float) -> str:
        # After a jump back in time, a Scene from the future is stale too.
        age = abs(now - self._seen_at)
        if age <= self._settings.stale_after:
            return ""
        return (
            f"The Scene is stale: it is {age:.1f} s old, and stale_after is "
            f"{self._settings.stale_after:g} s. Check that the camera still runs."
        )

    def _outcome(self, instruction: str, now: float, remember: bool) -> Outcome:
        trouble = self.trouble(now)
        scene = None if trouble else self._scene
        outcome = self._conversation.hear(scene, instruction, now, remember)
        if outcome.plan.status is Status.NO_SCENE:
            return replace(outcome, plan=replace(outcome.plan, message=trouble))
        return outcome

    def _review(self, job: Job, attempt: Attempt, scene: Scene, now: float) -> None:
        """Confirms the move, and sends the next; or sends it again; or waits."""
        reported = attempt.report in (DONE, FAILED)
        # Until it reports, a controller that has started may still be holding the block.
        if job.taken_up and (not reported or now <= attempt.reported_at):
            return
        progress = job.progress
        progress.see(scene, attempt.move)
        if job.plan.selected:
            # Where an object fell is not known until the detector has run, so there is no retry.
            if attempt.report != FAILED and not is_still_there(job.plan.selected, progress.scene):
                self._succeed(job)
            return
        if not attempt.confirmed and progress.is_made(
            attempt.step, attempt.move, attempt.report == DONE
        ):
            attempt.confirmed, attempt.reported_at = True, min(attempt.reported_at, now)
            attempt.deadline = now + _TIME_TO_SEE
            progress.confirmed = max(progress.confirmed, attempt.step + 1)
        step = progress.next_step() if attempt.confirmed or reported else attempt.step
        if not attempt.confirmed:
            # A block that fell may have knocked an earlier one, which is then mended first.
            step = attempt.step if step is None else min(step, attempt.step)
        if step is None:
            self._succeed(job)
            return
        if job.sent[step] and now < attempt.reported_at + _TIME_TO_SETTLE:
            return
        name = progress.goals[step].block.name
        if attempt.confirmed:
            attempt.trouble = f"{name} has been knocked out of place. Check the table."
        # A controller that only listens may yet be making the move, so it never gets it twice.
        if job.sent[step] > self._settings.retries * reported:
            tries = f" It was tried {job.sent[step]} times." * (job.sent[step] > 1)
            raise Refusal(Status.FAILED, attempt.trouble + tries)
        try:
            move = progress.move_for(step, job.plan.moves[step], self._settings.robot)
        except Refusal as refusal:
            # A hand or the arm may be in the way for a moment, so this stands only at the deadline.
            attempt.trouble = f"Step {step + 1} cannot be made now. {refusal}"
            if reported:
                self._uncover(job, step, now)
        else:
            self._send(job, step, move, now)

    def _uncover(self, job: Job, step: int, now: float) -> None:
        """Takes back a later step's block that lies on this step's, which is to be mended."""
        for later, planned in enumerate(job.plan.moves):
            if later > step and job.sent[later] <= self._settings.retries:
                with suppress(Refusal):
                    if move := job.progress.move_off(step, planned, self._settings.robot):
                        job.sent[later] += 1
                        self._attempt(job, later, move, now)
                        return

    def _begin(self, job: Job, now: float) -> None:
        self._send(job, 0, job.plan.moves[0], now)

    def _send(self, job: Job, step: int, move: Move, now: float) -> None:
        job.sent[step] += 1
        job.progress.aim(step, move)
        self._attempt(job, step, move, now)

    def _attempt(self, job: Job, step: int, move: Move, now: float, part: Route = ()) -> None:
        block, seconds = job.progress.goals[step].block, self._settings.move_timeout
        route = route_of(move, job.plan.table, self._settings.tool_offset)
        part = part or self._part_of(route)
        order = Order(uuid.uuid4().hex, job.plan.frame_id, block.id, block.size, part, route)
        late = (
            f"{block.name} was not moved within move_timeout ({seconds:g} s). Check the controller."
        )
        self._work = job, Attempt(step, move, order, now, now + seconds, trouble=late)
        if self._outlet:
            self._outlet.send(order)

    def _part_of(self, route: Route) -> Route:
        """What the first order of a move holds."""
        return route

    def _succeed(self, job: Job) -> None:
        self._end(job.plan)

    def _name(self) -> str:
        assert self._work is not None
        job, attempt = self._work
        return job.progress.goals[attempt.step].block.name

    def _fail(self, why: str) -> None:
        assert self._work is not None
        self._end(self._work[0].plan.refused(Refusal(Status.FAILED, why)))

    def _end(self, outcome: Plan) -> None:
        work, self._work = self._work, None
        if work and self._outlet:
            if not outcome.ok:
                self._outlet.withdraw(work[1].order)
            self._outlet.finish(work[0].id, outcome)
