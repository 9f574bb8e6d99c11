"""One speaker's instructions in turn: "it" and "undo" from the last orders, and short replies."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ros_blocks.grounding.asking import Ambiguity
from ros_blocks.grounding.context import Context, PastOrder
from ros_blocks.grounding.piles import structures
from ros_blocks.grounding.referents import is_indefinite
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.io.requests import GoalText
from ros_blocks.language.orders import says_stop
from ros_blocks.language.readings import Parse
from ros_blocks.language.stopping import bare_answer
from ros_blocks.language.terms import Term
from ros_blocks.pipeline import previews
from ros_blocks.pipeline.achieving import Decision, refusing
from ros_blocks.pipeline.planner import Planner
from ros_blocks.world.plan import Awaited, Plan, Refusal, Status
from ros_blocks.world.scene import Scene
from ros_blocks.world.stand_ins import everything_in

_MOVES_REMEMBERED, _ORDERS_REMEMBERED = 50, 500
_CORRECTIONS = "more", "less", "otherside"
_REPLIES = "yes", "no", "reply", "resume"


@dataclass(frozen=True)
class _Waiting:
    """An order that lacks only an answer. `parse` has just the reading that was asked about."""

    instruction: str
    parse: Parse | None
    context: Context
    decision: Decision
    asked_at: float
    scene: Scene | None


class Conversation:
    """Every `now` is in seconds, on one clock."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._context = Context()
        self._last: Plan | None = None
        self._waiting: _Waiting | None = None
        self._before_undo: tuple[PastOrder, ...] = ()
        """If the last order was an undo, the history that it started from."""

    @property
    def has_history(self) -> bool:
        """Whether there is an order to undo."""
        return bool(self._context.history)

    def plan(self, scene: Scene | None, instruction: str, now: float) -> Plan:
        return self.hear(scene, instruction, now).plan

    def hear(
        self,
        scene: Scene | None,
        instruction: str,
        now: float,
        remember: bool = True,
        finished: bool = True,
        carry_out: Callable[[Decision], Decision] = lambda decision: decision,
    ) -> Decision:
        """Without `remember`, later instructions are read as if this one had not been given.

        `finished` is false while the last order has not been seen to its end. `carry_out` has the
        last word, and an order for which it raises Refusal is not remembered.
        """
        context = self._context_on(scene, finished)
        order, parse = instruction, self._read(scene, instruction)
        waiting, previewed = self._waiting, None
        is_a_preview = waiting and waiting.decision.plan.awaits is Awaited.RUN
        timeout = previews.WAIT if is_a_preview else self._planner.settings.reply_timeout
        waiting = waiting if waiting and scene and 0 <= now - waiting.asked_at <= timeout else None
        reply = self._reply_in(instruction, parse)
        if waiting and scene and reply:
            asked = waiting.decision
            if reply.symbol == "no":
                self._waiting = None if remember else waiting
                declined = Plan(Status.CANCELLED, "Nothing is moved.", instruction)
                return carry_out(Decision(declined, context))
            if reply.symbol == "yes" and is_a_preview and waiting.scene:
                context, previewed = replace(waiting.context, confirmed=True), asked.plan
                order, parse = waiting.instruction, waiting.parse
                scene = previews.steadied(scene, waiting.scene)
            elif reply.symbol in ("yes", "resume") and (asked.offer or asked.reads_back):
                allowed = (*waiting.context.allowed, *(block.id for block in asked.offer))
                context = replace(waiting.context, allowed=allowed, confirmed=True)
                order, parse = waiting.instruction, waiting.parse
            elif asked.question and asked.reading:
                answer = self._answer(reply, asked.question, asked.reading.program, scene)
                context = replace(waiting.context, answers={**waiting.context.answers, **answer})
                order, parse = waiting.instruction, waiting.parse
        decision = self._planner.plan_after(context, scene, order, parse)
        if doubt := self._doubt_in(decision, context, finished):
            decision = refusing(context, scene, order, Refusal(Status.NOT_UNDERSTOOD, doubt))
        try:
            decision = carry_out(replace(decision, previewed=previewed))
        except Refusal as refusal:
            decision = Decision(decision.plan.refused(refusal), context)
        if parse and decision.reading:
            parse = replace(parse, readings=(decision.reading,))
        plan, asks = replace(decision.plan, instruction=instruction), _awaited(decision)
        if remember:
            plan = replace(plan, awaits=asks)
            self._waiting = _Waiting(order, parse, context, decision, now, scene) if asks else None
            self._keep(decision, context, scene or Scene())
        elif asks:
            # A "yes" to this question must not be taken for one to the question before.
            self.forget_question()
        return replace(decision, plan=plan)

    def says_stop(self, scene: Scene, instruction: str) -> bool:
        parse = self._read(scene, instruction)
        return parse is not None and says_stop(parse)

    def forget_question(self) -> None:
        self._waiting = None

    def _read(self, scene: Scene | None, instruction: str) -> Parse | None:
        try:
            is_a_goal = isinstance(instruction, GoalText)
            return None if is_a_goal else self._planner.read(scene or Scene(), instruction)
        except Refusal:
            return None

    def _reply_in(self, instruction: str, parse: Parse | None) -> Term | None:
        if (agrees := bare_answer(instruction)) is not None:
            return Term("yes" if agrees else "no")
        for reading in parse.readings[:1] if parse else ():
            if reading.chance >= self._planner.settings.min_confidence and not reading.left_out:
                return None if reading.program.parts[1:] else reading.program.one(*_REPLIES)
        return None

    def _doubt_in(self, decision: Decision, context: Context, finished: bool) -> str:
        """Why "again" or a correction must not go by the last order in the history, or nothing."""
        step = decision.reading.program.parts[0].symbol if decision.reading else ""
        if step in ("again", *_CORRECTIONS) and self._before_undo:
            return 'The last order was to take one back. Say "undo", or give a whole order.'
        if step not in _CORRECTIONS or not context.history:
            return ""
        last = context.history[-1]
        if not {move.block for move in last.moves} & set(context.recent[: context.placed]):
            return "Another block has been spoken of since that move. Name the block and the place."
        # The other side is the same place wherever the block is now, but the other turn is not.
        if not finished and (step != "otherside" or any(move.turn for move in last.moves)):
            return "The last order has not been finished. Name the block and the place."
        return ""

    def _keep(self, decision: Decision, before: Context, scene: Scene) -> None:
        plan, after = decision.plan, decision.context
        if plan.status is Status.ANSWERED:
            # Blocks that stand apart are "them", and never "it".
            piles = structures([block for block in scene.blocks if block.id in plan.about])
            placed = 0 if piles[1:] else after.placed
            self._context = replace(self._context, recent=after.recent, placed=placed)
        elif plan.ok and not (decision.goes_home or decision.resumes or plan.awaits):
            moves, history = after.moves[-_MOVES_REMEMBERED:], after.history[-_ORDERS_REMEMBERED:]
            # After "pick up the mug", "it" is no earlier block.
            recent = () if plan.selected and plan.selected.id not in after.recent else after.recent
            self._context = Context(moves, recent, placed=after.placed, history=history)
            self._before_undo = before.history * (len(after.history) < len(before.history))
            self._last = plan

    def _context_on(self, scene: Scene | None, finished: bool) -> Context:
        """Remembered places are in the table frame, and mean nothing once that has moved."""
        context = self._context
        if self._before_undo and not finished:
            context = replace(context, history=self._before_undo)
        if scene is None or self._last is None:
            return context
        corners = [(0, 0, 0), (0.3, 0.3, 0)]
        drift = max(map(math.dist, scene.table.apply(corners), self._last.table.apply(corners)))
        return context if drift < 0.005 else replace(context, moves=(), history=())

    def _answer(
        self, reply: Term, question: Ambiguity, order: Term, scene: Scene
    ) -> dict[int, int]:
        """Empty if the reply settles nothing, in which case the question is asked again."""
        numbers = [k for k, one in enumerate(order.walk()) if one is question.description]
        if not reply.parts or not numbers:
            return {}
        (description,), seen = reply.parts, {block.id: block for block in everything_in(scene)}
        candidates = [
            tuple(seen.get(block.id, block) for block in pile) for pile in question.candidates
        ]
        if [part.symbol for part in description.parts] == ["nth"]:
            place = int(description.parts[0].parts[0].value)
            fitting = candidates[place - 1 : place]
        else:
            resolver = Resolver(self._planner.selector, everything_in(scene), (), scene.extent())
            try:
                fitting = resolver.fitting(description, candidates)
            except Refusal:
                return {}
        fitting = fitting[:1] if is_indefinite(description) else fitting
        return {numbers[0]: fitting[0][-1].id} if len(fitting) == 1 else {}


def _awaited(decision: Decision) -> Awaited | None:
    if decision.question:
        return Awaited.CHOICE
    return Awaited.YES if decision.offer or decision.reads_back else decision.plan.awaits
