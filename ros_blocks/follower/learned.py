"""The follower with a policy that chooses each primitive, and the same checks on every one.

The Plan, the poses, the retries and the camera's confirmation are the default follower's. A
choice that they do not allow ends the job, with the reason.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ros_blocks.errors import InputError
from ros_blocks.follower.follower import Attempt, Follower, Job, Outlet
from ros_blocks.follower.tool import DONE, PICK, Feedback, Route
from ros_blocks.language.words import split_words
from ros_blocks.planner import Planner
from ros_blocks.policy.choices import Choice, Chooser, Errand, Observation, Policy, Primitive
from ros_blocks.policy.view import view_of
from ros_blocks.selection.selector import spoken_names
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.wishes import Wish

Look = Callable[[], tuple[Cloud, Pose]]
"""The newest cloud, and its frame's pose in the output frame."""


class LearnedFollower(Follower):
    def __init__(self, planner: Planner, outlet: Outlet, policy: Policy, look: Look) -> None:
        super().__init__(planner, outlet)
        self._policy, self._look = policy, look
        self._choose: Chooser
        self._choice: Choice
        self._gaze: Block
        self.due = 0
        """The step that the checks allow next, or the number of steps once all are confirmed."""

    @property
    def feedback(self) -> Feedback | None:
        if (plain := super().feedback) is None:
            return None
        choice = self._choice
        step = min(choice.subtask // 2 + 1, plain.steps)
        doing = f"{choice.primitive.name.lower()}, {choice.time_share:.0%} of the time gone"
        return Feedback(step, plain.steps, choice.done_share, f"{plain.message} ({doing})")

    def _begin(self, job: Job, now: float) -> None:
        goals = job.progress.goals
        if job.plan.selected:
            raise Refusal(Status.INFEASIBLE, "Policy nsif moves only blocks. Use policy default.")
        arguments = tuple(_label(block) for goal in goals for block in (goal.block, _by(goal)))
        self._choose = self._policy(Errand(split_words(job.plan.instruction), arguments))
        first = job.plan.moves[0]
        self._gaze = replace(goals[0].block, position=first.start, yaw=first.start_yaw)
        self._send(job, 0, first, now)

    def _send(self, job: Job, step: int, move: Move, now: float) -> None:
        self.due = step
        block = job.progress.goals[step].block
        self._ask(job, {Primitive.PICK: _label(block)})
        super()._send(job, step, move, now)
        assert move.handling is not None
        lifted = *move.start[:2], move.handling.carry
        self._gaze = replace(block, position=lifted, yaw=move.start_yaw)

    def _part_of(self, route: Route) -> Route:
        return route[:PICK]

    def _uncover(self, job: Job, step: int, now: float) -> None:
        """The policy has no primitive for that."""

    def _succeed(self, job: Job) -> None:
        self.due = len(job.plan.moves)
        self._ask(job, {Primitive.STOP: ""})
        super()._succeed(job)

    def _review(self, job: Job, attempt: Attempt, scene: Scene, now: float) -> None:
        goal, route = job.progress.goals[attempt.step], attempt.order.whole
        if attempt.order.waypoints != route[:PICK] or attempt.report != DONE:
            super()._review(job, attempt, scene, now)
            return
        if now <= attempt.reported_at:
            return
        job.progress.see(scene, attempt.move)
        self._ask(job, {Primitive.PUT: _label(_by(goal)), Primitive.RELEASE: ""})
        lifted, rest = route[PICK - 1], route[PICK:]
        if self._choice.primitive is Primitive.RELEASE:
            fallen = job.progress.scene.block(goal.block.id)
            if not fallen or fallen.inferred or fallen.top > self._gaze.bottom:
                raise _refused(f"release, and {goal.block.name} may be in the gripper")
            rest = (lifted, replace(lifted, name="release", gripper_closed=False))
        self._attempt(job, attempt.step, attempt.move, now, rest)
        self._gaze = goal.block

    def _ask(self, job: Job, allowed: dict[Primitive, str]) -> None:
        """`allowed` holds the label that each allowed primitive must select."""
        try:
            progress, (cloud, pose) = job.progress, self._look()
        except InputError as error:
            raise Refusal(Status.FAILED, f"The policy has no view: {error}.") from error
        # A block that was put is looked for by its anchors, wherever those are now.
        for goal in progress.goals:
            if goal.block == self._gaze and all(progress.scene.block(a.id) for a in goal.anchors):
                self._gaze = goal.on(progress.scene).block
        view = view_of(cloud, job.plan.table.inverse() @ pose, self._gaze)
        blocks = [*progress.scene.blocks, *(goal.block for goal in progress.goals)]
        labels = sorted({_label(block) for block in blocks})
        choice = self._choice = self._choose(Observation(view, labels))
        if allowed.get(choice.primitive) != choice.label:
            may = " or ".join(_in_words(*pair) for pair in allowed.items())
            raise _refused(f"{_in_words(choice.primitive, choice.label)} when it may only {may}")


def _by(goal: Wish) -> Block:
    return next(iter(goal.anchors), goal.block)


def _label(block: Block) -> str:
    return spoken_names(block)[0]


def _in_words(primitive: Primitive, label: str) -> str:
    return f"{primitive.name.lower()}{' by' * (primitive is Primitive.PUT)} {label}".strip()


def _refused(what: str) -> Refusal:
    return Refusal(
        Status.FAILED, f"The policy chose to {what}. Say it again, or use policy default."
    )
