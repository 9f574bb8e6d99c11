"""The conversation as the page shows it. It is made from the topics, so all speakers are in it."""

from __future__ import annotations

import itertools
import uuid
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ros_blocks.io.requests import GoalText, as_request
from ros_blocks.world.plan import Awaited, Plan, Status

WAITING, PREVIEW, ACCEPTED = "waiting", "preview", "accepted"
_KINDS = {Status.OK: ACCEPTED, Status.ANSWERED: "answer", Status.CANCELLED: "stopped"}
_MOST_TURNS, _MOST_SHOWN = 100, 2000
# In seconds. Planning gives up sooner by itself.
_PATIENCE = 30.0
_UNANSWERED = "The planner has not answered. It may still act on this."


@dataclass
class Turn:
    said: str
    kind: str = WAITING
    text: str = ""
    plan: Mapping[str, Any] = field(default_factory=dict)
    """Its JSON."""
    sent_at: float = 0.0
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def awaits(self) -> str:
        return str(self.plan.get("awaits", ""))

    @property
    def choices(self) -> list[dict[str, Any]]:
        return list(self.plan.get("choices", ()))

    @property
    def blocks(self) -> set[int]:
        """Those that the reply concerns."""
        failure = self.plan.get("failure", {})
        named = [move["block"] for move in self.plan.get("moves", ())]
        named += itertools.chain(*(choice["blocks"] for choice in self.choices))
        named += [*self.plan.get("about", ()), *failure.get("others", ()), failure.get("block")]
        return set(named) - {None}

    def to_json(self) -> dict[str, Any]:
        # A Plan's message ends with one part for each move.
        parts = self.text.split(", then ")
        lead = max(len(parts) - len(self.plan.get("moves", ())), 0)
        is_a_goal = isinstance(as_request(self.said), GoalText)
        return {
            "id": self.id,
            "said": self.said[:_MOST_SHOWN] * (not is_a_goal),
            "is_a_goal": is_a_goal,
            "kind": self.kind,
            "text": ", then ".join(parts[:lead])[:_MOST_SHOWN],
            "moves": parts[lead:],
        }


class Transcript:
    def __init__(self) -> None:
        self._turns: deque[Turn] = deque(maxlen=_MOST_TURNS)
        self._shown: list[dict[str, Any]] | None = None
        self.question: Turn | None = None
        """The question or preview that a reply would now answer."""
        self.building: Turn | None = None

    @property
    def lit(self) -> set[int]:
        return self._turns[-1].blocks if self._turns else set()

    def sent(self, text: str, now: float) -> None:
        self.question = None
        self._add(Turn(text, sent_at=now))

    def not_sent(self, text: str, why: str) -> None:
        self._add(Turn(text, "refusal", why))

    def answered(self, plan: Mapping[str, Any]) -> None:
        status, awaits, said = Status(plan["status"]), plan.get("awaits"), plan["instruction"]
        # A dry run is its sender's own affair.
        if plan["plan_only"] and not awaits:
            return
        kind = PREVIEW if awaits == Awaited.RUN else "question" if awaits else _KINDS.get(status)
        turn = Turn(said, kind or "refusal", plan["message"], plan)
        if sent := next((t for t in self._turns if t.kind == WAITING and t.said == said), None):
            self._turns.remove(sent)
        self._add(turn)
        self.question = turn if awaits else None
        self.building = turn if kind == ACCEPTED else self.building

    def ended(self, outcome: Plan) -> None:
        self.building = None
        if outcome.ok:
            notes = outcome.message.partition("; ")[2]
            self._add(Turn("", "done", f"Note that {notes}." * bool(notes)))
        # The stop or the order that cancelled it has a turn of its own.
        elif outcome.status is not Status.CANCELLED:
            self._add(Turn("", "failed", outcome.message))

    def tick(self, now: float) -> None:
        for turn in self._turns:
            if turn.kind == WAITING and now - turn.sent_at > _PATIENCE:
                turn.kind, turn.text, self._shown = "failed", _UNANSWERED, None

    def to_json(self) -> list[dict[str, Any]]:
        self._shown = self._shown or [turn.to_json() for turn in self._turns]
        return self._shown

    def _add(self, turn: Turn) -> None:
        self._turns.append(turn)
        self._shown = None
