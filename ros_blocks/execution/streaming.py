"""Turns waypoints into a stream of poses that keeps to the speed limits."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress, product
from typing import Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from ros_blocks.execution.mover import Errand, Grip, Stuck
from ros_blocks.execution.watch import Thing, highest_near
from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import Route, Waypoint, at_height, tool_pose, yaw_of
from ros_blocks.world.errors import InputError
from ros_blocks.world.footprint import Footprints, axes_of
from ros_blocks.world.pose import Pose, Vector, vector
from ros_blocks.world.robot import HAND_ROOM, Part, Robot, along
from ros_blocks.world.shapes import Shape

# Seconds from rest to full speed.
_RAMP = 0.25
# The stream waits for an arm that is further behind than this, in metres.
_MOST_LEAD = 0.03
# Seconds: an arm that gets no further for this long is stuck, and a longer tick is a hiccup.
_PATIENCE, _LONGEST_TICK = 3.0, 0.1
# A turn counts as the arc that it makes at this radius, in metres.
_RADIUS = 0.05
# A support may be a little higher than it was measured: so far, in metres, and after so long.
_TOUCH, _TOUCH_TIME = 0.004, 0.3
# Seconds from where TF last had the tool to where the arm can stand.
_MOMENT = 0.04
# In metres, above and beside what the way to or from rest passes.
_HEADROOM = 0.03
_PRECISE = ("grasp", "lower", "release", "hover")


class Hardware(Protocol):
    def aim(self, pose: Pose) -> None:
        """Sends the tool's next pose."""

    def grip(self, closed: bool) -> None: ...


class PoseStream:
    """The Mover for a Cartesian controller. It rises, crosses over, and follows the route."""

    def __init__(self, hardware: Hardware, settings: Settings) -> None:
        self._aim, self._highest = hardware.aim, 0.0
        self._rest = None
        if settings.rest_position:
            x, y, z = settings.rest_position
            self._rest = tool_pose((x, y, z), 0, settings.tool_offset)

    def as_commanded(self, tool: Pose, shape: Shape) -> Pose:
        return tool

    def motion(self, tool: Pose, errand: Errand, grip: Grip) -> Motion:
        route, rest = errand.route, self._rest or tool
        first = route[0].pose if route else at_height(rest, max(self._highest, rest.position[2]))
        height = _height_between(tool, first, errand)
        whole = [
            Waypoint("rise", at_height(tool, height), errand.carries),
            Waypoint("cross", at_height(first, height), errand.carries),
            *route,
        ]
        if errand.then_rest:
            last = whole[-1]
            height = _height_between(last.pose, rest, errand)
            whole += [
                replace(last, name="rise", pose=at_height(last.pose, height)),
                replace(last, name="cross", pose=at_height(rest, height)),
                replace(last, name="rest", pose=rest),
            ]
        _check([tool, *(point.pose for point in whole)], errand.settings.robot)
        self._rest = rest
        self._highest = max((point.pose.position[2] for point in route), default=self._highest)
        return Motion(
            tool, whole, errand.closed, self._aim, grip, errand.settings, errand.shape.extent
        )


def _height_between(start: Pose, end: Pose, errand: Errand) -> float:
    """No lower than either end, and with a block in the fingers clear of all on the way."""
    height, robot = max(start.position[2], end.position[2]), errand.settings.robot
    long, wide, high = errand.shape.extent
    if not errand.scene or math.dist(start.position[:2], end.position[:2]) < wide:
        return height
    scene = errand.scene.in_table(Pose())
    things: list[Thing] = [*scene.blocks, *(o for o in scene.obstacles if o.bottom < height)]
    reach = max(robot.gripper_opening, *robot.hand_size, long) / 2 + _HEADROOM
    top = highest_near(things, along(start.position, end.position), reach)
    return max(height, top + _HEADROOM + high / 2 + robot.tool_offset[2])


def _check(poses: Sequence[Pose], robot: Robot) -> None:
    """The planner has checked the move, but not the way to it, and anyone may publish one."""
    if not all(pose.is_valid for pose in poses):
        raise InputError("a waypoint is no valid pose")
    # Wherever the arm is now, it may leave.
    path = along(*(pose.position for pose in poses[1:]))
    fingers = along(*(pose.apply(robot.tool_offset) for pose in poses[1:]))
    if not robot.reaches(path):
        raise InputError("the way from or to the rest pose leaves reach; set rest_position")
    if zone := robot.zone_entered(fingers, robot.gripper_opening / 2):
        raise InputError(f"the way crosses keep_out zone {zone}; set a higher rest_position")


