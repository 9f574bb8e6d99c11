"""A Goal's JSON, as pydantic models. `python -m ros_blocks.io.goal_schema` prints its schema."""

from __future__ import annotations

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

from ros_blocks.world import values

GOAL_FORMAT = 1
Name = Annotated[StrictInt | str, Field(description="A block's id, or its label.")]
Names = Annotated[list[Name], Field(min_length=1)]
Metres = Annotated[float, Field(ge=-50, le=50)]
Length = Annotated[float, Field(ge=0, le=1)]
Radians = Annotated[float, Field(ge=-7, le=7)]
Count = Annotated[int, Field(ge=1, le=1000)]
Pitches = Annotated[float, Field(ge=-1000, le=1000)]
Filler = Annotated[
    StrictInt | str | None, Field(description="A block's id; a label, for any such; null for any.")
]
Shape = Literal["tower", "row", "wall", "staircase", "pyramid", "grid", "cross", "ring"]


def _optional(meaning: str) -> Any:
    return Field(None, description=meaning)


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_it(cls, data: Any) -> Any:
        return values.record(data, "it")


class Condition(_Record):
    """Where one block must end. All the places that are given must hold."""

    block: Name
    on: Name | Names | None = _optional("On one block, or across several.")
    at: tuple[Metres, Metres] | tuple[Metres, Metres, Metres] | None = _optional(
        "Its centre: x and y on the table, or x, y and z."
    )
    beside: Name | None = _optional("Next to that block, on its level.")
    side: Literal["left", "right", "behind", "front"] | None = _optional("For beside.")
    gap: Length | None = _optional("For beside: between the faces.")
    between: tuple[Name, Name] | None = _optional("Midway.")
    on_table: bool = Field(False, description="On the table itself, and not in the supply.")
    within: tuple[Metres, Metres, Metres, Metres] | None = _optional("x min, x max, y min, y max.")
    left_of: Name | Names | None = _optional("At any distance.")
    right_of: Name | Names | None = _optional("At any distance.")
    behind: Name | Names | None = _optional("At any distance.")
    in_front_of: Name | Names | None = _optional("At any distance.")
    apart: bool = Field(False, description="On the table, with no block near it or on it.")
    removed: bool = Field(False, description="In the supply or, where there is none, apart.")
    offset: tuple[Metres, Metres] = Field((0, 0), description="From on, beside or between.")
    yaw: Radians | None = _optional("Counter-clockwise from above.")
    restores: bool = Field(False, description="It does not make the block free to be moved.")


class Slot(_Record):
    at: tuple[Pitches, Pitches, Annotated[int, Field(ge=0, le=1000)]] = Field(
        description="x and y in pitches, a pitch being a block and a gap; and the level."
    )
    of: Filler = None
    size: Annotated[float, Field(gt=0, le=1)] | None = _optional("Only a block of this edge.")


class Structure(_Record):
    """Give one of shape, layers and slots. What is left out of its site is chosen for you."""

    shape: Shape | None = None
    size: Count | list[Count] | None = _optional(
        "The shape's count of blocks: width and height for a wall, width and depth for a grid, "
        "steps for a staircase, the base for a pyramid, and one arm for a cross."
    )
    of: Filler | list[Filler] = _optional(
        "What fills the shape. A list runs from the bottom up, from the back, and from the left."
    )
    layers: list[str | list[str]] | None = _optional(
        "The bottom one first, each as lines of letters seen from above. A dot is no block."
    )
    legend: dict[Annotated[str, Field(min_length=1, max_length=1)], Filler] = Field(
        {}, description="For layers: what each letter stands for."
    )
    slots: Annotated[list[Slot], Field(min_length=1)] | None = None
    among: list[Name] | None = _optional("The only blocks that may fill it.")
    position: tuple[Metres, Metres] | None = _optional("Of its middle, or the slots' origin.")
    yaw: Radians | None = _optional("At 0 it faces the speaker.")
    gap: Length | None = _optional("Between neighbours' faces.")


class Goal(_Record):
    """What must hold at the end. Lengths are metres and angles radians, in the table frame."""

    format: Literal[1] = 1
    conditions: list[Condition] = []
    structures: list[Structure] = []
    swap: tuple[Name, Name] | None = _optional("Each takes the other's place.")
    take_apart: Literal["all"] | Names | None = _optional("Each ends by itself on the table.")
    groups: Literal["colour", "size"] | None = _optional("Sorts all that are not spare.")
    keep: list[Name] = Field([], description="Blocks that must not be moved.")
    tolerance: Length = Field(0, description="A block this near its place is there.")


def schema() -> str:
    def untitled(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: untitled(value) for key, value in part.items() if key != "title"}
        return list(map(untitled, part)) if isinstance(part, list) else part

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | untitled(Goal.model_json_schema()), indent=1)


if __name__ == "__main__":
    print(schema())
