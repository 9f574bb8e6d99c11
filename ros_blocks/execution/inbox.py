"""The instructions that wait to be planned. A stop among them goes first."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

MOST_WAITING = 1000


@dataclass
class _Letter:
    text: str
    screened: bool = False


class Inbox:
    def __init__(self, says_stop: Callable[[str], bool]) -> None:
        self._says_stop = says_stop
        self._letters: deque[_Letter] = deque()

    def __bool__(self) -> bool:
        return bool(self._letters)

    @property
    def is_full(self) -> bool:
        return len(self._letters) >= MOST_WAITING

    def add(self, text: str) -> None:
        self._letters.append(_Letter(text))

    def take(self) -> str:
        return self._letters.popleft().text

    def take_all(self) -> list[str]:
        return [self.take() for _ in range(len(self._letters))]

    def screen(self) -> list[str] | None:
        """Reads one more waiting instruction, the newest first; None if all have been read.

        If it is a stop, it is taken out and returned, after all that came before it.
        """
        # The oldest is about to be planned, which reads it anyway.
        for row in range(len(self._letters) - 1, 0, -1):
            letter = self._letters[row]
            if not letter.screened:
                letter.screened = True
                return [self.take() for _ in range(row + 1)] if self._says_stop(letter.text) else []
        return None
