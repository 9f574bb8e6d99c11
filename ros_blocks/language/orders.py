"""Tells orders from everything else, and says what to do about the rest."""

from __future__ import annotations

from collections.abc import Sequence

from ros_blocks.language.labels import TURNS, Action, Meaning, Relation, Role
from ros_blocks.language.program import Step
from ros_blocks.language.stopping import is_a_bare_stop
from ros_blocks.language.words import split_words
from ros_blocks.world.plan import Refusal, Status

LONGEST_INSTRUCTION = 2000
STOPPED = "Stopped. Give a new instruction to go on."
# The encoder reads no more at once.
_MOST_WORDS = 500
_EXAMPLE = '"Put the red block on the blue block."'
INCOMPLETE = f"Say both which block to move and where to, as in {_EXAMPLE}"
_NO_MOVE = {
    Action.REPLY: f"No question is waiting for that answer. Give a whole order, such as {_EXAMPLE}",
    Action.INCOMPLETE: INCOMPLETE,
    Action.PICKUP: INCOMPLETE,
    Action.UNSPECIFIC: 'Say where each block goes, as in "Put red on blue, then green on red."',
    Action.NOT_AN_ORDER: f"That is no order to move a block. Try one like {_EXAMPLE}",
    **{
        action: f"The robot has no skill to {skill}. It moves blocks, as in {_EXAMPLE}"
        for action, skill in (
            (Action.GOTO, "go anywhere"),
            (Action.SLICE, "slice things"),
            (Action.COOL, "cool things"),
            (Action.HEAT, "heat things"),
            (Action.CLEAN, "clean things"),
            (Action.TOGGLE, "switch things on or off"),
        )
    },
}
# A doubt about whether it is an order at all weighs more than one about where it leads.
_SURE_OF_THE_ACTION = 0.8


def words_of(instruction: str) -> tuple[str, ...]:
    """Refuses text that is empty, or that could not be read to its end."""
    if len(instruction) > LONGEST_INSTRUCTION:
        raise _too_long(len(instruction), LONGEST_INSTRUCTION, "characters")
    words = split_words(instruction)
    if len(words) > _MOST_WORDS:
        raise _too_long(len(words), _MOST_WORDS, "words and marks")
    if not words:
        raise Refusal(Status.NOT_UNDERSTOOD, f"The instruction is empty. Try {_EXAMPLE}")
    return words


def _too_long(count: int, limit: int, units: str) -> Refusal:
    return Refusal(
        Status.NOT_UNDERSTOOD,
        f"The instruction has {count:,} {units}, and the limit is {limit:,}. Shorten it.",
    )


def says_stop(steps: Sequence[Step]) -> bool:
    bare = is_a_bare_stop(" ".join(word for step in steps for word in step.words))
    return bare or any(step.action is Action.STOP for step in steps)


def is_a_pick(steps: Sequence[Step]) -> bool:
    """Whether the message surely asks only for one thing to be picked up."""
    step, *others = steps
    described = [description.role for description in step.descriptions]
    sure = step.chances.action >= _SURE_OF_THE_ACTION and not others and not step.measures
    return step.action is Action.PICKUP and described == [Role.MOVED] and sure


def check_orders(steps: Sequence[Step], may_pick: bool) -> None:
    """Refuses a message unless every step of it is surely an order to move something."""
    if says_stop(steps):
        raise Refusal(Status.CANCELLED, STOPPED)
    for step in () if may_pick and is_a_pick(steps) else steps:
        if cause := _fault_of(step):
            which = f'"{" ".join(step.words)}": ' if len(steps) > 1 else ""
            raise Refusal(Status.NOT_UNDERSTOOD, which + cause)


def _fault_of(step: Step) -> str:
    if step.action in _NO_MOVE:
        return _NO_MOVE[step.action]
    loose = any(description.role >= Role.NEXT_TO for description in step.descriptions)
    # In "put red on blue, but first turn it", "it" would be taken for an older block.
    if (
        step.chances.action < _SURE_OF_THE_ACTION
        or loose
        or (step.said_late and step.says(Meaning.IT))
    ):
        return f"It is unclear what that asks for. Try {_EXAMPLE}"
    turns = step.measured(*TURNS) or step.described(Role.MODEL) or step.says(Meaning.SQUARE)
    if step.action is Action.ROTATE and not turns and not step.measures:
        return 'Say how far to turn it, as in "Turn red 30 degrees clockwise."'
    if step.action is Action.MOVE and step.relation is Relation.NONE and not step.measures:
        return INCOMPLETE
    return ""
