"""The doctor's checks of a live system. It sends nothing."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.qos import ReliabilityPolicy

from ros_blocks.execution.driver import lost_tool
from ros_blocks.io.settings import Settings
from ros_blocks.io.shots import Shot
from ros_blocks.nodes import transforms
from ros_blocks.nodes.base import OK, BlocksNode, ros_running
from ros_blocks.nodes.camera import CameraInput
from ros_blocks.nodes.findings import FAULT, FINE, NOTE, Finding
from ros_blocks.nodes.hardware import arm_of
from ros_blocks.nodes.managed import Peer
from ros_blocks.nodes.remote_settings import settings_in, settings_request
from ros_blocks.perception.pipeline import Perception
from ros_blocks.world.errors import InputError

# In seconds.
_DISCOVERY, _LONGEST_DISCOVERY = 4, 12


def middleware() -> str:
    return str(rclpy.utilities.get_rmw_implementation_identifier())


def live_findings(
    namespace: str, config: Settings | None, flags: Mapping[str, Any], seconds: float
) -> Iterator[Finding]:
    """Without `config`, the settings are those of the perception node, if one runs."""
    with ros_running(["--ros-args", "-r", f"__ns:={namespace}"]):
        node = BlocksNode(f"doctor_{os.getpid()}", Settings())
        try:
            peers = {
                role: Peer(node, role, lambda: None) for role in ("perception", "planner", "arm")
            }
            for second in range(_LONGEST_DISCOVERY):
                node.spin_for(1)
                heard = [peer.alive for peer in peers.values()]
                # DDS may show one node some seconds before another, or before its heartbeat.
                nodes = max(node.count_publishers("heartbeat"), 2 * any(heard))
                if second + 1 >= _DISCOVERY and sum(heard) >= min(nodes, len(peers)):
                    break
            running = [role for role, peer in peers.items() if peer.alive]
            node.settings = config or _settings_of_perception(node, running).changed(flags)
            # A description that the command was given has been checked already.
            checked = flags.get("robot_description") or (config and config.robot_description)
            yield from _findings(node, running, bool(config or flags), bool(checked), seconds)
        finally:
            node.destroy_node()


def _settings_of_perception(node: BlocksNode, running: list[str]) -> Settings:
    client = node.create_client(GetParameters, "perception/get_parameters")
    if "perception" not in running or not client.wait_for_service(2):
        return Settings()
    answer = client.call_async(settings_request())
    rclpy.spin_until_future_complete(node, answer, timeout_sec=3)
    settings, simulated = settings_in(answer.result()) if answer.done() else (Settings(), False)
    node.set_parameters([rclpy.Parameter("use_sim_time", value=simulated)])
    return settings


def _findings(
    node: BlocksNode, running: list[str], expected: bool, is_checked: bool, seconds: float
) -> Iterator[Finding]:
    settings = node.settings
    shots: deque[Shot] = deque(maxlen=20)
    camera, lookup = CameraInput(node, shots.append), transforms.listen(node)
    clouds = [
        name
        for name, kinds in node.get_topic_names_and_types()
        if "sensor_msgs/msg/PointCloud2" in kinds and node.count_publishers(name)
    ]
    named = expected and (settings.depth_image or settings.points != Settings.points)
    if not (running or clouds or named or (expected and settings.arm_action)):
        yield Finding("live system", NOTE, "no node and no camera is seen; check ROS_DOMAIN_ID")
        return
    absent = {"perception", "planner", *["arm"] * settings.execute} - set(running)
    advice = f"not running: {', '.join(sorted(absent))}. Start them with `ros-blocks up`."
    verdict = FINE if not absent else FAULT if running else NOTE
    yield Finding("nodes", verdict, advice if absent else f"{', '.join(running)} run")
    if settings.execute:
        yield from _of_the_arm(node, lookup, is_checked)
    node.spin_for(max(seconds, min(settings.stale_after, 10) + 0.1))
    level, message, figures = camera.health()
    if not shots:
        others = f" Clouds are published on {', '.join(clouds)}." * bool(clouds)
        yield Finding("cloud topic", FAULT, message + others)
        return
    yield Finding("cloud topic", FINE, f"{figures['topic']}, in frame {shots[-1].frame_id}")
    reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in camera.offered)
    yield Finding("QoS", FINE, f"the camera is {'reliable' if reliable else 'best effort'}")
    rates = ", ".join(f"{value} {name}" for name, value in figures.items() if name != "topic")
    yield Finding("loss rate", *((FINE, rates) if level == OK else (FAULT, message)))
    yield from _of_a_cloud(shots, lookup, settings)


def _of_the_arm(node: BlocksNode, lookup: Any, is_checked: bool) -> Iterator[Finding]:
    try:
        node.settings = node.with_description(node.settings)
        if node.settings.robot_description and not is_checked:
            from ros_blocks.motion.arm.reach import arm_in_words

            yield Finding("description", FINE, arm_in_words(node.settings))
        hardware, tool = arm_of(node, lookup)
    except InputError as error:
        yield Finding("arm", FAULT, str(error))
        return
    # The gripper's kind is known from the graph only after a first look.
    for _ in range(2):
        node.spin_for(1)
        trouble = hardware.trouble()
    advice = f"{lost_tool(node.settings)}. Start the arm's driver."
    yield Finding("tool", *((FINE, node.settings.tool_frame) if tool.pose() else (FAULT, advice)))
    yield Finding("controllers", *((FAULT, trouble) if trouble else (FINE, "both are there")))
    hardware.close()


def _of_a_cloud(shots: deque[Shot], lookup: Any, settings: Settings) -> Iterator[Finding]:
    try:
        # The oldest has had the most time for its transform.
        pose = shots[0].pose_in(settings.target_frame, lookup)
    except InputError as error:
        advice = "Publish the camera's pose, or run `ros-blocks calibrate`."
        yield Finding("TF", FAULT, f"{error}. {advice}")
        return
    yield Finding("TF", FINE, f"it leads to {settings.target_frame}" if pose else "none is needed")
    try:
        scene = Perception(replace(settings, detector="")).perceive(shots[0].decode(), pose)
    except InputError as error:
        yield Finding("table", FAULT, f"{error}. Aim the camera at the table, or give workspace.")
        return
    yield Finding("table", FINE, "{:.2f} by {:.2f} m".format(*scene.extent()))
    if scene.blocks:
        names = ", ".join(block.name for block in scene.blocks)
        yield Finding("blocks", FINE, f"{names}. {scene.estimate_note()}".strip())
    else:
        advice = "Put cubes in view, and check block_size, workspace and debug_image."
        yield Finding("blocks", FAULT, f"none are seen. {advice}")
