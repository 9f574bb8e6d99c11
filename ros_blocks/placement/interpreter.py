"""Makes one step's moves: by exact geometry where the words allow, and else by a network."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ros_blocks.language.labels import TURNS, Action, Relation, Role
from ros_blocks.language.quantities import Unit
from ros_blocks.language.steps import Step
from ros_blocks.placement import by_objects, described, plain
from ros_blocks.placement.base import Parts, Placement
from ros_blocks.placement.plain import Request
from ros_blocks.placement.structures import STRUCTURES, structure_requests
from ros_blocks.selection.casting import Answers, Cast, cast_of
from ros_blocks.selection.resolver import Resolver
from ros_blocks.settings import Settings
from ros_blocks.world import feasibility
from ros_blocks.world.plan import Move, Refusal
from ros_blocks.world.rehearsal import Rehearsal
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.wishes import Wish

# The understanding network must be this sure for its reading to stand alone, and to be heard.
_SURE, _HEARD = 0.85, 0.4
# In block lengths: two readings this close are the same.
_SAME_PLACE = 0.4
_WITH_A_PART = (Role.MOVED, Role.ANCHOR, Role.SUMMIT, Role.MODEL)


@dataclass(frozen=True)
class Interpreter:
    """For one step, on the Scene that `rehearsal` has come to."""

    step: Step
    rehearsal: Rehearsal
    resolver: Resolver
    answers: Answers
    past: Sequence[Move]
    place: Callable[[Parts, Scene], Placement]
    settings: Settings
    prefers_network: bool

    def rehearse(self) -> list[Block]:
        """Returns the step's blocks, the last moved one first."""
        step = self.step
        plain.check_amounts(step)
        must = plain.needs_to_be_plain(step)
        stacks = step.relation in (Relation.ON, Relation.ACROSS)
        may = must or not (self.prefers_network or (stacks and self.settings.flat))
        may &= step.relation is not Relation.DESCRIBED or step.action is not Action.MOVE
        if may and (must or step.confidence >= _SURE or self._only_plain()):
            requests = self._plainly()
            if not requests and step.confidence >= _SURE and not step.described(Role.ANCHOR):
                raise plain.unclear_place(())
            return self._make(requests, step.confidence) if requests else self._by_network([])
        second_opinion = []
        if may and step.confidence >= _HEARD:
            with suppress(Refusal):
                second_opinion = self._plainly()
        return self._by_network(second_opinion)

    def _only_plain(self) -> bool:
        """Whether it has a part that no network is told of: an aside, or an object."""
        scene, step = self.rehearsal.scene, self.step
        named = (self.resolver.fitting(one) for one in step.descriptions if scene.objects)
        an_object = any(not scene.block(pile[-1].id) for piles in named for pile in piles)
        return an_object or bool(step.described(Role.ASIDE))

    def _cast(self, is_plain: bool) -> Cast:
        scene = self.rehearsal.scene
        needed = [
            one
            for one in self.step.descriptions
            if one.role in _WITH_A_PART and (is_plain or described.is_linked(one))
        ]
        cast = cast_of(needed, self.resolver, self.answers)
        cast = by_objects.measured_from(cast, self.step, scene, is_plain)
        for blocks in cast.values():
            for block in blocks:
                feasibility.check_seen(scene, block)
        return cast

    def _plainly(self) -> list[Request]:
        """Empty if the step's blocks do not suit its relation."""
        step, cast = self.step, self._cast(is_plain=True)
        moved, anchors, summit, models = (
            list(dict.fromkeys(b for one, some in cast.items() if one.role is role for b in some))
            for role in _WITH_A_PART
        )
        if step.action in STRUCTURES:
            return structure_requests(step, anchors, moved, summit)
        if summit or len(models) > 1 or (len(moved) > 1 and step.relation is not Relation.NONE):
            return []
        requests = [Request(step, block, anchors, next(iter(models), None)) for block in moved]
        return requests if all(request.is_plain for request in requests) else []

    def _wishes(self, request: Request) -> list[Wish]:
        scene = self.rehearsal.scene
        return plain.wishes_for(request.on(scene), scene, (*self.past, *self.rehearsal.moves))

    def _make(self, requests: Sequence[Request], confidence: float) -> list[Block]:
        described.check_confidence(requests[0].moved, confidence, self.settings.min_confidence)
        for request in requests:
            self.rehearsal.make(self._wishes(request), confidence)
        return [requests[-1].moved, *requests[-1].anchors, *(one.moved for one in requests)]

    def _by_network(self, second_opinion: Sequence[Request]) -> list[Block]:
        """A plain reading that agrees backs the network, and one that differs casts doubt."""
        step, scene, least = self.step, self.rehearsal.scene, self.settings.min_confidence
        stated = [measure for measure in step.measures if measure.quantity.unit is Unit.METRES]
        if stated or step.action is not Action.MOVE or step.described(Role.ASIDE):
            raise plain.unclear_place(stated)
        linked = {one: blocks[0] for one, blocks in self._cast(is_plain=False).items()}
        placement = self.place(described.parts_of([step], linked), scene)
        confidence = placement.confidence
        if second_opinion and self._agrees(second_opinion, placement):
            return self._make(second_opinion, 1 - (1 - step.confidence) * (1 - confidence))
        if second_opinion and step.confidence >= least and not _is_all_names(step):
            return self._make(second_opinion, step.confidence)
        if second_opinion:
            doubt = confidence * (1 - step.confidence)
            confidence = doubt / (doubt + step.confidence * (1 - confidence))
        meant = [block for one, block in linked.items() if one.role is Role.MOVED]
        if linked and (placement.block not in linked.values() or len(set(meant)) > 1):
            raise plain.unclear_place(stated)
        feasibility.check_pick(scene, placement.block)
        described.check_placement(scene, placement, self.settings.clearance, least)
        anchors = [block for block in linked.values() if block != placement.block]
        wish = Wish(placement.moved, anchors=anchors)
        if step.measured(*TURNS):
            request = Request(step, placement.block, anchors)
            yaw, turn = plain.turned(request, next(iter(anchors), placement.block).yaw)
            wish = replace(wish, block=replace(placement.moved, yaw=yaw), turn=turn)
        self.rehearsal.make([wish], min(confidence, placement.confidence))
        described.check_confidence(wish.block, min(confidence, placement.confidence), least)
        return [placement.block, *anchors]

    def _agrees(self, requests: Sequence[Request], placement: Placement) -> bool:
        if [request.moved for request in requests] != [placement.block]:
            return False
        with suppress(Refusal):
            place = self._wishes(requests[0])[0].block.position
            return math.dist(place, placement.position) < _SAME_PLACE * placement.block.size
        return False


def _is_all_names(step: Step) -> bool:
    """The networks are told which blocks are named, but must guess at towers and the like."""
    return all(described.is_linked(one) for one in step.descriptions if one.role in _WITH_A_PART)
