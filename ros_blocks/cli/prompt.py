"""Reads orders one after another, from a person or from a pipe."""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ros_blocks.cli.output import note
from ros_blocks.execution.arm_state import own_folder
from ros_blocks.io.files import decode_text, naming
from ros_blocks.world.errors import InputError


def converse(answer: Callable[[str], object], stop: Callable[[], object]) -> None:
    """Lines from a pipe wait their turn. Typed ones do not, so that "stop" is heard."""
    if sys.stdin.isatty():
        _prompt(answer, stop)
        return
    for line in sys.stdin.buffer:
        if text := decode_text(line).strip():
            answer(text)


def _prompt(answer: Callable[[str], object], stop: Callable[[], object]) -> None:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.patch_stdout import patch_stdout

    def answered(text: str) -> None:
        try:
            answer(text)
        except InputError as error:
            note(str(error))

    with naming(history := own_folder() / "history"):
        history.parent.mkdir(parents=True, exist_ok=True)
        history.touch()
    session = PromptSession[str]("> ", history=FileHistory(history))
    note("type an order. Up recalls one, Ctrl-C stops the arm, and Ctrl-D ends")
    with patch_stdout(), ThreadPoolExecutor(4) as pool:
        while True:
            try:
                if text := session.prompt().strip():
                    pool.submit(answered, text)
            except KeyboardInterrupt:
                stop()
            except EOFError:
                return
