"""From a Goal and a Scene to a Plan. It needs no network."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ros_blocks.grounding.asking import Ambiguity
from ros_blocks.grounding.context import Context
from ros_blocks.io.files import parse_json
from ros_blocks.io.requests import GoalText
from ros_blocks.io.settings import Settings
from ros_blocks.language.english import listed
from ros_blocks.language.readings import Reading
from ros_blocks.motion.robots import robot_of
from ros_blocks.pipeline.describing import describe_moves
from ros_blocks.planning.builder import PlanBuilder
from ros_blocks.world.errors import InputError
from ros_blocks.world.goal import Goal
from ros_blocks.world.plan import Plan, Refusal, Status
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.target import Target

NO_SCENE = "There is no Scene yet. Check that the camera runs."
_SATISFIED = "That is how the table is already, so nothing moves."


@dataclass(frozen=True)
class Decision:
    plan: Plan
    context: Context
    """For the next instruction."""
    targets: Sequence[Target] = ()
    """What each move is to achieve."""
    question: Ambiguity | None = None
    goal: Goal = field(default_factory=Goal)
    """By which execution plans again."""
    offer: Sequence[Block] = ()
    """What a "yes" would allow to be moved out of the way."""
    reading: Reading | None = None
    reads_back: bool = False
    """The Plan asks whether `reading` is what was meant."""
    goes_home: bool = False
    resumes: bool = False
    """It asks to go on with an order that was cut short, which only execution knows of."""
    previewed: Plan | None = None
    """What a "yes" has agreed to, which is all that may be done."""


Build = Callable[[PlanBuilder], tuple[Goal, Context]]
"""Adds an order's moves. It gives the Goal to keep, and what the next order may refer to."""


def achieve(scene: Scene, goal: Goal | GoalText, settings: Settings | None = None) -> Plan:
    """Always answers; a refusal is a Plan too."""
    return decide_goal(Context(), scene, goal, settings or Settings()).plan


def decide_goal(
    context: Context, scene: Scene | None, given: Goal | GoalText, settings: Settings
) -> Decision:
    def build(builder: PlanBuilder) -> tuple[Goal, Context]:
        if scene is None:
            raise Refusal(Status.NO_SCENE, NO_SCENE)
        goal = given if isinstance(given, Goal) else _parsed(given, builder.scene)
        builder.achieve(goal, context.allowed)
        return goal, context.after(builder.moves, [move.block for move in builder.moves[-1:]])

    return decide(context, scene, given if isinstance(given, str) else "", build, settings)


def refusing(context: Context, scene: Scene | None, instruction: str, why: Refusal) -> Decision:
    table = scene or Scene(frame_id="")
    return Decision(
        Plan(why.status, "", instruction, (), table.frame_id, table.table).refused(why), context
    )


def decide(
    context: Context, scene: Scene | None, instruction: str, build: Build, settings: Settings
) -> Decision:
    """Runs `build`, and makes a Plan of whatever comes of it."""
    table = scene or Scene(frame_id="")
    plan = Plan(Status.OK, "", instruction, (), table.frame_id, table.table)

    def attempt(make_way: bool) -> tuple[Decision, PlanBuilder]:
        builder = PlanBuilder(table, robot_of(settings), make_way, settings.planning_time)
        try:
            goal, after = build(builder)
        except Refusal as refusal:
            question = refusal if isinstance(refusal, Ambiguity) else None
            refused = replace(plan.refused(refusal), selected=builder.selected)
            # What an answer was about is what "it" then means.
            after = context.after((), refusal.about) if refusal.about else context
            return Decision(refused, after, (), question), builder
        message, moves = describe_moves(table, builder.moves) or _SATISFIED, tuple(builder.moves)
        accepted = replace(plan, message=message, moves=moves, selected=builder.selected)
        return Decision(accepted, after, builder.targets, goal=goal), builder

    try:
        table = settings.applied_to(table)
        decision, _ = attempt(settings.make_way == "always")
    except InputError as error:
        return Decision(plan.refused(Refusal(Status.BAD_INPUT, str(error))), context)
    if settings.make_way == "ask" and decision.plan.failure and decision.plan.failure.others:
        wider, builder = attempt(make_way=True)
        if wider.plan.ok and builder.made_way:
            return _with_offer(decision, builder.made_way)
    return decision


def _with_offer(decision: Decision, blocks: Sequence[Block]) -> Decision:
    names = listed([block.name for block in blocks])
    message = f'{decision.plan.message} Or say "yes" to have {names} moved out of the way.'
    return replace(decision, plan=replace(decision.plan, message=message), offer=blocks)


def _parsed(text: GoalText, scene: Scene) -> Goal:
    # Imported late, since pydantic would slow the start of every command.
    from ros_blocks.io.goals import parse_goal

    return parse_goal(parse_json(text), scene)
