"""The one state machine that sends a Plan's moves and watches them being made.

It has no clock and knows no words. Every `now` is in seconds, on one clock.
"""

from __future__ import annotations

import uuid
from collections import Counter
from dataclasses import replace

from ros_blocks.execution.commands import (
    ABORTED,
    DONE,
    FAILED,
    STARTED,
    CommandSink,
    Feedback,
    MoveCommand,
)
from ros_blocks.execution.holding import Held
from ros_blocks.execution.job import Attempt, Job
from ros_blocks.execution.states import TRANSITIONS, Event, State
from ros_blocks.motion.robots import robot_of
from ros_blocks.motion.waypoints import Route, route_of
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import as_object, is_still_there

REPLACED = "A later instruction replaced it."
# Seconds after a controller's report: the camera gets the first to confirm the move before it is
# tried again, and the second to show a Scene on which to go on.
_TIME_TO_SETTLE, _TIME_TO_SEE = 1.0, 5.0
# Seconds. A clock that is only being corrected goes back by less.
_JUMP = 0.2
_PROGRESS = {
    State.OFFERED: (0.0, "sent"),
    State.SENT: (0.0, "sent"),
    State.MOVING: (0.3, "the arm is at work"),
    State.CHECKING: (0.9, "waiting for the camera"),
    State.CONFIRMED: (0.9, "waiting for the camera"),
}


class Sequencer:
    """Chooses what each command holds. This one sends whole moves. Any method may refuse."""

    may_replan = True
    """Whether the moves may be replaced by others for the same Goal."""

    def begin(self, job: Job) -> None: ...

    def first_part(self, job: Job, step: int, move: Move, route: Route) -> Route:
        return route

    def next_part(self, job: Job, attempt: Attempt) -> Route:
        """Called once the controller has finished. Empty if the move has no more parts."""
        return ()

    def end(self, job: Job) -> None:
        """Called before the job counts as done."""

    def annotated(self, feedback: Feedback) -> Feedback:
        return feedback


