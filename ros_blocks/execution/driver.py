"""Carries out commands one at a time, and holds still whenever there is a reason to."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from ros_blocks.execution.arm_state import recall, remember, size_in
from ros_blocks.execution.commands import ABORTED, DONE, FAILED, STARTED, MoveCommand
from ros_blocks.execution.mover import Controller, Errand, Motion, Mover, Stuck
from ros_blocks.execution.streaming import Hardware, PoseStream
from ros_blocks.execution.watch import Thing, Watch
from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import Route, Waypoint, at_height, pose_at, yaw_of
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose, Vector, vector
from ros_blocks.world.robot import USUAL_BLOCK, along
from ros_blocks.world.scene import Scene
from ros_blocks.world.shapes import Shape

PERIOD = 0.02
"""Seconds between ticks."""
# Seconds for which a held pose is sent again, in case one message is lost.
_HOLD_TIME = 0.5
# In metres: a tool this near where a block stands may let go of it, and one this near the way
# that was stored has not been moved by anyone else.
_STANDING, _ON_THE_WAY = 0.004, 0.02
# Seconds for which the arm waits for its way to clear, before it goes back.
_PATIENCE = 2.0
# In metres: how far the arm keeps from what is new, and how far noise may put it into the rest.
_WARY, _NOISE = 0.01, -0.003
# At each waypoint, how many levels down the block is that must not have moved.
_RELIED_ON = {"grasp": (0, "the block"), "lower": (1, "what the block goes on")}
Report = Callable[[str, str, str], None]
"""Takes a command's id, a status and a message."""


