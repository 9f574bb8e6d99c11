"""The simulated robot on the topics that a real one has: camera, clock and controllers."""

from __future__ import annotations

import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2

from ros_blocks.io.bags.writer import points_message, serialised
from ros_blocks.nodes import messages, transforms
from ros_blocks.nodes.base import BlocksNode, give_way, run
from ros_blocks.nodes.simulated_controllers import (
    CartesianController,
    TrajectoryController,
    serve_gripper,
)
from ros_blocks.sim import tables
from ros_blocks.world import values
from ros_blocks.world.errors import InputError

# In seconds. Time starts later than 0, which as a stamp means "the newest" to TF.
_PERIOD, _CAMERA_PERIOD, _START = 0.02, 0.1, 100.0


class SimulatorNode(BlocksNode):
    """Simulated time keeps pace with the wall clock, and falls behind on a busy machine."""

    def __init__(self) -> None:
        super().__init__("simulator")
        # Imported late, so that a missing MuJoCo is one line and no traceback.
        from ros_blocks.sim.film import Film
        from ros_blocks.sim.robots import cubes_for, robot_for

        count = self._number("cubes", 16, "Put so many cubes at random. 0: the demo's table.")
        seed, settings = self._number("seed", 10**6, "Of the random cubes."), self.settings
        self.robot, camera = robot_for(settings, cubes_for(settings, count, seed))
        kind = TrajectoryController if settings.arm_action else CartesianController
        self._controller = kind(self, self.robot)
        self._base = settings.target_frame if settings.arm_action else tables.BASE_FRAME
        gripper = self._declare("gripper_type", "GripperCommand", "The type of gripper_action.")
        serve_gripper(self, self.robot, str(gripper))
        self._film_path = str(self._declare("film", "", "A file to keep the motion in."))
        self._film = Film()
        self._clock_publisher = self.create_publisher(Clock, "/clock", 1)
        self._clouds = self.create_publisher(PointCloud2, self.settings.points, 2)
        if self._switch("camera_tf", True, "Publish the camera's true pose."):
            transforms.publish_static(self, self._base, tables.CAMERA_FRAME, camera)
        self._window = self._open_window() if self._switch("window", False, "Show it.") else None
        self.epoch, self.is_blind = _START, False
        """For trials: the clock's time at the start, and whether the camera has dropped out."""
        self._state = self.robot.data.qpos.copy(), self.epoch
        self._stopping = threading.Event()
        self._fault: InputError | None = None
        self._camera = threading.Thread(target=self._watch, daemon=True)
        self._camera.start()
        self.every(_PERIOD, self._step)
        self.get_logger().info("ready")

    def stop(self) -> None:
        self._stopping.set()
        self._camera.join()
        if self._film_path:
            self._film.save(Path(self._film_path))
        if self._window:
            self._window.close()
            # The window's own thread must be gone before Python unloads GLFW.
            time.sleep(0.5)

    def _number(self, name: str, most: int, meaning: str) -> int:
        number = values.whole_number(self._declare(name, 0, meaning), name)
        return int(values.within(number, name, 0, most))

    def _switch(self, name: str, default: bool, meaning: str) -> bool:
        return values.boolean(self._declare(name, default, meaning), name)

    def _open_window(self) -> Any:
        import glfw
        import mujoco.viewer

        glfw.ERROR_REPORTING = "ignore"
        if not glfw.init():
            print("ros_blocks: no window can open here, so none is shown", file=sys.stderr)
            return None
        model, data = self.robot.model, self.robot.data
        return mujoco.viewer.launch_passive(model, data, show_left_ui=False, show_right_ui=False)

    def _step(self) -> None:
        if self._fault:
            raise self._fault
        self.robot.run(_PERIOD)
        self._state = joints, now = self.robot.data.qpos.copy(), self.epoch + self.robot.time
        header = messages.header_of(self._base, now)
        self._controller.publish(header)
        self._clock_publisher.publish(Clock(clock=header.stamp))
        if self._film_path:
            self._film.add(time.time(), self.robot.time, joints)
        if self._window and self._window.is_running():
            self._window.sync()

    def _watch(self) -> None:
        from ros_blocks.sim.renderer import Renderer

        # A real camera would take no processor time from the arm.
        give_way(5)
        try:
            with closing(Renderer(self.robot)) as renderer:
                taken = 0.0
                while not self._stopping.wait(_PERIOD / 2):
                    if abs(self._state[1] - taken) > _CAMERA_PERIOD - 1e-6 and not self.is_blind:
                        joints, taken = self._state
                        self._clouds.publish(
                            serialised(points_message(renderer.capture(joints, taken)))
                        )
        except InputError as error:
            self._fault = error


if __name__ == "__main__":
    run(SimulatorNode)
