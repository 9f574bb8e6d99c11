"""NS-IF's object selector: p(block) = softmax(E(labels) E(name)ᵀ), and then the qualifiers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ros_blocks.language.reader import Mention, Tag
from ros_blocks.selection.names import embed, forms_of, is_slip_of
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import NAMELESS, Block

SHARPNESS = 50.0
# The likeness at which "none of these" wins; a benchmark's best guess settles for less.
ABSENT_BELOW, ABSENT_BELOW_WHEN_GUESSING = 0.72, 0.3
# Blocks at least this fraction as likely as the best one fit equally.
RIVAL = 0.2

# Each qualifier prefers the least of a measure, and cannot tell apart blocks within a margin.
_MEASURES: dict[Tag, tuple[Callable[[Block], float], float]] = {
    Tag.SMALL: (lambda block: block.size, 0.05),
    Tag.LARGE: (lambda block: -block.size, 0.05),
    Tag.LEFT: (lambda block: -block.position[1], 0.5),
    Tag.RIGHT: (lambda block: block.position[1], 0.5),
    Tag.NEAR: (lambda block: block.position[0], 0.5),
    Tag.FAR: (lambda block: -block.position[0], 0.5),
}


def spoken_names(block: Block) -> tuple[str, ...]:
    """What a block answers to. A nameless one answers to its id."""
    return str(block.id) if block.label == NAMELESS else block.label, *block.aliases


class ObjectSelector:
    """Picks the block that a name means among those seen."""

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def probabilities(self, name: str, blocks: Sequence[Block], absent_below: float) -> Tensor:
        """One for each block, and a last one for "none of these"."""
        forms = [
            (row, *form)
            for row, block in enumerate(blocks)
            for label in spoken_names(block)
            for form in forms_of(label)
        ]
        scores = torch.zeros(len(blocks) + 1, device=self.device)
        scores[-1] = absent_below
        if forms:
            vectors = self._tensor(np.stack([embed(form) for _, form, _ in forms]))
            fit = [weight * (form == name or (is_slip_of(name, form))) for _, form, weight in forms]
            likeness = (vectors @ self._tensor(embed(name))) * self._tensor(fit)
            rows = self._tensor([row for row, _, _ in forms])
            scores = scores.scatter_reduce(0, rows, likeness, "amax")
        return (SHARPNESS * scores).softmax(0)

    def select(self, mention: Mention, blocks: Sequence[Block]) -> Block:
        """The one block meant. Refuses when there is none, or when several fit equally."""
        named = self._named(mention, blocks, ABSENT_BELOW)
        fitting = _qualified(named, mention, blocks)
        if not fitting:
            raise Refusal(Status.NOT_FOUND, f'No "{mention}" block is in view. {_list(blocks)}')
        if len(fitting) > 1:
            raise Refusal(
                Status.AMBIGUOUS,
                f'{len(fitting)} blocks fit "{mention}". {_how_to_settle(mention, fitting)}',
            )
        return fitting[0]

    def guess(self, mention: Mention, blocks: Sequence[Block]) -> Block | None:
        """The likeliest block, however close its rivals are."""
        named = self._named(mention, blocks, ABSENT_BELOW_WHEN_GUESSING)
        return next(iter(_qualified(named, mention, blocks) or named), None)

    def _named(self, mention: Mention, blocks: Sequence[Block], absent_below: float) -> list[Block]:
        *chances, absent = self.probabilities("".join(mention.name), blocks, absent_below).tolist()
        best = max(chances, default=0)
        if best <= absent:
            return []
        ranked = sorted(zip(chances, blocks, strict=True), key=lambda pair: -pair[0])
        return [block for chance, block in ranked if chance >= RIVAL * best]

    def _tensor(self, data: object) -> Tensor:
        return torch.as_tensor(data, device=self.device)


def _least(blocks: Sequence[Block], qualifier: Tag) -> list[Block]:
    measure, margin = _MEASURES[qualifier]
    least = min(map(measure, blocks), default=0)
    return [block for block in blocks if measure(block) <= least + margin * block.size]


def _qualified(named: list[Block], mention: Mention, seen: Sequence[Block]) -> list[Block]:
    # Size goes first: "the left small red one" is the leftmost of the small red ones.
    for qualifier in sorted(mention.qualifiers, key=lambda tag: tag.value):
        named = _least(named, qualifier)
        if qualifier in (Tag.SMALL, Tag.LARGE):
            # The only red block is not "the small red one" if it is among the largest in view.
            opposite = _least(seen, Tag.LARGE if qualifier is Tag.SMALL else Tag.SMALL)
            if len(opposite) < len(seen):
                named = [block for block in named if block not in opposite]
    return named


def _list(blocks: Sequence[Block], at_most: int = 24) -> str:
    names = list(Counter(block.name for block in blocks))
    if not names:
        return "No blocks are seen at all; check the camera and block_size."
    return f"Name one of: {', '.join(names[:at_most])}{', ...' * (len(names) > at_most)}."


def _how_to_settle(mention: Mention, blocks: Sequence[Block]) -> str:
    labels = sorted({block.label for block in blocks})
    if len(labels) == len(blocks):
        return f"Say which: {' or '.join(labels)}."
    settling: dict[int, Tag] = {}
    for qualifier in _MEASURES:
        left = _least(blocks, qualifier)
        if len(left) == 1:
            settling.setdefault(left[0].id, qualifier)
    if not settling:
        return "Move them apart, or take one off the table."
    options = [f'"the {tag.name.lower()} {mention} block"' for tag in settling.values()]
    return f"Say it again with {' or '.join(options)}."
