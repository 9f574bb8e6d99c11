"""Compiles or loads perception's kernels before a camera's clouds would have to wait for that."""

from __future__ import annotations

import threading
from collections.abc import Callable

from ros_blocks.io.settings import Settings
from ros_blocks.perception.pipeline import Perception
from ros_blocks.sim.camera import SimulatedCamera, Solid, bench
from ros_blocks.world.scene import Block

_SLOW = 4.0
NOTICE = "compiling the perception kernels; this takes a minute or two, once for each install"


def warm_up(notify: Callable[[str], object]) -> None:
    """Calls `notify` if it turns out to be the first time, and slow."""
    timer = threading.Timer(_SLOW, notify, [NOTICE])
    timer.daemon = True
    timer.start()
    blocks = [Block(level, "red", 0.04, (0, 0, 0.02 + 0.04 * level)) for level in range(2)]
    # A row of one colour needs kernels of its own.
    blocks += [Block(k, "blue", 0.04, (-0.08, 0.04 * k, 0.02)) for k in range(-3, 4)]
    camera = SimulatedCamera(SimulatedCamera.looking(distance=0.4), width=200, height=150)
    try:
        Perception(Settings(block_size=(0.04,))).perceive(
            camera.capture([*map(Solid.of, blocks), *bench()])
        )
    finally:
        timer.cancel()


if __name__ == "__main__":
    warm_up(print)
