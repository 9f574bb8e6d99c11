"""Turns "again", "a bit more" and "the other side" into whole steps, from the order before."""

from __future__ import annotations

from ros_blocks.grounding.context import Context
from ros_blocks.grounding.piles import WAYS, along, xy
from ros_blocks.grounding.resolver import set_of
from ros_blocks.language.signatures import ANGLE, PROGRAM, SET
from ros_blocks.language.terms import Term, term
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Scene

_PAIRS = ("left", "right"), ("front", "back"), ("cw", "ccw"), ("toward", "away")
_OPPOSITE = {a: b for pair in _PAIRS for a, b in (pair, pair[::-1])}


def spelt_out(program: Term, context: Context, scene: Scene) -> Term:
    last = context.history[-1].program if context.history else None
    steps: list[Term] = []
    for step in program.parts:
        before = Term(PROGRAM, tuple(steps)) if steps else last
        if step.symbol not in ("again", "more", "less", "otherside"):
            steps.append(step)
        elif before is None:
            raise _unclear("No earlier order says what that refers to")
        elif step.symbol == "again" and not step.parts:
            steps += before.parts
        elif step.symbol == "again":
            latest = before.parts[-1]
            steps.append(term(latest.symbol, [*step.parts, *latest.without(SET).parts]))
        else:
            steps.append(_corrected(step, before.parts[-1], context, scene))
    return Term(PROGRAM, tuple(steps))


def _corrected(step: Term, last: Term, context: Context, scene: Scene) -> Term:
    blocks = [block for one in context.recent if (block := scene.block(one))]
    moved, anchors = blocks[: context.placed], blocks[context.placed :]
    amount, changes = next(iter(step.parts), Term("little")), last.all("place", "cw", "ccw")
    if amount.symbol == ANGLE:
        changes = last.all("cw", "ccw")
    if not moved or not changes or last.symbol != "put" or last.all("shape"):
        raise _unclear("The last order had no one direction")
    parts: list[Term] = []
    for change in changes:
        ways, sets = change.all("way"), list(map(set_of, anchors)) * change.has(SET)
        if change.symbol in ("beside", "near", "far") and anchors:
            offset = xy(moved[0]) - xy(anchors[0])
            ways = [Term(max(WAYS, key=lambda way: along(offset, WAYS[way])))]
        is_against = step.symbol != "more"
        if is_against:
            ways = [Term(_OPPOSITE.get(way.symbol, way.symbol)) for way in ways]
        symbol = _OPPOSITE.get(change.symbol, change.symbol) if is_against else change.symbol
        if not ways and symbol not in _OPPOSITE:
            raise _unclear("The last order had no one direction")
        if step.symbol != "otherside":
            parts.append(term("shift", [*ways, amount]) if ways else term(symbol, [*sets, amount]))
        elif symbol in ("side", "beside", "near"):
            spacing = [one.without(*WAYS) for one in change.all("spacing")]
            parts.append(term("side", [*ways, *sets, *spacing]))
        else:
            # It goes from where it was, and not from where the last order left it.
            opposite = term(symbol, [*ways, *sets, *change.all("amount", ANGLE)])
            is_a_turn, is_a_shift = symbol in ("cw", "ccw"), symbol not in ("edge", "half")
            parts += [opposite, opposite] if is_a_turn else [opposite, *[Term("was")] * is_a_shift]
    return term("put", [*map(set_of, moved), *parts])


def _unclear(why: str) -> Refusal:
    return Refusal(Status.NOT_UNDERSTOOD, f"{why}. Name the block and the place.")
