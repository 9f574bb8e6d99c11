"""The states of an instruction that is being carried out, and every way between them."""

from __future__ import annotations

from enum import Enum, auto


class State(Enum):
    IDLE = auto()
    OFFERED = auto()
    """A move is out, and no controller has spoken. One that only listens may be making it."""
    SENT = auto()
    """A move is out, to a controller that is known to report."""
    MOVING = auto()
    """The controller may be holding the block, so no Scene counts."""
    CHECKING = auto()
    """The controller has finished, and the camera has yet to show the move made."""
    CONFIRMED = auto()
    """The camera has shown it made, and the next move cannot go yet."""


class Event(Enum):
    OFFER = auto()
    SEND = auto()
    STARTED = auto()
    FINISHED = auto()
    """The controller reports `done` or `failed`. Only the camera tells which is true."""
    SEEN = auto()
    SUCCEED = auto()
    FAIL = auto()
    """Also a cancel, a stop or a timeout."""


_S, _E = State, Event
TRANSITIONS: dict[State, dict[Event, State]] = {
    _S.IDLE: {_E.OFFER: _S.OFFERED, _E.SEND: _S.SENT},
    _S.OFFERED: {
        _E.STARTED: _S.MOVING,
        _E.FINISHED: _S.CHECKING,
        _E.SEEN: _S.CONFIRMED,
        _E.FAIL: _S.IDLE,
    },
    _S.SENT: {_E.STARTED: _S.MOVING, _E.FINISHED: _S.CHECKING, _E.FAIL: _S.IDLE},
    _S.MOVING: {_E.FINISHED: _S.CHECKING, _E.FAIL: _S.IDLE},
    _S.CHECKING: {_E.SEEN: _S.CONFIRMED, _E.SEND: _S.SENT, _E.FAIL: _S.IDLE},
    _S.CONFIRMED: {
        _E.OFFER: _S.OFFERED,
        _E.SEND: _S.SENT,
        _E.STARTED: _S.MOVING,
        _E.FINISHED: _S.CHECKING,
        _E.SUCCEED: _S.IDLE,
        _E.FAIL: _S.IDLE,
    },
}
"""A controller's report that has no entry is late or repeated, and changes nothing."""