class Executor:
    job: Job
    attempt: Attempt
    """These two mean nothing while it is idle."""

    def __init__(self, sink: CommandSink | None, sequencer: Sequencer | None = None) -> None:
        self.state = State.IDLE
        self.held: Held | None = None
        """It outlasts the job, until the controller or the camera shows the gripper empty."""
        self._sink, self._sequencer = sink, sequencer or Sequencer()

    @property
    def is_busy(self) -> bool:
        """Whether a controller is at work, which a new instruction must not interrupt."""
        return self.state is not State.IDLE and self.job.taken_up

    @property
    def feedback(self) -> Feedback | None:
        if self.state is State.IDLE:
            return None
        step, (share, words) = self.attempt.step, _PROGRESS[self.state]
        tries, steps = self.job.sent[step], len(self.job.moves)
        if not self.attempt.move:
            return Feedback(1, max(steps, 1), 0.0 if steps else share, f"parking: {words}")
        message = f"{self._block(step).name}: {words}" + f" (try {tries})" * (tries > 1)
        return self._sequencer.annotated(Feedback(step + 1, steps, (step + share) / steps, message))

    def held_on(self, scene: Scene) -> Held | None:
        """With that Scene's ids, unless it shows the block standing."""
        held = self.held and self.held.renumbered(scene)
        return held if held and not held.is_released(scene) else None

    def start(self, job: Job, now: float) -> None:
        """Raises Refusal if nothing was sent."""
        self.end(Status.CANCELLED, REPLACED)
        self.job = job
        if job.moves:
            self._sequencer.begin(job)
        if job.moves and not job.put_back:
            self._make(0, job.moves[0], now)
        else:
            command = MoveCommand(uuid.uuid4().hex, job.plan.frame_id, 0, 0.0, ())
            self._issue(0, None, command, "The arm was not parked", now)

    def report(self, command_id: str, status: str, message: str, now: float) -> None:
        """One of REPORTS, from a controller. One about an earlier command changes nothing."""
        if self.state is State.IDLE or self.attempt.command.id != command_id:
            return
        attempt, event = self.attempt, Event.STARTED if status == STARTED else Event.FINISHED
        reason = message.rstrip(".") or "it gave no reason"
        why = f"The controller {status}: {reason}. Check the arm."
        if status == ABORTED:
            self.end(Status.FAILED, why)
        elif event in TRANSITIONS[self.state] and attempt.report not in (DONE, FAILED):
            self._enter(event)
            self.job.taken_up, attempt.report = True, status
            if event is Event.STARTED:
                attempt.deadline = attempt.sent_at + self.job.settings.move_timeout
                return
            attempt.finished_at, attempt.deadline = now, now + _TIME_TO_SEE
            self.held = self.held if attempt.command.ends_closed else None
            block = self._block(attempt.step) if attempt.move else self.job.put_back
            if status == FAILED:
                attempt.trouble = why
            elif block:
                where = "at its target" if attempt.move else "where it was picked up"
                unseen = f"{block.name} is not seen {where}"
                attempt.trouble = f"The controller is done, but {unseen}. Check the table."
            else:
                # Only the arm can tell that it is at rest.
                self._succeed(self.job)

    def see(self, scene: Scene, now: float) -> None:
        if self.state is State.IDLE and scene.still and not self.held_on(scene):
            self.held = None
        if not scene.still or self.state in (State.IDLE, State.SENT, State.MOVING):
            return
        # A Scene from before the report must not be taken for one after it.
        if self.job.taken_up and now <= self.attempt.finished_at:
            return
        try:
            self.job.progress.see(scene, self.attempt.move)
            if self.attempt.move:
                self._review(self.job, self.attempt, self.attempt.move, now)
            else:
                self._review_parking(self.job, self.attempt, now)
        except Refusal as refusal:
            self.end(Status.FAILED, str(refusal))

    def tick(self, now: float) -> None:
        if self.state is State.IDLE:
            return
        if now < self.attempt.sent_at - _JUMP:
            why = "Time jumped back, so the Scene is no longer the one that was planned on."
            self.end(Status.FAILED, why)
        elif now >= self.attempt.deadline:
            self.end(Status.FAILED, self.attempt.trouble)

    def end(self, status: Status, why: str) -> None:
        """Withdraws the move under way, if there is one."""
        if self.state is not State.IDLE:
            self._enter(Event.FAIL)
            if self._sink:
                self._sink.withdraw(self.attempt.command)
                self._sink.finish(self.job.id, self.job.plan.refused(Refusal(status, why)))

    def _enter(self, event: Event) -> None:
        self.state = TRANSITIONS[self.state][event]

    def _succeed(self, job: Job) -> None:
        if self.state is State.CHECKING:
            self._enter(Event.SEEN)
        self._enter(Event.SUCCEED)
        job.is_done = True
        self.held = replace(self.held, is_sure=True) if self.held and job.plan.selected else None
        if self._sink:
            self._sink.finish(job.id, job.outcome)

    def _review_parking(self, job: Job, attempt: Attempt, now: float) -> None:
        """The moves were planned for a table on which the block is back."""
        block, scene = job.put_back, job.progress.scene
        if attempt.report == DONE and block and is_still_there(as_object(block), scene):
            self._go_on(job, attempt, 0, now) if job.moves else self._succeed(job)

    def _review(self, job: Job, attempt: Attempt, move: Move, now: float) -> None:
        """Confirms the move, and sends the next; or sends it again; or waits."""
        progress = job.progress
        if self.state is State.CHECKING and (part := self._sequencer.next_part(job, attempt)):
            self._send(attempt.step, move, now, part)
            return
        if self.state is not State.CONFIRMED and self._is_made(job, attempt, move):
            self._enter(Event.SEEN)
            attempt.finished_at, attempt.deadline = (
                min(attempt.finished_at, now),
                now + _TIME_TO_SEE,
            )
            progress.confirmed = max(progress.confirmed, attempt.step + 1)
            job.unseen |= {b.id for b in progress.scene.blocks if b.inferred} & {move.block}
        # Where an object fell is not known until the detector has run, so there is no retry.
        if self.state is State.OFFERED or (job.plan.selected and self.state is State.CHECKING):
            return
        step = None if job.plan.selected else progress.next_step()
        if self.state is State.CHECKING:
            # A block that fell may have knocked an earlier one, which is then mended first.
            step = attempt.step if step is None else min(step, attempt.step)
        if step is None:
            # Each move may have been made, and yet a block that none of them moved has gone.
            attempt.trouble = "Every move was made, but the Goal does not hold. Check the table."
            self._plan_again(job, attempt, None, now)
        elif not job.sent[step] or now >= attempt.finished_at + _TIME_TO_SETTLE:
            self._go_on(job, attempt, step, now)

    def _is_made(self, job: Job, attempt: Attempt, move: Move) -> bool:
        if thing := job.plan.selected:
            # A hand that is only on its way down hides the block too.
            if (block := job.progress.scene.block(thing.id)) and block.inferred:
                return attempt.report == DONE
            return attempt.report != FAILED and not is_still_there(thing, job.progress.scene)
        return job.progress.is_made(attempt.step, move, attempt.report == DONE)

    def _go_on(self, job: Job, attempt: Attempt, step: int, now: float) -> None:
        if self.state is State.CONFIRMED:
            name = self._block(step).name
            attempt.trouble = f"{name} has been knocked out of place. Check the table."
        # A controller that only listens may yet be making the move, so it never gets it twice.
        if job.sent[step] > job.settings.retries * job.taken_up:
            tries = f" It was tried {job.sent[step]} times." * (job.sent[step] > 1)
            raise Refusal(Status.FAILED, attempt.trouble + tries)
        try:
            move = job.progress.move_for(step, job.moves[step], robot_of(job.settings))
        except Refusal as refusal:
            # A hand or the arm may be in the way for a moment, so this stands only at the deadline.
            attempt.trouble = f"Step {step + 1} cannot be made now. {refusal}"
            if self._may_replan(job, attempt, now):
                self._plan_again(job, attempt, step, now)
        else:
            self._make(step, move, now)

    def _may_replan(self, job: Job, attempt: Attempt, now: float) -> bool:
        """Not at once, since one Scene may be wrong; nor for a controller that only listens."""
        is_allowed = self._sequencer.may_replan and job.replans < job.settings.replans
        return is_allowed and job.taken_up and now >= attempt.finished_at + _TIME_TO_SETTLE

    def _plan_again(self, job: Job, attempt: Attempt, step: int | None, now: float) -> None:
        """Succeeds if the Goal holds. Otherwise goes on, if it may, with new moves for it."""
        allowed = {move.block for move in job.plan.moves}
        try:
            builder = job.progress.plan_again(job.goal, job.settings, allowed, step)
        except Refusal as refusal:
            # A block that has gone is known here only by its id, and has been named already.
            is_gone = step is not None and refusal.status is Status.NOT_FOUND
            attempt.trouble += f" {refusal}" * (not is_gone and str(refusal) not in attempt.trouble)
            return
        if not builder.moves:
            self._sequencer.end(job)
            self._succeed(job)
        elif self._may_replan(job, attempt, now):
            job.moves, job.sent, job.replans = tuple(builder.moves), Counter(), job.replans + 1
            job.progress.restart(builder.targets)
            self._make(0, job.moves[0], now)

    def _make(self, step: int, move: Move, now: float) -> None:
        part = self._sequencer.first_part(self.job, step, move, self._route(move))
        self.job.sent[step] += 1
        self.job.progress.aim(step, move)
        scene = self.job.progress.scene
        # Any other controller sees to a block that it was stopped with.
        is_watched = scene.block(move.block) and (self.job.settings.execute or move.only_picks)
        self.held = Held(move.block, scene) if is_watched else None
        self._send(step, move, now, part)

    def _send(self, step: int, move: Move, now: float, part: Route = ()) -> None:
        job, route = self.job, self._route(move)
        block, keeps = self._block(step), move.only_picks and self.held is not None
        command = MoveCommand(
            uuid.uuid4().hex, job.plan.frame_id, block.id, block.size, part or route, route, keeps
        )
        self._issue(step, move, command, f"{block.name} was not moved", now)

    def _issue(
        self, step: int, move: Move | None, command: MoveCommand, late: str, now: float
    ) -> None:
        job, seconds = self.job, self.job.settings.move_timeout
        trouble = f"{late} within move_timeout ({seconds:g} s). Check the controller."
        self.attempt = Attempt(step, move, command, now, now + seconds, trouble)
        self._enter(Event.SEND if job.taken_up else Event.OFFER)
        if self._sink:
            self._sink.send(command)

    def _route(self, move: Move) -> Route:
        return route_of(move, self.job.plan.table, self.job.settings.tool_offset)

    def _block(self, step: int) -> Block:
        return self.job.progress.targets[step].block
