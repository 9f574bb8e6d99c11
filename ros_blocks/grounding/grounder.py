"""Turns a program into Goals: by exact geometry where it allows, and else by a network.

Which of the two gives a place depends on the step and the settings, and never on the weights.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ros_blocks.grounding import learned
from ros_blocks.grounding.answers import QUESTIONS, answer
from ros_blocks.grounding.building import Building
from ros_blocks.grounding.context import Context
from ros_blocks.grounding.draft import Draft, moved_to
from ros_blocks.grounding.drafted import is_drafted
from ros_blocks.grounding.geometric import Moving, turning, unclear
from ros_blocks.grounding.material import Material
from ros_blocks.grounding.objects import check_objects
from ros_blocks.grounding.piles import blocks_of, structures, xy
from ros_blocks.grounding.referents import Referents, count_of
from ros_blocks.grounding.resolver import Mentions, Resolver
from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.grounding.structures import free_standing
from ros_blocks.io.settings import Settings
from ros_blocks.language.orders import INCOMPLETE
from ros_blocks.language.parser import Parse
from ros_blocks.language.signatures import LENGTH, NAME, NUMBER, SET
from ros_blocks.language.terms import Term, term
from ros_blocks.world import arrangements
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Condition, Goal
from ros_blocks.world.places import At
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import stand_in

# What a placement network has been taught, if it is told no length.
_TAUGHT = ("on", "across", "side", "beside", "between", "centre", "edge", "shift", "described")
_AS_ON_A_MAP = {"above": "back", "below": "front", "under": "front"}
# What a guess leaves of the confidence. It is then too little to act on, and enough to ask.
_A_GUESS = 0.5


class Grounder:
    """For one program. After each Goal, it must be told what planning has made of that."""

    def __init__(
        self,
        selector: ObjectSelector,
        places: learned.LearnedPlaces,
        settings: Settings,
        parse: Parse,
        scene: Scene,
        context: Context,
    ) -> None:
        self._selector, self._places, self._settings = selector, places, settings
        self._parse, self._context, self._past = parse, context, list(context.moves)
        self._draft, self._kept = Draft(scene), list[int]()
        self._program = Term("program")
        self.mentions = Mentions(context.recent[: context.placed], context.recent[context.placed :])
        self.step_number = 0
        self.fit = 1.0
        """Below 1 where the program leaves something to guess on this table."""
        self._doubt: Refusal | None = None
        """Why it must not be acted on. A taken place causes doubt, and is the better thing to hear."""
        self.is_a_command = False
        """Whether it is a fault that nothing has to move."""
        self._undone = 0

    def goals(self, program: Term) -> Iterator[Goal]:
        self._program = program
        for step in program.all("keep"):
            self._kept += [block.id for block in self._referents().blocks(*step.parts)]
        numbered = [pair for pair in enumerate(program.parts, 1) if pair[1].symbol != "keep"]
        if not numbered:
            raise Refusal(Status.NOT_UNDERSTOOD, "That asks for no move, so nothing is moved.")
        for _, steps in groupby(numbered, lambda pair: _joint_kind(pair[1]) or pair[0]):
            goal = Goal()
            for self.step_number, step in steps:
                if self._draft.is_changed and not self._is_drafted(step):
                    yield self._drafted()
                goal &= self._goal_of(step)
            if goal != Goal():
                yield replace(goal, keep=tuple(self._kept))
        if self._draft.is_changed:
            self.step_number = 0
            yield self._drafted()

    def planned(self, scene: Scene, moves: Sequence[Move], built: Collection[int]) -> None:
        """`moves` are all of this order's so far, and `built` the blocks that fill any slots."""
        if self._doubt:
            raise self._doubt
        self._draft, self._past = Draft(scene), [*self._context.moves, *moves]
        if built:
            self._mention(list(built))

    def context_after(self, moves: Sequence[Move]) -> Context:
        before, mentions = self._context, self.mentions
        after = before.after(moves, mentions.placed, mentions.anchors, self._program)
        return replace(after, history=before.history[: -self._undone]) if self._undone else after

    def _drafted(self) -> Goal:
        # An order that leaves a block in the air was perhaps not meant as it is read.
        self.fit *= _A_GUESS ** bool(self._draft.floating() and self._draft.spares)
        return replace(self._draft.goal(), keep=tuple(self._kept))

    def _referents(self) -> Referents:
        draft, numbers = self._draft, {id(one): k for k, one in enumerate(self._program.walk())}
        things = [*draft.blocks, *map(stand_in, draft.scene.objects)]
        resolver = Resolver(
            self._selector, things, draft.spares, draft.scene.extent(), self.mentions
        )
        return Referents(resolver, lambda one: self._context.answers.get(numbers.get(id(one), -1)))

    def _mention(self, placed: Sequence[int], anchors: Sequence[Block] = ()) -> None:
        self.mentions.placed = placed
        self.mentions.anchors = [block.id for block in anchors if block.id not in placed]
        self.mentions.new.update(placed)

    def _is_drafted(self, step: Term) -> bool:
        return is_drafted(step, self._referents().resolver)

    def _goal_of(self, step: Term) -> Goal:
        referents, scene, sets = self._referents(), self._draft.scene, step.all(SET)
        if step.symbol in QUESTIONS:
            if self._program.parts[1:]:
                raise unclear("Give one question or one order at a time.")
            raise answer(step, referents)
        if step.symbol in ("put", "be"):
            return self._put(step, referents)
        if step.symbol in ("undo", "restart"):
            return self._undo((count_of(step) or 1) if step.symbol == "undo" else None)
        if step.symbol == "home":
            raise unclear('Say "go home" by itself.')
        referents.loosely = step.symbol == "remove" and bool(self._draft.spares)
        piles = referents.piles(*sets) if sets else structures(self._draft.blocks)
        blocks = blocks_of(piles)
        if step.symbol == "pick":
            return self._pick_up(blocks)
        check_objects(step, blocks, blocks, scene)
        self._mention([block.id for block in blocks])
        if step.symbol == "remove":
            self.mentions.new.difference_update(self.mentions.placed)
            self.mentions.gone += blocks
            self._draft.remove(blocks)
            return Goal()
        if step.symbol == "unstack":
            towers = [
                t for t in referents.resolver.supports.towers if blocks[0] in t and not blocks[1:]
            ]
            is_its_base = towers and towers[0][0] == blocks[0]
            return arrangements.take_apart(towers[0] if is_its_base else blocks)
        if step.symbol == "swap" and len(blocks) == 2:
            return arrangements.swap(scene, *blocks)
        if step.symbol == "swap" and len(piles) == 2:
            shift = xy(piles[1][0]) - xy(piles[0][0])
            for pile, way in zip(piles, (shift, -shift), strict=True):
                for block in pile:
                    self._draft.put(moved_to(block, xy(block) + way, block.bottom, block.yaw))
            return Goal()
        if step.symbol == "swap" or not blocks[1:]:
            raise unclear('Name the two blocks, as in "Swap red and blue."')
        return arrangements.reverse(blocks)

    def _undo(self, count: int | None) -> Goal:
        history = self._context.history
        if not history or (count or 0) > len(history):
            raise unclear(
                "There are not so many earlier orders."
                if history
                else "There is no earlier order to take back."
            )
        self._undone = count or len(history)
        moves = [move for order in history[-self._undone :] for move in order.moves]
        for move in {move.block: move for move in reversed(moves) if not move.only_picks}.values():
            if not (block := self._draft.scene.block(move.block)):
                raise Refusal.because(Cause.NOT_IN_VIEW, f"block {move.block}")
            self._draft.put(replace(block, position=move.start, yaw=move.start_yaw))
        self._mention([moves[-1].block])
        return Goal()

    def _pick_up(self, blocks: Sequence[Block]) -> Goal:
        if blocks[1:] or self._program.parts[1:]:
            raise unclear(INCOMPLETE)
        for thing in self._draft.scene.objects:
            if thing.id == blocks[0].id:
                return Goal(held=thing.id, confidence=thing.score)
        self._mention([blocks[0].id])
        return Goal(held=blocks[0].id)

    def _put(self, step: Term, referents: Referents) -> Goal:
        draft, sets, shape = self._draft, step.all(SET), step.one("shape")
        if self._needs_a_network(step):
            return self._by_network(step, referents)
        if self._is_drafted(step):
            referents.loosely = True
            building = Building(step, draft, referents, self._settings.clearance)
            check_objects(step, [], referents.taken, draft.scene)
            building.build()
            self.fit *= _A_GUESS ** bool(building.guesses)
            self._mention([block.id for block in building.placed], building.anchors)
            return Goal()
        if shape or step.has("per_colour", "per_size"):
            if step.all("turn", "place"):
                raise unclear("Build it first, and then turn its blocks.")
            material = Material(step, referents)
            check_objects(step, material.at_hand, referents.taken, draft.scene)
            self._mention([block.id for block in material.at_hand] if material.is_definite else [])
            return free_standing(step, shape.symbol if shape else "group", material, draft)
        if not sets or step.without("matching").all("option"):
            raise unclear(INCOMPLETE)
        for place in step.all(*_AS_ON_A_MAP):
            if self._settings.flat:
                side = term("side", [Term(_AS_ON_A_MAP[place.symbol]), *place.parts])
                step = term(step.symbol, [*step.without(place.symbol).parts, side])
            elif place.symbol != "under" and step.symbol == "put":
                self.fit *= _A_GUESS
        described = [one for part in step.all("place", "turn") for one in part.all(SET)]
        referents.settle([*sets, *described])
        moved = referents.blocks(*sets)
        check_objects(step, moved, referents.taken, draft.scene)
        for block in referents.taken:
            referents.resolver.supports.check_seen(block)
        self.is_a_command |= step.symbol == "put" and not moved[1:]
        conditions = Moving(step, moved, draft, referents, self._past).conditions()
        self._mention([block.id for block in moved], referents.blocks(*described))
        return Goal(tuple(conditions))

    def _needs_a_network(self, step: Term) -> bool:
        terms, settings = list(step.walk()), self._settings
        names = [one for one in terms if one.symbol == NAME]
        if step.has("described") or self._places.names_in(names) != names:
            return True
        is_preferred = settings.placement != "default" or (
            settings.flat and step.has("on", "across")
        )
        places, sets = step.all("place"), [one for one in terms if one.symbol == SET]
        return bool(
            is_preferred
            and len(step.all(SET)) == 1
            and places
            and all(place.symbol in _TAUGHT for place in places)
            and not step.all("shape", "option")
            and not any(one.symbol == LENGTH for one in terms)
            and all([part.symbol for part in one.parts] == [NAME] for one in sets)
            and not self._draft.scene.objects
            and learned.clause_of(step, self._program, self._parse.words)
        )

    def _by_network(self, step: Term, referents: Referents) -> Goal:
        words, least = self._parse.words, self._settings.min_confidence
        clause, sets = learned.clause_of(step, self._program, words), step.all(SET)
        is_one = len(sets) == 1 and not sets[0].has("all", "each", "some", "them", NUMBER)
        has_a_length = any(one.symbol == LENGTH for one in step.walk())
        if not clause or not is_one or has_a_length or step.all("shape", "option"):
            raise unclear(
                'It is unclear which block goes where. Say it as in "Put red left of blue."'
            )
        described = [*sets, *(one for place in step.all("place") for one in place.all(SET))]
        named = [one for one in described if self._places.names_in(one.parts) or one.has("it")]
        referents.settle(named)
        check_objects(Term("put", (Term("described"),)), [], referents.taken, self._draft.scene)
        meant = referents.blocks(sets[0])[-1] if any(one is sets[0] for one in named) else None
        for block in referents.taken:
            referents.resolver.supports.check_seen(block)
        scene = replace(self._draft.scene, blocks=tuple(self._draft.blocks))
        parts = learned.linked_parts(self._parse, clause, named, referents)
        placement = self._places.place(
            parts, scene, self._settings.flat, None if meant in parts else meant
        )
        block, confidence = placement.block, placement.confidence
        if block != (meant or block):
            raise unclear(
                'It is unclear which block goes where. Say it as in "Put red left of blue."'
            )
        anchors = [
            part for part in dict.fromkeys(parts) if isinstance(part, Block) and part != block
        ]
        self._mention([block.id], anchors)
        self.is_a_command = True
        unsure = _unclear(block, f" (confidence {confidence:.2f}, below min_confidence {least:g})")
        # The corpus never asks for a place that is taken, so a network would pick another one.
        if placement.worded_position:
            self._doubt = _unclear(block, ": the words and the blocks suggest different places")
            worded = At(position=placement.worded_position)
            return Goal((Condition(block.id, worded, yaw=placement.yaw, commanded=True),))
        if not confidence >= least / 2:
            raise unsure
        yaw, turn = turning(step, referents) if step.all("turn") else (placement.yaw, None)
        yaw = next(iter(anchors), block).yaw if yaw is None else yaw
        place = At(tuple(anchor.id for anchor in anchors), position=placement.position)
        return Goal(
            (Condition(block.id, place, yaw=yaw, turn=turn, commanded=True),), confidence=confidence
        )


def _joint_kind(step: Term) -> str:
    """Steps of such a kind that follow each other must hold together, and are planned as one."""
    is_a_group = step.has("group") and not step.all("place")
    return "be" if step.symbol == "be" else "group" if is_a_group else ""


def _unclear(block: Block, why: str) -> Refusal:
    advice = "Name one block that it goes on or beside, and the side."
    return unclear(f"It is unclear where {block.name} should go{why}. {advice}")
