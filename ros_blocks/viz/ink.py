"""Text and arrows on an RGB image."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np

Colour = tuple[int, int, int]
PAPER, TABLE, INK = (255, 255, 255), (232, 230, 224), (35, 35, 35)
OBJECT_COLOURS = (0, 158, 150), (213, 94, 0), (86, 140, 233), (204, 121, 167), (170, 150, 0)


def write(
    image: np.ndarray, text: str, place: Sequence[int], size: float, centred: bool = False
) -> None:
    # OpenCV 4's fonts have only ASCII.
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().replace("\0", "")
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)[0][0]
    start = int(place[0]) - centred * width // 2, int(place[1])
    cv2.putText(image, text, start, cv2.FONT_HERSHEY_SIMPLEX, size, INK, 1, cv2.LINE_AA)


def arrow(image: np.ndarray, path: np.ndarray, colour: Colour, thickness: int, head: int) -> None:
    """`path` holds pixels. The head is `head` pixels long, however short the last stretch is."""
    tip, lines = path[-1], [path]
    if earlier := [point for point in path if math.dist(point, tip) > 2]:
        back = (earlier[-1] - tip) / math.dist(earlier[-1], tip) * head
        side = back[::-1] * (0.55, -0.55)
        lines.append(np.array([tip + back + side, tip, tip + back - side]))
    pixels = [line.clip(-1e4, 1e4).round().astype(np.int32) for line in lines]
    cv2.polylines(image, pixels, False, colour, thickness, cv2.LINE_AA)
