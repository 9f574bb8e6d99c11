"""Places that only a placement network can read from the words, and the checks on its answers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ros_blocks.language.labels import Meaning, Relation
from ros_blocks.language.steps import Description, Step
from ros_blocks.placement.base import Parts, Placement
from ros_blocks.world import feasibility
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block, Scene

_ADVICE = "Name one block that it goes on or beside, and the side."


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


def check_placement(scene: Scene, placement: Placement, clearance: float, least: float) -> None:
    """Refuses an answer that is at odds with the words, or far too doubtful."""
    # The corpus never asks for a place that is taken, so a network would pick another one.
    if placement.worded_position:
        asked_for = replace(placement.moved, position=placement.worded_position)
        feasibility.settle(scene, asked_for, clearance)
        raise Refusal(
            Status.NOT_UNDERSTOOD,
            f"It is unclear where {placement.block.name} should go: the words and the blocks "
            f"suggest different places. {_ADVICE}",
        )
    # A taken place lowers the confidence, and is then the more useful thing to be told of.
    if not placement.confidence >= least / 2:
        check_confidence(placement.block, placement.confidence, least)


def check_confidence(block: Block, confidence: float, least: float) -> None:
    if not confidence >= least:
        raise Refusal(
            Status.NOT_UNDERSTOOD,
            f"It is unclear where {block.name} should go (confidence {confidence:.2f}, below "
            f"min_confidence {least:g}). {_ADVICE}",
        )
