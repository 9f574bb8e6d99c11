"""Which steps go to a placement network, and the Goal that comes of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ros_blocks.grounding.draft import Draft
from ros_blocks.grounding.geometric import turning
from ros_blocks.grounding.learned import LearnedPlaces, clause_of, linked_parts
from ros_blocks.grounding.objects import check_objects
from ros_blocks.grounding.placer import Placement
from ros_blocks.grounding.referents import Referents
from ros_blocks.io.settings import Settings
from ros_blocks.language.orders import unclear
from ros_blocks.language.readings import Parse
from ros_blocks.language.signatures import LENGTH, NAME, NUMBER, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.goal import Condition, Goal
from ros_blocks.world.places import At
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import Block, Scene

# What a placement network has been taught, if it is told no length.
_TAUGHT = ("on", "across", "side", "beside", "between", "centre", "edge", "shift", "described")
_WHICH_GOES_WHERE = 'It is unclear which block goes where. Say it as in "Put red left of blue."'


@dataclass(frozen=True)
class Placed:
    goal: Goal
    anchors: Sequence[Block]
    doubt: Refusal | None = None
    """Why the Goal must not be acted on."""


@dataclass(frozen=True)
class LearnedSteps:
    """For one message."""

    places: LearnedPlaces
    settings: Settings
    parse: Parse

    def takes(self, step: Term, program: Term, scene: Scene) -> bool:
        terms, settings = list(step.walk()), self.settings
        names = [one for one in terms if one.symbol == NAME]
        if step.has("described") or self.places.names_in(names) != names:
            return True
        is_on_a_map = settings.flat and step.has("on", "across")
        places, sets = step.all("place"), [one for one in terms if one.symbol == SET]
        return bool(
            (settings.placement != "default" or is_on_a_map)
            and len(step.all(SET)) == 1
            and places
            and all(place.symbol in _TAUGHT for place in places)
            and not step.all("shape", "option")
            and not any(one.symbol == LENGTH for one in terms)
            and all([part.symbol for part in one.parts] == [NAME] for one in sets)
            and not scene.objects
            and clause_of(step, program, self.parse.words)
        )

    def placed(self, step: Term, program: Term, referents: Referents, draft: Draft) -> Placed:
        placement, anchors = self._placement(step, program, referents, draft)
        block, confidence = placement.block, placement.confidence
        # The corpus never asks for a place that is taken, so a network would pick another one.
        if placement.worded_position:
            worded = At(position=placement.worded_position)
            goal = Goal((Condition(block.id, worded, yaw=placement.yaw, commanded=True),))
            doubt = _unclear(block, ": the words and the blocks suggest different places")
            return Placed(goal, anchors, doubt)
        if not confidence >= (least := self.settings.min_confidence) / 2:
            raise _unclear(block, f" (confidence {confidence:.2f}, below min_confidence {least:g})")
        yaw, turn = turning(step, referents) if step.all("turn") else (placement.yaw, None)
        yaw = next(iter(anchors), block).yaw if yaw is None else yaw
        place = At(tuple(anchor.id for anchor in anchors), position=placement.position)
        condition = Condition(block.id, place, yaw=yaw, turn=turn, commanded=True)
        return Placed(Goal((condition,), confidence=confidence), anchors)

    def _placement(
        self, step: Term, program: Term, referents: Referents, draft: Draft
    ) -> tuple[Placement, list[Block]]:
        """With the other blocks that the words name."""
        clause, sets = clause_of(step, program, self.parse.words), step.all(SET)
        is_one = len(sets) == 1 and not sets[0].has("all", "each", "some", "them", NUMBER)
        has_a_length = any(one.symbol == LENGTH for one in step.walk())
        if not clause or not is_one or has_a_length or step.all("shape", "option"):
            raise unclear(_WHICH_GOES_WHERE)
        described = [*sets, *(one for place in step.all("place") for one in place.all(SET))]
        named = [one for one in described if self.places.names_in(one.parts) or one.has("it")]
        referents.settle(named)
        check_objects(Term("put", (Term("described"),)), [], referents.taken, draft.scene)
        meant = referents.blocks(sets[0])[-1] if any(one is sets[0] for one in named) else None
        for block in referents.taken:
            referents.resolver.supports.check_seen(block)
        scene = replace(draft.scene, blocks=tuple(draft.blocks))
        parts = linked_parts(self.parse, clause, named, referents)
        source = None if meant in parts else meant
        placement = self.places.place(parts, scene, self.settings.flat, source)
        if meant and placement.block != meant:
            raise unclear(_WHICH_GOES_WHERE)
        blocks = (part for part in dict.fromkeys(parts) if isinstance(part, Block))
        return placement, [block for block in blocks if block != placement.block]


def _unclear(block: Block, why: str) -> Refusal:
    advice = "Name one block that it goes on or beside, and the side."
    return unclear(f"It is unclear where {block.name} should go{why}. {advice}")
