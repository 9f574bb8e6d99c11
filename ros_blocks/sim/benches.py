"""Random benches as other labs have them: their tables, clutter, cameras and sets of blocks."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ros_blocks.sim import sensors
from ros_blocks.sim.camera import SimulatedCamera, Solid, bench
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.colours import COLOURS, WOOD
from ros_blocks.world.scene import Block
from ros_blocks.world.shapes import CUBE, Shape

# A colour and a grain each: laminates, woods and cloths.
_TABLES = (
    ((170, 168, 162), (0.0, 0.0)),
    ((225, 225, 222), (0.0, 0.0)),
    ((45, 45, 48), (0.0, 0.0)),
    ((215, 180, 125), (0.07, 0.02)),
    ((175, 140, 95), (0.12, 0.035)),
    ((130, 85, 55), (0.12, 0.015)),
    ((60, 110, 85), (0.05, 0.004)),
    ((120, 145, 180), (0.08, 0.006)),
)
# In metres, from the table's middle.
_SPREAD = 0.15, 0.2


@dataclass(frozen=True)
class Bench:
    blocks: tuple[Block, ...]
    others: tuple[Solid, ...]
    camera: SimulatedCamera

    def capture(self, seed: int = 0) -> Cloud:
        return self.camera.capture([*map(Solid.of, self.blocks), *self.others], seed)


def random_bench(rng: random.Random, shapes: Sequence[Shape], is_stereo: bool = True) -> Bench:
    """Five piles of those shapes, one or two high, among four things that are no blocks."""
    size, taken = max(min(shape.extent) for shape in shapes), list[tuple[float, float, float]]()

    def place(reach: float) -> tuple[float, float] | None:
        for _ in range(50):
            x, y = (rng.uniform(-spread, spread) for spread in _SPREAD)
            if all(math.hypot(x - a, y - b) > reach + other for a, b, other in taken):
                taken.append((x, y, reach))
                return x, y
        return None

    blocks: list[Block] = []
    for shape in [*rng.choices(shapes, k=5)]:
        if spot := place(math.hypot(*shape.extent[:2]) / 2 + 0.005):
            height, yaw = shape.extent[2], rng.uniform(-math.pi, math.pi)
            for level in range(1 + (rng.random() < 0.25 and not shape.rolls)):
                label, centre = rng.choice([*COLOURS, WOOD]), (*spot, height * (level + 0.5))
                block = Block(len(blocks) + 1, label, height, centre, shape.turn(yaw))
                blocks.append(block.shaped(shape))
    clutter = []
    for thing in (_thing(rng, size, any(one.kind != CUBE for one in shapes)) for _ in range(4)):
        if spot := place(math.hypot(*thing.size[:2]) / 2 + 0.005):
            clutter.append(replace(thing, position=(*spot, thing.size[2] / 2)))
    (top, floor), (colour, grain) = bench(0.8, 1.0), rng.choice(_TABLES)
    # A stereo camera cannot make out a block that is much under 20 pixels wide.
    distance = min(rng.uniform(0.45, 1.0), rng.uniform(22, 25) * size)
    view = rng.uniform(33, 90), rng.uniform(-180, 180), distance
    pose = SimulatedCamera.looking(*view, roll=rng.choice([0, 0, rng.uniform(-45, 45)]))
    faults = (sensors.stereo if is_stereo else sensors.time_of_flight)(rng)
    others = *clutter, replace(top, colour=colour, grain=grain), floor
    return Bench(tuple(blocks), others, SimulatedCamera(pose, faults=faults))


def _thing(rng: random.Random, size: float, is_mixed: bool) -> Solid:
    """In the lengths of a block. Beside a mixed set, a bar or a cylinder would be one of them."""
    across, long = rng.uniform(0.9, 1.2), rng.choice([rng.uniform(1.4, 1.7), rng.uniform(2.3, 2.7)])
    ball, mug = ("ellipsoid", (across,) * 3), ("cylinder", (1.9, 1.9, rng.uniform(1.8, 2.4)))
    lid, carton = ("box", (long, 1.5, 0.45)), ("box", (2.5, 1.5, rng.uniform(0.9, 2.1)))
    tin, bar = ("cylinder", (across, across, rng.choice([1, 2]))), ("box", (long, 1, 1))
    blocklike = [] if is_mixed else [tin, bar, ("roller", (long, across, across))]
    shape, (x, y, z) = rng.choice([ball, mug, lid, carton, *blocklike])
    red, green, blue = (rng.randint(20, 235) for _ in range(3))
    extent = x * size, y * size, z * size
    return Solid((0, 0, 0), extent, (red, green, blue), rng.uniform(0, math.pi), shape)
