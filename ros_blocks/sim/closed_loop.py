"""The whole loop in one thread, so that a trial is repeatable, and fast.

Perception, the follower and the driver are the ones that the nodes run. They get clouds, the
tool's pose and the time, and never the true state.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ros_blocks.execution.commands import DONE, MoveCommand
from ros_blocks.execution.driver import PERIOD, Driver
from ros_blocks.execution.executor import Sequencer
from ros_blocks.execution.follower import Follower
from ros_blocks.io.settings import Settings
from ros_blocks.motion.waypoints import Waypoint, pose_at
from ros_blocks.perception.pipeline import Perception
from ros_blocks.pipeline.planner import Planner
from ros_blocks.sim.hardware import DirectWiring, Wire
from ros_blocks.sim.renderer import Renderer
from ros_blocks.sim.world import World
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import InputError
from ros_blocks.world.plan import Plan
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene

# In the driver's ticks.
_CAMERA_EVERY, _SELDOM = 10, 75


class SimulatedRig:
    """The arm and the camera. `mount` is the camera's pose, if the stack is to know it."""

    def __init__(
        self, robot: World, settings: Settings, mount: Pose | None, wire: Wire = DirectWiring
    ) -> None:
        self.robot, self._settings, self._mount = robot, settings, mount
        self._wiring = wire(robot, settings)
        self.driver = Driver(settings, self._wiring.hardware, self._report)
        self.on_tick: Callable[[], None] = lambda: None
        self.watches_motion = True
        """Without it, few clouds are taken while the arm moves, which halves a trial's time."""
        self._renderer = Renderer(robot)
        in_camera = replace(settings, target_frame="", workspace=())
        self._perception = Perception(settings if mount else in_camera)
        self._wiring.tick(self.driver)

    def close(self) -> None:
        self._renderer.close()
        self._wiring.close()

    def tool(self) -> Pose:
        return self.driver.as_commanded(self.robot.tool())

    def go(self, route: Sequence[Waypoint], then_rest: bool = True) -> None:
        self.driver.go(route, then_rest)
        while self.driver.moving:
            self.tick()
        if self.driver.held_because:
            raise InputError(f"the arm has stopped: {self.driver.held_because}")

    def look(self) -> Scene:
        while not (scene := self.next_scene()).still:
            pass
        return scene

    def next_scene(self) -> Scene:
        for ticks in range(1, _SELDOM):
            self.tick()
            if ticks >= _CAMERA_EVERY and (self.watches_motion or not self.driver.moving):
                break
        self._cloud = self._renderer.capture(self.robot.data.qpos, self.robot.time)
        if not self._mount:
            return self._perception.perceive(self._cloud)
        scene = self._perception.perceive(self._cloud, self._mount, self._wiring.body())
        self.driver.see(scene)
        return scene

    def last_cloud(self) -> tuple[Cloud, Pose]:
        return self._cloud, self._mount or Pose()

    def tick(self) -> None:
        self._wiring.tick(self.driver)
        self.robot.run(PERIOD)
        self.on_tick()

    def _report(self, command_id: str, status: str, message: str) -> None:
        """With no follower, nobody listens."""


class ClosedLoop(SimulatedRig):
    """With a follower, whose CommandSink it is."""

    def __init__(
        self,
        robot: World,
        planner: Planner,
        mount: Pose,
        settings: Settings | None = None,
        sequencer: Sequencer | None = None,
        wire: Wire = DirectWiring,
    ) -> None:
        super().__init__(robot, settings or planner.settings, mount, wire)
        self.follower = Follower(planner, self, sequencer)
        self.commands: list[MoveCommand] = []
        self._outcome: Plan | None = None

    def follow(self, instruction: str, scene: Scene | None = None) -> Plan:
        """Returns the follower's verdict."""
        self.follower.see(scene or self.look(), self.robot.time)
        self._outcome = None
        plan, job = self.follower.follow(instruction, self.robot.time)
        while job and self._outcome is None:
            try:
                self.follower.see(self.next_scene(), self.robot.time)
            except InputError as error:
                self.follower.lose_sight(str(error))
            self.follower.tick(self.robot.time)
        return self._outcome or plan

    def send(self, command: MoveCommand) -> None:
        self.commands.append(command)
        self.driver.take(command)

    def withdraw(self, command: MoveCommand) -> None:
        self.driver.withdraw(command.id)

    def finish(self, job: str, outcome: Plan) -> None:
        self._outcome = outcome

    def _report(self, command_id: str, status: str, message: str) -> None:
        command = self.commands[-1]
        if status == DONE and any(point.name == "release" for point in command.waypoints):
            self._perception.expect(*(pose_at(command.whole, at) for at in ("grasp", "release")))
        self.follower.report(command_id, status, message, self.robot.time)
