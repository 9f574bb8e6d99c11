"""The blocks that a step builds with, in the order in which they fill its cells."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import dataclass, replace

from ros_blocks.grounding.descriptions import is_plural
from ros_blocks.grounding.referents import Referents, count_of, is_indefinite, too_few
from ros_blocks.language.signatures import NAME, SET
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
        singled_out = [[self._lot(one) for one in some] for some in (opening, closing)]
        named = {b for some in singled_out for lot in some if lot.is_definite for b in lot.blocks}
        lots = [self._lot(one) for one in listed if one not in (*opening, *closing)]
        lots = [_without(lot, named) for lot in lots] or [self._lot(_ANY)] * (not listed)
        self._ends = sum(lot.count or 1 for some in singled_out for lot in some)
        if self._ends and len(lots) == 1 and lots[0].count and not lots[0].description.has(NAME):
            # In "a tower of four with red on top", red is one of the four.
            lots = [
                lot
                if lot.is_definite
                else replace(lot, count=max((lot.count or 0) - self._ends, 0))
                for lot in lots
            ]
        self.lots = [*singled_out[0], *lots, *singled_out[1]]
        definite = [block for lot in self.lots if lot.is_definite for block in lot.blocks]
        for block, count in Counter(definite).items():
            if count > 1:
                raise too_few(Term(SET, (Term(NAME, words=(block.name,)),)), count, 1)
        self._claimed = set(definite)

    def _lot(self, description: Term) -> Lot:
        referents, repeats = self._referents, self._repeats[description]
        resolver = referents.resolver
        if is_indefinite(description):
            stock = referents.stock(description)
            if not stock and description.has(NAME):
                raise referents.not_found(description)
            return Lot(description, stock, count_of(description), False)
        is_bare = all(part.symbol == NAME for part in description.without("all", "number").parts)
        stock = referents.stock(description.without("all")) if is_bare else []
        is_spare = stock and stock[0] in resolver.spares
        # Where spares are kept, people say "the red block" of one that is yet to come.
        is_to_come = (
            is_spare
            and (not resolver.fitting(description) or self._step.all("shape"))
            and not description.has("all")
        )
        if (
            is_to_come
            or (is_spare and not resolver.fitting(description))
            or (repeats > 1 and stock[1:])
        ):
            count = count_of(description) or (None if is_plural(description) else 1)
            return Lot(description, stock, count, False)
        blocks = referents.blocks(description)
        return Lot(description, blocks, len(blocks), True)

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

    def take(self, total: int, like: str = "") -> list[Block]:
        """The next blocks. Where nothing says their name, those called `like` come first."""
        wanted = self._shares(total)
        if self._step.has("alternate"):
            turns = itertools.zip_longest(
                *([lot] * n for lot, n in zip(self.lots, wanted, strict=True))
            )
            order = [lot for turn in turns for lot in turn if lot]
        else:
            order = [lot for lot, n in zip(self.lots, wanted, strict=True) for _ in range(n)]
        blocks: list[Block] = []
        for lot in order:
            left = [
                b
                for b in lot.blocks
                if b.id not in self._used and (lot.is_definite or b not in self._claimed)
            ]
            if not left:
                had = sum(b in lot.blocks for b in blocks)
                raise too_few(
                    lot.description, len(lot.blocks) - had + order.count(lot), len(lot.blocks)
                )
            if like and not lot.is_definite and not lot.description.has(NAME):
                left.sort(key=lambda block: block.label != like)
            blocks.append(left[0])
            self._used.add(left[0].id)
        return self._sorted(blocks)

    def _shares(self, total: int) -> list[int]:
        fixed, open_lots = (
            sum(lot.count or 0 for lot in self.lots),
            [lot for lot in self.lots if lot.count is None],
        )
        if not open_lots and (not self.lots[1:] or total == fixed):
            return [total] if not self.lots[1:] else [lot.count or 0 for lot in self.lots]
        if not open_lots or total < fixed + len(open_lots):
            message = f"That shape takes {total} blocks, which is not the number that is listed."
            raise Refusal(Status.INFEASIBLE, message)
        each, extra = divmod(total - fixed, len(open_lots))
        shares = iter([each + (k < extra) for k in range(len(open_lots))])
        return [next(shares) if lot.count is None else lot.count for lot in self.lots]

    def _sorted(self, blocks: list[Block]) -> list[Block]:
        order = self._step.one(*ORDERS)
        if not order:
            return blocks

        def key(block: Block) -> tuple[float, str]:
            if order.symbol.endswith("first"):
                return round(block.size, 3), ""
            if order.symbol != "rainbow":
                name = block.name.removeprefix("block ")
                return int(name) if name.isdecimal() else 0, name.casefold()
            if block.label not in _RAINBOW:
                raise Refusal(Status.INFEASIBLE, f"{block.name} is no colour of the rainbow.")
            return _RAINBOW.index(block.label), ""

        ends = [
            b
            for lot in (self.lots[0], self.lots[-1])
            if self._ends and lot.count == 1
            for b in lot.blocks
        ]
        is_reversed = (order.symbol in ("largest_first", "descending")) != self._step.has("topdown")
        rest = iter(sorted((b for b in blocks if b not in ends), key=key, reverse=is_reversed))
        return [block if block in ends else next(rest) for block in blocks]


def _without(lot: Lot, named: set[Block]) -> Lot:
    blocks = [block for block in lot.blocks if block not in named]
    return replace(lot, blocks=blocks, count=len(blocks) if lot.is_definite else lot.count)
