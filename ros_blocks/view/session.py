"""All that the tabs share, and what each of their commands does. Any thread may call it."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from ros_blocks.io.requests import GoalText, as_request
from ros_blocks.io.settings import Settings
from ros_blocks.language.stopping import bare_answer, is_a_bare_stop
from ros_blocks.view.drawing import caption_of
from ros_blocks.view.editor import LEVELS, SIDE, Editor
from ros_blocks.view.examples import examples_for
from ros_blocks.view.health import Health
from ros_blocks.view.transcript import PREVIEW, Transcript
from ros_blocks.world.scene import Scene

_Across = Annotated[int, Field(ge=0, lt=SIDE)]
_NO_PLANNER = "No planner is running, so this was not sent."
_RECORDING = "This is a recording, so there is no arm to make these moves."


class _Command(BaseModel):
    do: Literal["say", "previews", "paint", "clear", "load", "build"]
    text: str = ""
    question: str | None = None
    """The id of the question or preview that the tab was showing."""
    on: bool = True
    cell: tuple[Annotated[int, Field(ge=0, lt=LEVELS)], _Across, _Across] = (0, 0, 0)
    label: Annotated[str, Field(max_length=200)] | None = None
    content: Base64Bytes = b""


class Session:
    """`publish` takes a topic's name and its text. A recording's orders are only previewed."""

    def __init__(self, publish: Callable[[str, str], None], source: str, recorded: bool) -> None:
        self._publish, self._source, self._recorded = publish, source, recorded
        self._lock = threading.RLock()
        self._transcript, self._editor, self._previews = Transcript(), Editor(), True
        self.health = Health()
        self.activity: Mapping[str, Any] = {}

    @contextmanager
    def transcript(self) -> Iterator[Transcript]:
        with self._lock:
            yield self._transcript

    def obey(self, message: str | bytes) -> None:
        try:
            command = _Command.model_validate_json(message)
        except ValidationError:
            with self._lock:
                self._transcript.not_sent("", "A tab sent something unreadable. Reload it.")
            return
        with self._lock:
            match command.do:
                case "say":
                    self._say(command.text.replace("\0", " "), command.question)
                case "previews":
                    self._previews = command.on
                case "paint":
                    self._editor.paint(command.cell, command.label)
                case "clear":
                    self._editor.clear()
                case "load":
                    self._editor.load(command.text[:200], command.content)
                case "build" if self._editor.goal:
                    self._say(self._editor.goal, None)

    def choose(self, block: int) -> None:
        """A click on a block answers "which?"."""
        with self._lock:
            question = self._transcript.question
            for choice in question.choices if question else ():
                if question and block in choice["blocks"]:
                    return self._say(choice["words"], question.id)
        return None

    def state(self, scene: Scene, settings: Settings) -> str:
        now = time.monotonic()
        table = {
            "extent": scene.workspace,
            "examples": examples_for(scene),
            "problems": self.health.problems(settings, now),
            "stale": self.health.staleness(settings, now),
            "activity": self.activity if self.health.runs("planner", now) else {},
        }
        with self._lock:
            self._transcript.tick(now)
            question, lit = self._transcript.question, self._transcript.lit
            talk = {
                "turns": self._transcript.to_json(),
                "question": question
                and {"id": question.id, "awaits": question.awaits, "choices": question.choices},
                "editor": self._editor.to_json(scene),
                "previews": self._previews or self._recorded,
            }
        blocks = [{"caption": caption_of(b), "lit": b.id in lit} for b in scene.blocks]
        # The second makes a new state, so that a tab can tell a silent server from a still table.
        about = {"source": self._source, "recorded": self._recorded, "second": int(now)}
        return json.dumps(table | talk | about | {"blocks": blocks})

    def _say(self, text: str, shown: str | None) -> None:
        question, now, is_yes = self._transcript.question, time.monotonic(), bare_answer(text)
        if is_a_bare_stop(text):
            topic = "instruction"
        elif is_yes and shown != (question and question.id):
            # It was meant for one that has been answered or replaced meanwhile.
            return
        elif not self.health.runs("planner", now):
            self._transcript.not_sent(text, _NO_PLANNER)
            return
        elif is_yes and question and question.kind == PREVIEW:
            if self._recorded:
                self._transcript.not_sent(text, _RECORDING)
                return
            topic = "instruction"
        elif self._previews or self._recorded:
            topic = "preview"
        else:
            topic = "goal" if isinstance(as_request(text), GoalText) else "instruction"
        self._publish(topic, text)
        self._transcript.sent(text, now)
