"""Asks which of several blocks is meant, in words that a reply can use."""

from __future__ import annotations

from collections.abc import Sequence

from ros_blocks.grounding import piles as choose
from ros_blocks.language.english import in_english, listed
from ros_blocks.language.quantities import ordinal_word
from ros_blocks.language.terms import Term
from ros_blocks.world.objects import FIRST_OBJECT_ID
from ros_blocks.world.plan import Choice, Refusal, Status
from ros_blocks.world.scene import NAMELESS, Block
from ros_blocks.world.support import Pile

_MOST_LISTED = 12


class Ambiguity(Refusal):
    """`candidates` are in the order in which the message lists them."""

    def __init__(self, description: Term, piles: Sequence[Pile]) -> None:
        self.description = description
        self.candidates = [pile for rank in choose.by_spread(piles) for pile in rank]
        choices = tuple(
            Choice(_telling(pile, self.candidates), tuple(block.id for block in pile))
            for pile in self.candidates[:_MOST_LISTED]
        )
        options = [f'"{choice.words}"' for choice in choices]
        options += ["another"] * (len(piles) > _MOST_LISTED)
        kind = description.one("grouping")
        things = (
            f"{kind.symbol}s" if kind else "objects" if _is_an_object(piles[0][0]) else "blocks"
        )
        super().__init__(
            Status.AMBIGUOUS,
            f'{len(piles)} {things} fit "{in_english(description)}". '
            f"Say which: {listed(options, 'or')}.",
        )
        self.choices = choices


def _is_an_object(block: Block) -> bool:
    return block.id >= FIRST_OBJECT_ID


def _telling(pile: Pile, candidates: Sequence[Pile]) -> str:
    """The simplest words that fit this one alone."""
    if len(pile) > 1:
        noun = "tower" if len(choose.columns(pile)) == 1 else "one"
        return _by_place(pile, candidates, noun) or f"the {noun} with {pile[-1].name} on top"
    (block,) = pile
    alike = [o for o in candidates if (o[-1].label, o[-1].shape) == (block.label, block.shape)]
    is_mixed = any(other[-1].extent for other in candidates)
    word = next(iter(block.form.words), "cube" if is_mixed else "block")
    is_bare = block.label == NAMELESS or _is_an_object(block)
    noun = block.label if is_bare else f"{block.label} {word}"
    if block.label != NAMELESS and len(alike) == 1:
        return f"the {noun}"
    return _by_place(pile, alike, noun) or f"the {ordinal_word(candidates.index(pile) + 1)} one"


def _by_place(pile: Pile, alike: Sequence[Pile], noun: str) -> str | None:
    is_tower = len(pile) > 1
    orders = [
        (choose.by_size(alike) if not is_tower else [], "large", "small"),
        (choose.by_height(alike), *(("tallest", "shortest") if is_tower else ("top", "bottom"))),
        (choose.by_way(alike, ["left"]), "left", "right"),
        (choose.by_way(alike, ["front"]), "nearest", "farthest"),
    ]
    for ranks, first, last in orders:
        if len(ranks) > 1 and [pile] in (ranks[0], ranks[-1]):
            return f"the {first if ranks[0] == [pile] else last} {noun}"
    for (ranks, _, _), side in zip(orders[1:], ("top", "left", "front"), strict=True):
        if [pile] in ranks and len(ranks) == len(alike) and not (is_tower and side == "top"):
            return f"the {ordinal_word(ranks.index([pile]) + 1)} {noun} from the {side}"
    return None
