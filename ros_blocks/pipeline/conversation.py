"""One speaker's instructions in turn: "it" and "there" from the last move, and short replies."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from ros_blocks.grounding.asking import Ambiguity
from ros_blocks.grounding.context import Context
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.io.requests import GoalText
from ros_blocks.language.labels import Action, Meaning, Role
from ros_blocks.language.orders import says_stop
from ros_blocks.language.program import Program, Step
from ros_blocks.language.stopping import bare_answer
from ros_blocks.pipeline.achieving import Decision
from ros_blocks.pipeline.planner import Planner
from ros_blocks.world.plan import Plan, Refusal, Status
from ros_blocks.world.scene import Scene
from ros_blocks.world.stand_ins import everything_in

_MOVES_REMEMBERED = 50


@dataclass(frozen=True)
class _Waiting:
    """An order that lacks only the answer to its question."""

    instruction: str
    program: Program
    context: Context
    decision: Decision
    asked_at: float


class Conversation:
    """Every `now` is in seconds, on one clock."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._context = Context()
        self._last: Plan | None = None
        self._waiting: _Waiting | None = None

    def plan(self, scene: Scene | None, instruction: str, now: float) -> Plan:
        return self.hear(scene, instruction, now).plan

    def hear(
        self, scene: Scene | None, instruction: str, now: float, remember: bool = True
    ) -> Decision:
        """Without `remember`, later instructions are read as if this one had not been given."""
        context, order = self._context_on(scene), instruction
        program: Program = ()
        waiting, timeout = self._waiting, self._planner.settings.reply_timeout
        waiting = waiting if waiting and scene and 0 <= now - waiting.asked_at <= timeout else None
        if waiting and waiting.decision.offer and (agrees := bare_answer(instruction)) is not None:
            if not agrees:
                self._waiting = None if remember else waiting
                return Decision(Plan(Status.CANCELLED, "Nothing is moved.", instruction), context)
            order, program = waiting.instruction, waiting.program
            context = replace(waiting.context, allowed=tuple(b.id for b in waiting.decision.offer))
        elif not isinstance(instruction, GoalText):
            try:
                program = self._planner.read(scene or Scene(), instruction)
            except Refusal:
                return self._planner.plan_after(context, scene, instruction)
            question = waiting and waiting.decision.question
            if waiting and question and scene and [s.action for s in program] == [Action.REPLY]:
                answers = {**waiting.context.answers, **self._answer(program[0], question, scene)}
                order, program = waiting.instruction, waiting.program
                context = replace(waiting.context, answers=answers)
        decision = self._planner.plan_after(context, scene, order, program)
        if remember:
            asks = decision.question or decision.offer
            self._keep(decision, _Waiting(order, program, context, decision, now) if asks else None)
        return replace(decision, plan=replace(decision.plan, instruction=instruction))

    def says_stop(self, scene: Scene, instruction: str) -> bool:
        if isinstance(instruction, GoalText):
            return False
        try:
            return says_stop(self._planner.read(scene, instruction))
        except Refusal:
            return False

    def forget_question(self) -> None:
        self._waiting = None

    def _keep(self, decision: Decision, waiting: _Waiting | None) -> None:
        self._waiting = waiting
        if decision.plan.ok:
            moves = decision.context.moves[-_MOVES_REMEMBERED:]
            self._context, self._last = Context(moves, decision.context.recent), decision.plan

    def _context_on(self, scene: Scene | None) -> Context:
        """Remembered places are in the table frame, and mean nothing once that has moved."""
        if scene is None or self._last is None:
            return self._context
        corners = [(0, 0, 0), (0.3, 0.3, 0)]
        drift = max(map(math.dist, scene.table.apply(corners), self._last.table.apply(corners)))
        return self._context if drift < 0.005 else Context(recent=self._context.recent)

    def _answer(self, reply: Step, question: Ambiguity, scene: Scene) -> dict[int, int]:
        """Empty if the reply settles nothing, in which case the question is asked again."""
        described = reply.described(Role.MOVED)
        if len(described) != 1 or reply.confidence < self._planner.settings.min_confidence:
            return {}
        (description,) = described
        seen = {block.id: block for block in everything_in(scene)}
        candidates = [
            tuple(seen.get(block.id, block) for block in pile) for pile in question.candidates
        ]
        if description.meanings - {Meaning.NOUN} == {Meaning.ORDINAL} and description.ordinal:
            fitting = candidates[description.ordinal - 1 : description.ordinal]
        else:
            fitting = Resolver(self._planner.selector, everything_in(scene)).fitting(
                description, candidates
            )
        fitting = fitting[:1] if Meaning.ANY in description.meanings else fitting
        return {question.place: fitting[0][-1].id} if len(fitting) == 1 else {}
