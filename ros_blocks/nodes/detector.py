"""The detector node: clouds and the Scene in; everyday objects out, for perception to merge."""

from __future__ import annotations

import os
import threading

from ros_blocks import msg
from ros_blocks.inference.detector import Detector
from ros_blocks.io.point_fields import seconds_of
from ros_blocks.nodes import messages
from ros_blocks.nodes.base import ERROR, LATCHED, OK, run
from ros_blocks.nodes.camera import NewestCloud
from ros_blocks.nodes.managed import ManagedNode
from ros_blocks.perception.objects import ObjectWatch
from ros_blocks.world.errors import InputError
from ros_blocks.world.scene import Scene


class DetectorNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("detector")

    def set_up(self) -> None:
        if not self.settings.detector:
            raise InputError("the detector node needs the detector setting")
        self._watch = ObjectWatch(Detector(self.settings))
        self._objects = self.create_publisher(msg.Scene, "objects", LATCHED)
        self._camera = NewestCloud(self)
        self._worker: threading.Thread | None = None
        self._problem = ""
        self.create_subscription(msg.Scene, "scene", self._on_scene, LATCHED)
        self.every(1.0, self._report)

    def tear_down(self) -> None:
        if self._worker:
            self._worker.join()

    def _on_scene(self, message: msg.Scene) -> None:
        brief = Scene(stamp=seconds_of(message.header.stamp), still=message.still)
        busy = self._worker and self._worker.is_alive()
        if self._watch.is_due(brief) and self.active and not busy:
            self._worker = threading.Thread(target=self._look, args=[message], daemon=True)
            self._worker.start()

    def _look(self, message: msg.Scene) -> None:
        try:
            self._watch.look(messages.scene_of(message), *self._camera())
            self._objects.publish(messages.scene_message(self._watch.found, message.header))
            self._problem = ""
        except InputError as error:
            self._problem = str(error)
        # No image may end the node.
        except Exception as error:
            self._problem = f"the detector failed on an image ({error!r})"

    def _report(self) -> None:
        found = ", ".join(thing.label for thing in self._watch.found.objects) or "no objects"
        self.diagnose("objects", ERROR if self._problem else OK, self._problem or found)


if __name__ == "__main__":
    # Before any thread starts, since each inherits it: the cube path always goes first.
    os.nice(19)
    run(DetectorNode)
