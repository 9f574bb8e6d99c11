"""From an instruction and a Scene to a Plan: program, Goals, moves."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ros_blocks.grounding import geometric, learned
from ros_blocks.grounding.context import Context
from ros_blocks.grounding.grounder import Grounder, Grounding
from ros_blocks.grounding.guessing import guessed_parts
from ros_blocks.grounding.operation_basis import OperationBasis
from ros_blocks.grounding.placer import Parts, Placer
from ros_blocks.grounding.referents import referents_of
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.grounding.selector import ObjectSelector, spoken_names
from ros_blocks.inference.devices import Device
from ros_blocks.io.requests import GoalText
from ros_blocks.io.settings import Settings
from ros_blocks.language import orders
from ros_blocks.language.labels import Role
from ros_blocks.language.program import Program, Step
from ros_blocks.language.reader import Reader
from ros_blocks.language.words import split_words
from ros_blocks.pipeline.achieving import NO_SCENE, Decision, decide, decide_goal
from ros_blocks.pipeline.describing import describe_moves
from ros_blocks.planning.builder import PlanBuilder
from ros_blocks.research.paper.model import PaperPlacer
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Move, Plan, Refusal, Status
from ros_blocks.world.scene import Scene
from ros_blocks.world.stand_ins import everything_in


class Planner:
    """Loads the models once, and keeps nothing from one call to the next."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings = settings or Settings()
        kind = PaperPlacer if settings.placement == "paper" else OperationBasis
        self.model: Placer = kind(settings.placement_file, settings)
        self._nameless = OperationBasis("nameless", settings)
        self.reader, self.selector = Reader(settings), ObjectSelector(settings)
        self.places = set(self.model.places)
        """Names that the placement model was tuned to take for places, and not for blocks."""

    @property
    def device(self) -> Device:
        return self.reader.network.device

    def plan(self, scene: Scene | None, instruction: str, *, force: bool = False) -> Plan:
        """Always answers; a refusal is a Plan too.

        `force` is for benchmarks: one best-guess move, whatever the confidence or the physics.
        """
        if force and scene is not None and scene.blocks:
            return self._forced(scene, instruction)
        return self.plan_after(Context(), scene, instruction).plan

    def plan_after(
        self, context: Context, scene: Scene | None, instruction: str, program: Program = ()
    ) -> Decision:
        """As `plan`, in the light of what went before. `program` spares reading it again."""
        if isinstance(instruction, GoalText):
            return decide_goal(context, scene, instruction, self.settings)

        def build(builder: PlanBuilder) -> tuple[Goal, Context]:
            nonlocal program
            program, after = program or self.read(builder.scene, instruction), context
            orders.check_orders(program, may_pick=bool(builder.scene.objects))
            if scene is None:
                raise Refusal(Status.NO_SCENE, NO_SCENE)
            for number, step in enumerate(program, 1):
                with _naming_the_step(number if program[1:] else 0):
                    grounding = self.ground(step, builder.scene, after)
                    builder.achieve(grounding.goal, context.allowed)
                    if grounding.doubt:
                        raise grounding.doubt
                recent = tuple(dict.fromkeys(block.id for block in grounding.blocks))
                after = Context((*context.moves, *builder.moves), recent, context.answers)
            builder.check_something_moves()
            return builder.as_planned(), after

        return decide(context, scene, instruction, build, self.settings)

    def read(self, scene: Scene, instruction: str) -> Program:
        """Raises Refusal for text that is empty or too long."""
        labels = [name for block in everything_in(scene) for name in spoken_names(block)]
        steps = self.reader.read(orders.words_of(instruction), labels)
        return tuple(learned.with_places(step, self.places) for step in steps)

    def ground(self, step: Step, scene: Scene, context: Context) -> Grounding:
        return Grounder(self.selector, self._learned, self.settings, step, scene, context).ground()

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
        named = [one for step in steps for one in step.descriptions if learned.is_linked(one)]
        cast = referents_of(named, Resolver(self.selector, scene.blocks), {})
        return learned.parts_of(steps, {one: blocks[0] for one, blocks in cast.items()})

    def guessed(self, scene: Scene, instruction: str) -> Parts:
        """As `linked`, but a doubtful name gets its likeliest block, or None."""
        return guessed_parts(self.selector, scene, self._read_anyhow(scene, instruction))

    @property
    def _learned(self) -> learned.LearnedPlaces:
        is_paper = self.settings.placement == "paper"
        return learned.LearnedPlaces(self.model, self.model if is_paper else self._nameless)

    def _forced(self, scene: Scene, instruction: str) -> Plan:
        program = self._read_anyhow(scene, instruction)
        if (
            len(program) == 1
            and geometric.needs_geometry(program[0])
            and program[0].confidence > 0.9
        ):
            plan = self.plan_after(Context(), scene, instruction, program).plan
            if len(plan.moves) == 1:
                return plan
        parts = guessed_parts(self.selector, scene, program)
        guess = self._learned.place(parts, scene, self.settings.flat)
        block = guess.block
        move = Move(
            block.id, block.position, guess.position, guess.yaw, guess.confidence, block.yaw
        )
        message = describe_moves(scene, [move])
        return Plan(Status.OK, message, instruction, (move,), scene.frame_id, scene.table)

    def _read_anyhow(self, scene: Scene, instruction: str) -> Program:
        try:
            return self.read(scene, instruction)
        except Refusal:
            return self.read(scene, " ".join(split_words(instruction)[:200])[:1000] or ".")


@contextmanager
def _naming_the_step(number: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        refusal.args = (f"Step {number}: {refusal}",) if number else refusal.args
        raise
