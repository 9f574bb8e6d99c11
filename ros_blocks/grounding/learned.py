"""Places that only a placement network can read from the words."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ros_blocks.grounding.placer import Parts, Placement, Placer
from ros_blocks.language.labels import Meaning, Relation
from ros_blocks.language.program import Description, Step
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block, Scene


@dataclass(frozen=True)
class LearnedPlaces:
    model: Placer
    nameless: Placer
    """For sentences that name no block."""

    def place(self, parts: Parts, scene: Scene, flat: bool) -> Placement:
        if not scene.blocks:
            raise Refusal(Status.NOT_FOUND, "No blocks are seen; check the camera and block_size.")
        names_one = any(isinstance(part, Block) for part in parts)
        return (self.model if names_one else self.nameless).place(parts, scene, flat)


def parts_of(steps: Sequence[Step], blocks: Mapping[Description, Block | None]) -> Parts:
    """The words, with each description in `blocks` replaced by its block."""
    parts: dict[int, str | Block | None] = {
        step.start + offset: word for step in steps for offset, word in enumerate(step.words)
    }
    for description, block in blocks.items():
        # The networks know "the <block> cube", and none of the words that tell like blocks apart.
        places: Sequence[int] = description.name_places
        if not description.is_only_a_name:
            places = range(min(description.places), description.last_place + 1)
        for place in places:
            parts.pop(place, None)
        parts[places[0]] = block
    return [parts[place] for place in sorted(parts)]


def with_places(step: Step, places: Collection[str]) -> Step:
    """A name of a taught place describes no block, and leaves the step to the network."""
    kept = tuple(one for one in step.descriptions if " ".join(one.name) not in places)
    if kept == step.descriptions:
        return step
    return replace(step, descriptions=kept, relation=Relation.DESCRIBED)


def is_linked(description: Description) -> bool:
    """Whether a network needs to be told which block this is. It finds towers by itself."""
    is_tower = Meaning.TOWER in description.meanings
    return not is_tower and bool(description.name or Meaning.IT in description.meanings)
