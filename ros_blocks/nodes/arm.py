"""The arm node: moves in; poses or trajectories, gripper commands and reports out."""

from __future__ import annotations

import math
import time

from std_msgs.msg import String
from std_srvs.srv import Trigger

from ros_blocks import msg
from ros_blocks.execution.arm_state import state_file
from ros_blocks.execution.commands import ABORTED
from ros_blocks.execution.driver import PERIOD, Driver
from ros_blocks.io.point_fields import seconds_of
from ros_blocks.io.settings import Settings
from ros_blocks.language.stopping import is_a_bare_stop
from ros_blocks.nodes import messages, scenes, transforms
from ros_blocks.nodes.base import ERROR, EVERY_ONE, OK, run
from ros_blocks.nodes.hardware import arm_of
from ros_blocks.nodes.managed import HOLDING, ManagedNode, Peer
from ros_blocks.world.errors import InputError


class ArmNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("arm")

    def set_up(self) -> None:
        if not self.settings.execute:
            raise InputError("the arm node moves a robot, so it runs only with execute set to true")
        self._hardware, self._tool = arm_of(self, transforms.listen(self))
        self._results = self.create_publisher(msg.MoveResult, "move_result", EVERY_ONE)
        memory = state_file(self.settings, self.context.get_domain_id(), self.get_namespace())
        self._driver = Driver(self.settings, self._hardware, self._report, memory)
        self._note = HOLDING * self._driver.may_hold
        self._scene_at = -math.inf
        self._scene: msg.Scene | String | None = None
        self._started_at = self.now()
        self.create_subscription(msg.Move, "move", self._on_move, EVERY_ONE)
        # Heard here too, so that a busy or dead planner cannot delay a stop.
        self.create_subscription(String, "instruction", self._on_instruction, EVERY_ONE)
        scenes.subscribe(self, self._on_scene, 1)
        self.create_service(Trigger, "park", self._on_park)
        self.every(PERIOD, self._tick)
        self.every(1.0, self._diagnose)
        # Without the planner, "wait!" and the other learned ways to say stop would go unheard.
        Peer(self, "planner", lambda: self._driver.hold("the planner node is down"))

    def apply(self, before: Settings) -> None:
        self._driver.settings = self.settings
        if before.keep_out != self.settings.keep_out:
            self._driver.hold("keep_out changed")

    def tear_down(self) -> None:
        self._hardware.close()

    def pause(self) -> None:
        self._driver.hold("the arm node was stopped")
        # Lets the held pose and the report leave before the node goes.
        time.sleep(0.1)

    def _on_move(self, move: msg.Move) -> None:
        if move.withdrawn:
            self._driver.withdraw(move.id)
            return
        # A move from before a restart may have been half made, and one from a bag wholly.
        sent = seconds_of(move.header.stamp)
        if (apart := abs(self.now() - sent)) > self.settings.stale_after or sent < self._started_at:
            why = f"the move is old, or the planner's clock and the arm's are {apart:.1f} s apart"
            self._report(move.id, ABORTED, why)
            return
        self._look()
        self._driver.take(messages.command_of(move))

    def _on_instruction(self, text: String) -> None:
        if is_a_bare_stop(text.data):
            self._driver.hold("it was told to stop", reports=False)

    def _on_scene(self, scene: msg.Scene | String) -> None:
        self._scene_at, self._scene = self.now(), scene
        if self._driver.moving:
            self._look()

    def _on_park(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            if self._driver.moving:
                raise InputError('the arm is at work; say "stop" first')
            self._look()
            self._driver.park()
        except InputError as error:
            response.message = str(error)
        else:
            response.success = True
        return response

    def _tick(self) -> None:
        if self._driver.busy:
            self._look()

    def _look(self) -> None:
        self._started_at = min(self._started_at, self.now())
        self._driver.tick(self.now(), self._tool.pose(), self._trouble(), self._hardware.is_empty())
        self._note = HOLDING * self._driver.may_hold
        # A Scene is read only when it matters, since that takes a millisecond.
        scene, self._scene = self._scene, None
        try:
            if scene:
                self._driver.see(messages.scene_of(scene))
        except InputError as error:
            self._driver.hold(f"a Scene cannot be read ({error})")

    def _trouble(self) -> str:
        if not self.active:
            return "the arm node is not active"
        if abs(self.now() - self._scene_at) > self.settings.stale_after:
            return "the camera is stale"
        return self._hardware.trouble()

    def _report(self, command_id: str, status: str, message: str) -> None:
        self._results.publish(msg.MoveResult(id=command_id, status=status, message=message))
        if message:
            self.get_logger().warning(f"move {status}: {message}")

    def _diagnose(self) -> None:
        self._look()
        trouble = self._driver.trouble
        self.diagnose(
            "arm",
            ERROR if trouble else OK,
            trouble or ("moving" if self._driver.moving else "ready"),
        )


if __name__ == "__main__":
    run(ArmNode)
