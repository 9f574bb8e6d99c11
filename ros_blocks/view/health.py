"""What is wrong with the stack, in words, from its heartbeats and diagnostics."""

from __future__ import annotations

import math
from collections import defaultdict

from ros_blocks.io.settings import Settings

# In seconds. Each node beats four times a second, and gives its diagnostics once.
_SILENCE, _OLDEST = 2.0, 3.5
# The first of these whose part and words fit gives a fault its title.
_TITLES = (
    ("camera", "of the clouds", "Clouds are being lost"),
    ("camera", "", "No camera"),
    ("scene", "no TF transform", "No transform"),
    ("scene", "", "No table is seen"),
    ("arm", "listens on", "No controller"),
    ("arm", "nothing serves", "No controller"),
    ("arm", "", "The arm cannot move"),
    ("planning", "", "Orders cannot be planned"),
)
_NO_STACK = (
    "No node is heard. If they are not just starting, check the namespace and ROS_DOMAIN_ID."
)


class Health:
    """Every `now` is in seconds, on a steady clock."""

    def __init__(self) -> None:
        self._beats = defaultdict[str, float](lambda: -math.inf)
        self._faults: dict[str, tuple[float, str]] = {}
        self.seen_at = -math.inf
        """When the newest Scene came."""

    def beat(self, node: str, now: float) -> None:
        self._beats[node] = now

    def diagnosed(self, part: str, fault: str, now: float) -> None:
        self._faults[part] = now, fault

    def runs(self, node: str, now: float) -> bool:
        return now - self._beats[node] < _SILENCE

    def staleness(self, settings: Settings, now: float) -> str:
        """Why the picture is not live, or nothing."""
        if math.isinf(age := now - self.seen_at):
            return "No picture yet"
        is_live = age < min(settings.stale_after, _SILENCE)
        return "" if is_live else f"Not live: this picture is {age:.0f} s old"

    def problems(self, settings: Settings, now: float) -> list[tuple[str, str]]:
        """A title and the details of each."""
        needed = ["perception", "planner", *["arm"] * settings.execute]
        absent = [node for node in needed if not self.runs(node, now)]
        if absent == needed:
            return [("No connection to the stack", _NO_STACK)]
        faults = {part: text for part, (at, text) in self._faults.items() if now - at < _OLDEST}
        titled: dict[str, tuple[str, str]] = {}
        for part, words, title in _TITLES:
            if (text := faults.get(part)) and words in text:
                titled.setdefault(part, (title, text[0].upper() + text[1:].rstrip(".") + "."))
        problems = [(f"No {node} node", "It is down, or still starting.") for node in absent]
        # Each stage fails for want of the one before, so only the first is news.
        is_blind = "perception" in absent or self.staleness(settings, now)
        return problems + list(titled.values())[: int(not absent) if is_blind else None]
