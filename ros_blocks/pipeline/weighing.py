"""Weighs a message's best few readings against the table, and then acts, asks or refuses."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ros_blocks.language.english import in_english
from ros_blocks.language.orders import UNCLEAR
from ros_blocks.language.readings import Reading, is_described
from ros_blocks.language.signatures import SET
from ros_blocks.language.terms import Term
from ros_blocks.pipeline.achieving import Decision
from ros_blocks.world.plan import Move, Plan, Refusal, Status
from ros_blocks.world.pose import least_turn
from ros_blocks.world.scene import Scene

# All chosen on dev data. People seldom ask for what is not there, so such a reading loses weight.
# So does one that leaves a word out, one that is no order, and those too unlikely to be tried.
_IF_REFUSED, _IF_INCOMPLETE, _IF_NO_ORDER, _IF_UNTRIED = 0.25, 0.02, 0.4, 0.25
# One that leaves it all to a placement network, which is unsure, says little against an exact one.
_IF_VAGUE = 0.01
# That network was taught on messages about one block, so it is not to be trusted on others.
_IF_ONE_OF_SEVERAL = 0.6
# The parser is surer than it is right, so its share is raised to this power.
_SHARPNESS = 1.5
_WORTH_ASKING = 0.12
# In block lengths and radians: two readings this close are the same. A placement network is
# less exact than geometry, and its yaw is the corpus's habit rather than something that was said.
_SAME_POSE, _SAME_DESCRIBED_POSE = (0.4, 0.15), (0.75, math.inf)
# These say how blocks are ordered in a shape, and change neither the blocks nor the shape.
_ARRANGING = "going", "largest_first", "smallest_first", "ascending", "descending", "rainbow"


@dataclass(frozen=True)
class Trial:
    reading: Reading
    decision: Decision
    fit: float = 1.0
    """Below 1 where grounding had to guess."""
    is_of_the_table: bool = True
    """False where the reading is no order, and so would be refused on any table."""

    @property
    def weight(self) -> float:
        # "Never put the pump on the valve" is no order, and so has no use for its names.
        if not self.is_of_the_table:
            return self.reading.chance * _IF_NO_ORDER
        weight = self.reading.chance * (_IF_INCOMPLETE if self.reading.left_out else 1)
        # With an offer, all that it names is there, and only something else is in the way.
        if self.decision.plan.is_met or self.decision.offer:
            return weight
        is_vague = self.decision.plan.status is Status.NOT_UNDERSTOOD and self.is_described
        return weight * (_IF_VAGUE if is_vague else _IF_REFUSED)

    @property
    def is_described(self) -> bool:
        return is_described(self.reading.program)


def is_outweighed(reading: Reading, trials: Sequence[Trial]) -> bool:
    """Whether it leaves a word out, where a likelier reading has none left out and can be done."""
    whole = (trial for trial in trials if not trial.reading.left_out)
    return bool(reading.left_out) and any(trial.decision.plan.is_met for trial in whole)


def weighed(trials: Sequence[Trial], scene: Scene, least: float, refused: Decision) -> Decision:
    """`least` is the confidence that it takes to act. `refused` is a Decision with no moves."""
    # A network that was shown only part of the order is sure of nothing that matters.
    whole = {trial.reading.program for trial in trials if not trial.reading.left_out}
    trials = [_excused(trial, trials, scene) for trial in trials]
    untried = _IF_UNTRIED * max(1 - sum(trial.reading.chance for trial in trials), 0)
    total = untried + sum(trial.weight for trial in trials)
    if not trials:
        return _refusing(refused, UNCLEAR)
    camps = ([other for other in trials if _agree(trial, other, scene)] for trial in trials)
    camp, content = max(
        (
            (camp, [one for one in trials if one not in camp and _does_for(camp[0], one)])
            for camp in camps
        ),
        key=lambda pair: sum(trial.weight for some in pair for trial in some),
    )
    best = max(camp, key=lambda trial: trial.weight * trial.decision.goal.confidence)
    # Of a move and a small move, the small one is the safer, and "a bit more" can follow it.
    smaller = (one for one in camp if _is_small(one) and _gist(one) == _gist(best))
    best = best if _is_small(best) else next(smaller, best)
    decision, plan = best.decision, best.decision.plan
    share = sum(trial.weight * trial.fit for trial in camp + content) / total
    witnesses = [trial for trial in camp if trial.reading.program in whole] or [best]
    confidence = share**_SHARPNESS * max(map(_own_confidence, witnesses))
    if decision.resumes and confidence < least:
        return _refusing(refused, UNCLEAR)
    if not plan.is_met and not (decision.offer and (confidence < least or best.reading.left_out)):
        return decision
    if word := best.reading.left_out:
        return _refusing(refused, f'It is unclear what "{word}" is for. Say it another way.')
    doubts = "".join(_doubts(best.reading.program, scene)) if least and plan.moves else ""
    if confidence >= least and not doubts:
        moves = tuple(replace(move, confidence=confidence) for move in plan.moves)
        return replace(decision, plan=replace(plan, moves=moves))
    if confidence < _WORTH_ASKING or not plan.ok:
        return _refusing(refused, UNCLEAR)
    meant = plan.message if _tells_all(plan, scene) else in_english(best.reading.program)
    asked = _refusing(refused, f'{doubts}Do you mean: {meant}? Say "yes", or say it another way.')
    return replace(asked, reading=best.reading, reads_back=True)


def _doubts(program: Term, scene: Scene) -> Iterator[str]:
    """Of the colours that the order depends on."""
    names = {word for one in program.walk() for word in one.words}
    sorts = any(one.symbol in ("per_colour", "rainbow", "matching") for one in program.walk())
    for block in scene.blocks:
        colours = block.label, *block.maybe
        if block.maybe and (sorts or any(name.startswith(colours) for name in names)):
            yield f"Block {block.id} may be {' or '.join(colours)}. "


def _does_for(narrow: Trial, wide: Trial) -> bool:
    """Whether one only settles what the other leaves open, and so does what both ask."""
    steps = narrow.reading.program.parts, wide.reading.program.parts
    return (
        narrow.decision.plan.ok
        and wide.decision.plan.ok
        and len(steps[0]) == len(steps[1])
        and all(theirs in _widened(ours) for ours, theirs in zip(*steps, strict=True))
    )


def _widened(step: Term) -> list[Term]:
    """A list of blocks has an order of its own, so it leaves none open."""
    halves = (Term("half", part.parts) if part.symbol == "edge" else part for part in step.parts)
    ways = [step, Term(step.symbol, tuple(halves))]
    return ways if step.all(SET)[1:] else ways + [one.without(*_ARRANGING) for one in ways]


def _excused(trial: Trial, trials: Sequence[Trial], scene: Scene) -> Trial:
    """A word makes no difference if a reading that accounts for it leaves the same table."""
    if not trial.reading.left_out or not trial.decision.plan.ok:
        return trial
    is_excused = any(not one.reading.left_out and _agree(trial, one, scene) for one in trials)
    return replace(trial, reading=replace(trial.reading, left_out="")) if is_excused else trial


def _tells_all(plan: Plan, scene: Scene) -> bool:
    """Whether its message says which blocks move, and is short enough to check."""
    names = [block.name for block in scene.blocks]
    moved = (block for move in plan.moves if (block := scene.block(move.block)))
    return 0 < len(plan.moves) < 3 and all(names.count(block.name) == 1 for block in moved)


def _own_confidence(trial: Trial) -> float:
    least = min((move.confidence for move in trial.decision.plan.moves), default=1.0)
    is_one_of_several = trial.is_described and len(trial.reading.program.parts) > 1
    return least * (_IF_ONE_OF_SEVERAL if is_one_of_several else 1)


def _refusing(decision: Decision, why: str) -> Decision:
    return replace(decision, plan=decision.plan.refused(Refusal(Status.NOT_UNDERSTOOD, why)))


def _agree(a: Trial, b: Trial, scene: Scene) -> bool:
    """Whether they leave the same table, where blocks of one name may stand in for each other."""
    ours, theirs = a.decision.plan, b.decision.plan
    if a is b or not (ours.is_met or theirs.is_met):
        return a.decision.resumes == b.decision.resumes
    if (ours.status, ours.about, bool(ours.moves)) != (
        theirs.status,
        theirs.about,
        bool(theirs.moves),
    ):
        return False
    if _gist(a) == _gist(b):
        return True
    near, turned = _SAME_DESCRIBED_POSE if a.is_described or b.is_described else _SAME_POSE
    left = _ends(theirs, scene)
    for label, size, move in _ends(ours, scene):
        same = (
            end
            for end in left
            if end[0] == label
            and math.dist(end[2].to, move.to) < near * size
            and abs(least_turn(end[2].yaw - move.yaw, move.period)) < turned
        )
        if not (found := next(same, None)):
            return False
        left.remove(found)
    return not left


def _is_small(trial: Trial) -> bool:
    terms = trial.reading.program.walk()
    return not trial.reading.left_out and any(one.symbol == "little" for one in terms)


def _gist(trial: Trial) -> list[tuple[object, ...]]:
    """Whether a "nudge" is a move or a small move, either will do."""
    terms = (one.without("little") if one.parts else one for one in trial.reading.program.walk())
    return [(t.symbol, t.words, t.value, len(t.parts)) for t in terms if t.symbol != "little"]


def _ends(plan: Plan, scene: Scene) -> list[tuple[int | str, float, Move]]:
    """What tells each moved block from the others, its size, and its last move."""
    ends: list[tuple[int | str, float, Move]] = []
    for move in {move.block: move for move in plan.moves}.values():
        block = scene.block(move.block)
        name = block.label if block and scene.is_spare(block) else move.block
        is_put_away = scene.supply is not None and bool(scene.supply.holds(move.to))
        ends.append((name, math.inf if is_put_away or not block else block.size, move))
    return ends
