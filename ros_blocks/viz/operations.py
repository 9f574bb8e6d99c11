"""Draws a placement model's operations, seen from above with the speaker at the bottom."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ros_blocks.research.explanation.arrows import REACH, Arrows
from ros_blocks.viz.ink import INK, PAPER, TABLE, arrow, write

_SIDE, _LINE, _LINES = 200, 14, 4
_RAISED = (205, 70, 30)


def draw_arrows(arrows: Arrows, caption: Sequence[str]) -> np.ndarray:
    """An RGB image. A red arrow ends a level higher than it starts."""
    image = np.full((_SIDE + _LINE * _LINES + 6, _SIDE, 3), PAPER, np.uint8)
    board = np.full((_SIDE - 6, _SIDE - 6, 3), TABLE, np.uint8)
    scale = len(board) / (2 * REACH + 3)
    for start, end in zip(arrows.starts, arrows.ends, strict=True):
        pixels = len(board) / 2 - np.array([start, end])[:, 1::-1] * scale
        colour = _RAISED if end[2] - start[2] > 0.5 else INK
        cv2.circle(board, pixels[0].round().astype(int).tolist(), 2, colour, -1, cv2.LINE_AA)
        arrow(board, pixels, colour, thickness=1, head=4)
    image[3 : _SIDE - 3, 3 : _SIDE - 3] = board
    for row, line in enumerate(caption[:_LINES]):
        write(image, line, (4, _SIDE + 9 + _LINE * row), 0.4)
    return image
