"""Finds what a description fits: by name, then by its traits and landmarks, then by rank."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.piles import WAYS, Ranks, along, blocks_of, centre_of, way_of, xy
from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.language.english import in_english
from ros_blocks.language.signatures import NAME, NUMBER, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile, SupportGraph

BY_ID = "id"
"""A part that no parser writes: the description is of the block whose id is its value."""
_SIZES, _HEIGHTS = {"large", "small", "medium"}, {"top", "bottom", "tall", "short"}
_UPWARDS = {"large", "top", "tall"}
# Among blocks that are all level, the top is the far side.
_AS_ON_A_MAP = {"top": "back", "bottom": "front"}


@dataclass
class Mentions:
    """What the steps so far have done."""

    placed: Sequence[int] = ()
    """By the last step; or removed by it."""
    anchors: Sequence[int] = ()
    new: set[int] = field(default_factory=set)
    """Placed by any step of this order."""
    gone: list[Block] = field(default_factory=list)
    """Removed by this order, as they stood."""


def set_of(block: Block) -> Term:
    return Term(SET, (Term(BY_ID, value=block.id),))


def is_plural(description: Term) -> bool:
    return description.has("all", "each", "them", "some", "outer")


@dataclass(frozen=True)
class Resolver:
    """`blocks` are those in play, and `extent` is the workspace's."""

    selector: ObjectSelector
    blocks: Sequence[Block]
    spares: Sequence[Block] = ()
    extent: tuple[float, float] = (1.0, 1.0)
    mentions: Mentions = field(default_factory=Mentions)

    @cached_property
    def supports(self) -> SupportGraph:
        return SupportGraph(self.blocks)

    def by_ids(self, ids: Collection[int]) -> list[Block]:
        known = {block.id: block for block in (*self.spares, *self.mentions.gone, *self.blocks)}
        return [known[one] for one in ids if one in known]

    def fitting(self, description: Term, among: Sequence[Pile] | None = None) -> list[Pile]:
        """All that the words leave open, before "the other" is heeded."""
        piles = self._named(description, among)
        for trait in description.all("trait", "place"):
            piles = self._having(piles, trait)
        if description.has("row") and not is_plural(description) and piles:
            longest = max(map(len, piles))
            piles = self._best(piles, description)
            return [pile for pile in piles if len(pile) == longest] or piles
        whole = description.one("in")
        if whole and (whole.parts[1:] or is_plural(whole.parts[0])):
            # "The top of each tower" is ranked within each.
            parts = ([p for p in piles if p[-1] in mark] for mark in self._wholes(whole))
            return [pile for some in parts for pile in self._best(some, description)]
        return self._best(piles, description)

    def _named(self, description: Term, among: Sequence[Pile] | None) -> list[Pile]:
        blocks = blocks_of(among) if among is not None else self._referred_to(description)
        pool, names = blocks, description.all(NAME)
        for name in names:
            # Against all that is in view, lest "red" be taken for the nearest colour that is left.
            seen = [*self.blocks, *self.spares, *self.mentions.gone]
            named = {block.id for block in self.selector.named(name.words, seen)}
            blocks = [block for block in blocks if block.id in named]
        if among is not None:
            return [pile for pile in among if any(block in blocks for block in pile)]
        if description.has("tower"):
            own = [pile for pile in choose.columns(blocks) if pile[1:]]
            towers = self.supports.towers if pool is self.blocks else []
            holding = [tower for tower in towers if any(block in blocks for block in tower)]
            return (own or holding if names else holding or own) or self._as_one(blocks, names)
        if description.has("row"):
            return choose.rows(blocks)
        if description.has("structure"):
            piles = choose.structures(blocks)
            return [pile for pile in piles if pile[1:] or is_plural(description)] or piles
        if description.has("it") and not description.has(NAME) and not is_plural(description):
            is_ranked = description.all("ranking", "way", "nth")
            return [choose.as_pile(blocks)] if blocks and not is_ranked else [(b,) for b in blocks]
        return [(block,) for block in blocks]

    def _as_one(self, blocks: Sequence[Block], names: Sequence[Term]) -> list[Pile]:
        """Builders call a line on the table a column too, and one block a stack."""
        return choose.structures(blocks) if names and self.spares else []

    def _referred_to(self, description: Term) -> Sequence[Block]:
        mentions = self.mentions
        if description.has(BY_ID):
            return self.by_ids([int(description.parts[0].value)])
        if description.has("it") or (description.has("them") and mentions.placed[1:]):
            return self.by_ids(mentions.placed)
        if description.has("them") and mentions.anchors:
            return self.by_ids([*mentions.placed, *mentions.anchors])
        if description.has("gone", "spare"):
            return mentions.gone if description.has("gone") else self.spares
        if description.has("new"):
            return self.by_ids(mentions.new or mentions.placed)
        if description.has("old"):
            return [block for block in self.blocks if block.id not in mentions.new]
        return self.blocks

    def _marks(self, trait: Term) -> list[Pile]:
        """A landmark that fits several things leaves open whatever any of them would."""
        marks = []
        for description in trait.all(SET):
            fitting = self.fitting(description)
            if not fitting and not is_plural(description):
                message = f'Nothing in view fits "{in_english(description)}".'
                raise Refusal(Status.NOT_FOUND, message)
            marks += fitting
        return marks

    def _wholes(self, trait: Term) -> list[Pile]:
        """A single block stands for its tower."""
        towers = self.supports.towers
        return [
            next((tower for tower in towers if mark[0] in tower and not mark[1:]), mark)
            for mark in self._marks(trait)
        ]

    def _having(self, piles: list[Pile], trait: Term) -> list[Pile]:
        symbol, supports = trait.symbol, self.supports
        value = next((part.value for part in trait.parts), 0.0)
        of_itself = {
            "alone": lambda pile: supports.is_alone(pile[-1]),
            "free": lambda pile: not supports.is_covered(pile[-1]),
            "ground": lambda pile: not supports.beneath(pile[0]),
            "table": lambda pile: not supports.beneath(pile[0]),
            "high": lambda pile: len(pile) == value,
            "level": lambda pile: round(pile[0].top / pile[0].size) == value,
            "sized": lambda pile: abs(pile[-1].size - value) < 0.12 * value,
        }
        if symbol in of_itself:
            return list(filter(of_itself[symbol], piles))
        if symbol == "between":
            if any(one.has("other") for one in trait.parts):
                return choose.by_middle(piles)[0] if len(piles) == 3 else piles
            return _between(piles, self._marks(trait))
        if not trait.has(SET):
            return self._in_a_region(piles, trait)
        marks = self._wholes(trait) if symbol == "in" else self._marks(trait)
        if symbol == "not":
            barred = blocks_of(marks)
            return [pile for pile in piles if not any(block in barred for block in pile)]
        return list(dict.fromkeys(p for mark in marks for p in self._related(piles, trait, mark)))

    def _in_a_region(self, piles: list[Pile], region: Term) -> list[Pile]:
        ways = [part.symbol for part in region.parts]
        if region.symbol == "half":
            return [p for p in piles if all(along(centre_of(p), way_of([w])) > 0 for w in ways)]
        if region.symbol in ("corner", "corners"):
            corners = [(a, b) for a in ("back", "front") for b in ("left", "right")]
            found = (self._at_the_rim(piles, corner) for corner in corners)
            return list(dict.fromkeys(pile for some in found for pile in some))
        if region.symbol == "edge":
            return self._at_the_rim(piles, ways)
        return choose.by_nearness(piles, 0)[0] if piles and region.symbol == "centre" else []

    def _at_the_rim(self, piles: list[Pile], ways: Sequence[str]) -> list[Pile]:
        """Of the table or, if none is near that, of what they make together."""
        way, (depth, width) = way_of(ways), self.extent
        rim = along(complex(depth * way.real, width * way.imag) / 2, way)
        best = next(iter(choose.by_way(piles, ways)), [])
        are_together = len(choose.structures(blocks_of(piles))) == 1 < len(piles)
        return [pile for pile in best if are_together or along(centre_of(pile), way) > 0.5 * rim]

    def _related(self, piles: list[Pile], trait: Term, mark: Pile) -> list[Pile]:
        top, beneath = mark[-1], self.supports.beneath
        match trait.symbol:
            case "with":
                return [pile for pile in piles if any(top in (b, *beneath(b)) for b in pile)] or [
                    pile for pile in piles if pile[-1] in beneath(top)
                ]
            case "in":
                return [pile for pile in piles if pile[-1] in mark]
            case "like":
                return [pile for pile in piles if pile[-1].label == top.label]
            case "on" | "across":
                on_it = [pile for pile in piles if top in (*beneath(pile[0]), *pile[:-1])]
                return on_it or [pile for pile in piles if mark[1:] and pile[-1] == top]
            case "over" | "above":
                over = list(mark[:1])
                for block in over:
                    over += [one for one in self.supports.above(block) if one not in over]
                return [pile for pile in piles if pile[-1] in over[1:]]
            case "under" | "below":
                return [pile for pile in piles if pile[-1] in beneath(mark[0])]
        others = [
            pile for pile in piles if min(abs(xy(pile[-1]) - xy(b)) for b in mark) > top.size / 2
        ]
        if trait.symbol in ("far", "away"):
            return next(iter(choose.by_nearness(others, centre_of(mark))[::-1]), [])
        if trait.symbol == "side":
            return _to_the_side(others, way_of(part.symbol for part in trait.parts), mark)
        if trait.symbol == "ends":
            own = [pile for pile in piles if pile[-1] in mark]
            return choose.by_nearness(own, centre_of(mark), 0.3)[-1] if own else []
        return _nearest(others, mark)

    def _best(self, piles: list[Pile], description: Term) -> list[Pile]:
        """Each ranking keeps its first rank, but the last, along which numbers count."""
        ranks = self._ranks(piles, description) if piles else []
        ordinal, number = description.one("nth"), description.one(NUMBER)
        taken: list[Pile] = []
        for rank in ranks:
            taken += rank
            if ordinal and 0 < ordinal.parts[0].value <= len(taken):
                return rank
            if not ordinal and len(taken) >= (number.value if number else 1):
                break
        return [] if ordinal else taken

    def _ranks(self, piles: list[Pile], description: Term) -> Ranks:
        said = {part.symbol for part in description.parts}
        sizes, heights, ways = said & _SIZES, said & _HEIGHTS, said & WAYS.keys()
        if not description.has("tower") and heights & {"tall", "short"}:
            if len(choose.by_size(piles)) > 1 and len(choose.by_height(piles)) == 1:
                sizes, heights = heights, set()
        elif heights & _AS_ON_A_MAP.keys() and len(choose.by_height(piles)) == 1:
            is_flat = piles[0][-1].bottom < piles[0][-1].size / 2 and not is_plural(description)
            ways |= {_AS_ON_A_MAP[one] for one in heights & _AS_ON_A_MAP.keys() if is_flat}
            heights = set()
        ranks = self._by_size(piles, sizes, description) if sizes else [piles]
        # "The top left one" is the top of what stands on the left.
        if ways and ranks:
            ranks = choose.by_way(ranks[0], ways)
        for trait in description.all("nearest", "farthest") if ranks else ():
            marks = blocks_of(self._marks(trait))
            others = [pile for pile in ranks[0] if pile[-1] not in marks]
            ranks = choose.by_nearness(others, centre_of(marks), 0.3) if marks else []
            ranks = ranks[:: 1 if trait.symbol == "nearest" else -1]
        if said & {"middle", "outer"} and ranks:
            ranks = choose.by_middle(ranks[0])[:: 1 if "middle" in said else -1]
        if heights and ranks:
            ranks = _in_order(choose.by_height(ranks[0]), heights)
        if "final" in said and len(ranks) == 1:
            return choose.by_spread(ranks[0])[::-1]
        return ranks[::-1] if {"final", "nth"} <= said else ranks

    def _by_size(self, piles: list[Pile], sizes: set[str], description: Term) -> Ranks:
        ranks = _in_order(choose.by_size(piles), sizes)
        everything = _in_order(choose.by_size([(block,) for block in self.blocks]), sizes)
        # The only red block is not "the small red one" if it is among the largest in view.
        is_the_opposite = len(ranks) == 1 and len(everything) > 1 and piles[0] in everything[-1]
        if description.has(NAME) and is_the_opposite:
            return []
        if "medium" in sizes and len(ranks) > 1:
            return [[pile for rank in ranks[1:-1] or ranks for pile in rank]]
        return ranks


