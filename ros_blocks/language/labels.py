"""What the understanding network says of each step and each word.

A member's place in its list is its row in the weights, so new members go last.
"""

from __future__ import annotations

from enum import IntEnum, auto


class Label(IntEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list) -> int:
        return count


class Action(Label):
    """A step's high-level action: ours, and then ALFRED's."""

    MOVE = auto()
    ROTATE = auto()
    TOWER = auto()
    ROW = auto()
    PYRAMID = auto()
    STOP = auto()
    REPLY = auto()
    """Only describes a block, as one answers "which?"."""
    INCOMPLETE = auto()
    UNSPECIFIC = auto()
    """Asks for several moves without saying which, as "tidy up" and "swap them" do."""
    NOT_AN_ORDER = auto()
    GOTO = auto()
    PICKUP = auto()
    PUT = auto()
    SLICE = auto()
    COOL = auto()
    HEAT = auto()
    CLEAN = auto()
    TOGGLE = auto()


class Relation(Label):
    """Where a step puts its block, mostly from its anchors. For a row, the way that it grows."""

    NONE = auto()
    DESCRIBED = auto()
    """None of the others: the placement network must read the words."""
    ON = auto()
    LEFT = auto()
    RIGHT = auto()
    FRONT = auto()
    BEHIND = auto()
    FRONT_LEFT = auto()
    FRONT_RIGHT = auto()
    BEHIND_LEFT = auto()
    BEHIND_RIGHT = auto()
    BESIDE = auto()
    BETWEEN = auto()
    ACROSS = auto()
    THERE = auto()
    WHERE_IT_WAS = auto()
    CENTRE = auto()
    TABLE = auto()
    """Anywhere on the table itself."""
    EDGE = auto()
    """An edge or corner of the table, which the step's region words name."""
    TOP_DOWN = auto()
    """A tower whose list starts at the top."""


class Link(Label):
    """Whether a word starts a new step, and when that is done."""

    NONE = auto()
    THEN = auto()
    EARLIER = auto()


class Meaning(Label):
    """What a word says of the block that it helps to pick out."""

    NONE = auto()
    NAME = auto()
    NOUN = auto()
    TOWER = auto()
    IT = auto()
    THEM = auto()
    OTHER = auto()
    ALL = auto()
    ANY = auto()
    NOT = auto()
    SMALL = auto()
    LARGE = auto()
    MEDIUM = auto()
    LEFT = auto()
    RIGHT = auto()
    NEAR = auto()
    FAR = auto()
    MIDDLE = auto()
    HIGH = auto()
    LOW = auto()
    TALL = auto()
    SHORT = auto()
    ORDINAL = auto()
    LAST = auto()
    COUNT = auto()
    """How many blocks a tower has."""
    ALONE = auto()
    UNCOVERED = auto()
    GROUNDED = auto()
    SQUARE = auto()
    """Of no block: asks for the moved one to be square to the table."""


class Role(Label):
    """A described block's part in its step."""

    MOVED = auto()
    ANCHOR = auto()
    SUMMIT = auto()
    """Goes on top of a tower, wherever it stands in the list."""
    MODEL = auto()
    """The moved block is to be turned like this one."""
    ASIDE = auto()
    """Has no part, as in "not on green"."""
    REGION = auto()
    """No block, but a part of the table."""
    # The rest are landmarks, which help to pick out the block described before them.
    NEXT_TO = auto()
    FAR_FROM = auto()
    ON = auto()
    UNDER = auto()
    LEFT_OF = auto()
    RIGHT_OF = auto()
    FRONT_OF = auto()
    BEHIND = auto()
    BETWEEN = auto()
    PART_OF = auto()
    HOLDING = auto()
    WHOLE = auto()
    """The tower that the block described after it is part of."""


class Use(Label):
    """What a quantity measures."""

    NONE = auto()
    GAP = auto()
    CENTRES = auto()
    LEFT = auto()
    RIGHT = auto()
    NEARER = auto()
    FARTHER = auto()
    TOWARDS = auto()
    AWAY = auto()
    """From the anchor."""
    SIDE_GAP = auto()
    DEPTH_GAP = auto()
    CLOCKWISE = auto()
    ANTICLOCKWISE = auto()
    HEADING = auto()
    SIZE = auto()
    AIMLESS = auto()
    """A length with no direction along the table."""


SIDES = {
    Relation.LEFT: (0, 1),
    Relation.RIGHT: (0, -1),
    Relation.FRONT: (-1, 0),
    Relation.BEHIND: (1, 0),
    Relation.FRONT_LEFT: (-1, 1),
    Relation.FRONT_RIGHT: (-1, -1),
    Relation.BEHIND_LEFT: (1, 1),
    Relation.BEHIND_RIGHT: (1, -1),
}
SHIFTS = {Use.LEFT: (0, 1), Use.RIGHT: (0, -1), Use.NEARER: (-1, 0), Use.FARTHER: (1, 0)}
TURNS = (Use.CLOCKWISE, Use.ANTICLOCKWISE, Use.HEADING)