class Driver:
    """After each command the arm goes back to rest, so that the camera sees the table.

    While it may hold a block, it follows only that block's own move, or sets it down.
    """

    def __init__(
        self,
        settings: Settings,
        hardware: Hardware | Controller,
        report: Report,
        memory: Path | None = None,
    ) -> None:
        """The hardware is a Controller if there is an `arm_action`.

        `memory` is a file in which to keep what a restart must not lose.
        """
        self.settings, self._hardware, self._report = settings, hardware, report
        self._mover: Mover = _mover_for(hardware, settings)
        self._motion: Motion | None = None
        self._scene: Scene | None = None
        self._watch, self._has_watched = Watch(None), False
        self._shape = Shape.cube(max(settings.known_sizes, default=USUAL_BLOCK))
        self._in_the_way, self._waiting_since, self._has_turned_back = "", 0.0, False
        self._command: MoveCommand | None = None
        self._ending = DONE, ""
        self._tool: Pose | None = None
        self._halted: Motion | None = None
        self._held_until = self._now = 0.0
        self._closed: bool | None = None
        self._route: Route = ()
        """Of the motion under way, or the last one."""
        self._carried: Route | None = None
        """Since before the fingers closed. Empty: they hold nothing. None: not yet recalled."""
        self._memory = memory
        self._taken: deque[str] = deque(maxlen=1000)
        self._lost = lost_tool(settings)
        self.trouble = self._lost
        """Why it must not move now, or nothing."""
        self.held_because = ""
        """Why the last motion was cut short, or nothing."""

    @property
    def moving(self) -> bool:
        return self._motion is not None

    @property
    def busy(self) -> bool:
        """Whether it has poses to send."""
        return self.moving or (
            self._halted is not None and 0 < self._held_until - self._now <= _HOLD_TIME
        )

    @property
    def may_hold(self) -> bool:
        try:
            return bool(self._carrying())
        except InputError:
            # The next move is refused, with the reason.
            return False

    def as_commanded(self, tool: Pose) -> Pose:
        return self._mover.as_commanded(tool, self._shape)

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
                self._shape = self._shape_of(command)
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
        self._has_turned_back = False
        self._start(self._set_down() if self._carrying() else (), then_rest=True)

    def go(self, route: Sequence[Waypoint], then_rest: bool = True) -> None:
        """Rises, crosses over to the route, and follows it. Raises InputError if it must not."""
        if self._carrying():
            raise InputError(f"the arm may still hold a block; {self._remedy}")
        if self._memory and any(waypoint.gripper_closed for waypoint in route):
            # A disk that fails is found now, and not with the fingers round a block.
            remember(self._memory.with_suffix(".trial"), tuple(route))
            remember(self._memory.with_suffix(".trial"), ())
        motion, self._has_turned_back = self._start(route, then_rest), False
        self._watch = Watch(self._scene)
        grasp = next((self._centre(point) for point in route if point.name == "grasp"), None)
        self._watch.distrust(lambda things: motion.hits(things, _NOISE), grasp)

    def see(self, scene: Scene) -> None:
        """Halts if the rest of the motion is no longer clear, and goes on once it is again."""
        self._scene, motion, was = scene, self._motion, self._in_the_way
        self._in_the_way = self._danger(motion, scene) if motion else ""
        if motion and self._in_the_way and not was:
            motion.halt(self._tool)
            self._waiting_since = self._now

    def _danger(self, motion: Motion, scene: Scene) -> str:
        if motion.hits(self._watch.news(scene), _WARY):
            return "something has come in its way"
        for point in (point for point in motion.ahead if point.name in _RELIED_ON):
            levels, what = _RELIED_ON[point.name]
            x, y, z = self._centre(point)
            if self._watch.has_moved(scene, (x, y, z - levels * self._size), self._size):
                return f"{what} has moved"
        return ""

    def _centre(self, waypoint: Waypoint) -> Vector:
        return vector(waypoint.pose.apply(self.settings.tool_offset))

    def hold(self, why: str, reports: bool = True) -> None:
        """Stops where it is, and keeps the gripper as it is. A stop that the planner has heard too
        needs no report."""
        self._command = self._command if reports else None
        motion, self._motion = self._motion, None
        if motion:
            motion.halt(self._tool)
            self._halted, self._held_until = motion, self._now + _HOLD_TIME
            self.held_because = why
        self._finish(ABORTED, why)

    def tick(
        self, now: float, tool: Pose | None, trouble: str = "", is_empty: bool = False
    ) -> None:
        """`tool` is None if it is lost. `trouble` is any other reason not to move.

        `is_empty` says that the fingers are known to have met.
        """
        self._now = now
        self._tool = tool = tool and self.as_commanded(tool)
        self.trouble = trouble if tool else self._lost
        if self._motion and self.trouble:
            self.hold(self.trouble)
        elif self._motion and self._carried and self._motion.is_closed and is_empty:
            self._forget_the_block()
            self._turn_back("the fingers closed on nothing", has_failed=True)
        elif self._motion and self._in_the_way:
            self._motion.keep_still()
            if now - self._waiting_since > _PATIENCE:
                self._turn_back(self._in_the_way)
        elif self._motion and tool:
            try:
                self._motion.tick(now, tool)
            except Stuck as error:
                # What is at the place, such as the block if it fell, is no reason to give up.
                (self._turn_back if error.waypoint == "lower" else self.hold)(str(error))
                return
            except InputError as error:
                self.hold(str(error))
                return
            if self._carried and self._motion.is_open:
                self._forget_the_block()
            if self._motion.done:
                self._motion = None
                self._finish(*self._ending)
        elif self._halted and self.busy:
            self._halted.keep_still()

    def _shape_of(self, command: MoveCommand) -> Shape:
        """A move says only how high its block is."""
        block = self._scene.block(command.block) if self._scene else None
        if block and block.extent and math.isclose(block.size, command.block_size):
            return block.form
        return Shape.cube(command.block_size or self._size)

    @property
    def _size(self) -> float:
        return self._shape.extent[2]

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
                self._shape = Shape.cube((self._memory and size_in(self._memory)) or self._size)
        return self._carried

    def _store(self, carried: Route) -> None:
        if self._memory:
            remember(self._memory, carried, self._size)
        self._carried = carried

    def _forget_the_block(self) -> None:
        self._carried = ()
        # A file that stays only costs the next start a needless putting back.
        with suppress(InputError):
            self._store(())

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
                clear = at_height(tool, above.position[2])
                return Waypoint("release", tool, False), Waypoint("retreat", clear, False)
        return (
            Waypoint("carry", above, True),
            Waypoint("release", pick, False),
            Waypoint("retreat", above, False),
        )

    def _start(self, route: Sequence[Waypoint], then_rest: bool) -> Motion:
        tool = self._tool
        if tool is None or self.trouble:
            raise InputError(self.trouble)
        carried = self._carrying()
        closed = True if carried else self._closed
        errand = Errand(
            tuple(route), then_rest, closed, bool(carried), self._shape, self._scene, self.settings
        )
        motion = self._mover.motion(tool, errand, self._grip)
        if carried:
            self._carried = (*carried, Waypoint("rise", tool, True), *_until_let_go(motion.ahead))
            # The file that is there already keeps the block safe, if less handily.
            with suppress(InputError):
                self._store(self._carried)
            if not self._has_watched:
                self._watch_anew(motion, self._centre(Waypoint("rise", tool, True)))
        elif not route:
            self._watch = Watch(self._scene)
        self._has_watched = True
        self.held_because, self._route = "", tuple(route) or self._route
        self._motion, self._halted, self._in_the_way = motion, None, ""
        return motion

    def _watch_anew(self, motion: Motion, held: Vector) -> None:
        """After a restart, all that is in view would be news, the block and its neighbours too."""

        def hits(things: Sequence[Thing]) -> list[Thing]:
            hit = motion.hits(things, _NOISE)
            return [one for one in hit if math.dist(one.position, held) > self._size / 2]

        self._watch = Watch(self._scene)
        self._watch.distrust(hits, None)

    def _grip(self, waypoint: Waypoint, onward: Sequence[Waypoint]) -> None:
        if waypoint.gripper_closed:
            above = at_height(waypoint.pose, self._route[0].pose.position[2])
            pick = Waypoint("approach", above, False), replace(waypoint, name="grasp")
            self._store((*pick, *_until_let_go(onward)))
        elif self._carried:
            self._watch.let_go(self._centre(waypoint), yaw_of(waypoint.pose), self._shape)
        self._closed = waypoint.gripper_closed
        self._hardware.grip(waypoint.gripper_closed)

    def _turn_back(self, why: str, has_failed: bool = False) -> None:
        """Once only. The move is then planned again, on what the camera sees."""
        assert self._motion
        is_made = not has_failed and not any(
            point.name in _RELIED_ON for point in self._motion.ahead
        )
        self._motion.halt(self._tool)
        if has_failed or not self._has_turned_back:
            with suppress(InputError):
                self.park()
                self._has_turned_back = True
                self._ending = self._ending if is_made else (FAILED, f"{why}, so it went back")
                return
        self.hold(why)

    def _finish(self, status: str, message: str) -> None:
        command, self._command = self._command, None
        if command:
            self._report(command.id, status, message)


def lost_tool(settings: Settings) -> str:
    if settings.arm_action:
        return f"{settings.joint_states} has no fresh state of each of the arm's joints"
    return f"TF has no fresh pose of {settings.tool_frame} in {settings.target_frame}"


def _mover_for(hardware: Any, settings: Settings) -> Mover:
    if not settings.arm_action:
        return PoseStream(hardware, settings)
    # Imported late, since MuJoCo and trimesh take a second.
    from ros_blocks.execution.trajectories import JointMover

    return JointMover(hardware, settings)


def _until_let_go(route: Sequence[Waypoint]) -> Sequence[Waypoint]:
    """With the release, and the way up from it."""
    return route[: sum(1 for _ in takewhile(lambda one: one.gripper_closed, route)) + 2]
