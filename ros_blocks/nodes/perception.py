"""The perception node: clouds in; the Scene, the ID tensor and markers out."""

from __future__ import annotations

import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from ros_blocks import msg
from ros_blocks.execution.commands import DONE
from ros_blocks.execution.mount import read_mount
from ros_blocks.io.bags.writer import points_message, serialised
from ros_blocks.io.settings import Settings
from ros_blocks.io.shots import Shot
from ros_blocks.motion.body import body_of
from ros_blocks.motion.robots import chain_of
from ros_blocks.nodes import messages, transforms
from ros_blocks.nodes.base import (
    ERROR,
    EVERY_ONE,
    LATCHED,
    OK,
    WARN,
    give_way,
    latency_figures,
    run,
)
from ros_blocks.nodes.camera import CameraInput
from ros_blocks.nodes.joint_states import JointStates
from ros_blocks.nodes.managed import ManagedNode
from ros_blocks.nodes.markers import SceneMarkers
from ros_blocks.nodes.scenes import ScenePublisher
from ros_blocks.nodes.watchdog import PlannerWatchdog
from ros_blocks.perception.objects import with_objects
from ros_blocks.perception.pipeline import Perception
from ros_blocks.sim.warm_up import warm_up
from ros_blocks.viz.overlay import overlay
from ros_blocks.world.body import Box
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene
from ros_blocks.world.transforms import MissingTransform

_MOST_WAITING = 16
_OF_PERCEPTION = (
    "block_size",
    "block_shapes",
    "workspace",
    "supply",
    "viewpoint",
    "still_time",
    "search_period",
)
# Seconds. Markers cost more to build than a Scene does, and nobody watches them faster.
_MARKER_PERIOD, _TF_POLL = 0.2, 0.01
# What a viewer gets of the cloud: so many points, every so many seconds, while things move or not.
_SAMPLE_POINTS, _SAMPLE_PERIODS = 12_000, (0.5, 2.0)


