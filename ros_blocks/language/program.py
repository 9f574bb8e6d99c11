"""What a message asks for, before anything in it is matched to a block."""

from __future__ import annotations

from dataclasses import dataclass

from ros_blocks.language.labels import Action, Meaning, Relation, Role, Use
from ros_blocks.language.quantities import Quantity


@dataclass(frozen=True)
class Description:
    """The words that pick out a block, such as "the small red one next to blue"."""

    role: Role
    text: str
    places: tuple[int, ...]
    """Of its telling words in the message. The first tells it from every other description."""
    name: tuple[str, ...] = ()
    name_places: tuple[int, ...] = ()
    meanings: frozenset[Meaning] = frozenset()
    ordinal: int | None = None
    count: int | None = None
    """How many blocks high a tower is."""
    size: float | None = None
    landmarks: tuple[Description, ...] = ()

    @property
    def is_only_a_name(self) -> bool:
        says_more = self.meanings - {Meaning.NAME, Meaning.NOUN} or self.landmarks or self.size
        return bool(self.name) and not says_more

    @property
    def name_alone(self) -> Description:
        places, meanings = self.name_places, frozenset({Meaning.NAME})
        return Description(self.role, " ".join(self.name), places, self.name, places, meanings)

    @property
    def last_place(self) -> int:
        return max([*self.places, *(landmark.last_place for landmark in self.landmarks)])


@dataclass(frozen=True)
class Measure:
    quantity: Quantity
    use: Use
    text: str
    chance: float


@dataclass(frozen=True)
class Chances:
    """How sure the network is of each part of a step."""

    action: float
    """Also of where the step starts and ends."""
    relation: float
    descriptions: float


@dataclass(frozen=True)
class Step:
    action: Action
    relation: Relation
    words: tuple[str, ...]
    start: int
    """Its first word's place in the message."""
    descriptions: tuple[Description, ...]
    measures: tuple[Measure, ...]
    chances: Chances
    said_late: bool = False
    """It is done before a step that was said before it."""

    def described(self, role: Role) -> list[Description]:
        return [description for description in self.descriptions if description.role is role]

    def measured(self, *uses: Use) -> list[Measure]:
        return [measure for measure in self.measures if measure.use in uses]

    def says(self, meaning: Meaning) -> bool:
        return any(meaning in description.meanings for description in self.descriptions)

    @property
    def confidence(self) -> float:
        """That all of it is read right."""
        surest = min([self.chances.descriptions, *(measure.chance for measure in self.measures)])
        return self.chances.action * self.chances.relation * surest


Program = tuple[Step, ...]
"""In the order in which the steps are to be done."""
