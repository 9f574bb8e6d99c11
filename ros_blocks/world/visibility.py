"""What the camera can see of a place, judged from the Scene alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ros_blocks.world.footprint import Footprints
from ros_blocks.world.pose import Vector
from ros_blocks.world.scene import Block, Obstacle

USUAL_CAMERA = (-0.6, 0.0, 0.8)
"""For a Scene that gives none: where the speaker stands."""


def are_hidden(points: ArrayLike, things: Sequence[Block | Obstacle], camera: Vector) -> np.ndarray:
    """For each of (K, 3) points. A thing counts as an upright cylinder, a little wider than it."""
    points = np.reshape(points, (-1, 3))
    footprints = Footprints.of(things)
    radii = 1.3 * footprints.halves.max(1, initial=0)
    ways = (camera - points)[:, :2] @ (1, 1j) + 1e-9
    lengths, slopes = np.abs(ways)[:, None], (camera[2] - points[:, 2:]) / np.abs(ways)[:, None]
    # The real part is along the line of sight, and the imaginary part across it.
    offsets = (footprints.centres - points[:, None, :2]) @ (1, 1j) * lengths / ways[:, None]
    enters, leaves = (points[:, 2:] + slopes * (offsets.real + s * radii) for s in (-1, 1))
    on_the_line = (np.abs(offsets.imag) < radii) & (offsets.real > radii) & (offsets.real < lengths)
    tall = (enters < [thing.top for thing in things]) & (leaves > [t.bottom for t in things])
    return (on_the_line & tall).any(1)
