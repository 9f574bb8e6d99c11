"""The Mover for a joint trajectory controller. It sends a leg at a time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ros_blocks.execution.mover import Controller, Errand, Grip, Stuck
from ros_blocks.execution.watch import Thing, Watch
from ros_blocks.io.settings import Settings
from ros_blocks.motion.arm.arm import described_arm
from ros_blocks.motion.arm.errands import Errands, Step
from ros_blocks.motion.arm.handling import Handling
from ros_blocks.motion.arm.surroundings import box_of
from ros_blocks.motion.arm.timing import Leg
from ros_blocks.motion.waypoints import Route, Waypoint
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Refusal
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block, Obstacle, Scene
from ros_blocks.world.shapes import Shape

# Seconds: an arm that gets no further for this long is stuck.
_PATIENCE = 3.0
# In radians: a joint that moves less has not moved, and one this far off has been moved by others.
_STILL, _ASTRAY = 1e-3, 0.15
# In metres: how much higher than measured a support may be.
_TOUCH = 0.004
# In radians, between the poses that stand for a leg.
_SPACING = 0.05


class JointMover:
    def __init__(self, controller: Controller, settings: Settings) -> None:
        self._controller, self._arm = controller, described_arm(settings)
        self._settings = settings

    def as_commanded(self, tool: Pose, shape: Shape) -> Pose:
        gripper, settings = self._arm.gripper, self._settings
        centre = (
            tool @ gripper.frame @ Pose(gripper.hold(*shape.extent[1:], settings.clearance).held)
        )
        return centre @ Pose(settings.tool_offset).inverse()

    def motion(self, tool: Pose, errand: Errand, grip: Grip) -> JointMotion:
        if (joints := self._controller.joints()) is None:
            raise InputError("the joint states are stale")
        if not all(point.pose.is_valid for point in errand.route):
            raise InputError("a waypoint is no valid pose")
        robot = replace(self._arm.fitted(errand.settings.robot), joints=tuple(joints))
        scene = _real_things_in(errand.scene) if errand.scene else _bare_table(tool, errand)
        try:
            errands = Errands(self._arm, scene, robot, errand.shape, errand.carries)
            steps = errands.steps(errand.route, errand.then_rest)
        except Refusal as refusal:
            raise InputError(str(refusal)) from refusal
        handling = Handling(
            self._arm, Block(0, "", 0, (0, 0, 0)).shaped(errand.shape), (), scene, robot
        )
        return JointMotion(self._controller, handling, steps, errand, grip)


def _real_things_in(scene: Scene) -> Scene:
    """Without the obstacles that are only half-hidden blocks."""
    news = Watch(replace(scene, obstacles=())).news(scene)
    obstacles = tuple(one for one in news if isinstance(one, Obstacle))
    return replace(scene, obstacles=Scene(obstacles=obstacles).in_table(scene.table).obstacles)


def _bare_table(tool: Pose, errand: Errand) -> Scene:
    """Calibration has no Scene yet. The table is then beneath the lowest place that it names."""
    poses = [point.pose for point in errand.route] or [tool]
    lowest = min(pose.apply(errand.settings.tool_offset)[2] for pose in poses)
    return Scene(table=Pose((0, 0, lowest - errand.shape.extent[2] / 2 if errand.route else 0)))


class JointMotion:
    def __init__(
        self,
        controller: Controller,
        handling: Handling,
        steps: Sequence[Step],
        errand: Errand,
        grip: Grip,
    ) -> None:
        self._controller, self._handling, self._grip = controller, handling, grip
        self._settings, self._closed = errand.settings, errand.closed
        self._steps = deque((step, self._waypoints(step)) for step in steps)
        self._is_sent = False
        self._gripping_until = -math.inf
        self._now = self._moved_at = 0.0
        self._last = steps[0].leg[0]

    @property
    def done(self) -> bool:
        return not self._steps and self._now >= self._gripping_until

    @property
    def is_open(self) -> bool:
        return self._closed is False and self._now >= self._gripping_until

    @property
    def is_closed(self) -> bool:
        return self._closed is True and self._now >= self._gripping_until

    @property
    def ahead(self) -> Route:
        return tuple(point for _, points in self._steps for point in points)

    def tick(self, now: float, tool: Pose) -> None:
        self._now, joints = now, self._controller.joints()
        if now < self._gripping_until or not self._steps or joints is None:
            return
        step, (*_, end) = self._steps[0]
        if not self._is_sent or np.abs(joints - self._last).max() > _STILL:
            self._last, self._moved_at = joints, now
        if not self._is_sent and self._send(step, joints):
            return
        outcome = self._controller.outcome() if self._is_sent else ""
        lag = math.dist(tool.position, end.pose.position)
        within = self._settings.arm_tolerance * (1 if step.name in ("grasp", "hover") else 2)
        if outcome == "" and lag <= max(within, _TOUCH * (step.name in ("lower", "release"))):
            self._arrive(step, end)
        elif outcome and step.name != "lower":
            raise InputError(f"the controller failed: {outcome}")
        elif outcome or now - self._moved_at > _PATIENCE or not self._is_sent:
            raise Stuck(step.name, lag)

    def halt(self, tool: Pose | None) -> None:
        if self._is_sent:
            self._controller.cancel()
        self._is_sent = False

    def keep_still(self) -> None:
        """A trajectory controller holds its place by itself."""

    def hits(self, things: Sequence[Thing], margin: float) -> list[Thing]:
        joints, collider = self._controller.joints(), self._handling.arm.collider
        # The legs were planned round all that was there.
        if not things or margin < 0 or joints is None:
            return []
        collider.set_boxes([box_of(thing, Pose()) for thing in things])
        for number, (step, _) in enumerate(self._steps):
            self._handling.set_hand(step.carries)
            leg = step.leg if number else _rest_of(step.leg, joints)
            for start, end in pairwise(leg):
                if (near := collider.first_within(start, end, margin)) is not None:
                    thing = collider.nearest(near)[1]
                    return [one for one in things if one is thing]
        return []

    def _send(self, step: Step, joints: np.ndarray) -> bool:
        """False if it has no way to go."""
        leg = _rest_of(step.leg, joints)
        if np.abs(np.ptp(step.leg, axis=0)).max() < _STILL:
            return False
        self._controller.follow(self._handling.timing.segment(step.name, [leg], step.carries))
        self._is_sent = True
        return True

    def _arrive(self, step: Step, end: Waypoint) -> None:
        self._steps.popleft()
        self._is_sent = False
        if step.gripper_closed is not self._closed:
            self._grip(end, self.ahead)
            self._closed = step.gripper_closed
            self._gripping_until = self._now + self._settings.gripper_time

    def _waypoints(self, step: Step) -> list[Waypoint]:
        """As a Cartesian controller would have been sent them. A straight line needs only one."""
        handling, leg = self._handling, step.leg
        count = 1 if leg[2:] else 1 + int(np.abs(leg[1] - leg[0]).max() / _SPACING)
        to_commanded = handling.in_tool @ Pose(self._settings.tool_offset).inverse()
        return [
            Waypoint(
                step.name,
                handling.arm.kinematics.forward(joints) @ to_commanded,
                step.gripper_closed,
            )
            for joints in np.linspace(leg[-1], leg[0], count, endpoint=False)[::-1]
        ]


def _rest_of(leg: Leg, joints: np.ndarray) -> Leg:
    """From where the arm is, which must be on it."""
    starts, ways = np.array(leg[:-1]), np.diff(leg, axis=0)
    shares = ((joints - starts) * ways).sum(1) / ((ways**2).sum(1) + 1e-12)
    apart = np.abs(starts + shares.clip(0, 1)[:, None] * ways - joints).max(1)
    if apart.min() > _ASTRAY:
        raise InputError("the arm has left its path; something else may be moving it")
    return [joints, *leg[int(apart.argmin()) + 1 :]]
