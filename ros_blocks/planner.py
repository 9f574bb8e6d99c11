"""From an instruction and a Scene to a Plan: read, select, place, check."""

from __future__ import annotations

import functools
import re
import typing
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import torch

from ros_blocks.language import orders
from ros_blocks.language.labels import Role
from ros_blocks.language.network import Understanding
from ros_blocks.language.reader import Reader
from ros_blocks.language.steps import Description, Step
from ros_blocks.language.words import split_words
from ros_blocks.models import SHIPPED, choose_device, load_weights, weights_file
from ros_blocks.placement import described, plain
from ros_blocks.placement.base import Parts, Placement, Placer
from ros_blocks.placement.interpreter import Interpreter
from ros_blocks.placement.model import PlacementModel
from ros_blocks.placement.paper.model import PaperModel
from ros_blocks.selection.asking import Ambiguity
from ros_blocks.selection.casting import Answers, cast_of
from ros_blocks.selection.embedding import NameEmbedding
from ros_blocks.selection.resolver import Resolver
from ros_blocks.selection.selector import ObjectSelector, spoken_names
from ros_blocks.settings import Settings
from ros_blocks.world.describing import describe_move
from ros_blocks.world.picking import everything_in, pick_of
from ros_blocks.world.plan import Move, Plan, Refusal, Status
from ros_blocks.world.rehearsal import Rehearsal
from ros_blocks.world.scene import NAMELESS, Block, Scene
from ros_blocks.world.wishes import Wish

_AN_ID = re.compile(r"(block|cube|number) \d+")
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Memory:
    """What "it", "there" and a reply refer to. A Conversation keeps this between instructions."""

    moves: tuple[Move, ...] = ()
    recent: tuple[int, ...] = ()
    """The ids of the last step's blocks, the moved one first."""
    answers: Answers = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    memory: Memory
    question: Ambiguity | None = None
    goals: Sequence[Wish] = ()
    """What each move is to achieve."""


def _or_on_the_cpu(method: Method) -> Method:
    @functools.wraps(method)
    def guarded(planner: Planner, *arguments: Any, **options: Any) -> Any:
        with suppress(torch.cuda.OutOfMemoryError):
            return method(planner, *arguments, **options)
        planner._fall_back_to_cpu()
        return method(planner, *arguments, **options)

    return typing.cast(Method, guarded)


