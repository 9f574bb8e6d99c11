"""Tells orders from everything else, and says what to do about the rest."""

from __future__ import annotations

import math

from ros_blocks.language.readings import Parse
from ros_blocks.language.stopping import is_a_bare_stop
from ros_blocks.language.terms import Term
from ros_blocks.language.words import split_words
from ros_blocks.world.plan import Refusal, Status

LONGEST_INSTRUCTION = 2000
STOPPED = "Stopped. Give a new instruction to go on."
NOTHING_TO_RESUME = "No order has been cut short, so there is nothing to go on with."
# The encoder reads no more at once.
_MOST_WORDS = 500
_EXAMPLE = '"Put the red block on the blue block."'
INCOMPLETE = f"Say both which block to move and where to, as in {_EXAMPLE}"
UNCLEAR = f"It is unclear what that asks for. Try {_EXAMPLE}"
_NOT_ASKED = f"No question is waiting for that answer. Give a whole order, such as {_EXAMPLE}"
_NO_MOVE = {
    **dict.fromkeys(("reply", "yes", "no"), _NOT_ASKED),
    "incomplete": INCOMPLETE,
    "vague": 'Say what the table should look like, as in "Sort the blocks by colour."',
    "cannot": 'The robot cannot do that. Ask "What can you do?" to hear what it can.',
    "remark": f"That is no order to move a block. Try one like {_EXAMPLE}",
}


def unclear(advice: str) -> Refusal:
    return Refusal(Status.NOT_UNDERSTOOD, advice)


def words_of(instruction: str) -> tuple[str, ...]:
    """Refuses text that is empty, or that could not be read to its end."""
    if len(instruction) > LONGEST_INSTRUCTION:
        raise _too_long(len(instruction), LONGEST_INSTRUCTION, "characters")
    words = split_words(instruction)
    if len(words) > _MOST_WORDS:
        raise _too_long(len(words), _MOST_WORDS, "words and marks")
    if not words:
        raise unclear(f"The instruction is empty. Try {_EXAMPLE}")
    return words


def _too_long(count: int, limit: int, units: str) -> Refusal:
    return unclear(
        f"The instruction has {count:,} {units}, and the limit is {limit:,}. Shorten it."
    )


def says_stop(parse: Parse) -> bool:
    is_likeliest = any(reading.program.has("stop") for reading in parse.readings[:1])
    return is_likeliest or is_a_bare_stop(" ".join(parse.words))


def check_orders(program: Term, words: tuple[str, ...]) -> None:
    """Refuses a program unless every step of it asks for something, with exact amounts."""
    if program.has("stop"):
        raise Refusal(Status.CANCELLED, STOPPED)
    for step in program.all(*_NO_MOVE):
        raise unclear(_NO_MOVE[step.symbol])
    for amount in (one for one in program.walk() if not math.isfinite(one.value)):
        text = " ".join(words[place] for place in amount.span)
        raise unclear(
            f'It is unclear what "{text}" means. Give one amount, as in "2.5 cm" or "1500 mm".',
        )
