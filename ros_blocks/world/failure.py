"""Why something cannot be done on this table, as a value. It becomes English only here."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

from ros_blocks.world.scene import Block


class Cause(str, Enum):
    NOT_IN_VIEW = "not_in_view"
    HIDDEN = "hidden"
    COVERED = "covered"
    ALREADY_THERE = "already_there"
    CONTRADICTORY = "contradictory"
    OUTSIDE_WORKSPACE = "outside_workspace"
    PLACE_TAKEN = "place_taken"
    NO_ROOM = "no_room"
    UNSUPPORTED = "unsupported"
    WOULD_NOT_STAND = "would_not_stand"
    TOO_WIDE = "too_wide"
    NO_ROOM_TO_PICK = "no_room_to_pick"
    NO_ROOM_TO_PLACE = "no_room_to_place"
    KEEP_OUT = "keep_out"
    OUT_OF_REACH = "out_of_reach"
    KEPT = "kept"
    TOO_FEW = "too_few"
    TOO_MANY = "too_many"
    TOO_SLOW = "too_slow"
    NO_GRASP = "no_grasp"
    NO_PATH = "no_path"
    NO_ROOM_TO_START = "no_room_to_start"


_ENGLISH = {
    Cause.NOT_IN_VIEW: "{block} is no longer in view.",
    Cause.HIDDEN: "{block} is hidden, so it may have moved. Clear the camera's view of it.",
    Cause.COVERED: "{block} is covered by {others}. Move {them} first.",
    Cause.ALREADY_THERE: "{block} would stay where it is. Name another place for it.",
    Cause.CONTRADICTORY: (
        "What is asked of {block} cannot all hold at once. Name another block or place."
    ),
    Cause.OUTSIDE_WORKSPACE: (
        "That place is outside the workspace. Name one nearer the middle of the table."
    ),
    Cause.PLACE_TAKEN: (
        "There is no room for {block}: {others} is in the way. Move it, or name another place."
    ),
    Cause.NO_ROOM: "There is no free place for {block}. Clear some of the table.",
    Cause.UNSUPPORTED: "Nothing there would hold {block} up. Name another place.",
    Cause.WOULD_NOT_STAND: "{block} would topple there. Name a place with more beneath it.",
    Cause.TOO_WIDE: (
        "{block} is {0:.0f} mm wide, and the gripper opens to {1:.0f} mm. Name something smaller."
    ),
    Cause.NO_ROOM_TO_PICK: (
        "The gripper has no room to pick up {block}: {others} is in the way. Move that first."
    ),
    Cause.NO_ROOM_TO_PLACE: (
        "The gripper has no room to put down {block}: {others} is in the way. Move that first."
    ),
    Cause.KEEP_OUT: "Moving {block} there would enter keep_out zone {0:g}. Name another place.",
    Cause.OUT_OF_REACH: (
        "Moving {block} there is out of the arm's reach{reach}. Name another block or place."
    ),
    Cause.NO_GRASP: "The open gripper does not fit round {block}. Check gripper_positions.",
    Cause.NO_PATH: "The arm finds no free way to move {block}. Clear what stands in its way.",
    Cause.NO_ROOM_TO_START: (
        "Where the arm starts, {block} touches the table, a keep_out zone or something in the "
        "Scene. Check rest_joints, and the table's pose."
    ),
    Cause.KEPT: "{block} would have to move, and is to be kept where it is. Leave it out of keep.",
    Cause.TOO_FEW: "There are too few {block}: it takes {0:g}, and {1:g} can be used.",
    Cause.TOO_MANY: "That takes {0:g} blocks, and the limit is {1:g}. Build it in parts.",
    Cause.TOO_SLOW: "No plan was found within planning_time ({0:g} s). Build it in parts.",
}


@dataclass(frozen=True)
class Failure:
    cause: Cause
    block: Block | str
    """Text names a kind of block, or a structure."""
    others: tuple[Block, ...] = ()
    """The blocks that cause it. Where something is in the way and this is empty, it is no block."""
    figures: tuple[float, ...] = ()

    def __str__(self) -> str:
        others = " and ".join(block.name for block in self.others)
        return _ENGLISH[self.cause].format(
            *self.figures,
            block=self.block if isinstance(self.block, str) else self.block.name,
            others=others or "something that is no block",
            them=others or "that",
            reach=" ({:g} to {:g} m)".format(*self.figures) if self.figures[1:] else "",
        )

    def to_json(self) -> dict[str, Any]:
        others = [block.id for block in self.others]
        subject = {"kind": self.block} if isinstance(self.block, str) else {"block": self.block.id}
        return {"cause": self.cause.value, **subject, "others": others}
