"""Lifecycle nodes that start themselves, take live settings, and know of each other."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNodeMixin, TransitionCallbackReturn
from std_msgs.msg import String

from ros_blocks.io.settings import LIVE, Settings
from ros_blocks.nodes.base import BlocksNode, start_up_error
from ros_blocks.world import values
from ros_blocks.world.errors import InputError

_SUCCESS, _FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
# Seconds between heartbeats, and of silence after which a node is gone.
_BEAT, _GONE = 0.25, 2.0
HOLDING = "holding"
"""The arm's note in its heartbeat, while the gripper may hold a block."""


class ManagedNode(LifecycleNodeMixin, BlocksNode):
    """Configuring calls `set_up`, and cleaning up destroys whatever that made."""

    def __init__(self, name: str) -> None:
        BlocksNode.__init__(self, name)
        LifecycleNodeMixin.__init__(self)
        self.active = self._configured = False
        self._role, self._life, self._note = name, uuid.uuid4().hex, ""
        self._error: InputError | None = None
        self._heart = self.create_publisher(String, "heartbeat", 10)
        self._ended = threading.Event()
        self._lasting = set(map(id, self._entities()))
        autostart = self._declare("autostart", True, "Configure and activate at once.")
        self.add_on_set_parameters_callback(self._on_parameters)
        if values.boolean(autostart, "autostart"):
            self.trigger_configure()
            if self._error:
                raise self._error
            self.trigger_activate()
        # On a thread, so that a node that is only busy is never taken for dead, and answered for.
        self._pulse = threading.Thread(target=self._keep_beating, daemon=True)
        self._pulse.start()

    def set_up(self) -> None:
        raise NotImplementedError

    def pause(self) -> None:
        """Called on deactivation. It must leave nothing moving."""

    def tear_down(self) -> None:
        """Ends what `set_up` made besides publishers, subscriptions, timers and services."""

    def apply(self, before: Settings) -> None:
        """Called when a live setting has changed."""

    def stop(self) -> None:
        self._ended.set()
        self._pulse.join()
        self.on_shutdown(None)

    def on_configure(self, _state: Any) -> Any:
        try:
            self.settings = self.with_description(self.settings)
            self.set_up()
        # The lifecycle would hide any of them, and leave a node that is alive and does nothing.
        except Exception as error:
            self._error = start_up_error(error, self.settings)
            self._destroy_entities()
            if self.executor:
                self.get_logger().error(str(self._error))
            return _FAILURE
        self._configured = True
        return _SUCCESS

    def on_activate(self, _state: Any) -> Any:
        self.active = True
        self._beat()
        self.get_logger().info("ready")
        return _SUCCESS

    def on_deactivate(self, _state: Any) -> Any:
        self.active = False
        self.pause()
        return _SUCCESS

    def on_cleanup(self, _state: Any) -> Any:
        self._configured = False
        self.tear_down()
        self._destroy_entities()
        return _SUCCESS

    def on_shutdown(self, state: Any) -> Any:
        if self.active:
            self.on_deactivate(state)
        return self.on_cleanup(state) if self._configured else _SUCCESS

    def _keep_beating(self) -> None:
        while not self._ended.wait(_BEAT):
            self._beat()

    def _beat(self) -> None:
        if self._configured:
            self._heart.publish(String(data=f"{self._role} {self._life} {self._note}".strip()))

    def _entities(self) -> dict[Any, Callable[[Any], object]]:
        kinds = (
            (self.subscriptions, self.destroy_subscription),
            (self.publishers, self.destroy_publisher),
            (self.timers, self.destroy_timer),
            (self.services, self.destroy_service),
            (self.guards, self.destroy_guard_condition),
        )
        return {entity: destroy for entities, destroy in kinds for entity in entities}

    def _destroy_entities(self) -> None:
        for entity, destroy in self._entities().items():
            if id(entity) not in self._lasting and getattr(entity, "topic_name", "") != "/clock":
                destroy(entity)

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        names = {setting.name for setting in fields(Settings)}
        changes = {one.name: one.value for one in parameters if one.name in names}
        try:
            before, after = self.settings, self.settings.changed(changes)
            fixed = [
                n for n in changes if n not in LIVE and getattr(before, n) != getattr(after, n)
            ]
            if fixed and self._configured:
                raise InputError(f"{fixed[0]} cannot change live; clean up the node or restart it")
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = after
        if self._configured and after != before:
            self.apply(before)
        return SetParametersResult(successful=True)


class Peer:
    """Another node, by its heartbeat. DDS takes many seconds to notice one that was killed."""

    def __init__(self, node: BlocksNode, role: str, on_lost: Callable[[], None]) -> None:
        self._role, self._on_lost = role, on_lost
        self._life, self._silent_beats = "", 0
        self.has_lived, self.note = False, ""
        node.create_subscription(String, "heartbeat", self._on_beat, 10)
        # Counted in our own ticks, so that a stall of this node is not blamed on the other.
        node.every(_BEAT, self._check)

    @property
    def alive(self) -> bool:
        return bool(self._life)

    def _on_beat(self, beat: String) -> None:
        role, _, rest = beat.data.partition(" ")
        life, _, note = rest.partition(" ")
        if role == self._role:
            if self._life not in ("", life):
                self._on_lost()
            self._life, self._silent_beats, self.has_lived, self.note = life, 0, True, note

    def _check(self) -> None:
        self._silent_beats += 1
        if self._life and self._silent_beats * _BEAT > _GONE:
            self._life = self.note = ""
            self._on_lost()
