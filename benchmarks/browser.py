"""Opens the live page in Chromium, for its tests, its benchmark and its picture."""

from __future__ import annotations

import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

LAPTOP, TABLET = {"width": 1366, "height": 768}, {"width": 820, "height": 1180}
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), ""
)


@contextmanager
def served(*flags: object) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """Runs `ros-blocks view`, and gives the address that it prints."""
    command = [sys.executable, "-m", "ros_blocks", "view", "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as view:
        try:
            yield view.stdout.readline().split()[-1], view
        finally:
            view.send_signal(signal.SIGINT)


@contextmanager
def browser(scale: float = 1) -> Iterator[Any]:
    """With no GPU, it draws in software, which a smaller `scale` of pixels speeds up."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--enable-unsafe-swiftshader"]
        )
        tabs = chromium.new_context(viewport=LAPTOP, device_scale_factor=scale)
        tabs.set_default_timeout(120_000)
        yield tabs
        chromium.close()


def say(tab: Any, text: str) -> None:
    tab.get_by_label("Your order").fill(text)
    tab.keyboard.press("Enter")
