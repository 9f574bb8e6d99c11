"""The perception node: clouds in; the Scene, the ID tensor and markers out."""

from __future__ import annotations

import threading
import time
from collections import deque

from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from ros_blocks import msg
from ros_blocks.errors import InputError
from ros_blocks.io.shots import Shot
from ros_blocks.nodes import messages, transforms
from ros_blocks.nodes.base import ERROR, LATCHED, OK, WARN, BlocksNode, run
from ros_blocks.nodes.camera import CameraInput
from ros_blocks.nodes.markers import SceneMarkers
from ros_blocks.perception.pipeline import Perception
from ros_blocks.perception.warm_up import warm_up
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Scene
from ros_blocks.world.transforms import MissingTransform

_MOST_WAITING = 16
# Seconds. Markers cost more to build than a Scene does, and nobody watches them faster.
_MARKER_PERIOD, _TF_POLL = 0.2, 0.01


class PerceptionNode(BlocksNode):
    """Callbacks only queue clouds. A thread of its own works on the newest that TF can place."""

    def __init__(self) -> None:
        super().__init__("perception")
        warm_up(self.get_logger().info)
        self._perception = Perception(self.settings)
        self._scenes = self.create_publisher(msg.Scene, "scene", LATCHED)
        self._worlds = self.create_publisher(msg.World, "world", LATCHED)
        self._problems = self.create_publisher(String, "scene_problem", LATCHED)
        self._markers = self.create_publisher(MarkerArray, "markers", 10)
        self._scene_markers, self._marked_at = SceneMarkers(), 0.0
        self._scene: Scene | None = None
        self._problem = ""
        self._seconds: deque[float] = deque(maxlen=30)
        self._waiting: deque[tuple[float, Shot]] = deque(
            maxlen=_MOST_WAITING if self.settings.target_frame else 1
        )
        self._changed = threading.Condition()
        self._stopping = False
        self._lookup = transforms.listen(self) if self.settings.target_frame else None
        self._camera = CameraInput(self, self._queue)
        self.every(1.0, self._report)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()
        self.get_logger().info("ready")

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._worker.join()

    def _queue(self, shot: Shot) -> None:
        with self._changed:
            # With the queue full, the oldest is the nearest to getting its transform, or to its
            # timeout.
            if len(self._waiting) == _MOST_WAITING:
                self._waiting.pop()
            self._waiting.append((time.monotonic(), shot))
            self._changed.notify()

    def _work(self) -> None:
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
                self._perception = Perception(self.settings)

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
        scene = self._perception.perceive(shot.decode(), pose)
        header = messages.header_of(scene.frame_id, scene.stamp)
        header.stamp = shot.header.stamp
        self._set_problem("")
        message = messages.scene_message(scene, header)
        message.made = self.get_clock().now().to_msg()
        self._scenes.publish(message)
        self._seconds.append(time.monotonic() - started)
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
        if scene.estimated_sizes != (self._scene.estimated_sizes if self._scene else ()):
            self.get_logger().info(scene.estimate_note())
        self._scene = scene

    def _set_problem(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            self._problems.publish(String(data=problem))
            if problem:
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
        seconds = list(self._seconds)
        figures = {
            "blocks": str(len(scene.blocks)),
            "ms a cloud": f"{1000 * sum(seconds) / len(seconds):.1f}",
        }
        self.diagnose(
            "scene", OK, f"{len(scene.blocks)} blocks. {scene.estimate_note()}".strip(), figures
        )


if __name__ == "__main__":
    run(PerceptionNode)
