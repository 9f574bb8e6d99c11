"""Lets NS-IF's policy choose each primitive, and checks every choice.

The Plan, the poses, the retries and the camera's confirmation stay the executor's. A choice that
they do not allow ends the job, with the reason.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ros_blocks.execution.commands import DONE, Feedback
from ros_blocks.execution.executor import Sequencer
from ros_blocks.execution.job import Attempt, Job
from ros_blocks.grounding.selector import spoken_names
from ros_blocks.language.words import split_words
from ros_blocks.motion.waypoints import PICK, Route
from ros_blocks.research.nsif.choices import Choice, Chooser, Observation, Policy, Primitive, Task
from ros_blocks.research.nsif.view import view_of
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block
from ros_blocks.world.target import Target

Look = Callable[[], tuple[Cloud, Pose]]
"""The newest cloud, and its frame's pose in the output frame."""


class LearnedSequencer(Sequencer):
    # The policy was given its subtasks at the start.
    may_replan = False

    def __init__(self, policy: Policy, look: Look) -> None:
        self._policy, self._look = policy, look
        self._choose: Chooser
        self._choice: Choice
        self._gaze: Block
        self.due = 0
        """The step that the checks allow next, or the number of steps once all are confirmed."""

    def begin(self, job: Job) -> None:
        targets, first = job.progress.targets, job.plan.moves[0]
        if job.plan.selected:
            raise Refusal(Status.INFEASIBLE, "Policy nsif moves only blocks. Use policy default.")
        arguments = tuple(_label(block) for one in targets for block in (one.block, _by(one)))
        self._choose = self._policy(Task(split_words(job.plan.instruction), arguments))
        self._gaze = replace(targets[0].block, position=first.start, yaw=first.start_yaw)

    def first_part(self, job: Job, step: int, move: Move, route: Route) -> Route:
        self.due, block = step, job.progress.targets[step].block
        self._ask(job, {Primitive.PICK: _label(block)})
        assert move.handling is not None
        lifted = *move.start[:2], move.handling.carry
        self._gaze = replace(block, position=lifted, yaw=move.start_yaw)
        return route[:PICK]

    def next_part(self, job: Job, attempt: Attempt) -> Route:
        target, route = job.progress.targets[attempt.step], attempt.command.whole
        if attempt.command.waypoints != route[:PICK] or attempt.report != DONE:
            return ()
        self._ask(job, {Primitive.PUT: _label(_by(target)), Primitive.RELEASE: ""})
        lifted, rest = route[PICK - 1], route[PICK:]
        if self._choice.primitive is Primitive.RELEASE:
            fallen = job.progress.scene.block(target.block.id)
            if not fallen or fallen.inferred or fallen.top > self._gaze.bottom:
                raise _refused(f"release, and {target.block.name} may be in the gripper")
            rest = (lifted, replace(lifted, name="release", gripper_closed=False))
        self._gaze = target.block
        return rest

    def end(self, job: Job) -> None:
        self.due = len(job.plan.moves)
        self._ask(job, {Primitive.STOP: ""})

    def annotated(self, feedback: Feedback) -> Feedback:
        choice, steps = self._choice, feedback.steps
        doing = f"{choice.primitive.name.lower()}, {choice.time_share:.0%} of the time gone"
        step = min(choice.subtask // 2 + 1, steps)
        return Feedback(step, steps, choice.done_share, f"{feedback.message} ({doing})")

    def _ask(self, job: Job, allowed: dict[Primitive, str]) -> None:
        """`allowed` holds the label that each allowed primitive must select."""
        try:
            progress, (cloud, pose) = job.progress, self._look()
        except InputError as error:
            raise Refusal(Status.FAILED, f"The policy has no view: {error}.") from error
        # A block that was put is looked for by its anchors, wherever those are now.
        for target in progress.targets:
            if target.block == self._gaze and all(
                progress.scene.block(a.id) for a in target.anchors
            ):
                self._gaze = target.on(progress.scene).block
        view = view_of(cloud, job.plan.table.inverse() @ pose, self._gaze)
        blocks = [*progress.scene.blocks, *(target.block for target in progress.targets)]
        labels = sorted({_label(block) for block in blocks})
        choice = self._choice = self._choose(Observation(view, labels))
        if allowed.get(choice.primitive) != choice.label:
            may = " or ".join(_in_words(*pair) for pair in allowed.items())
            raise _refused(f"{_in_words(choice.primitive, choice.label)} when it may only {may}")


def _by(target: Target) -> Block:
    return next(iter(target.anchors), target.block)


def _label(block: Block) -> str:
    return spoken_names(block)[0]


def _in_words(primitive: Primitive, label: str) -> str:
    return f"{primitive.name.lower()}{' by' * (primitive is Primitive.PUT)} {label}".strip()


def _refused(what: str) -> Refusal:
    return Refusal(
        Status.FAILED, f"The policy chose to {what}. Say it again, or use policy default."
    )
