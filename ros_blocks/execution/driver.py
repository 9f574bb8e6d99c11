"""Carries out commands one at a time, and holds still whenever there is a reason to."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from ros_blocks.execution.arm_state import recall, remember
from ros_blocks.execution.commands import ABORTED, DONE, FAILED, STARTED, MoveCommand
from ros_blocks.execution.streaming import Hardware, Motion, Stuck
from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import Route, Waypoint, pose_at, tool_pose
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose
from ros_blocks.world.robot import along

PERIOD = 0.02
"""Seconds between ticks."""
# Seconds for which a held pose is sent again, in case one message is lost.
_HOLD_TIME = 0.5
# In metres: a tool this near where a block stands may let go of it, and one this near the way
# that was stored has not been moved by anyone else.
_STANDING, _ON_THE_WAY = 0.004, 0.02
Report = Callable[[str, str, str], None]
"""Takes a command's id, a status and a message."""


class Driver:
    """After each command the arm goes back to rest, so that the camera sees the table.

    While it may hold a block, it follows only that block's own move, or sets it down.
    """

    def __init__(
        self, settings: Settings, hardware: Hardware, report: Report, memory: Path | None = None
    ) -> None:
        """`memory` is a file in which to keep what a restart must not lose."""
        self.settings, self._hardware, self._report = settings, hardware, report
        self._motion: Motion | None = None
        self._command: MoveCommand | None = None
        self._ending = DONE, ""
        self._tool: Pose | None = None
        self._held: Pose | None = None
        self._held_until = self._now = 0.0
        self._closed: bool | None = None
        self._route: Route = ()
        """Of the motion under way, or the last one."""
        self._carried: Route | None = None
        """Since before the fingers closed. Empty: they hold nothing. None: not yet recalled."""
        self._memory = memory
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

    def take(self, command: MoveCommand) -> None:
        if command.id in self._taken:
            return
        self._taken.append(command.id)
        self.hold("another move came")
        self._ending = DONE, ""
        try:
            if command.frame_id.lstrip("/") != self.settings.target_frame.lstrip("/"):
                raise InputError(f"the move is in {command.frame_id}, which is not target_frame")
            if command.goes_on:
                if not self._closed or self.held_because:
                    raise InputError("the pick that this put belongs to was not finished")
                self._start(command.waypoints, then_rest=True)
            elif self._carrying():
                self._check_is_on_its_way()
                self.park()
                # The table will not be as a move was planned for, so that is to be planned again.
                if command.waypoints:
                    self._ending = FAILED, "it first put back the block that it held"
            else:
                self.go(command.waypoints, then_rest=not command.ends_closed)
        except InputError as error:
            self._report(command.id, ABORTED, str(error))
            return
        self._command = command
        self._report(command.id, STARTED, "")

    def withdraw(self, command_id: str) -> None:
        self._taken.append(command_id)
        if self._command and self._command.id == command_id:
            self.hold("it was withdrawn", reports=False)

    def park(self) -> None:
        """Sets down the block that it holds, if any, and goes to rest."""
        self._start(self._set_down() if self._carrying() else (), then_rest=True)

    def go(self, route: Sequence[Waypoint], then_rest: bool = True) -> None:
        """Rises, crosses over to the route, and follows it. Raises InputError if it must not."""
        if self._carrying():
            raise InputError(f"the arm may still hold a block; {self._remedy}")
        if self._memory and any(waypoint.gripper_closed for waypoint in route):
            # A disk that fails is found now, and not with the fingers round a block.
            remember(self._memory.with_suffix(".trial"), tuple(route))
            remember(self._memory.with_suffix(".trial"), ())
        self._start(route, then_rest)

    def hold(self, why: str, reports: bool = True) -> None:
        """Stops where it is, and keeps the gripper as it is. A stop that the planner has heard too
        needs no report."""
        self._command = self._command if reports else None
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
        if self._motion and self.trouble:
            self.hold(self.trouble)
        elif self._motion and tool:
            try:
                self._motion.tick(now, tool)
            except Stuck as error:
                self._back_off(error)
                return
            except InputError as error:
                self.hold(str(error))
                return
            if self._carried and self._motion.is_open:
                self._carried = ()
                # A file that stays only costs the next start a needless putting back.
                with suppress(InputError):
                    self._store(())
            if self._motion.done:
                self._motion = None
                self._finish(*self._ending)
        elif self._held and self.busy:
            self._hardware.aim(self._held)

    @property
    def _remedy(self) -> str:
        return (
            "call the arm node's park service to set it down where it was picked up, or empty the "
            f"gripper by hand, delete {self._memory} and restart"
        )

    def _carrying(self) -> Route:
        if self._carried is None:
            self._carried = recall(self._memory) if self._memory else ()
            if self._carried:
                self._closed, self.held_because = True, "it was restarted"
        return self._carried

    def _store(self, carried: Route) -> None:
        if self._memory:
            remember(self._memory, carried)
        self._carried = carried

    def _check_is_on_its_way(self) -> None:
        corners = [waypoint.pose.position for waypoint in self._carrying()]
        tool = self._tool.position if self._tool else corners[0]
        if min(math.dist(tool, point) for point in along(*corners)) > _ON_THE_WAY:
            raise InputError(f"the arm may hold a block, and has been moved since; {self._remedy}")

    def _set_down(self) -> Route:
        """Where it already stands on something, or else where it was picked up."""
        carried, tool = self._carrying(), self._tool or Pose()
        above, pick = (pose_at(carried, name) for name in ("approach", "grasp"))
        for end in (point.pose for point in carried if point.name in ("grasp", "release")):
            if math.dist(end.position, tool.position) < _STANDING:
                clear = _at_height(tool, above.position[2])
                return Waypoint("release", tool, False), Waypoint("retreat", clear, False)
        return (
            Waypoint("carry", above, True),
            Waypoint("release", pick, False),
            Waypoint("retreat", above, False),
        )

    def _start(self, route: Sequence[Waypoint], then_rest: bool) -> None:
        tool = self._tool
        if tool is None or self.trouble:
            raise InputError(self.trouble)
        rest = self._rest = self._rest or tool
        highest = max((point.pose.position[2] for point in self._route), default=0)
        first = route[0].pose if route else _at_height(rest, max(highest, rest.position[2]))
        carried, height = self._carrying(), max(tool.position[2], first.position[2])
        whole = [
            Waypoint("rise", _at_height(tool, height), bool(carried)),
            Waypoint("cross", _at_height(first, height), bool(carried)),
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
        if carried:
            self._carried = (*carried, Waypoint("rise", tool, True), *whole[: 2 + len(route)])
            # The file that is there already keeps the block safe, if less handily.
            with suppress(InputError):
                self._store(self._carried)
        self.held_because, self._route = "", tuple(route) or self._route
        closed = True if carried else self._closed
        self._motion = Motion(tool, whole, closed, self._hardware.aim, self._grip, self.settings)

    def _grip(self, waypoint: Waypoint, onward: Sequence[Waypoint]) -> None:
        if waypoint.gripper_closed:
            above = _at_height(waypoint.pose, self._route[0].pose.position[2])
            pick = Waypoint("approach", above, False), replace(waypoint, name="grasp")
            holding = sum(1 for _ in takewhile(lambda one: one.gripper_closed, onward))
            self._store((*pick, *onward[: holding + 2]))
        self._closed = waypoint.gripper_closed
        self._hardware.grip(waypoint.gripper_closed)

    def _back_off(self, stuck: Stuck) -> None:
        """Something at the place, such as the block itself if it fell, is no reason to give up."""
        if stuck.waypoint == "lower" and self._command:
            with suppress(InputError):
                self.park()
                self._ending = FAILED, f"{stuck}, so it went back"
                return
        self.hold(str(stuck))

    def _finish(self, status: str, message: str) -> None:
        command, self._command = self._command, None
        if command:
            self._report(command.id, status, message)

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
