"""The few words that act without waiting for any network: stop, yes and no."""

from __future__ import annotations

from ros_blocks.language.words import split_words

_STOPS = frozenset({"stop", "halt", "freeze", "abort", "cancel"})
_URGINGS = frozenset({"please", "now", "it", "no", "robot", ".", ","})
_YES = frozenset({"yes", "yeah", "yep", "y", "ok", "okay", "sure"})
_NO = frozenset({"no", "nope", "n"})
_COURTESIES = frozenset(
    {"please", "thanks", "thank", "you", "do", "it", "go", "ahead", ".", ",", "!"}
)


def is_a_bare_stop(text: str) -> bool:
    """True for "Stop!" and "halt, please". Other ways to say it are learned."""
    words = set(split_words(text)) if len(text) < 100 else set()
    return bool(words & _STOPS) and words <= _STOPS | _URGINGS


def bare_answer(text: str) -> bool | None:
    """True for "Yes, please." and False for "No." None if it says anything more."""
    words = set(split_words(text)) - _COURTESIES if len(text) < 100 else set()
    return bool(words & _YES) if words and (words <= _YES or words <= _NO) else None
