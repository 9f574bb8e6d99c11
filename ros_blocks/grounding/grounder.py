"""Turns a step into a Goal: by exact geometry where the words allow, and else by a network.

Which of the two gives the place depends on the step and the settings, and never on the weights.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ros_blocks.grounding import geometric, learned
from ros_blocks.grounding.context import Context
from ros_blocks.grounding.geometric import Request
from ros_blocks.grounding.objects import check_objects
from ros_blocks.grounding.placer import Placement
from ros_blocks.grounding.referents import Referents, referents_of
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.grounding.structures import STRUCTURES, structure_requests
from ros_blocks.io.settings import Settings
from ros_blocks.language.labels import TURNS, Action, Relation, Role
from ros_blocks.language.orders import INCOMPLETE
from ros_blocks.language.program import Step
from ros_blocks.language.quantities import Unit
from ros_blocks.world.goal import Condition, Goal
from ros_blocks.world.places import At
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import everything_in

# The understanding network must be this sure for its reading to stand alone, and to be heard.
_SURE, _HEARD = 0.85, 0.4
# In block lengths: two readings this close are the same.
_SAME_PLACE = 0.4
_WITH_A_PART = (Role.MOVED, Role.ANCHOR, Role.SUMMIT, Role.MODEL)


@dataclass(frozen=True)
class Grounding:
    goal: Goal
    blocks: Sequence[Block]
    """Of the step, the last moved one first."""
    doubt: Refusal | None = None
    """Why it must not be acted on. A taken place causes doubt, and is the better thing to hear."""


class Grounder:
    """For one step, on the Scene that the earlier steps leave."""

    def __init__(
        self,
        selector: ObjectSelector,
        places: learned.LearnedPlaces,
        settings: Settings,
        step: Step,
        scene: Scene,
        context: Context,
    ) -> None:
        self._places, self._settings = places, settings
        self._step, self._scene, self._context = step, scene, context
        self._resolver = Resolver(selector, everything_in(scene), context.recent)

    def ground(self) -> Grounding:
        step = self._step
        if step.action is Action.PICKUP:
            return self._pick_up()
        geometric.check_amounts(step)
        must = geometric.needs_geometry(step)
        may = must or self._may_use_geometry()
        exact: list[Request] = []
        if may and (must or step.confidence >= _SURE or self._is_beyond_the_networks()):
            if exact := self._requests():
                return self._by_geometry(exact, step.confidence)
            if step.confidence >= _SURE and not step.described(Role.ANCHOR):
                raise geometric.unclear_place(())
        elif may and step.confidence >= _HEARD:
            with suppress(Refusal):
                exact = self._requests()
        return self._by_network(exact)

    def _may_use_geometry(self) -> bool:
        relation, settings = self._step.relation, self._settings
        stacks = relation in (Relation.ON, Relation.ACROSS)
        is_plain = relation is not Relation.DESCRIBED and not (stacks and settings.flat)
        return is_plain and settings.placement == "default"

    def _is_beyond_the_networks(self) -> bool:
        """Whether it has a part that no network is told of: an aside, or an object."""
        scene, step = self._scene, self._step
        named = (self._resolver.fitting(one) for one in step.descriptions if scene.objects)
        an_object = any(not scene.block(pile[-1].id) for piles in named for pile in piles)
        return an_object or bool(step.described(Role.ASIDE))

    def _pick_up(self) -> Grounding:
        described, answers = self._step.described(Role.MOVED), self._context.answers
        (blocks,) = referents_of(described, self._resolver, answers).values()
        for thing in self._scene.objects:
            if [thing.id] == [block.id for block in blocks]:
                confidence = self._step.chances.action * thing.score
                return Grounding(Goal(held=thing.id, confidence=confidence), blocks)
        raise Refusal(Status.NOT_UNDERSTOOD, INCOMPLETE)

    def _referents(self, by_geometry: bool) -> Referents:
        needed = [
            one
            for one in self._step.descriptions
            if one.role in _WITH_A_PART and (by_geometry or learned.is_linked(one))
        ]
        referents = referents_of(needed, self._resolver, self._context.answers)
        check_objects(referents, self._step, self._scene, by_geometry)
        for blocks in referents.values():
            for block in blocks:
                self._resolver.supports.check_seen(block)
        return referents

    def _requests(self) -> list[Request]:
        """Empty if the step's blocks do not suit its relation."""
        step, referents = self._step, self._referents(by_geometry=True).items()
        moved, anchors, summit, models = (
            list(dict.fromkeys(b for one, some in referents if one.role is role for b in some))
            for role in _WITH_A_PART
        )
        if step.action in STRUCTURES:
            requests = structure_requests(step, anchors, moved, summit)
        else:
            too_many = summit or models[1:] or (moved[1:] and step.relation is not Relation.NONE)
            fits = len(anchors) in geometric.ANCHOR_COUNTS.get(step.relation, ())
            if too_many or not fits or not moved:
                return []
            requests = [Request(step, block, anchors, next(iter(models), None)) for block in moved]
        return requests

    def _by_geometry(self, requests: Sequence[Request], confidence: float) -> Grounding:
        if not confidence >= self._settings.min_confidence:
            raise self._too_unsure(requests[0].moved, confidence)
        conditions = tuple(map(self._condition, requests))
        blocks = [requests[-1].moved, *requests[-1].anchors, *(one.moved for one in requests)]
        return Grounding(Goal(conditions, confidence=confidence), blocks)

    def _condition(self, request: Request) -> Condition:
        return geometric.condition_of(request, self._scene, self._context.moves)

    def _by_network(self, exact: Sequence[Request]) -> Grounding:
        """A geometric reading that agrees backs the network, and one that differs casts doubt."""
        step, least = self._step, self._settings.min_confidence
        stated = [measure for measure in step.measures if measure.quantity.unit is Unit.METRES]
        if stated or step.action is not Action.MOVE or step.described(Role.ASIDE):
            raise geometric.unclear_place(stated)
        linked = {one: blocks[0] for one, blocks in self._referents(by_geometry=False).items()}
        parts = learned.parts_of([step], linked)
        placement = self._places.place(parts, self._scene, self._settings.flat)
        block, confidence = placement.block, placement.confidence
        if exact and self._agrees(exact, placement):
            return self._by_geometry(exact, 1 - (1 - step.confidence) * (1 - confidence))
        if exact and step.confidence >= least and not _is_all_names(step):
            return self._by_geometry(exact, step.confidence)
        if exact:
            doubt = confidence * (1 - step.confidence)
            confidence = min(confidence, doubt / (doubt + step.confidence * (1 - confidence)))
        meant = {block for one, block in linked.items() if one.role is Role.MOVED}
        if linked and (block not in linked.values() or len(meant) > 1):
            raise geometric.unclear_place(stated)
        # The corpus never asks for a place that is taken, so a network would pick another one.
        if placement.worded_position:
            worded = Condition(
                block.id, At(position=placement.worded_position), yaw=placement.yaw, commanded=True
            )
            why = ": the words and the blocks suggest different places"
            return Grounding(Goal((worded,)), [block], _unclear(block, why))
        if not placement.confidence >= least / 2:
            raise self._too_unsure(block, placement.confidence)
        anchors = [other for other in linked.values() if other != block]
        yaw, turn = (
            geometric.turning(step, None) if step.measured(*TURNS) else (placement.yaw, None)
        )
        place = At(tuple(anchor.id for anchor in anchors), position=placement.position)
        yaw = next(iter(anchors), block).yaw if yaw is None else yaw
        condition = Condition(block.id, place, yaw=yaw, turn=turn, commanded=True)
        goal = Goal((condition,), confidence=confidence)
        unsure = None if confidence >= least else self._too_unsure(block, confidence)
        return Grounding(goal, [block, *anchors], unsure)

    def _agrees(self, requests: Sequence[Request], placement: Placement) -> bool:
        if [request.moved for request in requests] != [placement.block]:
            return False
        with suppress(Refusal):
            place = next(self._condition(requests[0]).targets(self._scene)).block.position
            return math.dist(place, placement.position) < _SAME_PLACE * placement.block.size
        return False

    def _too_unsure(self, block: Block, confidence: float) -> Refusal:
        least = self._settings.min_confidence
        return _unclear(block, f" (confidence {confidence:.2f}, below min_confidence {least:g})")


def _unclear(block: Block, why: str) -> Refusal:
    advice = "Name one block that it goes on or beside, and the side."
    return Refusal(
        Status.NOT_UNDERSTOOD, f"It is unclear where {block.name} should go{why}. {advice}"
    )


def _is_all_names(step: Step) -> bool:
    """The networks are told which blocks are named, but must guess at towers and the like."""
    return all(learned.is_linked(one) for one in step.descriptions if one.role in _WITH_A_PART)
