"""ALFRED's high-level actions, which NS-IF's semantic understanding tells apart."""

from __future__ import annotations

from enum import IntEnum


class Action(IntEnum):
    """A value is a row of the stored weights, whose first ten rows are not used."""

    GOTO = 10
    PICKUP = 11
    PUT = 12
    SLICE = 13
    COOL = 14
    HEAT = 15
    CLEAN = 16
    TOGGLE = 17
