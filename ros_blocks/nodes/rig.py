"""The arm and the camera in one node that the caller steps through, for calibration."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import rclpy
from rclpy.parameter import Parameter

from ros_blocks.execution.arm_state import state_file
from ros_blocks.execution.driver import PERIOD, Driver, lost_tool
from ros_blocks.execution.mount import Mount
from ros_blocks.io.settings import Settings
from ros_blocks.io.shots import Shot
from ros_blocks.motion.waypoints import Waypoint
from ros_blocks.nodes import transforms
from ros_blocks.nodes.base import BlocksNode, ros_running
from ros_blocks.nodes.camera import CameraInput
from ros_blocks.nodes.hardware import RosController, RosHardware, ToolWatch, arm_of
from ros_blocks.perception.pipeline import Perception
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene
from ros_blocks.world.transforms import TransformBuffer

_PATIENCE = 20.0


class RosRig:
    """With `mount`, Scenes are in the base frame, and otherwise in the camera's."""

    def __init__(self, node: BlocksNode, drives: bool, mount: Mount | None) -> None:
        self._node, settings = node, node.settings
        self._frames = TransformBuffer()
        self._lookup = transforms.listen_into(self._frames, node)
        if mount:
            self._frames.add(mount.parent, mount.child, 0, mount.pose, static=True)
        self._hardware: RosHardware | RosController | None = None
        self._watch: ToolWatch | RosController = ToolWatch(node, self._lookup)
        # A described arm's pose comes from its joints, even while a person jogs it.
        if drives or settings.arm_action:
            self._hardware, self._watch = arm_of(node, self._lookup)
        memory = state_file(settings, node.context.get_domain_id(), node.get_namespace())
        self._driver = self._hardware and Driver(settings, self._hardware, lambda *_: None, memory)
        self._in_base = mount is not None
        self._settings = settings if mount else replace(settings, target_frame="", workspace=())
        self._perception = Perception(replace(self._settings, detector=""))
        self._shot: Shot | None = None
        self._camera = CameraInput(node, self._keep)
        self._cloud_frame = ""

    def tool(self) -> Pose:
        """As a Move would give it: z down, and the fingers along y."""
        # What queued up while a person was being asked is old.
        self._node.spin_for(0.5)
        pose = self._fresh_pose()
        return self._driver.as_commanded(pose) if self._driver else pose

    def _fresh_pose(self) -> Pose:
        self._spin_until(self._watch.pose, lambda: lost_tool(self._node.settings))
        return self._watch.pose() or self._fresh_pose()

    def go(self, route: Sequence[Waypoint], then_rest: bool = True) -> None:
        driver, hardware = self._driver, self._hardware
        assert driver and hardware
        self._spin_until(lambda: not hardware.trouble(), hardware.trouble)
        driver.tick(self._node.now(), self._fresh_pose())
        driver.go(route, then_rest)
        try:
            while driver.moving:
                self._node.spin_for(PERIOD)
                driver.tick(self._node.now(), self._watch.pose(), hardware.trouble())
        finally:
            driver.hold("it was interrupted")
        if driver.held_because:
            raise InputError(f"the arm has stopped: {driver.held_because}")

    def look(self) -> Scene:
        deadline = time.monotonic() + _PATIENCE
        self._node.spin_for(0.2)
        while True:
            self._shot = None
            self._spin_until(lambda: self._shot, lambda: self._camera.health()[1])
            assert self._shot is not None
            cloud, target = self._shot.decode(), self._settings.target_frame
            self._cloud_frame = cloud.frame_id
            pose = self._shot.pose_in(target, self._lookup) if self._in_base else None
            scene = self._perception.perceive(cloud, pose)
            if scene.still:
                return scene
            if time.monotonic() > deadline:
                raise InputError("something on the table keeps moving")

    def mount_of(self, pose: Pose) -> Mount:
        """`pose` is the clouds' frame's. TF lets a frame have one parent, so where a driver has
        given it one, the top of the driver's own frames is mounted instead."""
        base = self._node.settings.target_frame
        top = self._frames.root_of(self._cloud_frame, base)
        return Mount(base, top, pose @ self._lookup(self._cloud_frame, top, 0))

    def _keep(self, shot: Shot) -> None:
        self._shot = shot

    def _spin_until(self, done: Callable[[], object], why_not: Callable[[], str]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not done():
            if time.monotonic() > deadline:
                raise InputError(why_not())
            rclpy.spin_once(self._node, timeout_sec=0.05)


@contextmanager
def ros_rig(
    settings: Settings, namespace: str, use_sim_time: bool, drives: bool, mount: Mount | None
) -> Iterator[RosRig]:
    with ros_running(["--ros-args", "-r", f"__ns:={namespace}"]):
        node = BlocksNode(f"calibration_{os.getpid()}", settings)
        try:
            node.set_parameters([Parameter("use_sim_time", value=use_sim_time)])
            node.settings = node.with_description(node.settings)
            yield RosRig(node, drives, mount)
        finally:
            # Lets a held pose leave before the node goes.
            time.sleep(0.1)
            node.destroy_node()
