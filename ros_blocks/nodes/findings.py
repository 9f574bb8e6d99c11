"""What `ros-blocks doctor` says of one check."""

from __future__ import annotations

from dataclasses import dataclass

FINE, NOTE, FAULT = "ok", "note", "fault"


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: str
    message: str
    """For a fault, also how to mend it."""
