"""The few words that stop the arm without waiting for any network."""

from __future__ import annotations

from ros_blocks.language.words import split_words

_STOPS = frozenset({"stop", "halt", "freeze", "abort", "cancel"})
_URGINGS = frozenset({"please", "now", "it", "no", "robot", ".", ","})


def is_a_bare_stop(text: str) -> bool:
    """True for "Stop!" and "halt, please". Other ways to say it are learned."""
    words = set(split_words(text)) if len(text) < 100 else set()
    return bool(words & _STOPS) and words <= _STOPS | _URGINGS
