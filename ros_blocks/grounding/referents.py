"""Settles on the blocks for each description in a step, or says why that cannot be done."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ros_blocks.grounding.asking import Ambiguity
from ros_blocks.grounding.descriptions import is_plural
from ros_blocks.grounding.loose import Loosely
from ros_blocks.grounding.piles import blocks_of
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.language.english import in_english
from ros_blocks.language.signatures import NAME, NUMBER, SET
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
        self._place_of: dict[int, Term] = {}
        self.taken: list[Block] = []
        """One block cannot play two parts, so each description narrows down the rest."""
        self.loosely = False
        """Whether the step builds. If spares are kept too, descriptions are read as in loose.py."""

    @property
    def is_loose(self) -> bool:
        return self.loosely and bool(self.resolver.spares)

    def settle(self, descriptions: Sequence[Term]) -> None:
        """The surest first."""
        absent = self._absent(descriptions)
        self._settled |= {id(one): [] for one in absent}
        present = [one for one in descriptions if one not in absent]
        fitting = {id(one): self.candidates(one) for one in present}

        def openness(one: Term) -> tuple[bool, ...]:
            return one.has("other"), is_indefinite(one), is_plural(one), len(fitting[id(one)]) > 1

        for one in sorted(present, key=openness):
            self._settled[id(one)] = self._chosen(one, fitting[id(one)])
            self.taken += blocks_of(self._settled[id(one)])

    def anchors(self, places: Sequence[Term]) -> list[Block]:
        """Settles what these places name. The same words in two places name the same thing."""
        named = [(one, place) for place in places for one in place.all(SET)]
        self._place_of |= {id(one): place for one, place in named}
        firsts = dict(reversed(named))
        twins = [one for one, place in named if firsts[one] is not place]
        self.settle([one for one, place in named if firsts[one] is place])
        for twin in twins:
            self._settled[id(twin)] = self.piles(next(one for one, _ in named if one == twin))
        for one, _ in named:
            self.resolver.mentions.meant[one] = {block.id for block in self.blocks(one)}
        return self.blocks(*(one for one, _ in named))

    def piles(self, *descriptions: Term) -> list[Pile]:
        self.settle([one for one in descriptions if id(one) not in self._settled])
        return [pile for one in descriptions for pile in self._settled[id(one)]]

    def blocks(self, *descriptions: Term) -> list[Block]:
        return blocks_of(self.piles(*descriptions))

    def stock(self, description: Term) -> list[Block]:
        """What may serve for an indefinite description: spares first, and then the freest."""
        resolver, supports = self.resolver, self.resolver.supports
        everything = replace(resolver, blocks=[*resolver.spares, *resolver.blocks], spares=())
        if description.all("place", "way", "in", "over"):
            fitting = resolver.fitting(description)
        else:
            fitting = everything.fitting(description.without(NUMBER, "new", "other"))
        used = resolver.mentions.new if not description.has("them") else ()
        blocks = [b for b in blocks_of(fitting) if b not in self.taken and b.id not in used]
        return sorted(
            blocks,
            key=lambda b: (b not in resolver.spares, supports.is_covered(b), b.bottom > b.size / 2),
        )

    def _absent(self, descriptions: Sequence[Term]) -> list[Term]:
        """ "Remove all red and blue blocks" can be done though there is no blue one."""
        if not self.is_loose or self._place_of or not descriptions[1:]:
            return []
        sweeping = (one for one in descriptions if one.has("all") and not one.has(NUMBER))
        absent = [one for one in sweeping if not self.resolver.fitting(one)]
        return absent if len(absent) < len(descriptions) else []

    def _answered(self, description: Term, wanted: int) -> list[Pile]:
        """The table may have changed since the question, but the answer stands."""
        parts = description.all("grouping", NAME) if description.all("grouping") else ()
        piles = self.resolver.fitting(Term(description.symbol, tuple(parts)))
        return [pile for pile in piles if pile[-1].id == wanted][:1]

    def _removed(self, description: Term) -> list[Pile]:
        """A place may be told by a block that an earlier step took away."""
        if not self.is_loose or id(description) not in self._place_of:
            return []
        return self.resolver.fitting(Term(SET, (Term("gone"), *description.parts)))

    def candidates(self, description: Term) -> list[Pile]:
        """All that the words leave open. Refuses if that is nothing."""
        resolver, place = self.resolver, self._place_of.get(id(description))
        if (wanted := self._answer_to(description)) is not None:
            piles = self._answered(description, wanted)
        elif place and place.symbol == "was":
            piles = self._removed(description) or resolver.fitting(description)
        else:
            piles = resolver.fitting(description) or self._removed(description)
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
            return self._any(description, untaken, count)
        piles, loosely = untaken or piles, self._loosely(description)
        if count and len(piles) != count:
            return self._counted(description, piles, count)
        if is_plural(description) or len(piles) == 1:
            return loosely.trimmed(piles) if loosely else piles
        if loosely and (found := loosely.the_one(piles)):
            return found
        raise Ambiguity(description, piles)

    def _loosely(self, description: Term) -> Loosely | None:
        place = self._place_of.get(id(description))
        return Loosely(self.resolver, description, place) if self.is_loose else None

    def _any(self, description: Term, piles: list[Pile], count: int) -> list[Pile]:
        """Those that are easiest to get at: the uncovered, and then from the top down."""
        if len(piles) < count:
            raise too_few(description, count, len(piles))
        loosely, is_covered = self._loosely(description), self.resolver.supports.is_covered
        is_of_blocks = count > 1 and not description.all("grouping")
        if loosely and is_of_blocks and not loosely.place:
            piles = loosely.together(piles, count) or piles
        covered = [pile for pile in piles if is_covered(pile[-1])]
        free = [pile for pile in piles if pile not in covered]
        return [*free, *sorted(covered, key=lambda pile: -pile[-1].top)][:count]

    def _counted(self, description: Term, piles: list[Pile], count: int) -> list[Pile]:
        """ "The two red blocks", where not just two fit."""
        if len(piles) < count:
            raise too_few(description, count, len(piles))
        loosely = self._loosely(description)
        if loosely and (found := loosely.the_few(piles, count)):
            return found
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