class Planner:
    """Loads the models once, and keeps nothing from one call to the next."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.device = choose_device(self.settings.device)
        try:
            self._load()
        except torch.cuda.OutOfMemoryError:
            self._fall_back_to_cpu()

    def _fall_back_to_cpu(self) -> None:
        """For when another program has filled the GPU."""
        warnings.warn("the GPU is out of memory, so the CPU is used from now on", stacklevel=2)
        self.device = torch.device("cpu")
        self._load()
        torch.cuda.empty_cache()

    def _load(self) -> None:
        settings, device = self.settings, self.device
        kind = PaperModel if settings.placement == "paper" else PlacementModel
        placement, nameless, understanding, names = (
            weights_file(name, settings.models)
            for name in (settings.placement_file, "nameless", "understanding", "names")
        )
        self.model: Placer = load_weights(placement, kind, device)
        self.places = set(getattr(self.model, "places", ()))
        """Names that the placement model was tuned to take for places, and not for blocks."""
        self._nameless = load_weights(nameless, PlacementModel, device)
        base = settings.language_base
        self.reader = Reader(load_weights(understanding, Understanding, device, base))
        self.selector = ObjectSelector(load_weights(names, NameEmbedding, device, base))
        # Whoever chose or tuned a placement model wants its answer wherever it can give one.
        self._prefers_network = placement != SHIPPED / "placement.safetensors"

    @_or_on_the_cpu
    def plan(self, scene: Scene | None, instruction: str, *, force: bool = False) -> Plan:
        """Always answers; a refusal is a Plan too.

        `force` is for benchmarks: one best-guess move, whatever the confidence or the physics.
        """
        if force and scene is not None and scene.blocks:
            move = self._guess(scene, instruction)
            message = describe_move(scene, move)
            return Plan(Status.OK, message, instruction, (move,), scene.frame_id, scene.table)
        return self.plan_after(Memory(), scene, instruction).plan

    @_or_on_the_cpu
    def plan_after(
        self, memory: Memory, scene: Scene | None, instruction: str, steps: Sequence[Step] = ()
    ) -> Outcome:
        """As `plan`, in the light of what went before. `steps` spares reading it again."""
        frame = scene or Scene(frame_id="")
        plan = Plan(Status.OK, "", instruction, (), frame.frame_id, frame.table)
        try:
            steps = steps or self.read(frame, instruction)
            picks = frame.objects and orders.is_a_pick(steps)
            if picks and (outcome := self._pick_up(steps[0], frame, plan, memory)):
                return outcome
            orders.check_orders(steps)
            if scene is None:
                raise Refusal(Status.NO_SCENE, "There is no Scene yet. Check that the camera runs.")
            rehearsal, after = Rehearsal(scene, self.settings.robot), memory
            for number, step in enumerate(steps, 1):
                try:
                    after = self._rehearse(step, rehearsal, after)
                except Refusal as refusal:
                    refusal.args = (f"Step {number}: " * (len(steps) > 1) + str(refusal),)
                    raise
            rehearsal.check_something_moves()
        except Refusal as refusal:
            question = refusal if isinstance(refusal, Ambiguity) else None
            return Outcome(plan.refused(refusal), memory, question)
        message = ", then ".join(rehearsal.messages)
        plan = replace(plan, message=message, moves=tuple(rehearsal.moves))
        return Outcome(plan, after, goals=rehearsal.goals)

    @_or_on_the_cpu
    def read(self, scene: Scene, instruction: str) -> list[Step]:
        """Raises Refusal for text that is empty or too long."""
        labels = [name for block in everything_in(scene) for name in spoken_names(block)]
        steps = self.reader.read(orders.words_of(instruction), labels)
        return [described.with_places(step, self.places) for step in steps]

    def absent_anchors(self, scene: Scene, instruction: str) -> set[str]:
        """In a user's example, these name places, such as "the feeder"."""
        anchors = (
            one for step in self.read(scene, instruction) for one in step.described(Role.ANCHOR)
        )
        names = (one.name for one in anchors if one.name)
        return {" ".join(name) for name in names if not self.selector.named(name, scene.blocks)}

    def linked(self, scene: Scene, instruction: str) -> Parts:
        """The sentence with each name replaced by its block.

        Raises Refusal where that is in doubt.
        """
        steps = self.read(scene, instruction)
        named = [one for step in steps for one in step.descriptions if described.is_linked(one)]
        cast = cast_of(named, Resolver(self.selector, scene.blocks), {})
        return described.parts_of(steps, {one: blocks[0] for one, blocks in cast.items()})

    def guessed(self, scene: Scene, instruction: str) -> Parts:
        """As `linked`, but a doubtful name gets its likeliest block, or None."""
        return self._guessed(scene, self._read_anyhow(scene, instruction))

    def _pick_up(self, step: Step, scene: Scene, plan: Plan, memory: Memory) -> Outcome | None:
        """None if it is a block that is named, which must be given a place."""
        resolver = Resolver(self.selector, everything_in(scene), memory.recent)
        (blocks,) = cast_of(step.described(Role.MOVED), resolver, memory.answers).values()
        thing = next((one for one in scene.objects if [one.id] == [b.id for b in blocks]), None)
        if thing is None:
            return None
        plan = replace(plan, selected=thing)
        try:
            move = pick_of(thing, scene, self.settings.robot, step.chances.action * thing.score)
        except Refusal as refusal:
            return Outcome(plan.refused(refusal), memory)
        plan = replace(plan, message=f"pick up {thing.label}", moves=(move,))
        return Outcome(plan, replace(memory, recent=(thing.id,)), goals=[Wish(blocks[0])])

    def _rehearse(self, step: Step, rehearsal: Rehearsal, memory: Memory) -> Memory:
        resolver = Resolver(self.selector, everything_in(rehearsal.scene), memory.recent)
        interpreter = Interpreter(
            step,
            rehearsal,
            resolver,
            memory.answers,
            memory.moves,
            self._place,
            self.settings,
            self._prefers_network,
        )
        recent = dict.fromkeys(block.id for block in interpreter.rehearse())
        return replace(memory, recent=tuple(recent))

    def _place(self, parts: Parts, scene: Scene) -> Placement:
        names_none = not any(isinstance(part, Block) for part in parts)
        if not scene.blocks:
            raise Refusal(Status.NOT_FOUND, "No blocks are seen; check the camera and block_size.")
        model = (
            self._nameless if names_none and self.settings.placement == "default" else self.model
        )
        return model.place(parts, scene, self.settings.flat)

    def _guess(self, scene: Scene, instruction: str) -> Move:
        steps = self._read_anyhow(scene, instruction)
        if len(steps) == 1 and plain.needs_to_be_plain(steps[0]) and steps[0].confidence > 0.9:
            with suppress(Refusal):
                plan = self.plan_after(Memory(), scene, instruction, steps).plan
                if len(plan.moves) == 1:
                    return plan.moves[0]
        placement = self._place(self._guessed(scene, steps), scene)
        block = placement.block
        return Move(
            block.id,
            block.position,
            placement.position,
            placement.yaw,
            placement.confidence,
            block.yaw,
        )

    def _read_anyhow(self, scene: Scene, instruction: str) -> list[Step]:
        try:
            return self.read(scene, instruction)
        except Refusal:
            return self.read(scene, " ".join(split_words(instruction)[:200])[:1000] or ".")

    def _guessed(self, scene: Scene, steps: Sequence[Step]) -> Parts:
        resolver = Resolver(self.selector, scene.blocks)
        blocks: dict[Description, Block | None] = {}
        waiting = [one for step in steps for one in step.descriptions]
        for one in waiting:
            fitting = resolver.fitting(one) if one.name and not one.is_only_a_name else []
            if fitting and len(self.selector.named(one.name, scene.blocks)) > 1:
                blocks[one] = fitting[0][-1]
                continue
            waiting += one.landmarks
            if one.name:
                blocks[replace(one.name_alone, text=one.text)] = self.selector.guess(
                    one.name, scene.blocks
                )
        # Among nameless blocks, a number is far more often a count than an id.
        meant = (
            b
            for one, b in blocks.items()
            if b and (b.label != NAMELESS or _AN_ID.fullmatch(one.text))
        )
        if not any(meant):
            blocks = {}
        return described.parts_of(steps, blocks)
