"""Keeps the simulator's motion while it runs, and draws it afterwards as an animated GIF."""

from __future__ import annotations

import bisect
import io
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ros_blocks.io.files import write_whole
from ros_blocks.sim.renderer import Onlooker
from ros_blocks.sim.world import World

_WIDTH, _HEIGHT = 560, 380
# A frame for this many simulated seconds, each shown for this many ms: three times life.
_EVERY, _SHOWN = 0.24, 80
_MOST_FRAMES = 1500


class Film:
    def __init__(self) -> None:
        self._rows: list[np.ndarray] = []
        self._last = -_EVERY

    def add(self, wall_time: float, simulated_time: float, joints: np.ndarray) -> None:
        """While nothing moves, no frame is kept."""
        due = simulated_time - self._last > _EVERY - 1e-6 and len(self._rows) < _MOST_FRAMES
        if due and not (self._rows and np.allclose(self._rows[-1][1:], joints, atol=1e-4)):
            self._rows.append(np.r_[wall_time, joints])
            self._last = simulated_time

    def save(self, path: Path) -> None:
        data = io.BytesIO()
        np.save(data, np.array(self._rows))
        write_whole(path, data.getvalue())


def write_gif(path: Path, film: Path, robot: World, captions: Sequence[tuple[float, str]]) -> None:
    """`robot` is like the one that was filmed. Each caption comes with its wall time."""
    frames, font = [], ImageFont.load_default(17)
    texts = [captions[0][1], *(text for _, text in captions)]
    # Drawn large and then shrunk, to smooth the edges.
    with closing(Onlooker(robot, 2 * _WIDTH, 2 * _HEIGHT)) as onlooker:
        for time, *joints in np.load(film):
            frame = Image.fromarray(onlooker.picture(np.array(joints))).reduce(2)
            pen = ImageDraw.Draw(frame)
            pen.rectangle((0, _HEIGHT - 34, _WIDTH, _HEIGHT), (25, 28, 34))
            text = " ".join(texts[bisect.bisect([at for at, _ in captions], time)].split())
            pen.text((12, _HEIGHT - 17), f'"{text[:200]}"', "white", font, "lm")
            frames.append(frame)
    # With one palette for all frames, only the pixels that change are stored.
    palette = frames[len(frames) // 2].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    data, durations = io.BytesIO(), [_SHOWN] * len(rest) + [1500]
    first.save(data, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    write_whole(path, data.getvalue())
