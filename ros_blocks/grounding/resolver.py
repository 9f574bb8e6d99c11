"""Finds what a description fits: by name, then by its traits and landmarks, then by rank."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.descriptions import is_plural
from ros_blocks.grounding.piles import blocks_of
from ros_blocks.grounding.rankings import Rankings
from ros_blocks.grounding.scope import Scope
from ros_blocks.grounding.traits import Traits
from ros_blocks.language.english import in_english
from ros_blocks.language.signatures import NAME, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block
from ros_blocks.world.shapes import CUBE
from ros_blocks.world.support import Pile

BY_ID = "id"
"""A part that no parser writes: the description is of the block whose id is its value."""
ANY_CUBE = Term(NAME, words=(CUBE,))


def set_of(block: Block) -> Term:
    return Term(SET, (Term(BY_ID, value=block.id),))


@dataclass(frozen=True)
class Resolver(Scope):
    def by_ids(self, ids: Collection[int]) -> list[Block]:
        known = {block.id: block for block in (*self.spares, *self.mentions.gone, *self.blocks)}
        return [known[one] for one in ids if one in known]

    def fitting(self, description: Term, among: Sequence[Pile] | None = None) -> list[Pile]:
        """All that the words leave open, before "the other" is heeded."""
        piles = self._candidates(description, among)
        for trait in description.all("trait", "place"):
            piles = Traits(self, description).having(piles, trait)
        best = Rankings(self, description).best
        if description.has("row") and not is_plural(description) and piles:
            longest = max(map(len, piles))
            piles = best(piles)
            return [pile for pile in piles if len(pile) == longest] or piles
        whole = description.one("in")
        if whole and (whole.parts[1:] or is_plural(whole.parts[0])):
            # "The top of each tower" is ranked within each.
            parts = ([p for p in piles if p[-1] in mark] for mark in self.wholes(whole))
            return [pile for some in parts for pile in best(some)]
        return best(piles)

    def marks(self, trait: Term) -> list[Pile]:
        """A landmark that fits several things leaves open whatever any of them would."""
        marks = []
        for description in trait.all(SET):
            fitting = self.fitting(description)
            if not fitting and not is_plural(description):
                message = f'Nothing in view fits "{in_english(description)}".'
                raise Refusal(Status.NOT_FOUND, message)
            marks += fitting
        return marks

    def wholes(self, trait: Term) -> list[Pile]:
        """As `marks`, but a single block stands for its tower."""
        towers = self.supports.towers
        return [
            next((tower for tower in towers if mark[0] in tower and not mark[1:]), mark)
            for mark in self.marks(trait)
        ]

    def _candidates(self, description: Term, among: Sequence[Pile] | None) -> list[Pile]:
        names = description.all(NAME)
        if among is None and names[1:] and description.all("grouping"):
            # "The blue and yellow tower" has a block of each.
            each = [set(self._named(Term(SET, (name,)), self.blocks)) for name in names]
            wholes = self._grouped(description.without(NAME), self.blocks, True)
            return [pile for pile in wholes if all(some.intersection(pile) for some in each)]
        if among is None:
            pool = self._referred_to(description)
            return self._grouped(description, self._named(description, pool), pool is self.blocks)
        named = self._named(description, blocks_of(among))
        return [pile for pile in among if any(block in named for block in pile)]

    def _referred_to(self, description: Term) -> Sequence[Block]:
        mentions = self.mentions
        if description.has(BY_ID):
            return self.by_ids([int(description.parts[0].value)])
        if description.has("it") or (description.has("them") and mentions.placed[1:]):
            return self.by_ids(mentions.placed)
        if description.has("them") and mentions.anchors:
            return self.by_ids([*mentions.placed, *mentions.anchors])
        if description.has("gone"):
            return mentions.gone
        if description.has("spare"):
            return self.spares
        if description.has("new"):
            new = [block for block in self.blocks if block.id in mentions.new]
            return new or self.by_ids(mentions.new or mentions.placed)
        if description.has("old"):
            return [block for block in self.blocks if block.id not in mentions.new]
        return self.blocks

    def _named(self, description: Term, blocks: Sequence[Block]) -> Sequence[Block]:
        for name in description.all(NAME):
            # Against all that is in view, lest "red" be taken for the nearest colour that is left.
            seen = [*self.blocks, *self.spares, *self.mentions.gone]
            cubes = (block for block in seen if block.shape == CUBE)
            found = cubes if name == ANY_CUBE else self.selector.named(name.words, seen)
            named = {block.id for block in found}
            blocks = [block for block in blocks if block.id in named]
        return blocks

    def _grouped(self, description: Term, blocks: Sequence[Block], is_of_all: bool) -> list[Pile]:
        if description.has("tower"):
            return self._towers(blocks, description.has(NAME), is_of_all)
        if description.has("row"):
            return choose.rows(blocks) or self._any_group(blocks, description.has(NAME))
        if description.has("structure"):
            piles = choose.structures(blocks)
            return [pile for pile in piles if pile[1:] or is_plural(description)] or piles
        is_singled_out = description.all(NAME, "ranking", "way", "nth") or is_plural(description)
        if description.has("it") and blocks and not is_singled_out:
            return [choose.as_pile(blocks)]
        return [(block,) for block in blocks]

    def _towers(self, blocks: Sequence[Block], is_named: bool, is_of_all: bool) -> list[Pile]:
        """ "The red tower" is of red blocks or, failing that, has one in it."""
        own = [pile for pile in choose.columns(blocks) if pile[1:]]
        towers = self.supports.towers if is_of_all else []
        holding = [tower for tower in towers if any(block in blocks for block in tower)]
        first, second = (own, holding) if is_named else (holding, own)
        return first or second or self._any_group(blocks, is_named)

    def _any_group(self, blocks: Sequence[Block], is_named: bool) -> list[Pile]:
        """Builders call a line on the table a column, a tower a row, and one block a stack."""
        return choose.structures(blocks) if is_named and self.spares else []
