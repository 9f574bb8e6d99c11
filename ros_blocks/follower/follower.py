"""Answers instructions from the newest Scene, sends their moves, and watches them being made.

It knows nothing of ROS and has no clock of its own, so the planner node and `replay` share it.
"""

from __future__ import annotations

import math
import uuid
from dataclasses import dataclass, replace
from typing import Protocol

from ros_blocks.follower.tool import Order, tool_poses, waypoints_of
from ros_blocks.planner import Planner
from ros_blocks.world.plan import Plan, Refusal, Status
from ros_blocks.world.scene import Scene

# A block this close to its target, in its own lengths, has arrived.
_ARRIVED = 0.35
# Seconds that the camera gets to see a move after a controller has called it done.
_TIME_TO_SEE = 5.0


class Outlet(Protocol):
    """Where the follower's decisions go."""

    def send(self, order: Order) -> None: ...

    def withdraw(self, order: Order) -> None: ...

    def finish(self, order: Order, outcome: Plan) -> None:
        """Called once for each order. `outcome` is ok only if the camera saw the move made."""


@dataclass
class _Job:
    plan: Plan
    order: Order
    deadline: float
    taken_up: bool = False
    reported_done: bool = False


class Follower:
    """Every `now` is in seconds, on one clock."""

    def __init__(self, planner: Planner, outlet: Outlet | None = None) -> None:
        self._planner, self._settings, self._outlet = planner, planner.settings, outlet
        self._scene: Scene | None = None
        self._seen_at = -math.inf
        self._problem = ""
        self._job: _Job | None = None

    def see(self, scene: Scene, now: float) -> None:
        self._scene, self._seen_at, self._problem = scene, now, ""
        if self._job and scene.still and _has_arrived(self._job, scene):
            self._end(self._job.plan)

    def lose_sight(self, problem: str) -> None:
        """Perception has failed since its last Scene, which may therefore be wrong.

        Empty: it is over.
        """
        self._problem = problem

    def plan(self, instruction: str, now: float) -> Plan:
        """The answer alone; nothing is sent."""
        trouble = self.trouble(now)
        plan = self._planner.plan(None if trouble else self._scene, instruction)
        return replace(plan, message=trouble) if plan.status is Status.NO_SCENE else plan

    def follow(self, instruction: str, now: float) -> tuple[Plan, Order | None]:
        plan = self.plan(instruction, now)
        if plan.status is Status.CANCELLED:
            self.cancel("Stopped by a later instruction.")
        elif self._job and self._job.taken_up:
            busy = Refusal(
                Status.BUSY,
                f'The arm is at work on "{self._job.plan.message}". Wait, or say "stop".',
            )
            return plan.refused(busy), None
        if not plan.ok:
            return plan, None
        self.cancel("A later instruction replaced it.")
        assert self._scene is not None
        order = _order_of(plan, self._scene, self._settings.tool_offset)
        self._job = _Job(plan, order, now + self._settings.move_timeout)
        if self._outlet:
            self._outlet.send(order)
        return plan, order

    def report(self, order_id: str, status: str, message: str, now: float) -> None:
        """A controller's started, done or failed. One about an earlier order changes nothing."""
        job = self._job
        if job is None or job.order.id != order_id:
            return
        job.taken_up = True
        if status == "failed":
            self._fail(f"The controller failed: {message or 'it gave no reason'}. Check the arm.")
        elif status == "done":
            job.reported_done, job.deadline = True, now + _TIME_TO_SEE

    def cancel(self, why: str) -> None:
        if self._job:
            self._end(self._job.plan.refused(Refusal(Status.CANCELLED, why)))

    def tick(self, now: float) -> None:
        if self._job is None or now < self._job.deadline:
            return
        name = self._job.order.block.name
        if self._job.reported_done:
            self._fail(
                f"The controller is done, but {name} is not seen at its target. Check the table."
            )
        else:
            seconds = self._settings.move_timeout
            self._fail(
                f"{name} was not moved within move_timeout ({seconds:g} s). Check the controller."
            )

    @property
    def progress(self) -> tuple[float, str]:
        """Of the move under way, from 0 to 1 and in words."""
        if self._job and self._job.reported_done:
            return 0.9, "waiting for the camera to see it"
        return (0.3, "the arm is at work") if self._job and self._job.taken_up else (0.0, "sent")

    def trouble(self, now: float) -> str:
        """Why there is no Scene to plan on, or nothing."""
        if self._problem:
            return f"There is no usable Scene: {self._problem}"
        if self._scene is None:
            return "There is no Scene yet. Check that the camera and the perception node run."
        # After a jump back in time, a Scene from the future is stale too.
        age = abs(now - self._seen_at)
        if age > self._settings.stale_after:
            return (
                f"The Scene is stale: it is {age:.1f} s old, and stale_after is "
                f"{self._settings.stale_after:g} s. Check that the camera still runs."
            )
        return ""

    def _fail(self, why: str) -> None:
        assert self._job is not None
        self._end(self._job.plan.refused(Refusal(Status.FAILED, why)))

    def _end(self, outcome: Plan) -> None:
        job, self._job = self._job, None
        if job and self._outlet:
            if not outcome.ok:
                self._outlet.withdraw(job.order)
            self._outlet.finish(job.order, outcome)


def _order_of(plan: Plan, scene: Scene, tool_offset: tuple[float, float, float]) -> Order:
    (move,) = plan.moves
    block = scene.block(move.block)
    assert block is not None
    pick, target = tool_poses(move, plan.table, tool_offset)
    return Order(
        uuid.uuid4().hex, plan.frame_id, block, pick, target, waypoints_of(move, scene, tool_offset)
    )


def _has_arrived(job: _Job, scene: Scene) -> bool:
    # A controller that has reported its start may still be holding the block.
    if job.taken_up and not job.reported_done:
        return False
    (move,) = job.plan.moves
    block = scene.block(move.block)
    if block is None or block.inferred:
        return False
    # The table frame may have been found anew since, so places are compared in the output frame.
    place = scene.table.apply(block.position)
    start, target = job.plan.table.apply([move.start, move.to])
    return math.dist(place, target) < min(_ARRIVED * block.size, math.dist(place, start))
