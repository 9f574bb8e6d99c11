"""Carries out orders one at a time, and holds still whenever there is a reason to."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ros_blocks.arm.memory import recall, remember
from ros_blocks.arm.motion import Hardware, Motion, Stuck
from ros_blocks.errors import InputError
from ros_blocks.follower.tool import (
    ABORTED,
    DONE,
    FAILED,
    STARTED,
    Order,
    Route,
    Waypoint,
    pose_at,
    tool_pose,
)
from ros_blocks.settings import Settings
from ros_blocks.world.pose import Pose
from ros_blocks.world.robot import along

PERIOD = 0.02
"""Seconds between ticks."""
# Seconds for which a held pose is sent again, in case one message is lost.
_HOLD_TIME = 0.5
Report = Callable[[str, str, str], None]
"""Takes an order's id, a status and a message."""


class Driver:
    """After each order the arm goes back to rest, so that the camera sees the table."""

    def __init__(
        self, settings: Settings, hardware: Hardware, report: Report, memory: Path | None = None
    ) -> None:
        """`memory` is a file in which to keep what a restart must not lose."""
        self.settings, self._hardware, self._report = settings, hardware, report
        self._motion: Motion | None = None
        self._order: Order | None = None
        self._ending = DONE, ""
        self._tool: Pose | None = None
        self._held: Pose | None = None
        self._held_until = self._now = 0.0
        self._closed: bool | None = None
        self._last_route: Route = ()
        self._memory, self._recalled = memory, recall(memory) if memory else ()
        self._taken: deque[str] = deque(maxlen=1000)
        self._lost = f"TF has no fresh pose of {settings.tool_frame} in {settings.target_frame}"
        self.trouble = self._lost
        """Why it must not move now, or nothing."""
        self.held_because = ""
        """Why the last motion was cut short, or nothing."""
        self._rest = None
        if settings.rest_position:
            x, y, z = settings.rest_position
            self._rest = tool_pose((x, y, z), 0, settings.tool_offset)

    @property
    def moving(self) -> bool:
        return self._motion is not None

    @property
    def busy(self) -> bool:
        """Whether it has poses to send."""
        return self.moving or (
            self._held is not None and 0 < self._held_until - self._now <= _HOLD_TIME
        )

    def take(self, order: Order) -> None:
        if order.id in self._taken:
            return
        self._taken.append(order.id)
        self.hold("another move came")
        try:
            if order.frame_id.lstrip("/") != self.settings.target_frame.lstrip("/"):
                raise InputError(f"the move is in {order.frame_id}, which is not target_frame")
            if order.goes_on:
                if not self._closed or self.held_because:
                    raise InputError("the pick that this put belongs to was not finished")
                self.go(order.waypoints)
                self._ending, self._last_route = (DONE, ""), (*self._last_route, *order.waypoints)
                if self._memory:
                    remember(self._memory, self._last_route)
            elif self._closed:
                # The table will not be as the move was planned for, so it is to be planned again.
                self.park()
                self._ending = FAILED, "it first put back the block that it held"
            else:
                only_picks = bool(order.waypoints) and order.waypoints[-1].gripper_closed
                self.go(order.waypoints, then_rest=not only_picks)
                self._ending, self._last_route = (DONE, ""), order.waypoints
        except InputError as error:
            self._report(order.id, ABORTED, str(error))
            return
        self._order = order
        self._report(order.id, STARTED, "")

    def withdraw(self, order_id: str) -> None:
        self._taken.append(order_id)
        if self._order and self._order.id == order_id:
            self.hold("it was withdrawn", reports=False)

    def park(self) -> None:
        """Puts back the block that it holds, if any, and goes to rest."""
        route: list[Waypoint] = []
        if self._closed and self._last_route:
            above, pick = (pose_at(self._last_route, name) for name in ("approach", "grasp"))
            route = [
                Waypoint("carry", above, True),
                Waypoint("release", pick, False),
                Waypoint("retreat", above, False),
            ]
        self.go(route)

    def go(self, route: Sequence[Waypoint], then_rest: bool = True) -> None:
        """Rises, crosses over to the route, and follows it. Raises InputError if it must not."""
        tool = self._tool
        if tool is None or self.trouble:
            raise InputError(self.trouble)
        rest = self._rest = self._rest or tool
        highest = max((point.pose.position[2] for point in self._last_route), default=0)
        first = route[0].pose if route else _at_height(rest, max(highest, rest.position[2]))
        closed = bool(self._closed)
        height = max(tool.position[2], first.position[2])
        whole = [
            Waypoint("rise", _at_height(tool, height), closed),
            Waypoint("cross", _at_height(first, height), closed),
            *route,
        ]
        if then_rest:
            height = max(whole[-1].pose.position[2], rest.position[2])
            whole += [
                replace(whole[-1], name="rise", pose=_at_height(whole[-1].pose, height)),
                replace(whole[-1], name="cross", pose=_at_height(rest, height)),
                replace(whole[-1], name="rest", pose=rest),
            ]
        self._check([tool, *(point.pose for point in whole)])
        self.held_because = ""
        self._motion = Motion(tool, whole, self._closed, self._hardware, self.settings)

    def hold(self, why: str, reports: bool = True) -> None:
        """Stops where it is, and keeps the gripper as it is. A stop that the planner has heard too
        needs no report."""
        self._order = self._order if reports else None
        motion, self._motion = self._motion, None
        if motion:
            # A Cartesian controller would otherwise go on to the last pose that it was sent.
            self._held = motion.stopping_pose(self._tool or motion.setpoint)
            self._held_until = self._now + _HOLD_TIME
            self._hardware.aim(self._held)
            self.held_because = why
        self._finish(ABORTED, why)

    def tick(self, now: float, tool: Pose | None, trouble: str = "") -> None:
        """`tool` is None if TF is lost. `trouble` is any other reason not to move."""
        self._now, self._tool = now, tool
        self.trouble = trouble if tool else self._lost
        if tool and self._recalled:
            self._resume(tool)
        if self._motion and self.trouble:
            self.hold(self.trouble)
        elif self._motion and tool:
            try:
                self._motion.tick(now, tool)
            except Stuck as error:
                self._back_off(error)
                return
            if self._memory and self._closed != self._motion.closed:
                remember(self._memory, self._last_route if self._motion.closed else ())
            self._closed = self._motion.closed
            if self._motion.done:
                self._motion = None
                self._finish(*self._ending)
        elif self._held and self.busy:
            self._hardware.aim(self._held)

    def _resume(self, tool: Pose) -> None:
        """An arm that is still on the way of its last move still holds that block."""
        route, self._recalled = self._recalled, ()
        way = along(route[0].pose.position, *(waypoint.pose.position for waypoint in route))
        if min(math.dist(tool.position, point) for point in way) < 0.02:
            self._closed, self._last_route, self.held_because = True, route, "it was restarted"

    def _back_off(self, stuck: Stuck) -> None:
        """Something at the place, such as the block itself if it fell, is no reason to give up."""
        if stuck.waypoint == "lower" and self._order:
            with suppress(InputError):
                self.park()
                self._ending = FAILED, f"{stuck}, so it went back"
                return
        self.hold(str(stuck))

    def _finish(self, status: str, message: str) -> None:
        order, self._order = self._order, None
        if order:
            self._report(order.id, status, message)

    def _check(self, poses: Sequence[Pose]) -> None:
        """The planner has checked the move, but not the way to it, and anyone may publish one."""
        robot = self.settings.robot
        if not all(pose.is_valid for pose in poses):
            raise InputError("a waypoint is no valid pose")
        # Wherever the arm is now, it may leave.
        path = along(*(pose.position for pose in poses[1:]))
        fingers = along(*(pose.apply(robot.tool_offset) for pose in poses[1:]))
        if not robot.reaches(path):
            raise InputError("the way from or to the rest pose leaves reach; set rest_position")
        if zone := robot.zone_entered(fingers, robot.gripper_opening / 2):
            raise InputError(f"the way crosses keep_out zone {zone}; set a higher rest_position")


def _at_height(pose: Pose, height: float) -> Pose:
    return replace(pose, position=(*pose.position[:2], height))
