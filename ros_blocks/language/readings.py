"""What the parser makes of a message."""

from __future__ import annotations

from dataclasses import dataclass

from ros_blocks.language.terms import Term


@dataclass(frozen=True)
class Reading:
    program: Term
    chance: float
    left_out: str = ""
    """Words that matter, and that the program does not account for."""


@dataclass(frozen=True)
class Parse:
    words: tuple[str, ...]
    names: tuple[Term, ...]
    """Every mention of a name, whatever its part."""
    readings: tuple[Reading, ...]
    """The likeliest first."""
