"""The view node: the stack's topics in, a live page out. It is a client like any other."""

from __future__ import annotations

import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String

from ros_blocks import msg
from ros_blocks.io.point_fields import cloud_of_message
from ros_blocks.io.settings import Settings
from ros_blocks.nodes import messages, scenes, transforms
from ros_blocks.nodes.base import EVERY_ONE, LATCHED, OK, BlocksNode, give_way, run
from ros_blocks.nodes.joint_states import JointStates
from ros_blocks.nodes.remote_settings import settings_in, settings_request
from ros_blocks.view import drawing
from ros_blocks.view.access import Access
from ros_blocks.view.robot import DescribedFigure, GripperFigure
from ros_blocks.view.server import PageServer
from ros_blocks.view.session import Session
from ros_blocks.view.stage import Stage
from ros_blocks.view.transcript import PREVIEW
from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.transforms import MissingTransform

# In seconds: between pictures of the arm, between those of the table, and between looks at the
# stack's settings.
_ARM_PERIOD, _TABLE_PERIOD, _SETTINGS_PERIOD = 0.1, 0.25, 3.0
# What a message of another program's making can raise.
_MALFORMED = InputError, KeyError, TypeError, ValueError


class ViewNode(BlocksNode):
    def __init__(self) -> None:
        super().__init__("view", Settings())
        host = str(self._declare("view_host", "127.0.0.1", "The address to serve on."))
        port = values.whole_number(self._declare("view_port", 8080, "0: any free."), "the port")
        access = Access.at(host, int(values.within(port, "the port", 0, 65535)))
        source = str(self._declare("source", "", "What to call it.")) or self.get_namespace()
        recorded = values.boolean(self._declare("recorded", False, "It has no arm."), "recorded")
        outlets = {
            topic: self.create_publisher(String, topic, EVERY_ONE)
            for topic in ("instruction", "goal", "preview")
        }
        self._session = Session(
            lambda topic, text: outlets[topic].publish(String(data=text)), source, recorded
        )
        self._server = PageServer(access, self._session.obey)
        self._stage = Stage(self._server.viser, self._session.choose)
        self._scene, self._blocks = Scene(), dict[int, Block]()
        self._unread: msg.Scene | String | None = None
        self._cloud: PointCloud2 | None = None
        self._points: Any = None
        self._figure: Future[DescribedFigure | GripperFigure] | None = None
        self._loader = ThreadPoolExecutor(1)
        # Not the latched one, which may be of any age.
        scenes.subscribe(self, self._on_scene, 1, _TABLE_PERIOD / 2)
        self.create_subscription(String, "plan_json", self._on_plan, EVERY_ONE)
        self.create_subscription(msg.Plan, "outcome", self._on_outcome, EVERY_ONE)
        self.create_subscription(String, "activity", self._on_activity, LATCHED)
        self.create_subscription(String, "heartbeat", self._on_beat, 10)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)
        self._parameters = self.create_client(GetParameters, "perception/get_parameters")
        self._asked: Any = None
        self.every(_ARM_PERIOD, self._draw_arm)
        self.every(_TABLE_PERIOD, self._refresh)
        self.every(_SETTINGS_PERIOD, self._ask_settings)
        # Drawing comes after perception. The server's thread, which sends a stop, runs already.
        give_way(10)
        print(f"ros_blocks: the page is at {access.url}", flush=True)

    def stop(self) -> None:
        self._server.close()
        self._loader.shutdown(wait=False)

    def _on_scene(self, message: msg.Scene | String) -> None:
        self._unread, self._session.health.seen_at = message, time.monotonic()

    def _on_cloud(self, message: PointCloud2) -> None:
        self._cloud = message

    def _on_plan(self, text: String) -> None:
        with suppress(*_MALFORMED), self._session.transcript() as transcript:
            transcript.answered(json.loads(text.data))

    def _on_outcome(self, outcome: msg.Plan) -> None:
        with suppress(*_MALFORMED), self._session.transcript() as transcript:
            transcript.ended(messages.plan_of(outcome))

    def _on_activity(self, text: String) -> None:
        with suppress(*_MALFORMED):
            self._session.activity = dict(json.loads(text.data))

    def _on_beat(self, beat: String) -> None:
        self._session.health.beat(beat.data.partition(" ")[0], time.monotonic())

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.hardware_id == self.get_namespace():
                part, fault = status.name.rpartition(": ")[2], status.message * (status.level != OK)
                self._session.health.diagnosed(part, fault, time.monotonic())

    def _ask_settings(self) -> None:
        if self._asked:
            self._parameters.remove_pending_request(self._asked)
        if self._parameters.service_is_ready() and (self._server.is_watched or not self._figure):
            self._asked = self._parameters.call_async(settings_request())
            self._asked.add_done_callback(self._on_settings)

    def _on_settings(self, answer: Any) -> None:
        with suppress(InputError):
            self.settings, _ = settings_in(answer.result())
        settings = self.settings
        if self._figure or not settings.target_frame:
            return
        if settings.rest_joints:
            self._figure = self._loader.submit(self._described, settings, JointStates(self))
            return
        lookup = transforms.listen(self)

        def tool() -> Pose | None:
            with suppress(MissingTransform):
                return lookup(settings.target_frame, settings.tool_frame, 0)
            return None

        self._figure = self._loader.submit(GripperFigure, settings, tool)

    def _described(self, settings: Settings, joints: JointStates) -> DescribedFigure:
        """On a thread of its own, since the meshes take seconds."""
        try:
            return DescribedFigure(self.with_description(settings), joints.newest)
        except InputError as error:
            self.get_logger().warning(f"the arm cannot be drawn: {error}")
            raise

    def _draw_arm(self) -> None:
        figure = self._figure
        if self._server.is_watched and figure and figure.done() and not figure.exception():
            items = figure.result().items(self._scene.table.inverse())
            self._stage.show("arm", items if self._scene.workspace else ())

    def _refresh(self) -> None:
        """With no tab open, nothing is drawn, and perception is not asked for its points."""
        if self._server.is_watched != bool(self._points):
            if self._points:
                self.destroy_subscription(self._points)
            self._points = self._server.is_watched and self.create_subscription(
                PointCloud2, "sparse_points", self._on_cloud, 1
            )
        if not self._server.is_watched:
            return
        (unread, self._unread), (cloud, self._cloud) = (self._unread, None), (self._cloud, None)
        with suppress(InputError):
            if unread:
                self._scene = self.settings.applied_to(messages.scene_of(unread))
            if cloud and self._scene.workspace:
                self._stage.show("cloud", drawing.cloud_items(cloud_of_message(cloud), self._scene))
        if self._scene.workspace:
            self._draw_table()
        self._server.show(self._session.state(self._scene, self.settings))

    def _draw_table(self) -> None:
        with self._session.transcript() as transcript:
            lit, turn = transcript.lit, transcript.question or transcript.building
        moves = turn.plan["moves"] if turn else []
        # A block in the gripper is in no Scene, and its ghost is still wanted.
        kept = {k: self._blocks[k] for move in moves if (k := move["block"]) in self._blocks}
        self._blocks = kept | {block.id: block for block in self._scene.blocks}
        is_a_preview = bool(turn and turn.kind == PREVIEW)
        self._stage.show("table", drawing.table_items(self._scene, self.settings))
        moved = [move["block"] for move in moves if is_a_preview]
        self._stage.show("blocks", drawing.block_items(self._scene, lit, moved))
        self._stage.show("plan", drawing.plan_items(moves, self._blocks, is_a_preview))


if __name__ == "__main__":
    run(ViewNode)
