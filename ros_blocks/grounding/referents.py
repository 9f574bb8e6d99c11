"""Settles on the blocks for each description in a step, or says why that cannot be done."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.asking import Ambiguity
from ros_blocks.grounding.piles import blocks_of
from ros_blocks.grounding.resolver import Resolver, is_plural
from ros_blocks.language.english import in_english
from ros_blocks.language.signatures import NAME, NUMBER
from ros_blocks.language.terms import Term
from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import Block
from ros_blocks.world.support import Pile


def count_of(description: Term) -> int | None:
    number = description.one(NUMBER)
    if number and (number.value < 1 or number.value % 1):
        raise Refusal(Status.NOT_UNDERSTOOD, f"{number} is no number of blocks.")
    return int(number.value) if number else None


def is_indefinite(description: Term) -> bool:
    """Whether any such blocks will do."""
    return description.has("some", NUMBER) and not description.has("all", "each")


class Referents:
    """For one step. `answer_to` gives the id that a reply has chosen for a description."""

    def __init__(self, resolver: Resolver, answer_to: Callable[[Term], int | None]) -> None:
        self.resolver, self._answer_to = resolver, answer_to
        self._settled: dict[int, list[Pile]] = {}
        self.taken: list[Block] = []
        """One block cannot play two parts, so each description narrows down the rest."""
        self.loosely = False
        """Whether "the red block" may be a column of them, or the one that was just placed."""

    def settle(self, descriptions: Sequence[Term]) -> None:
        """The surest first."""
        fitting = {id(one): self._fitting(one) for one in descriptions}

        def openness(one: Term) -> tuple[bool, ...]:
            return one.has("other"), is_indefinite(one), is_plural(one), len(fitting[id(one)]) > 1

        for one in sorted(descriptions, key=openness):
            self._settled[id(one)] = self._chosen(one, fitting[id(one)])
            self.taken += blocks_of(self._settled[id(one)])

    def piles(self, *descriptions: Term) -> list[Pile]:
        self.settle([one for one in descriptions if id(one) not in self._settled])
        return [pile for one in descriptions for pile in self._settled[id(one)]]

    def blocks(self, *descriptions: Term) -> list[Block]:
        return blocks_of(self.piles(*descriptions))

    def stock(self, description: Term) -> list[Block]:
        """What may serve for an indefinite description: spares first, and then the freest."""
        resolver, supports = self.resolver, self.resolver.supports
        everything = replace(resolver, blocks=[*resolver.spares, *resolver.blocks], spares=())
        is_located = description.all("place", "way", "in", "over")
        fitting = (resolver if is_located else everything).fitting(
            description.without(NUMBER, "new", "other") if not is_located else description
        )
        used = resolver.mentions.new if not description.has("them") else ()
        blocks = [b for b in blocks_of(fitting) if b not in self.taken and b.id not in used]
        return sorted(
            blocks,
            key=lambda b: (b not in resolver.spares, supports.is_covered(b), b.bottom > b.size / 2),
        )

    def _fitting(self, description: Term) -> list[Pile]:
        resolver = self.resolver
        # The table may have changed since the question, but the answer stands.
        if (wanted := self._answer_to(description)) is not None:
            kind = Term(description.symbol, tuple(description.all("grouping", NAME)))
            piles = resolver.fitting(kind if description.all("grouping") else Term(kind.symbol))
            piles = [pile for pile in piles if pile[-1].id == wanted][:1]
        else:
            piles = resolver.fitting(description)
        if piles:
            return piles
        if description.has("it", "them") and not resolver.mentions.placed:
            raise Refusal(
                Status.NOT_UNDERSTOOD,
                f'No earlier move says what "{in_english(description)}" means. Name the block.',
            )
        raise self.not_found(description)

    def not_found(self, description: Term) -> Refusal:
        names = list(Counter(block.name for block in self.resolver.blocks))
        in_view = f"In view: {', '.join(names[:24])}{', ...' * (len(names) > 24)}."
        if not names:
            in_view = "No blocks are seen at all; check the camera and block_size."
        return Refusal(
            Status.NOT_FOUND, f'Nothing in view fits "{in_english(description)}". {in_view}'
        )

    def _chosen(self, description: Term, piles: list[Pile]) -> list[Pile]:
        count = count_of(description)
        if description.has("other"):
            piles = self._others(piles, description)
        untaken = [pile for pile in piles if not set(pile) <= set(self.taken)]
        if is_indefinite(description) and count:
            if len(untaken) < count:
                raise too_few(description, count, len(untaken))
            supports = self.resolver.supports
            return sorted(untaken, key=lambda pile: supports.is_covered(pile[-1]))[:count]
        piles = untaken or piles
        if count and len(piles) != count:
            return self._counted(description, piles, count)
        if is_plural(description) or len(piles) == 1:
            return piles
        if self.loosely:
            if len(choose.columns(blocks_of(piles))) == 1:
                return [choose.as_pile(blocks_of(piles))]
            if len(fresh := self._just_placed(piles)) == 1:
                return fresh
        raise Ambiguity(description, piles)

    def _just_placed(self, piles: list[Pile]) -> list[Pile]:
        mentions = self.resolver.mentions
        return [pile for pile in piles if pile[-1].id in mentions.new & set(mentions.placed)]

    def _counted(self, description: Term, piles: list[Pile], count: int) -> list[Pile]:
        """ "The two red blocks", where not just two fit."""
        if len(piles) < count:
            raise too_few(description, count, len(piles))
        blocks, supports = blocks_of(piles), self.resolver.supports
        if self.loosely:
            together = [pile for pile in choose.structures(blocks) if len(pile) == count]
            on_top = [pile for pile in piles if not supports.is_covered(pile[-1])]
            for some in self._just_placed(piles), [(b,) for b in blocks_of(together)], on_top:
                if len(some) == count:
                    return some
        raise Refusal(
            Status.AMBIGUOUS,
            f'{len(piles)} fit "{in_english(description)}". Say "all", "any {count}", or which.',
        )

    def _others(self, piles: list[Pile], description: Term) -> list[Pile]:
        """Other than the blocks of this step or, failing that, of the steps before."""
        resolver, mentions = self.resolver, self.resolver.mentions
        placed, recent = map(
            resolver.by_ids, (mentions.placed, [*mentions.placed, *mentions.anchors])
        )
        if is_plural(description):
            used = {*self.taken, *resolver.by_ids(mentions.new), *recent}
            if others := [pile for pile in piles if not set(pile) & used]:
                return others
            raise Refusal(Status.NOT_FOUND, f'Nothing else fits "{in_english(description)}".')
        for contrasted in (self.taken, placed, recent):
            labels = {block.label for block in contrasted}
            is_of_a_kind = description.all(NAME, "grouping")
            alike = [pile for pile in piles if is_of_a_kind or pile[-1].label in labels]
            others = [pile for pile in alike if not set(pile) & set(contrasted)]
            if 0 < len(others) < len(alike):
                return others
        if len(piles) == 1 and set(piles[0]) & {*self.taken, *recent}:
            raise Refusal(Status.NOT_FOUND, f'Nothing else fits "{in_english(description)}".')
        return piles


def too_few(description: Term, needed: int, found: int) -> Refusal:
    kind = in_english(Term(description.symbol, (*description.all(NAME), Term("some"))))
    return Refusal.because(Cause.TOO_FEW, kind, figures=(needed, found))
