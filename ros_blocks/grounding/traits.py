"""Keeps the piles that have a trait, or that are at a place now."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.descriptions import is_plural, means_several, number_in
from ros_blocks.grounding.piles import along, blocks_of, centre_of, distance, way_of
from ros_blocks.grounding.scope import Scope
from ros_blocks.language.signatures import SET
from ros_blocks.language.terms import Term
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile

_CORNERS = tuple(itertools.product(("back", "front"), ("left", "right")))
# In block lengths: a structure that reaches farther than this is no longer all in a corner.
_A_CORNER = 3.2


@dataclass(frozen=True)
class Traits:
    """For one description, whose number decides how far some traits reach."""

    resolver: Scope
    description: Term

    def having(self, piles: list[Pile], trait: Term) -> list[Pile]:
        if trait.symbol == "alone":
            return self._alone(piles)
        if has_it := self._of_itself(trait):
            return list(filter(has_it, piles))
        if trait.symbol == "between":
            return self._between(piles, trait)
        if not trait.has(SET):
            return self._in_a_region(piles, trait)
        marks = self.resolver.wholes(trait) if trait.symbol == "in" else self.resolver.marks(trait)
        if trait.symbol == "not":
            barred = set(blocks_of(marks))
            return [pile for pile in piles if barred.isdisjoint(pile)]
        if trait.symbol == "side" and self._are_one_landmark(marks):
            marks = [choose.as_pile(blocks_of(marks))]
        return _union(self._related(piles, trait, mark) for mark in marks)

    def _of_itself(self, trait: Term) -> Callable[[Pile], bool] | None:
        supports, value = self.resolver.supports, next((part.value for part in trait.parts), 0.0)
        tests: dict[str, Callable[[Pile], bool]] = {
            "free": lambda pile: not supports.is_covered(pile[-1]),
            "ground": lambda pile: not supports.beneath(pile[0]),
            "table": lambda pile: not supports.beneath(pile[0]),
            "high": lambda pile: self._height(pile) == value,
            "level": lambda pile: choose.level_of(pile[0]) + 1 == value,
            "sized": lambda pile: abs(pile[-1].size - value) < 0.12 * value,
        }
        return tests.get(trait.symbol)

    def _height(self, pile: Pile) -> int:
        is_wide = self.description.has("structure")
        return max(map(len, choose.columns(pile))) if is_wide else len(pile)

    def _alone(self, piles: list[Pile]) -> list[Pile]:
        """Best is to touch nothing. "The lone block" keeps that name as others are put by it."""
        resolver = self.resolver
        unpiled = [pile for pile in piles if resolver.supports.is_alone(pile[-1])]
        if means_several(self.description) and not resolver.spares:
            return unpiled
        old = [block for block in resolver.blocks if block.id not in resolver.mentions.new]
        for blocks in [old, resolver.blocks] if resolver.spares else [resolver.blocks]:
            apart = set(map(frozenset, choose.structures(blocks)))
            if lone := [pile for pile in piles if frozenset(pile) in apart]:
                return lone
        return unpiled

    def _in_a_region(self, piles: list[Pile], region: Term) -> list[Pile]:
        ways = choose.on_a_map(part.symbol for part in region.parts)
        if not piles:
            return []
        if region.has("top", "bottom") and choose.by_height(piles)[1:] and _are_together(piles):
            return self._of_an_upright(piles, region)
        match region.symbol:
            case "half":
                return self._in_a_half(piles, ways)
            case "corner" if number_in(self.description):
                return self._with_the_rest(self._at_the_rim(piles, _CORNERS), piles)
            case "corners" if _are_together(piles):
                return _union(choose.by_way(piles, corner)[0] for corner in _CORNERS)
            case "corner" | "corners":
                return self._at_the_rim(piles, _CORNERS)
            case "edge":
                outermost = self._at_the_rim(piles, [ways])
                return self._with_the_rest(outermost, piles) if ways[1:] else outermost
            case "centre":
                return self._at_the_centre(piles)
        return []

    def _of_an_upright(self, piles: list[Pile], region: Term) -> list[Pile]:
        """The top edge, corner or half of a wall."""
        ranks = choose.by_height(piles)[:: 1 if region.has("top") else -1]
        piles = _union(ranks[: len(ranks) // 2]) if region.symbol == "half" else ranks[0]
        level = region.without("top", "bottom")
        return self._in_a_region(piles, level) if level.parts else piles

    def _at_the_centre(self, piles: list[Pile]) -> list[Pile]:
        """Of the table or, for a builder with nothing there, of what they make together."""
        nearest = choose.by_nearness(piles, 0)[0]
        is_off = abs(centre_of(nearest[0])) > nearest[0][0].size / 2
        if self.resolver.spares and is_off and _are_together(piles):
            return choose.by_middle(piles)[0]
        return nearest

    def _in_a_half(self, piles: list[Pile], ways: Sequence[str]) -> list[Pile]:
        """Of the table or, for a builder with nothing there, of what they make together."""

        def beyond(middle: complex) -> list[Pile]:
            return [
                pile
                for pile in piles
                if all(along(centre_of(pile) - middle, way_of([way])) > 1e-6 for way in ways)
            ]

        if not self.resolver.spares:
            return beyond(0)
        return beyond(0) or beyond(centre_of(blocks_of(piles)))

    def _at_the_rim(self, piles: list[Pile], rims: Sequence[Sequence[str]]) -> list[Pile]:
        """Of the table or, if none is near that, of what they make together."""
        outermost = [(way_of(ways), choose.by_way(piles, ways)[0]) for ways in rims]
        near = _union([p for p in some if self._is_near_the_rim(p, way)] for way, some in outermost)
        if near or not _are_together(piles):
            return near
        return _union(some for _, some in outermost)

    def _is_near_the_rim(self, pile: Pile, way: complex) -> bool:
        depth, width = self.resolver.extent
        rim = complex(depth * way.real, width * way.imag) / 2
        return along(centre_of(pile), way) > 0.5 * along(rim, way)

    def _with_the_rest(self, cornered: list[Pile], piles: list[Pile]) -> list[Pile]:
        """ "The blocks in the corner" are all of the small structure that stands there."""
        if not means_several(self.description) or number_in(self.description) == len(cornered):
            return cornered
        taken = set(blocks_of(cornered))
        for whole in choose.structures(blocks_of(piles)):
            tip = [block for block in whole if block in taken]
            is_a_tip = len(choose.columns(tip)) == 1
            if is_a_tip and all(distance([b], tip) < _A_CORNER * b.size for b in whole):
                taken.update(whole)
        return [pile for pile in piles if taken.issuperset(pile)]

    def _between(self, piles: list[Pile], trait: Term) -> list[Pile]:
        if any(one.has("other") for one in trait.parts):
            return choose.by_middle(piles)[0] if len(piles) == 3 else piles
        named = blocks_of(self.resolver.marks(trait))
        if len(named) == 2 and len(choose.columns(named)) == 1:
            lower, upper = choose.as_pile(named)
            return [pile for pile in self._over(piles, [lower]) if pile[-1].top < upper.top]
        ends = [self._places_of(one) for one in trait.parts]
        if len(ends) == 2:
            pairs = list(itertools.product(*ends))
        else:
            pairs = list(itertools.combinations(itertools.chain(*ends), 2))
        # Many ends span so many lines that only what is right on one counts.
        slack = 1.02 if pairs[1:] and self.resolver.spares else 1.15
        return [pile for pile in piles if any(_is_between(pile, a, b, slack) for a, b in pairs)]

    def _places_of(self, description: Term) -> list[complex]:
        marks = self.resolver.marks(Term("between", (description,)))
        return [centre_of(column) for column in choose.columns(blocks_of(marks))]

    def _are_one_landmark(self, marks: list[Pile]) -> bool:
        return bool(self.resolver.spares) and len(choose.structures(blocks_of(marks))) == 1

    def _related(self, piles: list[Pile], trait: Term, mark: Pile) -> list[Pile]:
        top, beneath = mark[-1], self.resolver.supports.beneath
        match trait.symbol:
            case "with":
                holding = [pile for pile in piles if any(top in (b, *beneath(b)) for b in pile)]
                return holding or [pile for pile in piles if pile[-1] in beneath(top)]
            case "in":
                return [pile for pile in piles if pile[-1] in mark]
            case "like":
                return [pile for pile in piles if pile[-1].label == top.label]
            case "on" | "across":
                return self._on(piles, mark)
            case "over" | "above":
                return self._over(piles, mark[:1])
            case "under" | "below":
                return self._under(piles, mark)
            case "ends":
                own = [pile for pile in piles if pile[-1] in mark]
                return choose.by_nearness(own, centre_of(mark), 0.3)[-1] if own else []
        others = [pile for pile in piles if distance(pile[-1:], mark) > top.size / 2]
        if trait.symbol in ("far", "away"):
            return next(reversed(choose.by_nearness(others, centre_of(mark))), [])
        if trait.symbol == "side":
            return self._to_the_side(others, way_of(part.symbol for part in trait.parts), mark)
        return self._nearest(others, mark)

    def _on(self, piles: list[Pile], mark: Pile) -> list[Pile]:
        """ "The two blocks on it" may be a stack. What is on a tower may be its own top."""
        tops, beneath = choose.tops(mark), self.resolver.supports.beneath
        on_it = [p for p in piles if any(top in (*beneath(p[0]), *p[:-1]) for top in tops)]
        if self._wants_more_than(on_it):
            on_it = _union([on_it, self._over(piles, tops)])
        return on_it or [pile for pile in piles if mark[1:] and pile[-1] == mark[-1]]

    def _under(self, piles: list[Pile], mark: Pile) -> list[Pile]:
        base = mark[0]
        under = [pile for pile in piles if pile[-1] in self.resolver.supports.beneath(base)]
        if not self._wants_more_than(under):
            return under
        lower = [pile for pile in piles if pile[-1].top < base.position[2]]
        return _union([under, [pile for pile in lower if distance(pile, [base]) < base.size / 2]])

    def _wants_more_than(self, piles: list[Pile]) -> bool:
        if number := number_in(self.description):
            return len(piles) < number
        return bool(self.resolver.spares) and is_plural(self.description)

    def _over(self, piles: list[Pile], bases: Sequence[Block]) -> list[Pile]:
        reached = list(bases)
        for block in reached:
            reached += [one for one in self.resolver.supports.above(block) if one not in reached]
        return [pile for pile in piles if pile[-1] in reached[len(bases) :]]

    def _to_the_side(self, piles: list[Pile], way: complex, mark: Pile) -> list[Pile]:
        steps = {pile: (centre_of(pile) - centre_of(mark)) * way.conjugate() for pile in piles}
        that_side = [pile for pile in piles if steps[pile].real > mark[-1].size / 2]
        in_line = [pile for pile in that_side if abs(steps[pile].imag) < 0.5 * steps[pile].real]
        if number := number_in(self.description):
            return self._nearest(in_line if len(in_line) >= number else that_side, mark)
        if is_plural(self.description):
            return that_side
        return self._nearest(in_line, mark) or that_side

    def _nearest(self, piles: list[Pile], mark: Pile) -> list[Pile]:
        """Those about as near as the nearest, or as the last of the number that is said."""
        distances = sorted(distance(pile, mark) for pile in piles)
        reach = max(distances[: int(number_in(self.description)) or 1], default=0)
        return [
            pile for pile in piles if distance(pile, mark) < 1.15 * reach + 0.15 * mark[-1].size
        ]


def _union(lists: Iterable[list[Pile]]) -> list[Pile]:
    return list(dict.fromkeys(itertools.chain.from_iterable(lists)))


def _are_together(piles: list[Pile]) -> bool:
    return len(piles) > 1 == len(choose.structures(blocks_of(piles)))


def _is_between(pile: Pile, a: complex, b: complex, slack: float) -> bool:
    spans = abs(centre_of(pile) - a), abs(centre_of(pile) - b)
    return sum(spans) < slack * abs(a - b) and min(spans) > pile[-1].size / 2