def _in_order(ranks: Ranks, said: set[str]) -> Ranks:
    return ranks if _UPWARDS & said else ranks[::-1]


def _distance(pile: Pile, mark: Pile) -> float:
    return min(abs(xy(a) - xy(b)) for a in pile for b in mark)


def _nearest(piles: list[Pile], mark: Pile) -> list[Pile]:
    """Those about as near as the nearest."""
    least = min((_distance(pile, mark) for pile in piles), default=0)
    return [pile for pile in piles if _distance(pile, mark) < 1.15 * least + 0.15 * mark[-1].size]


def _to_the_side(piles: list[Pile], way: complex, mark: Pile) -> list[Pile]:
    steps = {pile: (centre_of(pile) - centre_of(mark)) * way.conjugate() for pile in piles}
    that_side = [pile for pile in piles if steps[pile].real > mark[-1].size / 2]
    in_line = [pile for pile in that_side if abs(steps[pile].imag) < 0.5 * steps[pile].real]
    return _nearest(in_line, mark) or that_side


def _between(piles: list[Pile], ends: Sequence[Pile]) -> list[Pile]:
    places = [centre_of(column) for column in choose.columns([end[-1] for end in ends])]
    if len(places) != 2:
        return []
    a, b = places
    spans = {pile: (abs(centre_of(pile) - a), abs(centre_of(pile) - b)) for pile in piles}
    return [
        pile
        for pile in piles
        if sum(spans[pile]) < 1.15 * abs(a - b) and min(spans[pile]) > pile[-1].size / 2
    ]
