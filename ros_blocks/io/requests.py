"""What a planner is asked: an instruction, or a Goal's JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ros_blocks.io.files import parse_json
from ros_blocks.world.errors import InputError
from ros_blocks.world.goal import Goal

_ASKS = {"conditions", "structures", "swap", "take_apart", "groups"}


class GoalText(str):
    """A Goal's JSON. It goes wherever an instruction goes, and no network reads it."""

    @classmethod
    def of(cls, goal: Goal | Mapping[str, Any]) -> GoalText:
        # Imported late, since pydantic would be much of the start of `say`.
        from ros_blocks.io.goals import goal_json

        return cls(json.dumps(goal_json(goal) if isinstance(goal, Goal) else goal))


class Previewed(str):
    """An instruction or a Goal's JSON whose moves are to be shown, and made only after a "yes"."""


def as_request(text: str) -> str:
    """For the action and for previews, which have the one field for both."""
    with suppress(InputError):
        if text.lstrip().startswith("{") and _ASKS & set(map(str.lower, parse_json(text))):
            return GoalText(text)
    return text
