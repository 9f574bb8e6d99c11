"""The blocks that a step builds with, in the order in which they fill its cells."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import dataclass, replace

from ros_blocks.grounding.descriptions import is_plural
from ros_blocks.grounding.referents import Referents, count_of, is_indefinite, too_few
from ros_blocks.language.signatures import NAME, NUMBER, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block

ORDERS = ("largest_first", "smallest_first", "ascending", "descending", "rainbow")
_RAINBOW = "red orange yellow green cyan blue indigo violet purple pink".split()
_ANY = Term(SET, (Term("some"),))


@dataclass(frozen=True)
class Lot:
    description: Term
    blocks: list[Block]
    """Those that have not been used yet."""
    count: int | None
    """None for as many as it takes."""
    is_definite: bool


class Material:
    def __init__(self, step: Term, referents: Referents) -> None:
        self._step, self._referents, self._used = step, referents, set[int]()
        opening, closing = ([d for o in step.all(k) for d in o.parts] for k in ("first", "last"))
        listed = step.all(SET)[:: -1 if step.has("topdown") else 1]
        self._repeats = Counter([*opening, *listed, *closing])
        # The blocks at the ends are among "all four", so those are settled first.
        wholes = [one for one in listed if one.has("all") and one.has(NUMBER)]
        referents.settle(wholes if opening or closing else ())
        singled_out = [[self._lot(one) for one in some] for some in (opening, closing)]
        named = {b for some in singled_out for lot in some if lot.is_definite for b in lot.blocks}
        lots = [self._lot(one) for one in listed if one not in (*opening, *closing)]
        lots = [_without(lot, named) for lot in lots] or [self._lot(_ANY)] * (not listed)
        self._ends = sum(lot.count or 1 for some in singled_out for lot in some)
        if self._ends and len(lots) == 1:
            lots = [_less(lots[0], self._ends)]
        self.lots = [*singled_out[0], *lots, *singled_out[1]]
        definite = [block for lot in self.lots if lot.is_definite for block in lot.blocks]
        for block, count in Counter(definite).items():
            if count > 1:
                raise too_few(Term(SET, (Term(NAME, words=(block.name,)),)), count, 1)
        self._claimed = set(definite)
        self._pending: list[Lot] = []

    def _lot(self, description: Term) -> Lot:
        referents = self._referents
        if is_indefinite(description):
            # Bars and cylinders are built with only where the words point to them.
            stock = [
                b for b in referents.stock(description) if description.has(NAME) or not b.extent
            ]
            if not stock and description.has(NAME):
                raise referents.not_found(description)
            return Lot(description, stock, count_of(description), False)
        is_bare = all(part.symbol == NAME for part in description.without("all", NUMBER).parts)
        stock = referents.stock(description.without("all")) if is_bare else []
        is_repeated = self._repeats[description] > 1 and stock[1:]
        if is_repeated or self._is_to_come(description, stock):
            count = count_of(description) or (None if is_plural(description) else 1)
            return Lot(description, stock, count, False)
        blocks = referents.blocks(description)
        return Lot(description, blocks, len(blocks), True)

    def _is_to_come(self, description: Term, stock: list[Block]) -> bool:
        """Where spares are kept, people say "the red block" of one that is yet to be fetched."""
        resolver = self._referents.resolver
        if not stock or stock[0] not in resolver.spares:
            return False
        is_in_a_shape = bool(self._step.all("shape")) and not description.has("all")
        return is_in_a_shape or not resolver.fitting(description)

    @property
    def count(self) -> int | None:
        counts = [lot.count for lot in self.lots]
        return None if None in counts else sum(filter(None, counts))

    @property
    def is_definite(self) -> bool:
        return all(lot.is_definite for lot in self.lots)

    @property
    def at_hand(self) -> list[Block]:
        some = (lot.blocks[: lot.count] for lot in self.lots)
        return [
            block for block in dict.fromkeys(itertools.chain(*some)) if block.id not in self._used
        ]

    @property
    def is_ordered(self) -> bool:
        return bool(self.lots[1:]) or self._step.has(*ORDERS)

    def take(self, total: int, like: str = "", goes_on: bool = False) -> list[Block]:
        """The next blocks. Where nothing says their name, those called `like` come first.

        With `goes_on`, they continue a pattern that a block called `like` has begun.
        """
        lots = self.lots
        if goes_on and self._step.has("alternate") and lots[0].blocks[0].label == like:
            lots = [*lots[1:], lots[0]]
        order = self._next_lots(lots, total)
        blocks: list[Block] = []
        for lot in order:
            left = self._left_in(lot)
            if not left:
                had = sum(block in lot.blocks for block in blocks)
                needed = len(lot.blocks) - had + order.count(lot)
                raise too_few(lot.description, needed, len(lot.blocks))
            if like and not lot.is_definite and not lot.description.has(NAME):
                left.sort(key=lambda block: block.label != like)
            blocks.append(left[0])
            self._used.add(left[0].id)
        return self._sorted(blocks)

    def check_listed(self) -> None:
        """Refuses if the last blocks that were taken left a list half done."""
        if self._pending:
            raise _miscounted(len(self._used))

    def _left_in(self, lot: Lot) -> list[Block]:
        unused = (block for block in lot.blocks if block.id not in self._used)
        return [block for block in unused if lot.is_definite or block not in self._claimed]

    def _next_lots(self, lots: list[Lot], total: int) -> list[Lot]:
        """One for each block. A list with numbers may run on over several sites, or repeat."""
        if not lots[1:]:
            return lots * total
        if not self.count:
            return self._in_turn(lots, _shares(lots, total))
        while len(self._pending) < total:
            self._pending += self._in_turn(lots, [lot.count or 0 for lot in lots])
        order, self._pending = self._pending[:total], self._pending[total:]
        return order

    def _in_turn(self, lots: list[Lot], shares: list[int]) -> list[Lot]:
        runs = [[lot] * share for lot, share in zip(lots, shares, strict=True)]
        turns = itertools.zip_longest(*runs) if self._step.has("alternate") else runs
        return [lot for turn in turns for lot in turn if lot]

    def _sorted(self, blocks: list[Block]) -> list[Block]:
        order = self._step.one(*ORDERS)
        if not order:
            return blocks
        outer = (self.lots[0], self.lots[-1]) if self._ends else ()
        ends = [block for lot in outer if lot.count == 1 for block in lot.blocks]
        is_reversed = (order.symbol in ("largest_first", "descending")) != self._step.has("topdown")
        rest = [block for block in blocks if block not in ends]
        rest.sort(key=lambda block: _place_in(order.symbol, block), reverse=is_reversed)
        return [block if block in ends else rest.pop(0) for block in blocks]


def _place_in(order: str, block: Block) -> tuple[float, str]:
    if order.endswith("first"):
        return round(block.size, 3), ""
    if order != "rainbow":
        name = block.name.removeprefix("block ")
        return int(name) if name.isdecimal() else 0, name.casefold()
    if block.label not in _RAINBOW:
        raise Refusal(Status.INFEASIBLE, f"{block.name} is no colour of the rainbow.")
    return _RAINBOW.index(block.label), ""


def _shares(lots: list[Lot], total: int) -> list[int]:
    """Those with no number share what the others leave."""
    unnumbered = [lot for lot in lots if lot.count is None]
    left = total - sum(lot.count or 0 for lot in lots)
    if not unnumbered or left < sum(lot.description is not _ANY for lot in unnumbered):
        raise _miscounted(total)
    each, extra = divmod(left, len(unnumbered))
    shares = iter([each + (k < extra) for k in range(len(unnumbered))])
    return [next(shares) if lot.count is None else lot.count for lot in lots]


def _miscounted(total: int) -> Refusal:
    message = f"That shape takes {total} blocks, which is not the number that is listed."
    return Refusal(Status.INFEASIBLE, message)


def _less(lot: Lot, ends: int) -> Lot:
    """In "a tower of four with red on top", red is one of the four."""
    if lot.is_definite or not lot.count or lot.description.has(NAME):
        return lot
    return replace(lot, count=max(lot.count - ends, 0))


def _without(lot: Lot, named: set[Block]) -> Lot:
    blocks = [block for block in lot.blocks if block not in named]
    return replace(lot, blocks=blocks, count=len(blocks) if lot.is_definite else lot.count)
