"""The demo's table, and a recording of it by the ray-cast camera."""

from __future__ import annotations

from pathlib import Path

from ros_blocks.io.bags.writer import points_message, write_mcap
from ros_blocks.sim.camera import SimulatedCamera, Solid, bench
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.scene import Block

SIZE = 0.04
BLOCKS = (
    Block(1, "red", SIZE, (-0.10, 0.17, 0.02), 0.3),
    Block(2, "blue", SIZE, (0.04, 0.03, 0.02), -0.1),
    Block(3, "green", SIZE, (-0.08, -0.14, 0.02), 0.0),
    Block(4, "yellow", SIZE, (0.12, 0.19, 0.02), 0.6),
    Block(5, "violet", SIZE, (0.11, -0.12, 0.02), 0.2),
    Block(6, "orange", SIZE, (0.11, -0.12, 0.06), 0.35),
)
_MUG = Solid((0.13, -0.25, 0.045), (0.075, 0.075, 0.09), (235, 235, 230), shape="cylinder")
_FRAMES, _PERIOD = 3, 0.2


def demo_cloud(frame: int = 0, width: int = 640, height: int = 480) -> Cloud:
    camera = SimulatedCamera(SimulatedCamera.looking(elevation=55, distance=0.75), width, height)
    solids = [*map(Solid.of, BLOCKS), _MUG, *bench(0.45, 0.65)]
    return camera.capture(solids, frame, stamp=1 + frame * _PERIOD)


def write_recording(path: Path) -> None:
    clouds = map(demo_cloud, range(_FRAMES))
    write_mcap(path, ((cloud.stamp, "/camera/points", points_message(cloud)) for cloud in clouds))
