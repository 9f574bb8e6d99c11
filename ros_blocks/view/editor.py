"""A structure that is drawn on a grid, layer by layer, and its Goal."""

from __future__ import annotations

import json
import string
from collections import Counter
from contextlib import suppress
from typing import Any

from ros_blocks.io.files import decode_text, naming, parse_json
from ros_blocks.io.goal_schema import GOAL_FORMAT
from ros_blocks.io.goals import parse_goal
from ros_blocks.world.arrangements import LEGEND
from ros_blocks.world.colours import colour_of
from ros_blocks.world.errors import InputError
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import NAMELESS, Scene

SIDE, LEVELS = 7, 6
Cell = tuple[int, int, int]
"""The level, the line from the back, and the column from the left."""
_ANY = ""


class Editor:
    def __init__(self) -> None:
        self._cells: dict[Cell, str] = {}
        self._file = ""
        """A Goal that was loaded. It may say more than the grid can, so it stands until an edit."""
        self._note = ""

    def paint(self, cell: Cell, label: str | None) -> None:
        """None empties the cell, and so does the label that it has."""
        self._file = self._note = ""
        if self._cells.pop(cell, None) != label and label is not None:
            self._cells[cell] = label

    def clear(self) -> None:
        self._cells, self._file, self._note = {}, "", ""

    def load(self, name: str, content: bytes) -> None:
        """A file that is no Goal changes nothing but the note."""
        goal = Goal()
        try:
            # Whether its names fit the table is for the planner to say, when it is built.
            with naming(name), suppress(Refusal):
                data = parse_json(decode_text(content))
                goal = parse_goal(data, Scene())
        except InputError as error:
            self._note = str(error)
            return
        self._cells, self._file = _cells_of(goal), json.dumps(data, indent=1)
        no_grid = " It does not fit this grid, but you can build it." * (not self._cells)
        self._note = f"{name} is loaded.{no_grid}"

    @property
    def goal(self) -> str:
        """Its JSON, or nothing."""
        if self._file or not self._cells:
            return self._file
        letters = _letters(list(self._cells.values()))
        levels, lines, columns = (range(min(k), max(k) + 1) for k in zip(*self._cells, strict=True))
        drawn = {cell: letters[label] for cell, label in self._cells.items()}
        layers = [
            ["".join(drawn.get((level, line, k), ".") for k in columns) for line in lines]
            for level in range(levels.stop)
        ]
        legend = {letter: label or None for label, letter in letters.items()}
        # It faces the speaker, as it was drawn. A tower may stand as its lowest block does.
        structure: dict[str, Any] = {"layers": layers, "legend": legend}
        structure |= {"yaw": 0} if lines[1:] or columns[1:] else {}
        return json.dumps({"format": GOAL_FORMAT, "structures": [structure]}, indent=1)

    def to_json(self, scene: Scene) -> dict[str, Any]:
        cubes = Counter(block.label for block in scene.blocks if not block.extent)
        labels = [_ANY, *sorted({*cubes, *self._cells.values()} - {_ANY, NAMELESS})]
        letters, used = _letters(labels), Counter(self._cells.values())
        spare = {label: cubes[label] - used[label] for label in labels}
        spare[_ANY] = cubes.total() - used.total()
        return {
            "side": SIDE,
            "levels": LEVELS,
            "cells": [[*cell, label] for cell, label in self._cells.items()],
            "paints": [
                {"label": k, "letter": letters[k], "rgb": colour_of(k), "spare": spare[k]}
                for k in labels
            ],
            "goal": self.goal,
            "note": self._note,
        }


def _letters(labels: list[str]) -> dict[str, str]:
    """A Goal's usual letter where there is one, and else another that is free."""
    usual = {label or _ANY: letter for letter, label in LEGEND.items()}
    others = (*string.digits[1:], *string.ascii_uppercase, *map(chr, range(0x391, 0x600)))
    free = iter(others)
    return {label: usual.get(str(label)) or next(free) for label in dict.fromkeys(labels)}


def _cells_of(goal: Goal) -> dict[Cell, str]:
    """In the middle of the grid. Empty unless the Goal is one structure that fits there."""
    if len(goal.structures) != 1 or goal.conditions:
        return {}
    slots = goal.structures[0].slots
    back, left = (max(slot.at[axis] for slot in slots) for axis in (0, 1))
    places = [(slot.at[2], back - slot.at[0], left - slot.at[1]) for slot in slots]
    top, lines, columns = map(max, zip(*places, strict=True))
    is_whole = all(abs(k - round(k)) < 1e-6 for place in places for k in place)
    is_by_label = all(slot.block is None for slot in slots)
    if not (is_whole and is_by_label and top < LEVELS and max(lines, columns) < SIDE - 0.5):
        return {}
    down, across = ((SIDE - round(k) - 1) // 2 for k in (lines, columns))
    return {
        (int(level), round(line) + down, round(column) + across): slot.label
        for (level, line, column), slot in zip(places, slots, strict=True)
    }