class PerceptionNode(ManagedNode):
    """Callbacks only queue clouds. A thread of its own works on the newest that TF can place."""

    def __init__(self) -> None:
        super().__init__("perception")

    def set_up(self) -> None:
        warm_up(self.get_logger().info)
        self._perception = self._new_perception()
        self._scenes = ScenePublisher(self)
        self._worlds = self.create_publisher(msg.World, "world", LATCHED)
        self._problems = self.create_publisher(String, "scene_problem", LATCHED)
        # The planner may still hold the problem of a node that came before this one.
        self._problems.publish(String())
        self._markers = self.create_publisher(MarkerArray, "markers", 10)
        self._images = self.create_publisher(Image, "debug_image", 1)
        self._samples = self.create_publisher(PointCloud2, "sparse_points", 1)
        self._scene_markers, self._marked_at, self._sampled_at = SceneMarkers(), 0.0, 0.0
        self._scene: Scene | None = None
        self._problem, self._made = "", 0
        self._seconds: deque[float] = deque(maxlen=30)
        self._waiting: deque[tuple[float, Shot]] = deque(
            maxlen=_MOST_WAITING if self.settings.target_frame else 1
        )
        self._changed = threading.Condition()
        self._stopping = False
        self._lookup = transforms.listen(self) if self.settings.target_frame else None
        if self.settings.calibration:
            mount = read_mount(Path(self.settings.calibration).expanduser())
            transforms.publish_static(self, mount.parent, mount.child, mount.pose)
        self._chain = chain_of(self.settings) if self.settings.execute else []
        self._joints = JointStates(self) if self._chain else None
        self._found = Scene()
        if self.settings.detector:
            self.create_subscription(msg.Scene, "objects", self._on_objects, LATCHED)
        self._eyes = self.create_publisher(PointStamped, "camera_position", LATCHED)
        self._move = msg.Move()
        self.create_subscription(msg.Move, "move", self._on_move, EVERY_ONE)
        self.create_subscription(msg.MoveResult, "move_result", self._on_result, EVERY_ONE)
        self._camera = CameraInput(self, self._queue)
        PlannerWatchdog(self)
        self.every(1.0, self._report)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def pause(self) -> None:
        self._set_problem("the perception node is not active")

    def apply(self, before: Settings) -> None:
        if any(getattr(before, name) != getattr(self.settings, name) for name in _OF_PERCEPTION):
            self._perception = self._new_perception()

    def tear_down(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._worker.join()

    def _new_perception(self) -> Perception:
        # The detector has a node of its own, so that it cannot hold up a cloud.
        return Perception(replace(self.settings, detector=""))

    def _on_objects(self, message: msg.Scene) -> None:
        with suppress(InputError):
            self._found = messages.scene_of(message)

    def _on_move(self, move: msg.Move) -> None:
        self._move = move

    def _on_result(self, result: msg.MoveResult) -> None:
        move, is_done = self._move, result.status.strip().lower() == DONE
        if is_done and result.id == move.id and any(w.name == "release" for w in move.waypoints):
            self._perception.expect(*map(messages.pose_of, (move.pick_pose, move.target_pose)))

    def _queue(self, shot: Shot) -> None:
        if not self.active:
            return
        with self._changed:
            # With the queue full, the oldest is the nearest to getting its transform, or to its
            # timeout.
            if len(self._waiting) == _MOST_WAITING:
                self._waiting.pop()
            self._waiting.append((time.monotonic(), shot))
            self._changed.notify()

    def _work(self) -> None:
        # An instruction or a stop is more urgent than the next cloud.
        give_way(5)
        while not self._stopping:
            try:
                if placed := self._newest_placed():
                    self._perceive(*placed)
            except InputError as error:
                self._set_problem(str(error))
            except Exception as error:
                # No cloud may end the node. What perception remembers is suspect now, so it starts
                # anew.
                self._set_problem(f"perception failed on a cloud ({error!r})")
                self._perception = self._new_perception()

    def _newest_placed(self) -> tuple[Shot, Pose | None] | None:
        """Where TF runs late, that is an older cloud than the newest."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stopping)
            for index, (arrived, shot) in reversed(list(enumerate(self._waiting))):
                try:
                    pose = self._lookup and shot.pose_in(self.settings.target_frame, self._lookup)
                except MissingTransform:
                    if index == 0 and time.monotonic() - arrived > self.settings.tf_timeout:
                        self._waiting.popleft()
                        raise
                    continue
                for _ in range(index + 1):
                    self._waiting.popleft()
                return shot, pose
            self._changed.wait(_TF_POLL)
        return None

    def _perceive(self, shot: Shot, pose: Pose | None) -> None:
        started = time.monotonic()
        cloud = shot.decode()
        scene = self._perception.perceive(cloud, pose, body := self._body_at(cloud.stamp))
        if not self.active:
            return
        if self._found.objects:
            scene = with_objects(scene, self._found)
        header = messages.header_of(scene.frame_id, scene.stamp)
        header.stamp = shot.header.stamp
        self._set_problem("")
        if scene.camera and (not self._scene or self._scene.camera != scene.camera):
            eye = messages.point_message(scene.table.apply(scene.camera))
            self._eyes.publish(PointStamped(header=header, point=eye))
        self._scenes.publish(scene, header)
        self._seconds.append(time.monotonic() - started)
        self._made += 1
        first = self._scene is None
        if (
            first
            or self._worlds.get_subscription_count()
            or started - self._marked_at > _MARKER_PERIOD
        ):
            self._worlds.publish(messages.world_message(scene, header))
        if started - self._marked_at > _MARKER_PERIOD:
            self._marked_at = started
            if self._markers.get_subscription_count():
                self._markers.publish(self._scene_markers.of(scene, header))
            if self._images.get_subscription_count():
                picture = overlay(cloud, pose or Pose(), scene)
                self._images.publish(messages.image_message(picture, shot.header))
        is_due = started - self._sampled_at > _SAMPLE_PERIODS[scene.still]
        if is_due and self._samples.get_subscription_count():
            self._sampled_at = started
            # A viewer draws a described arm itself, and more often than this.
            few = cloud.thinned(_SAMPLE_POINTS, pose or Pose(), body if self._joints else ())
            self._samples.publish(serialised(points_message(replace(few, frame_id=scene.frame_id))))
        if scene.estimated_sizes != (self._scene.estimated_sizes if self._scene else ()):
            self.get_logger().info(scene.estimate_note())
        self._scene = scene

    def _body_at(self, stamp: float) -> list[Box]:
        """Only our own arm is left out. Under another's, a block must be seen not to be free."""
        settings = self.settings
        if self._joints:
            joints = self._joints.at(self._chain, stamp)
            return [] if joints is None else body_of(settings, joints)
        # TF may run later than the camera, and its newest pose is then the nearest.
        for when in (stamp, 0) if settings.execute else ():
            with suppress(MissingTransform):
                if self._lookup:
                    tool = self._lookup(settings.target_frame, settings.tool_frame, when)
                    return body_of(settings, tool)
        return []

    def _set_problem(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            self._problems.publish(String(data=problem))
            if problem and self.active:
                self.get_logger().warning(problem, throttle_duration_sec=5)

    def _report(self) -> None:
        level, message, figures = self._camera.health()
        self.diagnose("camera", level, message, figures)
        if self._camera.silent:
            self.get_logger().warning(message, throttle_duration_sec=20)
        scene = self._scene
        if self._problem or scene is None:
            self.diagnose(
                "scene", ERROR if self._problem else WARN, self._problem or "no cloud yet"
            )
            return
        count, self._made = self._made, 0
        figures = {"blocks": str(len(scene.blocks)), "scenes a second": str(count)}
        figures |= latency_figures("a cloud", self._seconds.copy())
        self.diagnose(
            "scene", OK, f"{len(scene.blocks)} blocks. {scene.estimate_note()}".strip(), figures
        )


if __name__ == "__main__":
    run(PerceptionNode)
