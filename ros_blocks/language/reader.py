"""Reads a message into steps, in the order in which they are to be done."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ros_blocks.inference.runtime import Network, softmax
from ros_blocks.inference.tokens import Vocabulary
from ros_blocks.io.settings import Settings
from ros_blocks.language.descriptions import WordChances, gather, meanings_of
from ros_blocks.language.hints import CONTINUES_A_NAME, STARTS_A_NAME, hints_for
from ros_blocks.language.labels import Action, Link, Meaning, Relation, Role, Use
from ros_blocks.language.program import Chances, Measure, Program, Step
from ros_blocks.language.quantities import Unit, find_quantities

# Chances: of each side where the words give none, and from which other evidence may tip a doubt.
_SPREAD, _LEANING = 0.1, 0.3
# How much a new subject raises the odds of a new step, and the most loose words in a bare step.
_ODDS, _BARE = 12, 6


class Reader:
    def __init__(self, settings: Settings) -> None:
        definition = "ros_blocks.inference.networks.understanding:Understanding"
        self.network = Network(definition, "understanding", settings, settings.language_base)

    def encode(self, words: Sequence[str], hints: np.ndarray) -> tuple[np.ndarray, WordChances]:
        """The words' states, and what the word heads make of them."""
        spelt = *self.network.pieces.arrays([words]), *Vocabulary(()).arrays([words])
        states, *chances = self.network.run("read", hints[None], *spelt)
        return states, dict(zip(("link", "meaning", "role", "start", "use"), chances, strict=True))

    def read(self, words: Sequence[str], labels: Sequence[str]) -> Program:
        """`labels` are the names of the blocks in view."""
        hints = hints_for(words, labels)
        states, chances = self.encode(words, hints)
        meanings = meanings_of(words, chances, _name_spans(hints))
        links, sure_of_links = _links(
            chances["link"], meanings, _new_subjects(words, meanings, chances)
        )
        spans = list(itertools.pairwise([*links, len(words)]))
        inside = np.array([[start <= at < end for at in range(len(words))] for start, end in spans])
        _, actions, _, relations = self.network.run("judge", states, inside)
        actions, relations = softmax(actions), softmax(relations)
        # ALFRED's "put" is our "move", said of things that the scene has no label for.
        actions[:, Action.MOVE] += actions[:, Action.PUT]
        actions[:, Action.PUT] = 0
        _pool_sides(relations)
        measures = _measures(words, meanings, chances)
        steps: list[Step] = []
        for (start, end), action, relation in zip(spans, actions, relations, strict=True):
            own = tuple(measure for measure in measures if start < measure.quantity.end <= end)
            descriptions, chance = gather(words, meanings, chances, range(start, end), own)
            # A tower of one block on another is a move.
            roles = sorted(description.role for description in descriptions)
            if roles == [Role.MOVED, Role.ANCHOR] and relation.argmax() == Relation.ON:
                action[Action.MOVE] += action[Action.TOWER]
                action[Action.TOWER] = 0
            # The corpus's "between" is often off the middle. A bare one is the middle.
            loose = sum(
                word.isalpha() and word != "the" and meanings[place] is Meaning.NONE
                for place, word in enumerate(words[start:end], start)
            )
            if relation[Relation.BETWEEN] > _LEANING and loose <= _BARE:
                relation[Relation.BETWEEN] += relation[Relation.DESCRIBED]
                relation[Relation.DESCRIBED] = 0
            step = Step(
                Action(int(action.argmax())),
                Relation(int(relation.argmax())),
                tuple(words[start:end]),
                start,
                descriptions,
                own,
                Chances(float(action.max()) * sure_of_links, float(relation.max()), chance),
                said_late=links[start] is Link.EARLIER,
            )
            steps.append(step)
        return tuple(_in_order(steps))


def _pool_sides(relations: np.ndarray) -> None:
    """The corpus's "next to" always had a side, so its chance is spread over left and right."""
    sides = [Relation.LEFT, Relation.RIGHT, Relation.BESIDE]
    for relation in relations:
        if relation[sides].min() > _SPREAD:
            relation[sides] = 0, 0, relation[sides].sum()


def _new_subjects(
    words: Sequence[str], meanings: Sequence[Meaning], chances: WordChances
) -> set[int]:
    """Where another block is named as the moved one, just after an anchor."""
    places, moved, last = set(), set[str](), None
    for place, role in enumerate(chances["role"].argmax(1)):
        if meanings[place] is Meaning.NAME:
            if role == Role.MOVED and last == Role.ANCHOR and moved and words[place] not in moved:
                places.add(place)
            moved, last = moved | {words[place]} if role == Role.MOVED else moved, role
    return places


def _in_order(steps: list[Step]) -> list[Step]:
    late = [row for row, step in enumerate(steps) if step.said_late]
    for row in late:
        steps[row - 1], steps[row] = steps[row], steps[row - 1]
    # In "C, but first A and then B", it is open whether B or C comes second.
    if late and late != [len(steps) - 1]:
        return [replace(step, chances=replace(step.chances, action=0)) for step in steps]
    return steps


def _name_spans(hints: np.ndarray) -> list[tuple[int, int]]:
    goes_on = [*hints[:, CONTINUES_A_NAME], 0]
    starts = np.flatnonzero(hints[:, STARTS_A_NAME]).tolist()
    return [(start, goes_on.index(0, start + 1)) for start in starts]


def _links(
    chances: np.ndarray, meanings: Sequence[Meaning], new_subjects: set[int]
) -> tuple[dict[int, Link], float]:
    """Where steps start, and the chance of the least sure decision.

    Which word of "and then" starts the step does not matter, so the words from one described
    block to the next are judged together.
    """
    links, least = {0: Link.THEN}, 1.0
    telling = [place + 1 for place, meaning in enumerate(meanings) if meaning is not Meaning.NONE]
    for start, end in itertools.pairwise(sorted({1, *telling, len(meanings)})):
        starting = chances[start:end, 1:].sum(1)
        by_kind = chances[start:end, 1:].sum(0)
        chance = min(starting.sum(), 1)
        # The corpus takes any long sentence for one move, which makes the network slow to part one.
        if end - 1 in new_subjects and chance > _LEANING:
            chance = _ODDS * chance / (_ODDS * chance + 1 - chance)
        if chance < 0.5:
            least = min(least, 1 - chance)
            continue
        least = min(least, chance, by_kind.max() / by_kind.sum())
        for place in sorted({int(starting.argmax()), *np.flatnonzero(starting > 0.5).tolist()}):
            if start + place - 1 not in links or start + place == 1:
                links[start + place] = Link(1 + by_kind.argmax())
    return links, float(least)


def _measures(
    words: Sequence[str], meanings: Sequence[Meaning], chances: WordChances
) -> list[Measure]:
    measures = []
    for quantity in find_quantities(words):
        uses = chances["use"][quantity.end - 1]
        within = meanings[quantity.start : quantity.end]
        # "The 7 block" is no count of blocks, and "a block called inch" is no length.
        is_name = within[-1] is Meaning.NAME or (
            Meaning.NAME in within and quantity.unit is Unit.BLOCKS
        )
        if not is_name:
            text = " ".join(words[quantity.start : quantity.end])
            measures.append(Measure(quantity, Use(uses.argmax()), text, float(uses.max())))
    return measures
