"""From an instruction and a Scene to a Plan: programs, Goals, moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ros_blocks.grounding import learned
from ros_blocks.grounding.bars import with_cubes
from ros_blocks.grounding.context import Context
from ros_blocks.grounding.dialogue import spelt_out
from ros_blocks.grounding.grounder import Grounder
from ros_blocks.grounding.operation_basis import OperationBasis
from ros_blocks.grounding.placer import Parts, Placer
from ros_blocks.grounding.referents import Referents
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.grounding.selector import ObjectSelector, spoken_names
from ros_blocks.inference.devices import Device
from ros_blocks.io.requests import GoalText
from ros_blocks.io.settings import Settings
from ros_blocks.language import orders
from ros_blocks.language.parser import Parser
from ros_blocks.language.readings import Parse, Reading
from ros_blocks.language.signatures import LENGTH, NAME, SET
from ros_blocks.language.terms import Term
from ros_blocks.language.words import split_words
from ros_blocks.motion.robots import robot_of
from ros_blocks.pipeline.achieving import NO_SCENE, Decision, decide, decide_goal, refusing
from ros_blocks.pipeline.describing import describe_moves
from ros_blocks.pipeline.weighing import Trial, is_outweighed, weighed
from ros_blocks.planning.builder import PlanBuilder
from ros_blocks.research.paper.model import PaperPlacer
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Move, Plan, Refusal, Status
from ros_blocks.world.scene import Scene
from ros_blocks.world.stand_ins import everything_in

_HOME = "The arm goes to its rest pose."


class Planner:
    """Loads the models once, and keeps nothing from one call to the next."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings = settings or Settings()
        # A description that cannot be used is refused now, and not at the first order.
        robot_of(settings)
        kind = PaperPlacer if settings.placement == "paper" else OperationBasis
        self.model: Placer = kind(settings.placement_file, settings)
        self._nameless = OperationBasis("nameless", settings)
        self.parser, self.selector = Parser(settings), ObjectSelector(settings)
        self.places = set(self.model.places)
        """Names that the placement model was tuned to take for places, and not for blocks."""

    @property
    def device(self) -> Device:
        return self.parser.network.device

    def plan(self, scene: Scene | None, instruction: str, *, force: bool = False) -> Plan:
        """Always answers; a refusal is a Plan too.

        `force` is for benchmarks: one best-guess move, whatever the confidence or the physics.
        """
        if force and scene is not None and scene.blocks:
            return self._forced(scene, instruction)
        return self.plan_after(Context(), scene, instruction).plan

    def plan_after(
        self, context: Context, scene: Scene | None, instruction: str, parse: Parse | None = None
    ) -> Decision:
        """As `plan`, in the light of what went before. `parse` spares reading it again."""
        if isinstance(instruction, GoalText):
            return decide_goal(context, scene, instruction, self.settings)
        try:
            parse = parse or self.read(scene or Scene(), instruction)
            if orders.says_stop(parse):
                raise Refusal(Status.CANCELLED, orders.STOPPED)
        except Refusal as refusal:
            return refusing(context, scene, instruction, refusal)
        if context.confirmed:
            return self._tried(parse.readings[0], parse, context, scene, instruction).decision
        refused = refusing(context, scene, instruction, orders.unclear(orders.UNCLEAR))
        trials: list[Trial] = []
        for reading in parse.readings:
            trials.append(self._tried(reading, parse, context, scene, instruction, trials))
        return weighed(trials, scene or Scene(), self.settings.min_confidence, refused)

    def _tried(
        self,
        reading: Reading,
        parse: Parse,
        context: Context,
        scene: Scene | None,
        text: str,
        likelier: Sequence[Trial] = (),
    ) -> Trial:
        fit = 1.0

        def build(builder: PlanBuilder) -> tuple[Goal, Context]:
            nonlocal fit
            program = spelt_out(reading.program, context, builder.scene)
            grounder = Grounder(
                self.selector, self._learned, self.settings, parse, builder.scene, context
            )
            try:
                for goal in grounder.goals(program):
                    built = builder.achieve(goal, context.allowed)
                    grounder.planned(builder.scene, builder.moves, built)
            except Refusal as refusal:
                if grounder.step_number and program.parts[1:]:
                    refusal.args = (f"Step {grounder.step_number}: {refusal}",)
                raise
            if grounder.is_a_command:
                builder.check_something_moves()
            fit = grounder.fit
            return builder.as_planned(), grounder.context_after(builder.moves)

        try:
            orders.check_orders(reading.program, parse.words)
            if [step.symbol for step in reading.program.parts] == ["home"]:
                plan = Plan(Status.OK, _HOME, text)
                return Trial(reading, Decision(plan, context, goes_home=True))
            if [step.symbol for step in reading.program.parts] == ["resume"]:
                refused = refusing(context, scene, text, orders.unclear(orders.NOTHING_TO_RESUME))
                return Trial(reading, replace(refused, resumes=True), is_of_the_table=False)
            if scene is None and not reading.program.has("help"):
                raise Refusal(Status.NO_SCENE, NO_SCENE)
        except Refusal as refusal:
            return Trial(reading, refusing(context, scene, text, refusal), is_of_the_table=False)
        if is_outweighed(reading, likelier):
            return Trial(reading, refusing(context, scene, text, orders.unclear(orders.UNCLEAR)))
        decision = decide(context, scene, text, build, self.settings)
        return Trial(reading, replace(decision, reading=reading), fit)

    def read(self, scene: Scene, instruction: str) -> Parse:
        """Raises Refusal for text that is empty or too long."""
        labels = [name for block in everything_in(scene) for name in spoken_names(block)]
        parse = self.parser.parse(orders.words_of(instruction), labels)
        if not any(block.extent for block in scene.blocks):
            return parse
        readings = (replace(r, program=with_cubes(r.program, parse.words)) for r in parse.readings)
        return replace(parse, readings=tuple(readings))

    def absent_anchors(self, scene: Scene, instruction: str) -> set[str]:
        """In a user's example, these name places, such as "the feeder"."""
        best = self.read(scene, instruction).readings[:1]
        places = (
            p for reading in best for step in reading.program.parts for p in step.all("place")
        )
        names = (
            one.words for place in places for one in place.walk() if one.symbol == NAME and one.span
        )
        return {" ".join(name) for name in names if not self.selector.named(name, scene.blocks)}

    def linked(self, scene: Scene, instruction: str) -> Parts:
        """The sentence with each name replaced by its block.

        Raises Refusal where that is in doubt.
        """
        parse = self.read(scene, instruction)
        terms = [one for reading in parse.readings[:1] for one in reading.program.walk()]
        sets = [one for one in terms if one.symbol == SET and self._learned.names_in(one.parts)]
        referents = Referents(Resolver(self.selector, scene.blocks), lambda _: None)
        referents.settle(sets)
        return learned.linked_parts(parse, range(len(parse.words)), sets, referents)

    def guessed(self, scene: Scene, instruction: str) -> Parts:
        """As `linked`, but a doubtful name gets its likeliest block, or None."""
        return self._guessed(scene, self._read_anyhow(scene, instruction))

    def _guessed(self, scene: Scene, parse: Parse) -> Parts:
        names = self._learned.names_in(parse.names)
        return learned.guessed_parts(self.selector, scene, parse.words, names)

    @property
    def _learned(self) -> learned.LearnedPlaces:
        nameless = self.model if self.settings.placement == "paper" else self._nameless
        return learned.LearnedPlaces(self.model, nameless, frozenset(self.places))

    def _forced(self, scene: Scene, instruction: str) -> Plan:
        parse = self._read_anyhow(scene, instruction)
        if any(one.chance > 0.9 and _needs_geometry(one.program) for one in parse.readings):
            plan = self.plan_after(Context(), scene, instruction, parse).plan
            if len(plan.moves) == 1:
                return plan
        guess = self._learned.place(self._guessed(scene, parse), scene, self.settings.flat)
        block = guess.block
        move = Move(
            block.id, block.position, guess.position, guess.yaw, guess.confidence, block.yaw
        )
        message = describe_moves(scene, [move])
        return Plan(Status.OK, message, instruction, (move,), scene.frame_id, scene.table)

    def _read_anyhow(self, scene: Scene, instruction: str) -> Parse:
        try:
            return self.read(scene, instruction)
        except Refusal:
            return self.read(scene, " ".join(split_words(instruction)[:200])[:1000] or ".")


def _needs_geometry(program: Term) -> bool:
    """Whether it asks for something that the placement networks were never taught."""
    is_untaught = any(one.symbol in (LENGTH, "there", "was", "table") for one in program.walk())
    return is_untaught or not any(step.all("place") for step in program.parts)
