"""Gathers labelled words into descriptions of blocks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ros_blocks.language.labels import Meaning, Role, Use
from ros_blocks.language.program import Description, Measure
from ros_blocks.language.quantities import number_of
from ros_blocks.language.words import GENERIC_NOUNS

WordChances = Mapping[str, np.ndarray]
"""For each of the network's word heads, (words, classes)."""


@dataclass
class _Group:
    role: Role
    places: list[int] = field(default_factory=list)
    landmarks: list[_Group] = field(default_factory=list)


def meanings_of(
    words: Sequence[str], chances: WordChances, names: Sequence[tuple[int, int]]
) -> list[Meaning]:
    """`names` are the spans that spell a label.

    A label's own word is no qualifier, as "left" is none in a block called "left bracket".
    """
    meanings = [Meaning(row) for row in chances["meaning"].argmax(1)]
    for start, end in names:
        if end - start > 1 and Meaning.NAME in meanings[start:end]:
            meanings[start:end] = [Meaning.NAME] * (end - start)
            for head in ("meaning", "role"):
                surest = start + chances["meaning"][start:end, Meaning.NAME].argmax()
                chances[head][start:end] = chances[head][surest]
            chances["start"][start + 1 : end] = 1, 0
    # "The one" is no number, even where a block is called 1.
    for place, (before, word, after) in enumerate(
        zip(words, words[1:], [*words[2:], ""], strict=False), 1
    ):
        if (
            (before, word) == ("the", "one")
            and after not in GENERIC_NOUNS
            and meanings[place] is Meaning.NAME
        ):
            meanings[place] = Meaning.NOUN
            chances["meaning"][place, Meaning.NOUN] += chances["meaning"][place, Meaning.NAME]
    return meanings


def gather(
    words: Sequence[str],
    meanings: Sequence[Meaning],
    chances: WordChances,
    span: range,
    measures: Sequence[Measure],
) -> tuple[tuple[Description, ...], float]:
    """The descriptions within `span`, and the chance of the least sure thing about them."""
    groups: list[_Group] = []
    doubts = [1.0]
    for place in span:
        # Whether "block" is marked or not changes nothing beside a name.
        of_meaning = chances["meaning"][place]
        idle = meanings[place] in (Meaning.NONE, Meaning.NOUN)
        doubts.append(of_meaning[[Meaning.NONE, Meaning.NOUN]].sum() if idle else of_meaning.max())
        if meanings[place] is not Meaning.NONE:
            doubts.append(_join(groups, place, meanings, chances))
    sizes = [measure for measure in measures if measure.use is Use.SIZE]

    def described(group: _Group) -> Description:
        def having(meaning: Meaning) -> tuple[int, ...]:
            return tuple(place for place in group.places if meanings[place] is meaning)

        def number(meaning: Meaning) -> int | None:
            # 0 is a number that could not be read, which fits no block.
            return next((number_of(words[place]) or 0 for place in having(meaning)), None)

        named = having(Meaning.NAME)
        # In "the block with a 7", the "a" is no letter of a name.
        named = (
            named[1:]
            if named[1:] and words[named[0]] == "a" and words[named[0] - 1] == "with"
            else named
        )
        landmarks = tuple(map(described, group.landmarks))
        first, last = min(group.places), max([*group.places, *(x.last_place for x in landmarks)])
        size = next((m.quantity for m in sizes if first - 1 <= m.quantity.end <= last), None)
        return Description(
            role=group.role,
            text=" ".join(words[size.start if size else first : last + 1]),
            places=tuple(group.places),
            name=tuple(words[place] for place in named),
            name_places=named,
            meanings=frozenset(meanings[place] for place in group.places),
            ordinal=number(Meaning.ORDINAL),
            count=number(Meaning.COUNT),
            size=size.value if size else None,
            landmarks=landmarks,
        )

    return tuple(map(described, _nested(groups))), float(min(doubts))


def _join(
    groups: list[_Group], place: int, meanings: Sequence[Meaning], chances: WordChances
) -> float:
    """Adds a word to its group, and returns the chance that this is right."""
    of_role, starts = chances["role"][place], chances["start"][place, 1]
    role = Role(of_role.argmax())
    if meanings[place] is Meaning.SQUARE:
        groups.append(_Group(Role.REGION, [place]))
        return 1.0
    last = groups[-1] if groups else None
    follows = last is not None and last.places[-1] == place - 1
    if last and follows and meanings[place] is Meaning.NOUN and starts < 0.5:
        last.places.append(place)
        return 1.0
    alike = [group for group in groups if group.role is role]
    if alike and starts < 0.5:
        alike[-1].places.append(place)
    else:
        groups.append(_Group(role, [place]))
    return of_role.max() * (max(starts, 1 - starts) if alike else 1)


def _nested(groups: Sequence[_Group]) -> list[_Group]:
    """Hangs each landmark on what it helps to pick out. One with no such thing stays on top."""
    tops: list[_Group] = []
    owner = before = None
    for row, group in enumerate(groups):
        if group.role is Role.WHOLE and row + 1 < len(groups):
            groups[row + 1].landmarks.append(group)
            group.role = Role.PART_OF
            continue
        if group.role < Role.NEXT_TO or before is None:
            tops.append(group)
        else:
            second_of_two = group.role is before.role is Role.BETWEEN
            owner = owner if second_of_two and owner else before
            owner.landmarks.append(group)
        before = group
    return tops