class Motion:
    """From `start`, through each waypoint in turn. `closed` is None if the gripper is unknown."""

    def __init__(
        self,
        start: Pose,
        waypoints: Iterable[Waypoint],
        closed: bool | None,
        aim: Callable[[Pose], None],
        grip: Grip,
        settings: Settings,
        extent: Vector = (0.0, 0.0, 0.0),
    ) -> None:
        self.setpoint, self.closed = start, closed
        self._waypoints, self._extent = deque(waypoints), extent
        self._aim, self._grip, self._settings = aim, grip, settings
        self._from, self._covered, self._speed = start, 0.0, 0.0
        self._now: float | None = None
        self._waited = self._gripping = 0.0

    @property
    def done(self) -> bool:
        return not self._waypoints and self._gripping <= 0

    @property
    def is_open(self) -> bool:
        """The fingers were told to open, and have had the time to."""
        return self.closed is False and self._gripping <= 0

    @property
    def is_closed(self) -> bool:
        return self.closed is True and self._gripping <= 0

    @property
    def ahead(self) -> Route:
        return tuple(self._waypoints)

    def halt(self, tool: Pose | None) -> None:
        # A Cartesian controller would otherwise go on to the last pose that it was sent.
        self.setpoint = self._from = self.stopping_pose(tool or self.setpoint)
        self._covered, self._speed, self._waited, self._now = 0.0, 0.0, 0.0, None
        self.keep_still()

    def keep_still(self) -> None:
        self._aim(self.setpoint)

    def hits(self, things: Sequence[Thing], margin: float) -> list[Thing]:
        if not things or not self._waypoints:
            return []
        robot, start, closed = self._settings.robot, self.setpoint, self.closed
        long, wide, high = self._extent
        prints, is_hit = Footprints.of(things), np.zeros(len(things), bool)
        tops, bottoms = np.array([(thing.top, thing.bottom) for thing in things]).T
        for waypoint in self._waypoints:
            ends = [pose @ Pose(robot.tool_offset) for pose in (start, waypoint.pose)]
            centres = along(*(end.position for end in ends))
            carried = [Part((0, 0), (long, wide), -high / 2)] * bool(closed)
            for yaw, part in product(
                {round(yaw_of(end), 2) for end in ends}, [*robot.parts(wide, high), *carried]
            ):
                gaps = prints.gaps(centres[:, :2] + part.middle @ axes_of(yaw), part.extent, yaw)
                # What a block is set down on is just as high as its underside.
                lowest = centres[:, 2:] + part.lowest + _TOUCH
                is_hit |= ((gaps < margin) & (tops > lowest) & (bottoms < lowest + HAND_ROOM)).any(
                    0
                )
            start, closed = waypoint.pose, waypoint.gripper_closed
        return list(compress(things, is_hit))

    def tick(self, now: float, tool: Pose) -> None:
        """`tool` is where the arm is."""
        passed = 0.0 if self._now is None else min(max(now - self._now, 0), _LONGEST_TICK)
        self._now = now
        if self._gripping > 0:
            self._gripping -= passed
        elif self._waypoints:
            self._go_on(self._waypoints[0], tool, passed)
        self._aim(self.setpoint)

    def stopping_pose(self, tool: Pose) -> Pose:
        """`tool` is a moment old, and an arm that was sent there would lurch back."""
        way = np.subtract(self.setpoint.position, tool.position)
        if (lag := float(np.linalg.norm(way))) < self._speed * _MOMENT:
            return self.setpoint
        ahead = tool.position + way * self._speed * _MOMENT / max(lag, 1e-9)
        return Pose(vector(ahead), tool.orientation)

    def _go_on(self, waypoint: Waypoint, tool: Pose, passed: float) -> None:
        limit, end = self._settings.max_speed, waypoint.pose
        turn = (self._from.rotation.inv() * end.rotation).as_rotvec()
        length = max(
            math.dist(self._from.position, end.position),
            float(np.linalg.norm(turn)) * limit / self._settings.max_turn_speed,
        )
        lag = _apart(tool, self.setpoint)
        within = self._settings.arm_tolerance * (1 if waypoint.name in _PRECISE else 2)
        if waypoint.name in ("lower", "release") and self._waited > _TOUCH_TIME:
            within = max(within, _TOUCH)
        if self._covered < length and lag < _MOST_LEAD:
            braking = math.sqrt(2 * limit / _RAMP * (length - self._covered))
            self._speed = min(self._speed + limit / _RAMP * passed, limit, braking)
            self._covered = min(length, self._covered + self._speed * passed)
            share = self._covered / length
            self.setpoint = Pose.from_rotation(
                np.add(self._from.position, share * np.subtract(end.position, self._from.position)),
                self._from.rotation * Rotation.from_rotvec(share * turn),
            )
            self._waited = 0
        elif self._covered >= length and lag <= within:
            self._waypoints.popleft()
            self._from, self._covered, self._speed, self._waited = end, 0.0, 0.0, 0.0
            if waypoint.gripper_closed is not self.closed:
                self._grip(waypoint, tuple(self._waypoints))
                self.closed, self._gripping = waypoint.gripper_closed, self._settings.gripper_time
        else:
            self._speed, self._waited = 0.0, self._waited + passed
            if self._waited > _PATIENCE:
                raise Stuck(waypoint.name, lag)


def _apart(a: Pose, b: Pose) -> float:
    """In metres."""
    cosine = min(1.0, abs(float(np.dot(a.orientation, b.orientation))))
    return max(math.dist(a.position, b.position), _RADIUS * 2 * math.acos(cosine))
