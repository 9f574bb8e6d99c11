"""Turns a program into Goals: by exact geometry where it allows, and else by a network.

Which of the two gives a place depends on the step and the settings, and never on the weights.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from operator import and_

from ros_blocks.grounding.answers import QUESTIONS, answer
from ros_blocks.grounding.bars import bridge_of, check_are_square
from ros_blocks.grounding.building import Building
from ros_blocks.grounding.context import Context
from ros_blocks.grounding.draft import Draft, moved_to
from ros_blocks.grounding.drafted import is_drafted
from ros_blocks.grounding.each import with_each_counted
from ros_blocks.grounding.geometric import Moving
from ros_blocks.grounding.learned import LearnedPlaces
from ros_blocks.grounding.learned_steps import LearnedSteps
from ros_blocks.grounding.lengths import with_lengths_counted
from ros_blocks.grounding.material import Material
from ros_blocks.grounding.objects import check_objects
from ros_blocks.grounding.piles import blocks_of, structures, xy
from ros_blocks.grounding.referents import Referents, count_of, is_indefinite
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.grounding.scope import Mentions
from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.grounding.structures import free_standing
from ros_blocks.io.settings import Settings
from ros_blocks.language.orders import INCOMPLETE, unclear
from ros_blocks.language.readings import Parse
from ros_blocks.language.signatures import NAME, PROGRAM, SET
from ros_blocks.language.terms import Term, term
from ros_blocks.world import arrangements
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Move, Refusal, Status
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.stand_ins import stand_in
from ros_blocks.world.support import Pile

_AS_ON_A_MAP = {"above": "back", "below": "front", "under": "front"}
# What a guess leaves of the confidence. It is then too little to act on, and enough to ask.
_A_GUESS = 0.5


class Grounder:
    """For one program. After each Goal, it must be told what planning has made of that."""

    def __init__(
        self,
        selector: ObjectSelector,
        places: LearnedPlaces,
        settings: Settings,
        parse: Parse,
        scene: Scene,
        context: Context,
    ) -> None:
        self._selector, self._settings = selector, settings
        self._learned = LearnedSteps(places, settings, parse)
        self._context, self._past = context, list(context.moves)
        self._draft, self._kept = Draft(scene), list[int]()
        self._program = Term(PROGRAM)
        self.mentions = Mentions(context.recent[: context.placed], context.recent[context.placed :])
        self.step_number = 0
        self.fit = 1.0
        """Below 1 where the program leaves something to guess on this table."""
        self._doubt: Refusal | None = None
        """Raised after planning, since a place that is taken is the better thing to hear of."""
        self.is_a_command = False
        """Whether it is a fault that nothing has to move."""
        self._undone = 0

    def goals(self, program: Term) -> Iterator[Goal]:
        if self._settings.make_way == "always":
            program = _as_end_states(program)
        self._program = program
        if all(step.symbol in QUESTIONS for step in program.parts):
            raise answer(program.parts, self._referents)
        for description in (one for step in program.all("keep") for one in step.parts):
            self._kept += [block.id for block in self._to_keep(description)]
        if program.parts[0].symbol == "keep":
            self.mentions.placed, self.mentions.anchors = list(self._kept), []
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

    def _to_keep(self, description: Term) -> list[Block]:
        """ "The others" are those that no other step speaks of."""
        referents = self._referents()
        if not description.has("other"):
            return referents.blocks(description)
        fitting, terms = referents.resolver.fitting, self._program.without("keep").walk()
        spoken_of = blocks_of(pile for one in terms if one.symbol == SET for pile in fitting(one))
        return [block for block in blocks_of(fitting(description)) if block not in spoken_of]

    def _drafted(self) -> Goal:
        if not self._draft.spares:
            self._draft.close_gaps()
        # An order that leaves a block in the air was perhaps not meant as it is read.
        self.fit *= _A_GUESS ** bool(self._draft.floating() and self._draft.spares)
        return replace(self._draft.goal(), keep=tuple(self._kept))

    def _referents(self) -> Referents:
        draft, numbers = self._draft, {id(one): k for k, one in enumerate(self._program.walk())}
        things = [*draft.blocks, *map(stand_in, draft.scene.objects)]
        resolver = Resolver(
            self._selector, things, draft.spares, draft.scene.extent(), self.mentions
        )
        answers = self._context.answers
        referents = Referents(resolver, lambda one: answers.get(numbers.get(id(one), -1)))
        # What is to be left alone is not among "all of them", and is not built with.
        referents.taken += [b for b in draft.blocks if b.id in self._kept and not b.inferred]
        return referents

    def _mention(self, placed: Sequence[int], anchors: Sequence[Block] = ()) -> None:
        self.mentions.placed = placed
        self.mentions.anchors = [block.id for block in anchors if block.id not in placed]
        self.mentions.new.update(placed)

    def _is_drafted(self, step: Term) -> bool:
        return is_drafted(step, self._referents().resolver)

    def _goal_of(self, step: Term) -> Goal:
        referents, scene, sets = self._referents(), self._draft.scene, step.all(SET)
        if step.symbol in QUESTIONS:
            raise unclear("Give either questions or an order.")
        if step.symbol in ("put", "be"):
            step = with_lengths_counted(step, referents.resolver)
            return self._put(with_each_counted(step, referents.resolver), referents)
        if step.symbol in ("undo", "restart"):
            return self._undo((count_of(step) or 1) if step.symbol == "undo" else None)
        if step.symbol in ("home", "resume"):
            raise unclear('Say "go home" or "continue" by itself.')
        referents.loosely = step.symbol == "remove" and bool(self._draft.spares)
        if step.symbol == "swap" and not sets[1:] and not is_indefinite(sets[0]):
            piles = referents.candidates(sets[0])
        else:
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
            self.is_a_command |= not self._program.parts[1:]
            return Goal()
        if step.symbol == "unstack":
            # To take one block apart is to take apart the tower that stands on it.
            towers = (t for t in referents.resolver.supports.towers if [t[0]] == blocks)
            return arrangements.take_apart(next(towers, blocks))
        if step.symbol == "swap":
            return self._swap(piles)
        wholes = piles if all(pile[1:] for pile in piles) else [tuple(blocks)]
        if not blocks[1:]:
            raise unclear('Name a tower or a row, as in "Turn the tower upside down."')
        return reduce(and_, map(arrangements.reverse, wholes))

    def _swap(self, piles: Sequence[Pile]) -> Goal:
        if len(blocks := blocks_of(piles)) == 2:
            return arrangements.swap(self._draft.scene, *blocks)
        if len(piles) != 2:
            raise unclear('Name the two blocks, as in "Swap red and blue."')
        shift = xy(piles[1][0]) - xy(piles[0][0])
        for pile, way in zip(piles, (shift, -shift), strict=True):
            for block in pile:
                self._draft.put(moved_to(block, xy(block) + way, block.bottom, block.yaw))
        return Goal()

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
        if self._learned.takes(step, self._program, draft.scene):
            return self._by_network(step, referents)
        if bridge := bridge_of(step, self._referents()):
            self._mention(sorted(bridge.named))
            return bridge
        if self._is_drafted(step):
            referents.loosely = True
            building = Building(step, draft, referents, self._settings.clearance)
            check_objects(step, [], referents.taken, draft.scene)
            building.build()
            check_are_square([*building.placed, *building.anchors])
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

    def _by_network(self, step: Term, referents: Referents) -> Goal:
        placed = self._learned.placed(step, self._program, referents, self._draft)
        self._mention([placed.goal.conditions[0].block], placed.anchors)
        check_are_square([*referents.resolver.by_ids(self.mentions.placed), *placed.anchors])
        self.is_a_command, self._doubt = True, placed.doubt
        return placed.goal


def _as_end_states(program: Term) -> Term:
    """In "Put red on blue and blue on green", red is not meant to be taken off again."""
    pairs = [(step.all(SET), on.parts) for step in program.parts for on in step.all("on")]
    is_plain = len(pairs) == len(program.parts) and all(
        one.symbol in (PROGRAM, "put", "on", SET, NAME) for one in program.walk()
    )
    moved, anchors = ([one for pair in pairs for one in pair[k]] for k in (0, 1))
    if not is_plain or not len(set(moved)) == len(set(anchors)) == len(moved) == len(pairs):
        return program
    if not any(block in anchors[:number] for number, block in enumerate(moved)):
        return program
    return Term(PROGRAM, tuple(Term("be", step.parts) for step in program.parts))


def _joint_kind(step: Term) -> str:
    """Steps of such a kind that follow each other must hold together, and are planned as one."""
    is_a_group = step.has("group") and not step.all("place")
    return "be" if step.symbol == "be" else "group" if is_a_group else ""
